"""How labels and names say which environment something runs in."""

import re
from collections.abc import Mapping
from functools import lru_cache

from stores.types.telemetry import Entity

PRODUCTION = "production"
ENVIRONMENTS = {
    **dict.fromkeys(("prod", "prd", "production"), PRODUCTION),
    **dict.fromkeys(("staging", "stage", "stg"), "staging"),
    **dict.fromkeys(("dev", "development"), "development"),
    **{name: name for name in ("qa", "uat", "test", "preprod", "sandbox")},
}
ENVIRONMENT_LABELS = (
    "deployment_environment_name",
    "deployment.environment.name",
    "deployment_environment",
    "deployment.environment",
    "environment",
    "env",
)


def labelled_environment(labels: Mapping[str, str]) -> str:
    return usual_name(next(filter(None, map(labels.get, ENVIRONMENT_LABELS)), ""))


def usual_name(environment: str) -> str:
    """Returns an environment's standard spelling, so that `prod` equals `Production`."""
    return ENVIRONMENTS.get(environment.casefold(), environment.casefold())


def spellings_of(environment: str) -> list[str]:
    return [word for word, meant in ENVIRONMENTS.items() if meant == environment] or [environment]


@lru_cache(maxsize=20_000)
def environment_of(place: str) -> str:
    """The environment that a namespace's or cluster's name implies. `prod-staging` is staging."""
    found = [ENVIRONMENTS[part] for part in name_parts(place) if part in ENVIRONMENTS]
    return min(found, key=lambda each: each == PRODUCTION, default="")


def name_parts(place: str) -> list[str]:
    return re.split(r"[-_.]", place.casefold())


def marked_environment(service: Entity) -> str:
    """Returns the environment that the service's label, cluster or namespace implies, or "".

    A label overrules the cluster's name. `shop-staging` is staging even under `env=prod`.
    """
    around = environment_of(service.environment) or service.cluster
    return environment_of(f"{around}-{service.namespace}")
