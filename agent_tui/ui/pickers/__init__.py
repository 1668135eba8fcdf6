"""Searchable lists with a preview: sessions, models, themes, commands, points to rewind to."""
