"""A tool's JSON schema, derived from the type of its input."""

from typing import Any

import msgspec

from agent_tui.events.values import Json

# Tokens that tell the model nothing; `parse` enforces the bounds and reports them.
_NOISE = {"title", "default", "additionalProperties", "minimum", "maximum", "minLength", "pattern"}


def schema_of(input_type: type) -> Json:
    """Self-contained, as the API takes no `$ref` at the top."""
    schema = msgspec.json.schema(input_type)
    definitions = schema.pop("$defs", {})

    def simplify(node: Json) -> Json:
        if reference := node.pop("$ref", None):
            named = definitions[reference.rpartition("/")[2]]
            node = {key: value for key, value in named.items() if key != "description"} | node
        choices = [choice for choice in node.pop("anyOf", ()) if choice != {"type": "null"}]
        if len(choices) == 1:
            return simplify(choices[0] | node)
        simple: dict[str, Any] = {k: v for k, v in node.items() if k not in _NOISE and v != []}
        if choices:
            simple["anyOf"] = [simplify(dict(choice)) for choice in choices]
        if "items" in simple:
            simple["items"] = simplify(dict(simple["items"]))
        if "properties" in simple:
            simple["properties"] = {k: simplify(dict(v)) for k, v in simple["properties"].items()}
        return simple

    return simplify(schema)
