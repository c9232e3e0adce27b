"""Earthdata Login's redirects and cookies, and headers for further origins, against stand-ins."""

import base64
from types import SimpleNamespace

import pytest
from stand_ins import FRONT_ENDS, heights, mirror, part_of, run, serving

ARCHIVE, LOGIN = "https://data.lpdaac.earthdatacloud.nasa.gov", "https://urs.earthdata.nasa.gov"
PASSWORD = "Basic " + base64.b64encode(b"me:SECRET").decode()


def redirect(to, *cookies):
    return 302, [("Location", to), *[("Set-Cookie", cookie) for cookie in cookies]], b""


@pytest.fixture
def earthdata(tmp_path):
    """An archive that sends the user to the login, and then to a store of files. `stranger.invalid` does the same."""

    def archive(request):
        cookies = request.headers.get("cookie", "").split("; ")
        if request.path.startswith("/login?code=good&state=") and "visit=1" in cookies:
            expiry = "Expires=Fri, 01 Jan 2100 00:00:00 GMT"
            return redirect(request.path.split("state=")[1], "visit=; Max-Age=0; Path=/", f"user=me; {expiry}; Path=/")
        if "user=me" in cookies or request.headers["authorization"] == "Bearer SECRET":
            return redirect(f"https://store.invalid{request.path}?Signature=1")
        return redirect(f"{LOGIN}/oauth/authorize?state={request.path}", "visit=1; Path=/")

    def login(request):
        if request.headers["authorization"] != PASSWORD:
            return 200, [], b"<html>1 2 3</html>"
        return redirect(f"{ARCHIVE}/login?code=good&{request.path.split('?')[1]}", "login=1; Domain=nasa.gov; Path=/")

    def store(request):
        return part_of(request, b"0 0 5\n") if ".xyz?" in request.path else (404, [], b"")

    with serving(archive) as a, serving(login, "localhost") as b, serving(store) as c, serving(archive) as d:
        mirror(
            tmp_path, {ARCHIVE: a.url, LOGIN: b.url, "https://store.invalid": c.url, "https://stranger.invalid": d.url}
        )
        yield SimpleNamespace(archive=a, login=b, store=c, stranger=d)


def sent(server, name):
    return {headers[name] for headers in server.log} - {None}


@FRONT_ENDS
@pytest.mark.parametrize("place", ["netrc", "variables"])
def test_a_password_goes_to_the_login_alone_and_once(front_end, place, earthdata, tmp_path):
    env = {"EARTHDATA_USERNAME": "me", "EARTHDATA_PASSWORD": "SECRET"} if place == "variables" else {}
    (tmp_path / ".netrc").write_text("" if env else "machine localhost login me password SECRET")
    assert heights(front_end, tmp_path, f"{ARCHIVE}/data/a.xyz", **env) == [5]
    assert [headers["authorization"] for headers in earthdata.login.log] == [PASSWORD]
    assert sent(earthdata.archive, "cookie") == {"visit=1", "user=me"}
    assert not sent(earthdata.archive, "authorization")
    assert not sent(earthdata.store, "authorization") | sent(earthdata.store, "cookie")


@FRONT_ENDS
def test_a_token_goes_to_the_archives_alone(front_end, earthdata, tmp_path):
    assert heights(front_end, tmp_path, f"{ARCHIVE}/data/a.xyz", EARTHDATA_TOKEN="SECRET") == [5]
    assert not earthdata.login.log
    assert run(front_end, tmp_path, "info", "https://stranger.invalid/a.xyz", EARTHDATA_TOKEN="SECRET")[0] == 1
    assert not any(sent(server, "authorization") for server in [earthdata.stranger, earthdata.login, earthdata.store])


@FRONT_ENDS
@pytest.mark.parametrize("env", [{}, {"EARTHDATA_TOKEN": "expired"}])
def test_the_login_page_is_never_saved_as_the_file(front_end, env, earthdata, tmp_path):
    status, said = run(front_end, tmp_path, "run", f"{ARCHIVE}/data/a.xyz", **env)
    assert (status, "needs an Earthdata Login" in said) == (1, True), said
    assert earthdata.login.log
    assert not list(tmp_path.rglob("*.xyz"))


@FRONT_ENDS
def test_headers_reach_another_origin_only_if_it_is_trusted(front_end, tmp_path):
    def answer(request):
        return part_of(request, b"0 0 7\n") if request.headers["x-key"] and ".xyz" in request.path else (403, [], b"")

    with serving(answer) as files:
        (tmp_path / "a.datalist").write_text(f"{files.url}/a.xyz\n")
        status, said = run(front_end, tmp_path, "convert", "a.datalist", "-o", "a.csv", "-H", "X-Key: SECRET")
        assert (status, f"--trust-origins {files.url}" in said, sent(files, "x-key")) == (1, True, set()), said
        assert heights(front_end, tmp_path, "a.datalist", "-H", "X-Key: SECRET", "--trust-origins", files.url) == [7]
