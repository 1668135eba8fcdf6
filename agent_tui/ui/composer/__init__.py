"""The prompt: its text, history, completions and widget."""
