// The JavaScript client, against the server at SIGHTD_URL. test_client_js.py runs it in a folder of images.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { Client, SightdError } from "../../clients/js/sightd.js";

const client = new Client(process.env.SIGHTD_URL, { retries: 2 });
const file = (name) => readFileSync(`${name}.png`);
const frame = (number) => file(`frame-${number}`);
const near = (value, wanted, within) => assert.ok(Math.abs(value - wanted) <= within, `${value} is not ${wanted}`);
const box = { x: 42, y: 42, width: 36, height: 36 };

/** Each entry of `faults` spoils one request: "lose" drops its reply, and 503 refuses it. */
function spoil(context, ...faults) {
  const real = fetch;
  return context.mock.method(globalThis, "fetch", async (...request) => {
    const fault = faults.shift();
    if (fault === 503) return new Response("busy", { status: 503 });
    const reply = await real(...request);
    if (fault === "lose") throw new TypeError("fetch failed");
    return reply;
  }).mock;
}

test("a gallery takes every form of image, and any name", async () => {
  const model = await client.createModel("js", { input: "crop" }), odd = "Zoë / <b>?#%+ &";
  const results = await model.enrol(odd, [file("face-1-0"), new Blob([file("face-1-1")]), new Uint8Array(9)]);
  assert.deepEqual(results.map(({ id }) => id !== null), [true, true, false]);
  await model.enrol("two", [0, 1].map((shot) => file(`face-2-${shot}`).toString("base64")));
  assert.deepEqual(await model.subjects(), [{ subject: odd, images: 2 }, { subject: "two", images: 2 }]);
  const probe = file("face-1-2");
  for (const image of [probe, Uint8Array.from(probe).buffer, `data:image/png;base64,${probe.toString("base64")}`])
    assert.equal((await model.identify(image))[0].subject, odd);
  assert.equal((await model.verify("two", probe)).match, false);
  assert.equal((await model.image(odd, (await model.images(odd))[0])).type, "image/png");
  await assert.rejects(model.deleteSubject(".."), /cannot be a name/);
  await model.deleteSubject(odd);
  assert.equal((await model.info()).images, 2);
  await model.delete();
  await assert.rejects(model.info(), (error) => error instanceof SightdError && error.code === "no_model");
});

test("ImageData goes as bare pixels", async () => {
  const pixels = { width: 2, height: 1, data: new Uint8ClampedArray([10, 20, 30, 255, 30, 40, 50, 255]) };
  assert.deepEqual((await client.process(pixels, "mean")).mean, [20, 30, 40, 255]);
  await assert.rejects(client.flow(pixels, frame(0)), /same size/);
});

test("React Native's files are handed to FormData as they are", async (context) => {
  const photo = { uri: "file:///photo.jpg", name: "photo.jpg", type: "image/jpeg" };
  const append = context.mock.method(FormData.prototype, "append", () => {}).mock;
  context.mock.method(globalThis, "fetch", async () => Response.json({ faces: [] }));
  await client.detect(photo);
  assert.deepEqual(append.calls[0].arguments, ["image", photo]);
});

test("flow, registration and mosaics", async () => {
  near((await client.flow(frame(0), frame(1), { step: 50 })).u.at(-2), -2, 0.3);
  const flow = await client.flowSession(frame(0));
  assert.equal((await flow.send(frame(1), { format: "flo" })).file.size, 12 + 200 * 160 * 8);
  await flow.close();
  const found = await client.register(frame(0), frame(4), { output: "overlay" });
  near(found.shift.x, -8, 0.2);
  assert.equal(found.image.type, "image/png");
  near((await client.mosaic([frame(0), frame(4)])).canvas.width, 208, 2);
});

test("send drops no frame, and keeps their order", async () => {
  const session = await client.track(frame(0), { box });
  const late = new Promise((resolve) => setTimeout(resolve, 50, frame(1)));
  const answers = await Promise.all([late, frame(2), frame(3)].map((image) => session.send(image)));
  assert.deepEqual(answers.map((answer) => answer.frame), [1, 2, 3]);
  near(answers[2].targets[0].window.x, 51, 1.5);
  await session.close();
  await assert.rejects(session.send(frame(4)), { code: "no_session" });
});

test("offer drops frames while one is under way, or the server is overloaded", async (context) => {
  const session = await client.track(frame(0), { box });
  const answers = await Promise.all([session.offer(frame(1)), session.offer(assert.fail), session.offer(assert.fail)]);
  assert.deepEqual(answers.map((answer) => answer?.frame), [1, undefined, undefined]);
  spoil(context, 503);
  assert.equal(await session.offer(frame(4)), null);
  assert.equal((await session.offer(() => frame(5))).frame, 5);
  assert.equal(session.dropped, 3);
});

test("a retried frame counts once", async (context) => {
  const session = await client.track(frame(0), { box });
  const calls = spoil(context, "lose", 503, null, "lose", "lose", "lose", null, "lose");
  assert.equal((await session.send(frame(1), { box: "120,90,30,30" })).targets.length, 2);
  assert.equal(calls.callCount(), 3);
  await assert.rejects(session.send(frame(2)), { code: "unreachable" });
  assert.equal((await session.send(frame(3))).frame, 3);
  await session.remove(1);
  assert.equal((await session.send(frame(4))).targets.length, 1);
});
