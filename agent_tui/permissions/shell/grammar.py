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
    if len(source) > _ALWAYS_QUICK and not _finishes(source):
        raise TooLarge("it is too intricate to parse")
    return Parser(_BASH).parse(source)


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
