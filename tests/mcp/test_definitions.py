import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from agent_tui.mcp.definitions import model_name, remote_tool

STRING = {"type": "string"}


def repaired(schema):
    return remote_tool({"name": "t", "inputSchema": schema}).schema


def test_a_standard_schema_is_kept():
    schema = {
        "type": "object",
        "properties": {
            "title": {"type": ["string", "null"], "default": None, "description": "A title"},
            "tags": {"type": "array", "items": {"$ref": "#/$defs/Tag"}, "minItems": 1},
        },
        "required": ["title"],
        "additionalProperties": False,
        "$defs": {"Tag": {"enum": ["a", "b"]}},
    }
    assert repaired(schema) == schema


def test_older_drafts_are_translated_and_foreign_keywords_dropped():
    schema = {
        "$schema": "http://json-schema.org/draft-04/schema#",
        "properties": {
            "pair": {"items": [STRING, {"$ref": "#/definitions/N"}], "required": True},
            "odd": {"type": "str", "x-order": 1, "nullable": True},
        },
        "definitions": {"N": {"minimum": 0, "exclusiveMinimum": True}},
        "required": None,
    }
    assert repaired(schema) == {
        "type": "object",
        "properties": {"pair": {"prefixItems": [STRING, {"$ref": "#/$defs/N"}]}, "odd": {}},
        "$defs": {"N": {"minimum": 0}},
    }


def test_combinators_at_the_top_become_one_object():
    schema = {
        "allOf": [{"properties": {"repo": STRING}, "required": ["repo"]}],
        "oneOf": [
            {"properties": {"by": {"const": "id"}, "id": STRING}, "required": ["id"]},
            {"properties": {"by": {"const": "name"}}},
        ],
    }
    assert repaired(schema) == {
        "type": "object",
        "properties": {
            "repo": STRING,
            "by": {"anyOf": [{"const": "id"}, {"const": "name"}]},
            "id": STRING,
        },
        "required": ["repo"],
    }


def test_a_reference_at_the_top_is_followed_even_round_a_loop():
    node = {"$ref": "#/$defs/N", "properties": {"a": STRING}}
    assert repaired({"$ref": "#/$defs/N", "$defs": {"N": node}})["properties"] == {"a": STRING}


def test_a_huge_or_bottomless_schema_is_refused():
    deep = {}
    for _ in range(100):
        deep = {"items": deep}
    with pytest.raises(ValueError, match="nested too deeply"):
        repaired(deep)
    with pytest.raises(ValueError, match="over 100,000 bytes"):
        repaired({"description": "x" * 100_000})


_words = st.sampled_from(
    [
        *("type", "properties", "items", "required", "anyOf", "allOf", "$ref", "$defs", "not"),
        *("definitions", "enum", "minimum", "minLength", "string", "object", "#", "#/$defs/type"),
    ]
)
_json = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 1) | _words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_words, inner, max_size=4),
    max_leaves=12,
)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.dictionaries(_words, _json, max_size=4))
def test_any_schema_is_made_valid_or_refused(schema):
    try:
        result = repaired(schema)
    except ValueError:
        return
    Draft202012Validator.check_schema(result)
    assert result["type"] == "object"
    assert not result.keys() & {"anyOf", "allOf", "oneOf", "$ref"}


@pytest.mark.parametrize("server", ["s", "a.b c", "日本", "s" * 70])
@pytest.mark.parametrize("tool", ["a/b", "t" * 300])
def test_names_are_valid_and_keep_their_server(server, tool):
    name = model_name(server, tool)
    assert re.fullmatch(r"[a-zA-Z0-9_-]{1,128}", name)
    assert name.startswith(model_name(server[:50], "").removesuffix("__"))
    assert name != model_name(server, tool + "x")
