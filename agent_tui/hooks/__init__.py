"""The user's own code and policies, run at points in a session's life."""
