// The API reference, drawn from /openapi.json.
import { curlBox, curlOf } from "./curl.js";
import { h, soft, stack, table } from "./ui.js";

const METHODS = ["get", "put", "post", "patch", "delete"], DEEPEST_FIELD = 3;
const FIRST_TAGS = ["faces", "models", "sessions", "flow", "registration", "operators"];

/** Text in which backticks mark code. */
const prose = (text = "") => h("span", {}, ...text.split("`").map((part, i) => (i % 2 ? h("code", {}, part) : part)));
const code = (text) => h("code", {}, text);

class Reference {
  constructor(description, client) {
    this.description = description;
    this.client = client;
  }

  /** Follows $ref, and merges allOf. */
  resolve({ $ref = "", allOf = [], ...own } = {}) {
    const target = $ref ? [$ref.split("/").slice(1).reduce((node, key) => node[key], this.description)] : [];
    const parts = [...[...target, ...allOf].map((part) => this.resolve(part)), own];
    return Object.assign({}, ...parts, { properties: Object.assign({}, ...parts.map((part) => part.properties)) });
  }

  typeOf(node) {
    const schema = this.resolve(node);
    if (schema.type === "array") return `list of ${this.typeOf(schema.items)}`;
    const range = "minimum" in schema && "maximum" in schema ? ` ${schema.minimum} to ${schema.maximum}` : "";
    const type = schema.format === "binary" ? "file" : [schema.type ?? "object"].flat().join(" or ");
    return (schema.enum?.join(" | ") ?? type + range) + ("default" in schema ? `; default ${schema.default}` : "");
  }

  /** A row for each field, and for the fields within it. */
  fieldsOf(node, prefix = "", depth = 1) {
    const schema = this.resolve(node);
    if (schema.type === "array") return this.fieldsOf(schema.items, prefix.replace(/\.$/, "[]."), depth);
    return Object.entries(depth > DEEPEST_FIELD ? {} : schema.properties).flatMap(([name, field]) => [
      [code(prefix + name), this.typeOf(field), prose(this.resolve(field).description)],
      ...this.fieldsOf(field, `${prefix}${name}.`, depth + 1),
    ]);
  }

  content(title, node) {
    const { description, content = {} } = this.resolve(node);
    const fields = this.fieldsOf((content["application/json"] ?? content["application/problem+json"])?.schema);
    const types = h("span", "soft", ` ${Object.keys(content).join(", ")}`);
    const heading = h("p", {}, h("b", {}, `${title} `), prose(description), types);
    return fields.length ? [heading, table(["Field", "Type", "Meaning"], fields)] : [heading];
  }

  parameterRow({ name, required, schema, description, "x-kinds": kinds, in: place }) {
    const notes = [place !== "query" && place, required && "required", kinds?.join(", ")].filter(Boolean).join(", ");
    const meaning = prose(description ?? this.resolve(schema).description);
    return [h("span", {}, code(name), soft(notes)), this.typeOf(schema), meaning];
  }

  /** The command's shape, with names in capitals for the reader to fill in. */
  example(method, path, operation, parameters) {
    const { content = {} } = this.resolve(operation.requestBody);
    const needed = parameters.filter((entry) => entry.required && entry.in === "query");
    const query = needed.map(({ name }, i) => `${i ? "&" : "?"}${name}={${name}}`).join("");
    const filled = (path + query).replace(/\{(\w+)\}/g, (_, name) => name.toUpperCase());
    const form = this.resolve(content["multipart/form-data"]?.schema);
    const names = form.properties.image?.type === "array" ? ["image", "image"] : form.required ?? [];
    const parts = names.map((name, i) => [name, { name: `${i + 1}.jpg` }]);
    const body = content["application/octet-stream"] ? { image: { name: "FILE" } }
      : parts.length ? { parts } : content["application/json"] && { json: {} };
    return curlOf({ method: method.toUpperCase(), url: this.client.url + filled, ...body }, !!this.client.key);
  }

  details(method, path, item) {
    const operation = item[method], scope = operation["x-scope"];
    const parameters = [item, operation].flatMap((node) => node.parameters ?? []).map((entry) => this.resolve(entry));
    const rows = parameters.map((entry) => this.parameterRow(entry));
    const needs = { open: "It needs no key.", any: "Any key may call it." }[scope] ?? `A key needs the ${scope} scope.`;
    return stack(
      h("p", {}, prose(operation.description), ` ${needs}`),
      curlBox(this.example(method, path, operation, parameters)).element,
      ...(rows.length ? [table(["Parameter", "Type", "Meaning"], rows)] : []),
      ...(operation.requestBody ? this.content("Body", operation.requestBody) : []),
      ...Object.entries(operation.responses).flatMap(([status, reply]) =>
        this.content(status === "default" ? "Error" : status, reply)),
    );
  }

  /** A card for each tag. A route's details are drawn when it is first opened. */
  cards() {
    const cards = new Map();
    for (const [path, item] of Object.entries(this.description.paths))
      for (const method of METHODS.filter((name) => name in item)) {
        const { tags: [tag], summary } = item[method];
        const badge = h("span", `method ${method}`, method.toUpperCase());
        const route = h("details", {}, h("summary", {}, badge, code(path), h("span", "soft", summary)));
        route.addEventListener("toggle", () => route.append(this.details(method, path, item)), { once: true });
        if (!cards.has(tag)) cards.set(tag, h("section", "card routes", h("h2", {}, tag)));
        cards.get(tag).append(route);
      }
    return [...new Set([...FIRST_TAGS, ...cards.keys()])].flatMap((tag) => cards.get(tag) ?? []);
  }
}

/** @param {import("./view.js").View} view */
export function reference(view) {
  const routes = stack();
  const search = h("input", { type: "search", placeholder: "Find a route", ariaLabel: "Find a route" });
  search.oninput = () => {
    for (const route of routes.querySelectorAll("details"))
      route.hidden = !route.firstChild?.textContent?.toLowerCase().includes(search.value.toLowerCase());
    for (const section of routes.querySelectorAll("section.routes"))
      section.toggleAttribute("hidden", !section.querySelector("details:not([hidden])"));
  };
  view.guarded(async () => {
    const { json } = await view.api.request("GET", "/openapi.json");
    routes.append(h("p", {}, prose(json.info.description)), ...new Reference(json, view.api).cards());
  })();
  return [search, routes, view.curl.element];
}
