"""Finds the cluster and the user of a kubeconfig's current context, by kubectl's rules."""

import base64
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from stores.files import read_text

# These are refused. Ignoring one would log in as a different user than the file says.
_UNSUPPORTED = ("auth-provider", "as", "as-uid", "as-groups", "as-user-extra", "username")


class Unusable(Exception):
    """Says what is wrong with a kubeconfig, and quotes none of its secrets."""


def _in_folder(path: Path, info: ValidationInfo) -> Path:
    return Path(info.context or "", path)


def _program(command: str, info: ValidationInfo) -> str:
    """The command's path, relative to the kubeconfig. A bare name is left to be found on PATH."""
    return str(_in_folder(Path(command), info)) if os.sep in command else command


_File = Annotated[Path, AfterValidator(_in_folder)]
_Data = Annotated[bytes, BeforeValidator(lambda text: base64.b64decode(str(text)))]


class _Section(BaseModel):
    model_config = ConfigDict(
        alias_generator=lambda name: name.replace("_", "-"),
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: object) -> object:
        """Drops empty values. Tools write `env: null` and `token: ""` for what is not set."""
        if isinstance(given, dict):
            return {key: value for key, value in given.items() if value not in (None, "")}
        return given


class _Variable(_Section):
    name: str
    value: str = Field("", repr=False)


class _Extension(_Section):
    name: str
    extension: Any = None


class LoginCommand(_Section):
    api_version: Literal[
        "client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"
    ] = Field(alias="apiVersion")
    command: Annotated[str, AfterValidator(_program)]
    args: list[str] = Field([], repr=False)
    env: list[_Variable] = []
    provide_cluster_info: bool = Field(False, alias="provideClusterInfo")
    # "Always" needs a person at a terminal.
    interactive_mode: Literal["Never", "IfAvailable"] = Field("Never", alias="interactiveMode")


class User(_Section):
    token: str = Field("", repr=False)
    token_file: _File | None = Field(None, alias="tokenFile")
    client_certificate: _File | None = None
    client_certificate_data: _Data = b""
    client_key: _File | None = None
    client_key_data: _Data = Field(b"", repr=False)
    exec: LoginCommand | None = None


class Server(_Section):
    server: str
    certificate_authority: _File | None = None
    certificate_authority_data: _Data = b""
    insecure_skip_tls_verify: bool = False
    tls_server_name: str | None = None
    proxy_url: Annotated[str, Field(pattern=r"^(https?|socks5)://")] | None = Field(
        None, repr=False
    )
    extensions: list[_Extension] = []


class _Context(_Section):
    cluster: str
    user: str = ""


class _Entry(_Section):
    """A named entry. It is validated only when chosen, so another cluster's mistakes do no harm."""

    name: str = ""
    cluster: dict[str, Any] = {}
    user: dict[str, Any] = Field({}, repr=False)
    context: dict[str, Any] = {}


class _Document(_Section):
    current_context: str = ""
    clusters: list[_Entry] = []
    users: list[_Entry] = []
    contexts: list[_Entry] = []


@dataclass(frozen=True, slots=True)
class Context:
    name: str
    server: Server
    user: User


S = TypeVar("S", bound=_Section)
_Documents = Sequence[tuple[Path, _Document]]


def read_context(kubeconfig: Path, name: str = "") -> Context:
    """Reads the context with this name, or else the current one.

    `kubeconfig` may list several files. Missing ones are skipped, and earlier ones win.
    """
    paths = [Path(each).expanduser() for each in str(kubeconfig).split(os.pathsep) if each]
    documents = [(path, _document(path)) for path in paths if path.exists()]
    if not documents:
        raise Unusable("there is no such file")
    name = name or next(filter(None, (each.current_context for _, each in documents)), "")
    if not name:
        raise Unusable("it has no current-context")
    context = _parse(_Context, *_find(documents, "context", name))
    server = _parse(Server, *_find(documents, "cluster", context.cluster))
    return Context(name, server, _user(documents, context.user) if context.user else User())


def _document(path: Path) -> _Document:
    try:
        text = read_text(path)
        # YAML forbids the tabs that may indent JSON.
        given = json.loads(text) if text.lstrip().startswith("{") else yaml.safe_load(text)
    except (ValueError, yaml.YAMLError):
        # The parser's error quotes the line, which may hold a token.
        raise Unusable(f"{path.name} is neither YAML nor JSON") from None
    return _parse(_Document, given or {}, path)


def _find(documents: _Documents, kind: str, name: str) -> tuple[dict[str, Any], Path]:
    """The first entry of this kind and name, and its file, to which its paths are relative."""
    for path, document in documents:
        for entry in getattr(document, f"{kind}s"):
            if entry.name == name:
                return getattr(entry, kind), path
    raise Unusable(f"it has no {kind} named {name!r}")


def _user(documents: _Documents, name: str) -> User:
    given, path = _find(documents, "user", name)
    for setting in _UNSUPPORTED:
        if given.get(setting):
            raise Unusable(
                f"its user has `{setting}`, and only a token, a client certificate "
                "or an exec plugin is supported"
            )
    return _parse(User, given, path)


def _parse(section: type[S], given: object, path: Path) -> S:
    try:
        return section.model_validate(given, context=path.absolute().parent)
    except ValidationError as error:
        first = error.errors()[0]
        if not first["loc"]:
            raise Unusable(f"{path.name} is not a kubeconfig") from None
        raise Unusable(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
