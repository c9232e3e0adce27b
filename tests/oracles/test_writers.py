"""What `swathe convert` writes, as laspy, LASzip, PDAL and pyarrow read it."""

import csv
import io
import json
import os
import subprocess
from pathlib import Path

import laspy
import numpy as np
import pyarrow.parquet
import pyproj
import pytest

# Every version and point format, extra bytes of each kind, extended records, and no points at all.
VARIETY = [
    "1.0_0.las",
    "simple1_1.las",
    "point-color.las.laz",
    "autzen_trim.laz",
    "mvk-thin.las",
    "epsg_4326.las",
    "1_4_w_evlr.laz",
    "pdrf7-v4-1.4.las",
    "test_data_77055_627760_LA93_IGN69.laz",
    "extrabytes.las",
    "unregistered_extra_bytes.las",
    "lots_of_vlr.las",
    "simple_with_page.copc.laz",
    "no-points-1.3.laz",
]
ENDINGS = ["las", "laz", "copc.laz"]
WAVEFORMS = ["pdrf4-1.3.laz", "pdrf5-1.3.laz", "pdrf9-1.4.laz", "fullwave.laz"]
REWRITTEN = {"laszip encoded", "copc", "LASF_Projection", "liblas"}


def pdal(*words):
    prefix = Path(os.environ["GDAL_PYTHON"]).parents[1]
    environment = {**os.environ, "PROJ_DATA": str(prefix / "share/proj")}
    return subprocess.check_output([prefix / "bin/pdal", *map(str, words)], env=environment, text=True)


def by_pdal(path, *options):
    """Each dimension's values."""
    text = pdal("translate", path, "STDOUT", "--writer=writers.text", "--writers.text.precision=9", *options)
    names, _, rows = text.partition("\n")
    names = next(csv.reader([names]))
    table = np.loadtxt(io.StringIO(rows), delimiter=",", ndmin=2) if rows else np.empty((0, len(names)))
    return dict(zip(names, table.T, strict=True))


def by_laspy(source):
    """The same, with x, y and z as they are stored and scan angles in the steps of LAS 1.4."""
    columns = {}
    for name in source.point_format.dimension_names:
        values = np.array(source[name])
        if name == "scan_angle_rank":
            name, values = "scan_angle", np.round(values / 0.006)
        columns |= {name: values} if values.ndim == 1 else {f"{name}_{at}": part for at, part in enumerate(values.T)}
    return columns


def assert_same_points(got, want, in_order):
    tables = [np.array([columns[name] for name in want], dtype=float) for columns in (got, want)]
    np.testing.assert_array_equal(*(table if in_order else table[:, np.lexsort(table)] for table in tables))


def kept_records(source):
    records = [*source.header.vlrs, *(source.header.evlrs or [])]
    kept = (record for record in records if record.user_id not in REWRITTEN and record.record_id not in (4, 65535))
    return [(record.user_id, record.record_id, record.record_data_bytes()) for record in kept]


@pytest.mark.parametrize("name", VARIETY + WAVEFORMS)
def test_laspy_reads_every_attribute(points, swathe, tmp_path, name):
    source = laspy.read(points / name)
    for ending in ENDINGS:
        swathe("convert", points / name, "-o", f"out.{ending}")
        ours, want = laspy.read(tmp_path / f"out.{ending}"), by_laspy(source)
        if ending == "copc.laz":
            assert ours.point_format.id in (6, 7, 8)
        else:
            assert ours.points.array.tobytes() == source.points.array.tobytes()
        assert_same_points(by_laspy(ours), want, in_order=ending != "copc.laz")
        assert [*ours.header.scales, *ours.header.offsets] == [*source.header.scales, *source.header.offsets]
        assert ours.header.global_encoding.gps_time_type == source.header.global_encoding.gps_time_type
        assert kept_records(ours) == kept_records(source)
        if len(ours.points):
            axes = np.array([ours.x, ours.y, ours.z])
            np.testing.assert_allclose([ours.header.mins, ours.header.maxs], [axes.min(1), axes.max(1)], rtol=1e-14)
            assert ours.header.number_of_points_by_return[0] == np.sum(ours.return_number == 1)


def random_cloud(point_format, seed, count):
    """Seeded points whose bytes each change at a rate of their own, on all scanner channels, with extra bytes."""
    rng = np.random.default_rng([point_format, seed])
    header = laspy.LasHeader(point_format=point_format, version="1.4")
    header.add_extra_dim(laspy.ExtraBytesParams("extra", "u2"))
    shape = (count, header.point_format.size)
    changes = rng.random(shape) < rng.choice([0.002, 0.1, 1], shape[1])
    rows = np.cumsum(changes * rng.integers(0, 256, shape), axis=0).astype("u1")
    records = rows.view(header.point_format.dtype()).ravel()
    for name in records.dtype.names:
        if name in ("X", "Y", "Z") or records.dtype[name].kind == "f":
            steps = rng.choice([0, 1, 3, -7, 900], count, p=[0.3, 0.5, 0.1, 0.08, 0.02])
            records[name] = np.cumsum(steps) * (1e-5 if name == "gps_time" else 1) + 300_000
    return laspy.LasData(header, laspy.PackedPointRecord(records, header.point_format))


def assert_both_decoders_give(path, records):
    """LASzip and laz-rs read the whole file, and LASzip finds its last point through the chunk table."""
    for backend in (laspy.LazBackend.Laszip, laspy.LazBackend.Lazrs, laspy.LazBackend.LazrsParallel):
        assert laspy.read(path, laz_backend=backend).points.array.tobytes() == records.tobytes(), backend
    with laspy.open(path, laz_backend=laspy.LazBackend.Laszip) as reader:
        reader.seek(len(records) - 1)
        assert reader.read_points(1).array.tobytes() == records[-1:].tobytes()


@pytest.mark.parametrize("point_format", range(11))
@pytest.mark.parametrize(("seed", "count"), [(0, 1), (1, 5000), (2, 50_300)])
def test_laszip_decodes_every_format_and_makes_it_no_smaller(swathe, tmp_path, point_format, seed, count):
    source = random_cloud(point_format, seed, count)
    source.write(tmp_path / "in.las")
    source.write(tmp_path / "laszip.laz", laz_backend=laspy.LazBackend.Laszip)
    swathe("convert", "in.las", "-o", "out.laz")
    assert_both_decoders_give(tmp_path / "out.laz", source.points.array)
    assert (tmp_path / "out.laz").stat().st_size <= 1.01 * (tmp_path / "laszip.laz").stat().st_size


@pytest.mark.parametrize("point_format", [1, 6, 8])
def test_chunks_that_are_copied_from_laszip_are_read_by_every_decoder(swathe, tmp_path, point_format):
    clouds = [random_cloud(point_format, seed, count) for seed, count in [(3, 50_700), (4, 80_000)]]
    for name, cloud in zip("ab", clouds, strict=True):
        cloud.write(tmp_path / f"{name}.laz", laz_backend=laspy.LazBackend.Laszip)
    swathe("run", "a.laz", "b.laz", "--hook", "range-z:max_z=9000.005,soft=true", "--hook", "write:output=out.laz")
    want = laspy.PackedPointRecord(np.concatenate([cloud.points.array for cloud in clouds]), clouds[0].point_format)
    want.classification[want.Z > 900_000] = 7
    assert_both_decoders_give(tmp_path / "out.laz", want.array)
    pdal("translate", tmp_path / "out.laz", tmp_path / "pdal.las", "--writers.las.forward=all")
    for name in ("X", "Z", "intensity", "gps_time"):
        np.testing.assert_array_equal(laspy.read(tmp_path / "pdal.las")[name], want[name])
    # Copying shows as a chunk size of -1, which means that it varies.
    file = (tmp_path / "out.laz").read_bytes()
    assert (file[file.index(b"laszip encoded") + 64 :][:4] == b"\xff" * 4) == (point_format > 5)


@pytest.mark.parametrize("name", VARIETY)
def test_pdal_reads_every_attribute_and_the_crs(points, swathe, tmp_path, name):
    def crs(path):
        wkt = json.loads(pdal("info", "--metadata", path))["metadata"]["srs"].get("horizontal")
        return wkt and pyproj.CRS(wkt)

    want, own = by_pdal(points / name), crs(points / name)
    for ending in ENDINGS:
        swathe("convert", points / name, "-o", f"out.{ending}")
        got, written = by_pdal(tmp_path / f"out.{ending}"), crs(tmp_path / f"out.{ending}")
        if ending == "copc.laz":
            for columns in (got, want):
                columns["ScanAngleRank"] = np.round(columns["ScanAngleRank"] / 0.006)
                # In the older formats only, PDAL reads class 12 as class 0 and a flag.
                columns["Overlap"][columns["Classification"] == 12] = 1
                columns["Classification"][columns["Classification"] == 12] = 0
        assert_same_points(got, want, in_order="copc" not in name + ending)
        assert bool(written) == bool(own)
        if own:
            at = (want["X"][:1], want["Y"][:1])
            np.testing.assert_allclose(pyproj.Transformer.from_crs(own, written, always_xy=True).transform(*at), at)


@pytest.mark.parametrize("name", WAVEFORMS)
def test_wave_packets_reach_pdal_in_copc_though_it_reads_no_format_that_has_them(points, swathe, tmp_path, name):
    swathe("convert", points / name, "-o", "out.copc.laz")
    want = {column: laspy.read(points / name)[column] for column in ("wavepacket_offset", "wavepacket_size")}
    assert_same_points(by_pdal(tmp_path / "out.copc.laz"), want, in_order=False)


def test_copc_is_queried_by_bounds_and_by_resolution(points, swathe, tmp_path):
    # One stray point puts the survey deep in the tree, under a second page of the hierarchy.
    source = laspy.read(points / "bcts_3.laz")
    source.X[0] += 5_000_000
    source.write(tmp_path / "in.las")
    swathe("convert", "in.las", "-o", "out.copc.laz")
    x, y = np.array(source.x), np.array(source.y)
    (west, east), (south, north) = (np.quantile(axis, [0.4, 0.6]) + 0.001 for axis in (x, y))
    inside = (x > west) & (x < east) & (y > south) & (y < north)
    want = np.sort(source.gps_time[inside])

    got = by_pdal(tmp_path / "out.copc.laz", f"--readers.copc.bounds=([{west},{east}],[{south},{north}])")
    np.testing.assert_allclose(np.sort(got["GpsTime"]), want, rtol=0, atol=1e-8)
    with laspy.CopcReader.open(tmp_path / "out.copc.laz") as reader:
        info = reader.copc_info
        assert (info.gps_min, info.gps_max) == (source.gps_time.min(), source.gps_time.max())
        assert any(entry.point_count == -1 for entry in reader.root_page.entries.values())
        assert len(reader.query()) == len(x)
        upper = reader.query(level=7)
        coarse = reader.query(level=range(8))

    def voxels(some):
        places = (np.array([some.x, some.y, some.z]).T - info.center + info.halfsize) // (info.spacing / 2**7)
        return np.unique(places.astype(np.int64) @ [1, 2**20, 2**40])

    np.testing.assert_array_equal(voxels(coarse), voxels(source))
    assert len(voxels(upper)) == len(upper) > 1000
    assert len(by_pdal(tmp_path / "out.copc.laz", f"--readers.copc.resolution={info.spacing / 100}")["X"]) == len(
        coarse
    )


@pytest.mark.parametrize("name", ["autzen_trim.laz", "extrabytes.las", "fullwave.laz", "no-points-1.3.laz"])
def test_tables_hold_every_column(points, swathe, tmp_path, name):
    source = laspy.read(points / name)
    want = by_laspy(source) | {axis: np.array(source[axis]) for axis in "xyz"}
    swathe("convert", points / name, "-o", "out.parquet")
    swathe("convert", points / name, "-o", "out.csv")
    table = pyarrow.parquet.read_table(tmp_path / "out.parquet")
    with open(tmp_path / "out.csv", newline="") as text:
        names, *rows = csv.reader(text)
    assert names == table.column_names
    assert {*want} - {*names} == {*"XYZ"}
    for column, printed in zip(names, np.array(rows, dtype=float).reshape(-1, len(names)).T, strict=True):
        stored = table[column].to_numpy()
        np.testing.assert_allclose(printed.astype(stored.dtype), stored, rtol=2e-7 if stored.itemsize < 8 else 1e-15)
        if column == "scan_angle":
            np.testing.assert_array_equal(np.round(stored / 0.006), want[column])
        else:
            np.testing.assert_array_equal(stored, want[column], strict=True)


def test_parquet_keeps_a_tables_text_and_ids(swathe, tmp_path):
    (tmp_path / "a.csv").write_text('x,y,z,name,id,code\n1,2,3,"é, b",9007199254740993,007\n4,5,6,,2,10\n', "utf-8")
    (tmp_path / "b.csv").write_text("x,y,z,code\n7,8,9,12\n")
    swathe("convert", "a.csv", "b.csv", "-o", "out.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet").drop_columns(["y", "z"]).to_pydict() == {
        "x": [1, 4, 7],
        "name": ["é, b", None, None],
        "id": [9007199254740993, 2, None],
        "code": ["007", "10", "12"],
    }


def test_reprojection_is_kept_to_the_step_and_declared(points, swathe, tmp_path):
    source = laspy.read(points / "test_data_77055_627760_LA93_IGN69.laz")
    for code, step in [(4171, 1e-7), (3857, 0.01)]:
        want = pyproj.Transformer.from_crs(2154, code, always_xy=True).transform(source.x, source.y)
        for output in (f"{code}.laz", f"{code}.parquet"):
            swathe("convert", points / "test_data_77055_627760_LA93_IGN69.laz", "-o", output, "--crs", f"EPSG:{code}")
        ours, table = laspy.read(tmp_path / f"{code}.laz"), pyarrow.parquet.read_table(tmp_path / f"{code}.parquet")
        for got in ([ours.x, ours.y], [table["x"], table["y"]]):
            np.testing.assert_allclose(got, want, rtol=0, atol=0.52 * step)
        for crs in (ours.header.parse_crs(), pyproj.CRS(table.schema.metadata[b"crs"].decode())):
            assert crs.to_2d().to_epsg() == code


def test_a_clip_keeps_the_points_that_pdal_keeps(points, swathe, tmp_path):
    outline = [[636100.003, 849000.003], [637000.003, 848950.003], [636600.003, 849450.003], [636100.003, 849000.003]]
    hole = [[636500.003, 849100.003], [636700.003, 849100.003], [636600.003, 849300.003], [636500.003, 849100.003]]
    shape = json.dumps({"type": "Polygon", "coordinates": [outline, hole]})
    (tmp_path / "zone.geojson").write_text(shape)
    swathe("convert", points / "autzen_trim.laz", "-o", "out.laz", "--clip", "zone.geojson")
    rings = ",".join("(" + ",".join(f"{x} {y}" for x, y in ring) + ")" for ring in (outline, hole))
    want = by_pdal(points / "autzen_trim.laz", "crop", f"--filters.crop.polygon=POLYGON({rings})")
    assert len(want["X"]) > 10_000
    assert_same_points(by_pdal(tmp_path / "out.laz"), want, in_order=True)
