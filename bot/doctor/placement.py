"""Which cluster's data each of several stores holds, and what a confined channel can read."""

from collections.abc import Iterator
from contextlib import suppress

from agent.wording import listing
from bot.config.file import Config
from bot.doctor.lines import Check, Status
from bot.sources import Connections
from stores.errors import StoreError
from stores.fanout.roster import Member
from stores.namespaces import cluster_in
from stores.types.telemetry import source_title

_GIVE_LABELS = 'Give it `labels = { cluster = "…" }` under [sources.NAME] in oncall.toml.'


async def check(connections: Connections, config: Config) -> Check:
    by_cluster = [name for name, entry in config.channels.items() if entry.only_clusters]
    for roster in connections.rosters.values():
        if not (by_cluster or config.clusters or roster.members[1:]):
            continue
        for member in roster.unsurveyed(roster.members):
            with suppress(StoreError):
                await roster.survey(member)
        for member in roster.members:
            for line in _lines(member, by_cluster):
                yield line
    members = [member for roster in connections.rosters.values() for member in roster.members]
    known = connections.cluster_names.union(member.cluster for member in members)
    # A store whose data names its clusters may hold any.
    for channel in () if any(each.survey.cluster_label for each in members) else by_cluster:
        for name in sorted(config.channels[channel].only_clusters - known):
            yield "warning", f"{channel} is confined to {name}, but no cluster has that name."


def _lines(member: Member, confined: list[str]) -> Iterator[tuple[Status, str]]:
    title = f"{source_title(member.source)} {member.name}"
    declared, label = cluster_in(member.declared), member.survey.cluster_label
    if member.replicas:
        yield "ok", f"{title} has the same data as {listing([r.name for r in member.replicas], 4)}."
    if label:
        yield "ok", f"{title} names each cluster in the label {label}."
    elif declared or member.cluster_by_pods:
        how = "its labels" if declared else "its pods"
        yield "ok", f"{title} holds the cluster {member.cluster}, going by {how}."
    elif member.fallback_cluster:
        loss = "It counts as a cluster of its own, where no action is offered."
        yield "warning", f"Nothing says which cluster {title} holds. {loss} {_GIVE_LABELS}"
    if confined and not (declared or label):
        loss = f"In {title}, {listing(confined, 4)} can read only data with a cluster label."
        yield "warning", f"{loss} If it holds one cluster: {_GIVE_LABELS}"
