"""Points in every way that h5py stores them, and ICESat-2 granules."""

import re

import h5py
import numpy as np
import pyarrow
import pytest
from hdf5_support import assert_same_points, command, info, points, refusal

GZIP = {"compression": "gzip", "compression_opts": 1}
STORAGE = {
    "contiguous": {},
    "chunked": {"chunks": (999,)},
    "deep index": {"chunks": (13,), **GZIP},
    "shuffled": {"chunks": (10_000,), "shuffle": True, "fletcher32": True, **GZIP},
    "growing": {"chunks": (17,), "maxshape": (None,), **GZIP},
    "one chunk": {"chunks": (70_001,), **GZIP},
    "lzf": {"compression": "lzf", "shuffle": True},
    "szip": {"compression": "szip"},
    "scale-offset": {"scaleoffset": 2},
}
LARGEST = np.finfo("f4").max


@pytest.fixture
def path(tmp_path):
    return tmp_path / "cloud.h5"


def cloud(*shape):
    x, y, z = np.random.default_rng(1).uniform(1, 900, (3, *shape)).round(2)
    return {"x": x + 500_000, "y": y + 4_000_000, "z": z.astype("f4")}


def write(path, datasets, storage=None, **options):
    with h5py.File(path, "w", **options) as file:
        for name, values in datasets.items():
            file.create_dataset(name, data=values, **(storage or {}))
        return {name: file[name][...] for name in datasets}


@pytest.mark.parametrize("libver", ["earliest", "latest"])
@pytest.mark.parametrize("storage", STORAGE)
def test_storage(path, storage, libver):
    want = write(path, cloud(70_001), STORAGE[storage], libver=libver)
    got = points(path)
    for name, values in want.items():
        np.testing.assert_array_equal(got[name], values)


@pytest.mark.parametrize("libver", ["earliest", "v110", "latest"])
@pytest.mark.parametrize("maxshape", [None, (400, 500), (None, 300), (250, None), (None, None)])
@pytest.mark.parametrize("filters", [{}, GZIP])
def test_chunk_indexes_of_two_axes(path, maxshape, filters, libver):
    want = write(path, cloud(250, 290), {"chunks": (7, 9), "maxshape": maxshape, **filters}, libver=libver)
    assert_same_points(points(path), **want)


@pytest.mark.parametrize(
    "options",
    [{"userblock_size": 1024}, {"fs_strategy": "page", "libver": "latest"}, {"track_order": True}],
)
@pytest.mark.parametrize("storage", [{}, GZIP])
def test_kinds_of_file(path, options, storage):
    want = cloud(500)
    write(path, want | {f"other{index}": [index] for index in range(300)}, storage, **options)
    assert_same_points(points(path), **want)


@pytest.mark.parametrize("layout", ["compact", "implicit"])
def test_layouts_with_no_index(path, layout):
    want = cloud(500)
    with h5py.File(path, "w", libver="latest") as file:
        for name, values in want.items():
            plist = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
            plist.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
            plist.set_layout(h5py.h5d.COMPACT) if layout == "compact" else plist.set_chunk((64,))
            file.create_dataset(name, data=values, dcpl=plist)
    assert_same_points(points(path), **want)


def test_zstandard_and_a_chunk_that_skipped_it(path):
    want = cloud(200)
    with h5py.File(path, "w") as file:
        for name, values in want.items():
            options = {"chunks": (100,), "compression": 32015, "allow_unknown_filter": True}
            dataset = file.create_dataset(name, (200,), values.dtype, **options)
            dataset.id.write_direct_chunk((0,), pyarrow.compress(values[:100].tobytes(), "zstd", asbytes=True))
            dataset.id.write_direct_chunk((100,), values[100:].tobytes(), filter_mask=1)
    assert_same_points(points(path), **want)


@pytest.mark.parametrize("dtype", ["i1", "u1", ">i2", "<u2", ">u4", "<i4", ">i8", ">f4", ">f8"])
def test_number_types(path, dtype):
    values = np.arange(100).astype(dtype)
    write(path, dict.fromkeys(["x", "y", "z", "Classification", "GpsTime"], values), {"shuffle": True})
    assert_same_points(points(path), **dict.fromkeys(["x", "y", "z", "classification", "gps_time"], values))
    assert info(path, classes="2/9")["count"] == 2


@pytest.mark.parametrize("storage", [{}, {"shuffle": True, **GZIP}])
def test_records_and_tables(path, storage):
    want = cloud(70_001)
    records = np.rec.fromarrays([np.full(70_001, b"abc"), *want.values(), want["z"] * 2], names="id,X,Y,Z,intensity")
    write(path, {"survey/soundings": records}, storage)
    assert_same_points(points(path), **want, intensity=want["z"] * 2)
    write(path, {"xyz": np.stack(list(want.values()), axis=1)}, storage)
    assert_same_points(points(path), **want)
    assert_same_points(points(path, x="/xyz/1", y="xyz/0", z="xyz/2"), x=want["y"], y=want["x"], z=want["z"])


def test_fill_values_and_unwritten_chunks_are_not_points(path):
    with h5py.File(path, "w") as file:
        file["lon"], file["lat"] = np.arange(12.0), [np.nan, *range(11)]
        z = file.create_dataset("elevation", (12,), "i2", chunks=(2,))
        z[:10] = [1, 0, -9999, -1, 5001, 10, 20, 30, 40, 50]
        z.attrs.update(_FillValue=np.int16(-9999), missing_value=-1, valid_max=np.int16(5000))
        z.attrs.update(scale_factor=0.5, add_offset=100, units="ft")
    assert points(path)["z"].tolist() == [100, 105, 110, 115, 120, 125]
    assert (info(path)["epsg"], info(path)["z_unit"]) == (4326, "foot")


def test_empty_datasets(path):
    write(path, cloud(0))
    assert (info(path)["count"], info(path)["bounds"]) == (0, None)


@pytest.mark.parametrize(("rows", "chunk"), [(10**11, 10**6), (10**8, 1)])
def test_a_vast_unwritten_table_is_refused(path, rows, chunk):
    with h5py.File(path, "w") as file:
        file.create_dataset("xyz", (rows, 3), "f8", chunks=(chunk, 3))[0] = 1
    assert "out of all proportion" in refusal(path)


def test_nothing_is_guessed(path):
    x, y, z = cloud(5).values()
    write(path, {"a/east": x, "a/north": y, "a/up": z, "a/short": z[:4], "a/sigma": z / 100})
    assert "a/north [5]" in refusal(path)
    assert "no dataset `a/down`" in refusal(path, x="a/east", y="a/north", z="a/down")
    assert "`a/short` [4]" in refusal(path, x="a/east", y="a/north", z="a/short")
    got = points(path, x="a/east", y="a/north", z="a/up", unc_var="a/sigma")
    assert_same_points(got, x=x, y=y, z=z, u=z / 100)
    write(path, {f"{line}/{name}": values for line in "ab" for name, values in cloud(5).items()})
    with h5py.File(path, "a") as file:
        file["a/loop"] = file["/"]
    assert "a/z [5], b/z [5]" in refusal(path)
    assert info(path, z="b/z")["count"] == 5


def test_unsupported_features_are_named(path):
    def blosc(file):
        dataset = file.create_dataset("z", (5,), "f4", compression=32001, allow_unknown_filter=True)
        dataset.id.write_direct_chunk((0,), b"anything")

    def virtual(file):
        layout = h5py.VirtualLayout((5,), "f8")
        layout[:] = h5py.VirtualSource("other.h5", "z", (5,))
        file.create_virtual_dataset("z", layout)

    for name, add in {
        "Blosc": blosc,
        "virtual": virtual,
        "16-bit floating": lambda file: file.create_dataset("z", data=np.ones(5, "f2")),
        "external files": lambda file: file.create_dataset("z", (5,), "f4", external=[("raw", 0, 20)]),
        "external link": lambda file: file.update(z=h5py.ExternalLink("other.h5", "z")),
    }.items():
        with h5py.File(path, "w") as file:
            file["x"] = file["y"] = file["height"] = np.ones(5)
            add(file)
        assert name in refusal(path) and name in refusal(path, z="z")
        assert info(path, z="height")["count"] == 5


def test_a_column_that_is_not_used_is_not_read(path):
    write(path, cloud(500))
    with h5py.File(path, "a") as file:
        file.create_dataset("intensity", (500,), "u2", **GZIP).id.write_direct_chunk((0,), b"not deflated")
    assert "`intensity`: a chunk cannot be inflated" in refusal(path)
    assert command("grid", path, "-o", path.with_suffix(".tif"), "--inc", 100).returncode == 0


def test_a_sidecar_skips_the_chunks_outside_a_region(path, monkeypatch):
    monkeypatch.setenv("SWATHE_SIDECARS", "beside")
    along = np.arange(200_000.0)
    write(path, {"x": along + 1000, "y": along + 1000, "z": along}, {"chunks": (10_000,), **GZIP})
    assert command("index", path).returncode == 0
    region = ["-R", "151000/151002/0/999999"]
    assert points(path, *region)["z"].tolist() == [150_000, 150_001, 150_002]

    def points_read(*words):
        done = command("convert", path, "-o", path.with_suffix(".xyz"), "--overwrite", *region, *words)
        return int(re.search(r"Read ([\d,]+) points", done.stderr)[1].replace(",", ""))

    assert points_read("--sidecars", "off") == 200_000
    assert points_read() < 150_000


def test_a_granule_with_some_beams(path):
    generator, beams = np.random.default_rng(2), {}
    with h5py.File(path, "w") as file:
        file.create_group("gt2l")
        for number, name, strength, segments in [(1, "gt1l", "weak", 3), (6, "gt3r", "strong", 9000)]:
            counts = generator.integers(0, 20, segments, "i4")
            x, y, z = generator.uniform(1, 80, (3, counts.sum()))
            z, confidence = z.astype("f4"), generator.integers(-2, 5, (len(x), 5), "i1")
            geoid = generator.uniform(-30, 30, segments).astype("f4")
            beam = file.create_group(name)
            beam.attrs["atlas_beam_type"] = np.bytes_(strength)
            beam["geolocation/segment_ph_cnt"], beam["geophys_corr/geoid"] = counts, geoid
            for own, values in {"lon_ph": x, "lat_ph": y, "h_ph": z, "signal_conf_ph": confidence}.items():
                beam.create_dataset(f"heights/{own}", data=values, **GZIP)
            beam["heights/h_ph"][0], z[0] = LARGEST, np.nan
            beams[name] = (x, y, z, confidence, np.repeat(geoid, counts), np.full(len(x), number))
    x, y, z, confidence, geoid, beam = map(np.concatenate, zip(*beams.values(), strict=True))
    assert_same_points(points(path), x=x, y=y, z=z, confidence=confidence[:, 0], beam=beam)
    found = info(path)
    assert (found["epsg"], found["vertical_datum"]) == (4326, "WGS 84 ellipsoid")
    assert "gt1r, gt2l, gt2r, gt3l" in str(found["warnings"])
    wanted = (confidence[:, 1] >= 3) & (beam == 6)
    got = points(path, beams="strong", surface="ocean", confidence_levels="3/4", vertical_datum="geoid")
    assert_same_points(got, 1e-9, x=x, y=y, z=np.where(wanted, z.astype(float) - geoid, np.nan))
    assert "gt2l" in refusal(path, beams="gt2l")


@pytest.mark.parametrize(
    ("name", "attributes", "want"),
    [
        ("z", {"positive": "Down"}, -10),
        ("z", {"standard_name": "sea_floor_depth_below_geoid"}, -10),
        ("depth", {"positive": "up"}, 10),
        ("depth", {}, 10),
    ],
)
def test_a_stated_depth_becomes_a_height(path, name, attributes, want):
    with h5py.File(path, "w") as file:
        file["x"], file["y"], file[name] = [1.0], [2.0], [10.0]
        file[name].attrs.update(attributes)
    assert points(path)["z"].tolist() == [want]
    assert points(path, z_scale=-1)["z"].tolist() == [-10]


def test_a_fill_value_in_a_column_of_integers_is_nan(path):
    with h5py.File(path, "w") as file:
        file["x"] = file["y"] = file["z"] = [1.0, 2.0]
        file["quality"] = np.int16([5, -99])
        file["quality"].attrs["_FillValue"] = np.int16(-99)
    np.testing.assert_array_equal(points(path)["quality"], [5, np.nan])
