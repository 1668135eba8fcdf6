import asyncio
import codecs

import pytest
from textual.color import Color

from agent_tui.ui import themes
from tests.support.transcript import TranscriptApp, trouble, work

SHIPPED = ["colorblind", "dark", "high-contrast", "light", "terminal"]
OWN = '# Café au lait, très doux\nbase = "light"\n[colors]\naccent = "#123456"\n'


def save(content, name="mine"):
    themes.user_folder().mkdir(parents=True, exist_ok=True)
    (themes.user_folder() / f"{name}.toml").write_bytes(content)


def luminance(color):
    parts = Color.parse(color).normalized
    linear = [p / 12.92 if p <= 0.04045 else ((p + 0.055) / 1.055) ** 2.4 for p in parts]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05


def styles(app):
    return {s.style for strip in app.screen._compositor.render_strips() for s in strip if s.style}


def test_every_shipped_theme_names_every_colour():
    assert themes.names() == SHIPPED
    for name in SHIPPED:
        assert themes.colors(themes.load(name)).keys() >= themes.colors(themes.load("dark")).keys()


@pytest.mark.parametrize(
    ("name", "least"), [("dark", 4.5), ("light", 4.5), ("colorblind", 4.5), ("high-contrast", 7)]
)
def test_text_stands_out_from_its_background(name, least):
    colors = themes.colors(themes.load(name))
    inks = "foreground muted accent success warning error code keyword string number comment"
    pairs = [(ink, ground) for ink in inks.split() for ground in ("background", "surface")]
    pairs += [("foreground", g) for g in ("selection", "match", "added-word", "removed-word")]
    for pair in pairs:
        darker, lighter = sorted(luminance(colors[key]) for key in pair)
        assert lighter / darker >= least, pair


@pytest.mark.parametrize(
    "content",
    [
        OWN.encode(),
        codecs.BOM_UTF8 + OWN.replace("\n", "\r\n").encode(),
        OWN.encode("utf-16"),
        OWN.encode("cp1252"),
    ],
    ids=["clean", "bom-crlf", "utf-16", "windows-1252"],
)
def test_a_users_theme_changes_only_what_it_names(content):
    save(content)
    theme = themes.load("mine")
    assert themes.names() == [*SHIPPED, "mine"]
    assert (theme.accent, theme.dark) == ("#123456", False)
    assert theme.background == themes.load("light").background


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"[colors\n", "line 1"),
        (b'[colors]\naccent = "blurple"\n', "blurple"),
        (b'[colors]\nacent = "red"\n', "acent"),
        (b'base = "nord"\n', "nord"),
        (b"dark = 3\n", "dark"),
    ],
)
def test_a_broken_theme_names_its_file_and_fault(content, cause):
    save(content)
    with pytest.raises(themes.ThemeError, match=rf"mine\.toml.*{cause}"):
        themes.load("mine")


async def test_saving_a_users_theme_repaints_the_screen():
    save(OWN.encode())
    app = TranscriptApp(work(), "mine")
    async with app.run_test() as pilot, asyncio.timeout(30):
        changed = asyncio.Event()
        app.theme_changed_signal.subscribe(app.screen, lambda _: changed.set())
        app.run_worker(themes.reload_on_save(app))
        await pilot.pause()
        save(OWN.replace("#123456", "#654321").encode())
        await changed.wait()
        await pilot.pause()
        assert "#654321" in {style.color.name for style in styles(app) if style.color}


async def test_no_color_leaves_only_the_terminals_own_two_colours(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    app = TranscriptApp([*work(), *trouble()])
    async with app.run_test(size=(80, 50)):
        used = {color for style in styles(app) for color in (style.color, style.bgcolor) if color}
        assert {color.name for color in used} == {"default"}
        assert all(row in app.text for row in ("✓ Edit", "⊘ Bash", "✗ Bash", "● Bash"))


async def test_a_first_theme_made_after_launch_reloads_too(launch):
    user = await launch()
    save(OWN.encode())
    await user.say("/theme mine")
    save(OWN.replace("#123456", "#654321").encode())
    await user.until(lambda: user.app.current_theme.accent == "#654321")
