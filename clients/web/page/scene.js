// Drawn pictures, so that every view has something to show: balloons over islands, and three faces.
import { h } from "./ui.js";

export const WIDTH = 640, HEIGHT = 400;
const LAND_WIDTH = 1300, LAND_HEIGHT = 900;
/** Heights, each with the ground's colour there. */
const SHADES = [[-1, 16, 58, 104], [-0.15, 30, 112, 156], [0, 104, 196, 196], [0.04, 232, 216, 164],
  [0.12, 128, 172, 92], [0.45, 52, 116, 72], [0.8, 140, 132, 108], [1.6, 244, 244, 240]];
const BALLOONS = [["#e5322d", "#ffd23f"], ["#7b2fd6", "#ff9ad5"], ["#ff7a00", "#2a1a10"]];

export const contextOf = (canvas) => /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/** The canvas as a JPEG file. toBlob() would wait for the browser to be idle, which during video it seldom is. */
export function fileOf(canvas, name) {
  const data = atob(canvas.toDataURL("image/jpeg", 0.9).split(",")[1]);
  const bytes = new Uint8Array(data.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = data.charCodeAt(i);
  return new File([bytes], name, { type: "image/jpeg" });
}

function lattice(x, y) {
  let bits = Math.imul(x, 374761393) + Math.imul(y, 668265263);
  bits = Math.imul(bits ^ (bits >>> 13), 1274126177);
  return ((bits ^ (bits >>> 16)) & 0xffff) / 0x8000 - 1;
}

function noise(x, y) {
  const left = Math.floor(x), top = Math.floor(y);
  const ease = (t) => t * t * (3 - 2 * t), across = ease(x - left), down = ease(y - top);
  const along = (line) => lattice(left, line) * (1 - across) + lattice(left + 1, line) * across;
  return along(top) * (1 - down) + along(top + 1) * down;
}

function drawLand() {
  const image = new ImageData(LAND_WIDTH, LAND_HEIGHT), above = new Float32Array(LAND_WIDTH);
  for (let y = 0, at = 0; y < LAND_HEIGHT; y++)
    for (let x = 0; x < LAND_WIDTH; x++, at += 4) {
      let height = 0;
      for (let size = 170, weight = 0.8; size > 4; size /= 2.1, weight *= 0.5)
        height += weight * noise(x / size + size, y / size);
      let shade = 1;
      while (shade < SHADES.length - 1 && height > SHADES[shade][0]) shade++;
      const low = SHADES[shade - 1], high = SHADES[shade], part = (height - low[0]) / (high[0] - low[0]);
      const light = y ? (height - above[x]) * (height > 0.03 ? 1100 : 420) : 0;
      above[x] = height;
      for (let c = 1; c < 4; c++) image.data[at + c - 1] = low[c] + part * (high[c] - low[c]) + light;
      image.data[at + 3] = 255;
    }
  const canvas = h("canvas", { width: LAND_WIDTH, height: LAND_HEIGHT });
  contextOf(canvas).putImageData(image, 0, 0);
  return canvas;
}

/** @type {HTMLCanvasElement | undefined} */
let land;

/** Looks down on the place (x, y) from the land's centre. */
function drawGround(context, x, y, angle = 0, zoom = 1) {
  context.save();
  context.translate(context.canvas.width / 2, context.canvas.height / 2);
  context.rotate(angle);
  context.scale(zoom, zoom);
  context.drawImage((land ??= drawLand()), -LAND_WIDTH / 2 - x, -LAND_HEIGHT / 2 - y);
  context.restore();
}

function oval(context, colour, x, y, across, down) {
  context.fillStyle = colour;
  context.beginPath();
  context.ellipse(x, y, across, down, 0, 0, 2 * Math.PI);
  context.fill();
}

export function balloonBox(number, seconds) {
  const radius = 30 + 4 * Math.sin(0.5 * seconds + 2 * number);
  const x = WIDTH / 2 + 235 * Math.sin((0.42 + 0.09 * number) * seconds + 2.1 * number - 0.8);
  const y = HEIGHT / 2 + 125 * Math.sin((0.61 - 0.13 * number) * seconds + 2.6 * number - 0.3);
  return { x: x - radius, y: y - radius, width: 2 * radius, height: 2.3 * radius };
}

function drawBalloon(context, { x, y, width }, colours) {
  const radius = width / 2, middle = x + radius;
  oval(context, "#5b3a1e", middle, y + 2.14 * radius, 0.22 * radius, 0.16 * radius);
  for (const [stripe, share] of [1, 0.74, 0.46, 0.16].entries())
    oval(context, colours[stripe % 2], middle, y + radius, share * radius, radius);
  const shine = context.createRadialGradient(middle - radius / 3, y + radius / 2, 0, middle, y + radius, 1.1 * radius);
  shine.addColorStop(0, "#fff7");
  shine.addColorStop(0.5, "#8880");
  shine.addColorStop(1, "#0006");
  oval(context, shine, middle, y + radius, radius, radius);
}

export function drawScene(context, seconds) {
  drawGround(context, 190 * Math.sin(seconds / 7), 120 * Math.sin(seconds / 5), 0.1 * Math.sin(seconds / 6));
  BALLOONS.forEach((colours, number) => drawBalloon(context, balloonBox(number, seconds), colours));
}

export function aerialView(name, x, y, angle = 0, zoom = 1) {
  const canvas = h("canvas", { width: 480, height: 320 });
  drawGround(contextOf(canvas), x, y, angle, zoom);
  return fileOf(canvas, name);
}

export const PEOPLE = ["Ada", "Bo", "Cy"];

/** Each pose has its own smile, gaze and light. */
export function portrait(person, pose) {
  const canvas = h("canvas", { width: 320, height: 360 }), context = contextOf(canvas);
  const [cheeks, brow, eyes, mouth] = [[100, 105, 44, 40], [84, 130, 34, 24], [116, 70, 56, 54]][person];
  const [hair, skin] = [["#8a3b1c", "#f0c39e"], ["#1f1a1c", "#cf9a68"], ["#d8d5d0", "#8d5a3b"]][person];
  const x = 160 + 4 * lattice(person, pose), gaze = 6 * lattice(pose, 7);
  oval(context, `hsl(${170 + 40 * person} 30% ${78 + 4 * lattice(pose, 3)}%)`, 160, 180, 400, 400);
  oval(context, hair, x, 160, cheeks + 22, 145 - 8 * person);
  oval(context, skin, x, (brow + 335) / 2, cheeks, (335 - brow) / 2);
  for (const side of [-eyes, eyes]) {
    oval(context, hair, x + side, 162 - (pose % 3) * 2, 22, 4);
    oval(context, "#fff", x + side, 186, 20, 12);
    oval(context, "#26222b", x + side + gaze, 186, 9, 9);
  }
  oval(context, "#0002", x, 232, 12 + 3 * person, 7);
  oval(context, "#a5393c", x, 272, mouth, 14 + (pose % 4) * 2);
  oval(context, skin, x, 263, mouth + 4, 11);
  return fileOf(canvas, `${PEOPLE[person].toLowerCase()}-${pose}.jpg`);
}
