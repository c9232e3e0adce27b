"""Slopes, aspects, contours, differences and coloured relief, beside GDAL's and beside arithmetic."""

import json
import os
import subprocess

import numpy as np
import pytest
import rasterio
from pyproj import Geod, Transformer
from scipy.spatial import cKDTree
from test_dems import gdal, load, save, terrain

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
SQUARE = rasterio.Affine(2, 0, 5e5, 0, -2, 5e6)


@pytest.fixture
def dem(tmp_path):
    """It spans four patches, and has a hole across two of them and a level terrace."""
    z = terrain((300, 1100))
    z[240:270, 1000:1040], z[20:40, 20:40] = -9999, 1000.5
    save(tmp_path / "dem.tif", z, nodata=-9999, transform=SQUARE)
    return z


@pytest.mark.parametrize(("hook", "flags", "tolerance"), [("slope", [], 0.005), ("slope:percent=true", ["-p"], 0.01)])
def test_a_slope_equals_gdals(swathe, tmp_path, dem, hook, flags, tolerance):
    swathe("run", "dem.tif", "--hook", hook)
    gdal(tmp_path, "gdaldem", "slope", "-q", *flags, "dem.tif", "gdal.tif")
    ours, theirs = load(tmp_path / "dem_slope.tif"), load(tmp_path / "gdal.tif")
    assert np.abs(ours - theirs)[theirs != -9999].max() < tolerance
    assert np.array_equal(ours == -9999, dem == -9999)


def test_an_aspect_equals_gdals(swathe, tmp_path, dem):
    swathe("run", "dem.tif", "--hook", "aspect", "--hook", "slope:percent=true")
    gdal(tmp_path, "gdaldem", "aspect", "-q", "dem.tif", "gdal.tif")
    ours, theirs = load(tmp_path / "dem_aspect.tif"), load(tmp_path / "gdal.tif")
    # GDAL adds heights in float32, so its direction is less certain the gentler the slope.
    turned = np.radians(np.abs((ours - theirs + 180) % 360 - 180)) * load(tmp_path / "dem_slope.tif")
    assert turned[theirs != -9999].max() < 0.01
    assert (ours[21:39, 21:39] == -9999).all() and (theirs[21:39, 21:39] == -9999).all()
    assert 0 <= ours[ours != -9999].min() and ours.max() < 360


def lines_of(path):
    features = json.loads(path.read_text())["features"]
    return [(line["properties"]["z"], np.array(line["geometry"]["coordinates"])) for line in features]


def test_contours_have_gdals_vertices_however_the_dem_is_stored(swathe, tmp_path, dem):
    swathe("contours", "dem.tif", "--interval", 10, "--base", 2, "--crs", "EPSG:32610", "-o", "ours.geojson")
    gdal(tmp_path, *"gdal_contour -q -a z -i 10 -off 2 dem.tif gdal.geojson".split())
    ours, theirs = lines_of(tmp_path / "ours.geojson"), lines_of(tmp_path / "gdal.geojson")
    ours_xyz, theirs_xyz = (np.vstack([np.c_[xy, [z] * len(xy)] for z, xy in lines]) for lines in (ours, theirs))
    assert cKDTree(theirs_xyz).query(ours_xyz)[0].max() < 0.01
    # GDAL carries lines on for half a cell past the last centres.
    columns, rows = ~SQUARE @ theirs_xyz[:, :2].T
    is_inside = (
        (abs(columns - 550) < 549) & (abs(rows - 150) < 149) & ((abs(columns - 1020) > 22) | (abs(rows - 255) > 17))
    )
    assert cKDTree(ours_xyz).query(theirs_xyz[is_inside])[0].max() < 0.01
    # A line that is not a ring ends at the DEM's edge or at the hole, and never at the edge of a patch.
    columns, rows = ~SQUARE @ np.vstack([xy[[0, -1]] for _, xy in ours if (xy[0] != xy[-1]).any()]).T
    is_at_hole = (abs(columns - 1020) < 21) & (abs(rows - 255) < 16)
    assert ((abs(columns - 550) > 549.4) | (abs(rows - 150) > 149.4) | is_at_hole).all()

    save(tmp_path / "tiled.tif", dem, nodata=-9999, transform=SQUARE, tiled=True, blockxsize=48, blockysize=80)
    words = ["--interval", 10, "--base", 2, "--crs", "EPSG:32610", "--threads", 1, "--memory", "96M"]
    swathe("contours", "tiled.tif", *words, "-o", "tiled.geojson")
    assert (tmp_path / "tiled.geojson").read_bytes() == (tmp_path / "ours.geojson").read_bytes()

    swathe("contours", "dem.tif", "--interval", 10, "--base", 2, "-o", "degrees.geojson")
    longitudes, latitudes = np.vstack([xy for _, xy in lines_of(tmp_path / "degrees.geojson")]).T
    moved = Transformer.from_crs(4326, 32610, always_xy=True).transform(longitudes, latitudes)
    assert cKDTree(ours_xyz[:, :2]).query(np.column_stack(moved))[0].max() < 0.005


def save_plane(path, shape, transform, crs="EPSG:32610", rise=0, **profile):
    """One sloping plane in UTM, on any cells."""
    rows, columns = np.indices(shape) + 0.5
    x, y = Transformer.from_crs(crs, 32610, always_xy=True).transform(*transform @ (columns, rows))
    z = 100 + rise + 0.1 * (x - 5e5) + 0.05 * (y - 5e6)
    save(path, (z / profile.pop("metres", 1)).astype("float32"), transform=transform, crs=crs, **profile)


@pytest.mark.parametrize(
    "before",
    [
        {"shape": (250, 800), "transform": rasterio.Affine(3, 0, 5e5 - 7.3, 0, -3, 5e6 + 11.9)},
        {"shape": (1300, 4500), "transform": rasterio.Affine(0.5, 0, 5e5 - 1.5, 0, -0.5, 5e6 + 0.5), "tiled": True},
        {"shape": (400, 1200), "transform": rasterio.Affine(2, 0.1, 5e5 - 60, 0.1, 2, 5e6 - 740)},
        {"shape": (400, 900), "transform": rasterio.Affine(4e-5, 0, -123.001, 0, -2e-5, 45.1545), "crs": "EPSG:4326"},
    ],
    ids=["coarser", "finer", "rotated", "degrees"],
)
def test_a_plane_that_rose_by_two_metres_on_any_cells(swathe, tmp_path, before):
    save_plane(tmp_path / "after.tif", (300, 1100), SQUARE, rise=2)
    save_plane(tmp_path / "before.tif", metres=0.3048, **before)
    words = ["--reader-args-for", "before.tif", "z_unit=foot", "--json"]
    volumes = json.loads(swathe("diff", "after.tif", "before.tif", "-o", "change.tif", *words))["volumes"]
    np.testing.assert_allclose(load(tmp_path / "change.tif"), 2, atol=1e-3)
    area = 300 * 1100 * 4
    np.testing.assert_allclose(
        [volumes[key] for key in ("cut", "fill", "net", "area")], [0, 2 * area, 2 * area, area], 1e-4
    )


def test_a_difference_equals_that_from_gdals_bilinear_warp(swathe, tmp_path, dem):
    save(tmp_path / "before.tif", terrain((260, 800)), transform=rasterio.Affine(3, 0, 5e5 - 20.7, 0, -3, 5e6 + 40.2))
    volumes = json.loads(swathe("diff", "dem.tif", "before.tif", "-o", "change.tif", "--json"))["volumes"]
    gdal(tmp_path, *"gdalwarp -q -r bilinear -tr 2 2 -te 500000 4999400 502200 5000000 before.tif warped.tif".split())
    want = np.where(dem == -9999, 0, dem.astype(float) - load(tmp_path / "warped.tif"))
    np.testing.assert_allclose(load(tmp_path / "change.tif"), np.where(dem == -9999, -9999, want), atol=1e-3)
    np.testing.assert_allclose(
        [volumes["cut"], volumes["fill"]], [-4 * want[want < 0].sum(), 4 * want[want > 0].sum()], 1e-6
    )


def test_a_difference_is_of_the_region(swathe, tmp_path):
    for name, z in [("after.tif", 5), ("before.tif", 2)]:
        save(tmp_path / name, np.full((300, 1100), z, "float32"), transform=SQUARE)
    region = ["--region", "502000/502100/4999450/4999550"]
    verb = ["diff", "after.tif", "before.tif", "-o", "change.tif"]
    for command in [verb, ["run", "after.tif", "--hook", "diff:before=before.tif"]]:
        volumes = json.loads(swathe(*command, *region, "--json"))["volumes"]
        assert (volumes["fill"], volumes["area"]) == (30_000, 10_000)
    want = np.full((300, 1100), -9999)
    want[225:275, 1000:1050] = 3
    assert np.array_equal(load(tmp_path / "change.tif"), want)


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:4326", rasterio.Affine(0.01, 0, 10, 0, -0.01, 62)),
        ("EPSG:3857", rasterio.Affine(1e3, 0, 1e6, 0, -1e3, 8e6)),
    ],
)
def test_volumes_are_of_true_areas(swathe, tmp_path, crs, transform):
    for name, z in [("after.tif", 3), ("before.tif", 5)]:
        save(tmp_path / name, np.full((300, 200), z, "float32"), crs=crs, transform=transform)
    volumes = json.loads(swathe("diff", "after.tif", "before.tif", "-o", "volumes.csv", "--json"))["volumes"]
    columns = np.r_[np.arange(201), np.arange(201)[::-1]]
    outline = Transformer.from_crs(crs, 4326, always_xy=True).transform(
        *transform @ (columns, np.repeat([0, 300], 201))
    )
    area = abs(Geod(ellps="WGS84").polygon_area_perimeter(*outline)[0])
    np.testing.assert_allclose([volumes["cut"], volumes["net"], volumes["area"]], [2 * area, -2 * area, area], 1e-5)


def test_a_coloured_relief_equals_gdals(swathe, tmp_path, dem):
    (tmp_path / "ramp.txt").write_text(
        "# heights\n0% 0 0 0\n1100,250,240,10\n950 10 200 30 128\n100% white\nnv 0 0 0 0\n"
    )
    hook = "color_relief:colors=ramp.txt,shade=0"
    swathe("run", "dem.tif", "--hook", hook, "--hook", hook + ",output=relief.png")
    gdal(tmp_path, *"gdaldem color-relief -q -alpha dem.tif ramp.txt gdal.tif".split())
    with rasterio.open(tmp_path / "dem_relief.tif") as ours, rasterio.open(tmp_path / "gdal.tif") as theirs:
        assert np.abs(ours.read().astype(int) - theirs.read()).max() <= 1
        assert (ours.colorinterp, ours.transform) == (theirs.colorinterp, SQUARE)
        with rasterio.open(tmp_path / "relief.png") as png:
            assert np.array_equal(png.read(), ours.read())
    validate = [os.environ["GDAL_PYTHON"], "-m", "osgeo_utils.samples.validate_cloud_optimized_geotiff"]
    subprocess.check_call([*validate, "--full-check=yes", tmp_path / "dem_relief.tif"])
