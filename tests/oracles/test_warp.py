"""`raster_warp` beside `gdalwarp` with its exact transformer."""

import numpy as np
import pytest
import rasterio
from test_datums import cs2cs, grids  # noqa: F401
from test_dems import gdal, save, terrain

SQUARE = rasterio.Affine(2, 0, 5e5, 0, -2, 5e6)


@pytest.mark.parametrize("kernel", ["nearest", "bilinear", "cubic", "average"])
@pytest.mark.parametrize(("crs", "res"), [(32610, 0.9), (32610, 7), (32611, 2), (4326, None)])
def test_a_warp_has_gdals_cells(swathe, tmp_path, kernel, crs, res):
    z = terrain((300, 600))
    z[240:270, 500:540] = -9999
    save(tmp_path / "dem.tif", z, nodata=-9999, transform=SQUARE)
    swathe(
        "run", "dem.tif", "--hook", f"raster_warp:dst_crs=EPSG:{crs},resampling={kernel}" + f",res={res}" * bool(res)
    )
    with rasterio.open(tmp_path / "dem_warped.tif") as file:
        ours, grid = file.read(1), ["-te", *file.bounds, "-ts", file.width, file.height]
        assert file.crs.to_epsg() == crs
    words = ["-q", "-et", 0, "-t_srs", f"EPSG:{crs}", "-r", kernel, *grid, "dem.tif", "gdal.tif"]
    gdal(tmp_path, "gdalwarp", *map(str, words))
    with rasterio.open(tmp_path / "gdal.tif") as file:
        theirs = file.read(1)
    assert np.array_equal(ours == -9999, theirs == -9999)
    assert np.abs(ours - theirs).max() < 0.002


@pytest.mark.parametrize(("target", "res"), [("EPSG:4258+5709", "0.1s"), ("EPSG:4258+9287", "30s")])
def test_a_warp_shifts_heights_as_proj_does(swathe, tmp_path, grids, target, res):  # noqa: F811
    """The chart datum gives depths, and has no values on land."""
    side = 0.0002 if res == "0.1s" else 0.02
    # No centre is on a node of the datum's grid, where rounding would decide whether it has a value.
    place = rasterio.Affine(side, 0, 4.0003, 0, -side, 52.6003)
    save(tmp_path / "dem.tif", np.full((40, 60), 30, "float32"), crs="EPSG:4258", transform=place)
    words = ["--reader-args", "src_srs=EPSG:4937,drop_unshifted=true", "--grids", grids, "--json"]
    summary = swathe("run", "dem.tif", *words, "--hook", f"raster_warp:dst_crs={target},res={res}")
    assert b"nl_nsgi_" in summary
    with rasterio.open(tmp_path / "dem_warped.tif") as file:
        ours, place = file.read(1).ravel()[::7], file.transform
        rows, columns = np.indices(file.shape).reshape(2, -1)[:, ::7]
    x, y = place @ (columns + 0.5, rows + 0.5)
    want = cs2cs(grids, "EPSG:4937", target, np.c_[x, y, np.full(len(x), 30)])[:, 2]
    assert np.array_equal(np.isfinite(ours), np.isfinite(want))
    assert np.abs(ours - want)[np.isfinite(want)].max() < 1e-3
