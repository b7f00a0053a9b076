"""Turns the OpenAPI description into the server's route table and the text of /openapi.json.

    generate.py OUTPUT_FOLDER

Each operation becomes a Route whose handler is route_<operationId in snake case>, and each query parameter a
Parameter that the server checks before the handler runs. `x-scope` is the key scope that an operation needs,
`x-images` gives it the parameters that all image routes share, and `x-kinds` on a parameter lists the session kinds
that take it.
"""

import json
import re
import sys
from pathlib import Path
from typing import Any

import yaml

Node = dict[str, Any]
METHODS = ("get", "put", "post", "patch", "delete")


def merge(into: Node, part: Node) -> None:
    for key, value in part.items():
        if isinstance(value, dict):
            merge(into.setdefault(key, {}), value)
        elif isinstance(value, list):
            into.setdefault(key, []).extend(value)
        else:
            into[key] = value


def operations_of(document: Node) -> list[tuple[str, str]]:
    return [(path, method) for path, item in document["paths"].items() for method in METHODS if method in item]


def load() -> Node:
    root = Path(__file__).with_name("openapi.yaml")
    document: Node = {}
    for file in [root, *sorted(set(root.parent.glob("*.yaml")) - {root})]:
        merge(document, yaml.load(file.read_text(), yaml.CSafeLoader))
    image_parameters = document["components"].pop("x-image-parameters")
    for path, method in operations_of(document):
        operation = document["paths"][path][method]
        operation["responses"].setdefault("default", {"$ref": "#/components/responses/Problem"})
        if operation.pop("x-images", False):
            operation.setdefault("parameters", []).extend(image_parameters)
        # OpenAPI allows no other keys beside a parameter's $ref.
        parameters = operation.get("parameters", [])
        parameters[:] = [resolve(document, entry) if len(entry) > 1 else entry for entry in parameters]
    return document


def resolve(document: Node, node: Node) -> Node:
    """Follows a $ref; keys beside it override those of its target."""
    if "$ref" not in node:
        return node
    target = document
    for key in node["$ref"].split("/")[1:]:
        target = target[key]
    return resolve(document, target) | {key: value for key, value in node.items() if key != "$ref"}


def c_text(value: object) -> str:
    if value is None:
        return "NULL"
    return json.dumps(value if isinstance(value, str) else json.dumps(value))


def c_list(values: list[str] | None) -> str:
    return f"(const char *const[]){{{', '.join(map(c_text, values))}, NULL}}" if values else "NULL"


def c_parameter(document: Node, parameter: Node) -> str:
    schema = resolve(document, parameter["schema"])
    most = schema["maxItems"] if schema["type"] == "array" else 1
    if schema["type"] == "array":
        schema = resolve(document, schema["items"])
    fields = {
        "name": c_text(parameter["name"]),
        "type": f"PARAMETER_{schema['type'].upper()}",
        "required": int(parameter.get("required", False)),
        "most_uses": most,
        "minimum": schema.get("minimum", "-INFINITY"),
        "maximum": schema.get("maximum", "INFINITY"),
        "choices": c_list(schema.get("enum")),
        "fallback": c_text(schema.get("default")),
        "kinds": c_list(parameter.get("x-kinds")),
    }
    return "{" + ", ".join(f".{name} = {value}" for name, value in fields.items()) + "}"


def handler(operation: Node) -> str:
    return "route_" + re.sub("([A-Z])", r"_\1", operation["operationId"]).lower()


def c_route(document: Node, path: str, method: str) -> str:
    item = document["paths"][path]
    operation = item[method]
    declared = [resolve(document, entry) for entry in item.get("parameters", []) + operation.get("parameters", [])]
    query = [c_parameter(document, entry) for entry in declared if entry["in"] == "query"]
    parameters = "(const Parameter[]){" + ",\n      ".join([*query, "{0}"]) + "}"
    names = ", ".join(map(c_text, (method.upper(), path, operation["operationId"])))
    return f"    {{{names}, {handler(operation)}, SCOPE_{operation['x-scope'].upper()},\n     {parameters}}}"


def main(folder: Path) -> None:
    document = load()
    operations = operations_of(document)
    handlers = "".join(f"Status {handler(document['paths'][path][m])}(Request *request);\n" for path, m in operations)
    routes = ",\n".join(c_route(document, path, method) for path, method in operations)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "api.h").write_text(
        '#pragma once\n\n#include "server/http/route.h"\n\n'
        f"enum {{ API_ROUTE_COUNT = {len(operations)} }};\n"
        f"extern const Route API_ROUTES[API_ROUTE_COUNT];\nextern const char API_OPENAPI_JSON[];\n\n{handlers}"
    )
    (folder / "api.c").write_text(
        '#include "generated/api.h"\n\n#include <math.h>\n#include <stddef.h>\n\n'
        f"const Route API_ROUTES[] = {{\n{routes}}};\n\n"
        f"const char API_OPENAPI_JSON[] = {c_text(json.dumps(document, separators=(',', ':')))};\n"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
