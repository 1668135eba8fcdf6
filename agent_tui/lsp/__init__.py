"""Clients of language servers."""
