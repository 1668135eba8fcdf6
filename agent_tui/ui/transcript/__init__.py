"""The conversation, as rows that are laid out only while they are on screen."""
