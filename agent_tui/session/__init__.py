"""What a session stores: its log, the history folded from it, and the bytes on the wire."""
