"""Our own manifests, composed from the components that a deployment wants."""

import hashlib
import json
import re
import shutil
import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

import yaml

from deploy.credentials import Clients
from deploy.kubectl import Cluster, run
from deploy.settings import NAMESPACE, ROOT, Settings

ROLE_ANNOTATION = "eks.amazonaws.com/role-arn"
_LABEL = "app.kubernetes.io/part-of"
_DISPOSABLE = "deployments,services,configmaps,networkpolicies"
"""Every kind that we make, except those that hold or open data."""


def render(settings: Settings, built: dict[str, str], clients: Clients) -> list[dict[str, Any]]:
    images = {f"headcount-{part}": image for part, image in built.items()}
    images["docker.io/pgsty/silo"] = settings.minio_image
    patches = [
        _restart_with("mlflow", clients.mlflow() | {"role": settings.s3_role}),
        _restart_with("champion", clients.champion()),
        _restart_with("watch", clients.champion()),
    ]
    if settings.s3_role:
        patches.append(_annotate("ServiceAccount", "mlflow", "", {ROLE_ANNOTATION: settings.s3_role}))
    overlay = {
        "resources": ["base"],
        "components": [f"components/{name}" for name in settings.components],
        "labels": [{"pairs": {_LABEL: NAMESPACE}}],
        "images": [_image_rule(name, image) for name, image in images.items() if image],
        "patches": patches,
    }
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(ROOT / "manifests", scratch, dirs_exist_ok=True)
        Path(scratch, "kustomization.yaml").write_text(json.dumps(overlay))
        return list(yaml.safe_load_all(run("kubectl", "kustomize", scratch)))


def _image_rule(name: str, image: str) -> dict[str, str]:
    tagged, _, digest = image.partition("@")
    repository, tag, *_ = *re.split(r":(?=[^/]*$)", tagged), "" if digest else "latest"
    return {"name": name, "newName": repository, "newTag": tag, "digest": digest}


def _restart_with(deployment: str, secret: dict[str, str]) -> dict[str, Any]:
    """Pods read secrets only when they start, so a changed one must change the pod."""
    digest = hashlib.sha256(json.dumps(secret, sort_keys=True).encode()).hexdigest()[:12]
    return _annotate("Deployment", deployment, "/spec/template", {"headcount/settings": digest})


def _annotate(kind: str, name: str, path: str, annotations: dict[str, str]) -> dict[str, Any]:
    change = {"op": "add", "path": f"{path}/metadata/annotations", "value": annotations}
    return {"target": {"kind": kind, "name": name}, "patch": json.dumps([change])}


def apply(cluster: Cluster, objects: list[dict[str, Any]], later: Collection[str] = ()) -> None:
    """All but the deployments named in `later`. Claims are only ever created, since users resize them."""
    claims = cluster.items("persistentvolumeclaims", NAMESPACE)
    skipped = {_key(claim) for claim in claims} | {("Deployment", name) for name in later}
    cluster.apply(yaml.safe_dump_all(item for item in objects if _key(item) not in skipped))


def remove_all_but(cluster: Cluster, objects: list[dict[str, Any]]) -> None:
    wanted = set(map(_key, objects))
    for item in cluster.items(_DISPOSABLE, NAMESPACE):
        if item["metadata"].get("labels", {}).get(_LABEL) == NAMESPACE and _key(item) not in wanted:
            # Until its pod is gone: a server must have let go of its volume before the next one starts.
            cascade = "foreground" if item["kind"] == "Deployment" else "background"
            cluster("delete", *_key(item), "-n", NAMESPACE, f"--cascade={cascade}")


def _key(item: dict[str, Any]) -> tuple[str, str]:
    return item["kind"], item["metadata"]["name"]
