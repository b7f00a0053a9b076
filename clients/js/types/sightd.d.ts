/** A refusal, with the server's stable `code`; or, with the status 0 and the code "unreachable", no reply at all. */
export class SightdError extends Error {
    /** @param {number} status @param {{code?: string, detail?: string} & Record<string, unknown>} problem */
    constructor(status: number, problem: {
        code?: string;
        detail?: string;
    } & Record<string, unknown>);
    status: number;
    code: string;
    problem: {
        code?: string | undefined;
        detail?: string | undefined;
    } & Record<string, unknown>;
}
export class Client {
    /**
     * @param {string} url
     * @param {{key?: string, timeout?: number, retries?: number, onCall?: (call: Call) => void}} settings
     *   `timeout` is in milliseconds, for each attempt. `onCall` sees each request once, before it is sent.
     */
    constructor(url?: string, { key, timeout, retries, onCall }?: {
        key?: string | undefined;
        timeout?: number | undefined;
        retries?: number | undefined;
        onCall?: ((call: Call) => void) | undefined;
    });
    url: string;
    key: string | undefined;
    timeout: number;
    retries: number;
    onCall: ((call: Call) => void) | undefined;
    /**
     * Any route. It is sent again if there is no reply or the server is busy, unless `retries` is 0.
     * @param {string} method @param {string} path @param {Content} content @returns {Promise<Reply>}
     */
    request(method: string, path: string, content?: Content): Promise<Reply>;
    /**
     * Every entry of a list that comes in pages.
     * @param {string} path @param {string} field @returns {Promise<any[]>}
     */
    all(path: string, field: string): Promise<any[]>;
    /** @returns {Promise<Info>} */
    info(): Promise<Info>;
    /** @returns {Promise<ModelInfo[]>} */
    models(): Promise<ModelInfo[]>;
    /**
     * A handle to a model that exists. It sends nothing.
     * @param {string} name
     */
    model(name: string): Model;
    /**
     * Makes a model, or changes these settings of one.
     * @param {string} name @param {ModelSettings} settings
     */
    createModel(name: string, settings?: ModelSettings): Promise<Model>;
    /** @param {Image} image @param {Options} [options] @returns {Promise<Face[]>} */
    detect(image: Image, options?: Options | undefined): Promise<Face[]>;
    /** @param {Image} a @param {Image} b @param {Options} [options] @returns {Promise<Verdict>} */
    verify(a: Image, b: Image, options?: Options | undefined): Promise<Verdict>;
    /**
     * Starts to follow `options.box`, or with `faces: true` the faces, from a first frame.
     * @param {Image} first @param {Options & {name?: string}} options @returns {Promise<Session<Tracked>>}
     */
    track(first: Image, options: Options & {
        name?: string;
    }): Promise<Session<Tracked>>;
    /** @param {Image} a @param {Image} b @param {Options} [options] */
    flow(a: Image, b: Image, options?: Options | undefined): Promise<Flow>;
    /** @param {Image} first @param {Options & {name?: string}} [options] @returns {Promise<Session<Flow>>} */
    flowSession(first: Image, options?: (Options & {
        name?: string | undefined;
    }) | undefined): Promise<Session<Flow>>;
    /**
     * The transform from a to b. With `output: "warped"` or `"overlay"` it comes with that `image`.
     * @param {Image} a @param {Image} b @param {Options} [options] @returns {Promise<Registration & {image?: Blob}>}
     */
    register(a: Image, b: Image, options?: Options | undefined): Promise<Registration & {
        image?: Blob;
    }>;
    /** @param {Image[]} frames @param {Options} [options] @returns {Promise<Mosaic>} */
    mosaic(frames: Image[], options?: Options | undefined): Promise<Mosaic>;
    /** @param {Image} first @param {Options & {name?: string}} [options] @returns {Promise<Session<Registration>>} */
    mosaicSession(first: Image, options?: (Options & {
        name?: string | undefined;
    }) | undefined): Promise<Session<Registration>>;
    /** @param {Image} image @param {Options} [options] @returns {Promise<Anomaly[]>} */
    anomalies(image: Image, options?: Options | undefined): Promise<Anomaly[]>;
    /**
     * Runs a chain of operators, such as "gray,erode:3,sobel". It gives an image, or the numbers that it ends in.
     * @param {Image} image @param {string} ops @param {Options} [options]
     * @returns {Promise<Blob | Record<string, unknown>>}
     */
    process(image: Image, ops: string, options?: Options | undefined): Promise<Blob | Record<string, unknown>>;
}
/** A gallery of faces. */
export class Model {
    /** @param {Client} client @param {string} name */
    constructor(client: Client, name: string);
    client: Client;
    name: string;
    path: string;
    /** @private @param {string} subject */
    private pathOf;
    /** @returns {Promise<ModelInfo>} */
    info(): Promise<ModelInfo>;
    /**
     * A result for each image. It throws only if none was stored.
     * @param {string} subject @param {Image[]} images @param {Options} [options] @returns {Promise<Enrolment[]>}
     */
    enrol(subject: string, images: Image[], options?: Options | undefined): Promise<Enrolment[]>;
    /** @param {Image} image @param {Options} [options] @returns {Promise<IdentifiedFace[]>} */
    identify(image: Image, options?: Options | undefined): Promise<IdentifiedFace[]>;
    /** @param {string} subject @param {Image} image @param {Options} [options] @returns {Promise<Verdict>} */
    verify(subject: string, image: Image, options?: Options | undefined): Promise<Verdict>;
    /** @returns {Promise<{subject: string, images: number}[]>} */
    subjects(): Promise<{
        subject: string;
        images: number;
    }[]>;
    /**
     * The ids of a subject's images.
     * @param {string} subject @returns {Promise<string[]>}
     */
    images(subject: string): Promise<string[]>;
    /** @param {string} subject @param {string} id */
    image(subject: string, id: string): Promise<Blob>;
    /** @param {Options} [options] */
    eigenfaces(options?: Options | undefined): Promise<Blob>;
    /** @param {string} subject */
    deleteSubject(subject: string): Promise<void>;
    delete(): Promise<void>;
}
/**
 * A video, a frame at a time. Every frame has a number, so a retry never applies one twice.
 * @template Answer
 */
export class Session<Answer> {
    /** @param {Client} client @param {string} path @param {(reply: Reply) => Answer} read @param {any} opening */
    constructor(client: Client, path: string, read: (reply: Reply) => Answer, opening: any);
    client: Client;
    path: string;
    /**
     * The reply to the first frame.
     * @type {{id: string, frame: number, targets?: Target[]}}
     */
    opening: {
        id: string;
        frame: number;
        targets?: Target[] | undefined;
    };
    /** The number of the last frame that was sent or dropped. */
    frame: number;
    dropped: number;
    /** @private */
    private read;
    /** @private */
    private waiting;
    /** @private @type {Promise<unknown>} */
    private last;
    /**
     * Runs requests in the order of the calls.
     * @private
     * @template T
     * @param {() => Promise<T>} job
     */
    private inTurn;
    /** @private @param {Image | Promise<Image>} image @param {Options} [options] @param {number} [retries] */
    private post;
    /**
     * For a file: every frame is sent, in the order of the calls.
     * @param {Image | Promise<Image>} image @param {Options} [options] @returns {Promise<Answer>}
     */
    send(image: Image | Promise<Image>, options?: Options | undefined): Promise<Answer>;
    /**
     * For live video: the frame is dropped, and the answer is null, if one is under way or the server is overloaded.
     * A function is called only for a frame that is sent, which saves encoding the others.
     * @param {Image | (() => Image | Promise<Image>)} image @param {Options} [options] @returns {Promise<Answer | null>}
     */
    offer(image: Image | (() => Image | Promise<Image>), options?: Options | undefined): Promise<Answer | null>;
    /**
     * Stops tracking one target.
     * @param {number} id
     */
    remove(id: number): Promise<void>;
    /**
     * A mosaic so far.
     * @param {Options} [options]
     */
    image(options?: Options | undefined): Promise<Blob>;
    /** Deletes the session, after the frames that are waiting. */
    close(): Promise<void>;
}
/**
 * A file (a Blob, its bytes, base64 or a data URL), a canvas's ImageData, or React Native's {uri, name, type}.
 */
export type Image = Blob | ArrayBuffer | ArrayBufferView | string | Pixels | NativeFile;
/**
 * A file (a Blob, its bytes, base64 or a data URL), a canvas's ImageData, or React Native's {uri, name, type}.
 */
export type Pixels = {
    data: Uint8ClampedArray | Uint8Array;
    width: number;
    height: number;
};
/**
 * A file (a Blob, its bytes, base64 or a data URL), a canvas's ImageData, or React Native's {uri, name, type}.
 */
export type NativeFile = {
    uri: string;
    name: string;
    type: string;
};
/**
 * A route's query parameters. A list repeats its parameter, and a box becomes x,y,width,height.
 */
export type Options = Record<string, Value | Value[] | null | undefined>;
/**
 * A route's query parameters. A list repeats its parameter, and a box becomes x,y,width,height.
 */
export type Value = string | number | boolean | Box;
export type Content = {
    options?: Options;
    image?: Image;
    parts?: [string, Image][];
    json?: unknown;
    retries?: number;
};
export type Call = Content & {
    method: string;
    url: string;
};
/**
 * One of `json` and `blob` is set.
 */
export type Reply = {
    status: number;
    headers: Headers;
    json: any;
    blob: Blob;
};
export type Box = {
    x: number;
    y: number;
    width: number;
    height: number;
};
export type XY = {
    x: number;
    y: number;
};
export type Info = {
    version: string;
    device: "cpu" | "cuda";
    device_name: string;
    features: string[];
    limits: Record<string, number>;
};
export type Face = {
    box: Box;
    score?: number;
    landmarks?: [number, number][];
};
export type Candidate = {
    subject: string;
    image: string;
    distance: number;
    similarity: number;
};
export type IdentifiedFace = Face & {
    subject: string | null;
    candidates: Candidate[];
};
export type Verdict = {
    match: boolean;
    similarity?: number;
};
export type Enrolment = {
    id: string | null;
    filename?: string;
    error?: {
        status: number;
        code: string;
        detail: string;
    };
};
export type ModelSettings = {
    input?: "photo" | "crop";
    method?: string;
    features?: "gabor" | "pixels";
    width?: number;
    height?: number;
    components?: number;
    threshold?: number;
};
export type ModelInfo = {
    name: string;
    settings: ModelSettings;
    subjects: number;
    images: number;
    revision: number;
};
export type Target = {
    id: number;
    status: "tracking" | "lost";
    recovered: boolean;
    confidence: number;
    window: Box;
    ellipse: {
        cx: number;
        cy: number;
        width: number;
        height: number;
        angle: number;
    };
    subject?: string | null;
};
export type Tracked = {
    frame: number;
    targets: Target[];
};
export type Registration = {
    matrix: number[][];
    centre: XY;
    shift: XY;
    angle: number;
    scale: XY;
    shear: number;
    inliers: number;
    blocks: number;
    residual: number;
    overlap: number;
};
export type Mosaic = {
    image: Blob;
    canvas: Box;
    lens: number;
    refused: {
        frame: number;
        code: string;
    }[];
};
export type Anomaly = {
    box: Box;
    pixels: number;
    score: number;
    peak: number;
    x: number;
    y: number;
    band: number;
    contrast: number;
};
/**
 * Which fields there are depends on `format`. Any that is not JSON gives `file`.
 */
export type Flow = {
    scene_cut: boolean;
    width?: number;
    height?: number;
    step?: number;
    u?: number[];
    v?: number[];
    points?: (XY & {
        u: number;
        v: number;
        occluded: boolean;
    })[];
    mean?: number;
    largest?: number;
    camera?: {
        u: number;
        v: number;
        matrix: number[][];
        share: number;
    };
    moving?: {
        box: Box;
        area: number;
        u: number;
        v: number;
    }[];
    file?: Blob;
};
