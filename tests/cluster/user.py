"""What a user does at a terminal, and what they can see of the cluster."""

import os
import shlex
import subprocess
import threading
import time
from contextlib import ExitStack
from itertools import pairwise

import requests

from deploy.settings import NAMESPACE, Settings
from tests.platform.servers import listens
from tests.support import ROOT, wait_until

KUBEFLOW, MLFLOW = "http://localhost:8080", "http://localhost:5000"
_MARK = "headcount/test-cluster"
"""An annotation on the namespace, by which a later call knows that it may go on there."""


def is_left_by_the_test(cluster):
    return _MARK in cluster.get("namespace", NAMESPACE).get("metadata", {}).get("annotations", {})


class User(ExitStack):
    def __init__(self, cluster):
        super().__init__()
        self.kubectl, self.settings, self._forwarded = cluster, Settings(), False

    def make(self, *arguments):
        assert self.kubectl("config", "current-context").strip() == self.kubectl.context
        command = ["make", "-s", "-o", ".venv/installed", *map(str, arguments)]
        return subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout

    def start_afresh(self):
        if is_left_by_the_test(self.kubectl):
            self.wipe()
        self.kubectl("create", "namespace", NAMESPACE)
        self.mark()

    def mark(self):
        self.kubectl("annotate", "namespace", NAMESPACE, f"{_MARK}=true")

    def wipe(self):
        self.make("undeploy")
        self.kubectl("delete", "namespace", NAMESPACE)

    def connect(self):
        """The second step of the docs, on the ports that they name."""
        if not self._forwarded:
            self._forward(self.settings.kubeflow_namespace, "ml-pipeline-ui", 8080, 80)
            self._forward(NAMESPACE, "minio", 9000, 9000)
            self._forward(NAMESPACE, "mlflow", 5000, 5000)
            self._forwarded = True
        os.environ.update(shlex.split(line)[1].split("=", 1) for line in self.make("env").splitlines())
        for url in (KUBEFLOW, f"{MLFLOW}/health", "http://localhost:9000/minio/health/cluster"):
            wait_until(lambda url=url: _answers(url), url)

    def _forward(self, namespace, service, port, target):
        """kubectl gives up when a pod goes, so start it again."""
        assert not listens(port), f"port {port} is in use"
        command = ["kubectl", f"--context={self.kubectl.context}", "port-forward", "-n", namespace]
        command += [f"service/{service}", f"{port}:{target}"]
        stop = threading.Event()

        def keep():
            while not stop.wait(1):
                with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
                    while child.poll() is None and not stop.wait(0.5):
                        pass
                    child.terminate()

        (thread := threading.Thread(target=keep)).start()
        self.callback(thread.join)
        self.callback(stop.set)

    def champion(self, path, data=None, **query):
        """The served model's answer."""
        with self.kubectl.forward("champion", 8000, NAMESPACE) as address:
            method = "POST" if data else "GET"
            return requests.request(method, address + path, data=data, params=query, timeout=120)

    def wait_until_served(self, version):
        patiently(lambda: self.champion("/ping").json()["model"]["version"] == version, f"version {version}")


class Run:
    def __init__(self, user, page):
        """`page` is the run's address in the UI."""
        self.page, self.id = page.strip(), page.strip().rpartition("/")[2].partition("?")[0]
        self._kubectl, self._namespace = user.kubectl, user.settings.runs_in

    @classmethod
    def named(cls, user, name):
        """The newest of that name."""
        query = {"sort_by": "created_at desc", "page_size": 100}
        runs = requests.get(f"{KUBEFLOW}/apis/v2beta1/runs", params=query, timeout=60).json()["runs"]
        found = next(each["run_id"] for each in runs if each["display_name"] == name)
        return cls(user, f"{KUBEFLOW}/#/runs/details/{found}")

    def state(self):
        return requests.get(f"{KUBEFLOW}/apis/v2beta1/runs/{self.id}", timeout=60).json().get("state")

    def wait(self):
        patiently(lambda: self.state() in ("SUCCEEDED", "FAILED"), "the run's end", 3600)
        return self.state()

    def wait_for(self, condition, what):
        def met():
            assert self.state() not in ("SUCCEEDED", "FAILED"), f"the run ended before {what}"
            return condition()

        return patiently(met, what, 1200, pause=0.5)

    def pods(self, step, phase=None):
        """Every try at a step, oldest first."""
        pods = self._kubectl.items("pods", self._namespace, f"--selector=pipeline/runid={self.id}")
        pods.sort(key=lambda pod: pod["metadata"]["creationTimestamp"])
        return [
            pod
            for pod in pods
            if ("--function_to_execute", step) in pairwise(main_container(pod["spec"]["containers"])["args"])
            and phase in (None, pod["status"]["phase"])
        ]

    def on(self, pod, verb, *arguments):
        return self._kubectl(verb, "-n", self._namespace, f"pod/{pod['metadata']['name']}", *arguments)

    def logs(self, step):
        return "".join(self.on(pod, "logs", "-c", "main") for pod in self.pods(step))


def main_container(containers):
    return next(each for each in containers if each["name"] == "main")


def patiently(condition, what, seconds=300, pause=3):
    """Looks seldom, since a small cluster may share this machine's cores."""
    return wait_until(lambda: condition() or time.sleep(pause), what, seconds)


def _answers(url):
    try:
        return requests.get(url, timeout=10).ok
    except requests.RequestException:
        return False
