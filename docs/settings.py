"""The lists in settings.md, from the models of the environment and of oncall.toml."""

import ast
import json
from collections.abc import Iterator, Mapping
from inspect import getsource, isclass
from itertools import pairwise
from typing import get_args

from pydantic import BaseModel, SecretStr
from pydantic.fields import FieldInfo

from bot.config.file import Config
from bot.config.settings import Settings, variables
from docs.markdown import codes

Fields = Mapping[str, FieldInfo]

_STORES = ("prometheus", "loki", "opensearch", "tempo", "jaeger")
_HEADINGS = {
    "slack": "Slack",
    "openai": "The model's provider",
    "grafana": "Grafana",
    **dict.fromkeys((*_STORES, "alertmanager"), "Stores"),
    "oncall": "The bot",
}


def parts() -> dict[str, str]:
    _describe(Settings)
    _describe(Config)
    return {"environment": "\n".join(_environment()), "toml": "\n".join(_toml())}


def _describe(model: type[BaseModel]) -> None:
    """Gives each field the docstring under it as its description, in inner models too.

    Pydantic's `use_attribute_docstrings` would do this at every start of the bot, which is slow.
    """
    for base in reversed(model.__mro__[: model.__mro__.index(BaseModel)]):
        for pair in pairwise(ast.parse(getsource(base)).body[0].body):
            match pair:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    model.model_fields[name].description = text
    for inner in filter(None, map(_model_in, model.model_fields.values())):
        _describe(inner)


def _environment() -> Iterator[str]:
    sections: dict[str, dict[str, FieldInfo]] = {}
    for name, ((group, *_), field) in variables().items():
        sections.setdefault(_HEADINGS.get(group, "Others"), {})[name] = field
    for heading, fields in sections.items():
        yield f"### {heading}\n\n{_list(_merged(fields) if heading == 'Stores' else fields)}"


def _merged(fields: Fields) -> Fields:
    """Lists a variable that every store has only once, as `<STORE>_URL`."""
    merged = {}
    for name, field in fields.items():
        suffix = name.partition("_")[2]
        is_shared = all(f"{store.upper()}_{suffix}" in fields for store in _STORES)
        merged[f"<STORE>_{suffix}" if is_shared else name] = field
    return merged


def _toml() -> Iterator[str]:
    """Yields a section for each table. One that repeats an earlier table's keys refers to it."""
    shown: dict[str, set[tuple[str, str | None]]] = {}
    for path, fields in _tables("", Config):
        keys = {(name, field.description) for name, field in fields.items()}
        same = next((earlier for earlier, known in shown.items() if keys <= known), None)
        body = f"Takes {codes(fields)}, as in `{same}`.\n" if same else _list(fields)
        yield f"### {f'`{path}`' if path else 'At the top'}\n\n{body}"
        shown[path] = keys


def _tables(path: str, model: type[BaseModel]) -> Iterator[tuple[str, Fields]]:
    """Yields the TOML header and the plain keys of this table, and of each table inside it."""
    inner = {name: _model_in(field) for name, field in model.model_fields.items()}
    if keys := {name: field for name, field in model.model_fields.items() if not inner[name]}:
        yield path, keys
    for name, child in inner.items():
        if child:
            default = model.model_fields[name].get_default(call_default_factory=True)
            own = ".".join(filter(None, (path.strip("[]"), name)))
            own += ".NAME" if isinstance(default, dict) else ""
            yield from _tables(
                f"[[{own}]]" if isinstance(default, list | tuple) else f"[{own}]", child
            )


def _model_in(field: FieldInfo) -> type[BaseModel] | None:
    """Returns the model of a table, a table of tables or an array of tables, or else None."""
    for kind in (field.annotation, *get_args(field.annotation)):
        if isclass(kind) and issubclass(kind, BaseModel):
            return kind
    return None


def _list(fields: Fields) -> str:
    return "".join(f"- `{name}`{_default(f)}: {_meaning(f)}\n" for name, f in fields.items())


def _meaning(field: FieldInfo) -> str:
    return " ".join((field.description or "").split())


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return " (required)"
    default = field.get_default(call_default_factory=True)
    if isinstance(default, bool | int | float):
        return f" (`{json.dumps(default).removesuffix('.0')}`)"
    return f" (`{default}`)" if default and not isinstance(default, SecretStr) else ""
