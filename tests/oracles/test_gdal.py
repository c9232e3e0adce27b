"""What GDAL and PROJ make of the rasters that we write."""

import os
import subprocess

import laspy
import numpy as np
import pyproj
import pytest
import rasterio
import rasterio.shutil
from conftest import ROOT

EXAMPLE = ROOT / "examples/survey.laz"


def validate_cog(path):
    """GDAL's own validator, in the Python that GDAL came with."""
    command = [os.environ["GDAL_PYTHON"], "-m", "osgeo_utils.samples.validate_cloud_optimized_geotiff"]
    report = subprocess.run([*command, "--full-check=yes", path], capture_output=True, text=True).stdout
    assert "is a valid cloud optimized GeoTIFF" in report and "warnings" not in report, report


@pytest.mark.parametrize("inc", [2, 0.11])
def test_grids_and_stacks_are_valid_cogs(swathe, node, tmp_path, inc):
    swathe("grid", EXAMPLE, "-o", "dem.tif", "--inc", inc)
    node('await read(path).pipe("multi_stack", { res: inc, output: "stack.tif" }).run()', path=EXAMPLE, inc=inc)
    for name in ("dem.tif", "stack.tif"):
        validate_cog(tmp_path / name)
        with rasterio.open(tmp_path / name) as raster:
            structure = raster.tags(ns="IMAGE_STRUCTURE")
            assert (structure["LAYOUT"], structure["COMPRESSION"]) == ("COG", "DEFLATE")
            assert (raster.crs.to_epsg(), raster.nodata, raster.units[0]) == (26910, -9999, "metre")


@pytest.mark.parametrize(
    ("survey", "inc", "mode"),
    [
        ("autzen_trim.laz", 1, "mean"),
        ("autzen_trim.laz", 1, "count"),
        ("autzen_trim.laz", 3, "max"),
        ("bcts_3.laz", 0.25, "mean"),
        ("bcts_3.laz", 0.6, "mean"),
        ("bcts_3.laz", 0.6, "max"),
        ("bcts_3.laz", 0.6, "count"),
        ("las_with_several_extra_byte_bloc.laz", 1, "mean"),
        ("test_semis_2023_0292_6833_LA93_IGN69.laz", 1, "min"),
    ],
)
def test_a_grid_is_within_a_tenth_of_the_smaller_of_gdals_cogs(swathe, points, tmp_path, survey, inc, mode):
    swathe("grid", points / survey, "-o", "dem.tif", "--inc", inc, "--mode", mode)
    for predictor in ("no", "yes"):
        copy = tmp_path / f"{predictor}.tif"
        rasterio.shutil.copy(tmp_path / "dem.tif", copy, driver="COG", compress="deflate", predictor=predictor)
    ours, *theirs = ((tmp_path / f"{name}.tif").stat().st_size for name in ("dem", "no", "yes"))
    assert ours <= 1.1 * min(theirs)


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_each_level_has_the_predictor_that_suits_it(swathe, tmp_path):
    """Most tiles have a point in every other cell, and the last column of tiles in all. Overviews have no gaps."""
    rows, cols = np.indices((512, 1024))
    heights = np.where(((rows + cols) % 2 == 0) | (cols >= 768), 300 + rows / 9.1 + cols / 70.3, -9999).astype("f4")
    filled = heights != -9999
    np.savetxt(tmp_path / "a.xyz", np.column_stack([cols[filled] + 0.5, 511.5 - rows[filled], heights[filled]]), "%.9g")
    for threads in (1, 3):
        swathe("grid", "a.xyz", "-o", f"{threads}.tif", "--inc", 1, "--threads", threads)
    assert (tmp_path / "1.tif").read_bytes() == (tmp_path / "3.tif").read_bytes()
    validate_cog(tmp_path / "1.tif")
    with rasterio.open(tmp_path / "1.tif") as full, rasterio.open(tmp_path / "1.tif", overview_level=0) as half:
        np.testing.assert_array_equal(full.read(1), heights)
        want = np.ma.masked_equal(heights, -9999).reshape(256, 2, 512, 2).mean(axis=(1, 3))
        np.testing.assert_allclose(half.read(1), want, rtol=1e-6)
    levels = (rasterio.open(f"GTIFF_DIR:{number}:{tmp_path / '1.tif'}") for number in (1, 2))
    assert [level.tags(ns="IMAGE_STRUCTURE").get("PREDICTOR", "1") for level in levels] == ["1", "3"]


def test_a_grid_that_could_pass_4_gib_is_a_valid_bigtiff(swathe, tmp_path):
    swathe("grid", EXAMPLE, "-o", "dem.tif", "--inc", 1, "--mode", "count", "-R", "470000/500000/4850000/4880000")
    validate_cog(tmp_path / "dem.tif")
    assert (tmp_path / "dem.tif").read_bytes()[:4] == b"II+\0"
    with rasterio.open(tmp_path / "dem.tif") as raster:
        counts = raster.read(1, window=raster.window(494_000, 4_877_000, 494_200, 4_877_150))
    assert counts.sum() == np.count_nonzero(laspy.read(EXAMPLE).classification != 7)


def test_an_overview_holds_the_means_of_the_filled_cells(swathe, tmp_path):
    swathe("grid", EXAMPLE, "-o", "dem.tif", "--inc", 0.5)
    with rasterio.open(tmp_path / "dem.tif") as full, rasterio.open(tmp_path / "dem.tif", overview_level=0) as half:
        want = full.read(1, masked=True).reshape(150, 2, 200, 2).mean(axis=(1, 3))
        np.testing.assert_allclose(half.read(1), want.filled(-9999), rtol=1e-6)


@pytest.mark.parametrize("name", ["autzen_trim.laz", "autzen-bmx-2023.las", "1_4_w_evlr.laz", "bcts_3.laz"])
def test_gdal_reads_back_the_crs_of_the_source(points, swathe, tmp_path, name):
    swathe("grid", points / name, "-o", "dem.tif", "--inc", 10)
    source = laspy.read(points / name)
    with rasterio.open(tmp_path / "dem.tif") as raster:
        ours = pyproj.CRS(raster.crs.to_wkt())
    moved = pyproj.Transformer.from_crs(source.header.parse_crs().to_2d(), ours.to_2d(), always_xy=True)
    np.testing.assert_allclose(moved.transform(source.x[0], source.y[0]), (source.x[0], source.y[0]), rtol=0, atol=1e-3)


@pytest.mark.parametrize(
    ("name", "inc", "crs"),
    [
        ("bcts_3.laz", "0.1s", 4326),
        ("test_semis_2023_0292_6833_LA93_IGN69.laz", "5", 32630),
        ("epsg_4326.las", "9", 3857),
    ],
)
def test_reprojected_cells_equal_those_of_the_exact_transform(points, swathe, tmp_path, name, inc, crs):
    swathe("grid", points / name, "-o", "n.tif", "--inc", inc, "--crs", crs, "--mode", "count", "--classes", "all")
    source = laspy.read(points / name)
    x, y = pyproj.Transformer.from_crs(source.header.parse_crs(), crs, always_xy=True).transform(source.x, source.y)
    with rasterio.open(tmp_path / "n.tif") as raster:
        got, grid = raster.read(1, masked=True).filled(0), raster.transform
    want = np.zeros(got.shape)
    np.add.at(want, (((y - grid.f) / grid.e).astype(int), ((x - grid.c) / grid.a).astype(int)), 1)
    assert np.array_equal(got, want)
    assert all(edge.any() for edge in (got[0], got[-1], got[:, 0], got[:, -1]))
