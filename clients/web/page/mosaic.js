// Many frames joined into one picture.
import { aerialView } from "./scene.js";
import { IMAGE_FILES, button, card, coalesced, dropZone, field, figures, filePicker, h, picture, row, select, showBlob,
  soft, split } from "./ui.js";

/** Out along one line and back along another, as a survey flight goes. */
function flight() {
  const places = [[-300, -130], [-100, -150], [100, -120], [300, -140], [310, 20], [200, 160], [-20, 140], [-260, 150]];
  return places.map(([x, y], i) => aerialView(`view-${i}.jpg`, x, y, 0.09 * Math.sin(2 * i)));
}

/** @param {import("./view.js").View} view */
export function mosaic(view) {
  /** @type {File[]} */
  let files = [];
  const result = h("img", { alt: "The mosaic" }), tag = h("span", "tag"), strip = h("div", "strip");
  const numbers = figures("Frames", "Width", "Height"), leftOut = soft();
  const save = button("Save", () => h("a", { href: result.src, download: "mosaic.png" }).click());
  const build = coalesced(async () => {
    const sent = files;
    showBlob(result);
    numbers.show();
    save.disabled = true;
    leftOut.textContent = "";
    tag.textContent = `Joining ${sent.length} frames…`;
    const made = await view.api.mosaic(sent, { transform: transform.value, feather: feather.value })
      .finally(() => (tag.textContent = ""));
    showBlob(result, await view.displayable(made.image));
    numbers.show(sent.length - made.refused.length, made.canvas.width, made.canvas.height);
    const strays = made.refused.map(({ frame }) => sent[frame].name);
    if (strays.length) leftOut.textContent = `No match: ${strays.join(", ")}`;
    save.disabled = false;
  });
  const transform = select(["homography", "affine", "similarity", "translation"], view.guarded(build));
  const feather = select(["auto", "on", "off"], view.guarded(build));
  const take = view.guarded(async (given) => {
    files = given.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
    const shown = [];
    for (const file of files) shown.push(picture(await view.displayable(file), file.name));
    strip.replaceChildren(...shown);
    await build();
  });

  view.outputs = { mosaic: "mosaic.png" };
  view.cleanups.push(() => showBlob(result));
  take(flight());
  return [split(
    [row(button("Demo", () => take(flight())), filePicker("Open frames…", IMAGE_FILES, true, take), save),
      dropZone(h("div", "stage", result, tag), take), strip, view.curl.element],
    [card("Mosaic", numbers.element, leftOut),
      card("Options", field("Transform", transform), field("Blend the seams", feather))],
  )];
}
