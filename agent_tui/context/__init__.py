"""What fills the model's window: instructions, accounting, spilled results, compaction."""
