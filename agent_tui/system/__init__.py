"""Child processes, text and safe file writes."""
