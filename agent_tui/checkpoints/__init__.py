"""Earlier versions of the project's files, for undo and rewind."""
