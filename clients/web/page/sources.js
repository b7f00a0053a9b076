// Where pictures come from. `next` waits for a further frame, and is false if there is none.
import { HEIGHT, WIDTH, drawScene } from "./scene.js";
import { h, sleep } from "./ui.js";

/**
 * A `live` source goes on whether or not the server keeps up, and only one that is `pausable` can be held still.
 * @typedef {{kind: string, width: number, height: number, live?: boolean, pausable?: boolean, file?: File,
 *   draw(context: CanvasRenderingContext2D): void, next(): Promise<boolean>, stop?(): void}} Source
 */

const LONGEST_SIDE = 720, DEMO_RATE = 30;

/** @returns {Source} */
export function demoSource() {
  let seconds = 0, due = 0;
  return {
    kind: "demo", width: WIDTH, height: HEIGHT, live: true, pausable: true,
    draw: (context) => drawScene(context, seconds),
    async next() {
      while ((await new Promise(requestAnimationFrame)) < due);
      due = performance.now() + 750 / DEMO_RATE;
      seconds += 1 / DEMO_RATE;
      return true;
    },
  };
}

/** @param {File} file @param {Blob} displayable @returns {Promise<Source>} */
export async function imageSource(file, displayable) {
  const bitmap = await createImageBitmap(displayable);
  const draw = (context) => context.drawImage(bitmap, 0, 0);
  return { kind: "file", file, width: bitmap.width, height: bitmap.height, draw, next: async () => false };
}

/**
 * The time of the next frame that a video shows.
 * @returns {Promise<number>}
 */
const shownFrame = (video) => new Promise((show) => video.requestVideoFrameCallback((_, at) => show(at.mediaTime)));

/** @param {HTMLVideoElement} video */
function framesOf(video) {
  const scale = Math.min(1, LONGEST_SIDE / Math.max(video.videoWidth, video.videoHeight));
  const width = Math.round(scale * video.videoWidth), height = Math.round(scale * video.videoHeight);
  return { width, height, draw: (context) => context.drawImage(video, 0, 0, width, height) };
}

/** @returns {Promise<Source>} */
export async function cameraSource(facingMode) {
  if (!navigator.mediaDevices) throw new Error("Browsers lend the camera only to pages on localhost or HTTPS.");
  const stream = await navigator.mediaDevices.getUserMedia({ video: { facingMode, width: 640 } }).catch((error) => {
    throw new Error(`The camera cannot be used: ${error.message}.`);
  });
  const video = h("video", { srcObject: stream, muted: true, playsInline: true });
  await video.play();
  return {
    kind: "camera", live: true, ...framesOf(video),
    next: () => shownFrame(video).then(() => true),
    stop: () => stream.getTracks().forEach((track) => track.stop()),
  };
}

/**
 * Steps through a file by seeking, since playing it would skip frames. Browsers do not tell a file's rate, so the
 * steps are short until the interval between frames has been seen.
 * @param {File} file @returns {Promise<Source>}
 */
export async function videoSource(file) {
  const video = h("video", { src: URL.createObjectURL(file), muted: true, playsInline: true, preload: "auto" });
  const stop = () => URL.revokeObjectURL(video.src);
  await new Promise((loaded, failed) => {
    video.onloadeddata = loaded;
    video.onerror = () => failed(new Error(`This browser cannot play ${file.name}.`));
  });
  const seek = (seconds) => {
    const shown = shownFrame(video);
    video.currentTime = seconds;
    // A seek that lands in the same frame need not show it again.
    const settled = new Promise((done) => (video.onseeked = done)).then(() => sleep(500)).then(() => -1);
    return Promise.race([shown, settled]);
  };
  let time = Math.max(await seek(0), 0), interval = 0;
  async function next() {
    for (let to = time + (1.25 * interval || 1 / 240); to < video.duration; to += interval / 2 || 1 / 240) {
      const reached = await seek(to);
      if (reached <= time) continue;
      interval = Math.min(interval || 1 / 24, reached - time);
      time = reached;
      return true;
    }
    return false;
  }
  return { kind: "file", pausable: true, ...framesOf(video), next, stop };
}
