"""The telemetry types that every store's responses are converted to. Times are Unix seconds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Source = Literal[
    "prometheus", "loki", "opensearch", "tempo", "jaeger", "kubernetes", "github", "gitlab", "mcp"
]
LOG_SOURCES: tuple[Source, ...] = ("loki", "opensearch")

EntityKind = Literal[
    "service",
    "database",
    "cache",
    "broker",
    "proxy",
    "queue",
    "node",
    "volume",
    "certificate",
    "probe",
    "job",
]
# The kinds that run as a program, and so appear in a cluster or log store as a service.
SERVER_KINDS: tuple[EntityKind, ...] = ("service", "database", "cache", "broker", "proxy")
# What shippers write in place of a service's name.
NAMELESS = ("", "unknown", "unknown_service")

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR


@dataclass(frozen=True, slots=True)
class Window:
    start: float
    end: float

    @property
    def seconds(self) -> float:
        return self.end - self.start

    def overlaps(self, other: "Window") -> bool:
        return self.start <= other.end and other.start <= self.end


@dataclass(frozen=True, slots=True)
class Query:
    """What a store was asked, exactly enough to open the same view in Grafana.

    `text` is PromQL, LogQL, TraceQL or a trace ID. A Jaeger search is its URL-encoded
    parameters, and a Kubernetes read is the kubectl command that shows the same thing.
    For a code host, it is the path of a page.
    """

    source: Source
    text: str
    window: Window


@dataclass(frozen=True, slots=True)
class Series:
    labels: Mapping[str, str]
    times: NDArray[np.float64]
    values: NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class LogLine:
    time: float
    text: str
    labels: Mapping[str, str] = field(default_factory=dict)
    # Structured metadata and parsed fields, which a stream selector cannot match.
    fields: Mapping[str, str] = field(default_factory=dict)
    # The store that holds it, and a query there for the lines around it.
    source: Source = field(default="loki", compare=False)
    stream: str = field(default="", compare=False)


@dataclass(frozen=True, slots=True)
class Span:
    span_id: str
    parent_id: str
    service: str
    operation: str
    start: float
    duration: float
    failed: bool = False
    message: str = ""
    kind: str = ""
    namespace: str = ""
    cluster: str = ""
    attributes: Mapping[str, str] = field(default_factory=dict)
    # Set once the topology has resolved `service`.
    owner: "Entity | None" = None


@dataclass(frozen=True, slots=True)
class Trace:
    trace_id: str
    spans: tuple[Span, ...]
    # Our byte limit cut it short.
    partial: bool = False

    @property
    def window(self) -> Window:
        return Window(
            min(span.start for span in self.spans),
            max(span.start + span.duration for span in self.spans),
        )


@dataclass(frozen=True, slots=True, order=True)
class Entity:
    """Anything that can be a cause, such as a service, database, queue or node.

    Its place (namespace, cluster and environment) is empty where the data does not say.
    """

    name: str
    namespace: str = ""
    cluster: str = ""
    environment: str = ""
    kind: EntityKind = "service"

    @property
    def place(self) -> tuple[str, str, str]:
        return self.namespace, self.cluster, self.environment


def fits(a: Entity, b: Entity) -> bool:
    """Whether the two may be in the same place. An empty part of a place matches anything."""
    return all(x == y or not (x and y) for x, y in zip(a.place, b.place, strict=True))


def source_title(source: str) -> str:
    """The name of a source, as people write it."""
    titles = {"opensearch": "OpenSearch", "github": "GitHub", "gitlab": "GitLab"}
    return titles.get(source, source.title())


def full_trace_id(trace_id: str) -> str:
    """Returns the ID padded to 32 lower-case digits. Tempo and Jaeger drop leading zeros."""
    return trace_id.lower().zfill(32)
