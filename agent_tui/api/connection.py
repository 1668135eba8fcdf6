"""The one module that uses the SDK. It is slow to import, so the client loads it late."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import aclosing, contextmanager, suppress
from typing import Any
from urllib.parse import quote

import aiohttp
import httpx2
from anthropic import (
    AnthropicError,
    APIConnectionError,
    APIStatusError,
    AsyncAnthropic,
    AsyncStream,
    DefaultAioHttpClient,
    omit,
)

from agent_tui.api.errors import ApiError, from_response
from agent_tui.api.exchange import Exchange
from agent_tui.settings import credentials
from agent_tui.settings.values import ModelSpec, Settings, SettingsError

_CONNECT_SECONDS = 10
_KEEP_ALIVE_SECONDS = 120  # with the SDK's 5, each test run or approval costs a new handshake
_LINGER_SECONDS = 0.2  # for the response to end after its last event, so the connection is reused
_HANG_UP_SECONDS = 0.1
_NO_KEY = "Set ANTHROPIC_API_KEY, or start agent-tui without -p to store a key."


class Connection:
    def __init__(self, settings: Settings) -> None:
        self._idle_seconds = settings.endpoint.idle_timeout
        headers: dict[str, Any] = {
            name: omit if value is None else value
            for name, value in credentials.headers(settings).items()
        }
        found = credentials.find(settings)
        try:
            self._sdk = AsyncAnthropic(
                api_key=found.key,
                base_url=found.base_url,
                default_headers=headers,
                max_retries=0,  # we retry, so that every attempt is shown and recorded
                timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
                http_client=_http_client(_KEEP_ALIVE_SECONDS),
            )
            for name in ("api_key", "auth_token"):
                if key := getattr(self._sdk, name):
                    setattr(self._sdk, name, credentials.accepted(key))
        except SettingsError as error:
            raise ApiError(str(error), "Copy it again.") from None
        except (AnthropicError, httpx2.InvalidURL, ValueError) as error:
            remedy = "Check the credentials and ANTHROPIC_BASE_URL."
            raise ApiError(f"The API client cannot start: {error}", remedy) from None
        base = self._sdk.base_url.copy_with(userinfo=b"", query=None)
        self.url = f"{str(base).rstrip('/')}/v1/messages"
        self._has_answered = False
        self._last_ended = float("-inf")
        self._first_sdk = self._sdk

    async def stream(
        self, body: bytes, exchange: Exchange, on_chunk: Callable[[bytes], bool]
    ) -> None:
        """Post `body` and pass on each chunk. `on_chunk` says when the reply is whole."""
        clock, whole = asyncio.get_running_loop().time, False
        with self._translating(exchange):
            try:
                async with asyncio.timeout(self._idle_seconds) as silence:
                    stream = await self._sdk.post(
                        "/v1/messages",
                        content=body,
                        cast_to=object,
                        stream=True,
                        stream_cls=AsyncStream[object],
                    )
                    self._note(stream.response, exchange)
                    async with aclosing(stream.response):
                        async for chunk in stream.response.aiter_bytes():
                            whole = on_chunk(chunk)
                            patience = _LINGER_SECONDS if whole else self._idle_seconds
                            silence.reschedule(clock() + patience)
            except (TimeoutError, httpx2.TransportError, APIConnectionError) as error:
                if not exchange.status:
                    self._check_for_hang_up(error)
                if not whole:
                    raise
        self._last_ended = time.monotonic()
        if "event-stream" not in stream.response.headers.get("content-type", "event-stream"):
            remedy = "Check that ANTHROPIC_BASE_URL points at a Messages API."
            if not whole:
                raise ApiError(f"{self.url} did not answer with a stream of events.", remedy)

    async def limits(self, model: str) -> ModelSpec | None:
        """What the Models API says of `model`, often nothing. None: the server is not up yet."""
        for path in (f"/v1/models/{quote(model, safe='')}", "/v1/models"):
            with suppress(ApiError, LookupError, TypeError, AttributeError, ValueError):
                with self._translating(Exchange()):
                    found: Any = await self._sdk.get(path, cast_to=object, options={"timeout": 5})
                self._has_answered = True
                if listed := found.get("data"):
                    # A server with one model, such as llama.cpp, answers to any name.
                    found = listed[0] if len(listed) == 1 else {m["id"]: m for m in listed}[model]
                window = found.get("max_input_tokens") or found["meta"]["n_ctx"]
                return ModelSpec(int(window) or None, int(found.get("max_tokens") or 0) or None)
        return ModelSpec() if self._has_answered else None

    async def aclose(self) -> None:
        for sdk in {self._first_sdk, self._sdk}:
            await sdk.close()

    def _check_for_hang_up(self, error: Exception) -> None:
        """llama.cpp offers to keep a connection, then closes it as our next request leaves."""
        at_once = time.monotonic() - self._last_ended < _HANG_UP_SECONDS
        if at_once and self._sdk is self._first_sdk and not isinstance(error, TimeoutError):
            self._sdk = self._sdk.with_options(http_client=_http_client(0))
            problem = "The server closed the connection, so each request now gets a new one."
            raise ApiError(problem, kind="passing", retry_after=0.001)

    def _note(self, response: httpx2.Response, exchange: Exchange) -> None:
        self._has_answered = True
        exchange.status = response.status_code
        exchange.request_headers = response.request.headers.raw
        exchange.response_headers = response.headers.raw

    @contextmanager
    def _translating(self, exchange: Exchange) -> Iterator[None]:
        try:
            yield
        except APIStatusError as error:
            self._note(error.response, exchange)
            exchange.receive(error.response.content)
            raise from_response(error.status_code, error.body, error.response.headers) from None
        except TimeoutError:
            silent = f"The server was silent for {self._idle_seconds:g} s."
            raise ApiError(silent, "Try again, or raise idle_timeout.", "passing") from None
        except (APIConnectionError, httpx2.HTTPError, aiohttp.ClientError) as error:
            raise self._network_error(error) from None
        except AnthropicError as error:
            raise ApiError(f"The credentials cannot be used: {error}", _NO_KEY) from None
        except TypeError as error:
            if "authentication" not in str(error):
                raise
            raise ApiError("No API key was found.", _NO_KEY) from None

    def _network_error(self, error: BaseException) -> ApiError:
        causes = [error]
        while cause := causes[-1].__cause__ or causes[-1].__context__:
            causes.append(cause)
        detail = next(str(cause) for cause in reversed(causes) if str(cause) or cause is error)
        hopeless = (httpx2.UnsupportedProtocol, ValueError)  # a bad URL, header or certificate
        # An address that has never answered is more likely mistyped than down.
        mistyped = () if self._has_answered else (aiohttp.ClientConnectorError,)
        final = any(isinstance(cause, hopeless + mistyped) for cause in causes)
        return ApiError(
            f"The connection to {self.url} failed: {detail}",
            "Check the network, and the address in ANTHROPIC_BASE_URL or the profile.",
            "final" if final else "passing",
        )


def _http_client(keep_alive: float) -> httpx2.AsyncClient:
    """aiohttp parses a stream in C, and joins the events that arrive together."""
    return DefaultAioHttpClient(
        follow_redirects=False,  # the conversation goes only where the user said
        limits=httpx2.Limits(keepalive_expiry=keep_alive),
    )
