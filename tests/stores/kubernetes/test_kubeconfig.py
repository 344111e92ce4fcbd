"""Kubeconfigs as people and cloud tools write them, against the real API server."""

import asyncio
import base64
import json
import os
import sys
import tempfile
import traceback
from contextlib import aclosing
from pathlib import Path

import psutil
import pytest
import yaml

from lab.tasks import until
from stores.errors import Denied, Unreachable
from stores.kubernetes import Cluster, Kind, credentials, login
from tests.stores.kubernetes.test_client import admin_token

V1 = "client.authentication.k8s.io/v1"
PLUGIN = f"""#!{sys.executable} -S
import json, os, sys
with open("calls", "a") as calls:
    info = json.loads(os.environ["KUBERNETES_EXEC_INFO"])
    print(json.dumps([sys.argv[1:], os.getenv("PROFILE"), sys.stdin.read(), info]), file=calls)
print(json.dumps({{"apiVersion": info["apiVersion"], "status": json.load(open("status"))}}))
"""


def encoded(file):
    return base64.b64encode(file.read_bytes()).decode()


def write(name, document, encoding="utf-8"):
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    path.write_text(yaml.safe_dump(document), encoding, newline="\r\n")
    return path


async def nodes(kubeconfig):
    async with aclosing(await Cluster.connect(kubeconfig)) as cluster:
        return (await cluster.list(Kind.NODE)).items


@pytest.fixture
def keys(kubernetes):
    return kubernetes.kubeconfig.parent


@pytest.fixture
def config(kubernetes, keys):
    def document(user=None, cluster=None):
        server = {
            "server": kubernetes.url,
            "certificate-authority-data": encoded(keys / "apiserver.crt"),
        }
        return {
            "current-context": "prod",
            "contexts": [{"name": "prod", "context": {"cluster": "prod", "user": "me"}}],
            "clusters": [{"name": "prod", "cluster": server | (cluster or {})}],
            "users": [
                {"name": "other", "user": {"auth-provider": {"name": "gcp"}}},
                {"name": "me", "user": user or {"token": admin_token(kubernetes)}},
            ],
        }

    return document


@pytest.fixture
def plugin(config):
    def install(status, script=PLUGIN, **settings):
        Path("status").write_text(json.dumps(status))
        command = {"apiVersion": V1, "command": "./login", "args": None, "env": None, **settings}
        extensions = [{"name": "client.authentication.k8s.io/exec", "extension": {"audience": "a"}}]
        path = write("kube/config", config({"exec": command}, {"extensions": extensions}))
        path.with_name("login").write_text(script)
        path.with_name("login").chmod(0o700)
        return path

    return install


def calls():
    return [json.loads(line) for line in Path("calls").read_text().splitlines()]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_a_file_saved_on_windows_is_read(config, encoding):
    assert await nodes(write("config", config(), encoding))


async def test_the_first_file_wins_and_paths_are_relative_to_their_own_file(
    kubernetes, config, monkeypatch, tmp_path
):
    monkeypatch.setenv("HOME", str(tmp_path))
    write("a/config", {"current-context": "prod", "users": config({"tokenFile": "t"})["users"]})
    write("b/config", config({"token": "wrong"}) | {"current-context": "staging"})
    (tmp_path / "a/t").write_text(admin_token(kubernetes) + "\n")
    assert await nodes(Path(os.pathsep.join(["missing", "", "~/a/config", "b/config"])))


async def test_the_server_is_verified_unless_the_file_says_otherwise(config):
    untrusted = {"certificate-authority-data": None}
    for cluster in (untrusted, {"tls-server-name": "other.invalid"}):
        with pytest.raises(Unreachable, match="not trusted"):
            await nodes(write("config", config(cluster=cluster)))
    for cluster in (
        untrusted | {"insecure-skip-tls-verify": True},
        {"tls-server-name": "kubernetes"},
    ):
        assert await nodes(write("config", config(cluster=cluster)))


async def test_requests_go_through_the_files_proxy(kubernetes, config):
    asked = []

    async def refuse(reader, writer):
        asked.append((await reader.readuntil(b"\r\n\r\n")).decode())
        writer.close()

    async with await asyncio.start_server(refuse, "127.0.0.1", 0) as proxy:
        url = f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
        with pytest.raises(Unreachable):
            await nodes(write("config", config(cluster={"proxy-url": url})))
    assert asked[0].startswith(f"CONNECT {kubernetes.url.removeprefix('https://')}")


async def test_no_token_is_kept_for_plain_http_to_another_machine(config):
    path = write("config", config(cluster={"server": "http://cluster.invalid"}))
    assert (await credentials.load_credentials(path)).token == ""


async def test_a_client_certificate_logs_in_and_leaves_no_copy(config, keys, monkeypatch):
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setattr(tempfile, "tempdir", folder)
        files = {"client-certificate": keys / "admin.crt", "client-key": keys / "admin.key"}
        for user in (
            {name: str(file) for name, file in files.items()},
            {f"{name}-data": encoded(file) for name, file in files.items()},
        ):
            assert await nodes(write("config", config(user)))
        assert await asyncio.to_thread(os.listdir, folder) == []


@pytest.mark.parametrize("version", [V1, V1 + "beta1"])
async def test_a_plugin_is_told_what_kubectl_tells_it(kubernetes, keys, plugin, version):
    path = plugin(
        {"token": admin_token(kubernetes)},
        apiVersion=version,
        args=["get-token", "$HOME; two words"],
        env=[{"name": "PROFILE", "value": "prod"}],
        provideClusterInfo=True,
    )
    assert await nodes(path)
    cluster = {
        "server": kubernetes.url,
        "certificate-authority-data": encoded(keys / "apiserver.crt"),
        "config": {"audience": "a"},
    }
    spec = {"interactive": False, "cluster": cluster}
    info = {"apiVersion": version, "kind": "ExecCredential", "spec": spec}
    assert calls() == [[["get-token", "$HOME; two words"], "prod", "", info]]


async def test_a_plugin_may_answer_with_a_certificate(keys, plugin):
    certificate, key = ((keys / name).read_text() for name in ("admin.crt", "admin.key"))
    assert await nodes(plugin({"clientCertificateData": certificate, "clientKeyData": key}))


@pytest.mark.parametrize(("year", "runs"), [(2000, 2), (2999, 1)])
async def test_an_expired_login_is_renewed_in_the_same_context(
    kubernetes, plugin, monkeypatch, year, runs
):
    monkeypatch.setattr(credentials, "MIN_LIFETIME", 0)
    expiry = f"{year}-01-01T00:00:00.123456789Z"
    path = plugin({"token": admin_token(kubernetes), "expirationTimestamp": expiry})
    async with aclosing(await Cluster.connect(path)) as cluster:
        write(path, yaml.safe_load(path.read_text()) | {"current-context": "staging"})
        assert (await cluster.list(Kind.NODE)).items
    assert len(calls()) == runs


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("echo hunter2; echo hunter2 >&2; exit 3", "status 3"),
        ("echo hunter2", "no ExecCredential"),
        ("yes hunter2", "too much"),
    ],
)
async def test_a_failing_plugin_is_not_quoted(plugin, script, reason):
    with pytest.raises(Unreachable, match=reason) as error:
        await nodes(plugin({}, f"#!/bin/sh\n{script}"))
    assert "hunter2" not in str(error.value)


async def test_a_plugin_that_hangs_is_ended_with_its_children(plugin, monkeypatch, tmp_path):
    monkeypatch.setattr(login, "MAX_SECONDS", 1)
    with pytest.raises(Unreachable, match="did not finish"):
        await credentials.load_credentials(plugin({}, "#!/bin/sh\nsleep 600 & echo $! >pid; wait"))

    async def ended():
        try:
            child = psutil.Process(int((tmp_path / "pid").read_text()))
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert await until(ended, "the plugin's child to end")


@pytest.mark.parametrize(
    ("user", "cluster", "named"),
    [
        ({"auth-provider": {"config": {"id-token": "hunter2"}}}, {}, "`auth-provider`"),
        ({"token": "hunter2", "as": "viewer"}, {}, "`as`"),
        ({"token": "hunter2", "as-groups": ["viewers"]}, {}, "`as-groups`"),
        ({"username": "me", "password": "hunter2"}, {}, "`username`"),
        ({"token": "hunter2\u200b"}, {}, "HTTP cannot carry"),
        ({"token": ["hunter2"]}, {}, "token: "),
        ({"tokenFile": "gone"}, {}, "gone: No such file"),
        ({"client-key-data": "hunter2"}, {}, "client-key-data: "),
        ({"client-certificate-data": "aHVudGVyMg=="}, {}, "not PEM"),
        ({"exec": {"apiVersion": V1 + "alpha1", "command": "aws"}}, {}, "exec.apiVersion"),
        ({"exec": {"apiVersion": V1, "command": "not-installed"}}, {}, "not-installed: No such"),
        ({"exec": {"apiVersion": V1, "command": "a", "interactiveMode": "Always"}}, {}, "interac"),
        ({}, {"insecure-skip-tls-verify": True}, "both a certificate authority and"),
        ({}, {"server": "https://me:hunter2@localhost:port"}, "not a valid address"),
        ({}, {"proxy-url": "me:hunter2@localhost"}, "proxy-url"),
    ],
)
async def test_what_cannot_be_used_is_named_and_no_secret_is(config, user, cluster, named):
    with pytest.raises(Denied, match=named) as error:
        await Cluster.connect(write("config", config(user, cluster)))
    assert "hunter2" not in "".join(traceback.format_exception(error.value))


@pytest.mark.parametrize(("is_only", "named"), [(True, ""), (False, "prod")])
async def test_a_command_for_one_of_several_clusters_names_its_context(config, is_only, named):
    path = write("config", config({"token": "any"}))

    async with aclosing(await Cluster.connect(path, is_only=is_only)) as cluster:
        assert cluster.context == named
