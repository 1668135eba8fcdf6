"""Parses a command line.

tree-sitter's grammar is made for highlighting, and reads some lines otherwise than bash does. So
only listed shapes are accepted, each is checked against the text, and the rest become doubts.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from tree_sitter import Node as Tree

from agent_tui.permissions.shell.grammar import TooLarge, parse_tree
from agent_tui.permissions.shell.nodes import (
    Branches,
    Loop,
    Node,
    Piece,
    Pipeline,
    Script,
    Sequence,
    Simple,
    Token,
    Word,
    grouped,
    last_command,
)
from agent_tui.permissions.shell.word_syntax import (
    INERT_EXPANSION,
    WordReader,
    expanded_length,
    text_of,
    variables_in,
)

_LONG = 10_000
_LONGEST_EXPANSION = 10_000_000  # characters; bash builds all of it in memory
_MAX_DEPTH = 25
_SPLIT = "bash may split its words otherwise than we do"
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff]")
_BLANKS = re.compile(rb"(?>(?:\\\n)*)(?:[ \t](?>(?:[ \t]|\\\n)*))?")
_ARITHMETIC = re.compile(r"\$?\(\([\w $+*/%<>=!-]*\)\)")
_COMMANDS = ("command", "declaration_command", "unset_command", "variable_assignments")
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_CHAINS = ("list", "pipeline", "redirected_statement")
_OPERATORS = ("&&", "||", "|", "|&", ";", "&")
_BLOCKS = ("do_group", "elif_clause", "else_clause", "compound_statement")
_KEYWORDS = {"(", ")", "{", "}", "$(", "<(", ">(", "`", "!", ";;"} | set(
    "if then elif else fi while until do done".split()  # noqa: SIM905
)


@lru_cache(64)
def parse(line: str) -> Script:
    try:
        source, tree = parse_tree(line)
    except TooLarge as error:
        return Script(Sequence([]), (str(error),))
    reader, root = _Reader(source), tree.root_node
    if _CONTROL.search(line):
        reader.doubts.append("it holds control characters")
    if len(line) > _LONG:
        reader.cautions.append(f"it is longer than {_LONG:,} characters")
    if root.has_error:
        reader.doubts.append("it does not parse")
    reader.check_gap(0, root.start_byte, lines=True)
    reader.check_gap(root.end_byte, len(reader.source), lines=True)
    body = reader.block(root.children)
    return Script(body, tuple(reader.doubts[:1]), tuple(reader.cautions[:1]))


class _Reader:
    def __init__(self, source: bytes) -> None:
        self.source = source
        self.doubts: list[str] = []
        self.cautions: list[str] = []
        self._depth = 0

    def _doubt(self, tree: Tree, command: Simple) -> None:
        """Note `tree` as not understood, but find what commands we can: a deny rule binds them."""
        if _ARITHMETIC.fullmatch(text_of(tree)):
            self.cautions.append("arithmetic on a variable can run a command that its value holds")
            return
        self.doubts.append(f"it uses syntax that is not fully understood: {text_of(tree)[:60]}")
        pending = tree.children
        while pending:
            child = pending.pop()
            if child.type in (*_COMMANDS, *_CHAINS):
                command.substitutions.append(self.block([child]))
            else:
                pending += child.children

    def check_gap(self, start: int, end: int, *, lines: bool = False) -> None:
        gap = self.source[start:end]
        if lines:
            gap = re.sub(rb"(?<!\\)\n", b" ", gap)
        if gap not in (b"", b" ") and (not _BLANKS.fullmatch(gap) or not gap.strip(b"\\\n")):
            self.doubts.append(_SPLIT)

    def _children(self, trees: list[Tree], *, lines: bool = False) -> Iterator[Tree]:
        """`trees` less comments, checking that the parser skipped only blanks between them."""
        for index, tree in enumerate(trees):
            if index and not self._follows_lost_dash(tree):
                self.check_gap(trees[index - 1].end_byte, tree.start_byte, lines=lines)
            if tree.type != "comment":
                yield tree
            elif not lines or self.source[: tree.start_byte][-1:] not in b" \t\n;":
                self.doubts.append("bash may not take its # for a comment")

    def _follows_lost_dash(self, tree: Tree) -> bool:
        """The parser drops the `-` of `python - <<EOF`."""
        if tree.type not in _REDIRECTS or not tree.parent or tree.parent.type not in _CHAINS:
            return False
        start = tree.prev_sibling.end_byte if tree.prev_sibling else tree.start_byte
        return bool(re.fullmatch(rb" +- +", self.source[start : tree.start_byte]))

    def block(self, trees: list[Tree]) -> Node:
        if self._depth >= _MAX_DEPTH:
            self.doubts.append(f"it is nested more than {_MAX_DEPTH} deep")
            return Sequence([])
        self._depth += 1
        tokens: list[Token] = []
        for tree in self._children(trees, lines=True):
            if tree.type in _OPERATORS:
                tokens.append(tree.type)
            elif tree.type not in _KEYWORDS:
                tokens.append(";")
                self._flatten(tree, tokens)
        self._depth -= 1
        return grouped(tokens)

    def _flatten(self, tree: Tree, tokens: list[Token]) -> None:
        """The parser's precedence is not bash's, so lists and pipelines are grouped afresh."""
        pending = [tree]
        while pending:
            tree = pending.pop()
            if tree.type in _CHAINS:
                lines = tree.type != "redirected_statement"
                pending += reversed(list(self._children(tree.children, lines=lines)))
            elif tree.type in _OPERATORS:
                tokens.append(tree.type)
            elif tree.type in _REDIRECTS:
                pending += reversed(self._redirect(tree, last_command(tokens)))
            else:
                tokens.append(self._statement(tree))

    def _statement(self, tree: Tree) -> Node:
        kind, children, command = tree.type, tree.children, Simple()
        if kind in _COMMANDS:
            self._fill(command, list(self._children(children)))
        elif kind == "variable_assignment":
            self._fill(command, [tree])
        elif kind == "test_command":
            self._test(command, tree)
        elif kind == "subshell" and not text_of(tree).startswith("(("):
            return Pipeline([self.block(children)])
        elif kind in _BLOCKS and children and children[0].type != "((":
            body = self.block(children)
            return body if kind == "compound_statement" else Branches([body])
        elif kind in ("if_statement", "negated_command"):
            return self._branches(children)
        elif kind == "while_statement":
            return Loop(self._branches(children))
        elif kind == "for_statement" and children[0].type == "for" and not tree.has_error:
            return self._for(children)
        elif kind == "case_statement" and not tree.has_error:
            return self._case(children)
        else:
            self._doubt(tree, command)
        return command

    def _branches(self, trees: list[Tree]) -> Node:
        """Each stretch between keywords may or may not run."""
        stretches: list[list[Tree]] = [[]]
        for tree in trees:
            stretches[-1].append(tree)
            if tree.type == "then" or tree.type in _BLOCKS:
                stretches[-1:] = [stretches[-1][:-1], [tree]]
        list(self._children(trees, lines=True))
        return Branches([self.block(stretch) for stretch in stretches])

    def _for(self, trees: list[Tree]) -> Node:
        header = Simple()
        *head, body = self._children(trees, lines=True)
        values = self._words(header, [tree for tree in head[3:] if tree.type != ";"])
        if len(head) < 3 or head[2].type != "in":
            values = [Word("$@", (Piece("unknown"),))]
        return Loop(self.block([body]), text_of(head[1]), tuple(values), header)

    def _case(self, trees: list[Tree]) -> Node:
        header = Simple()
        _, subject, *rest = self._children(trees, lines=True)
        self._words(header, [subject])
        options: list[Node] = [header]
        for item in rest[1:-1]:
            parts = list(self._children(item.children, lines=True))
            close = next((i for i, part in enumerate(parts) if part.type == ")"), 0)
            self._words(header, [part for part in parts[:close] if part.is_named])
            options.append(self.block(item.children[close + 1 :]))
        return Branches(options)

    def _fill(self, command: Simple, trees: list[Tree]) -> None:
        words: list[Tree] = []
        for tree in trees:
            if tree.type in _REDIRECTS:
                if self._redirect(tree, command):
                    self._doubt(tree, command)
            elif tree.type == "variable_assignment" and not words:
                [word] = self._words(command, [tree])
                name, _, value = word.source.partition("=")
                pieces = word.pieces[2:] if name.isidentifier() else (Piece("unknown"),)
                if not re.fullmatch(r"[A-Za-z_]\w*\+?", name, re.ASCII):
                    self._doubt(tree, command)
                command.assignments.append((name.rstrip("+"), Word(value, pieces)))
            else:
                words.append(tree)
        command.words[:0] = self._words(command, words)

    def _words(self, command: Simple, trees: list[Tree]) -> list[Word]:
        reader = WordReader(
            lambda tree: command.substitutions.append(self.block(tree.children)),
            lambda tree: self._doubt(tree, command),
        )
        if not all(map(self._ends_word, trees)):
            self.doubts.append(_SPLIT)
        expanded = (text_of(tree) for tree in trees if tree.type != "raw_string")
        command.variables += variables_in(" ".join(expanded))
        words = [reader.read(tree) for tree in trees]
        if sum(map(expanded_length, words)) > _LONGEST_EXPANSION:
            self.cautions.append("its braces could expand until memory runs out")
        return words

    def _ends_word(self, tree: Tree) -> bool:
        after = self.source[tree.end_byte : tree.end_byte + 2]
        if after[:1] == b"`":
            return self.source.count(b"`", 0, tree.end_byte) % 2 == 1
        if after[:1] in (b"<", b">"):  # `2>file` and `{name}>file` are all redirection
            return after[1:] != b"(" and not re.fullmatch(r"\{.*\}|\d+", text_of(tree))
        return after[:1] in b" \t\n;&|)" or after == b"\\\n"

    def _test(self, command: Simple, tree: Tree) -> None:
        """`[ ... ]` is a plain command, whatever tree the parser makes of it."""
        leaves, pending = [], tree.children[::-1]
        while pending:
            child = pending.pop()
            if child.type.endswith("_expression") and child.type != "brace_expression":
                pending += child.children[::-1]
            elif child.type in ("&&", "||") and tree.children[0].type == "[[":
                command.words.append(Word(child.type, (Piece("text", child.type),)))
            else:
                command.words += self._words(command, [child])
            leaves += [] if child.type.endswith("_expression") else [child]
        list(self._children(leaves))

    def _redirect(self, tree: Tree, command: Simple) -> list[Tree]:
        """Add a redirection. Returns the rest of the line, which a here-document's tree holds."""
        command.redirections.append(text_of(tree))
        if self._follows_lost_dash(tree):
            command.words.append(Word("-", (Piece("text", "-"),)))
        children = tree.children
        descriptor = text_of(children.pop(0)) if children[0].type == "file_descriptor" else ""
        if tree.has_error or not re.fullmatch("[0-9]?", descriptor):
            self._doubt(tree, command)
            return []
        if tree.type == "heredoc_redirect":
            return self._here_document(children, command)
        operator, *rest = self._children(children)
        words = self._words(command, rest)
        how = descriptor + operator.type
        if operator.type in (">&-", "<&-"):
            command.words += words
            return []
        target, *arguments = words
        command.words += arguments
        if how in ("<", "0<"):
            command.reads.append(target)
        elif operator.type in (">", ">|", "&>", ">>", "&>>") and descriptor != "0":
            command.writes.append((target, ">>" not in how))
        elif how != "<<<" and not (operator.type == ">&" and target.source in ("1", "2")):
            self._doubt(tree, command)
            command.writes.append((target, False))
        return []

    def _here_document(self, trees: list[Tree], command: Simple) -> list[Tree]:
        operator, start, *rest = trees
        line = [tree for tree in rest if tree.type not in ("heredoc_body", "heredoc_end")]
        list(self._children([operator, start, *line]))
        line_end = [start, *line][-1].end_byte
        head, *lines = self.source[line_end : trees[-1].end_byte].decode().split("\n")
        if operator.type == "<<-":
            lines = [text.lstrip("\t") for text in lines]
        name = re.fullmatch(r"""(['"]?)([\w.-]+)\1""", text_of(start))
        # Bash ends it at the first line that is the name and nothing else.
        ends_here = name and lines[-1:] == [name[2]] and name[2] not in lines[:-1]
        ends_here = ends_here and self.source[trees[-1].end_byte :][:1] in b"\n"
        body = INERT_EXPANSION.sub("", "\n".join(lines))
        command.variables += [] if name and name[1] else variables_in("\n".join(lines))
        active = not (name and name[1]) and re.search(r"`|\$[(\[{]|\\\n", body)
        one_line = b"\n" not in self.source[start.start_byte : line_end] and not head.strip(" \t")
        if active or not (ends_here and one_line and self._ends_word(start)):
            for tree in (start, *rest[len(line) :]):
                self._doubt(tree, command)
        while line and line[0].type not in (*_REDIRECTS, *_OPERATORS, "pipeline"):
            command.words += self._words(command, [line.pop(0)])
        return line
