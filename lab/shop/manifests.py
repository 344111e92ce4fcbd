"""A workload's Kubernetes objects, and its settings read back from them."""

from lab.cluster.api import Manifest
from lab.shop.model import Service, Settings
from lab.shop.workload import Spec

_PORT = 8080


def config_name(service: str) -> str:
    return f"{service}-config"


def manifests(service: Service, spec: Spec) -> list[Manifest]:
    labels = {"app": service.name}
    metadata = {"name": service.name, "labels": labels}
    pod = {
        "containers": [_container(service.name, spec.template)],
        "volumes": [{"name": "config", "configMap": {"name": config_name(service.name)}}],
    }
    return [
        {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {**metadata, "name": config_name(service.name)},
            "data": dict(spec.config),
        },
        {
            "apiVersion": "v1",
            "kind": "Service",
            "metadata": metadata,
            "spec": {"selector": labels, "ports": [{"port": _PORT, "targetPort": "http"}]},
        },
        {
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "metadata": metadata,
            "spec": {
                "replicas": spec.replicas,
                "strategy": {"type": "Recreate" if service.recreate else "RollingUpdate"},
                "selector": {"matchLabels": labels},
                "template": {"metadata": {"labels": labels}, "spec": pod},
            },
        },
    ]


def settings_of(pod_spec: Manifest) -> Settings:
    """The reverse of what `manifests` does with a template's settings."""
    container = pod_spec["containers"][0]
    settings = {
        variable["name"]: variable.get("value", "") for variable in container.get("env", [])
    }
    settings["version"] = container["image"].rpartition(":")[2]
    for bound in ("request", "limit"):
        for resource, amount in container["resources"].get(f"{bound}s", {}).items():
            settings[f"{resource}_{bound}"] = amount
    for source in container.get("envFrom", []):
        settings["secret"] = source.get("secretRef", {}).get("name", "")
    return settings


def _container(name: str, settings: Settings) -> Manifest:
    secret = settings.get("secret")
    return {
        "name": name,
        "image": f"shop/{name}:{settings['version']}",
        "ports": [{"name": "http", "containerPort": _PORT}],
        "env": [{"name": key, "value": value} for key, value in settings.items() if key.isupper()],
        **({"envFrom": [{"secretRef": {"name": secret}}]} if secret else {}),
        "resources": {
            "requests": {"cpu": settings["cpu_request"], "memory": "64Mi"},
            "limits": {"cpu": settings["cpu_limit"], "memory": settings["memory_limit"]},
        },
        "readinessProbe": {"httpGet": {"path": "/ready", "port": "http"}},
        "volumeMounts": [{"name": "config", "mountPath": "/etc/app"}],
    }
