// The frame of the page: navigation and the API key.
import { align } from "./align.js";
import { faces } from "./faces.js";
import { flow } from "./flow.js";
import { metrics } from "./metrics.js";
import { mosaic } from "./mosaic.js";
import { operators } from "./operators.js";
import { reference } from "./reference.js";
import { Client } from "./sightd.js";
import { track } from "./track.js";
import { h, soft } from "./ui.js";
import { SERVER, View } from "./view.js";

const VIEWS = [
  { id: "track", build: track, tab: "Track", title: "Where did it go?",
    lede: "Drag a box around anything that moves, in the demo, your camera or a video file." },
  { id: "faces", build: faces, tab: "Faces", title: "Who is this?",
    lede: "Enrol a few pictures of each person, then show another. There is no training step to wait for." },
  { id: "flow", build: flow, tab: "Flow", title: "How did each pixel move?",
    lede: "Dense optical flow from each frame to the next." },
  { id: "align", build: align, tab: "Align", title: "How do these two line up?",
    lede: "Drop two views of one scene. They may differ in angle, scale and light." },
  { id: "mosaic", build: mosaic, tab: "Mosaic", title: "What is the whole picture?",
    lede: "Drop overlapping frames from one camera. They are joined in the order of their names." },
  { id: "operators", build: operators, tab: "Operators", title: "Try a chain of operators",
    lede: "Filters, morphology, geometry and measurements, in one request." },
  { id: "metrics", build: metrics, tab: "Metrics", title: "How busy is the server?",
    lede: "All clients' requests, read from /metrics once a second." },
  { id: "api", build: reference, tab: "API", title: "API reference",
    lede: "Every route, from the description that the server checks requests against." },
];

const find = (selector) => document.querySelector(selector);
const key = find("#key");
const links = VIEWS.map(({ id, tab }) => h("a", { href: `#${id}` }, tab));
/** @type {View | undefined} */
let current;

function show() {
  const { build, tab, title, lede } = VIEWS.find(({ id }) => `#${id}` === location.hash) ?? VIEWS[0];
  for (const link of links) link.setAttribute("aria-current", link.text === tab ? "page" : "false");
  document.title = `${tab} · sightd`;
  current?.close();
  current = new View(key.value);
  find("main").replaceChildren(h("div", {}, h("h1", {}, title), soft(lede)), ...build(current), current.notice);
}

async function connect() {
  let refused = false;
  const info = await new Client(SERVER, { key: key.value, retries: 1 }).info().catch((error) => {
    refused = error.status === 401;
    return null;
  });
  key.setAttribute("aria-invalid", refused);
  find("#device").textContent = info ? `${info.device.toUpperCase()} · v${info.version}` : refused ? "Key needed" : "";
  find("#device").title = info?.device_name ?? "";
  show();
}

// The key is kept for this tab only, and never goes in a URL.
key.value = sessionStorage.getItem("key") ?? "";
key.onchange = () => {
  sessionStorage.setItem("key", key.value);
  connect();
};
find("nav").append(...links);
addEventListener("hashchange", show);
addEventListener("pagehide", () => current?.close());
addEventListener("pageshow", connect);
// A file that misses its drop zone would otherwise replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
