"""`headcount watch` on real RTSP streams, with real Mosquitto and Prometheus."""

import json
import re
import subprocess
import threading
import time
from collections import Counter
from contextlib import closing

import numpy as np
import pytest
import requests

import headcount
from headcount.monitoring.events import Event
from headcount.monitoring.sinks.mqtt import Mqtt
from headcount.monitoring.sinks.outbox import Outbox
from headcount.monitoring.sinks.webhook import Webhook
from headcount.steps.prepare import prepare_labelling
from headcount.steps.request import RunRequest
from headcount.storage.workspace import Workspace
from tests.platform import servers
from tests.platform.cameras import PASSWORD, Cameras
from tests.platform.watching import Receiver, Watch
from tests.support import ROOT, wait_until

NAME = 'gate/"#1"'
ZONE = {"name": "path", "polygon": [[0, 0], [384, 0], [384, 216], [0, 216]], "threshold": 1, "for_seconds": 1}
LINE = {"name": "middle", "from": [192, 0], "to": [192, 216]}


@pytest.fixture
def cameras(tmp_path):
    with Cameras(tmp_path) as running:
        yield running


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running


@pytest.fixture
def mosquitto(tmp_path):
    """The server, its address, and a subscriber with a lasting session."""
    port, program = servers.free_port(), servers.program("mosquitto")
    subprocess.run(
        [servers.program("mosquitto_passwd"), "-c", "-b", tmp_path / "users", "ops", PASSWORD], check=True
    )
    subprocess.run(
        [servers.program("mosquitto_passwd"), "-b", tmp_path / "users", "guest", "guest"], check=True
    )
    (tmp_path / "rights").write_text("user ops\ntopic #\n")
    (tmp_path / "mosquitto.conf").write_text(
        f"listener {port} 127.0.0.1\nuser root\npassword_file users\nacl_file rights\n"
        "persistence true\nautosave_on_changes true\nautosave_interval 1\n"
    )

    def messages(topic, count):
        login = "-h", "127.0.0.1", "-p", str(port), "-u", "ops", "-P", PASSWORD, "-c", "-i", topic, "-q", "1"
        limit = ["-C", str(count), "-W", "60"] if count else ["-E"]
        command = [servers.program("mosquitto_sub"), *login, "-t", topic, *limit, "-v"]
        return [line.split(" ", 1) for line in subprocess.check_output(command, text=True).splitlines()]

    with servers.Server([program, "-c", "mosquitto.conf"], tmp_path, lambda: servers.listens(port)) as server:
        yield server, f"mqtt://ops:{PASSWORD}@127.0.0.1:{port}", messages


def site_of(folder, *cameras):
    (folder / "site.yaml").write_text(json.dumps({"cameras": cameras}))
    return folder / "site.yaml"


def test_an_alert_outlasts_dead_sinks_a_blind_camera_and_a_restart(
    cameras, pets, receiver, mosquitto, tmp_path
):
    broker, address, messages = mosquitto
    messages("headcount/+/alert", 0)
    broker.stop()
    receiver.status = 503
    site = site_of(tmp_path, {"name": NAME, "source": cameras.add("gate", pets), "fps": 2, "zones": [ZONE]})
    arguments = "watch", site, "--webhook", receiver.address, "--mqtt", address, "--home", tmp_path / "home"
    with Watch(*arguments) as first:
        started = first.find(event="alert", state="started")
        cameras.frames["gate"] = None
        blind = first.next(status="offline", alerts=["path"])
        assert (blind["count"], blind["flagged"], blind["zones"]["path"]["count"]) == (None, None, None)
        first.find(event="blind", state="started")
    assert first.process.returncode == 0
    assert receiver.tries > 1

    receiver.status = 200
    broker.start()
    cameras.frames["gate"] = pets
    with Watch(*arguments) as second:
        second.find(event="blind", state="ended")
        assert second.next(status="ok")["alerts"] == ["path"]
        ((topic, reading),) = messages("headcount/+/reading", 1)
        assert (topic, json.loads(reading)["camera"]) == ('headcount/gate%2F"%231"/reading', NAME)
        # The same view with nobody in it, through a sensor's noise.
        empty, random = np.median(pets[::5], axis=0), np.random.default_rng(0)
        cameras.frames["gate"] = [
            (empty + random.normal(0, 1, empty.shape)).clip(0, 255).astype(np.uint8) for _ in pets
        ]
        ended = second.find(event="alert", state="ended")
    assert (ended["id"], ended["start"]) == (started["id"], started["start"])
    assert ended["peak"] >= started["peak"] > 1
    told = [line for line in first.lines + second.lines if "event" in line]
    assert receiver.events == told
    assert [json.loads(body) for _, body in messages("headcount/+/alert", 2)] == [started, ended]
    assert messages("headcount/status", 1) == [["headcount/status", "offline"]]
    shown = str([first.lines, first.logs, second.lines, second.logs])
    assert "Sw0rd" not in shown
    assert "T0KEN" not in shown


def test_prometheus_scrapes_it_and_every_query_of_the_dashboard_has_an_answer(
    cameras, pets, calibrated, tmp_path
):
    drawn = {"fps": 2, "zones": [ZONE | {"dwell": True}], "lines": [LINE]}
    site = site_of(
        tmp_path,
        {"name": NAME, "source": cameras.add("gate", pets), "model": calibrated.model, **drawn},
        {"name": "stuck", "source": cameras.add("stuck", pets[:1])},
        {"name": "refused", "source": cameras.address("gate", "Wr0ng")},
    )
    ours, theirs = servers.free_port(), servers.free_port()
    scraping = {
        "job_name": "site",
        "scrape_interval": "1s",
        "static_configs": [{"targets": [f"127.0.0.1:{ours}"]}],
    }
    (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": [scraping]}))
    command = [servers.program("prometheus"), f"--web.listen-address=127.0.0.1:{theirs}"]

    def ask(query):
        answer = requests.get(f"http://127.0.0.1:{theirs}/api/v1/query", {"query": query}, timeout=10).json()
        return {each["metric"].get("camera"): float(each["value"][1]) for each in answer["data"]["result"]}

    with (
        servers.Server(command, tmp_path, lambda: servers.answers(f"http://127.0.0.1:{theirs}/-/ready")),
        Watch("watch", site, "--prometheus", ours, "--webhook", "http://127.0.0.1:1") as watch,
    ):
        watch.find(event="blind", camera="stuck", status="frozen")
        watch.find(event="blind", camera="refused", status="offline")
        # Prometheus answers from its last scrape, which may be older than those events.
        watch.next(camera=NAME, status="ok")
        told = time.time()
        wait_until(lambda: ask("timestamp(headcount_site_people)").get(None, 0) > told, "a new scrape")
        people = ask("headcount_people")
        assert people[NAME] > 0
        assert np.isnan([people["stuck"], people["refused"], *ask("headcount_site_people").values()]).all()
        assert ask("headcount_waiting_events")[None] >= 2
        for panel in json.loads((ROOT / "examples/grafana-dashboard.json").read_text())["panels"]:
            for target in panel["targets"]:
                assert ask(target["expr"].replace("$camera", ".*")), target
    assert "401" in str(watch.logs)
    assert {line["status"] for line in watch.lines if line["camera"] == NAME and "count" in line} == {"ok"}


def test_a_watch_that_cannot_keep_up_shares_its_time_and_says_so(cameras, pets, tmp_path, caplog):
    address, counted = cameras.add("gate", pets), Counter()
    site = site_of(tmp_path, *({"name": name, "source": address} for name in "abc"))
    with closing(headcount.watch(site, fps=10)) as readings:
        for reading in readings:
            if counted or reading.frame.time > 5:
                counted[reading.camera] += 1
                time.sleep(0.2)
            if counted.total() == 15:
                break
    assert max(counted.values()) - min(counted[name] for name in "abc") <= 2
    assert "cannot keep up" in caplog.text


def test_a_sink_that_hangs_delays_neither_the_watch_nor_another_sink(tmp_path):
    release, slow, quick = threading.Event(), [], []
    outbox = Outbox(
        tmp_path / "events.db",
        {"slow": lambda event: release.wait() and slow.append(event), "quick": quick.append},
    )
    events = [Event("blind", str(number), "gate", number, status="dark") for number in range(20)]
    for event in events:
        outbox.post(event, resumable=False)
    wait_until(lambda: outbox.waiting() == {"slow": 20, "quick": 0}, "the quick sink")
    release.set()
    outbox.close()
    assert slow == quick == events


def test_a_refused_or_redirected_event_is_not_taken_for_sent(receiver, mosquitto):
    event, receiver.status = Event("blind", "1", "gate", 0, status="dark"), 302
    with pytest.raises(ConnectionError, match="302"):
        Webhook(receiver.address).send(event)
    with closing(Mqtt(mosquitto[1].replace(f"ops:{PASSWORD}", "guest:guest"))) as broker:
        wait_until(broker._client.is_connected, "the broker")
        with pytest.raises(ConnectionError, match="Not authorized"):
            broker.send(event)


def test_a_stream_with_no_recordings_is_recorded_once_and_can_be_forgotten(cli, cameras, pets, tmp_path):
    site, home = site_of(tmp_path, {"name": "gate", "source": cameras.add("gate", pets)}), tmp_path / "home"
    request = RunRequest(str(site), overrides="live_seconds: 8", frames=4)
    job = prepare_labelling(request, Workspace.locate(home))
    assert len(job.photos.every) >= 2
    assert "Sw0rd" not in job.model_dump_json()
    cameras.frames["gate"] = None
    assert prepare_labelling(request, Workspace.locate(home)).photos == job.photos
    assert "frames: " in cli("forget", site, "--home", home, "--yes").out
    assert not [path for path in (home / "artifacts/frames").rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    "option", ["--webhook=example.com/T0KEN", "--mqtt=http://a:T0KEN@127.0.0.1", "--mqtt=mqtt://"]
)
def test_a_bad_sink_is_refused_at_once_without_being_quoted(cli, clip, tmp_path, option):
    result = cli("watch", site_of(tmp_path, {"name": "gate", "source": str(clip)}), option)
    assert "takes an address such as" in result.error()
    assert "T0KEN" not in result.err


def test_a_site_of_a_stream_has_a_variable_for_its_password(cli, cameras, pets, tmp_path, monkeypatch):
    result = cli("site", cameras.add("gate", pets), "--out", tmp_path / "new")
    written = b"".join(path.read_bytes() for path in (tmp_path / "new").glob("site.*"))
    assert "Sw0rd" not in result.out + result.err + written.decode()
    monkeypatch.setenv(re.search(r"set (\w+) in", result.err)[1], PASSWORD)
    with closing(headcount.watch(tmp_path / "new/site.yaml")) as readings:
        assert next(readings).count > 0
