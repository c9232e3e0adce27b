"""Seeded damage to every kind of input, natively and in Node. `SWATHE_CASES` sets how many cases, or `FIRST:END` which.

`swathe-damage` makes the cases and most of the sound files. GDAL and h5py make the rest here.
"""

import collections
import os
import queue
import subprocess
import threading

import h5py
import numpy as np
import pyarrow.parquet
import pytest
import scipy.io
import shapely
from conftest import BINARY, ROOT
from rasterio.transform import Affine
from survey_files import write_atl24, write_img
from test_geotiff import terrain, write
from test_hdf5_grids import SYSTEM, bag, netcdf
from test_hdf5_points import GZIP, cloud
from test_hdf5_points import write as write_datasets
from vector_support import STORES, layer

DAMAGE = BINARY.with_name("swathe-damage")
# A case takes milliseconds. One that is silent for this long has hung.
PATIENCE = 60
# Of 64 KiB each: 512 MiB, as natively.
WASM_PAGES = 8192
TILES = {"tiled": True, "blockxsize": 16, "blockysize": 16}
TIFFS = {
    "deflate": ("float32", 1, {"compress": "deflate", "predictor": 3, "nodata": -1} | TILES),
    "cog": ("int16", 1, {"driver": "COG", "compress": "deflate", "blocksize": 128, "overview_count": 1}),
    "lzw": ("int32", 2, {"compress": "lzw", "predictor": 2, "bigtiff": "YES", "endianness": "BIG"}),
    "zstd": ("float64", 2, {"compress": "zstd", "interleave": "band"} | TILES),
    "packbits": ("uint8", 4, {"compress": "packbits", "blockysize": 5, "alpha": "yes", "photometric": "rgb"}),
    "bits": ("uint16", 1, {"nbits": 12}),
    "lerc": ("float32", 1, {"compress": "lerc", "max_z_error": 0.5} | TILES),
    "lerc-bytes": ("uint8", 3, {"compress": "lerc"}),
    "lerc-deflate": ("int16", 2, {"compress": "lerc_deflate"}),
    "lerc-zstd": ("float64", 1, {"compress": "lerc_zstd"}),
    "jpeg": ("uint8", 1, {"compress": "jpeg"}),
    "jpeg-ycbcr": ("uint8", 3, {"compress": "jpeg", "photometric": "ycbcr"} | TILES),
    "webp": ("uint8", 4, {"compress": "webp"} | TILES),
    "webp-lossless": ("uint8", 3, {"compress": "webp", "webp_lossless": True}),
}
STORAGE = {
    "contiguous": {},
    "shuffled": {"chunks": (30,), "shuffle": True, "fletcher32": True, **GZIP},
    "growing": {"chunks": (17,), "maxshape": (None,), **GZIP},
    "lzf": {"compression": "lzf"},
    "szip": {"compression": "szip"},
    "scale-offset": {"scaleoffset": 2},
}


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder, place = tmp_path_factory.mktemp("samples"), Affine(1, 0, 494_000, 0, -1, 4_877_010)
    for name, (dtype, count, options) in TIFFS.items():
        cells = terrain(dtype, count, top=4095 if name == "bits" else None)[:, :20, :24]
        write(folder / f"{name}.tif", cells, transform=place, **options)
    steps = np.repeat(terrain("float32")[0, :20, :6], 4, axis=1)
    write_img(folder / "runs.img", steps, place, "EPSG:26910", compressed="YES", blocksize=32)
    write_img(
        folder / "turned.img", steps, place @ Affine.rotation(3), "EPSG:5070", disablepestring="YES", blocksize=32
    )
    write_atl24(folder / "atl24.h5", *np.linspace([-123, 44, -9], [-122.999, 44.001, 0], 30).T)
    for name, storage in STORAGE.items():
        write_datasets(folder / f"{name}.h5", cloud(100), storage, libver="earliest")
    # Its structures have checksums, which stop most damage early.
    write_datasets(folder / "latest.h5", cloud(100), STORAGE["growing"], libver="latest")
    photons = zip(["lon_ph", "lat_ph", "h_ph"], np.linspace([-123, 44, 0], [-122.999, 44.001, 9], 30).T, strict=True)
    photons = {f"gt1l/heights/{name}": values for name, values in photons}
    write_datasets(folder / "atl03.h5", photons | {"gt1l/heights/signal_conf_ph": np.ones((30, 5), "i1")})
    with h5py.File(folder / "compound.h5", "w") as file:
        file["points"] = np.column_stack(list(cloud(20).values()))
        file["records"] = np.zeros(20, [("a", "f4"), ("b", "S3")])
        file.attrs["crs"] = "EPSG:32610"

    cells = terrain("int16")[0, :12, :14]
    axes = {"lat": 44 + np.arange(12) / 1e4, "lon": -123 + np.arange(14) / 1e4}
    netcdf(folder / "grid.nc", axes, cells, {"chunks": (5, 6), **GZIP}, scale_factor=0.5, units="m")
    bag(folder / "grid.bag", cells, (1, 1), "500013,4000011", SYSTEM.format(32610))
    with scipy.io.netcdf_file(folder / "classic.nc", "w", version=2) as file:
        for name, values in axes.items():
            file.createDimension(name, None if name == "lat" else len(values))
            file.createVariable(name, "d", [name])[:] = values
        heights = file.createVariable("z", "h", list(axes))
        heights[:], heights.missing_value = cells, -1

    x, y = np.random.default_rng(1).uniform([494_000, 4_877_000], [494_020, 4_877_010], (60, 2)).T
    shapes = shapely.buffer(shapely.points(x, y), 1, quad_segs=1)
    # This one overflows its page of SQLite.
    shapes[9] = shapely.segmentize(shapes[9], 0.02)
    features = layer(np.random.default_rng(1), shapes).assign(z=1.5, id=range(60)).set_crs(26910, allow_override=True)
    for name in ["indexed.gpkg", "indexed.fgb", "plain.parquet", "boxes.parquet", "geoarrow.parquet"]:
        STORES[name](features, folder / name)
    encodings = {"z": "BYTE_STREAM_SPLIT", "id": "DELTA_BINARY_PACKED", "name": "DELTA_BYTE_ARRAY"}
    plain = {"use_dictionary": False, "column_encoding": encodings | {"geometry": "DELTA_LENGTH_BYTE_ARRAY"}}
    # With no metadata, most of the damage falls on pages.
    table = pyarrow.table({name: list(values) for name, values in features[10:30].to_wkb().items()})
    bare = {"compression": None, "store_schema": False, "write_statistics": False}
    for version in ["1.0", "2.0"]:
        for name, layout in [("delta", plain), ("dictionary", {})]:
            path = folder / f"{name}{version}.parquet"
            pyarrow.parquet.write_table(table, path, data_page_version=version, **bare, **layout)
    return folder


def cases(default):
    first, _, end = os.environ.get("SWATHE_CASES", str(default)).rpartition(":")
    return [first or "0", end]


def follow(command, **options):
    """Fails unless the runner ends well, and every kind of input was both read and refused."""
    lines, outcomes, latest = queue.Queue(), collections.defaultdict(collections.Counter), "no case"
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as runner:
        threading.Thread(target=lambda: [*map(lines.put, runner.stdout), lines.put("")], daemon=True).start()
        try:
            while line := lines.get(timeout=PATIENCE):
                match line.split():
                    case ["outcome", target, code]:
                        outcomes[target][code] += 1
                    case _:
                        latest = line
        except queue.Empty:
            runner.kill()
            pytest.fail(f"it hung in {latest}")
    print(sum(counts.total() for counts in outcomes.values()), "cases:", dict(outcomes))
    assert runner.returncode == 0, f"the last was {latest}"
    assert outcomes and all(counts.total() < 40 or 0 < counts["read"] < counts.total() for counts in outcomes.values())


def test_natively(samples):
    follow([DAMAGE, "run", *cases(10_000), samples])


def test_in_node(samples, tmp_path):
    node = ["node", f"--wasm-max-mem-pages={WASM_PAGES}", ROOT / "tests/node/damage-runner.js"]
    with subprocess.Popen([DAMAGE, "print", *cases(2000), samples], stdout=subprocess.PIPE) as printer:
        follow(node, stdin=printer.stdout, cwd=tmp_path)
    assert printer.returncode == 0
