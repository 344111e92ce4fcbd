"""Each common set-up mistake gets a message that names its cause."""

import sqlite3
from base64 import b64encode
from contextlib import closing

import pytest

from bot.doctor import lines
from lab.model import API_KEY, Failure, Reply, call
from lab.process import free_address
from lab.slack import APPROVER, APPROVERS_GROUP, CHANNEL, OUTSIDER, SHARED_CHANNEL
from lab.slack.gateway import APP_TOKEN, BOT_TOKEN
from lab.tasks import until
from stores.db.audit import Audit
from stores.db.database import open_database
from tests.agent.actions.site import grant
from tests.bot.fronts import TOKEN, gateway, private_ca
from tests.running import oncall


async def test_a_sound_installation_passes_and_shows_what_the_sweep_found(
    slack, model, grafana, shop
):
    model.script = [call("health", service="checkout"), "It is healthy."]
    env = {
        **slack.env,
        **model.env,
        **grafana.env,
        "KUBECONFIG": str(shop.kubernetes.kubeconfig),
        "ONCALL_READ_NAMESPACES": "shop",
        "ONCALL_NAMESPACES": "shop",
        "ONCALL_APPROVERS": f"{APPROVER},{APPROVERS_GROUP}",
        "ONCALL_ALERT_CHANNEL": CHANNEL,
    }

    code, out, errors = await oncall("doctor", env=env)

    assert (code, errors) == (0, ""), out
    passed = {line.split()[1] for line in out.splitlines() if line.startswith("ok")}
    assert passed == {
        *("Settings", "Database", "Slack", "Channels", "Approvers", "Model", "Grafana"),
        *("Prometheus", "Jaeger", "Kubernetes", "Actions", "Sweep"),
    }
    assert "warning" not in out
    assert "payment" in out
    assert "error rate" in out
    assert model.requests[-1].results == ["Healthy."]
    assert not [secret for secret in (BOT_TOKEN, APP_TOKEN, API_KEY, TOKEN) if secret in out]
    assert not slack.workspace.messages


async def test_no_source_at_all_is_a_failure(doctor):
    report = await doctor()

    assert "Set GRAFANA_URL and GRAFANA_TOKEN" in report.failure("Sweep")
    assert "SLACK_BOT_TOKEN" in report.lines("warning", "Slack")[0]


async def test_no_failure_hides_another(doctor, slack, model, shop, tmp_path):
    (tmp_path / "oncall.toml").write_text("[actions]\nnode = true\n")
    slack.methods.scopes.remove("chat:write")
    model.script = ["I cannot."]

    report = await doctor(
        **model.env,
        SLACK_BOT_TOKEN=BOT_TOKEN,
        DATABASE_URL="sqlite:///missing/oncall.db",
        GRAFANA_TOKEN=TOKEN,
        PROMETHEUS_URL=shop.prometheus.url,
        LOKI_URL=shop.prometheus.url,
        KUBECONFIG="missing",
    )

    failed = [line.split()[1] for line in report.lines("failed")]
    assert " ".join(failed) == "Settings Database Slack Slack Model Grafana Loki Kubernetes"
    assert "actions.node: is not a known key" in report.failure("Settings")
    assert report.lines("ok", "Sweep")


async def test_a_check_ends_at_its_deadline(doctor, slack, model, monkeypatch):
    monkeypatch.setattr(lines, "CHECK_SECONDS", 1)
    slack.delay_response("auth.test", 60)
    model.script = [Reply("Late.", delay=60)]

    report = await doctor(**slack.env, **model.env)

    assert "No answer within 1 s" in report.failure("Slack")
    assert "No answer within 1 s" in report.failure("Model")
    assert "ONCALL_MODEL_SECONDS" in report.failure("Model")


async def test_a_fault_in_a_check_keeps_what_it_had_said():
    async def check():
        yield "ok", "So far."
        raise KeyError("name")

    said = await lines.run("Slack", check())

    assert [line.status for line in said] == ["ok", "failed"]


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        ({"SLACK_BOT_TOKEN": APP_TOKEN, "SLACK_APP_TOKEN": BOT_TOKEN}, "tokens are swapped"),
        ({"SLACK_BOT_TOKEN": "xoxb-old"}, "refused SLACK_BOT_TOKEN (invalid_auth)"),
        ({"SLACK_APP_TOKEN": "xapp-old"}, "refused SLACK_APP_TOKEN (invalid_auth)"),
        ({"SLACK_APP_TOKEN": ""}, "SLACK_APP_TOKEN is not set"),
        ({"SLACK_BOT_TOKEN": ""}, "SLACK_BOT_TOKEN is not set"),
    ],
)
async def test_a_wrong_slack_token(doctor, slack, env, cause):
    assert cause in (await doctor(**slack.env | env)).failure("Slack")


async def test_a_revoked_slack_token(doctor, slack):
    slack.gateway.revoked.add(BOT_TOKEN)

    assert "SLACK_BOT_TOKEN (token_revoked)" in (await doctor(**slack.env)).failure("Slack")


async def test_a_wrong_slack_address(doctor, slack):
    for url in (slack.url, f"http://{free_address()}/api"):
        report = await doctor(**slack.env | {"SLACK_API_URL": url})

        assert "SLACK_API_URL" in report.failure("Slack")


async def test_missing_scopes_are_those_that_the_settings_need(doctor, slack):
    slack.methods.scopes -= {"files:write", "im:history"}

    usual = await doctor(**slack.env)
    with_direct = await doctor(**slack.env, ONCALL_ALLOW="direct_messages")

    assert "files:write is missing, so the bot cannot post charts" in usual.failure("Slack")
    assert "im:history is missing" in with_direct.lines("failed", "Slack")[1]


async def test_wrong_approvers_and_a_channel_without_the_bot(doctor, slack):
    slack.workspace.channels[CHANNEL].has_bot = False

    report = await doctor(**slack.env, ONCALL_APPROVERS="S0GONE,U0GONE", ONCALL_CHANNELS=CHANNEL)

    group, person = report.lines("failed", "Approvers")
    assert "S0GONE: Slack said no_such_subteam" in group
    assert "U0GONE: Slack said user_not_found" in person
    assert "not in #incidents" in report.failure("Channels")


async def test_a_channel_or_an_approver_that_the_bot_would_refuse(doctor, slack):
    env = {**slack.env, "ONCALL_ALERT_CHANNEL": SHARED_CHANNEL}

    shared = await doctor(**env, ONCALL_APPROVERS=OUTSIDER)
    allowed = await doctor(**env, ONCALL_ALLOW="other_organisations")
    unlisted = await doctor(**env, ONCALL_CHANNELS=CHANNEL)

    assert "other_organisations" in shared.failure("Channels")
    assert "another organisation" in shared.failure("Approvers")
    assert allowed.lines("ok", "Channels")
    assert "ONCALL_CHANNELS" in unlisted.failure("Channels")


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        ({"PORT": "8080"}, "need ONCALL_ALERT_CHANNEL"),
        ({"PORT": "8080", "ONCALL_ALERT_CHANNEL": "C1", "ONCALL_CHANNELS": "C2"}, "not among"),
        ({"ONCALL_ALERT_CHANNEL": "C1"}, "PORT"),
    ],
)
async def test_alert_settings_that_would_stop_the_bot_from_starting(doctor, env, cause):
    report = await doctor(ONCALL_ALERT_SECRET="ordinary-words", **env)

    assert cause in report.failure("Settings")
    assert not report.lines("ok", "Settings")


@pytest.mark.parametrize(
    ("reply", "env", "cause"),
    [
        ("Checkout is fine.", {}, "needs tool calling"),
        (Failure(400, "scripted does not support tools"), {}, "needs tool calling"),
        (Failure(404, "The model does not exist"), {}, "Check the name in ONCALL_MODEL"),
        (Failure(404, "No model llama3-tool-use"), {}, "Check the name in ONCALL_MODEL"),
        (Failure(404, "No endpoints found that support tool use"), {}, "needs tool calling"),
        (
            Failure(404, "Invalid URL (POST /v1/responses)"),
            {"ONCALL_RESPONSES_API": "true"},
            "unset ONCALL_RESPONSES_API",
        ),
        ("", {"OPENAI_API_KEY": "sk-old"}, "Check OPENAI_API_KEY"),
    ],
)
async def test_an_unusable_model(doctor, model, reply, env, cause):
    model.script = [reply]

    assert cause in (await doctor(**model.env | env)).failure("Model")


async def test_a_wrong_store_address(doctor, shop):
    report = await doctor(
        PROMETHEUS_URL=f"{shop.prometheus.url}/graph",
        LOKI_URL=f"http://{free_address()}",
        JAEGER_URL=shop.jaeger.url.replace("http", "https"),
    )

    assert "with any sub-path. See PROMETHEUS_URL" in report.failure("Prometheus")
    assert "No connection" in report.failure("Loki")
    assert "may speak plain HTTP" in report.failure("Jaeger")


async def test_a_missing_or_wrong_tenant(doctor, shop):
    async with gateway(shop.prometheus.url, tenant="shop") as url:
        missing = await doctor(PROMETHEUS_URL=url)
        wrong = await doctor(PROMETHEUS_URL=url, PROMETHEUS_TENANT="sohp")

    assert "needs a tenant" in missing.failure("Prometheus")
    assert "Check the tenant in PROMETHEUS_TENANT" in wrong.failure("Prometheus")


async def test_an_expired_token_is_named_and_not_shown_though_the_store_echoes_it(doctor, shop):
    async with gateway(shop.prometheus.url, authorization="Bearer new") as url:
        report = await doctor(PROMETHEUS_URL=url, PROMETHEUS_TOKEN="ordinary-words")

    assert "may have expired. See PROMETHEUS_TOKEN" in report.failure("Prometheus")
    assert "rdinary-words" not in report.text


async def test_basic_credentials_are_not_shown_though_the_store_echoes_them(doctor, shop):
    async with gateway(shop.prometheus.url, authorization="Bearer new") as url:
        report = await doctor(
            PROMETHEUS_URL=url,
            PROMETHEUS_USERNAME="bo",
            PROMETHEUS_PASSWORD="ordinary words",
            LOKI_URL=url.replace("//", "//bo:ordinary%20words@"),
        )

    for store in ("Prometheus", "Loki"):
        assert "has expired" in report.failure(store)
    assert b64encode(b"bo:ordinary words").decode() not in report.text


async def test_an_untrusted_ca(doctor, shop, tmp_path):
    tls, _ = private_ca(tmp_path)
    async with gateway(shop.prometheus.url, tls=tls) as url:
        report = await doctor(PROMETHEUS_URL=url, ONCALL_MODEL="any", OPENAI_BASE_URL=url)

    assert "not trusted" in report.failure("Prometheus")
    assert "PROMETHEUS_CA_FILE" in report.failure("Prometheus")
    assert "not trusted" in report.failure("Model")


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        ({"GRAFANA_TOKEN": "glsa_old"}, "Expired API key"),
        ({"GRAFANA_ORG_ID": "7"}, "the requested organization"),
    ],
)
async def test_grafana_refuses(doctor, grafana, env, cause):
    assert cause in (await doctor(**grafana.env | env)).failure("Grafana")


async def test_grafanas_sub_path_is_left_out(doctor, grafana):
    report = await doctor(**grafana.env | {"GRAFANA_URL": grafana.url})

    assert "sub-path. See GRAFANA_URL" in report.failure("Grafana")


async def test_several_data_sources_and_a_broken_one(doctor, grafana):
    grafana.orgs[1] |= {"thanos": ("prometheus", None), "logs": ("loki", None)}

    report = await doctor(**grafana.env)

    assert "PROMETHEUS_UID" in report.failure("Prometheus")
    assert "Thanos: Authentication" in report.failure("Prometheus")
    assert "Metrics: It ran a query" in report.lines("ok", "Prometheus")[0]
    assert "Test the data source in Grafana" in report.failure("Loki")
    assert report.lines("ok", "Jaeger")


async def test_missing_rbac(doctor, kubernetes, namespace):
    kubeconfig = await kubernetes.kubeconfig_for(namespace, "nobody")

    report = await doctor(
        KUBECONFIG=str(kubeconfig), ONCALL_APPROVERS=APPROVER, ONCALL_NAMESPACES=namespace
    )

    assert "list deployments" in report.failure("Kubernetes")
    assert "deploy/rbac-read.yaml" in report.failure("Kubernetes")
    assert f"kubectl apply -n {namespace} -f deploy/rbac-write.yaml" in report.failure("Actions")


async def test_the_shipped_roles_are_the_mend(doctor, kubernetes, namespace):
    await grant(kubernetes, "read")
    await grant(kubernetes, "write", namespace)
    kubeconfig = await kubernetes.kubeconfig_for("oncall", "oncall-bot")

    async def passes():
        report = await doctor(
            KUBECONFIG=str(kubeconfig), ONCALL_APPROVERS=APPROVER, ONCALL_NAMESPACES=namespace
        )
        return report.code == 0 and report

    report = await until(passes, "the roles to take effect")
    assert report.lines("ok", "Actions")
    assert not report.lines("warning", "Kubernetes")


async def test_an_optional_right_is_tried_in_every_namespace(doctor, kubernetes, namespace):
    await grant(kubernetes, "read")
    kubeconfig = await kubernetes.kubeconfig_for(namespace, "confined")
    binding = {
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "RoleBinding",
        "metadata": {"name": "confined"},
        "roleRef": {"kind": "ClusterRole", "name": "oncall-bot-read"},
        "subjects": [{"kind": "ServiceAccount", "name": "confined", "namespace": namespace}],
    }
    await kubernetes.api.apply(binding, namespace)

    async def bound():
        env = {"KUBECONFIG": str(kubeconfig), "ONCALL_READ_NAMESPACES": f"{namespace},zoo"}
        report = await doctor(**env)
        return f"The bot may read in {namespace}" in report.text and report

    report = await until(bound, "the role to take effect")
    assert "may not list configmaps in zoo," in report.text


async def test_paused_actions_and_a_misspelt_variable_are_warnings(doctor):
    async with open_database("sqlite:///oncall.db") as database:
        await Audit(database).set_paused(True, "responder")

    report = await doctor(PROMETHEUS_URI="http://127.0.0.1")

    assert "responder paused actions" in report.lines("warning", "Database")[0]
    assert "Did you mean PROMETHEUS_URL?" in report.lines("warning", "Settings")[0]


async def test_a_newer_database(doctor):
    await doctor()
    with closing(sqlite3.connect("oncall.db")) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")

    assert "is newer than this program's" in (await doctor()).failure("Database")


async def test_a_database_that_cannot_be_written(doctor, postgres_url):
    assert (await doctor(DATABASE_URL=postgres_url)).lines("ok", "Database")

    replica = f"{postgres_url}?options=-cdefault_transaction_read_only%3Don"

    assert "read-only transaction" in (await doctor(DATABASE_URL=replica)).failure("Database")


async def test_without_grafana_it_names_the_setting_for_links(doctor, shop):
    report = await doctor(PROMETHEUS_URL=shop.prometheus.url)

    assert "or PROMETHEUS_PUBLIC_URL for links" in report.lines("warning", "Prometheus")[0]
