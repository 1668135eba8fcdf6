import importlib
import subprocess
import sys

import pytest

from agent_tui.system.lazy import LazyFinder
from tests.support.driver import write

INDEX = """
from . import plain
from .first import One as One, Renamed as Other
from .second import (
    OneMore,
    Renamed as Renamed,
)
from .starred import *
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    files = {
        "__init__": INDEX,
        "plain": "",
        "first": "One, Renamed = 1, 'first'",
        "second": "OneMore, Renamed = 2, 'second'",
        "starred": "Starred = 3",
    }
    for name, text in files.items():
        write(tmp_path / "index" / f"{name}.py", text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meta_path", [LazyFinder("index"), *sys.meta_path])
    yield importlib.import_module("index")
    for name in ("index", *loaded()):
        del sys.modules[name]


def loaded():
    return {name for name in sys.modules if name.startswith("index.")}


def test_a_name_loads_only_the_module_that_it_comes_from(package):
    assert loaded() == set()
    assert (package.Renamed, package.OneMore, loaded()) == ("second", 2, {"index.second"})
    from index import One, plain

    assert (One, plain.__name__) == (1, "index.plain")
    assert "index.starred" not in loaded()


def test_any_other_name_is_as_the_package_makes_it(package):
    assert (package.Other, package.Starred, package.Renamed) == ("first", 3, "second")
    assert not hasattr(package, "Missing")


def test_the_program_leaves_most_of_the_sdk_unloaded():
    script = (
        "import sys; from agent_tui.system.imports import tune_process; tune_process();"
        "import agent_tui.api.connection, anthropic;"
        "print(anthropic.AsyncAnthropic().base_url.host, 'anthropic.lib.streaming' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [
        b"127.0.0.1",
        b"False",
    ]
