"""The way of a tool call: validate, PreToolUse hooks, rules, the user, run, PostToolUse hooks."""
