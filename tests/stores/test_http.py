import asyncio
import gzip
import json
import ssl
from contextlib import aclosing

import pytest
from aiohttp import encode_basic_auth, web

from lab.process import LOOPBACK, free_address
from stores.endpoint import Endpoint
from stores.errors import BadQuery, Denied, TooLarge, Unreachable
from stores.http import MAX_PARALLEL, Reader
from tests.stores.servers import answering


def as_read(document, cut):
    return document, cut


async def read(endpoint, *, seconds=10, parse=as_read, **options):
    async with aclosing(Reader("loki", endpoint, seconds=seconds)) as reader:
        return await reader.get("api", parse, **options)


def replying(*replies, seen=None):
    """Gives each reply in turn, and then keeps giving the last."""
    seen = [] if seen is None else seen

    async def handler(request):
        seen.append(request)
        return web.Response(**replies[min(len(seen), len(replies)) - 1])

    return answering(handler)


async def test_credentials_tenant_and_sub_path_are_sent():
    seen = []
    async with replying({"text": "{}"}, seen=seen) as url:
        await read(Endpoint(f"{url}/logs/", token="abc\n", tenant="shop", grafana_org=2))
        await read(Endpoint(url, username="7", password="key"))
    bearer, basic = seen
    assert (bearer.path, bearer.headers["Authorization"]) == ("/logs/api", "Bearer abc")
    assert (bearer.headers["X-Scope-OrgID"], bearer.headers["X-Grafana-Org-Id"]) == ("shop", "2")
    assert basic.headers["Authorization"] == encode_basic_auth("7", "key")


@pytest.mark.parametrize("zipped", [False, True])
async def test_an_answer_is_cut_at_the_limit_and_its_start_is_kept(zipped):
    body = json.dumps(["line"] * 200_000).encode()
    reply = {"body": gzip.compress(body), "headers": {"Content-Encoding": "gzip"}}
    async with replying(reply if zipped else {"body": body}) as url:
        document, cut = await read(Endpoint(url), max_bytes=8000)
    assert (len(document), document[0], cut) == (1000, "line", True)


async def test_an_answer_that_trickles_for_ever_is_given_up():
    async def trickle(request):
        response = web.StreamResponse()
        await response.prepare(request)
        while request.transport and not request.transport.is_closing():
            await response.write(b" ")
            await asyncio.sleep(0.01)
        return response

    async with answering(trickle) as url:
        with pytest.raises(Unreachable, match="no answer within"):
            await read(Endpoint(url), seconds=0.1)


async def test_only_so_many_requests_run_at_once():
    running, counts, full = set(), [], asyncio.Event()

    async def hold(request):
        running.add(id(request))
        counts.append(len(running))
        if len(running) == MAX_PARALLEL:
            asyncio.get_running_loop().call_later(0.05, full.set)
        await full.wait()
        running.remove(id(request))
        return web.json_response({})

    async with answering(hold) as url, aclosing(Reader("loki", Endpoint(url))) as reader:
        await asyncio.gather(*(reader.get("api", as_read) for _ in range(20)))
    assert max(counts) == MAX_PARALLEL


@pytest.mark.parametrize(
    ("status", "body", "error", "words", "requests"),
    [
        (400, "parse error", BadQuery, "parse error", 1),
        (400, "Authentication to data source failed", Denied, "token or password", 1),
        (401, '{"message": "Expired API key"}', Denied, "Expired API key", 1),
        (404, "<html>gone</html>", Unreachable, "HTTP 404 Not Found. Check its URL", 1),
        (422, '{"error": "would load too many samples"}', TooLarge, "Ask for less", 1),
        (429, "too many outstanding requests", Unreachable, "overloaded", 1),
        (500, "Get http://u:p@10.0.0.1/x failed", Unreachable, r"Get \(address\) failed", 1),
        (502, "", Unreachable, "HTTP 502", 2),
        (503, '{"error": "query timed out"}', Unreachable, "Ask for less", 1),
        (200, "<!doctype html>", Unreachable, "a web page", 1),
    ],
)
async def test_failures_are_named_and_only_cheap_ones_retried(status, body, error, words, requests):
    seen = []
    async with replying({"status": status, "text": body}, seen=seen) as url:
        with pytest.raises(error, match=words):
            await read(Endpoint(url))
    assert len(seen) == requests


async def test_a_passing_failure_is_not_noticed():
    async with replying({"status": 503}, {"text": "[1]"}) as url:
        assert await read(Endpoint(url)) == ([1], False)


async def test_another_servers_json_is_named_as_such():
    async with replying({"text": "{}"}) as url:
        with pytest.raises(Unreachable, match="not what Loki sends"):
            await read(Endpoint(url), parse=lambda document, _: document["data"])


async def test_a_redirect_is_not_followed():
    seen = []
    async with (
        replying({"text": "{}"}, seen=seen) as elsewhere,
        replying({"status": 302, "headers": {"Location": elsewhere}}) as url,
    ):
        with pytest.raises(Unreachable, match="redirects"):
            await read(Endpoint(url, token="secret"))
    assert seen == []


async def test_mistakes_in_the_settings_are_named(tmp_path):
    closed = free_address()
    for endpoint, words in [
        (Endpoint(f"http://{closed}"), "no connection"),
        (Endpoint(closed), "URL is not valid"),
        (Endpoint(f"http://{closed}", token="“abc”"), "Copy it again"),
        (Endpoint(f"https://{closed}", ca_file=tmp_path / "absent.pem"), "CA file cannot be read"),
    ]:
        with pytest.raises((Unreachable, Denied), match=words) as raised:
            await read(endpoint)
        assert closed not in str(raised.value)


async def test_a_private_ca_is_trusted_only_when_given(tmp_path):
    ca, key = tmp_path / "ca.pem", tmp_path / "key.pem"
    openssl = await asyncio.create_subprocess_exec(
        *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=store"),
        *("-addext", f"subjectAltName=IP:{LOOPBACK}", "-keyout", key, "-out", ca),
    )
    await openssl.wait()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(ca, key)

    async def answer(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n[]")
        writer.close()

    async with await asyncio.start_server(answer, LOOPBACK, 0, ssl=context) as server:
        url = f"https://{LOOPBACK}:{server.sockets[0].getsockname()[1]}"
        assert await read(Endpoint(url, ca_file=ca)) == ([], False)
        with pytest.raises(Unreachable, match="certificate is not trusted"):
            await read(Endpoint(url))
