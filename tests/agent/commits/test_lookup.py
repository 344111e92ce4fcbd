"""Releases in real git repositories: which commits they are, and which one comes first."""

import difflib
import itertools
from contextlib import AsyncExitStack, aclosing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.commits.clues import FaultClues, Frame, clues_in
from agent.commits.lookup import ServiceRelease, look_up
from agent.commits.origins import Build, Repository, repository_of
from agent.commits.patches import edits_in, line_before
from agent.commits.paths import source_of
from agent.detect.stack_traces import parse_stack_trace
from agent.report.commits import commits_event
from agent.tools.commits import diff_reading
from agent.topology.config import ServiceEntry
from bot.render.links import Links
from bot.slack.blocks import prose_message
from lab.code.git import GitRepository, NewCommit
from lab.code.github import GitHubStandIn
from lab.programs import program
from stores.errors import BadQuery
from stores.sources import Sources
from stores.types.telemetry import Window

NAME = "acme/code"
WINDOW = Window(0, 1)
TRACES = Path(__file__).parents[2] / "recorded" / "stack-traces"


def source(header=0, quote="'", **changed):
    """Sixty numbered lines, below `header` comments. `l30="x"` gives line 30 another value."""
    lines = (f"v{n} = {quote}{changed.get(f'l{n}', n)}{quote}\n" for n in range(1, 61))
    return "# note\n" * header + "".join(lines)


def raised_at(path, line):
    frame = f'  File "{path}", line {line}, in total'
    return clues_in([f"Traceback (most recent call last):\n{frame}\nValueError: no"])


@pytest.fixture
async def served(tmp_path):
    """`await served(*commits)`: the stand-in, and the repository as the bot reads it."""
    numbers = itertools.count()
    async with AsyncExitStack() as stack:

        async def start(*commits, folders=(), is_confined=False):
            git = GitRepository(await program("git"), tmp_path / str(next(numbers)))
            git.write(commits, end=1_700_000_000)
            server = await stack.enter_async_context(GitHubStandIn({NAME: git}).serving())
            host = await stack.enter_async_context(aclosing(server.client()))
            return server, Repository(host, NAME, folders, is_confined)

        yield start


async def message(repository, clues=None, before=None, after=None):
    release = ServiceRelease("pay", repository, before or Build("1"), after or Build("2"))
    return commits_event(await look_up(release, clues or FaultClues()), WINDOW, lambda _: "e1")


def accused(event):
    return [each.title for each in event.commits if each.reason]


async def test_the_line_is_followed_through_a_rename_a_reformat_and_other_edits(served):
    server, repository = await served(
        NewCommit("Start", {"pay/a.py": source(), "admin/cart.py": source()}, tag="v1"),
        NewCommit("Guilty", {"pay/a.py": source(l30="x")}, pull_request=5, is_merged=True),
        NewCommit("Far away", {"pay/a.py": source(l30="x", l55="y")}),
        NewCommit("Rename", {"pay/a.py": None, "pay/cart.py": source(l30="x", l55="y")}),
        NewCommit("Format", {"pay/cart.py": source(25, '"', l30="x", l55="y")}),
        *(NewCommit(f"Other {n}", {"other.py": f"{n}\n"}) for n in range(20)),
        NewCommit("Same name", {"admin/cart.py": source(l55="z")}, tag="v2"),
    )

    event = await message(repository, raised_at("/usr/src/app/pay/cart.py", 55))

    assert accused(event) == ["Guilty", "Far away"]
    assert event.commits[0].pull_request == "#5"
    assert (
        event.commits[0].reason
        == "It changes line 55 of `pay/cart.py`, which is in the stack trace."
    )
    assert len(server.requests) < 30


async def test_code_in_another_file_is_tied_only_if_the_failing_line_uses_it(served):
    cart = "from .limits import SHARE, tax\n\ndef total(n):\n    return tax(n) / SHARE\n"
    limits = "SHARE = {}\nPAGE = {}\n\ndef tax(n):\n    return n * {}\n"
    _, repository = await served(
        NewCommit(
            "Start", {"shop/cart.py": cart, "shop/limits.py": limits.format(1, 1, 1)}, tag="v1"
        ),
        NewCommit("Constant", {"shop/limits.py": limits.format(0, 1, 1)}),
        NewCommit("Function", {"shop/limits.py": limits.format(0, 1, 2)}),
        NewCommit("Unused", {"shop/limits.py": limits.format(0, 2, 2)}),
        NewCommit("Not imported", {"admin/limits.py": limits}, tag="v2"),
    )

    event = await message(repository, raised_at("/app/shop/cart.py", 4))

    assert sorted(accused(event)) == ["Constant", "Function"]


async def test_renaming_a_function_counts_for_less_than_changing_what_it_returns(served):
    cart = "def {0}(n):\n    return n * {1}\n\n\ndef total(n):\n    return 1 / {0}(n)\n".format
    _, repository = await served(
        NewCommit("Start", {"cart.py": cart("tax", 1)}, tag="v1"),
        NewCommit("Guilty", {"cart.py": cart("tax", 0)}),
        NewCommit("Rename", {"cart.py": cart("vat", 0)}, tag="v2"),
    )
    assert accused(await message(repository, raised_at("/app/cart.py", 6))) == ["Guilty", "Rename"]


async def test_indenting_a_line_of_python_is_a_change_and_wrapping_it_is_not(served):
    text = "def total(rows):\n    for row in rows:\n        add(row)\n{}\n".format
    _, repository = await served(
        NewCommit("Start", {"a.py": text("    close(rows)")}, tag="v1"),
        NewCommit("Indent", {"a.py": text("        close(rows)")}),
        NewCommit("Wrap", {"a.py": text("        close(\n            rows,\n        )")}, tag="v2"),
    )
    assert accused(await message(repository, raised_at("/app/a.py", 4))) == ["Indent"]


async def test_a_confined_channel_does_not_see_what_a_file_was_before_it_moved_in(served):
    server, repository = await served(
        NewCommit("Start", {"bank/x.py": source(l1="combination")}),
        NewCommit("Move", {"bank/x.py": None, "pay/x.py": source()}),
        folders=("pay",),
        is_confined=True,
    )
    text = (await diff_reading(repository, server.repositories[NAME].shas[1], "", WINDOW)).text
    assert ("pay/x.py" in text, "bank" in text, "combination" in text) == (True, False, False)


async def test_a_route_ties_its_code_and_with_no_tie_none_is_accused(served):
    handler = '@app.post("/orders/<int:id>/refund")\ndef refund(id):\n    return {}\n'
    _, repository = await served(
        NewCommit("Start", {"web.py": handler, "db.py": source()}, tag="v1"),
        NewCommit("Refund", {"web.py": handler.replace("{}", "pay(id)")}),
        NewCommit("Test it", {"tests/test_refund.py": handler, "tests/db.py": "x\n"}, tag="v2"),
    )

    by_route = await message(repository, FaultClues(routes=("POST /api/orders/{id}/refund",)))
    untied = await message(repository, raised_at("/app/db.py", 1))

    assert accused(by_route) == ["Refund"]
    assert accused(untied) == []
    assert "nothing that ties one to the fault" in untied.text


async def test_a_rollback_and_a_release_from_another_branch_take_commits_out(served):
    _, repository = await served(
        NewCommit("Start", {"a.py": source()}, tag="v0"),
        NewCommit("Hotfix", {"a.py": source(l9="safe")}),
        NewCommit("On both", {"a.py": source(l9="safe", l40="c")}, tag="v1", authored=9),
        NewCommit("Hotfix", {"b.py": "b\n"}, after="v0"),
        NewCommit("On both", {"a.py": source(l40="c")}, tag="v2", authored=9),
    )

    diverged = await message(repository, raised_at("/app/a.py", 9))
    back = await message(repository, after=Build("0"))

    assert "adds 1 commit and takes out 1 commit" in diverged.text
    assert (accused(diverged), diverged.commits[0].is_removed) == (["Hotfix"], True)
    assert "pay 1 → 0 takes out 2 commits" in back.text


async def test_a_monorepo_lists_the_services_commits_and_a_confined_channel_sees_no_others(served):
    commits = (
        NewCommit("Start", {"pay/src/main.py": source(), "libs/money/add.py": source()}, tag="v1"),
        NewCommit("Own", {"pay/x.py": "x\n", "bank/vault.py": "combination\n"}),
        NewCommit("Shared", {"libs/money/add.py": source(l3="x")}),
        NewCommit("Theirs", {"bank/src/main.py": source()}, tag="v2"),
    )
    server, whole = await served(*commits, folders=("pay",))
    _, confined = await served(*commits, folders=("pay",), is_confined=True)
    clues = FaultClues((Frame("/app/money/add.py", 3), Frame("/app/src/main.py", 3)))
    shas = server.repositories[NAME].shas

    assert [c.title for c in (await message(whole, clues)).commits] == ["Shared", "Own"]
    assert [c.title for c in (await message(confined, clues)).commits] == ["Own"]
    assert "and has 2 commits elsewhere" in (await message(whole)).text
    assert "and has commits elsewhere" in (await message(confined)).text
    assert "vault" not in (await diff_reading(confined, shas[1], "", WINDOW)).text
    with pytest.raises(BadQuery, match="no such commit"):
        await diff_reading(confined, shas[3], "", WINDOW)


async def test_each_usual_way_to_name_a_release_finds_its_commit(served):
    server, repository = await served(
        NewCommit("Start", {"a": "1"}, tag="1"), NewCommit("New", {"a": "2"}, tag="pay/v2.0.0")
    )
    old, new = server.repositories[NAME].shas
    stated = {"org.opencontainers.image.revision": new}
    tags = (
        "2.0.0",
        "v2.0.0",
        new,
        f"sha-{new[:7]}",
        f"2.1.0-3-g{new[:7]}",
        f"9-{new[:8]}-17000000",
    )
    builds = [*map(Build, tags), Build("", notes=stated), Build("latest", notes=stated)]

    for build in builds:
        assert [c.sha for c in (await message(repository, after=build)).commits] == [new]
    stale = {"git-commit": old}
    event = await message(repository, None, Build("1", notes=stale), Build("2.0.0", notes=stale))
    assert [c.sha for c in event.commits] == [new]
    for tag, why in (("main", "does not say which commit"), ("3.0", "no tag or commit for 3.0")):
        with pytest.raises(BadQuery, match=why):
            await message(repository, after=Build(tag))


async def test_an_annotation_counts_only_on_the_configured_host(served):
    server, repository = await served(NewCommit("Start", {"a": "1"}))

    def found(address):
        notes, sources = {"a8r.io/repository": address}, Sources(code_hosts=[repository.host])
        return repository_of("pay", ServiceEntry(), notes, sources)

    assert found(f"{server.url}/{NAME}.git").name == NAME
    assert found(f"https://other.example.com/{NAME}") is None


async def test_the_commits_are_listed_when_their_diffs_or_pull_requests_are_refused(served):
    server, repository = await served(
        NewCommit("Start", {"a.py": source()}, tag="v1"),
        NewCommit("New", {"a.py": source(l1="x")}, tag="v2", pull_request=3),
    )
    server.remaining = 6

    event = await message(repository, raised_at("a.py", 1))

    assert [(c.title, c.reason, c.pull_request) for c in event.commits] == [("New", "", "")]
    assert "Not read: the diffs (its rate limit" in event.text
    assert "nothing that ties" not in event.text


async def test_text_from_the_host_pings_nobody_links_nowhere_and_holds_no_secret(served):
    secrets = ["hunter2hunter2", "swordfish99x", "correct-horse", "c2VjcmV0dmFsdWU"]
    title = f"`<!channel> <@U123> [e9] <https://example.com|x> password={secrets[0]}"
    env = "env:\n- name: DB_PASSWORD\n  value: {}\n- name: POOL\n  value: {}\n"
    _, repository = await served(
        NewCommit("Start", {"pod.yaml": env.format(secrets[1], 5)}, tag="v1"),
        NewCommit(
            title,
            {
                "pod.yaml": env.format(secrets[2], 50),
                "s.yaml": f"kind: Secret\ndata:\n  a: {secrets[3]}\n",
                "prod.env": f"A={secrets[3]}\n",
                "z.py": source() * 20,
            },
            author="@here *x*",
            tag="v2",
        ),
    )

    event = await message(repository)
    posted = str(prose_message(event, Links()).blocks)
    diff = await diff_reading(repository, event.commits[0].sha, "", WINDOW)

    assert [each for each in ("<!", "<@", "<https", "://", "@here") if each in posted] == []
    assert [each for each in secrets if each in event.model_dump_json() + diff.text] == []
    assert "+  value: 50" in diff.text
    assert (diff.status, len(diff.text) <= 3000) == ("truncated", True)


@pytest.mark.parametrize(
    ("printed", "frame"),
    [
        ("\tat com.acme.Cart$Line.sum(Cart.java:7) ~[app.jar:1]", ("com/acme/Cart.java", "sum")),
        ("    at async Cart.sum (/app/dist/cart.js:7:3)", ("/app/dist/cart.js", "sum")),
        ("main.(*Cart).sum(0x0)\n\t/src/cart.go:7 +0x1d", ("/src/cart.go", "sum")),
        ("   at Shop.Cart.Sum(Int32 n) in C:\\src\\Cart.cs:line 7", ("/src/Cart.cs", "Sum")),
        ("/app/lib/cart.rb:7:in `block in sum'", ("/app/lib/cart.rb", "sum")),
        ("level=error msg=no\n    at sum (/app/cart.js:7:3)", ("/app/cart.js", "sum")),
        ('{"caller":"shop/cart.go:7","msg":"no"}', ("shop/cart.go", "")),
    ],
)
def test_frames_are_read_as_each_runtime_prints_them(printed, frame):
    [found] = clues_in([printed]).frames
    assert (found.file, found.function, found.line) == (*frame, 7)


@pytest.mark.parametrize("name", ["flask", "go", "java", "node"])
def test_the_first_frame_of_a_recorded_trace_is_the_one_that_the_findings_quote(name):
    text = (TRACES / f"{name}.txt").read_text()
    first = clues_in([text]).frames[0]
    assert f"{first.file.rpartition('/')[2]}:{first.line}" in parse_stack_trace(text).frame


@pytest.mark.parametrize(
    ("printed", "paths", "wanted"),
    [
        ("/app/dist/cart/total.js", ["src/cart/total.ts", "src/tax/total.ts"], "src/cart/total.ts"),
        ("/app/main.py", ["tools/main.py", "src/main.py"], "src/main.py"),
        ("/app/billing/util.py", ["admin/util.py"], None),
        ("handler.go", ["a/handler.go", "b/handler.go"], None),
        ("quote.go", ["internal/quote.go", "tools/mockcarrier/quote.go"], "internal/quote.go"),
    ],
)
def test_a_frame_is_one_file_or_none(printed, paths, wanted):
    assert source_of(printed, paths, ()) == wanted


@given(
    st.lists(st.integers(0, 30), unique=True),
    st.lists(st.integers(0, 30), unique=True),
    st.integers(0, 3),
)
def test_a_line_that_was_kept_is_found_where_it_was(old, new, context):
    old, new = ([f"line{n}" for n in sorted(each)] for each in (old, new))
    edits = edits_in("\n".join(difflib.unified_diff(old, new, n=context, lineterm="")))
    for at, line in enumerate(new, start=1):
        if line in old:
            assert old[line_before(at, edits) - 1] == line
        else:
            assert any(at in edit.written for edit in edits)
