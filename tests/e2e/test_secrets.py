"""Secrets planted in every source reach no model request, database file, log or Slack call."""

import json
import time

from aiohttp import web

from lab.loopback import serve
from lab.model import call, together
from tests.forked import ForkedBot

# Built in pieces, so that no scanner takes them for real ones.
SECRETS = {
    "pod log": "ghp_" + "Zq8Lm3Xv9Tb2Nc7Wd4Rf6Yh1Js5Kp0Ga8Ue3",
    "loki": "AKIA" + "QX7ZP4M2LV9TB6NC",
    "span": "eyJhbGciOiJIUzI1NiJ9." + "eyJzdWIiOiJwbGFudGVkIn0.c2lnbmF0dXJlLXBsYW50ZWQtaGVyZQ",
    "env": "hunter2-" + "planted-in-env",
    "event": "url-" + "password-planted",
    "question": "xoxb-" + "2093847561-5647382910-Qw8Er7Ty6Ui5Op4As3Df2Gh1",
    "alert": "4556" + "737586899855",
}
TRACE = "00a1b2c3d4e5f60718293a4b5c6d7e8f"


async def plant(shop):
    api, namespace, now = shop.kubernetes.api, shop.namespace, time.time()
    path = f"/apis/apps/v1/namespaces/{namespace}/deployments/cart"
    deployment = await api.get(path)
    template = deployment["spec"]["template"]
    env = template["spec"]["containers"][0].setdefault("env", [])
    env.append({"name": "DB_PASSWORD", "value": SECRETS["env"]})
    await api.patch(path, {"spec": {"template": template}})
    await shop.kubernetes.rolled_out(namespace, "cart")
    for pod in (await api.get(f"/api/v1/namespaces/{namespace}/pods"))["items"]:
        line = f"ERROR clone failed with {SECRETS['pod log']}"
        shop.kubernetes.nodes.logs[namespace, pod["metadata"]["name"]] = [(now, line)]
    event = {
        "metadata": {"name": "planted"},
        "involvedObject": {"kind": "Deployment", "name": "cart", "namespace": namespace},
        "type": "Warning",
        "reason": "Refused",
        "message": f"cannot reach postgres://app:{SECRETS['event']}@db/cart",
    }
    await api.post(f"/api/v1/namespaces/{namespace}/events", event)
    span = {
        "traceId": TRACE,
        "id": "a1b2c3d4e5f60718",
        "name": "login",
        "timestamp": int(now * 1e6),
        "duration": 1000,
        "localEndpoint": {"serviceName": "cart"},
        "tags": {"error": f"bad session {SECRETS['span']}", "http.url": f"/?t={SECRETS['span']}"},
    }
    await shop.jaeger.write([span])


def loki():
    """Answers every log query with one line, in the shape of the recordings."""

    async def answer(request):
        if not request.path.endswith(("query", "query_range")):
            return web.json_response({"status": "success", "data": []})
        line = [str(time.time_ns() - 10**10), f"ERROR upload denied for {SECRETS['loki']}"]
        streams = [{"stream": {"service_name": "cart"}, "values": [line]}]
        kind, result = ("streams", streams) if request.query["query"][0] == "{" else ("vector", [])
        return web.json_response(
            {"status": "success", "data": {"resultType": kind, "result": result}}
        )

    app = web.Application()
    app.router.add_get("/{path:.*}", answer)
    return serve(app)


async def test_planted_secrets_go_nowhere(new_world, slack, model, tmp_path):
    shop = await new_world(live=False)
    await plant(shop)
    cart = {"name": "cart", "namespace": shop.namespace}
    model.script = lambda request: (
        "All read:\n```\n" + "\n".join(request.results) + "\n```"
        if request.results or "Code checked" in request.question
        else together(
            call("pod_logs", **cart),
            call("kubernetes", show="events", **cart),
            call("kubernetes", show="rollouts", **cart),
            call("get_trace", trace_id=TRACE),
            call("search_logs", query='{service_name="cart"}'),
            call("propose", action="rollback", target="cart", namespace=shop.namespace),
        )
    )
    async with loki() as loki_url:
        env = shop.env | slack.env | model.env | {"LOKI_URL": loki_url, "ONCALL_LOG_LEVEL": "debug"}
        async with ForkedBot(env, tmp_path):
            alert = slack.alert("[FIRING:1] Declined", f"card {SECRETS['alert']} was declined")
            slack.mention(f"is {SECRETS['question']} the cause?", thread=alert)
            await slack.wait_for("rollout undo", thread=alert)

    asked = json.dumps([request.body for request in model.requests])
    places = {
        "model": asked,
        "slack": json.dumps([each.args for each in slack.calls()]),
        **{file.name: file.read_text("latin-1") for file in tmp_path.iterdir()},
    }
    assert {"log", "oncall.db"} <= places.keys()
    assert [(n, p) for n, secret in SECRETS.items() for p in places if secret in places[p]] == []
    around = (
        "clone failed",
        "upload denied",
        "bad session",
        "DB_PASSWORD",
        "postgres://app",
        "declined",
    )
    assert [each for each in (*around, TRACE) if each not in asked] == []
