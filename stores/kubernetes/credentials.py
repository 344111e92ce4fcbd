"""Where the API server is and who we are: from the kubeconfig we were given, or from our pod."""

import asyncio
import os
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stores.errors import Denied, Unreachable

SOURCE = "kubernetes"
SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_PLUGIN_SECONDS = 15


@dataclass(frozen=True, slots=True)
class Credentials:
    server: str
    tls: ssl.SSLContext | bool
    token: str = field(repr=False)
    context: str
    proxy: str | None = None
    tls_server_name: str | None = None


async def load_credentials(kubeconfig: Path | None) -> Credentials:
    """Raises `Denied` for a wrong setting, and `Unreachable` when a login plugin fails."""
    return await _from_kubeconfig(kubeconfig) if kubeconfig else _from_service_account()


async def _from_kubeconfig(path: Path) -> Credentials:
    import yaml
    from kr8s.asyncio import Api

    # kr8s's factory would call the server, and would try the pod's identity if the file is bad.
    auth = Api(bypass_factory=True, kubeconfig=str(path), serviceaccount="").auth
    try:
        async with asyncio.timeout(_PLUGIN_SECONDS):
            await auth.reauthenticate()
        tls = await auth.ssl_context()  # type: ignore[no-untyped-call]
        _remove_copies(auth)
    except (RuntimeError, TimeoutError) as error:
        raise Unreachable(
            SOURCE, "the kubeconfig's login command failed", "Try `kubectl get pods` with it."
        ) from error
    except (OSError, ValueError, LookupError, TypeError, AttributeError, yaml.YAMLError) as error:
        # The error's own text is left out, since it may quote a line of the file.
        raise Denied(
            SOURCE,
            f"{path} is missing, or is not a usable kubeconfig",
            "Check KUBECONFIG, the file's current-context, and the files and commands it names.",
        ) from error
    token = auth.token or ""
    return Credentials(
        auth.server, tls, token.strip(), auth.active_context, auth.proxy, auth.tls_server_name
    )


def _remove_copies(auth: Any) -> None:
    """At each login kr8s copies inline keys to temporary files, and leaves them there."""
    config = auth.kubeconfig
    context = config.get_context(auth.active_context)
    given = config.get_user(context["user"]) | config.get_cluster(context["cluster"])
    for setting, file in (
        ("client-key-data", auth.client_key_file),
        ("client-certificate-data", auth.client_cert_file),
        ("certificate-authority-data", auth.server_ca_file),
    ):
        if setting in given:
            Path(file).unlink()


def _from_service_account() -> Credentials:
    """Not left to kr8s, which looks in ~/.kube/config first."""
    try:
        host, port = os.environ["KUBERNETES_SERVICE_HOST"], os.environ["KUBERNETES_SERVICE_PORT"]
        token = (SERVICE_ACCOUNT / "token").read_text().strip()
        tls = ssl.create_default_context(cafile=SERVICE_ACCOUNT / "ca.crt")
    except (KeyError, OSError) as error:
        raise Denied(
            SOURCE,
            "there is no kubeconfig and no service account",
            "Set KUBECONFIG, or run in a pod with automountServiceAccountToken on.",
        ) from error
    address = f"[{host}]" if ":" in host else host
    return Credentials(f"https://{address}:{port}", tls, token, "in-cluster")
