"""Statistics of vector layers, beside GeoPandas' overlay and geodesic measures."""

import http.server
import json
import threading

import geopandas
import numpy as np
import pyproj
import pytest
import shapely
from test_vectors import read_back
from vector_support import CRS, SIDE, SOUTH, STORES, WEST, layer, stars

STATS = "count,min,max,range,median,mean,sum,std,data_area,density,unique"
GEOD = pyproj.Geod(ellps="WGS84")


def sizes(shapes):
    """True square metres, metres or numbers of points."""
    step = 0.001 if shapes.crs.is_geographic else 100
    short = shapes.segmentize(step)
    equal_area = short.to_crs("+proj=laea +lon_0=-123 +lat_0=44 +datum=WGS84")
    measures = [shapes.count_coordinates(), short.to_crs(4326).map(GEOD.geometry_length), equal_area.area]
    return np.choose(shapely.get_dimensions(shapes), [own.to_numpy(float) for own in measures])


def expected(features, zones, column, ratio=False):
    features = features.assign(whole=sizes(features.geometry)).dropna(subset=column)
    pieces = features.overlay(zones[["geometry"]].assign(zone=range(len(zones))), keep_geom_type=True)
    pieces["part"] = sizes(pieces.geometry)
    for zone, area in enumerate(sizes(zones.geometry)):
        own = pieces[pieces.zone == zone]
        x, weights = own[column].to_numpy(), (own.part / (own.whole if ratio else 1)).to_numpy()
        want = {"count": len(x), "density": 1e6 * len(x) / area, "unique": sorted(set(x))}
        want["data_area"] = own.part[shapely.get_dimensions(own.geometry) == 2].sum()
        if len(x):
            mean = np.average(x, weights=weights)
            want |= {"min": x.min(), "max": x.max(), "range": np.ptp(x), "median": np.median(x), "mean": mean}
            want |= {"sum": weights @ x, "std": np.average((x - mean) ** 2, weights=weights) ** 0.5}
        yield want


def measured(swathe, tmp_path, *words):
    swathe("zonal", *words, "-o", "out.jsonl", "--overwrite")
    return [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]


def compare(swathe, tmp_path, features, zones, name, ratio=False, within=2e-6):
    zones.to_file(tmp_path / "zones.fgb", SPATIAL_INDEX="NO")
    words = ["--columns", "cover,RANK", "--stats", STATS, "--weighting", "ratio" if ratio else "area"]
    got = measured(swathe, tmp_path, "zones.fgb", "--source", name, *words)
    assert sum(row["cover_count"] for row in got) > len(zones)
    for column in ("cover", "RANK"):
        for row, want in zip(got, expected(features, zones, column.lower(), ratio), strict=True):
            for stat in STATS.split(","):
                scale = abs(want.get("sum", 0) / (want.get("mean") or 1)) if stat == "sum" else 1
                near = pytest.approx(want[stat], within, within * scale) if stat in want else None
                assert row[f"{column}_{stat}"] == near, stat


def seeded_zones(random):
    """Small ones, some with many vertices, and one that is far from every feature."""
    shapes = [*stars(random, 20, 60), *stars(random, 3, 400, 150), shapely.Point(WEST, SOUTH - 900).buffer(50)]
    return geopandas.GeoDataFrame(geometry=shapes, crs=CRS)


@pytest.mark.parametrize("name", STORES)
def test_polygons_in_every_store(swathe, tmp_path, name):
    random = np.random.default_rng(1)
    features, zones = layer(random, stars(random, 900, 30)), seeded_zones(random)
    STORES[name](features, tmp_path / name)
    if name in ("bare.parquet", "plain.kmz"):
        features, zones = features.to_crs(4326), zones.to_crs(4326)
    # So few zones touch little of the layer, which is then read through its index.
    compare(swathe, tmp_path, features, zones if name == "indexed.gpkg" else zones[:6], name)


@pytest.mark.parametrize(("crs", "scale"), [(4326, 1), (4326, 60), (3857, 1), (3857, 60), (2227, 1)])
def test_true_areas_and_ratios(swathe, tmp_path, crs, scale):
    random = np.random.default_rng(2)
    features, zones = layer(random, stars(random, 150, 70)), seeded_zones(random)[:21]
    for frame in (features, zones):
        frame.geometry = frame.scale(scale, scale, origin=(WEST, SOUTH))
        frame.to_crs(crs, inplace=True)
    features.to_file(tmp_path / "layer.gpkg")
    for ratio in (False, True):
        compare(swathe, tmp_path, features, zones, "layer.gpkg", ratio, 1e-5)


@pytest.mark.parametrize("kind", ["points", "multipoints", "lines"])
@pytest.mark.parametrize("ratio", [False, True])
def test_points_and_lines(swathe, tmp_path, kind, ratio):
    random = np.random.default_rng(3)
    walks = random.uniform(0, SIDE, (900, 1, 2)) + [WEST, SOUTH] + random.normal(0, 30, (900, 4, 2)).cumsum(1)
    make = {"points": lambda: shapely.points(walks[:, 0]), "multipoints": lambda: shapely.multipoints(walks)}
    features = layer(random, make.get(kind, lambda: shapely.linestrings(walks))())
    features.to_parquet(tmp_path / "layer.parquet")
    compare(swathe, tmp_path, features, seeded_zones(random), "layer.parquet", ratio)


def test_areas_in_another_crs_with_a_filter(swathe, tmp_path):
    random = np.random.default_rng(4)
    features, zones = layer(random, stars(random, 500, 30)), seeded_zones(random)[:20]
    features.to_file(tmp_path / "layer.gpkg")
    zones.to_crs(4326).to_file(tmp_path / "zones.geojson")
    words = ["--source", "layer.gpkg", "--columns", "cover", "--stats", "data_area", "--where", "rank > 2"]
    got = [row["cover_data_area"] for row in measured(swathe, tmp_path, "zones.geojson", *words)]
    assert got == pytest.approx(
        [own["data_area"] for own in expected(features.query("rank > 2"), zones, "cover")], 1e-3
    )


@pytest.mark.parametrize("ending", ["gpkg", "fgb", "geoparquet"])
def test_a_table_has_its_areas(swathe, tmp_path, ending):
    random = np.random.default_rng(5)
    zones = layer(random, np.concatenate([stars(random, 1, 300, 900), stars(random, 1500, 20), [None]]))
    zones.assign(fid=True).to_file(tmp_path / "zones.geojson")
    layer(random, stars(random, 50, 100)).to_file(tmp_path / "layer.fgb")
    words = ["zones.geojson", "--source", "layer.fgb", "--columns", "cover", "--keep", "name,rank,cover,fid"]
    swathe("zonal", *words, "-o", f"out.{ending}")
    got, want = read_back(tmp_path / f"out.{ending}"), measured(swathe, tmp_path, *words)
    assert got.crs.to_epsg() == 32610 and got.geometry.iloc[-1] is None
    assert shapely.equals_exact(got.normalize()[:-1], zones.normalize()[:-1], 1e-6).all()
    got = got.rename(columns={"fid_2": "fid"})[list(want[0])]
    assert got.astype(object).where(got.notna(), None).to_dict("records") == want
    assert got["rank"].dtype == "int64" and got["fid"].dtype == "bool"


class RangeHandler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        whole = (self.server.folder / self.path[1:]).read_bytes()
        first, last = (int(end or len(whole)) for end in self.headers["range"].removeprefix("bytes=").split("-"))
        body = whole[first : last + 1]
        self.server.sent += len(body)
        self.send_response(206)
        self.send_header("content-range", f"bytes {first}-{first + len(body) - 1}/{len(whole)}")
        self.send_header("content-length", len(body))
        self.end_headers()
        self.wfile.write(body)


@pytest.mark.parametrize("name", ["indexed.gpkg", "indexed.fgb", "boxes.parquet"])
def test_an_items_layer_is_read_only_near_the_areas(swathe, tmp_path, name):
    random = np.random.default_rng(6)
    features = layer(random, stars(random, 6000, 9, 60))
    STORES[name](features, tmp_path / name)
    zones = geopandas.GeoDataFrame(geometry=stars(random, 1, 25), crs=CRS)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), RangeHandler) as server:
        server.folder, server.sent = tmp_path, 0
        threading.Thread(target=server.serve_forever, daemon=True).start()
        item = {"type": "Feature", "assets": {"data": {"href": f"http://127.0.0.1:{server.server_port}/{name}"}}}
        (tmp_path / "item.json").write_text(json.dumps(item))
        compare(swathe, tmp_path, features, zones, "item.json")
        server.shutdown()
    assert server.sent < (tmp_path / name).stat().st_size / 5


def test_a_plan_gives_the_same_table(swathe, tmp_path):
    random = np.random.default_rng(7)
    layer(random, stars(random, 200, 60)).to_file(tmp_path / "layer.gpkg")
    seeded_zones(random).to_file(tmp_path / "zones.gpkg")
    words = ["zonal", "zones.gpkg", "--source", "layer.gpkg", "--stats", "count,density", "--where", "rank > 0"]
    swathe(*words, "-o", "parts.csv", "--plan", "plan.json", "--pairs", 12)
    for task in range(2):
        swathe("run", "plan.json", "--task", task)
    swathe("merge", "plan.json")
    assert (tmp_path / "parts.csv").read_bytes() == swathe(*words)
