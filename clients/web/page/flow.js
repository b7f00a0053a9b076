// Optical flow in colour, beside the video.
import { Player } from "./player.js";
import { demoSource } from "./sources.js";
import { Stream } from "./stream.js";
import { card, field, h, select, showBlob, soft } from "./ui.js";

/** @param {import("./view.js").View} view */
export function flow(view) {
  const colours = h("img", { alt: "The flow in colour" }), tag = h("span", "tag");
  const preset = select(["balanced", "fast", "accurate"], () => stream.close());
  const max = select(["12", "2", "5", "40"], () => {});
  const player = new Player(view, { onFrame, onSource: () => stream.close() });
  /** @type {Stream<import("./sightd.js").Flow>} */
  const stream = new Stream(view, player);

  async function onFrame() {
    if (!stream.opening) return stream.open(view.api.flowSession(player.grab(), { preset: preset.value }));
    const answer = await stream.send({ format: "color", max: max.value });
    if (!answer) return;
    showBlob(colours, answer.file);
    tag.textContent = answer.scene_cut ? "Scene cut" : "";
  }

  view.outputs = { frames: "flow.png" };
  view.cleanups.push(() => showBlob(colours));
  player.open(demoSource);
  return [
    player.controls,
    h("div", "two", player.stage, h("div", "stage", colours, tag)),
    h("div", "charts",
      card("Colours", h("div", "legend", h("span", "wheel"), soft("Hue is direction, and stronger is faster."))),
      card("Options", h("div", "two", field("Preset", preset), field("Full colour at, px", max))),
      card("Frames", stream.figures.element)),
    view.curl.element,
  ];
}
