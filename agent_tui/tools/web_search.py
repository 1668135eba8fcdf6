"""WebSearch: the API's server-side search, in a request of its own."""

from agent_tui.api.errors import ApiError
from agent_tui.events.values import Json, Markdown, Table, Text, View
from agent_tui.permissions.access import Access
from agent_tui.system.text import counted
from agent_tui.tools.base import Call, Input, Result, Tool, ToolError
from agent_tui.tools.workspace import Workspace

_MAX_SEARCHES = 5  # each is billed
_SYSTEM = (
    "Search the web for the user's query. Report the facts that bear on it briefly, "
    "with versions and dates, and say so if the results do not answer it."
)


class WebSearchInput(Input, frozen=True):
    query: str
    allowed_domains: tuple[str, ...] = ()
    blocked_domains: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.query.strip():
            raise ValueError("`query` is empty")
        if self.allowed_domains and self.blocked_domains:
            raise ValueError("give `allowed_domains` or `blocked_domains`, not both")


class WebSearch(Tool[WebSearchInput]):
    name = "WebSearch"
    description = "Search the web. Returns findings and their sources."
    input_type = WebSearchInput
    concurrent = True

    def target(self, args: WebSearchInput, workspace: Workspace) -> str:
        return args.query

    def access(self, args: WebSearchInput, workspace: Workspace) -> Access:
        return Access(host="")

    async def preview(self, args: WebSearchInput, call: Call) -> tuple[View, ...]:
        lines = [args.query]
        if args.allowed_domains:
            lines.append(f"Only on: {', '.join(args.allowed_domains)}")
        if args.blocked_domains:
            lines.append(f"Not on: {', '.join(args.blocked_domains)}")
        return (Text("\n".join(lines)),)

    async def run(self, args: WebSearchInput, call: Call) -> Result:
        host = call.workspace.host
        search: Json = {"type": "web_search_20250305", "name": "web_search"}
        search["max_uses"] = _MAX_SEARCHES
        if args.allowed_domains:
            search["allowed_domains"] = args.allowed_domains
        if args.blocked_domains:
            search["blocked_domains"] = args.blocked_domains
        try:
            reply = await host.client.ask(
                args.query,
                model=host.settings.small_model,
                purpose="search",
                agent=call.workspace.agent,
                system=_SYSTEM,
                tools=(search,),
            )
        except ApiError as error:
            raise ToolError(f"The search failed: {error.message}") from error
        sources = _sources(reply.content)
        listed = "\n".join(f"- {title}: {url}" for url, title in sources.items())
        table = Table(("Source", "URL"), tuple((title, url) for url, title in sources.items()))
        return Result(
            f"{reply.text}\n\nSources:\n{listed or 'none'}".strip(),
            counted(len(sources), "source"),
            (Markdown(reply.text), table),
        )


def _sources(content: tuple[Json, ...]) -> dict[str, str]:
    """Titles by URL. Unless a search ran, the reply is only the model's memory, so it fails."""
    outcomes = [b.get("content") for b in content if b["type"] == "web_search_tool_result"]
    found = [outcome for outcome in outcomes if isinstance(outcome, list)]
    if not found:
        codes = [outcome.get("error_code") for outcome in outcomes if isinstance(outcome, dict)]
        cause = codes[0] if codes else "no search was run; this endpoint may not offer one"
        raise ToolError(f"The search failed: {cause}.")
    return {hit["url"]: hit.get("title") or hit["url"] for hits in found for hit in hits}
