"""Benchmarks run as the tests do: apart from the machine's settings, on loopback."""

from tests.conftest import anyio_backend, api, home, project, start

__all__ = ["anyio_backend", "api", "home", "project", "start"]
