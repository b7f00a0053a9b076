// A picture that comes from the demo, the camera or a file, with buttons to choose, and marks drawn over it.
import { contextOf, fileOf } from "./scene.js";
import { cameraSource, demoSource, imageSource, videoSource } from "./sources.js";
import { IMAGE_FILES, button, dropZone, filePicker, h, row, sleep } from "./ui.js";

/**
 * @typedef {{onFrame(): Promise<unknown>, onSource?(): unknown, paint?(): void, demo?(): Promise<Source> | Source,
 *   stills?: boolean, facing?: string, waits?: boolean}} Settings
 *   With `stills` it takes images as well as video. With `waits` a video file starts paused.
 * @typedef {import("./sources.js").Source} Source
 */

export class Player {
  /** @param {import("./view.js").View} view @param {Settings} settings */
  constructor(view, settings) {
    this.view = view;
    this.settings = settings;
    /** @type {Source | null} */
    this.source = null;
    this.choices = 0;
    this.paused = false;
    this.restUntil = 0;
    this.frame = h("canvas");
    this.canvas = h("canvas");
    this.context = contextOf(this.canvas);
    this.tag = h("span", "tag");
    this.onFrame = view.guarded(settings.onFrame, false);
    this.pauseButton = button("Pause", () => this.pause(!this.paused));
    const openFile = (files) => this.open(() => this.sourceOf(files[0]));
    this.buttons = {
      demo: button("Demo", () => this.open(settings.demo ?? demoSource)),
      camera: button("Camera", () => this.open(() => cameraSource(settings.facing ?? "environment"))),
    };
    const accept = settings.stills ? `${IMAGE_FILES},video/*` : "video/*";
    const picker = filePicker(settings.stills ? "File…" : "Video…", accept, false, openFile);
    this.controls = row(this.buttons.demo, this.buttons.camera, picker, this.pauseButton);
    this.stage = dropZone(h("div", "stage", this.canvas, this.tag), openFile);
    view.cleanups.push(() => this.stop());
  }

  /** @param {File} file */
  async sourceOf(file) {
    const isStill = this.settings.stills && !file.type.startsWith("video/");
    return isStill ? imageSource(file, await this.view.displayable(file)) : videoSource(file);
  }

  stop() {
    this.source?.stop?.();
    this.source = null;
  }

  /** @param {() => Promise<Source> | Source} make */
  open(make) {
    const choice = ++this.choices;
    return this.view.guarded(async () => {
      const source = await make();
      if (this.view.closed || choice !== this.choices) return source.stop?.();
      this.stop();
      this.source = source;
      for (const [kind, choose] of Object.entries(this.buttons))
        choose.setAttribute("aria-pressed", String(kind === source.kind));
      this.pauseButton.hidden = !source.pausable;
      this.pause(!!this.settings.waits && !source.live);
      this.tag.textContent = "";
      this.restUntil = 0;
      Object.assign(this.frame, { width: source.width, height: source.height });
      source.draw(contextOf(this.frame));
      this.settings.onSource?.();
      this.play(source);
    })();
  }

  pause(paused) {
    this.paused = paused && !!this.source?.pausable;
    this.pauseButton.textContent = this.paused ? "Play" : "Pause";
  }

  /**
   * A live source runs on while the server works. A file waits for each answer.
   * @param {Source} source
   */
  async play(source) {
    do {
      if (this.source !== source) return;
      source.draw(contextOf(this.frame));
      this.repaint();
      const answered = this.deliver();
      if (!source.live && !(await answered)) this.pause(true);
      while (this.paused && this.source === source) await sleep(30);
    } while (this.source === source && (await source.next()));
    if (this.source !== source || !source.pausable) return;
    this.tag.textContent = "The video has ended";
    this.pauseButton.hidden = true;
  }

  /** After a failure, live frames are withheld for a second. */
  async deliver() {
    if (this.source?.live && performance.now() < this.restUntil) return false;
    const answered = await this.onFrame();
    if (!answered) this.restUntil = performance.now() + 1000;
    return answered;
  }

  /** The frame on show, as a file for the server. */
  grab() {
    return this.source?.file ?? fileOf(this.frame, "frame.jpg");
  }

  /** The canvas has about the screen's pixels whatever the frame's size, so that labels are sharp. */
  repaint() {
    const { canvas, context, frame } = this;
    const side = Math.min(1280, 0.7 * Math.max(innerWidth, innerHeight) * devicePixelRatio);
    const scale = side / Math.max(frame.width, frame.height);
    const width = Math.round(scale * frame.width), height = Math.round(scale * frame.height);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    context.setTransform(scale, 0, 0, scale, 0, 0);
    context.clearRect(0, 0, frame.width, frame.height);
    context.drawImage(frame, 0, 0);
    this.settings.paint?.();
  }

  /** How many of the frame's pixels one of the page's covers. */
  get unit() {
    const { clientWidth, clientHeight } = this.canvas;
    return Math.max(this.frame.width / (clientWidth || 1), this.frame.height / (clientHeight || 1));
  }

  /**
   * Where a pointer is in the frame, which is centred in the canvas's box.
   * @param {PointerEvent} event
   */
  placeOf(event) {
    const box = this.canvas.getBoundingClientRect();
    const along = (offset, size) => Math.round(Math.min(Math.max(size / 2 + offset * this.unit, 0), size));
    return {
      x: along(event.clientX - box.left - box.width / 2, this.frame.width),
      y: along(event.clientY - box.top - box.height / 2, this.frame.height),
    };
  }

  /** @param {import("./sightd.js").Box} box */
  mark({ x, y, width, height }, colour, label = "", dashed = false) {
    const { context, unit } = this;
    context.setLineDash(dashed ? [6 * unit, 5 * unit] : []);
    context.lineWidth = 2.5 * unit;
    context.strokeStyle = context.fillStyle = colour;
    context.strokeRect(x, y, width, height);
    if (!label) return;
    context.font = `600 ${14 * unit}px system-ui, sans-serif`;
    const top = Math.max(y - 22 * unit, 0), left = Math.max(x - 1.25 * unit, 0);
    context.fillRect(left, top, context.measureText(label).width + 12 * unit, 22 * unit);
    context.fillStyle = "#101816";
    context.fillText(label, left + 6 * unit, top + 16 * unit);
  }
}
