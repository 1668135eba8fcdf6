"""Why a request failed, whether to try again, and what the user can do."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from agent_tui.system.secrets import redact
from agent_tui.system.text import well_formed

Kind = Literal["passing", "overflow", "thinking", "final"]

_OVERFLOW = re.compile(
    r"prompt is too long|exceeds? the available context|exceed context limit|context.length", re.I
)
_THINKING = re.compile(r"bound to a different conversation|Invalid `signature`|cannot be modified")
_PASSING_TYPES = {"overloaded_error", "api_error", "rate_limit_error", "timeout_error"}
_CATEGORIES = {
    "rate_limit_error": "rate_limit",
    "authentication_error": "authentication_failed",
    "billing_error": "billing_error",
    "invalid_request_error": "invalid_request",
    "overloaded_error": "server_error",
    "api_error": "server_error",
}
_REMEDIES = {
    400: "/raw shows the request. /context can drop a block that the server refuses.",
    401: "The API key was not accepted. Check ANTHROPIC_API_KEY, or the key that you stored.",
    402: "Check the account's billing and credit.",
    403: "This key may not use that model or feature. Choose another with /model.",
    404: "No Messages API answers at this URL. Check ANTHROPIC_BASE_URL; leave out its /v1.",
    413: "Use /compact, or drop large blocks in /context.",
}
_NO_SUCH_MODEL = "The server has no such model. Choose another with /model or --model."


@dataclass(eq=False)
class ApiError(Exception):
    message: str
    remedy: str = ""
    kind: Kind = "final"  # "passing" errors are retried
    type: str = ""  # the API's name for it
    retry_after: float | None = None
    window: int | None = None  # the limit that an overflow names

    def __post_init__(self) -> None:
        self.message = well_formed(redact(self.message))

    @property
    def category(self) -> str:
        """Claude Code's name for it, which the matchers of StopFailure hooks test."""
        return _CATEGORIES.get(self.type, "unknown")

    def __str__(self) -> str:
        return self.message


def from_response(status: int, body: Any, headers: Mapping[str, str]) -> ApiError:
    """For an error status, or for an `error` event inside a stream whose status was 200."""
    detail = body.get("error", body) if isinstance(body, dict) else body
    detail = detail if isinstance(detail, dict) else {"message": detail}
    text, type = str(detail.get("message") or "no details")[:2000], str(detail.get("type") or "")
    error = ApiError(f"{type or 'Error'}: {text}" if status == 200 else f"HTTP {status}: {text}")
    error.type, error.remedy = type, _REMEDIES.get(status, "")
    if status == 404 and "model" in text.lower():
        error.remedy = _NO_SUCH_MODEL
    if 300 <= status < 400:
        error.remedy = f"The server redirects to {headers.get('location')}. Use that address."
    elif "enforced_spend_limit_reached" in str(detail.get("details")):
        error.remedy = "The account has reached its spending limit. Raise it, or wait."
    elif _is_overflow(status, type, text):
        error.kind, error.remedy = "overflow", _REMEDIES[413]
        if named := re.search(r"> (\d+) maximum|context size \((\d+) tokens", text):
            error.window = int(named[1] or named[2]) or None
    elif _is_passing(status, type, headers):
        error.kind, error.retry_after = "passing", _retry_after(headers)
        error.remedy = "The server kept failing. Try again later."
        if error.retry_after:
            error.remedy = f"The server asks for a wait of {error.retry_after:,.0f} s."
    elif _THINKING.search(text):
        error.kind = "thinking"
    return error


def _is_overflow(status: int, type: str, text: str) -> bool:
    """Some local servers and gateways report it as a 500, which no retry would cure."""
    if type == "exceed_context_size_error" or status == 413:
        return True
    return status != 429 and bool(_OVERFLOW.search(text))


def _is_passing(status: int, type: str, headers: Mapping[str, str]) -> bool:
    if status == 200:
        return type in _PASSING_TYPES or not type.endswith("_error")
    if (advice := headers.get("x-should-retry")) in ("true", "false"):
        return advice == "true"
    return status in (408, 409, 429) or status >= 500


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            return max(0, float(headers[name]) * unit)
    return None
