"""tree-sitter's bash parser, kept from the inputs that it is slow or wrong on."""

import re
import time

import tree_sitter_bash
from tree_sitter import Language, Parser, Tree

MAX_LENGTH = 50_000
_BASH = Language(tree_sitter_bash.language())
# It takes quadratic time over broken text. It can be interrupted, except in a pipeline.
_ALWAYS_QUICK = 2_000
_MAX_PIPES = 2_000
_SECONDS = 0.25
_AFTER_HERE_DOCUMENT = re.compile(rb"""(?<= )(<<-? ?['"]?\w+['"]?) (2>&1)(?= \|)""")
# Its scanner passes what follows a brace to C's `isdigit`, which crashes far enough beyond Latin-1.
_AFTER_BRACE = re.compile(rb"(\{\d*(?:\.\.\d*)?)([\xc4-\xf4][\x80-\xbf]+)")


class TooLarge(Exception):
    pass


def parse_tree(line: str) -> tuple[bytes, Tree]:
    """The text that was parsed, and its tree."""
    if len(line) > MAX_LENGTH:
        raise TooLarge(f"it is longer than {MAX_LENGTH:,} characters")
    source = line.encode(errors="replace")
    tree = _parse(source)
    if tree.root_node.has_error and _AFTER_HERE_DOCUMENT.search(source):
        source = _AFTER_HERE_DOCUMENT.sub(rb"\2 \1", source)  # it only knows them in this order
        tree = _parse(source)
    return source, tree


def _parse(source: bytes) -> Tree:
    tamed = _AFTER_BRACE.sub(lambda m: m[1] + "é".encode().ljust(len(m[2]), b"e"), source)
    if len(source) > _ALWAYS_QUICK and not _finishes(tamed):
        raise TooLarge("it is too intricate to parse")
    tree = Parser(_BASH).parse(text := bytearray(tamed))
    text[:] = source  # which its nodes' text comes from
    return tree


def _finishes(source: bytes) -> bool:
    if source.count(b"|") > _MAX_PIPES:
        return False
    deadline = time.thread_time() + _SECONDS
    try:
        Parser(_BASH).parse(
            lambda offset, _: source[offset:],
            progress_callback=lambda *_: time.thread_time() > deadline,
        )
    except ValueError:
        return False
    return True
