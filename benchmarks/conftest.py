"""Benchmarks run as the tests do: apart from the machine's settings, on loopback."""

import pytest

from benchmarks.program import Program
from tests.conftest import anyio_backend, api, home, project, start

__all__ = ["anyio_backend", "api", "home", "project", "start"]

_figures = {}  # row -> scale -> value


@pytest.fixture(params=[1, 10], ids=["usual", "tenfold"])
def scale(request):
    return request.param


@pytest.fixture(params=["screen", "headless", "python"])
def interface(request):
    return request.param


@pytest.fixture
def program(api, project, home):
    return Program(api, project, home)


@pytest.fixture
def record(scale):
    def record(row, value, unit="ms"):
        value = value * 1000 if unit == "ms" else value
        _figures.setdefault(f"{row} ({unit})", {})[scale] = f"{value:,.{int(value < 10)}f}"

    return record


def pytest_collection_modifyitems(items):
    for item in items:
        item.add_marker(pytest.mark.timeout(0))


def pytest_terminal_summary(terminalreporter):
    terminalreporter.write_line("| | Usual | Tenfold |\n|---|--:|--:|")
    for row, values in _figures.items():
        terminalreporter.write_line(f"| {row} | {values.get(1, '')} | {values.get(10, '')} |")
