// A client for the sightd vision server, for browsers, Node 18 and later, and React Native.

/**
 * A file (a Blob, its bytes, base64 or a data URL), a canvas's ImageData, or React Native's {uri, name, type}.
 * @typedef {Blob | ArrayBuffer | ArrayBufferView | string | Pixels | NativeFile} Image
 * @typedef {{data: Uint8ClampedArray | Uint8Array, width: number, height: number}} Pixels
 * @typedef {{uri: string, name: string, type: string}} NativeFile
 */
/**
 * A route's query parameters. A list repeats its parameter, and a box becomes x,y,width,height.
 * @typedef {Record<string, Value | Value[] | null | undefined>} Options
 * @typedef {string | number | boolean | Box} Value
 */
/**
 * @typedef {{options?: Options, image?: Image, parts?: [string, Image][], json?: unknown, retries?: number}} Content
 * @typedef {Content & {method: string, url: string}} Call
 * @typedef {{status: number, headers: Headers, json: any, blob: Blob}} Reply One of `json` and `blob` is set.
 */
/**
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 * @typedef {{x: number, y: number}} XY
 * @typedef {{version: string, device: "cpu" | "cuda", device_name: string, features: string[],
 *   limits: Record<string, number>}} Info
 * @typedef {{box: Box, score?: number, landmarks?: [number, number][]}} Face
 * @typedef {{subject: string, image: string, distance: number, similarity: number}} Candidate
 * @typedef {Face & {subject: string | null, candidates: Candidate[]}} IdentifiedFace
 * @typedef {{match: boolean, similarity?: number}} Verdict
 * @typedef {{id: string | null, filename?: string, error?: {status: number, code: string, detail: string}}} Enrolment
 * @typedef {{input?: "photo" | "crop", method?: string, features?: "gabor" | "pixels", width?: number,
 *   height?: number, components?: number, threshold?: number}} ModelSettings
 * @typedef {{name: string, settings: ModelSettings, subjects: number, images: number, revision: number}} ModelInfo
 * @typedef {{id: number, status: "tracking" | "lost", recovered: boolean, confidence: number, window: Box,
 *   ellipse: {cx: number, cy: number, width: number, height: number, angle: number}, subject?: string | null}} Target
 * @typedef {{frame: number, targets: Target[]}} Tracked
 * @typedef {{matrix: number[][], centre: XY, shift: XY, angle: number, scale: XY, shear: number, inliers: number,
 *   blocks: number, residual: number, overlap: number}} Registration
 * @typedef {{image: Blob, canvas: Box, lens: number, refused: {frame: number, code: string}[]}} Mosaic
 * @typedef {{box: Box, pixels: number, score: number, peak: number, x: number, y: number, band: number,
 *   contrast: number}} Anomaly
 */
/**
 * Which fields there are depends on `format`. Any that is not JSON gives `file`.
 * @typedef {{scene_cut: boolean, width?: number, height?: number, step?: number, u?: number[], v?: number[],
 *   points?: (XY & {u: number, v: number, occluded: boolean})[], mean?: number, largest?: number,
 *   camera?: {u: number, v: number, matrix: number[][], share: number},
 *   moving?: {box: Box, area: number, u: number, v: number}[], file?: Blob}} Flow
 */

const RETRIED_STATUSES = [502, 503, 504];

/** A refusal, with the server's stable `code`; or, with the status 0 and the code "unreachable", no reply at all. */
export class SightdError extends Error {
  /** @param {number} status @param {{code?: string, detail?: string} & Record<string, unknown>} problem */
  constructor(status, problem) {
    super(problem.detail ?? `The reply (HTTP ${status}) is not sightd's. Check the URL, and any proxy.`);
    this.name = "SightdError";
    this.status = status;
    this.code = problem.code ?? "http_error";
    this.problem = problem;
  }
}

/**
 * A name as one segment of a path. `fetch` would resolve the dots, and so reach another route.
 * @param {string} name
 */
function segment(name) {
  if (["", ".", ".."].includes(name)) throw new TypeError(`"${name}" cannot be a name.`);
  return encodeURIComponent(name);
}

/** @param {Options} options */
function queryOf(options) {
  const pairs = [];
  for (const [name, values] of Object.entries(options))
    for (const value of [values ?? []].flat()) {
      const text = typeof value === "object" ? [value.x, value.y, value.width, value.height].join() : value;
      pairs.push(`${encodeURIComponent(name)}=${encodeURIComponent(text).replace(/%2C|%3A/g, decodeURIComponent)}`);
    }
  return pairs.length ? `?${pairs.join("&")}` : "";
}

/** @param {any} image @returns {image is Pixels} */
const isPixels = (image) => ArrayBuffer.isView(image?.data) && image.width > 0;
/** @param {any} image @returns {image is NativeFile} */
const isNativeFile = (image) => typeof image?.uri === "string";

/**
 * The value of `raw=`, which holds for all images of a request.
 * @param {Image[]} images
 */
function rawFormatOf(images) {
  const formats = new Set(images.map((image) => (isPixels(image) ? `rgba:${image.width}x${image.height}` : null)));
  if (formats.size > 1) throw new TypeError("ImageData can be sent only with other ImageData of the same size.");
  return [...formats][0];
}

/** @param {[string, Image][]} parts */
function formOf(parts) {
  const form = new FormData();
  for (const [name, image] of parts) {
    if (typeof image === "string") throw new TypeError("Base64 can be sent only with other base64.");
    if (isNativeFile(image) || image instanceof Blob) form.append(name, /** @type {Blob} */ (image));
    else form.append(name, new Blob([isPixels(image) ? image.data : image]));
  }
  return form;
}

/** @param {Content} content @returns {{body?: BodyInit, type?: string}} */
function bodyOf({ image, parts, json }) {
  if (json !== undefined) return { body: JSON.stringify(json), type: "application/json" };
  if (typeof image === "string" || isNativeFile(image)) return bodyOf({ parts: [["image", image]] });
  if (image) return { body: isPixels(image) ? image.data : image, type: "application/octet-stream" };
  if (!parts) return {};
  if (parts.some(([, part]) => typeof part !== "string")) return { body: formOf(parts) };
  const isList = parts.length > 1 && parts.every(([name]) => name === "image");
  return bodyOf({ json: isList ? { image: parts.map(([, part]) => part) } : Object.fromEntries(parts) });
}

/**
 * One attempt, to the end of the reply's body.
 * @param {string} url @param {RequestInit} init @param {number} ms
 */
async function fetchReply(url, init, ms) {
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), ms);
  try {
    const response = await fetch(url, { ...init, signal: abort.signal });
    const isJson = /json/.test(response.headers.get("Content-Type") ?? "");
    const body = isJson ? { json: await response.json() } : { blob: await response.blob() };
    return /** @type {Reply} */ ({ status: response.status, headers: response.headers, ...body });
  } catch (cause) {
    const detail = abort.signal.aborted ? `The server did not answer in ${ms} ms.` : "The server cannot be reached.";
    return /** @type {Reply} */ ({ status: 0, headers: new Headers(), json: { code: "unreachable", detail, cause } });
  } finally {
    clearTimeout(timer);
  }
}

/** @param {Image} a @param {Image} b @returns {[string, Image][]} */
const pair = (a, b) => [["a", a], ["b", b]];
/** @param {Image[]} images @returns {[string, Image][]} */
const list = (images) => images.map((image) => ["image", image]);
/** @param {Reply} reply @returns {Flow} */
const flowOf = ({ json, blob, headers }) => json ?? { file: blob, scene_cut: headers.get("X-Scene-Cut") === "true" };
/** @param {Reply} reply */
const withImage = ({ headers, blob }) => ({ ...JSON.parse(headers.get("Sightd-Result") ?? "{}"), image: blob });

export class Client {
  /**
   * @param {string} url
   * @param {{key?: string, timeout?: number, retries?: number, onCall?: (call: Call) => void}} settings
   *   `timeout` is in milliseconds, for each attempt. `onCall` sees each request once, before it is sent.
   */
  constructor(url = "http://127.0.0.1:8080", { key, timeout = 120_000, retries = 5, onCall } = {}) {
    this.url = url.replace(/\/+$/, "");
    this.key = key;
    this.timeout = timeout;
    this.retries = retries;
    this.onCall = onCall;
  }

  /**
   * Any route. It is sent again if there is no reply or the server is busy, unless `retries` is 0.
   * @param {string} method @param {string} path @param {Content} content @returns {Promise<Reply>}
   */
  async request(method, path, content = {}) {
    const raw = rawFormatOf(content.image ? [content.image] : (content.parts ?? []).map(([, image]) => image));
    const url = this.url + path + queryOf({ raw, ...content.options });
    const { body, type } = bodyOf(content);
    const headers = new Headers(type ? { "Content-Type": type } : {});
    if (this.key) headers.set("Authorization", `Bearer ${this.key.trim()}`);
    this.onCall?.({ ...content, method, url });
    for (let attempt = 0; ; attempt++) {
      const reply = await fetchReply(url, { method, headers, body }, this.timeout);
      const deletedByEarlierAttempt = attempt > 0 && method === "DELETE" && reply.status === 404;
      if ((reply.status >= 200 && reply.status < 300) || deletedByEarlierAttempt) return reply;
      const error = new SightdError(reply.status, reply.json ?? {});
      const mayPass = (!reply.status || RETRIED_STATUSES.includes(reply.status)) && error.code !== "no_weights";
      if (!mayPass || attempt >= (content.retries ?? this.retries)) throw error;
      const asked = Math.min(Number(reply.headers.get("Retry-After")) || 0, 60);
      const seconds = Math.max(asked, Math.min(0.1 * 2 ** attempt, 5)) * (1 + Math.random() / 4);
      await new Promise((resume) => setTimeout(resume, 1000 * seconds));
    }
  }

  /**
   * Every entry of a list that comes in pages.
   * @param {string} path @param {string} field @returns {Promise<any[]>}
   */
  async all(path, field) {
    const entries = [];
    const options = { limit: 1000, after: null };
    do {
      const { json } = await this.request("GET", path, { options });
      entries.push(...json[field]);
      options.after = json.next;
    } while (options.after !== null);
    return entries;
  }

  /** @returns {Promise<Info>} */
  async info() {
    return (await this.request("GET", "/v1/info")).json;
  }

  /** @returns {Promise<ModelInfo[]>} */
  models() {
    return this.all("/v1/models", "models");
  }

  /**
   * A handle to a model that exists. It sends nothing.
   * @param {string} name
   */
  model(name) {
    return new Model(this, name);
  }

  /**
   * Makes a model, or changes these settings of one.
   * @param {string} name @param {ModelSettings} settings
   */
  async createModel(name, settings = {}) {
    const model = this.model(name);
    await this.request("PUT", model.path, { json: settings });
    return model;
  }

  /** @param {Image} image @param {Options} [options] @returns {Promise<Face[]>} */
  async detect(image, options) {
    return (await this.request("POST", "/v1/faces/detect", { image, options })).json.faces;
  }

  /** @param {Image} a @param {Image} b @param {Options} [options] @returns {Promise<Verdict>} */
  async verify(a, b, options) {
    return (await this.request("POST", "/v1/faces/verify", { parts: pair(a, b), options })).json;
  }

  /**
   * Starts to follow `options.box`, or with `faces: true` the faces, from a first frame.
   * @param {Image} first @param {Options & {name?: string}} options @returns {Promise<Session<Tracked>>}
   */
  track(first, options) {
    return open(this, first, { kind: "track", ...options }, ({ json }) => json);
  }

  /** @param {Image} a @param {Image} b @param {Options} [options] */
  async flow(a, b, options) {
    return flowOf(await this.request("POST", "/v1/flow", { parts: pair(a, b), options }));
  }

  /** @param {Image} first @param {Options & {name?: string}} [options] @returns {Promise<Session<Flow>>} */
  flowSession(first, options) {
    return open(this, first, { kind: "flow", ...options }, flowOf);
  }

  /**
   * The transform from a to b. With `output: "warped"` or `"overlay"` it comes with that `image`.
   * @param {Image} a @param {Image} b @param {Options} [options] @returns {Promise<Registration & {image?: Blob}>}
   */
  async register(a, b, options) {
    const reply = await this.request("POST", "/v1/register", { parts: pair(a, b), options });
    return reply.json ?? withImage(reply);
  }

  /** @param {Image[]} frames @param {Options} [options] @returns {Promise<Mosaic>} */
  async mosaic(frames, options) {
    const reply = await this.request("POST", "/v1/mosaic", { parts: list(frames), options });
    return reply.json ?? withImage(reply);
  }

  /** @param {Image} first @param {Options & {name?: string}} [options] @returns {Promise<Session<Registration>>} */
  mosaicSession(first, options) {
    return open(this, first, { kind: "mosaic", ...options }, ({ json }) => json);
  }

  /** @param {Image} image @param {Options} [options] @returns {Promise<Anomaly[]>} */
  async anomalies(image, options) {
    return (await this.request("POST", "/v1/anomalies", { image, options })).json.anomalies;
  }

  /**
   * Runs a chain of operators, such as "gray,erode:3,sobel". It gives an image, or the numbers that it ends in.
   * @param {Image} image @param {string} ops @param {Options} [options]
   * @returns {Promise<Blob | Record<string, unknown>>}
   */
  async process(image, ops, options) {
    const reply = await this.request("POST", "/v1/process", { image, options: { ops: ops || null, ...options } });
    return reply.json ?? reply.blob;
  }
}

/** A gallery of faces. */
export class Model {
  /** @param {Client} client @param {string} name */
  constructor(client, name) {
    this.client = client;
    this.name = name;
    this.path = `/v1/models/${segment(name)}`;
  }

  /** @private @param {string} subject */
  pathOf(subject) {
    return `${this.path}/subjects/${segment(subject)}`;
  }

  /** @returns {Promise<ModelInfo>} */
  async info() {
    return (await this.client.request("GET", this.path)).json;
  }

  /**
   * A result for each image. It throws only if none was stored.
   * @param {string} subject @param {Image[]} images @param {Options} [options] @returns {Promise<Enrolment[]>}
   */
  async enrol(subject, images, options) {
    const path = `${this.pathOf(subject)}/images`;
    return (await this.client.request("POST", path, { parts: list(images), options })).json.images;
  }

  /** @param {Image} image @param {Options} [options] @returns {Promise<IdentifiedFace[]>} */
  async identify(image, options) {
    return (await this.client.request("POST", `${this.path}/identify`, { image, options })).json.faces;
  }

  /** @param {string} subject @param {Image} image @param {Options} [options] @returns {Promise<Verdict>} */
  async verify(subject, image, options) {
    return (await this.client.request("POST", `${this.pathOf(subject)}/verify`, { image, options })).json;
  }

  /** @returns {Promise<{subject: string, images: number}[]>} */
  subjects() {
    return this.client.all(`${this.path}/subjects`, "subjects");
  }

  /**
   * The ids of a subject's images.
   * @param {string} subject @returns {Promise<string[]>}
   */
  async images(subject) {
    return (await this.client.all(`${this.pathOf(subject)}/images`, "images")).map(({ id }) => id);
  }

  /** @param {string} subject @param {string} id */
  async image(subject, id) {
    return (await this.client.request("GET", `${this.pathOf(subject)}/images/${segment(id)}`)).blob;
  }

  /** @param {Options} [options] */
  async eigenfaces(options) {
    return (await this.client.request("GET", `${this.path}/eigenfaces`, { options })).blob;
  }

  /** @param {string} subject */
  async deleteSubject(subject) {
    await this.client.request("DELETE", this.pathOf(subject));
  }

  async delete() {
    await this.client.request("DELETE", this.path);
  }
}

/**
 * @template Answer
 * @param {Client} client @param {Image} image @param {Options & {name?: string}} settings
 * @param {(reply: Reply) => Answer} read
 */
async function open(client, image, { name, ...options }, read) {
  const id = name ?? [0, 0].map(() => Math.random().toString(36).slice(2, 10)).join("");
  const path = `/v1/sessions/${segment(id)}`;
  return new Session(client, path, read, (await client.request("PUT", path, { image, options })).json);
}

/**
 * A video, a frame at a time. Every frame has a number, so a retry never applies one twice.
 * @template Answer
 */
export class Session {
  /** @param {Client} client @param {string} path @param {(reply: Reply) => Answer} read @param {any} opening */
  constructor(client, path, read, opening) {
    this.client = client;
    this.path = path;
    /**
     * The reply to the first frame.
     * @type {{id: string, frame: number, targets?: Target[]}}
     */
    this.opening = opening;
    /** The number of the last frame that was sent or dropped. */
    this.frame = 0;
    this.dropped = 0;
    /** @private */
    this.read = read;
    /** @private */
    this.waiting = 0;
    /** @private @type {Promise<unknown>} */
    this.last = Promise.resolve();
  }

  /**
   * Runs requests in the order of the calls.
   * @private
   * @template T
   * @param {() => Promise<T>} job
   */
  inTurn(job) {
    this.waiting++;
    const result = this.last.then(job).finally(() => this.waiting--);
    this.last = result.catch(() => {});
    return result;
  }

  /** @private @param {Image | Promise<Image>} image @param {Options} [options] @param {number} [retries] */
  post(image, options, retries) {
    const numbered = { ...options, frame: ++this.frame };
    const path = `${this.path}/frames`;
    return this.inTurn(async () =>
      this.read(await this.client.request("POST", path, { image: await image, options: numbered, retries })),
    );
  }

  /**
   * For a file: every frame is sent, in the order of the calls.
   * @param {Image | Promise<Image>} image @param {Options} [options] @returns {Promise<Answer>}
   */
  send(image, options) {
    return this.post(image, options);
  }

  /**
   * For live video: the frame is dropped, and the answer is null, if one is under way or the server is overloaded.
   * A function is called only for a frame that is sent, which saves encoding the others.
   * @param {Image | (() => Image | Promise<Image>)} image @param {Options} [options] @returns {Promise<Answer | null>}
   */
  async offer(image, options) {
    if (this.waiting) {
      this.frame++;
    } else {
      try {
        return await this.post(typeof image === "function" ? image() : image, options, 0);
      } catch (error) {
        if (!(error instanceof SightdError && error.status === 503)) throw error;
      }
    }
    this.dropped++;
    return null;
  }

  /**
   * Stops tracking one target.
   * @param {number} id
   */
  async remove(id) {
    await this.inTurn(() => this.client.request("DELETE", `${this.path}/targets/${segment(String(id))}`));
  }

  /**
   * A mosaic so far.
   * @param {Options} [options]
   */
  async image(options) {
    return (await this.inTurn(() => this.client.request("GET", `${this.path}/image`, { options }))).blob;
  }

  /** Deletes the session, after the frames that are waiting. */
  async close() {
    try {
      await this.inTurn(() => this.client.request("DELETE", this.path));
    } catch (error) {
      if (!(error instanceof SightdError && error.code === "no_session")) throw error;
    }
  }
}
