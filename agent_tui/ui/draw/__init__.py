"""Turns text, Markdown, code, tables and diffs into the lines of a screen."""
