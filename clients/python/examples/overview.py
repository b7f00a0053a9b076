"""Draws the README's picture from a running server's answers for the samples. It needs Pillow.

make samples && python clients/python/examples/overview.py samples docs/overview.jpg
"""

import io
import sys
import uuid
from pathlib import Path

import numpy as np
import sightd
from PIL import Image, ImageDraw, ImageFont

ZOOM, WIDTH, HEIGHT, MARGIN, CAPTION = 1.5, 480, 360, 20, 84
NIGHT, MINT, WHITE, GREY = "#101816", "#5dffc3", "#f2f7f5", "#a3b5af"
LARGE, SMALL = ImageFont.load_default(30), ImageFont.load_default(22)

Panel = tuple[Image.Image, str, str]


def enlarged(file: Path | io.BytesIO, size: tuple[int, int] = (WIDTH, HEIGHT)) -> Image.Image:
    return Image.open(file).convert("RGB").resize(size, Image.Resampling.LANCZOS)


def identify(client: sightd.Client, samples: Path) -> Panel:
    """Above, a pose that was not enrolled. Below, the three that were."""
    model = client.create_model(f"overview-{uuid.uuid4().hex}", input="crop")
    panel = Image.new("RGB", (WIDTH, HEIGHT), "#22302c")
    draw = ImageDraw.Draw(panel)
    try:
        for person in "abc":
            model.enrol(person, *(samples / f"person-{person}-{pose}.png" for pose in (0, 2, 3)))
        for place, person in enumerate("abc"):
            left, probe = 15 + 156 * place, samples / f"person-{person}-1.png"
            (face,) = model.identify(probe)
            panel.paste(enlarged(probe, (138, 168)), (left, 66))
            draw.rectangle((left, 66, left + 137, 233), outline=MINT, width=3)
            draw.rectangle((left, 34, left + 137, 66), fill=MINT)
            draw.text((left + 8, 37), f"{face.subject}: {face.candidates[0].similarity:.2f}", NIGHT, SMALL)
            for slot, pose in enumerate((0, 2, 3)):
                panel.paste(enlarged(samples / f"person-{person}-{pose}.png", (44, 54)), (left + 47 * slot, 282))
    finally:
        model.delete()
    draw.text((15, 248), "Enrolled", GREY, SMALL)
    return panel, "Identify", "Who is this?"


def track(client: sightd.Client, frames: list[Path]) -> Panel:
    with client.track(frames[0], (56, 76, 48, 48)) as session:
        windows = [session.targets[0].window] + [session.update(frame)[0].window for frame in frames[1:]]
    panel = enlarged(frames[-1])
    draw = ImageDraw.Draw(panel, "RGBA")
    for box in windows:
        corners = [ZOOM * value for value in (box.x, box.y, box.x + box.width, box.y + box.height)]
        draw.rectangle(
            corners, outline=MINT if box is windows[-1] else f"{MINT}70", width=4 if box is windows[-1] else 2
        )
    return panel, "Track", "Where did the ball go?"


def register(client: sightd.Client, frames: list[Path]) -> Panel:
    """The first frame, and the last one turned, in the first one's coordinates."""
    first = Image.open(frames[0]).convert("RGBA")
    turned = Image.open(frames[-1]).rotate(16, Image.Resampling.BICUBIC).crop((45, 40, 275, 200))
    found = client.register(frames[0], np.asarray(turned))
    to_first = np.linalg.inv(found.matrix)
    corners = [ZOOM * (to_first @ (x, y, 1))[:2] for x, y in ((0, 0), (229, 0), (229, 159), (0, 159))]
    coefficients = (found.matrix @ np.diag([1 / ZOOM, 1 / ZOOM, 1]))[:2].ravel().tolist()
    warped = turned.convert("RGBA").transform(
        (WIDTH, HEIGHT), Image.Transform.AFFINE, coefficients, Image.Resampling.BICUBIC
    )
    panel = first.convert("L").point(lambda level: 0.7 * level).convert("RGB").resize((WIDTH, HEIGHT))
    panel.paste(warped, mask=warped)
    ImageDraw.Draw(panel).polygon([(x, y) for x, y in corners], outline=MINT, width=3)
    return panel, "Register", f"How do these line up? Turned {abs(found.angle):.1f}\N{DEGREE SIGN}"


def flow(client: sightd.Client, frames: list[Path]) -> Panel:
    a, b = frames[-2:]
    colours = client.request("POST", "/v1/flow", parts=[("a", a), ("b", b)], format="color", preset="accurate").data
    panel = enlarged(io.BytesIO(colours))
    draw, field = ImageDraw.Draw(panel), client.flow(a, b, preset="accurate").field
    for y in range(12, field.shape[0], 22):
        for x in range(16, field.shape[1], 22):
            tail, head = ZOOM * np.array([x, y]), ZOOM * (np.array([x, y]) + 1.5 * field[y, x])
            draw.line([*tail.tolist(), *head.tolist()], NIGHT, 2)
            draw.circle(head.tolist(), 3, NIGHT)
    return panel, "Flow", "How did each pixel move?"


def main(samples: Path, output: Path) -> None:
    frames = sorted(samples.glob("frame-*.png"))
    with sightd.Client() as client:
        panels = [identify(client, samples), track(client, frames), register(client, frames), flow(client, frames)]
    sheet = Image.new("RGB", (len(panels) * (WIDTH + MARGIN) + MARGIN, HEIGHT + CAPTION + 2 * MARGIN), NIGHT)
    draw = ImageDraw.Draw(sheet)
    for place, (panel, title, question) in enumerate(panels):
        left = MARGIN + place * (WIDTH + MARGIN)
        sheet.paste(panel, (left, MARGIN))
        draw.text((left, MARGIN + HEIGHT + 14), title, WHITE, LARGE)
        draw.text((left, MARGIN + HEIGHT + 54), question, GREY, SMALL)
    sheet.save(output, quality=80, subsampling=0, optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
