"""Turns the flags into settings, and starts a front end."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path

from agent_tui.cli.stdin import read_piped
from agent_tui.session.catalog import find_session, latest_session
from agent_tui.session.log import SessionError
from agent_tui.settings.load import load
from agent_tui.settings.values import Flags, Settings, SettingsError
from agent_tui.system.controls import clean
from agent_tui.system.imports import begin_import, tune_process
from agent_tui.system.text import well_formed

FAILED, BAD_USAGE = 1, 2


def start(args: Namespace, parser: ArgumentParser) -> int:
    if not args.print and args.output_format != "text":
        parser.error("--output-format needs -p")
    if not args.print and not (sys.stdin.isatty() and sys.stdout.isatty()):
        parser.error("the screen needs a terminal; use -p in pipes and scripts")
    if args.print and args.resume == "":
        parser.error("with -p, --resume needs a session; `agent-tui sessions` lists them")
    tune_process()
    try:
        with ExitStack() as stack:
            if args.demo:
                from agent_tui.demo.project import demo
                from agent_tui.demo.story import PROMPT

                settings = stack.enter_context(demo(_flags(args)))
                args.prompt = args.prompt or (PROMPT if args.print else None)
            else:
                settings = load(Path.cwd(), _flags(args))
            return _headless(args, settings, parser) if args.print else _screen(args, settings)
    except (SettingsError, SessionError, OSError) as error:
        print(f"agent-tui: {clean(str(error))}", file=sys.stderr)
        return BAD_USAGE if isinstance(error, SettingsError) else FAILED


def _flags(args: Namespace) -> Flags:
    return Flags(
        model=args.model,
        effort=args.effort,
        profile=args.profile,
        mode="bypassPermissions" if args.dangerously_skip_permissions else args.permission_mode,
        allowed_tools=tuple(args.allowed),
        disallowed_tools=tuple(args.disallowed),
        tools=args.tools and tuple(args.tools),
        add_dirs=tuple(args.add_dir),
        settings=args.settings,
        mcp_configs=tuple(args.mcp_config),
        system_prompt=args.system_prompt and well_formed(args.system_prompt),
        append_system_prompt=args.append_system_prompt and well_formed(args.append_system_prompt),
        max_turns=args.max_turns,
        max_budget_usd=args.max_budget_usd,
        trust=args.trust,
        persist=not args.no_session_persistence,
        worktree=args.worktree,
    )


def _session(args: Namespace, settings: Settings) -> Path | None:
    try:
        if args.resume:
            return find_session(settings.project, args.resume)
        return latest_session(settings.project) if args.latest else None
    except SessionError as error:
        raise SettingsError(str(error)) from None


def _headless(args: Namespace, settings: Settings, parser: ArgumentParser) -> int:
    begin_import("agent_tui.api.connection")  # the slowest step, so the others run beside it
    resume = _session(args, settings)
    piped = read_piped(is_optional=bool(args.prompt))
    prompt = args.prompt or ""
    if not (prompt + piped).strip():
        parser.error("-p needs a prompt, as an argument or on stdin")
    from agent_tui.headless.run import run_headless

    return run_headless(
        settings,
        prompt,
        piped.strip(),
        resume=resume,
        format=args.output_format,
        verbose=args.verbose,
    )


def _screen(args: Namespace, settings: Settings) -> int:
    from agent_tui.ui.launch import launch

    resume = _session(args, settings)
    return launch(
        settings, resume=resume, pick=args.resume == "", prompt=args.prompt, demo=args.demo
    )
