"""Metrics of cells and plots beside NumPy, GEOS and PROJ."""

import csv
import io
import json

import laspy
import numpy as np
import pyproj
import pytest
import rasterio
import shapely

FOOT, WEST, SOUTH, SIDE = 0.3048, 1_000_000, 800_000, 200
STATISTICS = {
    "min": np.min,
    "max": np.max,
    "mean": np.mean,
    "std": np.std,
    "count": len,
    "median": np.median,
    "p2.5": lambda values: np.percentile(values, 2.5),
    "p95": lambda values: np.percentile(values, 95),
}


@pytest.fixture
def forest(tmp_path):
    """Points in feet, in two files of `tiles`, over ground that is a plane. No point is on a multiple of 20."""
    random, count = np.random.default_rng(1), 20_000
    x, y = (origin + random.integers(0, SIDE * 10, count) / 10 + 0.05 for origin in (WEST, SOUTH))
    ground = np.arange(count) < 5000
    x[:4], y[:4] = WEST + np.array([0.01, 0.01, 199.99, 199.99]), SOUTH + np.array([0.01, 199.99, 0.01, 199.99])
    height = np.where(ground, 0, random.integers(0, 300, count) / 10)
    columns = {
        "x": x,
        "y": y,
        "z": 500 + 0.1 * (x - WEST) + height,
        "classification": np.where(ground, 2, 5),
        "return_number": random.integers(1, 4, count),
        "intensity": random.integers(0, 60_000, count),
    }
    (tmp_path / "tiles").mkdir()
    for number, rows in enumerate(np.array_split(random.permutation(count), 2)):
        header = laspy.LasHeader(point_format=6, version="1.4")
        header.scales, header.offsets = [0.001] * 3, [WEST + number, SOUTH, number]
        header.add_crs(pyproj.CRS(2992))
        cloud = laspy.LasData(header)
        for name, values in columns.items():
            setattr(cloud, name, values[rows])
        cloud.write(tmp_path / f"tiles/{number}.las")
    return {**columns, "height": height}


def expected(forest, column, inside, square_metres):
    first = forest["height"][inside & (forest["return_number"] == 1)]
    own = [inside.sum() / square_metres, np.mean(first * FOOT > 2)]
    return [statistic(forest[column][inside]) for statistic in STATISTICS.values()] + own


NAMES = ",".join([*STATISTICS, "density", "cover"])
CHOICES = [("z", []), ("height", ["--normalize"]), ("intensity", ["--value", "intensity"])]
# Heights at the survey's edge are extrapolated.
SLACK = {"z": 0, "height": 0.02, "intensity": 0}


@pytest.mark.parametrize(("column", "flags"), CHOICES)
def test_cells(swathe, tmp_path, forest, column, flags):
    swathe("grid", "tiles", "--inc", 20, "--mode", NAMES, *flags, "-o", "out.tif")
    with rasterio.open(tmp_path / "out.tif") as file:
        bands = file.read()
        assert (",".join(file.descriptions), file.shape) == (NAMES, (10, 10))
    rows, columns = (SOUTH + SIDE - forest["y"]) // 20, (forest["x"] - WEST) // 20
    for row, col in np.ndindex(10, 10):
        want = expected(forest, column, (rows == row) & (columns == col), (20 * FOOT) ** 2)
        assert bands[:, row, col] == pytest.approx(want, rel=1e-6, abs=SLACK[column])


@pytest.mark.parametrize(("column", "flags"), CHOICES)
def test_plots(swathe, tmp_path, forest, column, flags):
    survey = shapely.box(WEST, SOUTH, WEST + SIDE, SOUTH + SIDE)

    def check(areas, masks, shapes, tolerance):
        table = swathe("zonal", *areas, "--source", "tiles", "--stats", NAMES, *flags).decode()
        prefix = "z" if column == "height" else column
        for row, inside, (shape, area) in zip(csv.DictReader(io.StringIO(table)), masks, shapes, strict=True):
            got = [float(row[f"{prefix}_{name}"]) for name in NAMES.split(",")]
            want = expected(forest, column, inside, area * (shape & survey).area / shape.area)
            if not survey.contains(shape):
                # The part that the survey covers is estimated from the points.
                assert got.pop(-2) == pytest.approx(want.pop(-2), rel=0.05)
            assert got == pytest.approx(want, rel=tolerance, abs=SLACK[column])

    centres = [(WEST + 60, SOUTH + 70), (WEST + 90, SOUTH + 80), (WEST + 195, SOUTH + 3)]
    to_degrees = pyproj.Transformer.from_crs(2992, 4269, always_xy=True).transform
    (tmp_path / "plots.csv").write_text("lon,lat\n" + "".join("{},{}\n".format(*to_degrees(*at)) for at in centres))
    masks = [np.hypot(forest["x"] - x, forest["y"] - y) * FOOT <= 11.3 for x, y in centres]
    circles = [(shapely.Point(at).buffer(11.3 / FOOT), np.pi * 11.3**2) for at in centres]
    check(["plots.csv", "--radius", 11.3, "--aoi-srs", "EPSG:4269"], masks, circles, 1e-9)

    rings = [shapely.Point(at).buffer(50, 5) - shapely.Point(at).buffer(17, 2) for at in centres]
    in_degrees = [shapely.transform(ring, to_degrees, interleaved=False).__geo_interface__ for ring in rings]
    (tmp_path / "plots.json").write_text(json.dumps(in_degrees))
    masks = [shapely.contains_xy(ring, forest["x"], forest["y"]) for ring in rings]
    check(["plots.json", "--aoi-srs", "EPSG:4269"], masks, [(ring, ring.area * FOOT**2) for ring in rings], 1e-7)


@pytest.mark.parametrize(("crs", "inc"), [(4269, 0.0002), (3857, 20)])
def test_density_is_per_square_metre_of_ground(swathe, tmp_path, forest, crs, inc):
    swathe("grid", "tiles", "--crs", f"EPSG:{crs}", "--inc", inc, "--mode", "count,density", "-o", "out.tif")
    with rasterio.open(tmp_path / "out.tif") as file:
        (count, density), cell = file.read()[:, 1, 1], shapely.box(*file.window_bounds(((1, 2), (1, 2))))
    to_degrees = pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform
    area = pyproj.Geod(ellps="WGS84").geometry_area_perimeter(shapely.transform(cell, to_degrees, interleaved=False))[0]
    assert count > 0
    assert density == pytest.approx(count / abs(area), rel=1e-4)
