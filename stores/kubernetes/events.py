"""An Event, whichever of the two event APIs wrote it."""

from dataclasses import dataclass

from stores.kubernetes.objects import Object, timestamp


@dataclass(frozen=True, slots=True)
class Event:
    # The object that it is about.
    kind: str
    namespace: str
    name: str
    uid: str
    # Set when it is about one container of a pod.
    container: str

    warning: bool
    reason: str
    message: str
    count: int
    first: float
    last: float

    @classmethod
    def parse(cls, event: Object) -> "Event":
        raw = event.raw
        about, series = raw["involvedObject"], raw.get("series") or {}
        first = timestamp(raw.get("firstTimestamp") or raw.get("eventTime")) or event.created
        return cls(
            kind=about.get("kind", ""),
            namespace=about.get("namespace", ""),
            name=about.get("name", ""),
            uid=about.get("uid", ""),
            container=about.get("fieldPath", "").partition("{")[2].removesuffix("}"),
            warning=raw.get("type") == "Warning",
            reason=raw.get("reason", ""),
            message=raw.get("message", "").removeprefix("(combined from similar events): "),
            count=series.get("count") or raw.get("count") or 1,
            first=first,
            last=timestamp(series.get("lastObservedTime") or raw.get("lastTimestamp")) or first,
        )
