"""The files that an installation starts from agree with the code."""

import ast
import re
import sysconfig
import venv
from pathlib import Path

import yaml
from slack_sdk.web.async_client import AsyncWebClient

from bot.config.settings import Oncall, environment, load_settings, variables
from bot.slack.scopes import OPTIONAL_SCOPES, needed_scopes
from lab import process
from lab.cluster.api import path_of
from tests.agent.actions.site import grant
from tests.running import oncall

ROOT = Path(__file__).parents[2]
MANIFEST = yaml.safe_load((ROOT / "deploy/slack-manifest.yaml").read_text())

# From Slack's method reference, for public and private channels.
HISTORY = {"channels:history", "groups:history"}
METHOD_SCOPES = {
    "apps_connections_open": set(),
    "auth_test": set(),
    "chat_delete": {"chat:write"},
    "chat_getPermalink": set(),
    "chat_postEphemeral": {"chat:write"},
    "chat_postMessage": {"chat:write"},
    "chat_update": {"chat:write"},
    "conversations_history": HISTORY,
    "conversations_info": {"channels:read", "groups:read"},
    "conversations_replies": HISTORY,
    "files_info": {"files:read"},
    "files_upload_v2": {"files:write"},
    "reactions_add": {"reactions:write"},
    "usergroups_users_list": {"usergroups:read"},
    "users_conversations": {"channels:read", "groups:read"},
    "users_info": {"users:read"},
    "users_list": {"users:read"},
}
SUBSCRIPTIONS = {
    "app_mention": {"app_mention": "app_mentions:read"},
    "message": {"message.channels": "channels:history", "message.groups": "groups:history"},
}


def test_the_manifest_asks_for_exactly_what_the_code_calls():
    trees = (ast.parse(path.read_bytes()) for path in (ROOT / "bot").rglob("*.py"))
    nodes = [node for tree in trees for node in ast.walk(tree)]
    methods = {name for name in dir(AsyncWebClient) if re.match(r"[a-z]+_", name)}
    called = {node.attr for node in nodes if isinstance(node, ast.Attribute)} & methods
    heard = {
        node.args[0].value
        for node in nodes
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "app.event"
    }
    events = {name: scope for each in heard for name, scope in SUBSCRIPTIONS[each].items()}

    assert called <= METHOD_SCOPES.keys(), "List the scopes of the new method above."
    needed = set(events.values()).union(*(METHOD_SCOPES[name] for name in called))
    assert set(MANIFEST["oauth_config"]["scopes"]["bot"]) == needed
    assert set(MANIFEST["settings"]["event_subscriptions"]["bot_events"]) == events.keys()
    assert needed_scopes(Oncall()).keys() == needed - OPTIONAL_SCOPES.keys()


def test_the_example_dotenv_names_real_settings_and_sets_none():
    example = (ROOT / ".env.example").read_text()
    Path(".env").write_text(example)
    assert load_settings(environment()) == load_settings({})

    lines = dict(re.findall(r"(?m)^(?:# )?(\w+)=(.*)", example))
    assert lines.keys() <= variables().keys()
    assert load_settings({name: value for name, value in lines.items() if value}).loki.url


async def test_the_procfile_serves_and_a_second_server_on_its_file_is_refused(slack, tmp_path):
    """Its Python has the requirements, but neither this package nor the `oncall` command."""
    checkout = process.new_folder("honcho")
    for name in ("Procfile", "agent", "bot", "guards", "stores"):
        (checkout / name).symlink_to(ROOT / name)
    venv.create(tmp_path / "bare", symlinks=True)
    bare = {"PATH": f"{tmp_path}/bare/bin:/bin", "PYTHONPATH": sysconfig.get_path("purelib")}
    scripts, port = sysconfig.get_path("scripts"), process.free_port()
    env = {**slack.env, "ONCALL_HOST": process.LOOPBACK}
    honcho = [Path(scripts, "honcho"), "start", "--port", str(port)]
    database = {"DATABASE_URL": f"sqlite:///{tmp_path}/oncall.db"}

    async with (
        process.http_client(f"http://{process.LOOPBACK}:{port}") as client,
        process.serve(
            honcho,
            checkout,
            ready=lambda: process.answers(client, "/healthz"),
            env={**env, **database, **bare},
            stop_signal="TERM",
        ),
    ):
        await slack.wait_for("", thread=slack.mention("help"))
        code, _, errors = await oncall("serve", env=env)

    assert code == 2
    assert errors.startswith("oncall: database: another `oncall serve` is using")


async def test_the_api_server_accepts_the_manifests_and_their_pod_as_restricted(
    kubernetes, namespace
):
    await grant(kubernetes, "read")
    manifests = list(yaml.safe_load_all((ROOT / "deploy/oncall-bot.yaml").read_text()))
    strictly = {"dryRun": "All", "fieldValidation": "Strict"}

    async def accepted(manifest):
        collection = path_of(manifest).rpartition("/")[0]
        answer = await kubernetes.api.http.post(collection, json=manifest, params=strictly)
        assert answer.is_success, answer.text
        assert "warning" not in answer.headers

    for manifest in manifests:
        await accepted(manifest)

    (pod,) = [
        each["spec"]["template"]["spec"] for each in manifests if each["kind"] == "Deployment"
    ]
    await kubernetes.api.get(
        f"/api/v1/namespaces/oncall/serviceaccounts/{pod['serviceAccountName']}"
    )
    restricted = {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}
    await kubernetes.api.patch(f"/api/v1/namespaces/{namespace}", restricted)
    metadata = {"name": "oncall-bot", "namespace": namespace}
    spec = pod | {"serviceAccountName": "default"}
    await accepted({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
    assert f"USER {pod['securityContext']['runAsUser']}" in (ROOT / "Dockerfile").read_text()
