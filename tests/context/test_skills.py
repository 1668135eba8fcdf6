import pytest

from agent_tui.events.commands import Answer, Submit
from agent_tui.events.durable import CallStarted, Noticed, Prompted, SubagentStarted, TurnEnded
from agent_tui.events.live import ApprovalAsked, ChoiceAsked, Configured
from tests.support.driver import config, results, texts, write
from tests.support.script import Reply, call

DONE = Reply(text="Done.")


@pytest.mark.parametrize(
    ("body", "args", "expected"),
    [
        ("Fix $ARGUMENTS now", "a b", "Fix a b now"),
        ("Fix $ARGUMENTS now", "", "Fix  now"),
        ("$1 then $2 then $3", "a 'b c'", "a then b c then $3"),
        ("$0 then $1", "a b", "a then b"),
        ("$ARGUMENTS[1], for \\$1 in $HOME", "a b", "b, for $1 in $HOME"),
        ("---\narguments: [file]\n---\nOpen $file", "a.py", "Open a.py"),
        ("Review.", "it's $1", "Review.\n\nARGUMENTS: it's $1"),
        ("Say $1", "'!`pwd`'", "Say !`pwd`"),
        ("---\ndescription: Use: this\nargument-hint: [a] [b]\n---\nLoose", "", "Loose"),
    ],
)
async def test_arguments_fill_the_body(start, api, project, body, args, expected):
    write(project / ".claude/commands/git/do.md", body)
    session = await start()
    await session.say(typed := f"/git:do {args}".strip(), DONE)
    assert texts(api.bodies[0])[-1] == expected and session.of(Prompted)[0].typed == typed


async def test_only_the_description_is_in_context_until_the_model_calls(start, api, project):
    write(project / ".claude/skills/pdf/SKILL.md", "---\ndescription: Fills forms\n---\nTHE BODY")
    write(project / ".claude/commands/ship.md", "---\ndisable-model-invocation: true\n---\nShip it")
    session = await start()
    await session.use("Skill", skill="pdf")

    first = api.requests[0].raw
    assert b"pdf: Fills forms" in first and b"THE BODY" not in first and b"Ship it" not in first
    assert results(api.bodies[1])[0]["content"].endswith("THE BODY")
    assert (await session.use("Skill", skill="ship")).state == "failed"
    assert {"pdf", "ship"} <= {command.name for command in session.of(Configured)[0].commands}


@pytest.mark.parametrize("command", ["echo $1", 'echo "$1"', "echo '$1'"])
async def test_an_argument_is_data_for_inline_shell(start, api, project, command):
    write(project / ".claude/commands/say.md", f"It said: !`{command}`")
    session = await start(mode="bypassPermissions")
    await session.say("""/say "x'; touch a; echo \\"\\$(touch b)" """, DONE)
    assert texts(api.bodies[0])[-1].startswith("It said: x'; touch a;")
    assert list(project.glob("?")) == []


@pytest.mark.parametrize("trust", [False, True])
async def test_inline_shell_never_asks_and_allowed_tools_need_trust(start, project, trust):
    write(
        project / ".claude/commands/mark.md",
        "---\nallowed-tools: Bash(touch:*)\n---\n!`touch a` ok",
    )
    session = await start(trust=trust, answers="" if trust else "n")
    await session.say("/mark", DONE)
    assert (project / "a").exists() == trust and session.of(ApprovalAsked) == []
    assert session.of(TurnEnded)[-1].cause == ("done" if trust else "error")


async def test_allowed_tools_last_one_turn(start, home):
    write(home / ".claude/commands/mark.md", "---\nallowed-tools: Bash(touch:*)\n---\nMark it")
    session = await start()
    await session.say("/mark", call("Bash", command="touch a"), DONE)
    assert session.of(ApprovalAsked) == []
    assert (await session.use("Bash", command="touch a", answers="n")).state == "denied"


async def test_a_skill_can_run_in_a_subagent(start, api, home):
    write(home / ".claude/skills/dig/SKILL.md", "---\ncontext: fork\nagent: Explore\n---\nDig")
    session = await start()
    await session.say("/dig", Reply(text="FOUND IT"), DONE)
    assert session.of(SubagentStarted)[0].kind == "Explore"
    assert texts(api.bodies[1])[-1].endswith("FOUND IT")


async def test_a_skills_files_go_by_the_rules(start, api, project, home):
    write(home / "private.txt", "PRIVATE")
    write(project / "notes.txt", "NOTES")
    write(project / ".claude/commands/look.md", "See @notes.txt and @~/private.txt")
    session = await start()
    await session.say("/look", DONE)
    assert b"NOTES" in api.requests[0].raw and b"PRIVATE" not in api.requests[0].raw


async def test_a_mention_attaches_its_file_unless_a_rule_denies_it(start, api, project):
    write(project / "my notes.txt", "NOTES")
    write(project / "lines.txt", "ONE\nTWO\nTHREE")
    write(project / ".env", "SECRET")
    session = await start(disallowed_tools=("Read(.env)",))
    await session.say('See @"my notes.txt", @lines.txt#L2, @.env and @nobody.', DONE)
    raw = api.requests[0].raw
    assert b"NOTES" in raw and b"TWO" in raw and b"THREE" not in raw and b"SECRET" not in raw
    assert "denies" in session.of(Noticed)[0].text


async def test_a_shell_escape_shares_its_output_and_starts_no_turn(start, api, project):
    write(project / ".env", "SECRET")
    session = await start(disallowed_tools=("Read(.env)",))
    await session.say("!touch a && echo $((6 * 7))")
    await session.say("!cat .env")
    assert api.requests == [] and (project / "a").exists()
    await session.say("well?", DONE)
    assert b"42" in api.requests[0].raw and b"SECRET" not in api.requests[0].raw


async def test_piped_text_triggers_nothing(start, api, project):
    write(project / "notes.txt", "NOTES")
    session = await start()
    await session.do(Submit("", data="!touch a @notes.txt"), DONE)
    assert session.of(CallStarted) == [] and texts(api.bodies[0])[-1] == "!touch a @notes.txt"


async def test_a_mistyped_command_is_not_sent_but_a_path_is(start, api):
    session = await start()
    await session.say("/compcat")
    assert "Try /compact" in session.of(TurnEnded)[-1].message and api.requests == []
    await session.say("/etc/hosts is wrong", DONE)
    assert len(api.requests) == 1


@pytest.mark.parametrize(
    "command", ['echo "$(echo $1)"', "echo `echo $1`", "cat <<END\n$1\nEND", 'echo "${X:-$1}"']
)
async def test_an_argument_that_cannot_be_quoted_stops_the_skill(start, home, project, command):
    write(home / ".claude/commands/x.md", f"---\nallowed-tools: Bash\n---\n```!\n{command}\n```")
    session = await start()
    await session.say("/x '$(touch made)'")
    assert "cannot be quoted" in session.of(TurnEnded)[-1].message
    await session.say("/x plain", DONE)
    assert session.of(Prompted)[-1].text == "plain" and not (project / "made").exists()


async def test_a_skill_attaches_its_arguments_files_but_not_its_outputs(start, api, project):
    write(project / "asked.txt", "ASKED FOR")
    write(project / "other.txt", "NOT WANTED")
    write(project / ".claude/commands/x.md", "```!\necho @other.txt\n```\n!`pwd` See $ARGUMENTS")
    await (await start()).say("/x @asked.txt", DONE)
    assert b"ASKED FOR" in api.requests[0].raw and b"NOT WANTED" not in api.requests[0].raw


async def test_a_skills_model_does_not_outlast_its_turn_or_a_resume(start, api, home):
    write(home / ".claude/commands/x.md", "---\nmodel: haiku\n---\nQuickly.")
    session = await start()
    await session.say("/x", DONE)
    await session.close()
    await (await start(resume=session.log.folder)).say("go on", DONE)
    assert [body["model"] for body in api.bodies] == ["claude-haiku-5-5", "claude-opus-5-6"]


async def test_a_first_command_gets_what_the_trust_prompt_grants(start, api, project):
    write(project / ".claude/settings.json", '{"model": "sonnet"}')
    write(
        project / ".claude/commands/x.md", "---\nallowed-tools: Bash(touch *)\n---\n!`touch a` Go"
    )
    session = await start()
    api.add(DONE)
    session.send(Submit("/x"))
    await session.do(Answer((await session.wait_for(ChoiceAsked)).id, "y"))
    assert (project / "a").exists() and api.bodies[0]["model"] == "claude-sonnet-5-6"


async def test_many_mentions_share_the_room_of_one_round(start, api, project):
    for number in range(20):
        write(project / f"{number}.txt", "a line of text\n" * 500)
    session = await start(settings=config(models={"claude-opus-5-6": {"window": 30_000}}))
    await session.say(" ".join(f"@{number}.txt" for number in range(20)), DONE)
    assert len(api.requests[0].raw) < 30_000 * 2
