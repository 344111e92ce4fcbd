"""Runs a kubeconfig's exec plugin, such as `aws eks get-token`, to get credentials."""

import asyncio
import base64
import json
import os
import signal
from contextlib import suppress
from subprocess import DEVNULL, PIPE

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from stores.kubernetes.kubeconfig import LoginCommand, Server

MAX_SECONDS = 12
_MAX_BYTES = 1_000_000
_PLUGIN_SETTINGS = "client.authentication.k8s.io/exec"


class LoginFailed(Exception):
    """The plugin failed. The message omits its arguments and output, which may hold a secret."""


class Login(BaseModel):
    """A token, a certificate with its key in PEM, or both."""

    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, hide_input_in_errors=True, defer_build=True
    )

    token: str | None = Field(None, repr=False)
    client_certificate_data: bytes | None = None
    client_key_data: bytes | None = Field(None, repr=False)
    expiration_timestamp: AwareDatetime | None = None


async def log_in(command: LoginCommand, server: Server, authority: bytes) -> Login:
    spec: dict[str, object] = {"interactive": False}
    if command.provide_cluster_info:
        spec["cluster"] = _cluster_info(server, authority)
    request = {"apiVersion": command.api_version, "kind": "ExecCredential", "spec": spec}
    env = {
        **os.environ,
        **{each.name: each.value for each in command.env},
        "KUBERNETES_EXEC_INFO": json.dumps(request, default=str),
    }
    reply = await _output([command.command, *command.args], env)
    with suppress(ValueError, LookupError, TypeError):
        identity = Login.model_validate(json.loads(reply)["status"])
        if identity.token or (identity.client_certificate_data and identity.client_key_data):
            return identity
    raise LoginFailed("it printed no ExecCredential with a token or a certificate")


def _cluster_info(server: Server, authority: bytes) -> dict[str, object]:
    info = {
        "server": server.server,
        "tls-server-name": server.tls_server_name,
        "insecure-skip-tls-verify": server.insecure_skip_tls_verify,
        "certificate-authority-data": base64.b64encode(authority).decode(),
        "proxy-url": server.proxy_url,
        "config": {each.name: each.extension for each in server.extensions}.get(_PLUGIN_SETTINGS),
    }
    return {name: value for name, value in info.items() if value}


async def _output(words: list[str], env: dict[str, str]) -> bytes:
    # In its own session it cannot prompt on our terminal, and its children can be killed with it.
    process = await asyncio.create_subprocess_exec(
        *words, env=env, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL, start_new_session=True
    )
    assert process.stdout
    output = b""
    try:
        async with asyncio.timeout(MAX_SECONDS):
            while chunk := await process.stdout.read(_MAX_BYTES):
                output += chunk
                if len(output) > _MAX_BYTES:
                    raise LoginFailed("it printed too much")
            await process.wait()
    except TimeoutError:
        raise LoginFailed(f"it did not finish within {MAX_SECONDS} s") from None
    finally:
        if process.returncode is None or not process.stdout.at_eof():
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            with suppress(TimeoutError):
                await asyncio.wait_for(process.communicate(), 1)
    if process.returncode:
        raise LoginFailed(f"it exited with status {process.returncode}")
    return output
