"""What the tools that talk to web sites and MCP servers need."""
