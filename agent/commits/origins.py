"""Works out which repository a service is built from, and which commit a release is."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from agent.topology.config import ServiceEntry
from stores.code.host import CodeHost, Commit
from stores.kubernetes import Json, Revision
from stores.sources import Sources

_REPOSITORY_KEYS = (
    "org.opencontainers.image.source",
    "a8r.io/repository",
    "app.openshift.io/vcs-uri",
    "backstage.io/source-location",
    "github.com/project-slug",
    "gitlab.com/project-slug",
)
# Not `deployment.kubernetes.io/revision`, which is a counter.
_COMMIT_KEY = re.compile(
    r"(?i)org\.opencontainers\.image\.revision"
    r"|(?:.*[/._-])?(?:vcs-ref|commit(?:[._-]?(?:sha|id|hash))?|git[._-]?(?:sha|revision))"
)
_VERSION_KEYS = ("org.opencontainers.image.version", "app.kubernetes.io/version")
# As in `abc1234`, `sha-abc1234`, `1.2.3-abc1234` and `v1.2.3-4-gabc1234`.
_SHA = re.compile(r"(?<![^._+-])g?([0-9a-f]{7,40})(?![^._+-])")
_VERSION = re.compile(r"(?=.*\d)(?!.*\.\.)\w[\w.+/@-]{0,127}", re.ASCII)


@dataclass(frozen=True, slots=True)
class Repository:
    host: CodeHost
    name: str
    # The service's own folders, in a monorepo.
    folders: tuple[str, ...] = ()
    # Whether nothing outside `folders` may be shown.
    is_confined: bool = False


@dataclass(frozen=True, slots=True)
class Build:
    """A release's version, image and annotations. Untrusted: anyone who can deploy sets them."""

    # Its image's tag, or the version in its metrics. Empty if the image has only a digest.
    version: str
    image: str = ""
    # Annotations and labels.
    notes: Mapping[str, str] = field(default_factory=dict)


def build_of(revision: Revision, workload: str) -> Build:
    metadata = revision.template.get("metadata") or {}
    notes = {
        **revision.annotations,
        **(metadata.get("labels") or {}),
        **(metadata.get("annotations") or {}),
    }
    default = notes.get("kubectl.kubernetes.io/default-container", workload)
    image = _main_image(revision.template["spec"]["containers"], default)
    return Build(_name_and_tag(image)[1], image, notes)


def repository_of(
    service: str, entry: ServiceEntry, notes: Mapping[str, str], sources: Sources
) -> Repository | None:
    """Returns the service's repository: from oncall.toml, an annotation, or the service's name.

    A confined channel uses only oncall.toml, since a team can give its workload any annotation.
    """
    is_confined, names = bool(sources.confinement), [entry.repository]
    if sources.confinement.namespaces and not entry.namespace:
        return None
    if not (entry.repository or is_confined):
        listed = (name for host in sources.code_hosts for name in host.site.repositories)
        names = [notes[key] for key in _REPOSITORY_KEYS if key in notes]
        names += [name for name in listed if name.rpartition("/")[2].lower() == service.lower()]
    found = (
        Repository(host, name, entry.path, is_confined)
        for text in names
        for host in sources.code_hosts
        if (name := host.site.repository_in(text))
    )
    return next(found, None)


async def commit_of(
    build: Build, other: Build, repository: Repository, service: str, tag_form: str
) -> Commit | None:
    """Finds the commit that `build` was made from, or returns None.

    A tag or commit ID that the `other` release has too is ignored, as an annotation that was not
    updated.
    """
    stale = set(_references(other, service, tag_form))
    for is_sha, name in dict.fromkeys(_references(build, service, tag_form)):
        find = repository.host.commit if is_sha else repository.host.tagged
        if (is_sha, name) not in stale and (commit := await find(repository.name, name)):
            return commit
    return None


def is_same_code(before: Build, after: Build) -> bool:
    """Whether both builds have the same image, version and commit annotations."""
    return (before.version, before.image, [*_stated(before)]) == (
        after.version,
        after.image,
        [*_stated(after)],
    )


def _references(build: Build, service: str, tag_form: str) -> Iterator[tuple[bool, str]]:
    """Yields the build's possible git names, best first, as (True, commit ID) or (False, tag)."""
    yield from ((True, sha) for sha in _stated(build))
    versions = [build.version, *(build.notes.get(key, "") for key in _VERSION_KEYS)]
    # A chart's version label often lags behind the image, so it counts only without a tag.
    for version in [each for each in versions if _VERSION.fullmatch(each)][:1]:
        shas = sorted(_SHA.findall(version), key=str.isdecimal)
        yield from ((True, sha) for sha in shas if not sha.isdecimal())
        bare = re.sub(r"^v(?=\d)", "", version)
        own = (f"{service}{mark}{bare}" for mark in ("-v", "/v", "@", "-"))
        tags = (
            [tag_form.replace("{version}", bare)] if tag_form else [version, f"v{bare}", bare, *own]
        )
        yield from ((False, tag) for tag in tags)
        # Digits alone are more often a date or a build's number.
        yield from ((True, sha) for sha in shas)


def _stated(build: Build) -> Iterator[str]:
    for key, value in sorted(build.notes.items()):
        if _COMMIT_KEY.fullmatch(key) and re.fullmatch(
            "[0-9a-f]{7,64}", sha := value.strip().lower()
        ):
            yield sha


def _main_image(containers: Sequence[Json], name: str) -> str:
    """Returns the image of the container or image called `name`, or else the first container's."""
    own = (c for c in containers if name in (c["name"], _name_and_tag(c["image"])[0]))
    return str(next(own, containers[0])["image"])


def _name_and_tag(image: str) -> tuple[str, str]:
    name, _, tag = image.partition("@")[0].rpartition("/")[2].partition(":")
    return name, tag
