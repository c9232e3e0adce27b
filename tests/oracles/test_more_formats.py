"""ASCII grids, VRT, SRTM, GMT, PLY and E57 as other programs write them, and the projections that `proj-core` lacks."""

import functools
import http.server
import io
import json
import os
import subprocess
import threading
import zipfile
from pathlib import Path

import laspy
import numpy as np
import pye57
import pyproj
import pytest
import rasterio
import rasterio.shutil
import scipy.io
from conftest import BINARY
from scipy.spatial.transform import Rotation

WEST, NORTH = 500_000.0, 4_000_000.0


@pytest.fixture
def tool(tmp_path):
    """Runs one of GDAL's programs, or PDAL."""
    prefix = Path(os.environ["GDAL_PYTHON"]).parents[1]
    environment = os.environ | {"PROJ_DATA": str(prefix / "share/proj")}

    def run(line):
        program, *words = line.split()
        subprocess.run(
            [prefix / "bin" / program, *words], cwd=tmp_path, env=environment, check=True, capture_output=True
        )

    return run


@pytest.fixture
def read(swathe, tmp_path):
    """The points of a file, as a record array."""

    def run(name, *words):
        swathe("convert", name, "-o", "read.csv", "--overwrite", *words)
        return np.atleast_1d(np.genfromtxt(tmp_path / "read.csv", delimiter=",", names=True))

    return run


def refusal(folder, *words):
    done = subprocess.run([BINARY, *map(str, words)], cwd=folder, capture_output=True, text=True)
    assert done.returncode != 0, done.stdout
    return done.stderr


def tiff(path, values, west=WEST, north=NORTH, cell=2.0, crs="EPSG:32610", **more):
    place = rasterio.Affine(cell, 0, west, 0, -cell, north)
    with rasterio.open(
        path, "w", "GTiff", values.shape[1], values.shape[0], 1, crs, place, values.dtype, **more
    ) as file:
        file.write(values, 1)


def in_order(x, y, z):
    return np.column_stack([x, y, z])[np.lexsort((np.round(x, 7), np.round(y, 7)))]


def assert_same_cells(points, path):
    with rasterio.open(path) as file:
        values = file.read(1, masked=True)
        rows, columns = np.nonzero(~np.ma.getmaskarray(values))
        want = in_order(*(file.transform @ (columns + 0.5, rows + 0.5)), values[rows, columns])
    got = in_order(points["x"], points["y"], points["z"])
    np.testing.assert_allclose(got[:, :2], want[:, :2], rtol=0, atol=1e-7)
    np.testing.assert_allclose(got[:, 2], want[:, 2], rtol=1e-6)


def heights(seed, shape, dtype="float32"):
    random = np.random.default_rng(seed)
    return np.where(random.random(shape) < 0.1, -9999, random.uniform(-50, 900, shape)).astype(dtype)


@pytest.mark.parametrize("dtype", ["float32", "int16"])
def test_an_esri_ascii_grid_however_it_is_saved(tool, read, tmp_path, dtype):
    tiff(tmp_path / "a.tif", heights(1, (9, 13), dtype), nodata=-9999)
    tool("gdal_translate a.tif a.asc")
    text = (tmp_path / "a.asc").read_text()
    centred = text.replace("llcorner", "llcenter").replace("500000.0", "500001.0").replace("3999982.0", "3999983.0")
    *head, body = text.split("\n", 6)
    wrapped = "\n".join([*head, *body.split()])
    titled = "\ufeffHarbour, 2024\r\n\r\n" + text.upper().replace("\n", "\r\n").replace(".", ",")
    for saved in (text, centred, wrapped, titled, text.replace(" ", "\t")):
        (tmp_path / "a.txt").write_bytes(saved.encode())
        assert_same_cells(read("a.txt"), tmp_path / "a.tif")
    (tmp_path / "a.txt").write_text(text.rsplit(" ", 2)[0])
    assert "values follow" in refusal(tmp_path, "info", "--scan", "a.txt")


def test_a_grass_ascii_grid(read, tmp_path):
    (tmp_path / "a.asc").write_text(
        "north: 10\nsouth: 4\neast: 9\nwest: 0\nrows: 2\ncols: 3\nnull: -1\n1 2 -1\n4.5 5 6\n"
    )
    assert_same_cells(read("a.asc"), tmp_path / "a.asc")


def test_an_srtm_tile(tool, read, tmp_path):
    step = 1 / 1200
    values = np.full((1201, 1201), -32768, "int16")
    values[::97, ::89] = heights(2, (13, 14), "int16")
    tiff(tmp_path / "a.tif", values, -124 - step / 2, -43 + step / 2, step, "EPSG:4326", nodata=-32768)
    tool("gdal_translate -of SRTMHGT a.tif S44W124.hgt")
    assert_same_cells(read("S44W124.hgt"), tmp_path / "a.tif")


@pytest.mark.parametrize("options", ["", "-resolution highest", "-tr 4 4", "-te 500010 3999970 500050 3999996"])
def test_a_vrt_of_overlapping_tiles(tool, read, tmp_path, options):
    (tmp_path / "tiles").mkdir()
    tiff(tmp_path / "tiles/a.tif", heights(3, (20, 20)), nodata=-9999)
    tiff(tmp_path / "tiles/b.tif", heights(4, (20, 20)), WEST + 32, NORTH - 8, nodata=-9999, compress="lzw")
    cell = 4.0 if "highest" in options else 2.0
    tiff(tmp_path / "tiles/c.tif", heights(5, (6, 6)), WEST + 8, NORTH - 60, cell, nodata=-9999)
    tool(f"gdalbuildvrt {options} a.vrt tiles/a.tif tiles/b.tif tiles/c.tif")
    assert_same_cells(read("a.vrt"), tmp_path / "a.vrt")


def test_a_vrt_whose_largest_source_starts_within_a_window(tool, read, tmp_path):
    tiff(tmp_path / "coarse.tif", heights(6, (5, 400)), cell=6.0, nodata=-9999)
    tiff(tmp_path / "fine.tif", heights(7, (9, 1100)), WEST + 74, NORTH - 6, nodata=-9999)
    tool("gdalbuildvrt -resolution highest a.vrt coarse.tif fine.tif")
    assert_same_cells(read("a.vrt"), tmp_path / "a.vrt")


def test_a_raster_too_far_away_to_number_its_cells_is_outside_the_region(tmp_path):
    tiff(tmp_path / "far.tif", heights(1, (4, 4)), 1e30, NORTH, 1e20, nodata=-9999)
    region = f"{WEST}/{WEST + 8}/{NORTH - 8}/{NORTH}"
    assert "region" in refusal(tmp_path, "grid", "far.tif", "-R", region, "--inc", "1", "-o", "o.tif")


def test_a_vrt_in_another_folder_names_sources_from_the_working_directory(tool, read, tmp_path):
    (tmp_path / "out").mkdir()
    tiff(tmp_path / "a.tif", heights(1, (4, 4)), nodata=-9999)
    tiff(tmp_path / "out/a.tif", heights(2, (4, 4)), nodata=-9999)
    tool("gdalbuildvrt out/a.vrt a.tif")
    assert 'relativeToVRT="0">a.tif' in (tmp_path / "out/a.vrt").read_text()
    assert_same_cells(read("out/a.vrt"), tmp_path / "a.tif")


def test_a_vrt_of_a_bag_keeps_the_seabed_below_the_datum(read, tmp_path):
    tiff(tmp_path / "a.tif", np.full((3, 4), -7, "f4"))
    rasterio.shutil.copy(tmp_path / "a.tif", tmp_path / "a.bag", driver="BAG")
    rasterio.shutil.copy(tmp_path / "a.bag", tmp_path / "a.vrt", driver="VRT")
    assert "DOWN" in (tmp_path / "a.vrt").read_text()
    assert set(read("a.vrt")["z"]) == set(read("a.bag")["z"]) == {-7}


def test_a_vrt_is_never_half_read(tool, tmp_path):
    tiff(tmp_path / "a.tif", heights(6, (4, 4)))
    tool("gdalwarp -of VRT -t_srs EPSG:4326 a.tif warped.vrt")
    assert "VRTWarpedDataset" in refusal(tmp_path, "info", "warped.vrt")
    tool("gdalbuildvrt a.vrt a.tif")
    text = (tmp_path / "a.vrt").read_text()
    derived = 'band="1" subClass="VRTDerivedRasterBand"><PixelFunctionType>sum</PixelFunctionType>'
    (tmp_path / "sum.vrt").write_text(text.replace('band="1">', derived))
    assert "PixelFunctionType" in refusal(tmp_path, "info", "sum.vrt")
    (tmp_path / "a.tif").unlink()
    assert "a.tif: no such file" in refusal(tmp_path, "info", "--scan", "a.vrt")


def test_a_vrt_from_a_server_names_no_local_file(swathe, tool, read, tmp_path):
    (tmp_path / "served").mkdir()
    tiff(tmp_path / "served/a.tif", heights(7, (4, 4)), nodata=-9999)
    tool("gdalbuildvrt served/a.vrt served/a.tif")
    local = (tmp_path / "served/a.vrt").read_text().replace(">a.tif<", f">{tmp_path}/served/a.tif<")
    (tmp_path / "served/local.vrt").write_text(local)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        assert_same_cells(read(f"{url}/a.vrt"), tmp_path / "served/a.tif")
        assert "may not name a file" in refusal(tmp_path, "info", "--scan", f"{url}/local.vrt")
        for hook in ("grid:inc=2,output=o.tif", "hillshade"):
            error = refusal(tmp_path, "run", f"{url}/local.vrt", "--hook", "checksum", "--hook", hook, "--overwrite")
            assert "may name no other" in error or "may not name a file" in error, error
        hooks = ["--hook", "checksum", "--hook", "filename_filter:match=a.tif,stage=collection", "--hook"]
        before = "diff:before=./url_fetcher/local.vrt,output=change.tif"
        assert "may name no other" in refusal(tmp_path, "run", f"{url}/local.vrt", f"{url}/a.tif", *hooks, before)

        # A later run finds what this one saves and unpacks.
        with zipfile.ZipFile(tmp_path / "served/packed.zip", "w") as archive:
            archive.writestr("inner.vrt", local)
            archive.writestr("disguised.tif", local)
        swathe("run", f"{url}/local.vrt", f"{url}/packed.zip", "--hook", "unzip")
        server.shutdown()
    for name in ("local.vrt", "inner.vrt", "disguised.tif"):
        assert "may name no other" in refusal(tmp_path, "info", "--scan", next(tmp_path.glob(f"url_fetcher/**/{name}")))
    (tmp_path / "url_fetcher/trusted.vrt").write_text(local)
    assert_same_cells(read("url_fetcher/trusted.vrt"), tmp_path / "served/a.tif")


@pytest.mark.parametrize("offset", [0, 1])
def test_the_flat_grid_of_gmt(read, tmp_path, offset):
    with scipy.io.netcdf_file(tmp_path / "a.grd", "w") as file:
        file.createDimension("side", 2)
        file.createDimension("xysize", 6)
        ranges = {"x_range": [10, 14 + 2 * offset], "y_range": [5, 7 + 2 * offset], "spacing": [2, 2]}
        for name, values in ranges.items():
            file.createVariable(name, "d", ("side",))[:] = values
        file.createVariable("dimension", "i", ("side",))[:] = [3, 2]
        z = file.createVariable("z", "f", ("xysize",))
        z[:], z.node_offset, z.scale_factor = [1, 2, 3, 4, np.nan, 6], offset, 2.0
    points = read("a.grd")
    want = [(10, 7, 2), (12, 7, 4), (14, 7, 6), (10, 5, 8), (14, 5, 12)]
    assert points[["x", "y", "z"]].tolist() == [(x + offset, y + offset, z) for x, y, z in want]


def test_a_grid_whose_longitudes_pass_360(swathe, read, tmp_path):
    tiff(tmp_path / "a.tif", np.arange(20, 380, dtype="float32")[None].repeat(2, 0), 20, 1, 1, "EPSG:4326")
    (tmp_path / "sites.csv").write_text("lon,lat\n10.5,0.5\n-20.5,0.5\n")
    table = swathe("zonal", "sites.csv", "--source", "a.tif", "--stats", "mean").decode()
    assert [line.split(",")[-1] for line in table.split()[1:]] == ["370", "339"]
    assert sorted(read("a.tif", "-R", "9/11/0/1")["z"]) == [369, 370]


@pytest.mark.parametrize("mode", ["ascii", "little", "big"])
def test_ply(read, tmp_path, mode):
    random, cloud = np.random.default_rng(8), laspy.create(point_format=2)
    cloud.header.offsets = [WEST, NORTH, 0]
    cloud.x, cloud.y, cloud.z = random.uniform(0, 90, (3, 500)) + [[WEST], [NORTH], [0]]
    cloud.red, cloud.classification = random.integers(0, 65535, 500), random.integers(1, 6, 500)
    cloud.write(tmp_path / "a.las")
    option = "--writers.ply.precision=2" if mode == "ascii" else f"--writers.ply.storage_mode={mode} endian"
    prefix = Path(os.environ["GDAL_PYTHON"]).parent
    subprocess.check_call([prefix / "pdal", "translate", "a.las", "a.ply", option], cwd=tmp_path)
    points = read("a.ply", "--columns", "x,y,z,red,classification")
    for name in points.dtype.names:
        np.testing.assert_allclose(points[name], np.asarray(cloud[name]), rtol=0, atol=1e-6)


def test_a_ply_mesh_gives_its_vertices(read, tmp_path):
    head = "ply\nformat ascii 1.0\nelement vertex 3\n" + "".join(f"property float {axis}\n" for axis in "xyz")
    text = (
        head + "element face 1\nproperty list uchar int vertex_indices\nend_header\n0 0 1\n1 0 2.5\nnan 1 3\n3 0 1 2\n"
    )
    (tmp_path / "a.ply").write_bytes(text.replace("\n", "\r\n").encode())
    assert read("a.ply")[["x", "y", "z"]].tolist() == [(0, 0, 1), (1, 0, 2.5)]


def test_e57_scans_are_placed_by_their_poses(read, tmp_path):
    random, want = np.random.default_rng(9), []
    with pye57.E57(str(tmp_path / "a.e57"), mode="w") as file:
        for count in (70_000, 300):
            own, is_lost = random.uniform(-30, 30, (count, 3)).astype("f4").astype("f8"), random.random(count) < 0.1
            turn, shift = Rotation.random(random_state=count), random.uniform(0, 1e5, 3)
            scan = {f"cartesian{axis}": own[:, place].copy() for place, axis in enumerate("XYZ")}
            scan |= {"cartesianInvalidState": 2 * is_lost.astype("i1"), "colorRed": np.full(count, 255, "u1")}
            scan |= {f"color{name}": np.zeros(count, "u1") for name in ("Green", "Blue")}
            file.write_scan_raw(scan, rotation=np.roll(turn.as_quat(), 1), translation=shift)
            want.append(turn.apply(own[~is_lost]) + shift)
    points = read("a.e57", "--columns", "x,y,z,red")
    np.testing.assert_allclose(np.column_stack([points[axis] for axis in "xyz"]), np.vstack(want), rtol=0, atol=1e-5)
    assert set(points["red"]) == {65535}
    damaged = bytearray((tmp_path / "a.e57").read_bytes())
    damaged[5000] ^= 1
    (tmp_path / "a.e57").write_bytes(damaged)
    assert "checksum" in refusal(tmp_path, "info", "--scan", "a.e57")


def test_e57_values_that_are_flagged_as_invalid_are_zero(read, tmp_path):
    fields = {f"cartesian{axis}": [1, 2, 3] for axis in "XYZ"} | {"intensity": [3] * 3, "colorRed": [3] * 3}
    fields |= {"isIntensityInvalid": [0, 1, 0], "isColorInvalid": [0, 0, 1]}
    arrays, e57 = {name: np.array(values, "f8") for name, values in fields.items()}, pye57.libe57
    with pye57.E57(str(tmp_path / "a.e57"), mode="w") as file:
        image, buffers = file.image_file, e57.VectorSourceDestBuffer()
        prototype, scan = e57.StructureNode(image), e57.StructureNode(image)
        for name, values in arrays.items():
            prototype.set(name, e57.IntegerNode(image, 0, 0, 3))
            buffers.append(e57.SourceDestBuffer(image, name, values, 3, True, True))
        records = e57.CompressedVectorNode(image, prototype, e57.VectorNode(image, True))
        scan.set("points", records)
        file.data3d.append(scan)
        writer = records.writer(buffers)
        writer.write(3)
        writer.close()
    points = read("a.e57", "--columns", "x,y,z,intensity,red")
    assert points[["intensity", "red"]].tolist() == [(65535, 65535), (0, 65535), (65535, 0)]


@pytest.mark.parametrize(
    ("crs", "degrees", "box"),
    [
        ("+proj=sinu +R=6371007.181", "EPSG:4326", (-179, -89, 179, 89)),
        ("ESRI:54008", "EPSG:4326", (-179, -89, 179, 89)),
        ("ESRI:54009", "EPSG:4326", (-179, -89, 179, 89)),
        ("ESRI:54017", "EPSG:4326", (-179, -85, 179, 85)),
        ("+proj=cea +lon_0=100 +lat_ts=-45 +x_0=7 +datum=WGS84", "EPSG:4326", (-70, -85, 179, 85)),
        ("EPSG:6933", "EPSG:4326", (-179, -85, 179, 85)),
        ("EPSG:2048", "EPSG:4148", (18, -34, 20, -29)),
        ("EPSG:22287", "EPSG:4222", (26, -33, 28, -23)),
        ("EPSG:29377", "EPSG:4293", (16, -28, 18, -18)),
    ],
)
def test_projections(swathe, read, tmp_path, crs, degrees, box):
    places = np.random.default_rng(10).uniform(box[:2], box[2:], (200, 2))
    projected = np.column_stack(pyproj.Transformer.from_crs(degrees, crs, always_xy=True).transform(*places.T))
    for given, source, target, want, limit in [
        (places, degrees, crs, projected, 1e-3),
        (projected, crs, degrees, places, 1e-7),
    ]:
        text = io.StringIO()
        np.savetxt(text, np.column_stack([given, given[:, 0] * 0]), "%.12f", ",", header="x,y,z", comments="")
        (tmp_path / "a.csv").write_text(text.getvalue())
        points = read("a.csv", "--reader-args", f"src_srs={source}", "--crs", target)
        np.testing.assert_allclose(np.column_stack([points["x"], points["y"]]), want, rtol=0, atol=limit)

    # GDAL's keys and WKT are understood, and GDAL understands ours.
    tiff(tmp_path / "a.tif", np.ones((2, 2), "f4"), *(projected[0] + [-1, 1]), crs=crs)
    (tmp_path / "b.csv").write_text("x,y,z\n{},{},1\n".format(*projected[0]))
    for dialect in ("WKT1_ESRI", "WKT1_GDAL", "WKT2_2019", None):
        (tmp_path / "b.prj").write_text(pyproj.CRS(crs).to_wkt(dialect or "WKT2_2019"))
        first = read("b.csv" if dialect else "a.tif", "--crs", degrees)[0]
        assert [first["x"], first["y"]] == pytest.approx(places[0], abs=1e-7), dialect
    swathe("grid", "a.csv", "--reader-args", f"src_srs={crs}", "--inc", "1000000", "-o", "o.tif")
    with rasterio.open(tmp_path / "o.tif") as file:
        back = pyproj.Transformer.from_crs(file.crs.to_wkt(), degrees, always_xy=True).transform(*projected[0])
    assert back == pytest.approx(places[0], abs=1e-7)
    assert json.loads(swathe("info", "o.tif", "--json"))["crs"]
