"""Both clients against their stand-ins, at the hosts' limits."""

from contextlib import aclosing

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from lab.code.git import GitRepository, NewCommit
from lab.code.github import GitHubStandIn
from lab.code.gitlab import GitLabStandIn
from lab.loopback import serve
from lab.programs import program
from stores.code.github import api_url
from stores.code.site import Site
from stores.endpoint import Endpoint
from stores.errors import Denied, StoreError, Unreachable

NAME = "acme/code"
SITE = Site("https://git.example.com/lab", ["acme/pay", "shop/*"])


@pytest.fixture(scope="module")
async def git(tmp_path_factory):
    repository = GitRepository(await program("git"), tmp_path_factory.mktemp("git") / "code")
    commits = [
        NewCommit("Start", {"a.py": "a = 1\n"}, tag="pay/v1"),
        *(NewCommit(f"Step {n}", {"b.py": f"b = {n}\n"}) for n in range(260)),
        NewCommit("Generate", {"big.py": "x = 1\n" * 40_000}, pull_request=7),
        NewCommit("Vendor", {f"v/{n}.py": "" if n else "v\n" for n in range(1001)}, tag="v2"),
    ]
    repository.write(commits, end=1_700_000_000)
    return repository


@pytest.fixture(params=[GitHubStandIn, GitLabStandIn])
async def server(request, git):
    async with request.param({NAME: git}).serving() as serving:
        yield serving


@pytest.fixture
async def host(server):
    async with aclosing(server.client()) as client:
        yield client


async def test_every_commit_is_read_and_what_the_host_cut_is_marked(host, git):
    found = await host.compare(NAME, git.shas[0], git.shas[-1])
    touching = await host.touching(NAME, git.shas[-1], "b.py", since=0)
    [large] = (await host.diff(NAME, git.shas[-2])).items

    assert [commit.sha for commit in found.commits.items] == git.shas[1:]
    assert (found.commits.is_whole, found.files.is_whole) == (True, False)
    assert set(touching.items) == set(git.shas[1:-2])
    assert large.patch is None
    assert (await host.pull_request(NAME, git.shas[-2])).name in ("#7", "!7")


async def test_a_tag_or_an_id_is_found_but_a_branch_is_not(host, git):
    assert (await host.tagged(NAME, "pay/v1")).sha == git.shas[0]
    assert (await host.commit(NAME, git.shas[5][:7])).title == "Step 4"
    assert await host.tagged(NAME, "main") is None
    assert await host.commit(NAME, "0123abc") is None


async def test_a_repository_that_is_not_listed_is_never_asked_for(host, server):
    for name in ("acme/other", "acme/code/../other"):
        with pytest.raises(Denied):
            await host.check(name)
    assert server.requests == []


async def test_a_bad_or_missing_token_is_named(server):
    async with aclosing(server.client("expired")) as wrong, aclosing(server.client("")) as none:
        with pytest.raises(Denied, match="token"):
            await wrong.check_token()
        with pytest.raises(StoreError, match="that the token may read it"):
            await none.tagged(NAME, "v2")


async def test_nothing_is_sent_until_the_rate_limit_has_passed(host, server):
    server.remaining = 0
    for _ in range(2):
        with pytest.raises(Unreachable, match="rate limit is used up for 30 min"):
            await host.check(NAME)
    assert len(server.requests) == 1


async def test_a_redirect_is_not_followed(server):
    async def moved(request):
        raise web.HTTPMovedPermanently(f"{server.url}{request.raw_path}")

    app = web.Application()
    app.router.add_get("/{path:.*}", moved)
    async with serve(app) as url:
        client = server.client_type(Endpoint(url, "token"), Site(url, [NAME]))
        async with aclosing(client):
            with pytest.raises(Unreachable, match="redirects"):
                await client.check(NAME)
    assert server.requests == []


def test_where_each_kind_of_github_has_its_api():
    assert api_url("https://github.com") == "https://api.github.com"
    assert api_url("https://acme.ghe.com") == "https://api.acme.ghe.com"
    assert api_url("https://git.example.com") == "https://git.example.com/api/v3"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("acme/pay", "acme/pay"),
        ("https://git.example.com/lab/Acme/Pay.git", "Acme/Pay"),
        ("git@git.example.com:shop/team/cart.git", "shop/team/cart"),
        ("url:https://git.example.com/lab/shop/cart/-/tree/main/", "shop/cart"),
        ("https://other.example.com/lab/acme/pay", None),
        ("https://git.example.com@other.example.com/acme/pay", None),
        ("shop/../bank/vault", None),
        ("bank/vault", None),
    ],
)
def test_an_address_only_chooses_among_the_listed_repositories(text, name):
    assert SITE.repository_in(text) == name


@given(st.text("shop/.%?#@:\\\n a", max_size=12))
def test_no_text_gives_a_name_that_leaves_its_path(text):
    name = SITE.repository_in(f"shop/{text}") or "shop/x"
    assert not set(name) & set("%?#@:\\\n ")
    assert not {"", ".", ".."} & set(name.split("/"))
