"""Finds the servers' programs: on PATH, or else installed once from conda-forge."""

import asyncio
import fcntl
import os
import shutil
from pathlib import Path

from lab.errors import LabError

_PACKAGES = {
    "etcd": "etcd",
    "git": "git",
    "initdb": "postgresql",
    "jaeger-all-in-one": "jaeger-all-in-one",
    "kube-apiserver": "kubernetes-server",
    "kube-controller-manager": "kubernetes-server",
    "kube-scheduler": "kubernetes-server",
    "kubectl": "kubernetes-client",
    "opensearch": "opensearch",
    "prometheus": "prometheus",
}


def user_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")


def cache_folder() -> Path:
    # PostgreSQL and OpenSearch refuse to run as root, and no other user can read root's home.
    return (Path("/var/cache") if os.geteuid() == 0 else user_cache()) / "oncall-lab"


def on_path(*names: str) -> Path | None:
    """The first of these programs that is on PATH."""
    return next((Path(found) for name in names if (found := shutil.which(name))), None)


async def program(name: str) -> Path:
    if found := on_path(name):
        return found
    if name not in _PACKAGES:
        raise LabError(f"{name} is not on PATH, and the lab has no package to install it from.")
    prefix = cache_folder() / _PACKAGES[name]
    await _install_once(_PACKAGES[name], prefix)
    return prefix / "bin" / name


async def _install_once(package: str, prefix: Path) -> None:
    installed = prefix / ".installed"
    prefix.parent.mkdir(parents=True, exist_ok=True)
    # The kernel drops the lock of a process that dies; its half-made prefix has no marker.
    with prefix.with_suffix(".lock").open("w") as lock:
        await asyncio.to_thread(fcntl.flock, lock, fcntl.LOCK_EX)
        if not installed.exists():
            shutil.rmtree(prefix, ignore_errors=True)
            await _install(package, prefix)
            installed.touch()


async def _install(package: str, prefix: Path) -> None:
    import rattler
    from rattler.exceptions import GatewayError, InstallerError, SolverError

    try:
        records = await rattler.solve(
            ["conda-forge"], [package], virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(records, prefix, show_progress=False)
    except (GatewayError, InstallerError, SolverError) as error:
        raise LabError(
            f"Could not install {package} from conda-forge: {error}\n"
            "Check the network, or put the program on PATH."
        ) from error
