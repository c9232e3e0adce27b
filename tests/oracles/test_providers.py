"""Fetchez's best-known command lines, as written, against stand-ins for the providers on loopback."""

import functools
import hashlib
import http.server
import json
import os
import subprocess
import threading
import zipfile
from pathlib import Path

import numpy as np
import pytest
import rasterio
from conftest import ROOT

BUCKET = "copernicus-dem-30m.s3.amazonaws.com"
HOSTS = [BUCKET, "charts.noaa.gov", "www.charts.noaa.gov", "nominatim.openstreetmap.org"]
# Each tile's western edge, which is also its height. Denver's box meets the first two.
TILES = {f"Copernicus_DSM_COG_10_N39_00_W{-west}_00_DEM": west for west in (-106, -105, -104)}
CELLS = ["US5OR01M", "US5OR02M"]


def publish(served):
    def at(path):
        (served / path).parent.mkdir(parents=True, exist_ok=True)
        return served / path

    at("nominatim.openstreetmap.org/search").write_text(json.dumps([{"lat": "39.7392364", "lon": "-104.984862"}]))
    at(f"{BUCKET}/tileList.txt").write_text("\r\n".join(TILES))
    for name, west in TILES.items():
        place = {"crs": "EPSG:4326", "transform": rasterio.Affine(0.125, 0, west, 0, -0.125, 40)}
        with rasterio.open(at(f"{BUCKET}/{name}/{name}.tif"), "w", "GTiff", 8, 8, 1, dtype="float32", **place) as tile:
            tile.write(np.full((1, 8, 8), west, "float32"))
    records = ""
    for cell in CELLS:
        with zipfile.ZipFile(at(f"www.charts.noaa.gov/ENCs/{cell}.zip"), "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(f"ENC_ROOT/{cell}/{cell}.000", cell)
            # Every real archive has these, under the same names.
            archive.writestr("ENC_ROOT/CATALOG.031", f"catalogue of {cell}")
            archive.writestr("ENC_ROOT/README.TXT", "the same in all")
        ring = "<Polygon><LinearRing><posList>44 -125 44 -124 45 -124 44 -125</posList></LinearRing></Polygon>"
        link = f"<distributionInfo><URL>https://www.charts.noaa.gov/ENCs/{cell}.zip</URL></distributionInfo>"
        records += f"<has><title>{cell}</title>{ring}{link}</has>"
    at("charts.noaa.gov/ENCs/ENCProdCat_19115.xml").write_text(f"<DS_Series>{records}</DS_Series>")


@pytest.fixture
def shell(tmp_path):
    """Runs a line in the test's folder, and gives the lines of its stdout."""
    publish(tmp_path / "served")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        address = f"http://127.0.0.1:{server.server_port}"
        mirrors = {f"https://{host}": f"{address}/{host}" for host in HOSTS}
        (tmp_path / ".swathe").mkdir()
        (tmp_path / ".swathe/mirrors.yaml").write_text(json.dumps({"swathe": 1, "mirrors": mirrors}))
        build = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
        path = [build / "debug", Path(os.environ["GDAL_PYTHON"]).parent, os.environ["PATH"]]
        environment = {"PATH": os.pathsep.join(map(str, path)), "HOME": tmp_path, "SWATHE_OFFLINE": "1"}
        # The server is no proxy, so not even a fault in the mirrors lets a request leave this machine.
        environment |= {"ALL_PROXY": address, "NO_PROXY": "127.0.0.1"}
        yield lambda line: subprocess.check_output(line, shell=True, cwd=tmp_path, env=environment, text=True).split()
        server.shutdown()


def assert_hashed(entries, count):
    assert len(entries) == count
    for entry in entries:
        content = Path(entry["dst_fn"]).read_bytes()
        assert (entry["sha256_hash"], entry["local_size"]) == (hashlib.sha256(content).hexdigest(), len(content))
        assert entry["status"] == 0 and entry["mime_type"]


def test_charts_are_unzipped_and_piped(shell):
    paths = [Path(line) for line in shell("swathe run charts --hook unzip --hook pipe")]
    assert all(path.is_absolute() and path.is_file() for path in paths)
    assert [path.read_text() for path in paths if path.suffix == ".000"] == CELLS


@pytest.mark.parametrize(("region", "wests"), [("loc:denver", [-106, -105]), ("-105/-104/39/40", [-105])])
def test_the_tiles_of_a_region_are_piped(shell, region, wests):
    assert [TILES[Path(line).stem] for line in shell(f"swathe run -R {region} copernicus --pipe")] == wests


def test_gdal_builds_a_mosaic_of_what_is_piped(shell, tmp_path):
    shell("gdalbuildvrt out.vrt $(swathe run -R loc:denver copernicus --pipe)")
    with rasterio.open(tmp_path / "out.vrt") as mosaic:
        assert tuple(mosaic.bounds) == (-106, 39, -104, 40)
        assert mosaic.read(1)[0].tolist() == [-106] * 8 + [-105] * 8


def test_tiles_are_hashed_and_audited(shell, tmp_path):
    shell("swathe run copernicus --hook checksum:algo=sha256 --hook enrich --hook audit:file=log.json")
    assert_hashed(json.loads((tmp_path / "log.json").read_text()), len(TILES))


@pytest.mark.parametrize("preset", ["--hook audit-full", "--hook --audit-full", "--audit-full"])
def test_charts_are_audited_in_full(shell, tmp_path, preset):
    shell(f"swathe run charts {preset}")
    assert_hashed(json.loads((tmp_path / "audit.json").read_text()), len(CELLS))
