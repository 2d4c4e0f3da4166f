"""`headcount serve`, from request to answer."""

import base64
import os
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import urllib3

from benchmarks.timing import median_seconds, show
from headcount.registry.client import CHAMPION, Registry
from headcount.registry.packaging import save_mlflow_model
from headcount.registry.references import load_model
from headcount.storage.workspace import Workspace


def main(ref: str, data: Path) -> None:
    photo = (data / "ShanghaiTech/part_B/test_data/images/IMG_1.jpg").read_bytes()
    record = {"photo": base64.b64encode(photo).decode()}
    bodies = {
        "one, as it is": {"body": photo},
        "one, in JSON": {"json": {"dataframe_records": [record]}},
        "ten, in JSON": {"json": {"dataframe_records": [record] * 10}},
    }
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def ask(body: Any) -> None:
        patience = urllib3.Retry(connect=60, backoff_factor=0.5, backoff_max=1)
        answer = urllib3.request(
            "POST", f"http://127.0.0.1:{port}/invocations", **body, retries=patience, timeout=60
        )
        if answer.status != 200:
            raise RuntimeError(answer.data)

    with tempfile.TemporaryDirectory() as home:
        save_mlflow_model(load_model(ref, Workspace.locate()), Path(home, "model"))
        registry = Registry(uri := f"sqlite:///{home}/mlflow.db", None).client
        registry.create_registered_model("timed")
        version = registry.create_model_version("timed", f"{home}/model").version
        registry.set_registered_model_alias("timed", CHAMPION, version)
        arguments = [sys.executable, "-m", "headcount", "serve", "timed", f"--port={port}"]
        with subprocess.Popen(arguments, env=os.environ | {"MLFLOW_TRACKING_URI": uri}) as server:
            try:
                rows = [[name, median_seconds(partial(ask, body), 10)] for name, body in bodies.items()]
                with ThreadPoolExecutor(10) as clients:
                    rush = median_seconds(lambda: list(clients.map(ask, [{"body": photo}] * 10)), 10)
                rows.append(["one from each of ten clients at once", rush])
            finally:
                server.terminate()
    show(["1024x768 photos in a request to the server", "seconds"], rows)
