"""Trust, reloading, /config and /hooks, in a real session."""

import json

from agent_tui.events.commands import Answer
from agent_tui.events.durable import HookRan, Noticed, Shown
from agent_tui.events.live import ChoiceAsked
from agent_tui.events.values import Table
from agent_tui.settings import store
from tests.support.config import hooks, write
from tests.support.script import Reply

NO_GLOBS = {"permissions": {"deny": ["Glob(pattern:*)"]}}


async def shown(session, command):
    [output] = [event for event in await session.say(command) if isinstance(event, Shown)]
    return output.views


async def rows(session, command):
    return next(view for view in await shown(session, command) if isinstance(view, Table)).rows


async def glob(session):
    return (await session.use("Glob", pattern="*")).state


async def test_a_projects_hook_runs_only_after_the_trust_prompt(start, project, project_json):
    write(project_json, hooks(SessionStart="touch ran"))
    for key, ran in (("n", False), ("y", True)):
        session = await start(answers=key)
        await session.say("hello", Reply(text="Hi."))
        assert "touch ran" in repr(session.of(ChoiceAsked)[0].views)
        assert (project / "ran").exists() == ran
    later = await start()
    await later.say("hello", Reply(text="Hi."))
    assert (later.of(ChoiceAsked), len(later.of(HookRan))) == ([], 1)


async def test_a_save_takes_effect_and_a_broken_one_keeps_the_last_good(start, user_json):
    session = await start(settings=json.dumps(hooks(ConfigChange="exit 0")))
    write(user_json, NO_GLOBS)
    ran = await session.wait_for(HookRan)
    assert (ran.input["source"], ran.input["file_path"]) == ("user_settings", str(user_json))
    await session.wait_for(Noticed)
    assert await glob(session) == "denied"
    write(user_json, '{\n"permissions": }')
    await session.wait_for(Noticed, lambda notice: "line 2" in notice.text)
    assert await glob(session) == "denied"


async def test_a_hook_can_reject_a_change_for_good(start, user_json):
    write(user_json, NO_GLOBS | hooks(ConfigChange="echo Locked. >&2; exit 2"))
    session = await start()
    write(user_json, {})
    await session.wait_for(Noticed, lambda notice: "Locked." in notice.text)
    assert await glob(session) == "denied"
    await session.say("/config trust")  # it reloads for another reason
    assert await glob(session) == "denied"


async def test_a_hook_that_changes_mid_session_asks_again(start, project, project_json):
    write(project_json, hooks(PreToolUse="exit 2"))
    session = await start(answers="y")
    assert await glob(session) == "denied"
    since = len(session.events)
    write(project_json, hooks(PreToolUse="touch new"))
    question = await session.wait_for(ChoiceAsked, since=since)
    assert "touch new" in repr(question.views)
    assert await glob(session) == "denied"  # the old guard stands until the answer
    session.send(Answer(question.id, "n"))
    await session.wait_for(Noticed, lambda notice: "not trusted" in notice.text, since=since)
    await glob(session)
    assert not (project / "new").exists()


async def test_config_gives_each_values_source_and_masks_secrets(start, user_json):
    env = {"DB_PASSWORD": "hunter2", "DB": "pg://me:hunter2@db", "STAGE": "dev"}
    write(user_json, NO_GLOBS | {"env": env})
    session = await start(model="sonnet")
    listed = await rows(session, "/config")
    assert {
        ("model", '"sonnet"', "--model"),
        ("permissions.deny", "Glob(pattern:*)", "~/.claude/settings.json"),
        ("env.STAGE", '"dev"', "~/.claude/settings.json"),
        ("sandbox.enabled", "false", "default"),
    } <= set(listed)
    assert "hunter2" not in session.log.path.read_text()


async def test_config_forgets_a_preference_and_gives_and_takes_trust(start, project, project_json):
    write(project_json, {"ui": {"theme": "light"}})
    store.save_preference(project, "ui.theme", "terminal")
    session = await start()
    assert (await rows(session, "/config forget ui.theme"))[0][1:] == ('"dark"', "default")
    for command, theme in (("trust", '"light"'), ("distrust", '"dark"')):
        await session.say(f"/config {command}")
        assert (await rows(session, "/config theme"))[0][1] == theme


async def test_hooks_are_listed_with_their_files(start, user_json):
    write(user_json, hooks(PreToolUse={"matcher": "Bash", "if": "Bash(rm *)", "command": "guard"}))
    assert await rows(await start(), "/hooks") == (
        ("PreToolUse", "Bash if Bash(rm *)", "command, 600 s", "guard", "~/.claude/settings.json"),
    )


async def test_a_file_whose_encoding_was_guessed_is_named(start, project, project_json):
    write(project / "CLAUDE.md", "Пиши тесты.".encode("cp1251"))
    write(project_json, '{"permissions": {"deny": ["Read(тайна)"]}}'.encode("cp1251"))
    session = await start()
    await session.say("hello", Reply(text="Hello."))
    said = repr(session.events)
    assert "CLAUDE.md is not Unicode" in said
    assert "settings.json is not Unicode" in said
