"""A server's tools as the Messages API will take them, since one bad tool fails every request."""

import hashlib
import re
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Meta

from agent_tui.events.values import Json

_MAX_NAME = 64  # the API takes 128, but gateways keep to its former limit
_MAX_DESCRIPTION = 4_000
_MAX_SCHEMA_BYTES = 100_000
_MAX_DEPTH = 40
_PARAMETER = re.compile(r"[a-zA-Z0-9_.-]{1,64}")

_COMBINATORS = ("allOf", "anyOf", "oneOf")
_Type = Literal["string", "number", "integer", "boolean", "array", "object", "null"]
_Count = Annotated[int, Meta(ge=0)]
_Schema = Json | bool
_Schemas = Annotated[list[Any], Meta(min_length=1)]

# The keywords of JSON Schema 2020-12 that guide a model, with the form of each one's value.
_FORMS: dict[str, Any] = {
    **dict.fromkeys(("properties", "patternProperties", "$defs"), Json),
    **dict.fromkeys((*_COMBINATORS, "prefixItems"), _Schemas),
    **dict.fromkeys(("items", "additionalProperties", "propertyNames", "not"), _Schema),
    **dict.fromkeys(("description", "format", "pattern"), str),
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"), int | float),
    **dict.fromkeys(("minLength", "maxLength", "minItems", "maxItems"), _Count),
    **dict.fromkeys(("enum", "examples"), list[Any]),
    **dict.fromkeys(("const", "default"), Any),
    "type": _Type | Annotated[list[_Type], Meta(min_length=1)],
    "required": list[str],
    "uniqueItems": bool,
    "$ref": Annotated[str, Meta(pattern="^#")],
}


class RemoteTool(NamedTuple):
    name: str  # the server's own
    description: str
    schema: Json


def model_name(server: str, tool: str, taken: bool = False) -> str:
    """`mcp__server__tool`. One that is too long or `taken` ends in a hash, the same each time."""
    name = re.sub(r"[^a-zA-Z0-9_-]", "_", f"mcp__{server}__{tool}")
    if len(name) <= _MAX_NAME and not taken:
        return name
    digest = hashlib.sha256(ascii((server, tool)).encode()).hexdigest()[:8]
    # The server's part stays whole where it can, so that a rule for the server still matches.
    kept = min(max(_MAX_NAME - 9, len(f"mcp__{server}__")), 119)
    return f"{name[:kept]}_{digest}"


def remote_tool(listed: Any) -> RemoteTool:
    """One entry of `tools/list`, repaired. Raises `ValueError` with the reason if it cannot be."""
    if not isinstance(listed, dict) or not isinstance(name := listed.get("name"), str) or not name:
        raise ValueError("it has no name")
    given = listed.get("inputSchema") or {}
    if not isinstance(given, dict) or given.get("type", "object") != "object":
        raise ValueError("its input is not an object")
    if len(msgspec.json.encode(given)) > _MAX_SCHEMA_BYTES:
        raise ValueError(f"its schema is over {_MAX_SCHEMA_BYTES:,} bytes")
    schema = _flattened(_standard(given, 0))
    for parameter in schema["properties"]:
        if not _PARAMETER.fullmatch(parameter):
            raise ValueError(f"the API does not allow its parameter name {parameter!r}")
    description = str(listed.get("description") or listed.get("title") or name)
    return RemoteTool(name, description[:_MAX_DESCRIPTION], schema)


def _standard(node: Any, depth: int) -> Json:
    """Older drafts are translated. Unknown or malformed keywords go, which only widens a schema."""
    if depth > _MAX_DEPTH:
        raise ValueError("its schema is nested too deeply")
    standard: Json = {}
    for key, value in node.items() if isinstance(node, dict) else ():
        if key == "definitions":
            key = "$defs"
        elif key == "items" and isinstance(value, list):
            key = "prefixItems"
        try:
            msgspec.convert(value, form := _FORMS[key])
        except (KeyError, msgspec.ValidationError):
            continue
        if form is Json:
            value = {name: _standard(each, depth + 1) for name, each in value.items()}
        elif form is _Schemas:
            value = [_standard(each, depth + 1) for each in value]
        elif form is _Schema and isinstance(value, dict):
            value = _standard(value, depth + 1)
        elif key == "$ref":
            value = value.replace("/definitions/", "/$defs/")
        elif key in ("type", "required") and isinstance(value, list):
            value = list(dict.fromkeys(value))
        standard[key] = value
    return standard


def _flattened(schema: Json) -> Json:
    """The API takes no combinator or `$ref` at the top, so offer every branch's parameters."""
    flat = {key: value for key, value in schema.items() if key not in (*_COMBINATORS, "$ref")}
    properties: Json = {}
    required: list[str] = []
    pending: list[tuple[Any, bool]] = [(schema, True)]  # a branch, and whether it always applies
    unvisited = {f"#/$defs/{name}": each for name, each in schema.get("$defs", {}).items()}
    for branch, applies in pending:
        if not isinstance(branch, dict):
            continue
        for name, each in branch.get("properties", {}).items():
            known = properties.setdefault(name, each)
            if known != each:
                properties[name] = {"allOf" if applies else "anyOf": [known, each]}
        required += branch.get("required", ()) if applies else ()
        pending.append((unvisited.pop(branch.get("$ref", ""), None), applies))
        for key in _COMBINATORS:
            pending += [(each, applies and key == "allOf") for each in branch.get(key, ())]
    flat |= {"type": "object", "properties": properties}
    return flat | {"required": list(dict.fromkeys(required))} if required else flat
