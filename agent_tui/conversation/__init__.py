"""One conversation with the model: its history, tools, limits and what it has been told."""
