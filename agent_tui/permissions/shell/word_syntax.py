"""Reads one shell word from the parser's tree, checking the tree against the text."""

import re
from collections.abc import Callable, Iterator

from tree_sitter import Node as Tree

from agent_tui.permissions.shell.nodes import TOP_LEVEL, Piece, Word

_NAME = r"(?:[A-Za-z_][A-Za-z0-9_]*)"
_BARE = re.compile(r"""(?>(?:\\.|[^ \t\n'"`$\\;&|<>()])*)""")
_IN_QUOTES = re.compile(r"""(?>(?:\\.|[^"`$\\]|\$(?![\w({\[@*#?$!\\-]))*)""", re.DOTALL)
_VARIABLE = re.compile(rf"\$({_NAME})|\$\{{({_NAME})\}}")
# Expansions that neither assign nor evaluate: $?, ${#x}, ${x:-text}, ${x%.py}, $((1 + 2)).
INERT_EXPANSION = re.compile(
    rf"\$[0-9@*#?$!-]|\$\{{#?(?:{_NAME}|[0-9]+)(?:\[[0-9@]\])?"
    rf"(?:(?::?[-+]|[#%/^,])(?>(?:[\w .,:/*?#%+=@~^-]|\${_NAME})*)|:[0-9]+(?::[0-9]+)?)?\}}"
    r"|\$\(\([0-9 +*/%-]*\)\)"
)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\"}


def variables_in(text: str) -> list[str]:
    return re.findall(rf"\$\{{?({_NAME})", text.replace("\\\n", ""))


def expanded_length(word: Word) -> float:
    """At most how many characters its braces turn `word` into."""
    bare = "".join(piece.text for piece in word.pieces if not piece.quoted)
    length = float(len(word.source))
    for group in bare.split("{")[1:]:
        length *= group.count(",") + 1
        if numbers := re.match(r"([-+]?[0-9]{1,99})\.\.([-+]?[0-9]{1,99})", group):
            length *= abs(int(numbers[1]) - int(numbers[2])) + 1
        elif re.match(r".\.\..", group):
            length *= abs(ord(group[0]) - ord(group[3])) + 1
    return length


def text_of(tree: Tree) -> str:
    return (tree.text or b"").decode(errors="replace")


class WordReader:
    """`substitute` gets each substitution, and `doubt` whatever is not understood."""

    def __init__(self, substitute: Callable[[Tree], None], doubt: Callable[[Tree], None]) -> None:
        self._substitute = substitute
        self._doubt = doubt

    def read(self, tree: Tree) -> Word:
        return Word(text_of(tree), tuple(self._pieces(tree, quoted=False)))

    def _pieces(self, tree: Tree, *, quoted: bool) -> Iterator[Piece]:
        kind, text = tree.type, text_of(tree).lstrip() if quoted else text_of(tree)
        if kind in ("concatenation", "command_name", "variable_assignment"):
            if "".join(map(text_of, tree.children)) != text:
                self._doubt(tree)
            yield from self._joined(tree.children)
        elif kind == "string":
            yield from self._string(tree)
        elif kind == "raw_string":
            yield Piece("text", text[1:-1], quoted=True)
        elif kind == "ansi_c_string" and re.fullmatch(r"\$'(?>(\\[ntr\\]|[^\\'])*)'", text):
            yield Piece("text", re.sub(r"\\(.)", lambda m: _ESCAPES[m[1]], text[2:-1]), True)
        elif kind == "ansi_c_string" and re.fullmatch(r"\$'(?>(\\[^'c]|[^\\'])*)'", text):
            yield Piece("unknown", quoted=True)
        elif kind in ("command_substitution", "process_substitution"):
            yield self._substitution(tree, text, quoted)
        elif name := _VARIABLE.fullmatch(text):
            yield Piece("variable", name[1] or name[2], quoted)
        elif INERT_EXPANSION.fullmatch(text):
            yield Piece("unknown", quoted=quoted and "@" not in text)
        elif _BARE.fullmatch(text) and not quoted:
            for index, part in enumerate(re.split(r"\\(.)", text)):
                yield Piece("text", part, quoted=index % 2 == 1)
        else:
            self._doubt(tree)
            yield Piece("unknown")

    def _joined(self, trees: list[Tree]) -> Iterator[Piece]:
        for tree in trees:
            if tree.type == "$" and tree is trees[-1]:
                yield Piece("text", "$", quoted=True)
            else:
                yield from self._pieces(tree, quoted=False)

    def _substitution(self, tree: Tree, text: str, quoted: bool) -> Piece:
        # Bash ends backticks at the next one, even in quotes, and reads their escapes twice.
        if not re.match(r"`[^\\`#]*`$|[$<>]\((?!\()", text):
            self._doubt(tree)
        self._substitute(tree)
        if text[0] in "<>":
            return Piece("text", "/dev/stdin" if text[0] == "<" else "/dev/stdout", quoted=True)
        if text in ("$(pwd)", TOP_LEVEL):
            return Piece("variable", text if text == TOP_LEVEL else "PWD", quoted)
        return Piece("unknown", quoted=quoted)

    def _string(self, tree: Tree) -> Iterator[Piece]:
        source, position = tree.text or b"", 1
        for child in tree.named_children:
            if child.type != "string_content":
                # The parser counts the blanks before an expansion as part of it.
                blanks = len(child.text or b"") - len((child.text or b"").lstrip())
                start = child.start_byte - tree.start_byte + blanks
                yield self._literal(source[position:start], tree)
                yield from self._pieces(child, quoted=True)
                position = child.end_byte - tree.start_byte
        yield self._literal(source[position:-1], tree)

    def _literal(self, data: bytes, string: Tree) -> Piece:
        text = data.decode(errors="replace")
        if not _IN_QUOTES.fullmatch(text) or re.match(r"\\\n\w", text):
            self._doubt(string)
        return Piece("text", re.sub(r'\\([$`"\\])|\\\n', r"\1", text), quoted=True)
