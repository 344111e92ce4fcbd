"""Handles questions in a channel that may read only some clusters or namespaces.

A question about somewhere else must not get an all-clear that is based on the channel's own data.
"""

from dataclasses import replace

from agent.parsing.inquiry import Inquiry
from agent.parsing.places import place_in, place_named
from agent.parsing.subject import Subject
from agent.sweep.reads import Reads
from agent.topology.names import Topology
from agent.wording import listing
from stores.sources import Sources
from stores.types.gaps import Gap
from stores.types.telemetry import Entity


def with_hidden_cluster(subject: Subject, inquiry: Inquiry, sources: Sources) -> Subject:
    """Sets the subject's cluster if the question names one that this channel may not read."""
    if subject.place.cluster or not sources.confinement.clusters:
        return subject
    every = Topology([[Entity("any", cluster=name) for name in sources.cluster_names]], {})
    find, text = (place_named, inquiry.place) if inquiry.place else (place_in, inquiry.question)
    asked = find(text, every, "").cluster
    is_hidden = sources.confinement.excludes(asked, "")
    return replace(subject, place=replace(subject.place, cluster=asked)) if is_hidden else subject


def note_confinement(subject: Subject, sources: Sources, reads: Reads) -> None:
    """Records what the channel may not read, so that the findings list it as not checked."""
    confinement, place = sources.confinement, subject.place
    if confinement.excludes(place.cluster, ""):
        reads.note(Gap("kubernetes", place.cluster, "", "this channel may not read it"))
    elif confinement:
        parts = (confinement.namespaces, confinement.clusters)
        inside = " on ".join(listing(sorted(part), 4) for part in parts if part)
        reads.skips.add(f"anything outside {inside} (this channel is confined)")
