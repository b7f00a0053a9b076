// A chain of operators, run on a picture or on live video.
import { Player } from "./player.js";
import { demoSource } from "./sources.js";
import { button, card, coalesced, field, h, row, showBlob, soft, table } from "./ui.js";

const RECIPES = {
  Edges: "gray,gaussian:3,sobel",
  Poster: "median:5,divide:48,multiply:56",
  Islands: "gray,gaussian:9,otsu",
  Contrast: "gray,equalize",
  Negative: "not",
  Mean: "mean",
};

/** @param {import("./view.js").View} view */
export function operators(view) {
  const result = h("img", { alt: "The result" }), numbers = h("pre", { hidden: true }), catalogue = h("div");
  const chain = h("input", { className: "code", value: RECIPES.Edges, spellcheck: false, autocapitalize: "off" });
  const run = coalesced(async () => {
    if (!player.source) return;
    const answer = await view.api.process(player.grab(), chain.value.trim());
    const isImage = answer instanceof Blob;
    view.outputs = { process: isImage ? answer.type.replace("image/", "result.") : "" };
    view.showCommands();
    const shown = isImage && answer.type === "image/tiff" ? await stretched(answer) : answer;
    numbers.hidden = isImage;
    numbers.textContent = isImage ? "" : JSON.stringify(answer).replaceAll(",", ", ");
    showBlob(result, shown instanceof Blob ? shown : undefined);
  });
  const player = new Player(view, { stills: true, onFrame: run });
  const use = (text) => {
    chain.value = text;
    return player.onFrame();
  };

  /** Browsers show no floats, so their range is spread over 8 bits. */
  async function stretched(tiff) {
    const { min, max } = /** @type {Record<string, number[]>} */ (await view.quiet.process(tiff, "extremes"));
    const low = Math.min(...min), scale = 255 / (Math.max(...max) - low || 1);
    return view.quiet.process(tiff, `convert:u8:${scale}:${-low * scale}`, { format: "png" });
  }

  chain.onchange = () => use(chain.value);
  view.cleanups.push(() => showBlob(result));
  view.guarded(async () => {
    const { json } = await view.quiet.request("GET", "/v1/operators");
    const append = (step) => use([chain.value.trim(), step].filter(Boolean).join());
    catalogue.append(table(["Operator", "Arguments", "Does"], json.operators.map((operator) => [
      button(operator.name, () => append(operator.example), "chip"),
      h("code", {}, operator.arguments.map(({ name }) => name).join(" ")),
      operator.help.replaceAll("`", ""),
    ])));
  })();
  player.open(demoSource);
  return [
    player.controls,
    h("div", "two", player.stage, h("div", "stage", result, numbers)),
    card("Chain", field("Commas go between operators, and colons before arguments. Press Enter to run it.", chain),
      row(...Object.entries(RECIPES).map(([name, text]) => button(name, () => use(text), "chip")))),
    view.curl.element,
    card("Operators", soft("Press one to add it to the chain."), catalogue),
  ];
}
