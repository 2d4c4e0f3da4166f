"""Readings and events as MQTT messages."""

import json
import threading
from contextlib import suppress
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode

from headcount.errors import HeadcountError
from headcount.media.addresses import with_login_escaped
from headcount.monitoring.events import Event
from headcount.monitoring.readings import Reading
from headcount.runtime.progress import log

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_PATIENCE = 10


class Mqtt:
    def __init__(self, address: str) -> None:
        parts = urlsplit(with_login_escaped(address))
        self._prefix = unquote(parts.path).strip("/") or "headcount"
        # Version 5, because an older broker does not say that it refused a message.
        self._client = client = Client(CallbackAPIVersion.VERSION2, protocol=MQTTProtocolVersion.MQTTv5)
        try:
            client.connect_async(parts.hostname or "", parts.port or _PORTS[parts.scheme], keepalive=15)
            if parts.scheme not in _PORTS or "+" in self._prefix or "#" in self._prefix or parts.fragment:
                raise ValueError
        except ValueError, KeyError:
            raise HeadcountError(
                "--mqtt takes an address such as mqtt://user:password@host:1883/prefix"
            ) from None
        if parts.scheme == "mqtts":
            client.tls_set()
        if parts.username:
            client.username_pw_set(unquote(parts.username), unquote(parts.password or ""))
        client.will_set(f"{self._prefix}/status", "offline", qos=1, retain=True)
        client.reconnect_delay_set(1, _PATIENCE)
        self._problem: str | None = None
        self._refused: dict[int, str] = {}
        self._tried = threading.Event()
        client.on_connect, client.on_publish = self._on_connect, self._on_publish
        client.on_connect_fail = lambda *_: self._report("it cannot be reached")
        client.loop_start()
        self._tried.wait(2)

    def add(self, reading: Reading) -> None:
        """Not retained, and not kept through an outage: an old count must not pass for a new one."""
        if self._client.is_connected():
            self._client.publish(
                self._topic(str(reading.camera), "reading"), json.dumps(reading.to_json(False))
            )

    def send(self, event: Event) -> None:
        if not self._client.is_connected():
            raise ConnectionError(self._problem or "it is not connected")
        message = self._client.publish(
            self._topic(event.camera, event.event), json.dumps(event.to_json()), qos=1
        )
        with suppress(RuntimeError):
            message.wait_for_publish(_PATIENCE)
            if message.is_published():
                if refusal := self._refused.pop(message.mid, None):
                    raise ConnectionError(refusal)
                return
        raise ConnectionError("it does not answer")

    def close(self) -> None:
        self._client.disconnect(ReasonCode(14, "Disconnect with will message"))
        self._client.loop_stop()

    def _topic(self, camera: str, kind: str) -> str:
        level = "".join(
            quote(each, safe="") if each in "/+#%" or not each.isprintable() else each for each in camera
        )
        return f"{self._prefix}/{level}/{kind}"

    def _on_connect(self, client: Client, _: Any, flags: Any, reason: ReasonCode, properties: Any) -> None:
        if not reason.is_failure:
            client.publish(f"{self._prefix}/status", "online", qos=1, retain=True)
        self._report(str(reason) if reason.is_failure else None)

    def _on_publish(self, client: Client, _: Any, number: int, reason: ReasonCode, properties: Any) -> None:
        if reason.is_failure:
            self._refused = {number: str(reason)}

    def _report(self, problem: str | None) -> None:
        if problem and problem != self._problem:
            log.warning("Cannot connect to MQTT: %s; trying again", problem)
        self._problem = problem
        self._tried.set()
