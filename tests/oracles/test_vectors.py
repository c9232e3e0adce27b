"""Vector formats and Parquet: we read what GDAL, GeoPandas and Arrow write, and they read what we write."""

import decimal
import json
import os
import sqlite3
import subprocess

import geopandas
import numpy as np
import pandas
import pyarrow.parquet
import pyproj
import pytest
import rasterio
import shapely
from test_dems import gdal
from vector_support import CRS, SIDE, SOUTH, STORES, WEST, layer, rows, stars

WRITTEN = ["gpkg", "fgb", "parquet"]
CELL = 10


@pytest.fixture
def dem(tmp_path):
    """Hills under all the layers, in more than one patch of cells."""
    y, x = np.mgrid[:300, :300]
    z = (20 * np.sin(x / 17) * np.cos(y / 23) + x / 9).astype("float32")
    place = rasterio.Affine(CELL, 0, WEST - 500, 0, -CELL, SOUTH + 2500)
    with rasterio.open(tmp_path / "dem.tif", "w", "GTiff", 300, 300, 1, CRS, place, "float32") as file:
        file.write(z, 1)


def read_back(path):
    if path.suffix == ".gpkg":
        with sqlite3.connect(path) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        subprocess.check_call([os.environ["GDAL_PYTHON"], "-m", "osgeo_utils.samples.validate_gpkg", path])
    return geopandas.read_parquet(path) if "parquet" in path.suffix else geopandas.read_file(path)


def points_of(swathe, tmp_path, *words):
    swathe("convert", *words, "-o", "points.parquet", "--overwrite")
    return pyarrow.parquet.read_table(tmp_path / "points.parquet").to_pandas()


@pytest.mark.parametrize("name", STORES)
def test_zones_have_their_shapes_and_attributes(swathe, tmp_path, dem, name):
    random = np.random.default_rng(1)
    # The first is too long for one page of SQLite.
    zones = layer(random, np.concatenate([stars(random, 1, 100, 2000), stars(random, 60, 60)]))
    STORES[name](zones, tmp_path / name)
    chosen = "rank BETWEEN -1 AND 6 AND NOT cover < 30 OR name LIKE '%''0_'"
    words = ["--source", "dem.tif", "--stats", "count", "--label", "name", "--aoi-where", chosen]
    got = {row["label"]: float(row["band_1_count"]) for row in rows(swathe("zonal", name, *words))}
    want = zones[zones["rank"].between(-1, 6) & (zones.cover >= 30) | (zones.index == 0)]
    assert got == pytest.approx(dict(zip(want.name, want.area / CELL**2, strict=True)), 1e-5)


@pytest.mark.parametrize("name", [name for name in STORES if name not in ("bare.parquet", "plain.kmz")])
@pytest.mark.parametrize("height", ["geometry", "attribute"])
def test_points_in_a_region(swathe, tmp_path, name, height):
    random = np.random.default_rng(2)
    xyz = (random.uniform(0, SIDE, (3000, 3)) + [WEST, SOUTH, -1000]).round(3)
    sites = layer(random, shapely.points(xyz if height == "geometry" else xyz[:, :2]))
    STORES[name](sites if height == "geometry" else sites.assign(level=xyz[:, 2]), tmp_path / name)
    arguments = ["reader=vector"] * name.endswith(".zip") + ["z=level"] * (height == "attribute")
    region = f"{WEST + 100}/{WEST + 500}/{SOUTH + 900}/{SOUTH + 1500}"
    words = ["-R", region, "--where", "rank <> 2", *(f"--reader-args={own}" for own in arguments)]
    got = points_of(swathe, tmp_path, name, *words).sort_values("name")
    want = sites.assign(x=xyz[:, 0], y=xyz[:, 1], z=xyz[:, 2]).query("rank != 2")
    want = want.cx[WEST + 100 : WEST + 500, SOUTH + 900 : SOUTH + 1500].sort_values("name")
    assert set(got) - {"fid"} == {"x", "y", "z", "name", "cover", "rank"}
    assert len(got) > 100 and list(got.name) == list(want.name)
    for column in ["x", "y", "z", "cover", "rank"]:
        np.testing.assert_array_equal(got[column], want[column])


def test_a_layer_and_its_features_are_chosen_for_a_clip_and_a_region(swathe, tmp_path):
    random = np.random.default_rng(3)
    xy = random.uniform(0, SIDE, (2000, 2)) + [WEST, SOUTH]
    sites, zones = layer(random, shapely.points(xy)).assign(z=1.0), layer(random, stars(random, 9, 400))
    sites.to_file(tmp_path / "all.gpkg", layer="sites")
    zones.to_file(tmp_path / "all.gpkg", layer="two words")
    clip = ["--clip", "all.gpkg", "--clip-layer", "Two Words", "--clip-where", "rank IN (0, 1, 5, 8)"]
    got = points_of(swathe, tmp_path, "all.gpkg", "--layer", "sites", *clip)
    assert list(got.name) == list(sites[sites.within(zones[zones["rank"].isin([0, 1, 5, 8])].union_all())].name) != []
    region = ["-R", "all.gpkg", "--region-layer", "two words", "--region-where", "fid = 3"]
    got = points_of(swathe, tmp_path, "all.gpkg", "--layer", "sites", *region)
    assert list(got.name) == list(sites[sites.within(zones.envelope[2])].name) != []


def test_curved_types_with_straight_edges(swathe, tmp_path, dem):
    zones = layer(np.random.default_rng(4), stars(np.random.default_rng(4), 8, 90))
    zones.to_file(tmp_path / "zones.geojson")
    for name, axes in [("curved.gpkg", "XYZM"), ("curved.fgb", "XY")]:
        gdal(tmp_path, "ogr2ogr", name, "zones.geojson", "-nlt", "MULTISURFACE", "-dim", axes)
        got = rows(swathe("zonal", name, "--source", "dem.tif", "--stats", "count"))
        assert sorted(float(row["band_1_count"]) for row in got) == pytest.approx(sorted(zones.area / CELL**2))


ENCODINGS = {"x": "BYTE_STREAM_SPLIT", "id": "DELTA_BINARY_PACKED", "note": "DELTA_BYTE_ARRAY"}


@pytest.mark.parametrize(
    "layout",
    [
        {"compression": "snappy", "row_group_size": 140_000},
        {"compression": "zstd", "data_page_version": "2.0", "use_dictionary": False, "column_encoding": ENCODINGS},
        {"compression": "gzip", "data_page_size": 7000, "write_statistics": False},
    ],
)
def test_a_plain_table_of_points_in_several_parts(swathe, tmp_path, layout):
    random, count = np.random.default_rng(5), 150_000
    columns = {
        "x": random.uniform(0, 9, count),
        "y": random.uniform(0, 9, count).astype("float32"),
        "z": random.integers(-90, 90, count, "int16"),
        "id": np.arange(count, dtype="uint32") + 4_000_000_000,
        "cover": pyarrow.array(random.random(count), mask=random.random(count) < 0.3),
        "note": pyarrow.array(random.choice(["sand", "récif", "0012"], count), mask=random.random(count) < 0.3),
    }
    pyarrow.parquet.write_table(table := pyarrow.table(columns), tmp_path / "in.parquet", **layout)
    got = points_of(swathe, tmp_path, "in.parquet")
    pandas.testing.assert_frame_equal(got[list(columns)], table.to_pandas(), check_dtype=False, check_exact=True)


@pytest.mark.parametrize("axis", "xyz")
def test_a_row_with_a_null_axis_is_left_out_of_a_table_whose_dictionaries_fill(swathe, tmp_path, axis):
    random, count = np.random.default_rng(6), 300_000
    table = pandas.DataFrame(random.uniform(0, 9, (count, 3)), columns=[*"xyz"]).assign(row=np.arange(count))
    table.loc[[140_000, 140_007], axis] = None
    table.to_parquet(tmp_path / "in.parquet", dictionary_pagesize_limit=50_000)
    got = points_of(swathe, tmp_path, "in.parquet")
    np.testing.assert_array_equal(got[table.columns], table.dropna())


def test_parquets_other_types(swathe, tmp_path):
    times = np.array(["1969-07-20T20:17:40.5", "2024-02-29T00:00:00"], "datetime64[ms]")
    columns = {
        "lon": [1.0, 2.0],
        "lat": [3.0, 4.0],
        "height": [decimal.Decimal("-12.25"), decimal.Decimal("0.10")],
        "day": times.astype("datetime64[D]"),
        "seen": pyarrow.array(times, pyarrow.timestamp("us", "UTC")),
        "wet": [True, False],
        "list": [[1], []],
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), tmp_path / "in.parquet")
    assert points_of(swathe, tmp_path, "in.parquet").to_dict("list") == {
        "x": [1, 2],
        "y": [3, 4],
        "z": [-12.25, 0.1],
        "day": ["1969-07-20", "2024-02-29"],
        "seen": ["1969-07-20T20:17:40.5Z", "2024-02-29T00:00:00Z"],
        "wet": [1, 0],
    }
    assert json.loads(swathe("info", "in.parquet", "--json"))["epsg"] == 4326


@pytest.mark.parametrize("ending", WRITTEN)
def test_contours_equal_those_in_geojson(swathe, tmp_path, dem, ending):
    for name in ("lines.geojson", f"lines.{ending}"):
        swathe("contours", "dem.tif", "--interval", 0.7, "--crs", CRS, "-o", name)
    got, want = read_back(tmp_path / f"lines.{ending}"), geopandas.read_file(tmp_path / "lines.geojson")
    assert got.crs.to_epsg() == 32610 and set(got.geom_type) == {"LineString"}
    got, want = (own[own.length > 1].assign(long=own.length).sort_values(["z", "long"]) for own in (got, want))
    assert list(got.z) == list(want.z) and len(got) > 300
    assert list(got.long) == pytest.approx(list(want.long), abs=0.5)
    assert list(got.total_bounds) == pytest.approx(list(want.total_bounds), abs=0.01)


@pytest.mark.parametrize("code", [4326, 4269, 2154, 2227, 3857, 3031, 5070, 2056, 3035, 28992, 31467])
def test_geoparquet_defines_its_crs(swathe, tmp_path, code):
    crs = pyproj.CRS(code)
    west, south, east, north = crs.area_of_use.bounds
    middle = ((west + east) / 2, (south + north) / 2)
    place = rasterio.Affine(1e-3, 0, middle[0], 0, -1e-3, middle[1])
    with rasterio.open(tmp_path / "dem.tif", "w", "GTiff", 2, 2, 1, f"EPSG:{4326}", place, "float32") as file:
        file.write(np.array([[0, 3], [0, 3]], "float32"), 1)
    swathe("contours", "dem.tif", "--interval", 2, "--crs", f"EPSG:{code}", "-o", "lines.parquet")
    stated = geopandas.read_parquet(tmp_path / "lines.parquet").crs
    forward = [pyproj.Transformer.from_crs(own.geodetic_crs, own, always_xy=True) for own in (stated, crs)]
    assert forward[0].transform(*middle) == pytest.approx(forward[1].transform(*middle), abs=1e-3)
    assert code == 4326 or stated.to_json_dict()["id"]["code"] == code


@pytest.mark.parametrize("ending", WRITTEN)
def test_a_tile_index_equals_that_in_geojson(swathe, tmp_path, points, ending):
    files = sorted(points.glob("*.la[sz]"), key=lambda path: path.stat().st_size)[4:10]
    for name in ("index.geojson", f"index.{ending}"):
        swathe("check", *files, "-o", name)
    got, want = read_back(tmp_path / f"index.{ending}"), json.loads((tmp_path / "index.geojson").read_text())
    for (_, row), feature in zip(got.iterrows(), want["features"], strict=True):
        assert row.geometry == (feature["geometry"] and shapely.geometry.shape(feature["geometry"]))
        for name, value in feature["properties"].items():
            own = json.loads(row[name]) if isinstance(value, list | dict) else row[name]
            assert pandas.isna(own) if value is None else own == value, name
