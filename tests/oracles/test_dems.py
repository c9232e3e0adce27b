"""Filled DEMs and hillshades, beside GDAL's."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import rasterio
from rasterio.fill import fillnodata

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
UTM = {"crs": "EPSG:32610", "transform": rasterio.Affine(2, 0, 5e5, 0, -3, 5e6)}


def terrain(shape=(700, 1300)):
    """Noise whose spectrum falls as that of real ground does."""
    frequency = np.hypot(np.fft.fftfreq(shape[0])[:, None], np.fft.rfftfreq(shape[1])) + 1e-3
    z = np.fft.irfft2(np.fft.rfft2(np.random.default_rng(1).normal(size=shape)) / frequency**2, shape)
    return (1000 + 60 * z / z.std()).astype("float32")


def save(path, z, **profile):
    height, width = z.shape
    with rasterio.open(path, "w", width=width, height=height, count=1, dtype=z.dtype, **(UTM | profile)) as file:
        file.write(z, 1)


def load(path):
    with rasterio.open(path) as file:
        return file.read(1)


def gdal(folder, *words):
    subprocess.check_call([Path(os.environ["GDAL_PYTHON"]).with_name(words[0]), *words[1:]], cwd=folder)


@pytest.mark.parametrize(("slope", "share"), [(0, 1.01), (5, 1)])
@pytest.mark.parametrize("gaps", ["scattered", "sparse", "lakes"])
def test_a_fill_is_as_near_the_truth_as_gdals_and_nearer_on_a_slope(swathe, tmp_path, gaps, slope, share):
    truth = terrain() + np.arange(1300, dtype="float32") * slope
    chance = np.random.default_rng(2).random(truth.shape)
    rows, columns = np.indices(truth.shape)
    lakes = np.sin(columns / 31) * np.sin(rows / 23) > 0.4
    empty = {"scattered": chance < 0.3, "sparse": chance < 0.98, "lakes": lakes}[gaps]
    holed = np.where(empty, np.float32(-9999), truth)
    save(tmp_path / "dem.tif", holed, nodata=-9999)
    swathe("run", "dem.tif", "--hook", "raster_fill")
    ours = load(tmp_path / "dem_filled.tif")
    theirs = fillnodata(holed.copy(), ~empty, max_search_distance=1000, smoothing_iterations=3)
    assert np.array_equal(ours[~empty], truth[~empty])
    errors = [np.sqrt(np.mean((filled - truth)[empty] ** 2)) for filled in (ours, theirs)]
    assert errors[0] < share * errors[1]


@pytest.mark.parametrize(
    ("dtype", "nodata", "transform"),
    [
        ("int16", -32768, UTM["transform"]),
        ("float32", float(np.finfo("float32").min), rasterio.Affine(2, 0, 5e5, 0, 3, 5e6)),
        ("float64", np.nan, rasterio.Affine(2, 1, 5e5, 1, -3, 5e6)),
    ],
)
def test_a_fill_keeps_the_place_and_the_nodata(swathe, tmp_path, dtype, nodata, transform):
    z = terrain((300, 600)).astype(dtype)
    z[:, 500:] = nodata
    save(tmp_path / "dem.tif", z, nodata=nodata, transform=transform)
    swathe("run", "dem.tif", "--hook", "raster_fill:max_dist=10")
    with rasterio.open(tmp_path / "dem_filled.tif") as file:
        assert (file.crs, file.transform, file.overviews(1)) == (UTM["crs"], transform, [2, 4])
        assert np.array_equal(file.nodata, nodata, equal_nan=True)
        assert np.array_equal(file.read(1)[:, :500], z[:, :500])
        assert np.array_equal(file.read_masks(1) > 0, np.indices(z.shape)[1] < 510)


@pytest.mark.parametrize(("azimuth", "altitude", "factor"), [(315, 45, 1), (100, 20, 3)])
def test_a_hillshade_equals_gdals(swathe, tmp_path, azimuth, altitude, factor):
    z = terrain()
    z[240:270, 1000:1040] = -9999
    save(tmp_path / "dem.tif", z, nodata=-9999)
    hook = f"hillshade:azimuth={azimuth},altitude={altitude},z_factor={factor}"
    swathe("run", "dem.tif", "--hook", hook, "--hook", hook + ",output=shade.png")
    gdal(tmp_path, *f"gdaldem hillshade -q -az {azimuth} -alt {altitude} -z {factor} dem.tif gdal.tif".split())
    ours, theirs = load(tmp_path / "dem_hillshade.tif"), load(tmp_path / "gdal.tif")
    assert np.abs(ours.astype(int) - theirs)[theirs > 0].max() <= 1
    assert np.array_equal(ours == 0, z == -9999)
    assert np.array_equal(load(tmp_path / "shade.png"), ours)
    validate = [os.environ["GDAL_PYTHON"], "-m", "osgeo_utils.samples.validate_cloud_optimized_geotiff"]
    subprocess.check_call([*validate, "--full-check=yes", tmp_path / "dem_hillshade.tif"])


def test_a_hillshade_in_degrees_equals_gdals_in_metres(swathe, tmp_path):
    z = terrain((100, 200)) * 5
    save(tmp_path / "degrees.tif", z, crs="EPSG:4326", transform=rasterio.Affine(1 / 3600, 0, 10, 0, -1 / 3600, 60.01))
    save(tmp_path / "metres.tif", z, transform=rasterio.Affine(15.5, 0, 5e5, 0, -30.95, 5e6))
    swathe("run", "degrees.tif", "--hook", "hillshade")
    gdal(tmp_path, "gdaldem", "hillshade", "-q", "metres.tif", "gdal.tif")
    ours, theirs = load(tmp_path / "degrees_hillshade.tif"), load(tmp_path / "gdal.tif")
    assert np.abs(ours.astype(int) - theirs)[theirs > 0].max() <= 1
