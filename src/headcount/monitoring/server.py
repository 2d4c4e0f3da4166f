"""The model server: photos in, counts out, from whichever version is the champion."""

import asyncio
import base64
import email.parser
import email.policy
import json
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus
from typing import Any

import prometheus_client as prometheus
import uvicorn
from fastapi import FastAPI, HTTPException, Request, Response
from starlette.requests import ClientDisconnect

from headcount.errors import HeadcountError, first_line
from headcount.media.feed import in_batches
from headcount.media.frames import Frame, Source
from headcount.media.photos import decode_photo
from headcount.monitoring.reader import read_crowds
from headcount.registry.alias_follower import AliasFollower, Champion
from headcount.runtime.progress import log
from headcount.sites.camera import Camera, parse_zones

_WAITING_BODIES = 8
"""Requests that wait their turn may hold as many bytes as this number of the largest."""
_MAX_ZONES_BYTES = 100_000
_USAGE = 'send a photo as it is (curl --data-binary), or {"dataframe_records": [{"photo": "BASE64"}]}'

_REQUESTS = prometheus.Counter("headcount_requests", "Requests to /invocations.")
_ERRORS = prometheus.Counter("headcount_request_errors", "Requests that failed.", ["status"])
_SECONDS = prometheus.Histogram("headcount_request_seconds", "From a request's arrival to its answer.")
_VERSION = prometheus.Gauge("headcount_model_version", "The version that answers; 0 for none.", ["model"])
_FOLLOWING = prometheus.Gauge("headcount_following", "1 if that was the champion at the last look.")


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise HeadcountError(f"cannot listen on {host}:{port}: {cause}; change --host or --port") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class Server:
    def __init__(self, follower: AliasFollower, zones: Camera | None, max_megabytes: int) -> None:
        self._follower, self._zones, self._max_bytes = follower, zones, max_megabytes * 10**6
        self._held_bytes = 0
        self._turn = asyncio.Lock()  # One count uses every core, and a decoded photo can be large.
        _VERSION.labels(follower.name).set_function(lambda: getattr(follower.champion, "version", 0))
        _FOLLOWING.set_function(lambda: follower.problem is None)

    def run(self, listener: socket.socket) -> None:
        app = FastAPI(openapi_url=None)
        app.add_route("/invocations", self._invocations, ["POST", "PUT"])
        app.add_route("/metrics", _metrics)
        for path in ("/ping", "/health"):
            app.add_route(path, lambda _: self._answer({}, self._follower.champion))
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])

    def _answer(self, content: dict[str, Any], champion: Champion | None, status: int = 200) -> Response:
        model = {"name": self._follower.name, "version": champion and champion.version}
        return Response(json.dumps(content | {"model": model}), status, media_type="application/json")

    async def _invocations(self, request: Request) -> Response:
        _REQUESTS.inc()
        with _SECONDS.time():
            try:
                async with self._body(request) as body, self._turn:
                    if await request.is_disconnected():
                        raise ClientDisconnect
                    return await asyncio.to_thread(self._predict, request, body)
            except HTTPException as error:
                status, message = error.status_code, error.detail
            except HeadcountError as error:
                status, message = 400, str(error)
            except RecursionError:
                status, message = 400, "the request's JSON or zones are nested too deeply"
            except ClientDisconnect:
                status, message = 408, "the client stopped waiting"
            except Exception as error:
                status, message = 500, first_line(error)
                log.warning("Cannot answer a request: %s", message)
        _ERRORS.labels(status).inc()
        problem = {"error_code": HTTPStatus(status).name, "message": message}
        return self._answer(problem, self._follower.champion, status)

    @asynccontextmanager
    async def _body(self, request: Request) -> AsyncIterator[bytearray]:
        too_large = f"the request is over {self._max_bytes // 10**6} MB; send less, or raise --max-body"
        if int(request.headers.get("content-length", 0)) > self._max_bytes:
            raise HTTPException(413, too_large)
        body = bytearray()
        try:
            async for chunk in request.stream():
                body += chunk
                self._held_bytes += len(chunk)
                if len(body) > self._max_bytes:
                    raise HTTPException(413, too_large)
                if self._held_bytes > _WAITING_BODIES * self._max_bytes:
                    raise HTTPException(503, "too many photos are waiting; try again shortly")
            yield body
        finally:
            self._held_bytes -= len(body)
            body.clear()  # An error's traceback would keep it.

    def _predict(self, request: Request, body: bytearray) -> Response:
        if not (champion := self._follower.champion):
            raise HeadcountError(self._follower.problem)
        photos, asked = _unpack(bytes(body), request.headers.get("content-type", ""))
        asked = asked or request.query_params.get("zones", "").encode()
        if len(asked) > _MAX_ZONES_BYTES:
            raise HeadcountError(f"the zones are over {_MAX_ZONES_BYTES // 1000} kB; use fewer corners")
        zones = parse_zones(asked, "the request's zones") if asked else self._zones
        frames = (_frame(photo, f"photo {number}") for number, photo in enumerate(photos, 1))
        batches = in_batches(frames, champion.counter.batch, lambda frame: frame.pixels.nbytes)
        predictions = [reading.to_json() for reading in read_crowds(champion.counter, batches, zones)]
        for prediction in predictions:
            del prediction["source"]
        return self._answer({"predictions": predictions}, champion)


def _metrics(_: Request) -> Response:
    return Response(prometheus.generate_latest(), media_type=prometheus.CONTENT_TYPE_PLAIN_0_0_4)


def _frame(photo: bytes, label: str) -> Frame:
    try:
        return Frame(Source("photo", label, label, label), decode_photo(photo, label))
    except HeadcountError as error:
        raise HeadcountError(f"{error}; {_USAGE}") from error


def _unpack(body: bytes, content_type: str) -> tuple[list[bytes], bytes]:
    """The photos and any zones. Clients name the wrong content type too often for it to decide."""
    if content_type.startswith("multipart/") and body.startswith(b"--"):
        parser = email.parser.BytesParser(policy=email.policy.HTTP)
        form = parser.parsebytes(f"Content-Type: {content_type}\r\n\r\n".encode() + body)
        fields = [
            (part.get_param("name", header="content-disposition") == "zones", data)
            for part in form.iter_parts()
            if isinstance(data := part.get_payload(decode=True), bytes)
        ]
        photos = [data for is_zones, data in fields if not is_zones]
        return photos or [b""], next((data for is_zones, data in fields if is_zones), b"")
    if not body.lstrip().startswith((b"{", b"[")):
        return [body], b""
    try:
        document = json.loads(body)
        photos = [base64.b64decode(row["photo"] if isinstance(row, dict) else row) for row in _rows(document)]
        zones = (document.get("params") or {}).get("zones")
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else first_line(error)
        raise HeadcountError(f"cannot read the request's JSON: {cause}; {_USAGE}") from error
    return photos, b"" if zones is None else json.dumps(zones).encode()


def _rows(document: object) -> list[Any]:
    """From each of MLflow's JSON forms: a photo, or a record that holds one, for each row."""
    match document:
        case {"dataframe_split": {"data": list(rows)} as table}:
            return [dict(zip(table.get("columns", ["photo"]), row, strict=True)) for row in rows]
        case {"inputs": {"photo": list(rows)}} | {"instances": {"photo": list(rows)}}:
            return rows
        case {"dataframe_records": rows} | {"inputs": rows} | {"instances": rows}:
            return rows if isinstance(rows, list) else [rows]
    raise ValueError("it has none of MLflow's forms")
