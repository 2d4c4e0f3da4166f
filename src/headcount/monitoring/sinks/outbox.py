"""Events on their way to the sinks. They wait on disk, so that neither an outage nor a restart loses one."""

import json
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import tenacity

from headcount.monitoring.events import Event
from headcount.runtime.progress import log

type Send = Callable[[Event], None]
"""Returns once the other side has the event, or raises ConnectionError."""

_LONGEST_PAUSE = 10
_SECONDS_TO_FINISH = 5


class Outbox:
    def __init__(self, path: Path, sinks: Mapping[str, Send]) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._database, self._lock = sqlite3.connect(path, check_same_thread=False), threading.Lock()
        self._database.executescript(
            "CREATE TABLE IF NOT EXISTS waiting (number INTEGER PRIMARY KEY AUTOINCREMENT, sink, event);"
            "CREATE TABLE IF NOT EXISTS ongoing (id PRIMARY KEY, event);"
        )
        self._news, self._closed = {name: threading.Event() for name in sinks}, threading.Event()
        for name, send in sinks.items():
            threading.Thread(target=self._deliver, args=[name, send], daemon=True).start()

    def post(self, event: Event, *, resumable: bool) -> None:
        body = json.dumps(asdict(event))
        with self._lock, self._database as database:
            database.executemany(
                "INSERT INTO waiting VALUES (NULL, ?, ?)", [(name, body) for name in self._news]
            )
            database.execute("DELETE FROM ongoing WHERE id = ?", [event.id])
            if resumable and event.state == "started":
                database.execute("INSERT INTO ongoing VALUES (?, ?)", [event.id, body])
        for news in self._news.values():
            news.set()

    def ongoing(self) -> list[Event]:
        return [Event(**json.loads(body)) for (body,) in self._run("SELECT event FROM ongoing")]

    def waiting(self) -> dict[str, int]:
        counts = dict(self._run("SELECT sink, count(*) FROM waiting GROUP BY sink"))
        return {name: counts.get(name, 0) for name in self._news}

    def close(self, ongoing: Iterable[Event] = ()) -> None:
        """`ongoing` may have higher peaks than when they started."""
        for event in ongoing:
            self._run("UPDATE ongoing SET event = ? WHERE id = ?", json.dumps(asdict(event)), event.id)
        deadline = time.monotonic() + _SECONDS_TO_FINISH
        while any(self.waiting().values()) and time.monotonic() < deadline:
            time.sleep(0.05)
        for name, count in self.waiting().items():
            if count:
                log.warning(
                    "Events not sent to %s yet: %d. The next watch of this site sends them", name, count
                )
            self._news[name].set()
        with self._lock:
            self._closed.set()
            self._database.close()

    def _deliver(self, name: str, send: Send) -> None:
        def complain(state: tenacity.RetryCallState) -> None:
            if state.attempt_number == 1 and state.outcome:
                log.warning("Cannot send to %s (%s); its events wait", name, state.outcome.exception())

        def unless_closed(event: Event) -> None:
            if not self._closed.is_set():
                send(event)

        patiently = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(ConnectionError),
            wait=tenacity.wait_exponential(0.5, _LONGEST_PAUSE),
            before_sleep=complain,
        )
        while not self._closed.is_set():
            self._news[name].clear()
            oldest = self._run(
                "SELECT number, event FROM waiting WHERE sink = ? ORDER BY number LIMIT 1", name
            )
            for number, body in oldest:
                patiently(unless_closed, Event(**json.loads(body)))
                self._run("DELETE FROM waiting WHERE number = ?", number)
            if not oldest:
                self._news[name].wait(1)

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            if self._closed.is_set():
                return []
            with self._database as database:
                return database.execute(statement, values).fetchall()
