"""An MCP server with twenty tools."""

from mcp.server.mcpserver import MCPServer

server = MCPServer("benchmark")


def echo(text: str) -> str:
    """Return the text as it is."""
    return text


for number in range(20):
    server.tool(name=f"echo_{number}")(echo)

server.run()
