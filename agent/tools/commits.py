"""The model's tool for code: the commits of a release, and the diff of one commit."""

import asyncio
import re

from pydantic import ConfigDict, Field

from agent.commits.origins import Repository
from agent.commits.paths import is_code, is_shipped, is_within
from agent.commits.reading import visible
from agent.parsing.inquiry import Inquiry
from agent.report.commits import commits_reading
from agent.scope import Scope
from agent.sweeper import Sweeper
from agent.tools.bounds import fit
from agent.tools.releases import ReleaseFinder, running_in
from agent.tools.tool import AnyTool, Arguments, Tool
from agent.wording import counted, excerpt, listing, sanitised
from stores.code.host import Commit, FileDiff
from stores.errors import BadQuery
from stores.sources import Sources
from stores.types.evidence import Reading
from stores.types.telemetry import Entity, Query, Window

_DESCRIPTION = "List the commits of a service's latest or suspect release, or show one's diff."
_MOST_FILES = 12
_LONGEST_LINE = 200
_LONGEST_PATCH = 20_000
# A hunk may hold the middle of a secret, with no name or heading for redaction to go by.
_SECRET_FILE = re.compile(
    r"(?i)(?:^|/)(?:\.env[^/]*|[^/]*\.env|id_(?:rsa|dsa|ecdsa|ed25519)|\.(?:npm|pypi|net)rc"
    r"|\.htpasswd|\.pgpass|[^/]*kubeconfig[^/]*)$|\.(?:pem|key|p8|p12|pfx|jks|tfvars|tfstate)$"
)
_SECRET_WORD = re.compile(r"(?i)secret|credential|passw|token|api[_-]?key")
_SECRET_TEXT = re.compile(r"\bkind\W{1,4}Secret\b|stringData|secretGenerator|PRIVATE KEY")
_WHOLE_FILE = re.compile(r"@@ -(?:0,0 |\S+ \+0,0 )")
_ENCODED = re.compile(r"(?=[\w+/]*\d)(?=[\w+/]*[A-Z])(?=[\w+/]*[a-z])[A-Za-z\d+/]{40,}=*")


class CommitsArguments(Arguments):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    service: str = Field(max_length=200)
    place: str = Field("", max_length=200, description="namespace or cluster")
    commit: str = Field("", max_length=64, description="its ID, for its diff")
    file: str = Field("", max_length=300, description="part of a path, to narrow the diff")


def tools(sources: Sources, sweeper: Sweeper) -> list[AnyTool]:
    finder = ReleaseFinder(sources, sweeper)

    async def run(given: CommitsArguments, scope: Scope) -> list[Reading]:
        named = running_in(
            await sweeper.named(f"{given.service} {given.place}", scope), given.place
        )
        service = named[0] if len(named) == 1 else Entity(given.service, given.place)
        if given.commit:
            repository = await finder.repository(service, scope)
            return [await diff_reading(repository, given.commit, given.file, scope.window)]
        report = await sweeper.sweep(Inquiry("", scope, name=given.service, place=given.place))
        if report.release and report.suspects[0].identity in named:
            found = await finder.suspected(report.release, scope)
        else:
            found = await finder.commits(await finder.rollout(service, scope), scope)
        if found is None:
            query = Query(sources.code_hosts[0].source, "", scope.window)
            return [Reading(query, "empty", "other", "That rollout kept the same image.")]
        return [commits_reading(found, scope.window)]

    tool = Tool("commits", _DESCRIPTION, CommitsArguments, run, "Reading commits")
    return [tool] if sources.code_hosts else []


async def diff_reading(repository: Repository, sha: str, part: str, window: Window) -> Reading:
    """Returns a commit's redacted diff, for the files that have `part` in their path."""
    host = repository.host
    commit = await host.commit(repository.name, sha.strip("`").lower())
    diff = await host.diff(repository.name, commit.sha) if commit else None
    files = visible(repository, diff.items) if diff else []
    if not (commit and diff) or (repository.is_confined and not files):
        raise BadQuery(host.source, "that service has no such commit", "Use an ID from the list.")
    files.sort(key=lambda f: (not is_shipped(f.path), not is_within(f.path, repository.folders)))
    paths = listing([excerpt(file.path, 100) for file in files], _MOST_FILES)
    wanted = [file for file in files if part in file.path][:_MOST_FILES]
    patches = await asyncio.gather(*(_file_rows(repository, commit, file) for file in wanted))
    rows = [
        f"Commit {commit.short} by {excerpt(commit.author, 40)}: {excerpt(commit.message, 400)}",
        f"{'' if diff.is_whole else 'More than '}{counted(len(files), 'file')}: {paths}",
        *(row for each in patches for row in each),
    ]
    text = fit(rows)
    is_whole = diff.is_whole and len(files) <= _MOST_FILES and text == "\n".join(rows)
    query = Query(host.source, host.commit_page(repository.name, commit.sha), window)
    return Reading(query, "observed" if is_whole else "truncated", "other", text)


async def _file_rows(repository: Repository, commit: Commit, file: FileDiff) -> list[str]:
    renamed = f" (was {file.old_path})" if file.old_path != file.path else ""
    heading = excerpt(f"=== {file.path}{renamed}", 2 * _LONGEST_LINE)
    if file.patch is None:
        return [heading, "(its changes cannot be shown: it may be binary or too large)"]
    if await _may_hold_secrets(repository, commit, file):
        return [heading, "(not shown, as it may hold secrets)"]
    return [heading, *_redacted_lines(file.patch)]


async def _may_hold_secrets(repository: Repository, commit: Commit, file: FileDiff) -> bool:
    """Judges a file that is not code by all of its text, old and new. A hunk shows too little."""
    paths, patch = (file.path, file.old_path), file.patch or ""
    if any(map(_SECRET_FILE.search, paths)) or _SECRET_TEXT.search(patch):
        return True
    if all(map(is_code, paths)):
        return False
    if any(map(_SECRET_WORD.search, paths)):
        return True
    # The hunk of a file that is new, or deleted, is all of its text.
    if not patch or _WHOLE_FILE.match(patch):
        return False
    versions = zip((commit.sha, *commit.parents), paths, strict=False)
    texts = await asyncio.gather(*(repository.host.text(repository.name, *v) for v in versions))
    return not all(texts) or any(map(_SECRET_TEXT.search, texts))


def _redacted_lines(patch: str) -> list[str]:
    """Redacts the old and the new text apart, without the signs, as they stand in the file.

    A value on the line below its name is then known as a secret on both sides.
    """
    whole = patch if len(patch) <= _LONGEST_PATCH else patch[:_LONGEST_PATCH].rpartition("\n")[0]
    lines = [line for line in whole.split("\n") if line]
    shown: dict[int, str] = {}
    for other_sign in "+-":
        side = [at for at, line in enumerate(lines) if line[0] != other_sign]
        clean = sanitised("\n".join(lines[at][1:] for at in side)).split("\n")
        if len(clean) != len(side):
            return ["(not shown, as it holds a secret)"]
        for at, text in zip(side, clean, strict=True):
            if text != lines[at][1:] or at not in shown:
                shown[at] = text
    texts = (_ENCODED.sub("(encoded)", shown[at][: 4 * _LONGEST_LINE]) for at in range(len(lines)))
    return [line[0] + text[:_LONGEST_LINE] for line, text in zip(lines, texts, strict=True)]
