"""Our own manifests, composed from the components that a deployment wants."""

import hashlib
import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import yaml

from deploy.kubectl import Cluster, run
from deploy.settings import NAMESPACE, ROOT, Settings

_LABEL = "app.kubernetes.io/part-of"
_DISPOSABLE = "deployments,services,configmaps,networkpolicies"
"""Every kind that we make, except those that hold or open data."""


def render(settings: Settings, images: dict[str, str], clients: dict[str, str]) -> list[dict[str, Any]]:
    """`images` replaces images by the name of their container."""
    # Pods read secrets only when they start, so a changed one must change the pod.
    digest = hashlib.sha256(json.dumps(clients, sort_keys=True).encode()).hexdigest()[:12]
    restart = [
        {"op": "add", "path": "/spec/template/metadata/annotations", "value": {"headcount/settings": digest}}
    ]
    overlay = {
        "resources": ["base"],
        "components": [f"components/{name}" for name in settings.components],
        "labels": [{"pairs": {_LABEL: NAMESPACE}}],
        "patches": [
            {"target": {"kind": "Deployment", "name": "mlflow|champion"}, "patch": json.dumps(restart)}
        ],
    }
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(ROOT / "manifests", scratch, dirs_exist_ok=True)
        Path(scratch, "kustomization.yaml").write_text(json.dumps(overlay))
        objects = list(yaml.safe_load_all(run("kubectl", "kustomize", scratch)))
    for deployment in (item for item in objects if item["kind"] == "Deployment"):
        for container in deployment["spec"]["template"]["spec"]["containers"]:
            container["image"] = images.get(container["name"]) or container["image"]
    return objects


def apply(cluster: Cluster, objects: list[dict[str, Any]]) -> None:
    """Make the cluster match. Claims are only ever created, since users resize them."""
    claims = {claim["metadata"]["name"] for claim in cluster.items("persistentvolumeclaims", NAMESPACE)}
    changes = [
        item
        for item in objects
        if item["kind"] != "PersistentVolumeClaim" or item["metadata"]["name"] not in claims
    ]
    cluster.apply(yaml.safe_dump_all(changes))
    remove_all_but(cluster, objects)


def remove_all_but(cluster: Cluster, objects: list[dict[str, Any]]) -> None:
    wanted = {(item["kind"], item["metadata"]["name"]) for item in objects}
    for item in cluster.items(_DISPOSABLE, NAMESPACE):
        kind, metadata = item["kind"], item["metadata"]
        if metadata.get("labels", {}).get(_LABEL) == NAMESPACE and (kind, metadata["name"]) not in wanted:
            cluster("delete", kind, metadata["name"], "-n", NAMESPACE, "--warnings-as-errors")
