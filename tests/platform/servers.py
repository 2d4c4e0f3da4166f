"""Real servers on the loopback address."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import requests
import yaml

from tests.support import ROOT, unavailable, wait_until


def program(name):
    folders = [ROOT / ".tools/bin", ROOT / ".tools/sbin", Path(sys.executable).parent, os.environ["PATH"]]
    return shutil.which(name, path=os.pathsep.join(map(str, folders))) or unavailable(
        f"needs {name}: `make test` installs it where micromamba or conda exists"
    )


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def answers(url):
    try:
        return requests.get(url, timeout=5).ok
    except requests.RequestException:
        return False


def succeeds(*arguments):
    return subprocess.run(list(map(str, arguments)), capture_output=True, check=False).returncode == 0


class Server:
    def __init__(self, arguments, folder, is_ready, environment=None):
        self._arguments, self._is_ready = list(map(str, arguments)), is_ready
        self._environment, self._folder = os.environ | (environment or {}), folder

    def start(self):
        log = self._folder / f"{Path(self._arguments[0]).name}.log"
        with log.open("a") as output:
            self._process = subprocess.Popen(
                self._arguments,
                env=self._environment,
                cwd=self._folder,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            wait_until(lambda: self._process.poll() is not None or self._is_ready(), self._arguments[0])
        except BaseException:
            self.kill()
            raise
        assert self._process.poll() is None, log.read_text()[-3000:]
        return self

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def kill(self):
        os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    __enter__ = start

    def __exit__(self, *_):
        self.kill()


def container(manifest, secrets, **replaced):
    """The arguments and environment that Kubernetes would give a manifest's container."""
    objects = yaml.safe_load_all((ROOT / "manifests/components" / manifest).read_text())
    spec = next(item for item in objects if item["kind"] == "Deployment")["spec"]["template"]["spec"][
        "containers"
    ][0]
    environment = {
        entry["name"]: entry["value"]
        if "value" in entry
        else secrets[entry["valueFrom"]["secretKeyRef"]["key"]]
        for entry in spec["env"]
    } | replaced
    return [
        re.sub(r"\$\((\w+)\)", lambda name: environment[name[1]], each) for each in spec.get("args", [])
    ], environment


def minio(folder, port, secrets):
    arguments, environment = container("minio/minio.yaml", secrets, HOME=str(folder))
    arguments = [f"{folder}{each}" if each.startswith("/") else each for each in arguments]
    return Server(
        [program("minio"), *arguments, f"--address=127.0.0.1:{port}"],
        folder,
        lambda: answers(f"http://127.0.0.1:{port}/minio/health/cluster"),
        environment,
    )


def postgres(folder, port, secrets):
    environment = container("mlflow/postgres.yaml", secrets)[1]
    user, database = environment["POSTGRES_USER"], environment["POSTGRES_DB"]
    (folder / "password").write_text(environment["POSTGRES_PASSWORD"])
    # PostgreSQL refuses to run as root.
    unprivileged = ["unshare", "--user", "--map-user=65534"] if os.geteuid() == 0 else []
    options = (
        f"--username={user}",
        "--pwfile=password",
        "--auth=scram-sha-256",
        "--encoding=UTF8",
        "--no-sync",
    )
    subprocess.run(
        [*unprivileged, program("initdb"), *options, "data"], cwd=folder, check=True, capture_output=True
    )
    create = [*unprivileged, program("postgres"), "--single", "-D", "data", "postgres"]
    subprocess.run(
        create, input=f"CREATE DATABASE {database};", text=True, cwd=folder, check=True, capture_output=True
    )
    return Server(
        [*unprivileged, program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", ""],
        folder,
        lambda: succeeds(program("pg_isready"), "-h", "127.0.0.1", "-p", port),
    )


def mlflow(folder, port, postgres_port, secrets):
    """With the manifest's own arguments, but for where it listens, and one worker to start sooner."""
    arguments, environment = container(
        "mlflow/mlflow.yaml",
        secrets,
        PGHOST="127.0.0.1",
        PGPORT=str(postgres_port),
        MLFLOW_AUTH_CONFIG_PATH=str(ROOT / "manifests/components/mlflow/auth.ini"),
    )
    local = {
        "mlflow": program("mlflow"),
        "--host=0.0.0.0": "--host=127.0.0.1",
        "--port=5000": f"--port={port}",
        "--workers=2": "--workers=1",
    }
    assert set(local) <= set(arguments)
    return Server(
        [local.get(each, each) for each in arguments],
        folder,
        lambda: answers(f"http://127.0.0.1:{port}/health"),
        environment,
    )
