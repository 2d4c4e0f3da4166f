"""The store against a real MinIO. Roles and a busy S3 are mocks on the loopback address."""

import datetime
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
from minio import MinioAdmin
from minio.credentials import StaticProvider

from headcount.config import build_config
from headcount.errors import HeadcountError
from headcount.steps.frames import store_frames
from headcount.steps.recordings import find_inputs
from headcount.storage.s3 import S3Store
from headcount.storage.store import open_store
from tests.platform import servers
from tests.support import write_video

PASSWORD = secrets.token_hex(16)
REGION = "eu-north-1"


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    def resolve(host, *arguments, real=socket.getaddrinfo, **options):
        if host != "127.0.0.1":
            pytest.fail(f"a test reached for {host}")
        return real(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setenv("AWS_CONFIG_FILE", os.devnull)
    for name in [name for name in os.environ if name.startswith("HEADCOUNT_S3_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="module")
def own_minio(tmp_path_factory):
    """With its root's key, and in a region that no setting names."""
    folder, address = tmp_path_factory.mktemp("s3"), f"127.0.0.1:{servers.free_port()}"
    settings = {"ROOT_USER": "root", "ROOT_PASSWORD": PASSWORD, "SITE_REGION": REGION}
    settings |= {"UPDATE": "off", "CALLHOME_ENABLE": "off", "BROWSER": "off"}
    with servers.Server(
        [servers.program("minio"), "server", folder / "data", f"--address={address}"],
        folder,
        lambda: servers.answers(f"http://{address}/minio/health/cluster"),
        {f"MINIO_{name}": value for name, value in settings.items()} | {"HOME": str(folder)},
    ) as server:
        server.address = address
        yield server


def set_variables(monkeypatch, prefix, **values):
    for name, value in values.items():
        monkeypatch.setenv(prefix + name, str(value))


@pytest.fixture
def minio(own_minio, only_loopback, monkeypatch):
    url = f"http://{own_minio.address}"
    set_variables(monkeypatch, "AWS_", ENDPOINT_URL=url, ACCESS_KEY_ID="root", SECRET_ACCESS_KEY=PASSWORD)
    open_store("s3://headcount").create()
    return own_minio


@pytest.mark.parametrize("kind", ["local", "s3"])
def test_both_stores_behave_alike(kind, minio, tmp_path):
    store = open_store(str(tmp_path) if kind == "local" else "s3://headcount/alike/")
    names = ["a/café 1+%.jpg", "a/b/c", "ab"]
    for name in names:
        store.write(name, name.encode())
    assert sorted(store.names()) == sorted(names)
    assert sorted(store.names("a")) == ["b/c", "café 1+%.jpg"]
    assert open_store(store.uri("a")).read("café 1+%.jpg") == names[0].encode()
    store.delete("ab")
    store.delete("ab")
    assert (store.exists("ab"), store.exists("a"), store.exists("a/b/c")) == (False, False, True)
    with pytest.raises(FileNotFoundError):
        store.read("ab")


def test_a_listing_goes_past_its_first_page(minio):
    store = open_store("s3://headcount/many")
    for number in range(1005):
        store.write(str(number), b"")
    assert sorted(map(int, store.names())) == list(range(1005))


@pytest.mark.parametrize(
    ("location", "environment", "message"),
    [
        ("s3://absent/x", {}, "bucket does not exist"),
        ("s3://No Such/x", {}, "not a valid address"),
        ("s3://headcount/x", {"AWS_SECRET_ACCESS_KEY": "wrong"}, "S3 credentials"),
        ("s3://headcount/x", {"AWS_ACCESS_KEY_ID": ""}, "no credentials"),
        ("s3://headcount/x", {"HEADCOUNT_S3_ACCESS_KEY_ID": "root"}, "set both"),
        ("s3://headcount/x", {"AWS_PROFILE": "absent"}, "absent"),
        ("s3://headcount/x", {"AWS_ENDPOINT_URL": "localhost:9000"}, "must start with http"),
    ],
)
def test_a_wrong_setting_is_named(minio, monkeypatch, location, environment, message):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(HeadcountError, match=message):
        list(open_store(location).names())


def test_an_outage_past_the_patience_is_an_error(minio):
    minio.kill()
    try:
        with pytest.raises(HeadcountError, match="does not answer"):
            S3Store("s3://headcount", patience=1).exists("x")
    finally:
        minio.start()


def test_upload_skips_what_is_there_and_replaces_nothing_unasked(cli, crops, minio, tmp_path):
    folder = shutil.copytree(crops, tmp_path / "set")
    (folder / "passwords.txt").touch()
    assert cli("upload", folder, "s3://fresh/set").out.startswith("8 files uploaded")
    assert cli("upload", folder, "s3://fresh/set").out.startswith("0 files uploaded")
    scores = cli("evaluate", "s3://fresh/set", "--json").json()
    assert scores["mae"] == cli("evaluate", folder, "--json").json()["mae"]
    assert "s3://fresh/set/images/IMG_1.jpg" in cli("count", "s3://fresh/set/images/IMG_1.jpg").out
    shutil.copy(folder / "images/IMG_2.jpg", folder / "images/IMG_1.jpg")
    assert "--overwrite" in cli("upload", folder, "s3://fresh/set").error()
    assert cli("upload", folder, "s3://fresh/set", "--overwrite").out.startswith("1 files uploaded")


def test_an_uploaded_site_gives_the_same_frames_and_holds_no_password(cli, pets, minio, tmp_path):
    write_video(tmp_path / "clip é.mp4", pets[:40])
    camera = {"name": "gate: 1", "source": "rtsp://a:Sw0rd@gate", "ignore": [[[0, 0], [99, 0], [0, 99]]]}
    (site := tmp_path / "site.yaml").write_text(json.dumps({"cameras": [camera]}))
    assert "give it `recordings`" in cli("upload", site, "s3://fresh/site").error()
    site.write_text(json.dumps({"cameras": [camera | {"recordings": "clip é.mp4"}]}))
    assert cli("upload", site, "s3://fresh/site").out.startswith("2 files uploaded")
    assert cli("upload", tmp_path, "s3://fresh/site").out.startswith("0 files uploaded")
    assert b"Sw0rd" not in open_store("s3://fresh/site").read("site.yaml")
    here, there = (
        store_frames(find_inputs(place), 5, build_config(), open_store("s3://fresh/store"), pytest.fail)
        for place in (str(site), "s3://fresh/site")
    )
    assert len(here) == 5
    assert here == there


def test_video_is_counted_from_s3_and_drawn_to_it(cli, clip, minio):
    open_store("s3://headcount/footage").write("gate é.mp4", clip.read_bytes())
    outputs = "--overlay", "s3://headcount/drawn", "--report", "s3://headcount/drawn/report.html"
    result = cli("count", "s3://headcount/footage", *outputs)
    assert result.out == cli("count", clip).out.replace(str(clip), "s3://headcount/footage/gate é.mp4")
    assert {"gate é.mp4.overlay.mp4", "report.html"} <= set(open_store("s3://headcount/drawn").names())


def test_our_settings_win_unless_they_are_empty(minio, monkeypatch):
    ours = {
        name: os.environ[f"AWS_{name}"] for name in ("ENDPOINT_URL", "ACCESS_KEY_ID", "SECRET_ACCESS_KEY")
    }
    ours["REGION"] = REGION
    set_variables(monkeypatch, "HEADCOUNT_S3_", **dict.fromkeys(ours, ""))
    open_store("s3://headcount/ours").write("x", b"y")
    set_variables(monkeypatch, "HEADCOUNT_S3_", **ours)
    set_variables(monkeypatch, "AWS_", **dict.fromkeys(ours, "wrong"), SESSION_TOKEN="stale")
    assert open_store("s3://headcount/ours").read("x") == b"y"


def test_a_key_may_come_from_the_credentials_file(minio, monkeypatch, tmp_path):
    (file := tmp_path / "keys").write_text(
        f"[default]\naws_access_key_id=root\naws_secret_access_key={PASSWORD}"
    )
    set_variables(monkeypatch, "AWS_", ACCESS_KEY_ID="", SECRET_ACCESS_KEY="", SHARED_CREDENTIALS_FILE=file)
    (store := open_store("s3://headcount/file")).write("x", b"y")
    assert store.read("x") == b"y"


def test_a_key_scoped_to_a_prefix_does_everything_there(minio, monkeypatch):
    admin = MinioAdmin(
        endpoint=minio.address, credentials=StaticProvider("root", PASSWORD), region=REGION, secure=False
    )
    files = {
        "Action": ["s3:GetObject", "s3:PutObject", "s3:DeleteObject"],
        "Resource": ["arn:aws:s3:::headcount/team/*"],
    }
    listing = {
        "Action": ["s3:ListBucket"],
        "Resource": ["arn:aws:s3:::headcount"],
        "Condition": {"StringLike": {"s3:prefix": ["team/*"]}},
    }
    statements = [{"Effect": "Allow", **each} for each in (files, listing)]
    admin.policy_add("team", policy={"Version": "2012-10-17", "Statement": statements})
    admin.user_add("team", PASSWORD)
    admin.policy_set("team", user="team")
    set_variables(monkeypatch, "HEADCOUNT_S3_", ACCESS_KEY_ID="team", SECRET_ACCESS_KEY=PASSWORD)
    (store := open_store("s3://headcount/team")).create()
    store.write("a/small", b"y")
    with store.draft("in parts") as path:
        path.write_bytes(bytes(6 * 2**20))
    with store.local_file("in parts") as path:
        assert path.stat().st_size == 6 * 2**20
    store.delete("in parts")
    assert (list(store.names()), store.read("a/small"), store.exists("in parts")) == (
        ["a/small"],
        b"y",
        False,
    )
    for forbidden in (
        lambda: open_store("s3://headcount").names(),
        lambda: open_store("s3://headcount/other").exists("x"),
    ):
        with pytest.raises(HeadcountError, match="Access Denied"):
            forbidden()


class Cloud(BaseHTTPRequestHandler):
    """Every service that hands out a role, and an S3 whose files hold the headers that asked for them."""

    def answer(self):
        form = parse_qs(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode())
        status, body = 200, ""
        match urlsplit(self.path).path.strip("/").split("/"):
            case ["bucket"]:
                body = (
                    "<ListBucketResult><Name>bucket</Name><IsTruncated>false</IsTruncated></ListBucketResult>"
                )
            case ["bucket", _] if self.server.refusals:
                status, body = self.server.refusals.pop(0)
            case ["bucket", _]:
                body = json.dumps({name.lower(): value for name, value in self.headers.items()})
            case ["sts"] if form["WebIdentityToken"] == ["pod-token"]:
                fields = "".join(f"<{name}>{value}</{name}>" for name, value in self.new_key().items())
                result = "AssumeRoleWithWebIdentityResult"
                body = f"<Response><{result}><Credentials>{fields}</Credentials></{result}></Response>"
            case ["pod"] if self.headers["Authorization"] == "pod-token":
                body = json.dumps(self.new_key())
            case ["latest", *_, "role"] if self.headers["x-aws-ec2-metadata-token"]:
                body = json.dumps(self.new_key())
            case ["latest", *_, "token" | "security-credentials"]:
                body = "role"
            case ["computeMetadata", *_, "token"]:
                lifetime = 3600 if self.server.issued else 1
                body = json.dumps({"access_token": self.new_key()["Token"], "expires_in": lifetime})
            case ["computeMetadata", *_] | [""]:
                body = json.dumps({"email": "pods", "scopes": []})
            case _:
                status, body = 403, s3_error("AccessDenied")
        self.send_response(status)
        self.send_header(
            "Content-Type", {"<": "application/xml", "{": "application/json"}.get(body[:1], "text/plain")
        )
        self.send_header("Metadata-Flavor", "Google")
        self.end_headers()
        self.wfile.write(body.encode() if self.command != "HEAD" else b"")

    do_GET = do_HEAD = do_POST = do_PUT = answer  # noqa: N815

    def new_key(self):
        self.server.issued += 1
        expiry = datetime.datetime.now(datetime.UTC) + datetime.timedelta(hours=self.server.issued**2)
        key, token = f"key{self.server.issued}", f"token{self.server.issued}"
        return {
            "AccessKeyId": key,
            "SecretAccessKey": "s",
            "Token": token,
            "SessionToken": token,
            "Expiration": f"{expiry:%FT%TZ}",
        }


def s3_error(code):
    return f"<Error><Code>{code}</Code><Message>{code}</Message></Error>"


@pytest.fixture
def cloud(only_loopback, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Cloud) as server:
        server.issued, server.refusals, server.url = 0, [], f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("HEADCOUNT_S3_ENDPOINT_URL", server.url)
        set_variables(
            monkeypatch,
            "AWS_",
            ENDPOINT_URL_STS=f"{server.url}/sts",
            EC2_METADATA_SERVICE_ENDPOINT=server.url,
        )
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


class TwoHoursOn:
    """Stands in for the class `datetime`."""

    def now(self, zone):
        return datetime.datetime.now(zone) + datetime.timedelta(hours=2)

    def __instancecheck__(self, value):
        return isinstance(value, datetime.datetime)


def take_role(role, cloud, monkeypatch, token_file):
    variables = {
        "web identity": {
            "ROLE_ARN": "arn:aws:iam::123456789012:role/pods",
            "WEB_IDENTITY_TOKEN_FILE": token_file,
        },
        "pod identity": {
            "CONTAINER_CREDENTIALS_FULL_URI": f"{cloud.url}/pod",
            "CONTAINER_AUTHORIZATION_TOKEN_FILE": token_file,
        },
        "instance": {"EC2_METADATA_DISABLED": "false"},
    }
    set_variables(monkeypatch, "AWS_", **variables[role])


@pytest.mark.parametrize("role", ["web identity", "pod identity", "instance"])
def test_an_aws_role_is_taken_once_and_renewed_on_expiry(cloud, monkeypatch, tmp_path, role):
    def key_and_token(store):
        headers = json.loads(store.read("x"))
        return headers["authorization"].partition("Credential=")[2][:4], headers["x-amz-security-token"]

    (tmp_path / "token").write_text("pod-token")
    take_role(role, cloud, monkeypatch, tmp_path / "token")
    store = open_store("s3://bucket")
    assert key_and_token(store) == key_and_token(open_store("s3://bucket")) == ("key1", "token1")
    monkeypatch.setattr(
        "botocore.credentials.datetime", SimpleNamespace(**vars(datetime) | {"datetime": TwoHoursOn()})
    )
    assert key_and_token(store) == ("key2", "token2")


def test_a_refused_role_is_named(cloud, monkeypatch, tmp_path):
    (tmp_path / "token").write_text("another-token")
    take_role("web identity", cloud, monkeypatch, tmp_path / "token")
    with pytest.raises(HeadcountError, match=r"cannot get S3 credentials.*AssumeRoleWithWebIdentity"):
        open_store("s3://bucket").read("x")


@pytest.mark.parametrize("endpoint", ["https://s3.amazonaws.com", "https://storage.googleapis.com"])
def test_no_metadata_service_is_asked_where_that_is_disabled(cloud, monkeypatch, endpoint):
    monkeypatch.setenv("HEADCOUNT_S3_ENDPOINT_URL", endpoint)
    with pytest.raises(HeadcountError, match="no credentials"):
        open_store("s3://bucket")
    assert cloud.issued == 0


# In a process of its own, since google-auth reads the metadata service's address as it is imported.
READ_AT_GOOGLE = """
import sys
from headcount.storage import s3, s3_access

def only_loopback(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        sys.exit(f"a test reached for {arguments[0]}")

sys.addaudithook(only_loopback)
s3_access.GOOGLE_HOST = "127.0.0.1"
for _ in range(3):
    print(s3.S3Store("s3://bucket").read("x").decode())
"""


def test_a_google_identity_sends_a_token_and_renews_it(cloud, tmp_path):
    settings = dict.fromkeys(["GCE_METADATA_HOST", "GCE_METADATA_IP"], f"127.0.0.1:{cloud.server_port}")
    settings |= {
        "AWS_EC2_METADATA_DISABLED": "false",
        "CLOUDSDK_CONFIG": str(tmp_path),
        "GOOGLE_APPLICATION_CREDENTIALS": "",
    }
    arguments = [sys.executable, "-c", READ_AT_GOOGLE]
    result = subprocess.run(arguments, env=os.environ | settings, capture_output=True, text=True)
    sent = [json.loads(line) for line in result.stdout.splitlines()]
    assert [headers["authorization"] for headers in sent] == [f"Bearer token{n}" for n in (1, 2, 2)], (
        result.stderr
    )
    assert not [name for name in sent[0] if name.startswith("x-amz")]


@pytest.fixture
def stub_store(cloud, monkeypatch):
    set_variables(monkeypatch, "HEADCOUNT_S3_", ACCESS_KEY_ID="key", SECRET_ACCESS_KEY="secret")
    return open_store("s3://bucket")


@pytest.mark.parametrize(
    "refusal", [(429, s3_error("TooManyRequests")), (429, ""), (503, s3_error("SlowDown")), (503, "busy")]
)
def test_a_busy_service_is_tried_again(cloud, stub_store, refusal):
    cloud.refusals = [refusal]
    assert (b"Credential=key" in stub_store.read("x"), cloud.refusals) == (True, [])


def test_an_answer_that_is_not_s3s_is_not_tried_again(cloud, stub_store):
    cloud.refusals = [(404, "a web page")]
    with pytest.raises(HeadcountError, match="status 404"):
        stub_store.read("x")


def test_an_absent_file_is_absent_even_if_aws_calls_it_forbidden(cloud, stub_store):
    cloud.refusals = [(403, s3_error("AccessDenied"))]
    assert not stub_store.exists("x")
