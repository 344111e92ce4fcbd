"""Translates the service label between log stores, such as `app` and `service_name`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from stores.logs.store import LabelMatch, LogSearch, LogStore
from stores.types.telemetry import NAMELESS, Window


@dataclass(frozen=True, slots=True)
class ServiceLabel:
    """The label in which one store names services."""

    name: str = ""
    values: Sequence[str] = ()
    # The more usual service labels that this store lacks. A query on one of them uses `name`.
    stands_for: Sequence[str] = ()

    def own(self, label: str) -> str:
        return self.name if label in self.stands_for else label

    def search(self, search: LogSearch) -> LogSearch:
        """Returns the search with its service matcher in this store's label."""
        return replace(search, streams=tuple(map(self._match, search.streams)))

    def holds(self, search: LogSearch) -> bool:
        """Whether the search names a service that this store is known to have."""
        named = (each for each in self.search(search).streams if each.name == self.name)
        return any(value in self.values for each in named for value in each.values)

    def value(self, label: str, own_value: str) -> str:
        """Converts this store's value to `label`'s form. Only a job is namespace/name."""
        is_job = "job" in self.own(label) and "job" not in label
        return own_value.rpartition("/")[2] if is_job else own_value

    def group(self, labels: Mapping[str, str], by: Sequence[str]) -> dict[str, str]:
        """Returns a group's labels under the names in `by` that the caller asked for."""
        return {n: self.value(n, labels[self.own(n)]) for n in by if self.own(n) in labels}

    def _match(self, match: LabelMatch) -> LabelMatch:
        if match.name not in self.stands_for:
            return match
        spelled = [each for each in self.values if self.value(match.name, each) in match.values]
        values = tuple(dict.fromkeys((*match.values, *spelled)))
        return replace(match, name=self.name, values=values)


async def service_label(
    store: LogStore, window: Window, present: Sequence[str], candidates: Sequence[str]
) -> ServiceLabel:
    """The first of `candidates` that names any service. `present` are the store's labels."""
    for at, name in enumerate(candidates):
        values = await store.label_values(name, window) if name in present else []
        if named := [each for each in values if each not in NAMELESS]:
            return ServiceLabel(name, named, candidates[:at])
    return ServiceLabel()
