"""Confines shell commands with the operating system's sandbox."""
