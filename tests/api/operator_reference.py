"""Writes the reference in docs/operators.md from what a server says of its operators.

operator_reference.py URL
"""

import sys
from pathlib import Path
from typing import Any

import requests

PAGE = Path(__file__).parents[2] / "docs/operators.md"
MARK = "<!-- tests/api/operator_reference.py writes the rest of this page from the operators' descriptors. -->\n"
TAKES = {"any": "", "colour": "Takes RGB or RGBA.", "plane": "Takes one channel.", "gray8": "Takes 8-bit grey."}
KINDS = {"integer": "whole, ", "odd": "odd, "}


def argument_text(argument: dict[str, Any]) -> str:
    facts = []
    if "choices" in argument:
        facts.append(", ".join(f"`{choice}`" for choice in argument["choices"]))
    elif argument["maximum"] < 1e9:
        facts.append(f"{KINDS.get(argument['type'], '')}{argument['minimum']:g} to {argument['maximum']:g}")
    if argument["required"] or "default" in argument:
        facts.append("required" if argument["required"] else f"default `{argument['default']}`")
    return f" ({'; '.join(facts)})" * bool(facts) + f": {argument['help']}"


def operator_row(operator: dict[str, Any]) -> str:
    names_by_text: dict[str, list[str]] = {}
    for argument in operator["arguments"]:
        names_by_text.setdefault(argument_text(argument), []).append(f"`{argument['name']}`")
    arguments = "<br>".join(", ".join(names) + text for text, names in names_by_text.items())
    flags = {
        "P": operator["pointwise"],
        "M": operator["moves"],
        "A": operator["yields"] == "array",
        "N": operator["yields"] == "numbers",
        "L": not operator["switched"],
    }
    meaning = f"{operator['help']} {TAKES[operator['takes']]}".strip()
    example = f" Example: `{operator['example']}`" if operator["arguments"] and ":" in operator["example"] else ""
    marks = " ".join(mark for mark, is_set in flags.items() if is_set)
    return f"| `{operator['name']}` | {marks} | {meaning}{example} | {arguments} |\n"


def page_for(listing: dict[str, Any]) -> str:
    heading = "\n| Operator | Marks | Meaning | Arguments, in order |\n|---|---|---|---|\n"
    return PAGE.read_text().split(MARK)[0] + MARK + heading + "".join(map(operator_row, listing["operators"]))


if __name__ == "__main__":
    PAGE.write_text(page_for(requests.get(f"{sys.argv[1]}/v1/operators", timeout=10).json()))
