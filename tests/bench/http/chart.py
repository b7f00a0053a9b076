"""Draws the table of rates in docs/performance.md:  chart.py > docs/rates.svg"""

import math
import re
from pathlib import Path

LEFT, DECADE, ROW = 140, 130, 38
COLOURS = {"sightd": "#1668c1", "OpenCV": "#9aa3ad"}


def x_of(rate):
    return LEFT + DECADE * (math.log10(rate) - 1)


def text(x, y, words, anchor="start"):
    return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}">{words}</text>'


page = (Path(__file__).parents[3] / "docs/performance.md").read_text()
rows = re.findall(r"^\| `([\w-]+)` \| ([\d,]+) \| ([\d,]*) ?\|", page.split("\n## ")[1], re.MULTILINE)
height = 70 + ROW * len(rows)
print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 {height}" font-family="sans-serif" font-size="12">')
print(f'<rect width="720" height="{height}" fill="#fff"/>')
print(text(LEFT, 20, "Requests a second on an H100 with 16 cores (log scale): sightd in blue, OpenCV in grey"))
for rate in (10, 100, 1_000, 10_000, 100_000):
    print(
        f'<path d="M{x_of(rate):.0f} 32V{height - 30}" stroke="#e3e6ea"/>',
        text(x_of(rate), height - 14, f"{rate:,}", "middle"),
    )
for row, (job, *rates) in enumerate(rows):
    top = 38 + ROW * row
    print(text(LEFT - 10, top + 18, job, "end"))
    for place, (colour, rate) in enumerate(zip(COLOURS.values(), rates, strict=True)):
        if rate:
            end, y = x_of(int(rate.replace(",", ""))), top + 15 * place
            print(
                f'<rect x="{LEFT}" y="{y}" width="{end - LEFT:.0f}" height="13" fill="{colour}"/>',
                text(end + 5, y + 11, rate),
            )
print("</svg>")
