"""Sends a request until it succeeds, and reports every attempt."""

import asyncio
import random
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace

from agent_tui.api.body import Request, encode_block, encode_tools
from agent_tui.api.errors import ApiError
from agent_tui.api.exchange import Chunk, Exchange, Recorder, storable
from agent_tui.api.models import Model, overlay, resolve
from agent_tui.api.reply import Reply, billed_usage, to_reply
from agent_tui.api.stream import Assembler, Decoder
from agent_tui.events.durable import INTERRUPTED, Event, RequestEnded, RequestStarted
from agent_tui.events.live import Heard, Retrying, Streamed
from agent_tui.events.values import Json, Span
from agent_tui.settings.values import ModelSpec, Settings
from agent_tui.system.imports import preload
from agent_tui.system.text import well_formed

if TYPE_CHECKING:
    from agent_tui.api.connection import Connection

SDK_MODULE = "agent_tui.api.connection"
_LONGEST_WAIT = 60
_SHOWN: dict[str, Literal["text", "thinking", "call"]] = {
    "text": "text",
    "thinking": "thinking",
    "tool_use": "call",
}


class _Unrecorded:
    def __init__(self) -> None:
        self.call_ids: set[str] = set()

    def emit(self, event: Event) -> None:
        pass

    def next_request(self) -> int:
        return 0

    def sent(self, parts: Sequence[bytes]) -> tuple[Span, ...]:
        return ()

    def received(self, chunks: Sequence[Chunk]) -> Span:
        return (0, 0)


class Client:
    def __init__(self, settings: Settings, recorder: Recorder | None = None) -> None:
        self._settings = settings
        self._recorder = recorder or _Unrecorded()
        self._connection: Connection | None = None
        self._reported: dict[str, ModelSpec] = {}
        self._models: dict[str, Model] = {}

    def update(self, settings: Settings) -> None:
        """The endpoint stays as it was once connected; models and prices follow."""
        self._settings = settings
        self._models.clear()

    def model(self, name: str) -> Model:
        if name not in self._models:
            self._models[name] = resolve(name, self._settings, self._reported)
        return self._models[name]

    async def describe(self, name: str) -> Model:
        """Like `model`, but asks the server for limits that we do not know."""
        model = self.model(name)
        is_unknown = model.spec.window is None and model.id not in self._reported
        if is_unknown and (limits := await (await self.connect()).limits(model.id)):
            self._learn(model.id, overlay(limits, model.spec))
        return self.model(name)

    async def connect(self) -> "Connection":
        if self._connection is None:
            await preload(SDK_MODULE)
            from agent_tui.api.connection import Connection

            self._connection = self._connection or Connection(self._settings)
        return self._connection

    async def aclose(self) -> None:
        if self._connection:
            await self._connection.aclose()

    async def send(self, request: Request) -> Reply:
        endpoint = self._settings.endpoint
        deadline = None
        attempt = 0
        while True:
            attempt += 1
            try:
                return await self._attempt(request, attempt)
            except ApiError as error:
                if error.window:
                    self._learn(request.model.id, replace(request.model.spec, window=error.window))
                backoff = min(endpoint.retry_delay * 2 ** min(attempt - 1, 20), _LONGEST_WAIT)
                wait = error.retry_after or backoff * random.uniform(0.75, 1)
                deadline = deadline or time.monotonic() + endpoint.retry_for
                if error.kind != "passing" or time.monotonic() + wait > deadline:
                    raise
                until = time.time() + wait
                self._recorder.emit(Retrying(error.message, attempt, until, agent=request.agent))
                await asyncio.sleep(wait)

    async def ask(
        self,
        prompt: str,
        *,
        model: str,
        purpose: str,
        agent: str = "",
        system: str = "",
        tools: Sequence[Json] = (),
        schema: Json | None = None,
        max_tokens: int = 4096,
    ) -> Reply:
        """One question outside any conversation. `schema` binds only models that support it."""
        chosen = await self.describe(model)
        options: Json = {}
        if chosen.spec.thinking:
            if schema:
                options["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
            if chosen.id.startswith("claude-haiku"):  # the others cannot turn it off
                options["thinking"] = {"type": "disabled"}
        block = encode_block({"type": "text", "text": well_formed(prompt)}, "user", None)
        limit = min(max_tokens, chosen.reply_tokens)
        request = Request(chosen, system, encode_tools(tools), [block], limit, purpose, agent)
        return await self.send(replace(request, options=options))

    async def check(self, model: str) -> None:
        """Raises unless the URL, the credentials and the model work. It costs a few tokens."""
        block = encode_block({"type": "text", "text": "Say ok."}, "user", None)
        await self._attempt(Request(self.model(model), "", b"", [block], 16, options={}), 1)

    def _learn(self, id: str, limits: ModelSpec) -> None:
        self._reported[id] = ModelSpec(limits.window, limits.max_output)
        self._models.clear()

    async def _attempt(self, request: Request, attempt: int) -> Reply:
        connection, recorder, agent = await self.connect(), self._recorder, request.agent
        number, parts = recorder.next_request(), request.parts()
        spans = recorder.sent(parts)
        recorder.emit(
            RequestStarted(
                number,
                request.purpose,
                request.model.id,
                connection.url,
                spans,
                attempt,
                agent=agent,
            )
        )
        exchange, decoder, assembler = Exchange(), Decoder(), Assembler()

        def on_chunk(chunk: bytes) -> bool:
            exchange.receive(chunk)
            fresh: dict[int, list[str]] = {}
            for event in decoder.feed(chunk):
                if delta := assembler.add(event):
                    fresh.setdefault(delta[0], []).append(delta[1])
            if fresh and exchange.first_token is None:
                exchange.first_token = exchange.seconds
            if fresh and request.purpose != "round":
                recorder.emit(Heard(number, agent=agent))
                return assembler.stopped
            for index, pieces in fresh.items():
                if (kind := _SHOWN.get(assembler.blocks[index]["type"])) and any(pieces):
                    recorder.emit(Streamed(number, index, kind, "".join(pieces), agent=agent))
            return assembler.stopped

        failure = INTERRUPTED
        try:
            await connection.stream(b"".join(parts), exchange, on_chunk)
            reply = to_reply(assembler, number, recorder.call_ids)
            failure = ""
            return reply
        except ApiError as error:
            failure = error.message
            raise
        finally:
            usage = billed_usage(assembler.message)
            ended = RequestEnded(
                number,
                exchange.status,
                exchange.seconds,
                exchange.first_token,
                storable(exchange.request_headers),
                storable(exchange.response_headers),
                recorder.received(exchange.finish()),
                usage,
                request.model.cost(usage) if usage.prompt or not failure else 0,
                failure,
                agent=agent,
            )
            recorder.emit(ended)
