"""What the Bash tool is made of."""
