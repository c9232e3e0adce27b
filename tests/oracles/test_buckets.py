"""Private buckets: S3 and Google's keys against a real MinIO, and Azure against Microsoft's own signer."""

import base64
import json
import os
import socket
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace
from urllib.parse import parse_qs, unquote, urlsplit

import boto3
import pytest
from azure.storage.blob._shared.authentication import SharedKeyCredentialPolicy
from botocore.config import Config
from conftest import BINARY
from stand_ins import FRONT_ENDS, heights, mirror, part_of, run, serving

ID, SECRET = "surveyor", "very/SECRET+key"
KEYS = {"AWS_ACCESS_KEY_ID": ID, "AWS_SECRET_ACCESS_KEY": SECRET}
FILES = {"my tiles/a+é=1.xyz": b"0 0 1\n", "my tiles/deep/b.xyz": b"1 1 2\n"}


@contextmanager
def minio(folder, region):
    """A server with the buckets `closed` and `open`, which both hold `FILES`."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    settings = {"ROOT_USER": ID, "ROOT_PASSWORD": SECRET, "SITE_REGION": region, "UPDATE": "off", "BROWSER": "off"}
    env = {"HOME": folder, **{f"MINIO_{name}": value for name, value in settings.items()}}
    command = [os.environ["MINIO"], "server", "--quiet", "--address", address, folder / "data"]
    with subprocess.Popen(command, env=env) as server:
        try:
            config = Config(retries={"max_attempts": 12, "mode": "standard"}, proxies={})
            session = boto3.Session(ID, SECRET, region_name=region or "us-east-1")
            s3 = session.client("s3", endpoint_url=f"http://{address}", config=config)
            for bucket in ["closed", "open"]:
                s3.create_bucket(Bucket=bucket)
                for key, body in FILES.items():
                    s3.put_object(Bucket=bucket, Key=key, Body=body)
            anyone = {"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::open/*"}
            s3.put_bucket_policy(Bucket="open", Policy=json.dumps({"Version": "2012-10-17", "Statement": [anyone]}))
            yield SimpleNamespace(url=f"http://{address}", session=session)
        finally:
            server.kill()


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    """It is not in the region that is tried first."""
    with minio(tmp_path_factory.mktemp("minio"), "eu-west-2") as server:
        yield server


@FRONT_ENDS
def test_keys_in_the_environment_list_read_and_download(front_end, s3, tmp_path):
    env = {**KEYS, "AWS_ENDPOINT_URL": s3.url}
    assert heights(front_end, tmp_path, "s3://closed/my tiles", **env) == [1, 2]
    assert heights(front_end, tmp_path, "s3://closed/my*/a*.xyz", **env) == [1]
    status, said = run(front_end, tmp_path, "run", "s3://closed/my tiles/deep/b.xyz", "--hook", "checksum", **env)
    assert status == 0, said
    assert [file.read_bytes() for file in tmp_path.rglob("b.xyz")] == [b"1 1 2\n"]


@FRONT_ENDS
def test_a_profile_gives_temporary_keys_and_the_endpoint(front_end, s3, tmp_path):
    sts = s3.session.client("sts", endpoint_url=s3.url, config=Config(proxies={}))
    keys = sts.assume_role(RoleArn="arn:minio:iam:::role/any", RoleSessionName="test")["Credentials"]
    (tmp_path / ".aws").mkdir()
    (tmp_path / ".aws/config").write_text(f"[profile lab]\nendpoint_url = {s3.url}\n")
    (tmp_path / ".aws/credentials").write_text(
        "[lab]\naws_access_key_id = {AccessKeyId}\naws_secret_access_key = {SecretAccessKey}\n"
        "aws_session_token = {SessionToken}\n".format(**keys)
    )
    assert heights(front_end, tmp_path, "s3://closed/", AWS_PROFILE="lab") == [1, 2]


@FRONT_ENDS
def test_bad_keys_are_refused_but_leave_a_public_bucket_open(front_end, s3, tmp_path):
    bad = {**KEYS, "AWS_SECRET_ACCESS_KEY": "another-SECRET", "AWS_ENDPOINT_URL": s3.url}
    assert heights(front_end, tmp_path, *[f"s3://open/{key}" for key in FILES], **bad) == [1, 2]
    for env, cause in [(bad, "SignatureDoesNotMatch"), ({"AWS_ENDPOINT_URL": s3.url}, "AWS_ACCESS_KEY_ID")]:
        status, said = run(front_end, tmp_path, "info", "s3://closed/my tiles/deep/b.xyz", **env)
        assert (status, cause in said, "-SECRET" in said) == (1, True, False), said


@FRONT_ENDS
def test_only_the_users_own_lists_open_a_private_bucket(front_end, s3, tmp_path):
    env, listed = {**KEYS, "AWS_ENDPOINT_URL": s3.url}, b'"s3://closed/my tiles/deep/b.xyz"\n'
    (tmp_path / "own.datalist").write_bytes(listed)
    assert heights(front_end, tmp_path, "own.datalist", **env) == [2]
    with serving(lambda request: part_of(request, listed)) as server:
        status, said = run(front_end, tmp_path, "convert", f"{server.url}/a.datalist", "-o", "a.csv", **env)
        assert (status, "--trust-origins s3://closed" in said) == (1, True), said
        assert heights(front_end, tmp_path, f"{server.url}/a.datalist", "--trust-origins", "s3://closed", **env) == [2]
        assert not any("authorization" in headers for headers in server.log)


@FRONT_ENDS
def test_a_plan_runs_on_a_private_bucket_and_holds_no_key(front_end, s3, tmp_path):
    env = {**KEYS, "AWS_ENDPOINT_URL": s3.url}
    (tmp_path / "own.datalist").write_text('"s3://closed/my tiles/deep/b.xyz"\n')
    for words in [
        "grid own.datalist --inc 1 -o dem.tif --export recipe.yaml",
        "plan recipe.yaml -o plan.json",
        "run plan.json --task 0",
        "merge plan.json",
    ]:
        status, said = run(front_end, tmp_path, *words.split(), **env)
        assert status == 0, said
    written = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert (tmp_path / "dem.tif").exists()
    assert ID.encode() not in written
    assert b"SECRET" not in written


@FRONT_ENDS
def test_the_requester_pays_only_when_asked(front_end, tmp_path):
    def answer(request):
        is_paid = "x-amz-request-payer;" in request.headers.get("authorization", "").replace(",", ";")
        return part_of(request, b"0 0 1\n") if is_paid and request.path.endswith(".xyz") else (403, [], b"")

    with serving(answer) as server:
        env = {**KEYS, "AWS_ENDPOINT_URL": server.url}
        status, said = run(front_end, tmp_path, "info", "s3://paid/a.xyz", **env)
        assert (status, "--requester-pays" in said) == (1, True), said
        assert not any("x-amz-request-payer" in headers for headers in server.log)
        assert heights(front_end, tmp_path, "s3://paid/a.xyz", "--requester-pays", **env) == [1]
        assert server.log[-1]["x-amz-request-payer"] == "requester"


@FRONT_ENDS
def test_google_takes_keys_or_a_token(front_end, tmp_path, tmp_path_factory):
    with minio(tmp_path_factory.mktemp("minio"), "") as server:
        mirror(tmp_path, {"https://storage.googleapis.com": server.url})
        keys = {"GS_ACCESS_KEY_ID": ID, "GS_SECRET_ACCESS_KEY": SECRET}
        assert heights(front_end, tmp_path, "gs://closed/my tiles/", **keys) == [1, 2]
        assert run(front_end, tmp_path, "info", "gs://closed/my tiles/", **KEYS)[0] == 1

    def answer(request):
        is_known = request.headers["authorization"] == "Bearer SECRET" and request.path == "/closed/a.xyz"
        return part_of(request, b"0 0 3\n") if is_known else (401, [], b"")

    with serving(answer) as server:
        mirror(tmp_path, {"https://storage.googleapis.com": server.url})
        assert heights(front_end, tmp_path, "gs://closed/a.xyz", GOOGLE_OAUTH_ACCESS_TOKEN="SECRET") == [3]


AZURE_KEY = base64.b64encode(SECRET.encode()).decode()


def azure(request):
    """The container `closed` of the account `mine`. It lists one name on each page."""
    url = urlsplit(request.path)
    query = {name: values[0] for name, values in parse_qs(url.query, keep_blank_values=True).items()}
    asked = SimpleNamespace(method="GET", url=f"http://host{request.path}", headers=dict(request.headers))
    # The library leaves a range unsigned unless it has this name.
    asked.headers["byte_range"] = request.headers["range"]
    asked.query = dict(pair.split("=", 1) for pair in url.query.replace("+", "%20").split("&") if pair)
    policy = SharedKeyCredentialPolicy("mine", AZURE_KEY)
    policy.on_request(SimpleNamespace(http_request=asked, context=SimpleNamespace(transport=None)))
    if request.headers["authorization"] != asked.headers["Authorization"] and query.get("sig") != "SECRET=":
        return 404, [], b""
    if url.path != "/closed":
        content = FILES.get(unquote(url.path.removeprefix("/closed/")))
        return part_of(request, content) if content else (404, [], b"")
    prefix, page = query["prefix"], int(query.get("marker", 0))
    parts = [key.removeprefix(prefix).partition("/") for key in FILES if key.startswith(prefix)]
    names = sorted({prefix + name + slash for name, slash, _ in parts})
    tag, marker = "BlobPrefix" if names[page].endswith("/") else "Blob", page + 1 if page + 1 < len(names) else ""
    body = f"<Prefix>{prefix}</Prefix><Blobs><{tag}><Name>{names[page]}</Name></{tag}></Blobs>"
    return 200, [], f"\ufeff<EnumerationResults>{body}<NextMarker>{marker}</NextMarker></EnumerationResults>".encode()


@FRONT_ENDS
def test_azure_takes_a_key_or_a_signature_for_its_own_account(front_end, tmp_path):
    with serving(azure) as server:
        string = f"AccountName=mine;AccountKey={AZURE_KEY};BlobEndpoint={server.url}/"
        assert heights(front_end, tmp_path, "az://closed/", AZURE_STORAGE_CONNECTION_STRING=string) == [1, 2]
        mirror(tmp_path, {f"https://{account}.blob.core.windows.net": server.url for account in ["mine", "theirs"]})
        env = {"AZURE_STORAGE_ACCOUNT": "mine", "AZURE_STORAGE_SAS_TOKEN": "?sv=1&sig=SECRET%3D"}
        assert heights(front_end, tmp_path, "abfss://closed@mine.dfs.core.windows.net/my tiles/", **env) == [1, 2]
        status, said = run(front_end, tmp_path, "info", "abfss://closed@theirs.dfs.core.windows.net/", **env)
        assert (status, "SECRET" in said) == (1, False), said


def test_a_connection_string_with_a_signature_is_for_the_account_of_its_endpoint(tmp_path):
    string = "BlobEndpoint=https://mine.blob.core.windows.net/;SharedAccessSignature=sv=1&sig=SECRET%3D"
    env = {"AZURE_STORAGE_CONNECTION_STRING": string}
    with serving(azure) as server:
        mirror(tmp_path, {f"https://{account}.blob.core.windows.net": server.url for account in ["mine", "theirs"]})
        for url in ["az://closed/", "abfss://closed@mine.dfs.core.windows.net/"]:
            assert heights([BINARY], tmp_path, url, **env) == [1, 2]
        # The stand-in would answer, if it were sent the signature.
        assert run([BINARY], tmp_path, "info", "abfss://closed@theirs.dfs.core.windows.net/", **env)[0] == 1
