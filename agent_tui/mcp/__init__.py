"""Clients of Model Context Protocol servers."""
