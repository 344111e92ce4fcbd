"""Runs a server so that neither it nor its files can outlive us, even after kill -9."""

import asyncio
import fcntl
import os
import secrets
import socket
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path

import httpx

from lab.errors import LabError
from lab.programs import cache_folder
from lab.tasks import until

LOOPBACK = "127.0.0.1"

Probe = Callable[[], Awaitable[bool]]

# The shell's standard input is a pipe from us, which the kernel closes however we end.
_KEEPER = """
signal=$1 folder=$2; shift 2
exec 3<&0
"$@" </dev/null 3<&- &
server=$!
(read -r _ <&3; kill -s "$signal" "$server") &
wait "$server"
kill $! 2>/dev/null
wait
rm -rf "$folder"
"""
_LOG_TAIL_BYTES = 3000
# Most of the servers are written in Go. The tests trade their memory for CPU with these.
_GO_SETTINGS = ("GOGC", "GOMAXPROCS")
# Below the range that outgoing connections draw from, so that none takes a port meanwhile.
_PORTS = range(12000, 32000)
_given_ports: set[int] = set()


@cache
def _port_locks() -> int:
    """A file in which each lab process locks the byte of every port that it gives out."""
    cache_folder().mkdir(parents=True, exist_ok=True)
    return os.open(cache_folder() / "ports.lock", os.O_WRONLY | os.O_CREAT, 0o600)


def free_port() -> int:
    """A port that no other lab process will take before its server has started."""
    locks = _port_locks()
    while True:
        port = secrets.choice(_PORTS)
        if port in _given_ports:
            continue
        # Jaeger listens on UDP too.
        with socket.socket() as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
            try:
                tcp.bind((LOOPBACK, port))
                udp.bind((LOOPBACK, port))
                fcntl.lockf(locks, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, port)
            except OSError:
                continue
        _given_ports.add(port)
        return port


def free_address() -> str:
    return f"{LOOPBACK}:{free_port()}"


def new_folder(name: str) -> Path:
    """A private folder to hand to `serve`, which removes it."""
    return Path(tempfile.mkdtemp(prefix=f"oncall-lab-{name}-"))


def unprivileged_user() -> str | None:
    """The user for a server that refuses to run as root, or None if we are not root."""
    return "nobody" if os.geteuid() == 0 else None


def http_client(url: str) -> httpx.AsyncClient:
    """A client for plain HTTP on loopback, which no proxy setting can divert."""
    return httpx.AsyncClient(base_url=url, trust_env=False, verify=False, timeout=120)


def checked(response: httpx.Response) -> httpx.Response:
    if response.is_error:
        request = response.request
        raise LabError(
            f"{request.method} {request.url} gave {response.status_code}: {response.text[:600]}"
        )
    return response


async def answers(client: httpx.AsyncClient, path: str) -> bool:
    try:
        return (await client.get(path, timeout=5)).is_success
    except httpx.TransportError:
        return False


@asynccontextmanager
async def serve(
    command: Sequence[str | Path],
    folder: Path,
    *,
    ready: Probe | None = None,
    env: Mapping[str, str] | None = None,
    user: str | None = None,
    stop_signal: str = "KILL",
) -> AsyncIterator[None]:
    """Runs `command` in `folder` for the length of the block, and then removes the folder."""
    name = Path(command[0]).name
    go = {setting: os.environ[setting] for setting in _GO_SETTINGS if setting in os.environ}
    with tempfile.TemporaryFile() as log:
        keeper = await asyncio.create_subprocess_exec(
            *("/bin/sh", "-c", _KEEPER, "oncall-lab", stop_signal, folder, *command),
            stdin=asyncio.subprocess.PIPE,
            stdout=log,
            stderr=log,
            cwd=folder,
            # Servers read settings from variables of their own; no others must reach them.
            env={"PATH": os.defpath, "HOME": str(folder), **go, **(env or {})},
            user=user,
            start_new_session=True,
        )
        assert keeper.stdin is not None

        async def started() -> bool:
            if keeper.returncode is not None:
                raise LabError(f"{name} stopped while starting.")
            return ready is None or await ready()

        try:
            try:
                await until(started, f"{name} to start", seconds=120)
            except LabError as error:
                raise LabError(f"{error} Its log ends:\n{_tail(log.fileno())}") from None
            yield
        finally:
            keeper.stdin.close()
            await keeper.wait()


def _tail(descriptor: int) -> str:
    start = max(0, os.fstat(descriptor).st_size - _LOG_TAIL_BYTES)
    return os.pread(descriptor, _LOG_TAIL_BYTES, start).decode(errors="replace")
