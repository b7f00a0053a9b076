// Elements. Strings only ever become text nodes, so a name or a file name cannot become markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[Tag]> | string} properties or the class
 * @param {(Node | string)[]} children
 */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  element.append(...children);
  return element;
}

export const row = (...children) => h("div", "row", ...children);
export const stack = (...children) => h("div", "stack", ...children);
export const card = (title, ...children) => h("section", "card", h("h2", {}, title), ...children);
export const field = (label, control) => h("label", {}, label, control);
export const soft = (text = "") => h("p", "soft", text);
export const button = (text, onclick, className = "") => h("button", { type: "button", onclick, className }, text);
export const split = (main, side) => h("div", "split", stack(...main), stack(...side));
export const sleep = (ms) => new Promise((resume) => setTimeout(resume, ms));

/** @param {string[]} values @param {() => unknown} onchange */
export function select(values, onchange) {
  return h("select", { onchange }, ...values.map((value) => h("option", {}, value)));
}

export function table(headings, rows) {
  const line = (tag, cells) => h("tr", {}, ...cells.map((cell) => h(tag, {}, cell)));
  return h("div", "scroll", h("table", {}, line("th", headings), ...rows.map((cells) => line("td", cells))));
}

/** Labelled numbers. `show` takes them in the order of the labels. */
export function figures(...labels) {
  const cells = labels.map(() => h("dd", {}, "–"));
  const element = h("dl", "figures", ...labels.map((label, i) => h("div", {}, h("dt", {}, label), cells[i])));
  return { element, show: (...values) => cells.forEach((cell, i) => (cell.textContent = String(values[i] ?? "–"))) };
}

/** @param {string} text @param {string} accept @param {boolean} multiple @param {(files: File[]) => unknown} take */
export function filePicker(text, accept, multiple, take) {
  const input = h("input", { type: "file", accept, multiple, hidden: true });
  input.onchange = () => {
    const files = [...(input.files ?? [])];
    input.value = "";
    if (files.length) take(files);
  };
  return h("span", {}, button(text, () => input.click()), input);
}

export const IMAGE_FILES = "image/*,.pgm,.ppm,.tif,.tiff";

/** @param {HTMLElement} element @param {(files: File[]) => unknown} take */
export function dropZone(element, take) {
  element.ondragover = (event) => {
    event.preventDefault();
    element.classList.add("over");
  };
  element.ondragleave = () => element.classList.remove("over");
  element.ondrop = (event) => {
    event.preventDefault();
    element.classList.remove("over");
    const files = [...(event.dataTransfer?.files ?? [])];
    if (files.length) take(files);
  };
  return element;
}

/**
 * Shows a blob, or nothing, and frees the one before.
 * @param {HTMLImageElement} image @param {Blob} [blob]
 */
export function showBlob(image, blob) {
  URL.revokeObjectURL(image.src);
  if (blob) image.src = URL.createObjectURL(blob);
  else image.removeAttribute("src");
  return image;
}

/**
 * An image that frees its blob once it is loaded.
 * @param {Blob} blob
 */
export function picture(blob, alt = "") {
  const image = showBlob(h("img", { alt }), blob);
  image.onload = image.onerror = () => URL.revokeObjectURL(image.src);
  return image;
}

/** Calls that arrive during a run share one further run, which so sees the newest state. */
export function coalesced(job) {
  let running = Promise.resolve();
  /** @type {Promise<void> | null} */
  let next = null;
  const start = () => {
    next = null;
    return (running = job());
  };
  return () => (next ??= running.then(start, start));
}
