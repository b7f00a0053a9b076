// Rate, batch size and latency, from the differences between readings of /metrics.
import { aerialView, contextOf } from "./scene.js";
import { button, card, h, row, sleep, soft, table } from "./ui.js";

const HISTORY = 60, LOAD_SECONDS = 10, LOAD_CLIENTS = 5;

/** Each sample's name and labels, with its value. This page's own readings are left out. */
function parse(text) {
  const lines = text.split("\n").filter((line) => /^\w/.test(line) && !line.includes("getMetrics"));
  return new Map(lines.map((line) => line.split(/ (?=\S+$)/)).map(([key, value]) => [key, Number(value)]));
}

const total = (samples, name, label = "") =>
  [...samples].filter(([key]) => key.startsWith(`${name}{`) && key.includes(label)).reduce((sum, [, n]) => sum + n, 0);
const mean = (samples, name, label = "") =>
  total(samples, `${name}_sum`, label) / total(samples, `${name}_count`, label);
const valuesOf = (samples, label) =>
  [...new Set([...samples.keys()].flatMap((key) => key.match(`[{,]${label}="([^"]*)"`)?.[1] ?? []))];
const rounded = (value) => (Number.isFinite(value) ? value.toFixed(value < 100 ? 1 : 0) : "–");

function chart(title, unit) {
  const canvas = h("canvas", { width: 680, height: 220 }), number = h("b", {}, "–"), peak = soft("\u00a0");
  const context = contextOf(canvas), history = Array(HISTORY).fill(0);
  function add(value) {
    history.push(value || 0);
    history.shift();
    const most = Math.max(...history), step = canvas.width / HISTORY;
    number.textContent = rounded(value);
    peak.textContent = `Highest in the last minute: ${rounded(most)}`;
    context.clearRect(0, 0, canvas.width, canvas.height);
    context.fillStyle = getComputedStyle(canvas).color;
    history.forEach((past, i) => context.fillRect(i * step, canvas.height, step - 3, -2 - (past / (most || 1)) * 210));
  }
  return { add, element: card(title, h("p", {}, number, h("span", "soft", ` ${unit}`)), canvas, peak) };
}

function routeTable(samples) {
  const rows = valuesOf(samples, "route").map((route) => {
    const label = `route="${route}"`;
    return [route, total(samples, "sightd_requests_total", label), total(samples, "sightd_errors_total", label),
      rounded(1000 * mean(samples, "sightd_request_seconds", label))];
  });
  return table(["Route", "Requests", "Refused", "Mean, ms"], rows.sort((a, b) => b[1] - a[1]).slice(0, 10));
}

function stageTable(samples) {
  const meanOf = (stage) => (1000 * mean(samples, "sightd_stage_seconds", `stage="${stage}"`)).toFixed(2);
  return table(["Stage", "Mean, ms"], valuesOf(samples, "stage").map((stage) => [stage, meanOf(stage)]));
}

/** Flow requests from a few clients at once, which stop by themselves. */
async function makeLoad(view) {
  const a = aerialView("a.jpg", 0, 0), b = aerialView("b.jpg", 3, 1), end = performance.now() + 1000 * LOAD_SECONDS;
  await Promise.all(Array.from({ length: LOAD_CLIENTS }, async () => {
    while (!view.closed && performance.now() < end) await view.quiet.flow(a, b, { preset: "fast", format: "summary" });
  }));
}

/** @param {import("./view.js").View} view */
export function metrics(view) {
  const rate = chart("Rate", "requests a second"), batch = chart("Batch size", "jobs, mean");
  const latency = chart("Latency", "ms in the server, mean"), routes = h("div"), stages = h("div");
  /** @type {{samples: Map<string, number>, time: number} | undefined} */
  let before;
  const read = view.guarded(async () => {
    const samples = parse(await (await view.api.request("GET", "/metrics")).blob.text()), time = performance.now();
    if (before) {
      const { samples: old } = before;
      const change = new Map([...samples].map(([key, value]) => [key, Math.max(value - (old.get(key) ?? 0), 0)]));
      rate.add((1000 * total(change, "sightd_requests_total")) / (time - before.time));
      batch.add(mean(change, "sightd_batch_size"));
      latency.add(1000 * mean(change, "sightd_request_seconds"));
    }
    before = { samples, time };
    routes.replaceChildren(routeTable(samples));
    stages.replaceChildren(stageTable(samples));
  }, false);
  const load = button(`Send ${LOAD_SECONDS} seconds of load`, view.guarded(async () => {
    load.disabled = true;
    await makeLoad(view).finally(() => (load.disabled = false));
  }), "primary");
  (async () => {
    while (!view.closed) await Promise.all([read(), sleep(1000)]);
  })();
  return [
    row(load),
    h("div", "charts", rate.element, batch.element, latency.element),
    h("div", "split", card("Busiest routes since the start", routes), card("Where the time goes", stages)),
    view.curl.element,
  ];
}
