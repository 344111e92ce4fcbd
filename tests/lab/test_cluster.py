import json
import time

import pytest

from lab.cluster.api import created
from lab.tasks import until


def deployment(image, **container):
    labels = {"app": "web"}
    spec = {
        "initContainers": [{"name": "migrate", "image": "migrate:1"}],
        "containers": [{"name": "web", "image": image, **container}],
    }
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "web"},
        "spec": {
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": spec},
        },
    }


async def reported_pod(kubernetes, namespace):
    async def reported():
        pods = kubernetes.nodes.pods[namespace].values()
        return next((pod for pod in pods if "startTime" in pod["status"]), None)

    return await until(reported, "a pod")


async def test_a_backdated_rollout_keeps_its_time_and_can_be_followed_by_another(
    kubernetes, namespace
):
    began = time.time()
    await kubernetes.api.apply(deployment("web:1"), namespace)
    await kubernetes.rolled_out(namespace, "web")
    await kubernetes.etcd.backdate(namespace, since=began, to=began - 3600)
    await kubernetes.api.apply(deployment("web:2"), namespace)
    await kubernetes.rolled_out(namespace, "web")

    found = await kubernetes.api.get(f"/apis/apps/v1/namespaces/{namespace}/replicasets")
    old, new = sorted(map(created, found["items"]))
    assert old == int(began - 3600)
    assert new >= int(began)


@pytest.mark.parametrize(
    ("tag", "reason"),
    [
        ("crash-loop", "CrashLoopBackOff"),
        ("oom-killed", "OOMKilled"),
        ("image-pull", "ImagePullBackOff"),
        ("failing-init", "PodInitializing"),
        ("failing-probe", "running"),
    ],
)
async def test_an_image_tag_makes_a_pod_ail(kubernetes, namespace, tag, reason):
    await kubernetes.api.apply(deployment(f"web:{tag}"), namespace)
    [container] = (await reported_pod(kubernetes, namespace))["status"]["containerStatuses"]
    assert reason in str(container)
    assert not container["ready"]


async def test_a_pod_waits_for_its_secret_and_then_starts(kubernetes, namespace):
    manifest = deployment("web:1", envFrom=[{"secretRef": {"name": "db"}}])
    await kubernetes.api.apply(manifest, namespace)
    assert 'secret "db" not found' in str(await reported_pod(kubernetes, namespace))

    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}}
    await kubernetes.api.apply(secret, namespace)
    await kubernetes.rolled_out(namespace, "web")
    [container] = (await reported_pod(kubernetes, namespace))["status"]["containerStatuses"]
    assert list(container["state"]) == ["running"]


async def test_the_api_server_serves_the_log_of_a_crashed_container(kubernetes, namespace):
    await kubernetes.api.apply(deployment("web:crash-loop"), namespace)
    name = (await reported_pod(kubernetes, namespace))["metadata"]["name"]
    path = f"/api/v1/namespaces/{namespace}/pods/{name}/log?previous=true&tailLines=1"
    assert (await kubernetes.api.http.get(path)).text == "fatal: cannot go on\n"


async def test_a_service_account_has_no_rights_until_bound(kubernetes, namespace):
    config = json.loads((await kubernetes.kubeconfig_for(namespace, "reader")).read_text())
    headers = {"Authorization": f"Bearer {config['users'][0]['user']['token']}"}
    response = await kubernetes.api.http.get("/api/v1/pods", headers=headers)
    assert response.status_code == 403
