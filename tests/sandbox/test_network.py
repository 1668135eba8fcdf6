import shutil
import socket
import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_tui.events.commands import Interrupt
from agent_tui.events.live import ChoiceAsked, Settled
from agent_tui.sandbox.proxy import read_request
from tests.support.shell import begin

pytestmark = pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")

CURL = "curl -sS --noproxy ''"  # loopback stands in for the web, so it must take the proxy


@pytest.fixture
def site(site):
    for path in ("/", "/plain?a=1", "/tunnel"):
        site.page(path, "hello")
    return site


async def sh(session, command, **options):
    return (await session.use("Bash", command=command, **options)).content


async def test_the_proxy_is_the_only_way_out(boxed, site):
    session = await boxed(network={"allowedDomains": ["127.0.0.1"]})
    assert await sh(session, f"curl -sS '{site.address}/plain?a=1'") == "hello"
    assert await sh(session, f"curl -sS --proxytunnel {site.address}/tunnel") == "hello"
    assert "Exit code 7" in await sh(session, f"curl -sS --noproxy '*' {site.address}/direct")
    assert [path for _, path in site.visits] == ["/plain?a=1", "/tunnel"]


async def test_a_new_domain_is_asked_about_once(boxed, site):
    session = await boxed()
    both = f"{CURL} {site.address} & {CURL} {site.address}; wait"
    assert await sh(session, both, answers="y") == "hellohello"
    assert await sh(session, f"{CURL} {site.address}") == "hello"
    assert [q.title for q in session.of(ChoiceAsked)] == ["Let sandboxed commands reach 127.0.0.1?"]


@pytest.mark.parametrize(("key", "lasts"), [("y", False), ("a", True)])
async def test_only_always_outlasts_the_session(boxed, site, key, lasts):
    await sh(await boxed(), f"{CURL} {site.address}", answers=key)
    later = await boxed(flags={"interactive": False})
    assert (await sh(later, f"{CURL} {site.address}") == "hello") == lasts


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({}, "the user denied 127.0.0.1"),
        ({"network": {"strictAllowlist": True}}, "not among the allowed domains"),
        ({"flags": {"mode": "dontAsk"}}, "nobody approved it"),
        ({"network": {"allowedDomains": ["*"], "deniedDomains": ["127.0.0.1"]}}, "is denied"),
        ({"permissions": {"deny": ["WebFetch(domain:127.0.0.1)"]}}, "is denied"),
    ],
)
async def test_a_refused_domain_is_explained(boxed, site, options, why):
    printed = await sh(await boxed(**options), f"{CURL} -p {site.address}", answers="n")
    assert "The sandbox blocked a connection" in printed and why in printed
    assert site.visits == []


async def test_an_allowed_name_cannot_lead_to_this_machine(boxed, site, monkeypatch):
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *a, **k: resolve("127.0.0.1", *a, **k))
    session = await boxed(permissions={"allow": ["WebFetch(domain:*.example.test)"]})
    printed = await sh(session, f"curl -sS http://www.example.test:{site.server_port}")
    assert "leads to the local address 127.0.0.1" in printed
    assert site.visits == []


async def test_the_question_is_withdrawn_with_its_command(boxed, site):
    session = await boxed()
    await begin(session, f"echo started; {CURL} {site.address}")
    asked = await session.wait_for(ChoiceAsked)
    session.send(Interrupt())
    await session.wait_for(Settled, lambda event: event.id == asked.id)
    assert site.visits == []


async def test_a_unix_socket_outside_is_out_of_reach(boxed):
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as server:
        server.bind(f"{folder}/s")
        server.listen()
        code = f"import socket as s; s.socketpair(); s.socket(s.AF_UNIX).connect('{folder}/s')"
        printed = await sh(await boxed(), f'python -S -c "{code}"')
    assert "PermissionError" in printed and "no Unix sockets" in printed


def test_a_request_goes_to_the_host_that_was_judged():
    head = b"GET http://good.test@Other.test.:81/a HTTP/1.1\r\nHost: good.test\r\nA: b\r\n\r\n"
    sent = b"GET /a HTTP/1.1\r\nHost: Other.test.:81\r\nA: b\r\nConnection: close\r\n\r\n"
    assert read_request(head) == ("other.test", 81, sent)
    assert read_request(b"CONNECT [::1]:443 HTTP/1.1\r\n\r\n") == ("::1", 443, b"")


@settings(max_examples=200, deadline=None, database=None)
@given(st.sampled_from(["GET http://", "CONNECT ", ""]), st.text("a.:/@[]%\\*#?\0\n\t 9é"))
def test_any_request_is_refused_or_names_a_plain_host(start, target):
    try:
        host, port, _ = read_request(f"{start}{target} HTTP/1.1\r\n\r\n".encode())
    except ValueError:
        return
    assert set(host) <= set("a.:9") and 0 < port < 65536
