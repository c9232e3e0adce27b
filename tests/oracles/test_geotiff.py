"""GeoTIFFs that GDAL writes, against what GDAL reads from them."""

import itertools
import json
import subprocess

import numpy as np
import pytest
import rasterio
from rasterio.transform import Affine

NORTH_UP = Affine(2, 0, 500_000, 0, -3, 5_000_000)
TILES = {"tiled": True, "blockxsize": 32, "blockysize": 48}
INTEGERS = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64"]
FLOATS = ["float32", "float64"]


def terrain(dtype, count=1, top=None):
    """Smooth enough for lossy codecs, and it fills the type's range."""
    band, row, column = np.mgrid[:count, :70, :83]
    unit = 0.5 + 0.4 * np.sin(row / 19 + band) * np.cos(column / 23) + np.random.default_rng(1).random(row.shape) / 50
    if dtype in FLOATS:
        return (unit * 900 - 300).astype(dtype)
    low, high = (0, top) if top else (max(np.iinfo(dtype).min, -(2**52)), min(np.iinfo(dtype).max, 2**52))
    return (low + unit * (high - low)).astype(dtype)


def write(path, cells, finish=lambda raster: None, **options):
    count, height, width = cells.shape
    options = {"driver": "GTiff", "crs": 32610, "transform": NORTH_UP} | options
    with rasterio.open(path, "w", count=count, height=height, width=width, dtype=cells.dtype, **options) as raster:
        raster.write(cells)
        finish(raster)
    return path


@pytest.fixture
def check(swathe, tmp_path):
    """Compares the metadata, every band's statistics, and each cell of the last band as a point."""

    def compare(path, slack=0, arguments="", **opening):
        with rasterio.open(path) as full, rasterio.open(path, **opening) as raster:
            cells = np.ma.masked_invalid(raster.read(masked=True).astype(float))
            cells = cells * np.reshape(full.scales, (-1, 1, 1)) + np.reshape(full.offsets, (-1, 1, 1))
            want = {"size": [raster.width, raster.height], "bands": raster.count, "dtype": raster.dtypes[0]}
            want["epsg"], transform = raster.crs.to_epsg(), raster.transform
        arguments = ["--reader-args", f"band_no={len(cells)}{arguments}"]
        got = json.loads(swathe("info", path, "--json", "--scan", *arguments))
        assert {key: got[key] for key in want} == want
        np.testing.assert_allclose(got["geotransform"], transform.to_gdal(), rtol=1e-15)
        for stats, band in zip(got["band_stats"], cells, strict=True):
            assert stats["valid"] == band.count()
            ours = [stats["min"], stats["max"], stats["mean"]]
            np.testing.assert_allclose(ours, [band.min(), band.max(), band.mean()], rtol=1e-11, atol=slack)

        swathe("convert", path, "-o", "cells.csv", "--overwrite", "--quiet", *arguments)
        x, y, z = np.loadtxt(tmp_path / "cells.csv", delimiter=",", skiprows=1, usecols=(0, 1, 2), unpack=True)
        columns, rows = np.array(~transform @ (x, y)) - 0.5
        np.testing.assert_allclose([columns, rows], np.round([columns, rows]), atol=1e-3)
        placed = np.full(cells[-1].shape, np.nan)
        placed[np.round(rows).astype(int), np.round(columns).astype(int)] = z
        np.testing.assert_allclose(placed, cells[-1].filled(np.nan), rtol=1e-12, atol=slack)

    return compare


def variants():
    for dtype, predictor, order in itertools.product(INTEGERS + FLOATS, [1, 2, 3], ["LITTLE", "BIG"]):
        if predictor < 3 or dtype in FLOATS:
            yield dtype, 2, {"compress": "lzw", "predictor": predictor, "endianness": order}
    codecs = ["none", "deflate", "lzw", "zstd", "packbits", "lerc", "lerc_deflate", "lerc_zstd"]
    layouts = [TILES, {"blockysize": 9, "bigtiff": "YES", "endianness": "BIG"}]
    for codec, layout, interleave in itertools.product(codecs, layouts, ["pixel", "band"]):
        yield "int16", 3, {"compress": codec, "interleave": interleave} | layout
    for dtype in INTEGERS[:6] + FLOATS:
        yield dtype, 1, {"compress": "lerc", "max_z_error": 0.5}
    for codec in ["deflate", "zstd"]:
        yield "float32", 1, {"driver": "COG", "compress": codec, "predictor": "YES", "blocksize": 32}
    yield "uint8", 3, {"compress": "webp", "webp_lossless": True} | TILES


@pytest.mark.parametrize(("dtype", "count", "options"), list(variants()), ids=str)
def test_codecs_and_layouts(check, tmp_path, dtype, count, options):
    check(write(tmp_path / "a.tif", terrain(dtype, count), **options))


@pytest.mark.parametrize("layout", [TILES, {"blockysize": 16}], ids=["tiles", "strips"])
@pytest.mark.parametrize(
    ("count", "options"),
    [
        (1, {"compress": "jpeg"}),
        (3, {"compress": "jpeg", "photometric": "rgb"}),
        (3, {"compress": "jpeg", "photometric": "ycbcr"}),
        (3, {"compress": "jpeg", "interleave": "band"}),
        (4, {"compress": "jpeg", "photometric": "rgb", "alpha": "unspecified"}),
        (3, {"compress": "webp"}),
        (4, {"compress": "webp"}),
    ],
    ids=str,
)
def test_lossy_codecs(check, tmp_path, layout, count, options):
    check(write(tmp_path / "a.tif", terrain("uint8", count), **options, **layout), slack=3)


@pytest.mark.parametrize(("dtype", "bits"), [("uint8", 1), ("uint8", 3), ("uint16", 12), ("uint32", 20)])
@pytest.mark.parametrize("order", ["LITTLE", "BIG"])
def test_odd_depths(check, tmp_path, dtype, bits, order):
    check(write(tmp_path / "a.tif", terrain(dtype, 2, top=2**bits), nbits=bits, endianness=order))


@pytest.mark.parametrize("codec", ["deflate", "lerc"])
@pytest.mark.parametrize("interleave", ["pixel", "band"])
@pytest.mark.parametrize("nodata", [-9999, np.nan])
def test_nodata_and_sparse_tiles(check, tmp_path, codec, interleave, nodata):
    cells = terrain("float32", 2)
    cells[:, :50, :40] = cells[1, 60:, 70:] = nodata
    check(
        write(tmp_path / "a.tif", cells, nodata=nodata, sparse_ok=True, compress=codec, interleave=interleave, **TILES)
    )


@pytest.mark.parametrize("codec", ["lzw", "lerc", "webp"])
def test_alpha(check, tmp_path, codec):
    cells = terrain("uint8", 4)
    cells[3] = np.where(np.arange(83) < 20, 0, 255)
    check(write(tmp_path / "a.tif", cells, compress=codec, photometric="rgb", alpha="yes", **TILES), slack=3)


@pytest.mark.parametrize("layout", [TILES, {}], ids=["tiles", "strips"])
def test_masks_scales_and_overviews(check, tmp_path, layout):
    def finish(raster):
        raster.write_mask(terrain("float32")[0] > 100)
        raster.scales, raster.offsets = (0.5, -0.25), (3, 1000)
        raster.build_overviews([2, 4])

    path = write(tmp_path / "a.tif", terrain("int16", 2), finish, **layout)
    check(path)
    check(path, arguments=",resolution=7", overview_level=0)


@pytest.mark.parametrize(
    "transform", [NORTH_UP, NORTH_UP @ Affine.rotation(25), Affine(2, 0, 500_000, 0, 3, 4_000_000)]
)
@pytest.mark.parametrize("meaning", ["Area", "Point"])
def test_georeferencing(check, tmp_path, transform, meaning):
    tag = {"AREA_OR_POINT": meaning}
    check(write(tmp_path / "a.tif", terrain("uint8"), lambda raster: raster.update_tags(**tag), transform=transform))


def test_the_files_beside_it_outrank_its_tags(check, tmp_path):
    cells = terrain("int16")
    cells[0, :9], cells[0, 9:12] = 7, 8
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False):
        masked = write(tmp_path / "a.tif", cells, lambda raster: raster.write_mask(terrain("float32")[0] > 100))
    assert (tmp_path / "a.tif.msk").exists()
    check(masked)

    (tmp_path / "b.tif.aux.xml").write_text(f"""<PAMDataset>
      <SRS>{rasterio.CRS.from_epsg(26911).to_wkt()}</SRS><GeoTransform> 4e5, 5, 0, 4e6, 0, -5</GeoTransform>
      <PAMRasterBand band="1"><NoDataValue>8</NoDataValue><Scale>0.5</Scale><Offset>3</Offset></PAMRasterBand>
    </PAMDataset>""")
    check(write(tmp_path / "c.tif", cells, nodata=7).rename(tmp_path / "b.tif"))


@pytest.mark.parametrize("codec", ["none", "deflate", "lzw", "zstd", "packbits"])
def test_one_huge_strip(swathe, tmp_path, codec):
    cells = np.tile(terrain("uint8"), (1, 31, 25))
    path = write(tmp_path / "a.tif", cells, compress=codec, blockysize=cells.shape[1], predictor=1 + (codec == "lzw"))
    [got] = json.loads(swathe("info", path, "--json", "--scan"))["band_stats"]
    assert got == {
        "valid": cells.size,
        "min": cells.min(),
        "max": cells.max(),
        "mean": pytest.approx(cells.mean(), 1e-12),
    }


def test_lzma_is_refused_by_name(swathe, tmp_path, capfd):
    with pytest.raises(subprocess.CalledProcessError):
        swathe("info", write(tmp_path / "a.tif", terrain("uint8"), compress="lzma"))
    assert "LZMA" in capfd.readouterr().err
