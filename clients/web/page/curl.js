// The curl command that makes the same request.
import { button, h } from "./ui.js";

/** One word for a shell. Control characters, which a terminal would act on when pasted, become escapes. */
function quoted(text) {
  if (/^[\w@%+=:,./-]+$/.test(text)) return text;
  if (!/[\0-\x1f\x7f]/.test(text)) return `'${text.replaceAll("'", "'\\''")}'`;
  return `$'${text.replace(/[\0-\x1f\x7f'\\]/g, (c) => `\\x${c.charCodeAt(0).toString(16).padStart(2, "0")}`)}'`;
}

/** To curl, "-" is standard input. */
const pathOf = ({ name = "image.jpg" }) => (name === "-" ? "./-" : name);

/** In -F, commas and semicolons have meanings of their own unless the name is in double quotes. */
function formPart(name, file) {
  const path = pathOf(file);
  return `${name}=@${/^[\w./-]+$/.test(path) ? path : `"${path.replace(/["\\]/g, "\\$&")}"`}`;
}

/**
 * The key itself is never shown.
 * @param {import("./sightd.js").Call} call
 */
export function curlOf({ method, url, image, parts, json }, hasKey = false, output = "") {
  const implied = image || parts || json ? "POST" : "GET";
  const words = ["curl", ...(method === implied ? [] : ["-X", method]), quoted(url)];
  if (hasKey) words.push("-H", '"x-api-key: $SIGHTD_KEY"');
  if (json) words.push("-d", quoted(JSON.stringify(json)));
  if (image) words.push("--data-binary", quoted(`@${pathOf(/** @type {File} */ (image))}`));
  for (const [name, file] of parts ?? []) words.push("-F", quoted(formPart(name, file)));
  if (output) words.push("-o", output);
  return words.join(" ");
}

export function curlBox(text = "") {
  const commands = h("pre", {}, text);
  const copy = button("Copy", async () => {
    getSelection()?.selectAllChildren(commands);
    await navigator.clipboard?.writeText(commands.textContent ?? "");
  }, "chip");
  return { commands, element: h("section", "curl", h("h2", {}, "The same with curl"), copy, commands) };
}
