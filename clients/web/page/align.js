// Registration of two images.
import { aerialView } from "./scene.js";
import { IMAGE_FILES, button, card, coalesced, dropZone, field, figures, filePicker, h, row, select, showBlob,
  soft, split } from "./ui.js";

/** @param {import("./view.js").View} view */
export function align(view) {
  /** @type {File[]} */
  const files = [];
  const result = h("img", { alt: "The two images, aligned" }), matrix = h("pre", "matrix");
  const numbers = figures("Angle", "Scale", "Overlap", "Shift x", "Shift y", "Residual");
  const register = view.guarded(coalesced(async () => {
    showBlob(result);
    numbers.show();
    matrix.textContent = "";
    if (!files[0] || !files[1]) return;
    const found = await view.api.register(files[0], files[1], { model: model.value, output: output.value });
    showBlob(result, found.image && (await view.displayable(found.image)));
    numbers.show(`${found.angle.toFixed(1)}°`, found.scale.x.toFixed(3), `${Math.round(100 * found.overlap)}%`,
      ...[found.shift.x, found.shift.y].map((shift) => shift.toFixed(1)), `${found.residual.toFixed(2)} px`);
    const lines = found.matrix.map((line) => line.map((cell) => cell.toFixed(4).padStart(11)).join(""));
    matrix.textContent = lines.join("\n");
  }));
  const model = select(["affine", "homography", "similarity", "translation"], register);
  const output = select(["overlay", "warped"], register);
  const slots = ["a", "b"].map((name) => ({ name, image: h("img", { alt: `Image ${name}` }), tag: h("span", "tag") }));

  /** Two files fill both places, and one fills the place that it was given to. */
  const take = view.guarded(async (given, place = 0) => {
    for (const [i, file] of given.slice(0, 2).entries()) {
      const at = given.length > 1 ? i : place;
      showBlob(slots[at].image, await view.displayable(file));
      slots[at].tag.textContent = `${slots[at].name}: ${file.name}`;
      files[at] = file;
    }
    await register();
  });
  const demo = (turn) => take([aerialView("a.jpg", 0, 0), aerialView("b.jpg", 45, -25, turn, 1.15)]);

  view.outputs = { register: "aligned.png" };
  view.cleanups.push(() => [result, ...slots.map((slot) => slot.image)].forEach((image) => showBlob(image)));
  demo(0.4);
  const pickers = slots.map(({ name }, i) => filePicker(`Open ${name}…`, IMAGE_FILES, true, (given) => take(given, i)));
  const stages = slots.map(({ image, tag }, i) => dropZone(h("div", "stage", image, tag), (given) => take(given, i)));
  return [split(
    [row(button("Demo", () => demo(2 * Math.PI * Math.random())), ...pickers),
      dropZone(h("div", "stage", result), take), view.curl.element],
    [h("div", "two", ...stages), card("From a to b", numbers.element, matrix),
      card("Options", h("div", "two", field("Transform", model), field("Show", output)),
        soft("The overlay has a in magenta and b in green, so it is grey where they agree."))],
  )];
}
