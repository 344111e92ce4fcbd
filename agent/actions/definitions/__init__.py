"""The actions. Each `Action` class in these modules is registered in `ACTIONS` automatically."""

from typing import Annotated, get_args

from pydantic import BeforeValidator, SerializeAsAny

from agent.actions.action import Action
from agent.actions.definitions import argo, capacity, jobs, rollback, silences, workloads

# By verb.
ACTIONS: dict[str, type[Action]] = {
    verb: found
    for module in (rollback, workloads, argo, jobs, capacity, silences)
    for found in vars(module).values()
    if isinstance(found, type) and issubclass(found, Action) and "verb" in found.model_fields
    for verb in get_args(found.model_fields["verb"].annotation)
}


def _load(stored: object) -> object:
    return ACTIONS[stored["verb"]].model_validate(stored) if isinstance(stored, dict) else stored


# The type of a field that holds any action.
AnyAction = Annotated[SerializeAsAny[Action], BeforeValidator(_load)]
