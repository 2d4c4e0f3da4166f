"""A stand-in for the Kubeflow Pipelines API, for contract tests of the real client."""

import email
import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlsplit

import yaml


class KubeflowStub(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pipelines, self.versions, self.specs, self.experiments, self.runs = [], [], [], [], []
        Thread(target=self.serve_forever, daemon=True).start()

    def add_version(self, name, spec):
        self.specs.append(spec)
        self.versions.append(
            {"pipeline_id": "p", "pipeline_version_id": f"v{len(self.specs)}", "display_name": name}
        )
        return self.versions[-1]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, stub = urlsplit(self.path), self.server
        query = dict(parse_qsl(url.query))
        match self.command, url.path.removeprefix("/apis/v2beta1/"):
            case "GET", "healthz":
                answer = {"multi_user": False}
            case "GET", "pipelines":
                answer = {"pipelines": stub.pipelines} if stub.pipelines else {}
            case "GET", "pipelines/p/versions":
                order = -1 if query.get("sort_by") == "created_at desc" else 1
                answer = {"pipeline_versions": stub.versions[::order][: int(query["page_size"])]}
            case "GET", "experiments":
                answer = {"experiments": stub.experiments} if stub.experiments else {}
            case "POST", "pipelines/upload":
                stub.add_version(query["name"], self.uploaded())
                stub.pipelines.append(answer := {"pipeline_id": "p", "display_name": query["name"]})
            case "POST", "pipelines/upload_version" if query["pipelineid"] == "p":
                answer = stub.add_version(query["name"], self.uploaded())
            case "POST", "experiments":
                stub.experiments.append(answer := {"experiment_id": "e", **json.loads(self.body())})
            case "POST", "runs":
                stub.runs.append(json.loads(self.body()))
                answer = {"run_id": f"r{len(stub.runs)}"}
            case _:
                return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        return self.wfile.write(json.dumps(answer).encode())

    do_POST = do_GET  # noqa: N815

    def body(self):
        return self.rfile.read(int(self.headers["Content-Length"]))

    def uploaded(self):
        form = email.message_from_bytes(
            f"Content-Type: {self.headers['Content-Type']}\n\n".encode() + self.body()
        )
        return next(yaml.safe_load_all(form.get_payload(0).get_payload(decode=True)))

    def log_message(self, *_):
        pass
