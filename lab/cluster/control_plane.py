"""The API server with RBAC, the controller manager and the scheduler, with three nodes."""

import json
import secrets
import ssl
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from lab.cluster.api import Api, Manifest
from lab.cluster.etcd import Etcd, etcd
from lab.cluster.nodes import NodeAgent, node_agent
from lab.process import LOOPBACK, answers, free_port, new_folder, serve
from lab.programs import program
from lab.tasks import together, until
from stores.types.telemetry import DAY

CLUSTER_NAME = "lab"

# Without the node lifecycle controller, nodes stay as they are told to be.
_CONTROLLERS = (
    "cronjob,daemonset,deployment,disruption,endpointslice,garbagecollector,job,"
    "namespace,persistentvolume-binder,pvc-protection,replicaset,resourcequota,serviceaccount,"
    "statefulset"
)

# A claim that the controller sees before its volume waits for the next pass, by default 15 s away.
_QUICK_BINDING = "--pvclaimbinder-sync-period=1s"


@dataclass(frozen=True)
class ControlPlane:
    url: str
    # The administrator's.
    kubeconfig: Path
    api: Api
    nodes: NodeAgent
    etcd: Etcd

    async def new_namespace(self, name: str | None = None) -> str:
        name = name or f"test-{secrets.token_hex(4)}"
        await self.api.apply(_named("Namespace", name))
        # The controller would add it a moment later, and until then pods are refused.
        await self.api.apply(_named("ServiceAccount", "default"), name)
        return name

    async def kubeconfig_for(self, namespace: str, account: str) -> Path:
        """A kubeconfig with exactly the rights bound to a service account, made if missing."""
        await self.api.apply(_named("ServiceAccount", account), namespace)
        path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token"
        granted = await self.api.post(path, {"spec": {"expirationSeconds": DAY}})
        file = self.kubeconfig.with_name(f"{namespace}.{account}.kubeconfig")
        return _write_kubeconfig(file, self.url, granted["status"]["token"])

    async def rolled_out(self, namespace: str, deployment: str) -> Manifest:
        """Waits as `kubectl rollout status` does, and returns the Deployment."""

        async def complete() -> Manifest | None:
            path = f"/apis/apps/v1/namespaces/{namespace}/deployments/{deployment}"
            found = await self.api.get(path)
            return found if is_rolled_out(found) else None

        return await until(complete, f"{namespace}/{deployment} to roll out")


def is_rolled_out(deployment: Manifest) -> bool:
    status, wanted = deployment["status"], deployment["spec"]["replicas"]
    counts = ("replicas", "updatedReplicas", "availableReplicas")
    return status.get("observedGeneration") == deployment["metadata"]["generation"] and all(
        status.get(count, 0) == wanted for count in counts
    )


@asynccontextmanager
async def control_plane(*, controllers: bool = True) -> AsyncIterator[ControlPlane]:
    """Without `controllers`, objects stay as they are stored, and the nodes only serve logs."""
    async with AsyncExitStack() as stack:
        await together(program("etcd"), program("kube-apiserver"))
        storage = await stack.enter_async_context(etcd())
        api, kubeconfig = await stack.enter_async_context(_api_server(storage))
        for name, *flags in (
            ("kube-controller-manager", f"--controllers={_CONTROLLERS}", _QUICK_BINDING),
            ("kube-scheduler",),
        ):
            if controllers:
                await stack.enter_async_context(_controller(name, kubeconfig, flags))
        certificate = kubeconfig.with_name("apiserver.crt")
        nodes = await stack.enter_async_context(node_agent(api, certificate, tends=controllers))
        yield ControlPlane(str(api.http.base_url), kubeconfig, api, nodes, storage)


@asynccontextmanager
async def _api_server(storage: Etcd) -> AsyncIterator[tuple[Api, Path]]:
    folder, port, token = new_folder("kubernetes"), free_port(), secrets.token_hex(16)
    url = f"https://{LOOPBACK}:{port}"
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    (folder / "accounts.key").write_bytes(_pem(ec.generate_private_key(ec.SECP256R1())))
    _write_client_certificate(folder)
    command = [
        str(await program("kube-apiserver")),
        f"--etcd-servers={storage.url}",
        f"--bind-address={LOOPBACK}",
        f"--advertise-address={LOOPBACK}",
        f"--secure-port={port}",
        f"--cert-dir={folder}",
        "--token-auth-file=tokens.csv",
        "--client-ca-file=admin.crt",
        "--authorization-mode=RBAC",
        f"--service-account-issuer={url}",
        "--service-account-key-file=accounts.key",
        "--service-account-signing-key-file=accounts.key",
        "--service-cluster-ip-range=10.96.0.0/16",
        "--endpoint-reconciler-type=none",
        "--disable-admission-plugins=TaintNodesByCondition",
        "--kubelet-preferred-address-types=InternalIP",
        "--enable-priority-and-fairness=false",
        # So that Etcd.backdate can read what is stored.
        "--storage-media-type=application/json",
    ]
    # It trusts nothing until the server has made its certificate.
    trust = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    headers = {"Authorization": f"Bearer {token}"}
    http = httpx.AsyncClient(
        base_url=url, headers=headers, verify=trust, trust_env=False, timeout=60
    )

    async def ready() -> bool:
        # The key is written after the certificate.
        if not (folder / "apiserver.key").exists():
            return False
        trust.load_verify_locations(folder / "apiserver.crt")
        return await answers(http, "/readyz")

    async with http, serve(command, folder, ready=ready):
        yield Api(http), _write_kubeconfig(folder / "admin.kubeconfig", url, token)


@asynccontextmanager
async def _controller(name: str, kubeconfig: Path, flags: list[str]) -> AsyncIterator[None]:
    command = [
        str(await program(name)),
        f"--kubeconfig={kubeconfig}",
        "--secure-port=0",
        "--leader-elect=false",
        "--kube-api-qps=1000",
        "--kube-api-burst=1000",
        *flags,
    ]
    async with serve(command, new_folder(name)):
        yield


def _write_client_certificate(folder: Path) -> None:
    """A second way in for the administrator. The certificate is its own authority."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=admin,O=system:masters")
    validity = (now - timedelta(days=1), now + timedelta(days=365))
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, *validity)
    certificate = builder.sign(key, hashes.SHA256())
    (folder / "admin.crt").write_bytes(certificate.public_bytes(serialization.Encoding.PEM))
    (folder / "admin.key").write_bytes(_pem(key))


def _pem(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )


def _named(kind: str, name: str) -> Manifest:
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}}


def _write_kubeconfig(file: Path, url: str, token: str) -> Path:
    cluster = {"server": url, "certificate-authority": str(file.with_name("apiserver.crt"))}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": CLUSTER_NAME, "cluster": cluster}],
        "users": [{"name": "user", "user": {"token": token}}],
        "contexts": [{"name": CLUSTER_NAME, "context": {"cluster": CLUSTER_NAME, "user": "user"}}],
        "current-context": CLUSTER_NAME,
    }
    file.write_text(json.dumps(config))
    return file
