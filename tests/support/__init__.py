"""A strict scripted model on loopback, and ways to drive a session against it."""
