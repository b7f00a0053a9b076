// Tracking: drag a box, and watch it followed.
import { Player } from "./player.js";
import { balloonBox } from "./scene.js";
import { demoSource } from "./sources.js";
import { Stream } from "./stream.js";
import { button, card, field, h, row, select, soft, split } from "./ui.js";

const COLOURS = ["#5dffc3", "#ffe14d", "#ff8ad8", "#7fd4ff", "#ffa45c", "#c5a3ff"];
const TRAIL_LENGTH = 50, SMALLEST_SIDE = 6;
const colourOf = (id) => COLOURS[id % COLOURS.length];

class Tracking {
  /** @param {import("./view.js").View} view */
  constructor(view) {
    this.view = view;
    /** @type {import("./sightd.js").Target[]} */
    this.targets = [];
    /** @type {Map<number, {trail: number[][], item: HTMLElement, state: HTMLElement}>} */
    this.shown = new Map();
    /** @type {import("./sightd.js").Box | null} */
    this.dragged = null;
    this.list = h("ul", "list");
    this.method = select(["fused", "camshift", "classic-camshift", "classic-meanshift"], () => this.restart());
    this.player = new Player(view, {
      waits: true,
      onSource: () => this.onSource(),
      onFrame: () => this.send(),
      paint: () => this.paint(),
    });
    /** @type {Stream<import("./sightd.js").Tracked>} */
    this.stream = new Stream(view, this.player);
    this.add = view.guarded((options) => this.start(options));
    this.listenForDrags();
  }

  onSource() {
    this.clear();
    if (this.player.source?.kind !== "demo") return;
    const box = Object.values(balloonBox(0, 0)).map(Math.round).join();
    this.add({ box });
  }

  clear() {
    this.stream.close();
    this.show([]);
  }

  restart() {
    const box = this.targets.map((target) => target.window);
    this.clear();
    if (box.length) this.add({ box });
  }

  /** The new targets' frame is never dropped, and the picture stays still until the server has it. */
  async start(options) {
    const { player, stream } = this;
    player.pause(true);
    try {
      if (stream.opening) {
        await stream.opening;
        await this.send(options, false);
      } else {
        const opening = this.view.api.track(player.grab(), { method: this.method.value, ...options });
        const session = await stream.open(opening);
        if (session) this.show(session.opening.targets);
      }
    } finally {
      player.pause(!this.targets.length && !player.source?.live);
    }
  }

  async send(options, droppable) {
    const answer = await this.stream.send(options, droppable);
    if (answer) this.show(answer.targets);
  }

  show(targets) {
    this.targets = targets;
    for (const [id, { item }] of this.shown)
      if (!targets.some((target) => target.id === id)) {
        item.remove();
        this.shown.delete(id);
      }
    for (const { id, status, confidence, ellipse } of targets) {
      const { trail, state } = this.shown.get(id) ?? this.addItem(id);
      if (trail.push([ellipse.cx, ellipse.cy]) > TRAIL_LENGTH) trail.shift();
      state.textContent = status === "lost" ? "lost" : `${Math.round(100 * confidence)}% sure`;
    }
    this.player.tag.textContent = targets.length ? "Drag a box to add another" : "Drag a box around something";
    this.player.repaint();
  }

  addItem(id) {
    const dot = h("span", "dot"), state = h("span", "soft");
    dot.style.background = colourOf(id);
    const remove = this.view.guarded(async () => {
      await this.stream.session?.remove(id);
      this.show(this.targets.filter((target) => target.id !== id));
    });
    const item = h("li", {}, dot, h("span", "name", `Target ${id}`), state, button("Remove", remove, "chip"));
    const entry = { trail: /** @type {number[][]} */ ([]), item, state };
    this.list.append(item);
    this.shown.set(id, entry);
    return entry;
  }

  paint() {
    const { player } = this, { context } = player;
    for (const { id, status, window } of this.targets) {
      player.mark(window, colourOf(id), status === "lost" ? `${id} lost` : String(id), status === "lost");
      context.beginPath();
      for (const [x, y] of this.shown.get(id)?.trail ?? []) context.lineTo(x, y);
      context.strokeStyle = `${colourOf(id)}99`;
      context.stroke();
    }
    if (this.dragged) player.mark(this.dragged, "#fff", "", true);
  }

  listenForDrags() {
    const { player } = this, { canvas } = player;
    canvas.className = "drawable";
    canvas.onpointerdown = (down) => {
      const from = player.placeOf(down), wasPaused = player.paused;
      canvas.setPointerCapture(down.pointerId);
      player.pause(true);
      canvas.onpointermove = (move) => {
        const { x, y } = player.placeOf(move);
        const width = Math.abs(x - from.x), height = Math.abs(y - from.y);
        this.dragged = { x: Math.min(x, from.x), y: Math.min(y, from.y), width, height };
        player.repaint();
      };
      canvas.onpointerup = canvas.onpointercancel = ({ type }) => {
        const box = this.dragged;
        this.dragged = canvas.onpointermove = canvas.onpointerup = canvas.onpointercancel = null;
        if (type === "pointerup" && box && Math.min(box.width, box.height) >= SMALLEST_SIDE) this.add({ box });
        else player.pause(wasPaused);
        player.repaint();
      };
    };
  }
}

/** @param {import("./view.js").View} view */
export function track(view) {
  const tracking = new Tracking(view), { player } = tracking;
  const addCentre = () => {
    const { width, height } = player.frame;
    tracking.add({ box: [0.4 * width, 0.35 * height, 0.2 * width, 0.3 * height].map(Math.round).join() });
  };
  const actions = row(
    button("Add centre", addCentre, "chip"),
    button("Add faces", () => tracking.add({ faces: true }), "chip"),
    button("Clear", () => tracking.clear(), "chip"),
  );
  player.open(demoSource);
  return [split(
    [player.controls, player.stage, view.curl.element],
    [card("Targets", tracking.list, actions),
      card("Tracker", field("Method", tracking.method), tracking.stream.figures.element,
        soft("Live frames are dropped while the server is busy. A file waits for every answer."))],
  )];
}
