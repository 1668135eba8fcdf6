import asyncio

from agent_tui.system.files import write_atomically
from agent_tui.system.watch import Watcher
from tests.support.config import write


async def test_every_way_of_saving_is_noticed(tmp_path):
    changes = asyncio.Queue()
    watcher = Watcher(changes.put_nowait)
    late, link = tmp_path / "not/yet/settings.json", tmp_path / "link.toml"
    link.symlink_to(target := write(tmp_path / "dotfiles/config.toml", "a"))
    watcher.add(late)
    watcher.add(link)
    try:
        for expected, save in [
            (link, lambda: write_atomically(target, b"before the watch is up")),
            (late, lambda: write(late, "made")),
            (late, lambda: write_atomically(late, b"renamed over")),
            (link, lambda: target.write_text("in place")),
            (late, late.unlink),
        ]:
            write(tmp_path / "unrelated", "x")
            save()
            assert await asyncio.wait_for(changes.get(), 30) == {expected}
    finally:
        await watcher.aclose()
