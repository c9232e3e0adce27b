"""NetCDF and BAG, against arithmetic and GDAL."""

import json

import h5py
import numpy as np
import pyproj
import pytest
import rasterio
import rasterio.shutil
import scipy.io
from hdf5_support import assert_same_points, command, info, points, refusal

LON, LAT = 10 + 0.01 * np.arange(610), 40 + 0.02 * np.arange(450)
Z = np.random.default_rng(1).integers(-3000, 3000, (len(LAT), len(LON)), "i2")
XML = """<m><MD_Dimension><dimensionName>row</dimensionName><resolution>{step[1]}</resolution></MD_Dimension>
<MD_Dimension><dimensionName>column</dimensionName><resolution>{step[0]}</resolution></MD_Dimension>
<cornerPoints><coordinates>500000,4000000 {corner}</coordinates></cornerPoints>{crs}</m>"""
SYSTEM = "<referenceSystemIdentifier><code>{}</code></referenceSystemIdentifier>"


def netcdf(path, dimensions, values, storage=None, **attributes):
    """`dimensions` maps names to coordinates, in the order of the axes."""
    with h5py.File(path, "w") as file:
        z = file.create_dataset("field", data=values, **(storage or {}))
        z.attrs.update(attributes)
        for axis, (name, coordinates) in enumerate(dimensions.items()):
            file[name] = coordinates
            file[name].make_scale(name)
            z.dims[axis].attach_scale(file[name])
    return path


def bag(path, elevation, step, corner, crs):
    with h5py.File(path, "w") as file:
        file["BAG_root/elevation"] = np.float32(elevation)
        file["BAG_root/uncertainty"] = np.float32(elevation) / 4
        file["BAG_root/metadata"] = np.frombuffer(XML.format(step=step, corner=corner, crs=crs).encode(), "S1")
    return path


def assert_as_gdal(path):
    ours = info(path)
    with rasterio.open(path) as source:
        np.testing.assert_allclose(ours["geotransform"], source.transform.to_gdal(), rtol=1e-12)
        assert (ours["bands"], ours["nodata"], ours["epsg"]) == (source.count, source.nodata, source.crs.to_epsg())
        x, y = rasterio.transform.xy(source.transform, *np.indices(source.shape).reshape(2, -1))
        z = source.read(1, masked=True).astype(float).filled(np.nan).ravel()
        assert_same_points(points(path), 1e-7, x=x, y=y, z=z * source.scales[0] + source.offsets[0])


@pytest.mark.parametrize("storage", [{}, {"chunks": (64, 100)}, {"chunks": (77, 50), "compression": "gzip"}])
@pytest.mark.parametrize("order", ["south first", "north first", "east first", "transposed"])
def test_orientations(tmp_path, order, storage):
    dimensions, values = {
        "south first": ({"lat": LAT, "lon": LON}, Z),
        "north first": ({"lat": LAT[::-1], "lon": LON}, Z[::-1]),
        "east first": ({"lat": LAT, "lon": LON[::-1]}, Z[:, ::-1]),
        "transposed": ({"lon": LON, "lat": LAT}, Z.T),
    }[order]
    path = netcdf(tmp_path / "a.nc", dimensions, values, storage)
    assert_same_points(points(path), 1e-9, x=LON, y=LAT[:, None], z=Z)
    got = points(path, "-R", "11.005/12.005/41.01/42.01")
    assert_same_points(got, 1e-9, x=LON[101:201], y=LAT[51:101, None], z=Z[51:101, 101:201])


def test_packed_latitudes_are_unpacked_before_the_flip_is_decided(tmp_path):
    path = netcdf(tmp_path / "a.nc", {"lat": np.int16([0, 1, 2]), "lon": [5.0, 6.0]}, Z[:3, :2])
    with h5py.File(path, "a") as file:
        file["lat"].attrs.update(scale_factor=-1.0, add_offset=50.0)
    assert info(path)["geotransform"] == [4.5, 1, 0, 50.5, 0, -1]
    assert_same_points(points(path), x=[5, 6], y=[[50], [49], [48]], z=Z[:3, :2])


@pytest.mark.parametrize(
    ("attributes", "want"),
    [
        ({"_FillValue": np.int16(-2), "missing_value": np.int16([1, 3])}, [-1, 0, 2]),
        ({"valid_range": np.int16([0, 2]), "scale_factor": 2.0, "add_offset": 1.0}, [1, 3, 5]),
        ({"valid_range": [1.0, 5.0], "scale_factor": 2.0, "add_offset": 1.0}, [1, 3, 5]),
        ({"_Unsigned": "true", "_FillValue": np.int16(-1)}, [0, 1, 2, 3, 65534]),
    ],
)
def test_packing(tmp_path, attributes, want):
    values = np.int16([[-2, -1, 0], [1, 2, 3]])
    path = netcdf(tmp_path / "a.nc", {"y": [0, 1], "x": [0, 1, 2]}, values, **attributes)
    assert sorted(points(path)["z"]) == want
    assert info(path)["band_stats"] == [
        pytest.approx({"valid": len(want), "min": want[0], "max": want[-1], "mean": np.mean(want)})
    ]


@pytest.mark.parametrize(
    ("attributes", "want"),
    [
        ({"missing_value": np.int16(-99)}, [1, 2, 157, 255]),
        ({"missing_value": np.int8(-99)}, [1, 2, 255]),
        ({"missing_value": np.int16(-99), "_Unsigned": "true"}, [1, 2, 255]),
        ({"missing_value": -1}, [1, 2, 157]),
        ({"valid_range": np.int16([-99, 200])}, [1, 2, 157]),
        ({"valid_range": np.int8([2, -2])}, [2, 157]),
    ],
)
def test_negative_attributes_of_unsigned_values(tmp_path, attributes, want):
    path = netcdf(tmp_path / "a.nc", {"y": [0, 1], "x": [0, 1]}, np.uint8([[1, 2], [157, 255]]), **attributes)
    assert sorted(points(path)["z"]) == want


def test_each_band_has_its_own_empty_cells(tmp_path):
    values = np.uint8([[[255, 255], [10, 20]], [[1, 2], [3, 255]]])
    dimensions = {"time": [1, 2], "lat": [0.5, 1.5], "lon": [0.5, 1.5]}
    path = netcdf(tmp_path / "a.nc", dimensions, values, valid_range=np.uint8([0, 100]))
    zone = tmp_path / "zone.geojson"
    zone.write_text(json.dumps({"type": "Polygon", "coordinates": [[[0, 0], [2, 0], [2, 2], [0, 2], [0, 0]]]}))
    output = tmp_path / "out.csv"
    command("zonal", zone, "--source", path, "--bands", "1,2", "--stats", "mean", "--pixels", "centre", "-o", output)
    row = np.genfromtxt(output, delimiter=",", names=True)
    assert (row["band_1_mean"], row["band_2_mean"]) == (15, 2)


def test_a_grid_across_the_antimeridian_is_a_raster(tmp_path):
    path = netcdf(tmp_path / "a.nc", {"lat": np.arange(3.0), "lon": [178.0, 179, -180, -179]}, Z[:3, :4])
    assert info(path)["geotransform"] == [177.5, 1, 0, 2.5, 0, -1]


@pytest.mark.parametrize(("long_name", "is_depth"), [("Water depth", True), ("Elevation and sea depth", False)])
def test_a_description_may_call_the_cells_depths(tmp_path, long_name, is_depth):
    axes = {"lat": np.arange(3.0), "lon": np.arange(4.0)}
    paths = netcdf(tmp_path / "a.nc", axes, Z[:3, :4], long_name=long_name), netcdf(tmp_path / "b.nc", axes, Z[:3, :4])
    done = command("convert", *paths, "-o", tmp_path / "out.csv")
    assert (done.returncode, "z_positive" in done.stderr) == (int(is_depth), is_depth)


def test_longitudes_outgrow_their_valid_range(tmp_path):
    lon, even, uneven = np.array([45.0, 135, 225, 315]), np.arange(3.0), np.array([0, 1, 3.0])
    for lat, arguments in [(even, {}), (even, {"extra": "field"}), (uneven, {})]:
        path = netcdf(tmp_path / "a.nc", {"lat": lat, "lon": lon}, Z[:3, :4])
        with h5py.File(path, "a") as file:
            file["lon"].attrs["valid_range"] = [-180.0, 180.0]
        assert_same_points(points(path, **arguments), x=lon, y=lat[:, None], z=Z[:3, :4])
    with h5py.File(path, "w") as file:
        file["lon"], file["lat"], file["z"] = [[45.0, 315], [225, 999]], np.ones((2, 2)), [[1, 2], [3, 4]]
        file["lon"].attrs["valid_range"] = [-180.0, 180.0]
    assert points(path)["x"].tolist() == [45, 315, 225]


@pytest.mark.parametrize(("code", "metres"), [(32610, 1), (2992, 0.3048)])
@pytest.mark.parametrize("y", [[400.0, 401, 402], [400.0, 401, 405]])
def test_kilometres_are_converted_to_the_unit_of_src_srs(tmp_path, monkeypatch, code, metres, y):
    x, y = np.array([500.0, 501.0]), np.array(y)
    path = netcdf(tmp_path / "a.nc", {"y": y, "x": x}, Z[:3, :2])
    with h5py.File(path, "a") as file:
        file["x"].attrs["units"] = file["y"].attrs["units"] = "km"
    # The sidecar of this first read is in kilometres, and must not hide the file from the region.
    monkeypatch.delenv("SWATHE_SIDECARS")
    assert_same_points(points(path), x=x, y=y[:, None], z=Z[:3, :2])
    got = points(path, "-R", "1e5/2e6/1e5/2e6", src_srs=f"EPSG:{code}")
    assert_same_points(got, 1e-6, x=x * 1000 / metres, y=y[:, None] * 1000 / metres, z=Z[:3, :2])


def test_further_axes_are_bands(tmp_path):
    values = np.arange(120.0).reshape(2, 3, 4, 5)
    dimensions = {"time": [1, 2], "level": [1, 2, 3], "lat": LAT[:4], "lon": LON[:5]}
    path = netcdf(tmp_path / "a.nc", dimensions, values, {"chunks": (2, 2, 3, 3), "compression": "gzip"})
    assert [band["mean"] for band in info(path)["band_stats"]] == pytest.approx(values.mean((2, 3)).ravel())
    assert_same_points(points(path, band_no=5), 1e-9, x=LON[:5], y=LAT[:4, None], z=values[1, 1])


def test_uneven_and_curved_grids_are_points(tmp_path):
    uneven = np.array([1.0, 2.0, 4.0, 8.0])
    path = netcdf(tmp_path / "a.nc", {"lat": uneven, "lon": LON[:4]}, Z[:4, :4])
    assert info(path)["kind"] == "points"
    assert_same_points(points(path), x=LON[:4], y=uneven[:, None], z=Z[:4, :4])
    netcdf(path, {"lon": LON[:3], "lat": uneven}, Z[:3, :4])
    assert_same_points(points(path), x=LON[:3, None], y=uneven, z=Z[:3, :4])
    netcdf(path, {"time": [0], "row": range(4), "column": range(4)}, Z[None, :4, :4], coordinates="nav_x nav_y")
    x, y = np.random.default_rng(1).uniform(0, 50, (2, 4, 4))
    with h5py.File(path, "a") as file:
        file["nav_x"], file["nav_y"] = x, y
        file["nav_x"].attrs["units"], file["nav_y"].attrs["units"] = "degrees_east", "degrees_north"
    assert_same_points(points(path), x=x, y=y, z=Z[:4, :4])


def test_several_variables_need_a_choice(tmp_path):
    path = netcdf(tmp_path / "a.nc", {"lat": LAT[:2], "lon": LON[:2]}, Z[:2, :2])
    with h5py.File(path, "a") as file:
        file["other"] = np.ones((2, 2))
    assert "field [2, 2], other [2, 2]" in refusal(path)
    assert_same_points(points(path, variable="field", unc_var="other"), x=LON[:2], y=LAT[:2, None], z=Z[:2, :2], u=1)


@pytest.mark.parametrize("code", [32633, 2154, 5070, 3031, 3413, 3035, 3395])
def test_grid_mappings_in_kilometres(tmp_path, code):
    crs = pyproj.CRS(code)
    x, y = np.array([500.0, 501.0]), np.array([2000.0, 2001.0])
    path = netcdf(tmp_path / "a.nc", {"y": y, "x": x}, Z[:2, :2], grid_mapping="projection")
    with h5py.File(path, "a") as file:
        file["x"].attrs["units"] = file["y"].attrs["units"] = "km"
        mapping = file.create_dataset("projection", data=0)
        for name, value in crs.to_cf().items():
            if name != "crs_wkt":
                mapping.attrs[name] = value / 1000 if name.startswith("false_") else value
        if "straight_vertical_longitude_from_pole" in mapping.attrs:
            mapping.attrs["latitude_of_projection_origin"] = np.copysign(90, mapping.attrs["standard_parallel"])
    to_degrees = pyproj.Transformer.from_crs(crs, crs.geodetic_crs, always_xy=True)
    lon, lat = to_degrees.transform(*np.meshgrid(x * 1000, y * 1000))
    assert_same_points(points(path, "--crs", "EPSG:4326"), 1e-7, x=lon, y=lat, z=Z[:2, :2])


@pytest.mark.parametrize(
    "options",
    [
        {"FORMAT": "NC"},
        {"FORMAT": "NC2", "WRITE_BOTTOMUP": "NO"},
        {"FORMAT": "NC4", "COMPRESS": "DEFLATE"},
        {"FORMAT": "NC4C", "WRITE_LONLAT": "YES"},
    ],
)
def test_what_gdal_writes(tmp_path, options):
    transform = rasterio.Affine(2, 0, 500_000, 0, -3, 4_000_000)
    profile = {"width": 130, "height": 110, "count": 1, "dtype": "float32", "nodata": -9999}
    with rasterio.open(tmp_path / "a.tif", "w", crs="EPSG:32610", transform=transform, **profile) as target:
        target.write(np.where(Z > 2000, -9999, Z)[:110, :130], 1)
    rasterio.shutil.copy(tmp_path / "a.tif", tmp_path / "a.nc", driver="netCDF", **options)
    assert_as_gdal(tmp_path / "a.nc")


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("has_time", [False, True])
def test_classic_records(tmp_path, version, has_time):
    path, values = tmp_path / "a.nc", Z[:9, :5].reshape(3, 3, 5)
    with scipy.io.netcdf_file(path, "w", version=version) as file:
        for name, size in [("time", None), ("lat", 3), ("lon", 5)]:
            file.createDimension(name, size)
        for name, coordinates in [("lat", LAT[:3]), ("lon", LON[:5]), ("time", [1, 2, 3])][: 2 + has_time]:
            file.createVariable(name, "d", (name,))[:] = coordinates
        file.createVariable("z", "h", ("time", "lat", "lon"))[:] = values
    assert_same_points(points(path, band_no=3), 1e-9, x=LON[:5], y=LAT[:3, None], z=values[2])
    path.write_bytes(path.read_bytes()[:-9])
    assert "cut short" in refusal(path)


def test_a_miswritten_north_east_corner_is_ignored(tmp_path):
    z = np.arange(9.0).reshape(3, 3)
    crs = SYSTEM.format(32610) + SYSTEM.format('VERT_CS["MLLW depth", VERT_DATUM["MLLW", 2000]]')
    path = bag(tmp_path / "a.bag", z, (2, 2), "500006,4000006", crs)
    found = info(path)
    assert found["geotransform"] == [499_999, 2, 0, 4_000_005, 0, -2]
    assert (found["epsg"], found["vertical_datum"]) == (32610, "MLLW") and "north-east" in str(found["warnings"])
    x, y = 500_000 + 2 * np.arange(3), 4_000_000 + 2 * np.arange(3)[:, None]
    assert_same_points(points(path), x=x, y=y, z=z, u=z / 4, w=16)
    assert_same_points(points(path, auto_weight=True), 1e-12, x=x, y=y, z=z, w=16 / (1 + z / 20))


def test_an_old_bag_in_the_south(tmp_path):
    crs = "<MD_CRS><projection>UTM</projection><datum>WGS84</datum><zone>13</zone>"
    crs += "<falseNorthing>10000000.0</falseNorthing></MD_CRS>"
    assert info(bag(tmp_path / "a.bag", np.ones((2, 2)), (1, 1), "500001,4000001", crs))["epsg"] == 32713


@pytest.mark.parametrize("shape", [(1, -1), (-1,)])
def test_variable_resolution(tmp_path, shape):
    generator = np.random.default_rng(1)
    path = bag(tmp_path / "a.bag", np.zeros((9, 11)), (64, 32), "500640,4000256", SYSTEM.format(32610))
    sizes = ["index", "dimensions_x", "dimensions_y"]
    places = ["resolution_x", "resolution_y", "sw_corner_x", "sw_corner_y"]
    cells = np.zeros((9, 11), [(name, "u4") for name in sizes] + [(name, "f4") for name in places])
    cells["index"], x, y = 2**32 - 1, [], []
    for row, column in generator.permutation(list(np.ndindex(9, 11)))[:80]:
        wide, high = 2 ** generator.integers(0, 8, 2)
        cells[row, column] = (len(x), wide, high, 64 / wide, 32 / high, 32 / wide, 16 / high)
        north, east = np.indices((high, wide)).reshape(2, -1)
        x.extend(500_000 - 32 + 64 * (column + (east + 0.5) / wide))
        y.extend(4_000_000 - 16 + 32 * (row + (north + 0.5) / high))
    x, y = np.array(x), np.array(y)
    z, u = generator.uniform(1, 50, (2, len(x))).astype("f4")
    nodes = np.rec.fromarrays([np.where(z > 45, np.float32(1e6), z), u], names="depth,depth_uncrt")
    with h5py.File(path, "a") as file:
        file["BAG_root/varres_metadata"] = cells
        file.create_dataset("BAG_root/varres_refinements", data=nodes.reshape(shape), compression="gzip")
    assert len(x) > 2**16
    assert_same_points(points(path), x=x, y=y, z=np.where(z > 45, np.nan, z), u=u)
    inside = (z <= 45) & (x >= 500_100) & (x <= 500_300) & (y >= 4_000_050) & (y <= 4_000_150)
    assert_same_points(points(path, "-R", "500100/500300/4000050/4000150"), x=x, y=y, z=np.where(inside, z, np.nan))
    assert len(points(path, mode="LOW_RES_GRID")["z"]) == 99


def test_the_nodes_of_a_public_file_are_where_gdal_has_them(tmp_path, request):
    path, want = tmp_path / "a.bag", []
    path.write_bytes((request.getfixturevalue("points").parent / "hdf5/test_vr.bag").read_bytes())
    for row, column in np.ndindex(4, 6):
        with rasterio.open(f'BAG:"{path}":supergrid:{row}:{column}') as source:
            places = rasterio.transform.xy(source.transform, *np.indices(source.shape).reshape(2, -1))
            want.append([*places, *source.read().reshape(2, -1)])
    x, y, z, u = np.hstack(want)
    got = points(path)
    nearest = np.hypot(got["x"] - x[:, None], got["y"] - y[:, None]).argmin(axis=1)
    for name, values in {"x": x, "y": y, "z": z, "u": u}.items():
        np.testing.assert_allclose(got[name][nearest], values, rtol=0, atol=1e-5)
    assert len(got["x"]) == len(x)
