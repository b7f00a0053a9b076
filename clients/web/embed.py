"""Prints the C table of server/routes/web.h:  embed.py FILE..."""

import sys
from pathlib import Path

TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def entry(path: Path) -> str:
    text = "".join(f"\\{byte:o}" for byte in path.read_bytes())
    return f'    {{"{path.name}", "{TYPES[path.suffix]}; charset=utf-8", "{text}"}},\n'


if __name__ == "__main__":
    entries = "".join(entry(path) for path in map(Path, sys.argv[1:]) if path.suffix in TYPES)
    print(f'#include "server/routes/web.h"\n\nconst WebFile WEB_FILES[] = {{\n{entries}    {{0}}}};')
