import pytest

from agent_tui.events.durable import ContextAdded, Noticed, Shown
from agent_tui.events.live import ChoiceAsked
from tests.support.driver import texts, write
from tests.support.script import Reply

DONE = Reply(text="Done.")


def loaded(session):
    added = (event for event in session.of(ContextAdded) if event.origin.startswith("instructions"))
    return [event.content[0]["text"].partition("\n\n")[2].strip() for event in added]


async def test_the_hierarchy_loads_from_general_to_particular(start, project, home):
    write(home / ".claude/CLAUDE.md", "user")
    write(home / ".claude/rules/a.md", "user rule")
    write(project.parent / "CLAUDE.md", "parent")
    write(project / "CLAUDE.md", "project")
    write(project / "AGENTS.md", "passed over")
    write(project / "CLAUDE.local.md", "local")
    write(project / ".claude/rules/deep/b.md", "project rule")
    write(project / "app/AGENTS.md", "launch folder")
    session = await start(cwd=project / "app")
    await session.say("go", DONE)
    await session.say("again", DONE)
    expected = ["user", "user rule", "parent", "project", "local", "project rule", "launch folder"]
    assert loaded(session) == expected

    await session.say("/memory")
    assert len(session.of(Shown)[0].views[0].rows) == len(expected)


async def test_imports_are_followed_once_and_not_in_code(start, project):
    source = "See @docs/a.md, mail me@b.md, `@b.md`\n```\n@b.md\n```\n<!-- @b.md -->\n@nothing"
    write(project / "CLAUDE.md", source)
    write(project / "b.md", "not imported")
    write(project / "docs/a.md", r"@../CLAUDE.md @with\ space.md")
    write(project / "docs/with space.md", "last")
    session = await start()
    await session.say("go", DONE)
    assert loaded(session) == [
        source.replace("<!-- @b.md -->\n", ""),
        r"@../CLAUDE.md @with\ space.md",
        "last",
    ]


async def test_deeper_files_and_path_rules_join_on_first_touch(start, api, project):
    write(project / "api/CLAUDE.md", "deeper")
    write(
        project / ".claude/rules/py.md", "---\npaths: docs/*, api/**/*.{py,pyi}\n---\npython rule"
    )
    write(project / "api/v1/users.py", "")
    session = await start()
    await session.say("go", DONE)
    assert loaded(session) == []
    for _ in range(2):
        await session.use("Read", file_path="api/v1/users.py")
    assert loaded(session) == ["deeper", "python rule"]
    assert "python rule" in texts(api.bodies[2])[-1]


@pytest.mark.parametrize("way", ["import", "link"])
async def test_a_project_reaches_outside_only_with_approval(start, project, home, way):
    private = write(home / "private.md", "private")
    if way == "import":
        write(project / "CLAUDE.md", "@~/private.md")
    else:
        (project / "CLAUDE.md").symlink_to(private)

    headless = await start(interactive=False)
    await headless.say("go", DONE)
    assert "private" not in loaded(headless) and "outside" in headless.of(Noticed)[0].text

    asked = await start()
    await asked.say("go", DONE, answers="y")
    later = await start()
    await later.say("go", DONE)
    assert loaded(asked)[-1] == loaded(later)[-1] == "private" and not later.of(ChoiceAsked)


async def test_a_read_deny_binds_imports(start, api, project):
    write(project / "CLAUDE.md", "@.env")
    write(project / ".env", "SECRET=1")
    session = await start(disallowed_tools=("Read(.env)",))
    await session.say("go", DONE)
    assert b"SECRET" not in api.requests[0].raw and "denies" in session.of(Noticed)[0].text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
async def test_files_load_however_they_were_saved(start, project, encoding):
    text = "Réponds en français.\nLe café est prêt, et la fenêtre est fermée."
    (project / "CLAUDE.md").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    session = await start()
    await session.say("go", DONE)
    assert loaded(session) == [text]


async def test_init_asks_for_a_draft(start, api):
    session = await start()
    await session.say("/init", DONE)
    assert texts(api.bodies[0])[-1].startswith("Write a CLAUDE.md")
