"""A full-screen terminal coding agent with nothing hidden."""

__version__ = "0.1.0"
