"""Zonal statistics beside GEOS, PROJ, GDAL and NumPy."""

import json

import numpy as np
import pyarrow.parquet
import pyproj
import pytest
import rasterio
import rasterio.features
import shapely

SIZE, CELL, WEST, NORTH = 300, 30.0, 700_000.0, 6_700_000.0


@pytest.mark.parametrize("turn", [0, 25])
def test_reprojected_zones_on_two_bands(swathe, tmp_path, turn):
    random = np.random.default_rng(turn)
    values = random.integers(0, 50, (2, SIZE, SIZE)).astype("int16")
    place = rasterio.Affine(CELL, 0, WEST, 0, -CELL, NORTH) @ rasterio.Affine.rotation(turn)
    layout = {"nodata": 0, "tiled": True, "blockxsize": 256, "blockysize": 256, "compress": "deflate"}
    with rasterio.open(
        tmp_path / "in.tif", "w", "GTiff", SIZE, SIZE, 2, "EPSG:32633", place, "int16", **layout
    ) as file:
        file.write(values)
    centres = [shapely.Point(place @ tuple(at)) for at in random.uniform(150, 310, (8, 2))]
    zones = [at.buffer(random.uniform(600, 1200), 16) - at.buffer(200, 3) for at in centres]
    to_degrees = pyproj.Transformer.from_crs(32633, 4326, always_xy=True).transform
    in_degrees = [shapely.transform(zone, to_degrees, interleaved=False) for zone in zones]
    (tmp_path / "zones.json").write_text(json.dumps([zone.__geo_interface__ for zone in in_degrees]))

    def measure(pixels, stats):
        words = f"zones.json --source in.tif --bands 2,1 --pixels {pixels} --stats {stats} -o {pixels}.parquet"
        swathe("zonal", *words.split())
        return pyarrow.parquet.read_table(tmp_path / f"{pixels}.parquet").to_pylist()

    shares, whole = measure("coverage", "count,mean,std,aoi_area"), measure("centre", "count,median,p37.5,unique")
    for zone, degrees, share, row in zip(zones, in_degrees, shares, whole, strict=True):
        in_cells = shapely.affinity.affine_transform(zone, (~place).to_shapely())
        rows, columns = np.nonzero(rasterio.features.rasterize([zone], (SIZE, SIZE), transform=place, all_touched=True))
        weights = shapely.area(shapely.intersection(shapely.box(columns, rows, columns + 1, rows + 1), in_cells))
        cells = values[1, rows, columns]
        weights = weights * (cells != 0)
        mean = np.average(cells, weights=weights)
        area = abs(pyproj.Geod(ellps="WGS84").geometry_area_perimeter(shapely.orient_polygons(degrees))[0])
        want = [weights.sum(), mean, np.average((cells - mean) ** 2, weights=weights) ** 0.5, area]
        assert [share[f"band_2_{name}"] for name in ("count", "mean", "std", "aoi_area")] == pytest.approx(want, 1e-5)

        cells = values[0][rasterio.features.rasterize([zone], (SIZE, SIZE), transform=place) * values[0] > 0]
        want = [len(cells), np.median(cells), np.percentile(cells, 37.5)]
        assert [row[f"band_1_{name}"] for name in ("count", "median", "p37.5")] == pytest.approx(want, 1e-12)
        assert json.loads(row["band_1_unique"]) == np.unique(cells).tolist()


def test_a_shapefile_is_labelled_from_its_table(swathe, points):
    zones, raster = points.parent / "vectors/polygons.shp", points.parent / "rasters/slope.tif"
    table = swathe("zonal", zones, "--source", raster, "--label", "id", "--stats", "count", "--pixels", "centre")
    assert table.decode() == f"label,source,band_1_count\n1,{raster},75\n2,{raster},50\n"
