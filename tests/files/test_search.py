import os
import shutil
import sys
from contextlib import suppress

import pytest

from agent_tui.system.text import GUESSED
from agent_tui.system.walk import entries
from agent_tui.tools.files import search

TREE = {
    ".gitignore": "build/\n*.log\n",
    ".hidden/h.py": "def hidden(): pass\n",
    "build/out.py": "def built(): pass\n",
    "debug.log": "def logged\n",
    "src/a.py": "import os\n\ndef one():\n    return 1\n\n\n\ndef two():\n    return 2\n",
    "src/deep/b c.ts": "// DEF\r\nfunction f() {\r\n}\r\n",
    "blob.bin": b"def \0 binary\n",
}


@pytest.fixture(params=["ripgrep", "built-in"])
def searcher(request, monkeypatch, project):
    if request.param == "built-in":
        monkeypatch.setenv("PATH", "/nowhere")
    elif not shutil.which("rg"):
        pytest.skip("ripgrep is not installed")


@pytest.fixture
def grep(guarded, searcher):
    async def grep(pattern, **input):
        return (await guarded.use("Grep", pattern=pattern, **input)).content.split("\n")

    return grep


async def test_grep_picks_files_by_gitignore_glob_and_type(grep, write_tree):
    write_tree(TREE)
    assert await grep("def ") == [".hidden/h.py", "src/a.py"]
    assert await grep("def", glob="*.{ts,log}", **{"-i": True}) == ["src/deep/b c.ts"]
    assert await grep("(?i)def", glob="src/**,!deep") == ["src/a.py"]
    assert await grep("(?i)def", type="py", path="src", output_mode="count") == ["src/a.py:2"]
    assert await grep("def", path="build") == ["build/out.py"]


async def test_grep_shows_lines_with_context_and_by_pages(grep, write_tree):
    write_tree(TREE)
    lines = {"path": "src", "output_mode": "content"}
    assert await grep("^def", **lines, **{"-A": 1}) == [
        "src/a.py:3:def one():",
        "src/a.py-4-    return 1",
        "--",
        "src/a.py:8:def two():",
        "src/a.py-9-    return 2",
    ]
    assert await grep(r"[[:digit:]]|os", **lines, offset=1, head_limit=1, **{"-o": True}) == [
        "src/a.py:4:1",
        "(More follows: use offset=2.)",
    ]
    assert await grep(r"\{\n\}$", **lines, multiline=True, **{"-n": False}) == [
        "src/deep/b c.ts:function f() {",
        "src/deep/b c.ts:}",
    ]


async def test_grep_finds_text_however_it_was_saved(grep, write_tree):
    codecs = ("cp1252", "utf-16", "utf-8", "utf-8-sig")
    write_tree({codec: "le café noir\r\n".encode(codec) for codec in codecs})
    for pattern in ("café", "^le .* noir$", "noir"):
        found = await grep(pattern, output_mode="content")
        assert found == [*(f"{codec}:1:le café noir" for codec in codecs), f"({GUESSED})"]
    assert (await grep(r"caf\b"))[0].startswith("No matches")


async def test_grep_counts_lines_that_end_in_carriage_returns_alone(grep, write_tree):
    write_tree({"old.txt": b"one\rtwo\rthree\r"})
    assert await grep("^two$") == ["old.txt"]
    assert await grep("^t", output_mode="count") == ["old.txt:2"]
    assert await grep("^t", output_mode="content") == ["old.txt:2:two", "old.txt:3:three"]
    assert await grep("thr", output_mode="content") == ["old.txt:3:three"]
    assert await grep(r"one\ntwo", multiline=True) == ["old.txt"]


async def test_grep_shows_nothing_that_a_rule_denies(grep, write_tree, project):
    write_tree({"a/secret.txt": "key\n", "vault/b": "key\n", "open.txt": "key\n"})
    (project / "door").symlink_to("vault")
    assert await grep("key", output_mode="content") == ["open.txt:1:key"]
    assert "key" not in str(await grep("k.y", path="door", output_mode="content"))


async def test_grep_answers_bad_input_quickly(grep, write_tree, project):
    write_tree({"long.txt": "x" * 3_000_000 + " --needle\n"})
    os.mkfifo(project / "pipe")
    assert await grep("--needle", output_mode="content") == [f"long.txt:1:{'x' * 500} (cut)"]
    assert "multiline" in " ".join(await grep(r"x\ny"))
    assert "regex parse error" in (await grep("(open"))[0]
    assert "Invalid input" in (await grep("[" * 10_001))[0]
    assert await grep("x", path="pipe") == ["pipe is a pipe, not a regular file."]


async def test_a_regex_that_backtracks_for_ever_is_stopped(grep, write_tree):
    write_tree({"a.txt": "a" * 60 + "!\n"})
    assert (await grep("^(a+)+$"))[0].startswith(("No matches", "The search failed: the pattern"))


async def test_glob_gives_the_newest_first_and_obeys_gitignore_and_rules(
    guarded, write_tree, project
):
    write_tree(TREE | {"secret.txt": "", "vault/v.py": "", "app/[id]/page.tsx": ""})
    os.utime(project / "src/a.py", (1, 1))
    (project / "src/loop").symlink_to(project)

    async def glob(pattern, **input):
        return (await guarded.use("Glob", pattern=pattern, **input)).content.split("\n")

    assert await glob("**/*.{py,txt,log}") == [".hidden/h.py", "src/a.py"]
    assert await glob("*.py", path="src") == ["src/a.py"]
    assert await glob(f"{project}/src/*/*") == ["src/deep/b c.ts"]
    assert await glob("app/[id]/*.tsx") == ["app/[id]/page.tsx"]
    assert "too many wildcards" in (await glob("*a" * 30))[0]
    write_tree({f"many/{number}": "" for number in range(101)})
    assert (await glob("many/*"))[100].startswith("(More files match.")


async def test_a_glob_that_leaves_the_project_asks(guarded):
    assert (await guarded.use("Glob", pattern="../*", answers="n")).state == "denied"


def test_a_walk_gets_past_a_bad_rule_and_an_odd_name(project, write_tree):
    write_tree({".gitignore": "{unclosed\n*.o\n", "src/a.c": "", "src/a.o": ""})
    with suppress(OSError):  # some file systems refuse it
        (project / "src" / os.fsdecode(b"odd\xff")).touch()
    assert list(entries(project / "src")) == ["a.c"]


def test_a_gitignore_above_the_repository_does_not_count(project, write_tree):
    (project.parent / ".gitignore").write_text("*\n")
    write_tree({"a/b.py": "", ".gitignore": "*.o\n", "a/b.o": ""})
    assert sorted(entries(project)) == [".gitignore", "a", "a/b.py"]


@pytest.mark.skipif(sys.platform != "linux", reason="the file system refuses such names")
async def test_a_name_that_is_not_utf_8_is_found_or_said_to_be_skipped(guarded, grep, write_tree):
    write_tree({".gitignore": "{unclosed\n", "a/plain": "x\n", os.fsdecode(b"b/odd\xff"): "x\n"})
    skipped = "(Files whose names are not UTF-8 were skipped. A shell command can reach them.)"
    assert await grep("^x") in (["a/plain", "b/odd\ufffd"], ["a/plain", skipped])
    assert (await guarded.use("Glob", pattern="*/*")).content == f"a/plain\n{skipped}"
    assert (await guarded.use("Glob", pattern="a/*")).content == "a/plain"


async def test_grep_says_why_a_legacy_script_is_garbled_or_not_found(grep, write_tree):
    write_tree({"old.txt": "name Привет\n".encode("cp1251"), "new.txt": "word 設定\n"})
    assert "Windows-1251" in (await grep("name", output_mode="content"))[-1]
    assert "Windows-1251" in (await grep("Привет"))[-1]
    assert await grep("設定", output_mode="content") == ["new.txt:1:word 設定"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux bounds a child's memory")
async def test_a_search_that_runs_out_of_memory_does_not_pass_for_no_matches(
    grep, write_tree, monkeypatch
):
    monkeypatch.setattr(search, "MEMORY", 40 * 2**20)
    write_tree({"a.txt": "ab\n" * 5_000_000, "line.txt": "x" * 60_000_000})
    (answer,) = await grep("ab", output_mode="content", head_limit=0)
    assert answer == "The search failed: a line or its matches take over 40 MB of memory"


async def test_grep_finds_an_accent_that_was_saved_apart_from_its_letter(grep, write_tree):
    write_tree({"apart": "cafe\u0301\n", "joined": "café\n", "plain": "cafe\n"})
    assert await grep("^CAFÉ$", **{"-i": True}) == ["apart", "joined"]
