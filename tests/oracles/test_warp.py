"""`raster_warp` beside `gdalwarp` with its exact transformer."""

import numpy as np
import pytest
import rasterio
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
