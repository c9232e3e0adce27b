"""`convert --tile` and `check`, against laspy, pyproj and arithmetic."""

import csv
import json
import struct
import subprocess
from html.parser import HTMLParser

import laspy
import numpy as np
import pyarrow.parquet
import pyproj
import pytest
from conftest import BINARY

EAST, NORTH = 500_000, 4_000_000


def write(path, x, y, epsg=32610, origin=(EAST, NORTH)):
    """Every fourth point is a second return and ground. `gps_time` numbers the points."""
    header = laspy.LasHeader(point_format=6, version="1.4")
    header.scales, header.offsets = [0.01 if epsg != 4326 else 1e-7] * 2 + [0.01], [*origin, 0]
    header.add_crs(pyproj.CRS(epsg))
    las, number = laspy.LasData(header), np.arange(len(x))
    las.x, las.y, las.z, las.gps_time = origin[0] + x, origin[1] + y, number % 7, number
    las.return_number = las.classification = 1 + (number % 4 == 3)
    las.number_of_returns = np.full(len(x), 2)
    path.parent.mkdir(exist_ok=True)
    las.write(path)
    return laspy.read(path)


def square(west=0, south=0, side=64, step=0.5):
    along = np.arange(step / 2, side, step)
    x, y = np.meshgrid(west + along, south + along)
    return x.ravel(), y.ravel()


@pytest.fixture
def attempt(tmp_path):
    return lambda *words: subprocess.run([BINARY, *map(str, words)], cwd=tmp_path, capture_output=True, text=True)


@pytest.fixture
def check(swathe, tmp_path):
    def run():
        swathe("check", "in", "-o", "report.json", "--overwrite")
        return json.loads((tmp_path / "report.json").read_text())

    return run


def kinds(report):
    return sorted((finding["kind"], finding["file"] or "") for finding in report["findings"])


@pytest.mark.parametrize("ending", ["las", "laz", "copc.laz", "csv", "parquet"])
def test_tiles_hold_each_point_once(swathe, tmp_path, ending):
    x, y = np.random.default_rng(1).integers(-60, 61, (2, 120_000)) / 4
    source = write(tmp_path / "a.las", x, y, origin=(0, 0))
    summary = json.loads(swathe("convert", "a.las", "--tile", 10, "-o", "out/{x}/{y}." + ending, "--json"))
    corners = {(west, south) for west in range(-20, 20, 10) for south in range(-20, 20, 10)}
    assert sorted(summary["outputs"]) == sorted(f"out/{west}/{south}.{ending}" for west, south in corners)
    for west, south in corners:
        rows = np.flatnonzero((x // 10 * 10 == west) & (y // 10 * 10 == south))
        path = tmp_path / f"out/{west}/{south}.{ending}"
        if ending == "csv":
            assert [float(row["gps_time"]) for row in csv.DictReader(path.open())] == list(rows)
        elif ending == "parquet":
            assert pyarrow.parquet.read_table(path)["gps_time"].to_pylist() == list(rows)
        else:
            tile = laspy.read(path)
            order = np.argsort(tile.gps_time) if ending == "copc.laz" else slice(None)
            assert tile.points.array[order].tobytes() == source.points.array[rows].tobytes()
            assert tile.header.parse_crs().to_epsg() == 32610
            assert list(tile.header.maxs[:2]) == [x[rows].max(), y[rows].max()]


def test_tiles_keep_text_and_decimal_edges(swathe, tmp_path):
    (tmp_path / "a.csv").write_text("x,y,z,name\n0.3,0,1,oak\n0.29,0,2,elm\n0.35,0,3,ash\n")
    swathe("convert", "a.csv", "--tile", 0.1, "-o", "{x}_{y}.parquet", "--ignore-failures")
    names = {path.stem: pyarrow.parquet.read_table(path)["name"].to_pylist() for path in tmp_path.glob("*.parquet")}
    assert names == {"0.2_0.0": ["elm"], "0.3_0.0": ["oak", "ash"]}


def test_a_refusal_comes_before_any_tile(attempt, tmp_path):
    write(tmp_path / "1_1.las", *square(side=20, step=0.08), origin=(0, 0))
    (tmp_path / "old_1_1.las").write_text("old")
    (tmp_path / "pairs.xyz").write_text("1 11 0\n11 1 0\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for words, phrase in [
        ("1_1.las --tile 1 -o old_{x}_{y}.las", "already exists"),
        ("1_1.las --tile 1 -o {x}_{y}.las --overwrite", "also an input"),
        ("1_1.las --tile 0.01 -o out/{x}_{y}.las", "50,000 tiles"),
        ("1_1.las --tile 1e-300 -o out/{x}_{y}.las", "too small"),
        ("1_1.las --tile 0 -o out/{x}_{y}.las", "above zero"),
        ("1_1.las --tile 10 -o out/{x}.las", "{x} and {y}"),
        ("1_1.las -o {x}_{y}.las", "their size"),
        ("pairs.xyz --tile 1 -o out/{x}{y}.xyz", "two tiles"),
    ]:
        done = attempt("convert", *words.split())
        assert done.returncode != 0 and phrase in done.stderr, done.stderr
        assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    assert attempt("convert", "1_1.las", "--tile", 1, "-o", "old_{x}_{y}.las", "--overwrite").returncode == 0
    assert len(laspy.read(tmp_path / "old_1_1.las").points) > 100


def test_a_sound_delivery_has_no_findings(check, tmp_path):
    x, y = square(side=100)
    # The two meet along a diagonal, so their bounding boxes are nearly one.
    halves = [write(tmp_path / f"in/{name}.laz", x[part], y[part]) for name, part in [("a", x > y), ("b", x <= y)]]
    report = check()
    assert (report["version"], report["findings"], report["summary"]["count"]) == (1, [], 40_000)
    for file, las in zip(report["files"], halves, strict=True):
        counts = {"1": int((las.classification == 1).sum()), "2": int((las.classification == 2).sum())}
        assert (file["classes"], file["returns"], file["epsg"], file["status"]) == (counts, counts, 32610, "ok")
        assert [file["density"], file["firstReturnDensity"]] == pytest.approx([4, 3], rel=0.03)


def test_density_is_in_square_metres(check, tmp_path):
    x, y = square(side=200, step=1)
    write(tmp_path / "in/degrees.laz", x / 55_800, y / 111_412, 4326, (10, 60))
    write(tmp_path / "in/feet.laz", x / 0.3048, y / 0.3048, 2992)
    write(tmp_path / "in/stray.laz", np.append(x, 1e6), np.append(y, 1e6))
    assert [file["density"] for file in check()["files"]] == pytest.approx([1, 1, 1], rel=0.02)


def test_voids_and_overlaps_are_measured(check, tmp_path):
    for column, row in np.ndindex(3, 3):
        x, y = square(64 * column, 64 * row)
        kept = (np.abs(x - 20) > 10) | (np.abs(y - 20) > 6)
        if (column, row) != (1, 1):
            write(tmp_path / f"in/{column}{row}.laz", x[kept], y[kept])
    write(tmp_path / "in/extra.laz", *square(182, 0))
    report = check()
    assert kinds(report) == [("overlap", "in/20.laz"), ("overlap", "in/extra.laz"), ("void", ""), ("void", "in/00.laz")]
    assert report["files"][0]["largestVoids"] == [
        {"area": 20 * 12, "bounds": [EAST + 10, EAST + 30, NORTH + 14, NORTH + 26]}
    ]
    assert any("4,096 m² between files" in finding["message"] for finding in report["findings"])
    assert [(pair["files"], pair["area"]) for pair in report["overlaps"]] == [
        (["in/20.laz", "in/extra.laz"], 9.5 * 63.5)
    ]


def test_faults_are_findings(attempt, tmp_path):
    for place, name in enumerate(["cut", "good", "narrow", "returns", "wide", "zone"]):
        write(tmp_path / f"in/{name}.las", *square(64 * place), 32611 if name == "zone" else 32610)
    write(tmp_path / "in/sparse.las", *square(-64, step=2))
    for name, at, value in [("wide", 179, EAST + 1e4), ("narrow", 179, EAST + 150), ("returns", 255, 0)]:
        with (tmp_path / f"in/{name}.las").open("r+b") as file:
            file.seek(at)
            file.write(struct.pack("<d", value))
    (tmp_path / "in/cut.las").write_bytes((tmp_path / "in/cut.las").read_bytes()[:-5000])
    assert attempt("check", "in", "-o", "report.json").returncode == 1
    assert kinds(json.loads((tmp_path / "report.json").read_text())) == [
        ("crs", "in/zone.las"),
        ("density", "in/sparse.las"),
        ("header", "in/returns.las"),
        ("header", "in/wide.las"),
        ("reader", "in/narrow.las"),
        ("unreadable", "in/cut.las"),
    ]
    alone = attempt("check", "in/cut.las", "--ignore-failures")
    assert alone.returncode == 0 and "error: cut.las: cannot be read" in alone.stdout


def test_the_index_is_in_longitude_and_latitude(swathe, tmp_path):
    write(tmp_path / "in/a.laz", *square())
    swathe("check", "in", "-o", "index.geojson")
    [feature] = json.loads((tmp_path / "index.geojson").read_text())["features"]
    corner = pyproj.Transformer.from_crs(32610, 4326, always_xy=True).transform(EAST + 0.25, NORTH + 0.25)
    assert feature["geometry"]["coordinates"][0][0] == pytest.approx(corner, abs=1e-7)
    assert feature["properties"]["count"] == 128 * 128


def test_the_page_stands_alone_and_keeps_names_as_text(swathe, tmp_path):
    name, tags, texts = '<b title="x">R&amp;D.laz', [], []
    for file in [name, "1.laz"]:
        write(tmp_path / "in" / file, *square())
    swathe("check", "in", "-o", "report.html")
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, pairs: tags.append((tag, dict(pairs))), texts.append
    parser.feed((tmp_path / "report.html").read_text())
    assert name in texts and not {"b", "script", "link"} & {tag for tag, _ in tags}
    links = [attributes[key] for _, attributes in tags for key in ("href", "src") if key in attributes]
    assert len(links) == 2 and all(link.startswith("data:image/png") for link in links)
