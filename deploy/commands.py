"""The order of a deployment's steps."""

import shlex
from collections.abc import Callable

from deploy import credentials, images, kubeflow, manifests, minio_users, mlflow_users, rollout
from deploy.kubectl import Cluster, run
from deploy.settings import NAMESPACE, PORTS, ROOT, Settings
from headcount.errors import HeadcountError
from headcount.runtime.progress import log
from pipelines.tasks import SECRET

_DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class"


def deploy(load: Callable[[dict[str, str], list[str]], None] | None = None) -> None:
    """`load` gets the secrets and the components, and fills the stores before MLflow starts."""
    cluster, settings = connect()
    needs_kubeflow = kubeflow.must_install(cluster, settings)
    if needs_kubeflow or PORTS.keys() & settings.components:
        _check_storage(cluster)
    built = _publish_images(cluster, settings)
    if needs_kubeflow:
        kubeflow.install(cluster, settings)

    log.info("Applying the manifests")
    create_namespace(cluster)
    servers = credentials.server_secrets(cluster)
    clients = credentials.Clients(settings, servers)
    _write_secrets(cluster, clients)
    objects = manifests.render(settings, built, clients)
    manifests.apply(cluster, objects, later={"mlflow", "champion", "watch"})
    if "minio" in settings.components:
        rollout.wait_for(cluster, "minio", NAMESPACE)
        with cluster.forward("minio", PORTS["minio"], NAMESPACE) as address:
            minio_users.provision(address, servers)
    if "mlflow" in settings.components:
        rollout.wait_for(cluster, "postgres", NAMESPACE)
    if load:
        load(servers, settings.components)
    kubeflow.configure(cluster, settings)
    if "mlflow" in settings.components:
        manifests.apply(cluster, objects, later={"champion", "watch"})
        rollout.wait_for(cluster, "mlflow", NAMESPACE)
        with cluster.forward("mlflow", PORTS["mlflow"], NAMESPACE) as address:
            mlflow_users.provision(address, servers, settings.serve)
    if settings.serve:
        manifests.apply(cluster, objects)
        rollout.wait_for(cluster, "champion", NAMESPACE)
    manifests.remove_all_but(cluster, objects)
    kubeflow.upload_pipeline(cluster, settings, built["worker"])
    _print_directions(settings)


def undeploy() -> None:
    cluster, settings = connect()
    kubeflow.unlink(cluster, settings)
    manifests.remove_all_but(cluster, [])
    print("Removed the servers. The volumes, the secrets and Kubeflow remain; `make deploy` brings all back.")


def print_environment() -> None:
    """Shell exports with which `headcount` reaches the cluster through the forwarded ports."""
    cluster, _ = connect()
    values = cluster.read_secret(SECRET, NAMESPACE)
    if not values:
        raise HeadcountError(f"Headcount is not deployed on {cluster.context}; run `make deploy`")
    for name, value in values.items():
        print(f"export {name}={shlex.quote(value)}")


def connect() -> tuple[Cluster, Settings]:
    cluster = Cluster()
    log.info("Cluster: %s (%s)", cluster.context, cluster.server)
    return cluster, Settings.read(cluster.read_secret(credentials.SETTINGS_SECRET, NAMESPACE))


def create_namespace(cluster: Cluster) -> None:
    cluster.apply((ROOT / "manifests" / "base" / "namespace.yaml").read_text())


def _write_secrets(cluster: Cluster, clients: credentials.Clients) -> None:
    settings = clients.settings
    cluster.write_secret(credentials.SETTINGS_SECRET, NAMESPACE, settings.remembered())
    cluster.write_secret(SECRET, NAMESPACE, clients.person())
    cluster.write_secret("headcount-mlflow", NAMESPACE, clients.mlflow())
    cluster.write_secret("headcount-champion", NAMESPACE, clients.champion())
    cluster.write_secret(SECRET, settings.runs_in, clients.pipeline())
    for namespace in {settings.runs_in, settings.kubeflow_namespace}:
        cluster("label", "--overwrite", "namespace", namespace, "headcount/runs=true")


def _check_storage(cluster: Cluster) -> None:
    """Without a source of volumes, the servers would wait for ever."""
    flags = (
        item["metadata"].get("annotations", {}).get(_DEFAULT_CLASS)
        for item in cluster.items("storageclasses")
    )
    if "true" not in flags and not cluster.items("persistentvolumes"):
        raise HeadcountError(f"{cluster.context} has no default storage class; mark one, or create volumes")


def _publish_images(cluster: Cluster, settings: Settings) -> dict[str, str]:
    names = {"worker": settings.worker_image, "mlflow": settings.mlflow_image}
    missing = [
        part for part, name in names.items() if not name and (part == "worker" or part in settings.components)
    ]
    if missing and not settings.registry:
        if not cluster.context.startswith("kind-"):
            raise HeadcountError(
                "the cluster needs a registry to pull from; run `make deploy REGISTRY=host/path`"
            )
        run("kind", "version")
    for part in missing:
        names[part] = images.build(part, settings)
        images.publish(names[part], settings, cluster.context)
    return names


def _print_directions(settings: Settings) -> None:
    print("Deployed. To reach it from this machine:\n")
    if not settings.kubeflow_url:
        print(f"  kubectl -n {settings.kubeflow_namespace} port-forward service/ml-pipeline-ui 8080:80 &")
    for service, port in PORTS.items():
        if service in settings.components:
            print(f"  kubectl -n {NAMESPACE} port-forward service/{service} {port} &")
    print('  eval "$(make -s env)"\n')
    print(f"Kubeflow: {settings.kubeflow_url or 'http://localhost:8080'}")
    ours = "http://localhost:5000, as person with $MLFLOW_TRACKING_PASSWORD"
    print(f"MLflow:   {settings.mlflow_url or ours}")
