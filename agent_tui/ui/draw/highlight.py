"""Syntax colours, worked out only for the stretch of code that is drawn."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from agent_tui.ui.draw.lines import NO_MARGIN, Line, Margin, Mark

if TYPE_CHECKING:
    from pygments.lexer import Lexer  # type: ignore[import-untyped]

_CHUNK = 24  # lines that are lexed together
_LOOKBACK = 64  # how far above a chunk to look for a line that is outside any string or comment
_LONGEST_LINE = 500

_STYLES = {
    "Comment.Preproc": "keyword",
    "Comment": "comment",
    "Keyword.Constant": "number",
    "Keyword.Type": "type",
    "Keyword": "keyword",
    "Operator.Word": "keyword",
    "Literal.String": "string",
    "Literal.Number": "number",
    "Name.Function": "function",
    "Name.Decorator": "function",
    "Name.Tag": "function",
    "Name.Class": "type",
    "Name.Builtin": "type",
    "Name.Exception": "type",
    "Name.Attribute": "type",
    "Generic.Inserted": "success",
    "Generic.Deleted": "error",
    "Generic.Heading": "bold",
    "Generic.Subheading": "bold",
    "Generic.Prompt": "muted",
}


class Highlighter:
    """Called with a line's number, gives its marks. `language` may be a file's name."""

    def __init__(self, texts: Sequence[str], language: str) -> None:
        self._texts, self._language = texts, language
        self._chunks: dict[int, list[list[Mark]]] = {}

    def __call__(self, number: int) -> Sequence[Mark]:
        first = number - number % _CHUNK
        if first not in self._chunks:
            start = self._safe_start(first)
            texts = self._texts[start : first + _CHUNK]
            code = "".join(f"{text}\n" if len(text) <= _LONGEST_LINE else "\n" for text in texts)
            self._chunks[first] = _lex(code, self._language)[first - start :]
        return self._chunks[first][number - first]

    def _safe_start(self, first: int) -> int:
        """The nearest of the least indented lines that follow a blank one."""
        texts = self._texts
        above = range(first, max(first - _LOOKBACK, -1), -1)
        openers = [n for n in above if n == 0 or (texts[n] and not texts[n - 1])]
        return min(openers, key=lambda n: len(texts[n]) - len(texts[n].lstrip()), default=first)


def by_line(texts: Sequence[str], language: str) -> Callable[[int], Sequence[Mark]]:
    """For scraps of code, which may start inside a string and so turn all that follows into one."""
    return cache(lambda number: Highlighter([texts[number]], language)(0))


def code_lines(text: str, language: str, style: str = "", margin: Margin = NO_MARGIN) -> list[Line]:
    """The lines of clean text."""
    texts = text.removesuffix("\n").split("\n")
    marks = Highlighter(texts, language) if language else ()
    return [Line(text, style, margin, marks, number) for number, text in enumerate(texts)]


@lru_cache(32)
def _lex(code: str, language: str) -> list[list[Mark]]:
    lines: list[list[Mark]] = [[] for _ in range(code.count("\n") + 1)]
    lexer = _lexer(language)
    number = column = 0
    for _, token, text in lexer.get_tokens_unprocessed(code) if lexer else ():
        style = _style(token)
        for index, part in enumerate(text.split("\n")):
            if index:
                number, column = number + 1, 0
            if style and part and number < len(lines):
                marks = lines[number]
                joins = marks and marks[-1][1:] == (column, style)
                marks.append((marks.pop()[0] if joins else column, column + len(part), style))
            column += len(part)
    return lines


@cache
def _style(token: tuple[str, ...]) -> str:
    return (_STYLES.get(".".join(token)) or _style(token[:-1])) if token else ""


@lru_cache(256)
def _lexer(language: str) -> "Lexer | None":
    from pygments.lexers import get_lexer_by_name  # type: ignore[import-untyped]

    name = language.rpartition("/")[2]
    suffix = name.rpartition(".")[2].lower()
    known = _aliases()
    alias = known.get(name) or known.get(suffix) or known.get(f"*.{suffix}")
    return get_lexer_by_name(alias) if alias else None


@cache
def _aliases() -> dict[str, str]:
    """By name and file pattern. Pygments' own search scans all installed packages, slowly."""
    from pygments.lexers import get_all_lexers

    known = {"*.h": "c", "*.txt": "text"}
    for _, aliases, patterns, _ in get_all_lexers(plugins=False):
        for key in (*aliases, *patterns) if aliases else ():
            known.setdefault(key, aliases[0])
    return known
