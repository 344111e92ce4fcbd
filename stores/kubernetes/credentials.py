"""Loads the API server's address and our credentials, from a kubeconfig or from our pod."""

import math
import os
import ssl
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from stores.errors import Denied, Unreachable
from stores.files import read_text
from stores.http import LOOPBACK
from stores.kubernetes.kubeconfig import Context, Server, Unusable, read_context
from stores.kubernetes.login import Login, LoginFailed, log_in

SOURCE = "kubernetes"
SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
# The shortest time for which credentials are kept. Otherwise a plugin with a slow clock would run
# for every request.
MIN_LIFETIME = 30


@dataclass(frozen=True, slots=True)
class Credentials:
    server: str
    tls: ssl.SSLContext
    token: str = field(repr=False)
    context: str
    proxy: str | None = field(default=None, repr=False)
    tls_server_name: str | None = None
    expires: float = math.inf


async def load_credentials(kubeconfig: Path | None, context: str = "") -> Credentials:
    """The credentials of the kubeconfig's context, or else of our pod's service account.

    Raises `Denied` for a wrong setting, and `Unreachable` when a login plugin fails.
    """
    if kubeconfig is None:
        return _from_service_account()
    try:
        return await _from_context(read_context(kubeconfig, context))
    except LoginFailed as error:
        reason = f"the kubeconfig's login command failed: {error}"
        raise Unreachable(SOURCE, reason, "Try `kubectl get pods` with it.") from error
    except (Unusable, OSError, UnicodeError, httpx.InvalidURL) as error:
        reason = f"{kubeconfig} is not a usable kubeconfig: {_describe(error)}"
        raise Denied(SOURCE, reason, "Check KUBECONFIG and the files it names.") from None


def _describe(error: Exception) -> str:
    match error:
        case Unusable():
            return str(error)
        case ssl.SSLError():
            return "a certificate or key is not PEM, needs a password, or does not match"
        case OSError():
            return f"{error.filename}: {error.strerror}"
        case httpx.InvalidURL():
            return "its server or proxy-url is not a valid address"
    return "a file that it names is not text"


async def _from_context(context: Context) -> Credentials:
    server = context.server
    url = httpx.URL(server.server if "://" in server.server else f"https://{server.server}")
    authority = _pem(server.certificate_authority_data, server.certificate_authority)
    tls = _tls_context(server, authority)
    # Like kubectl, we send no secret over the network in the clear.
    private = url.scheme == "https" or (url.host in LOOPBACK and not server.proxy_url)
    identity = await _identity(context, authority) if private else Login()
    if identity.client_certificate_data:
        _load_client_certificate(
            tls, identity.client_certificate_data, identity.client_key_data or b""
        )
    token = (identity.token or "").strip()
    if not (token.isascii() and token.isprintable()):
        raise Unusable("its token holds a character that HTTP cannot carry")
    expiry = identity.expiration_timestamp
    return Credentials(
        str(url),
        tls,
        token,
        context.name,
        server.proxy_url and str(httpx.URL(server.proxy_url)),
        server.tls_server_name,
        max(expiry.timestamp(), time.time() + MIN_LIFETIME) if expiry else math.inf,
    )


async def _identity(context: Context, authority: bytes) -> Login:
    """The user's token and certificate.

    As with kubectl, tokenFile wins over token, and a plugin runs only if nothing else is set.
    """
    user = context.user
    token = read_text(user.token_file) if user.token_file else user.token
    certificate = _pem(user.client_certificate_data, user.client_certificate)
    if user.exec and not token and not certificate:
        return await log_in(user.exec, context.server, authority)
    key = _pem(user.client_key_data, user.client_key)
    return Login(token=token, client_certificate_data=certificate, client_key_data=key)


def _pem(data: bytes, file: Path | None) -> bytes:
    return read_text(file).encode() if file and not data else data


def _tls_context(server: Server, authority: bytes) -> ssl.SSLContext:
    if not authority:
        return httpx.create_ssl_context(verify=not server.insecure_skip_tls_verify)
    if server.insecure_skip_tls_verify:
        raise Unusable("it has both a certificate authority and insecure-skip-tls-verify")
    return _tls_trusting(authority)


def _tls_trusting(authority: bytes) -> ssl.SSLContext:
    # From Python 3.13, the default context rejects the authorities of many older clusters.
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    tls.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    tls.load_verify_locations(cadata=authority.decode("ascii", "ignore"))
    return tls


def _load_client_certificate(tls: ssl.SSLContext, certificate: bytes, key: bytes) -> None:
    """Adds the certificate and its key to the TLS context.

    `ssl` reads a key only from a file, so a private one is written and deleted at once.
    """
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "client.pem")
        file.write_bytes(certificate + b"\n" + key)
        # With no password given, OpenSSL would prompt for one.
        tls.load_cert_chain(file, password="")


def _from_service_account() -> Credentials:
    try:
        host, port = os.environ["KUBERNETES_SERVICE_HOST"], os.environ["KUBERNETES_SERVICE_PORT"]
        token = (SERVICE_ACCOUNT / "token").read_text().strip()
        tls = _tls_trusting((SERVICE_ACCOUNT / "ca.crt").read_bytes())
    except (KeyError, ValueError, OSError) as error:
        raise Denied(
            SOURCE,
            "there is no kubeconfig and no service account",
            "Set KUBECONFIG, or run in a pod with automountServiceAccountToken on.",
        ) from error
    address = f"[{host}]" if ":" in host else host
    return Credentials(f"https://{address}:{port}", tls, token, "in-cluster")
