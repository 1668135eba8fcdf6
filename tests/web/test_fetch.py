import gzip
import ssl
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from agent_tui.events.durable import CallFinished, RequestStarted
from agent_tui.events.live import ApprovalAsked
from agent_tui.events.values import Markdown, Text
from agent_tui.tools import web_fetch
from agent_tui.tools.servers.web import MAX_BYTES, refusal
from tests.support.script import Reply, call


async def fetch(session, url, **more):
    return await session.use("WebFetch", url=url, prompt="What is it?", **more)


async def test_a_page_arrives_as_markdown(session, site):
    html = (
        "<script>track()</script><h1>Guide</h1><p>See <a href='/api'>the API</a>."
        "<img alt='logo' src='data:image/png;base64,AAAA'></p><pre><code>x &lt; 1</code></pre>"
    )
    url = site.page("/guide", html)
    fetched = await fetch(session, url)
    markdown = f"# Guide\n\nSee [the API]({site.url('/api')}). logo\n\n```\nx < 1\n```\n"
    assert fetched.content == markdown
    assert fetched.views == (Text(url), Markdown(markdown))


async def test_approval_is_by_domain(start, site):
    session = await start()
    url = site.page("/", "hello", content_type="text/plain")
    await fetch(session, url, answers=["a"])
    assert (await fetch(session, url.upper())).content == "hello"
    assert (await fetch(session, site.url(host="other.localhost"), answers=["n"])).state == "denied"

    first, second = session.of(ApprovalAsked)
    assert first.views == (Text(f"GET {url}\nLooking for: What is it?"),)
    assert first.verdict.suggestions == ("WebFetch(domain:docs.localhost)",)
    assert second.verdict.suggestions == ("WebFetch(domain:other.localhost)",)
    assert len(site.visits) == 2


async def test_a_public_name_that_leads_to_a_private_address_is_refused(session, site):
    site.page("/", "secret")
    refused = await fetch(session, site.url(host="docs.example.test"))
    assert refused.state == "failed"
    assert "docs.example.test resolves to the private address 127.0.0.1" in refused.content
    assert site.visits == []


async def test_the_name_is_resolved_once_so_it_cannot_be_rebound(session, site, lookups):
    site.page("/new", "moved in", content_type="text/plain")
    assert (await fetch(session, site.page("/old", status=302, location="/new"))).state == "ok"
    assert lookups == ["docs.localhost"]
    host = f"docs.localhost:{site.server_port}"
    assert site.visits == [(host, "/old"), (host, "/new")]


async def test_https_checks_the_certificate_against_the_name(session, site, tmp_path, monkeypatch):
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=test")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(days=1))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("docs.localhost")]), False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (bundle := tmp_path / "site.pem").write_bytes(certificate.public_bytes(pem) + secret)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(bundle)
    site.tls = context
    monkeypatch.setenv("SSL_CERT_FILE", str(bundle))
    site.page("/", "safe", content_type="text/plain")

    assert (await fetch(session, site.url(scheme="https"))).content == "safe"
    impostor = await fetch(session, site.url(host="other.localhost", scheme="https"))
    assert "CERTIFICATE_VERIFY_FAILED" in impostor.content


@pytest.mark.parametrize("place", ["http://other.localhost:{}/", "http://docs.localhost:1/"])
async def test_a_redirect_to_another_site_is_reported_not_followed(session, site, place):
    place = place.format(site.server_port)
    moved = await fetch(session, site.page("/old", status=301, location=place))
    assert f"redirects to {place}" in moved.content
    assert len(site.visits) == 1


async def test_failures_name_their_cause(session, site):
    bomb = gzip.compress(bytes(MAX_BYTES + 1), 1)
    causes = {
        site.page("/loop", status=302, location="/loop"): "redirects more than 10 times",
        site.page("/lost", status=302, location="http://a:port/"): "could not be fetched",
        site.page("/gone", "Try /v2", 404, content_type="text/plain"): "404 Not Found.\n\nTry /v2",
        site.page("/huge", None, content_length=str(2**31)): "larger than the limit of 10 MB",
        site.page("/bomb", bomb, content_encoding="gzip"): "larger than the limit of 10 MB",
        site.page("/corrupt", "plain", content_encoding="gzip"): "could not be fetched",
        site.url(host="unknown.localhost"): "was not found",
        site.url(host="docs.localhost@other.localhost"): "user name or password",
        "file:///README.md": "starts with https:// or http://",
        "http://[::1": "not valid",
    }
    for url, cause in causes.items():
        failed = await fetch(session, url)
        assert (failed.state, cause in failed.content) == ("failed", True), failed.content


async def test_a_page_that_never_ends_times_out(session, site, monkeypatch):
    monkeypatch.setattr(web_fetch, "TIMEOUT", 0.05)
    assert "did not arrive within" in (await fetch(session, site.page("/", None))).content


@pytest.mark.parametrize(
    ("text", "encoding", "declared"),
    [
        ("日本語", "shift_jis", "; charset=Shift_JIS"),
        ("café", "cp1252", ""),
        ("café", "utf-16", ""),
        ("café", "utf-8-sig", "; charset=utf-8"),
        ("café", "utf-8", "; charset=nonsense"),
        ("café", "utf-8", "; charset=hex"),
    ],
)
async def test_text_is_decoded(session, site, text, encoding, declared):
    url = site.page("/", text.encode(encoding), content_type=f"text/plain{declared}")
    assert (await fetch(session, url)).content == text


async def test_html_may_name_its_encoding_and_keep_its_text_in_a_form(session, site):
    html = '<meta charset="shift_jis"><body><form><p>日本語</p></form></body>'
    assert (await fetch(session, site.page("/", html.encode("shift_jis")))).content == "日本語\n"


async def test_a_file_that_is_not_text_is_saved_for_read(session, site):
    fetched = await fetch(session, site.page("/a", b"%PDF-1.4", content_type="application/pdf"))
    path = Path(fetched.content.partition(" saved as ")[2])
    assert (path.suffix, path.read_bytes()) == (".pdf", b"%PDF-1.4")


async def test_a_long_page_is_searched_by_the_small_model_and_kept_whole(session, site, api):
    text = "filler\n" * 5000 + "The port is 8443.\n" + "filler\n" * 5000
    url = site.page("/", text, content_type="text/plain")
    asking = call("WebFetch", url=url, prompt="Which port?")
    await session.say("look it up", asking, Reply(text="It is 8443."), Reply(text="Done."))

    assert [each.purpose for each in session.of(RequestStarted)] == ["round", "fetch", "round"]
    assert "The port is 8443." in api.bodies[1]["messages"][0]["content"][0]["text"]
    assert "It is 8443." in session.of(CallFinished)[0].content
    [spilled] = session.log.output_folder.iterdir()
    assert text in spilled.read_text()


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "100.64.0.1", "0.0.0.0"),
        *("169.254.1.1", "224.0.0.1", "255.255.255.255", "::1", "::", "fd00::1", "fe80::1%eth0"),
        *("::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "::10.0.0.1", "fec0::1"),
    ],
)
def test_a_public_name_may_not_lead_to(address):
    assert refusal("docs.example.test", address)


@pytest.mark.parametrize(
    ("host", "address", "allowed"),
    [
        ("docs.example.test", "93.184.215.14", True),
        ("docs.example.test", "2606:2800:21f::1", True),
        ("docs.example.test", "64:ff9b::5db8:d70e", True),
        ("localhost", "::1", True),
        ("wiki.internal", "10.0.0.5", True),
        ("192.168.1.1", "192.168.1.1", True),
        ("2130706433", "127.0.0.1", False),
        ("notlocalhost", "127.0.0.1", False),
        ("localhost.example.test", "127.0.0.1", False),
        ("wiki.internal", "169.254.1.1", False),
        ("169.254.1.1", "169.254.1.1", False),
    ],
)
def test_only_a_plainly_local_host_may_be_private(host, address, allowed):
    assert (refusal(host, address) is None) == allowed
