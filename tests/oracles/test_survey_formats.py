"""Charts, multibeam, geodatabases, Erdas rasters and ATL24, beside GDAL, PROJ and Globato's readers."""

import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import fetchez
import geopandas
import globato
import numpy as np
import pyogrio
import pyproj
import pytest
import rasterio
import scipy.io
import shapely
import survey_files as files
import yaml
from globato.streams.readers.multibeam import MBSReader
from globato.streams.readers.pyogrio import PyogrioReader
from hdf5_support import assert_same_points, command, info, points, refusal
from rasterio.transform import Affine
from survey_files import DELETE, INSERT, MODIFY, US_FOOT, feature, node
from vector_support import layer, rows, stars

PACKAGES = [word for own in (fetchez, globato) for word in ("--config", Path(own.__file__).parent)]
GDAL = Path(os.environ["GDAL_PYTHON"]).parents[1]


def soundings(count, seed=1):
    random = np.random.default_rng(seed)
    lon, lat = random.uniform([-122.5, 37.7], [-122.4, 37.8], (count, 2)).round(7).T
    return lon, lat, -random.uniform(1, 40, count).round(1)


def gdal(*words):
    data = {"PROJ_DATA": str(GDAL / "share/proj"), "GDAL_DATA": str(GDAL / "share/gdal")}
    subprocess.run([GDAL / "bin" / words[0], *words[1:]], env=os.environ | data, check=True, capture_output=True)


def assert_chart_is_as_in_gdal(path, **arguments):
    x, y, depth = shapely.get_coordinates(pyogrio.read_dataframe(path, layer="SOUNDG").geometry, include_z=True).T
    assert_same_points(points(path, **arguments), 1e-12, x=x, y=y, z=-depth)
    return len(x)


def test_a_chart_that_gdal_wrote(tmp_path):
    files.write_chart(tmp_path / "a.000", *soundings(6000))
    options = ["-oo", "RETURN_PRIMITIVES=ON", "-oo", "RETURN_LINKAGES=ON", "-oo", "LNAM_REFS=ON"]
    gdal("ogr2ogr", "-f", "S57", *options, tmp_path / "b.000", tmp_path / "a.000", "IsolatedNode", "SOUNDG")
    assert assert_chart_is_as_in_gdal(tmp_path / "b.000") == 6000
    assert "MLLW" in json.dumps(info(tmp_path / "a.000"))


@pytest.mark.parametrize("seed", range(4))
def test_a_charts_updates_are_applied_in_order(tmp_path, seed):
    random, sizes, versions = np.random.default_rng(seed), dict.fromkeys(range(1, 9), 30), dict.fromkeys(range(30), 1)
    base = [node(own, *soundings(30, own)) for own in sizes] + [feature(own, [own]) for own in sizes]
    files.write_cell(tmp_path / "a.000", base)
    for update in range(1, 7):
        gone, *changed = random.choice(list(sizes), 4, replace=False)
        records = [node(10 + update, *soundings(30, 50 + update))]
        for own, action in zip(changed, [INSERT, DELETE, MODIFY], strict=True):
            count = random.integers(1, 4)
            given = soundings(count, random.integers(1000)) if action != DELETE else ()
            versions[own] += 1
            edit = (action, random.integers(1, sizes[own] - count + 2), count)
            records.append(node(own, *given, version=versions[own], action=MODIFY, edit=edit))
            sizes[own] += {INSERT: count, DELETE: -count, MODIFY: 0}[action]
        records += [node(gone, version=versions[gone] + 1, action=DELETE), feature(gone, version=2, action=DELETE)]
        files.write_cell(tmp_path / f"a.{update:03}", [*records, feature(10 + update, [10 + update])], update=update)
        del sizes[gone]
        sizes[10 + update] = 30
    assert assert_chart_is_as_in_gdal(tmp_path / "a.000") == sum(sizes.values())
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for path in tmp_path.glob("a.0*"):
            archive.write(path, f"ENC_ROOT/a/{path.name}")
    assert_same_points(points(tmp_path / "a.zip", data_type="ENC"), **{k: points(tmp_path / "a.000")[k] for k in "xyz"})


def test_a_charts_pointers_and_attributes_follow_updates(tmp_path):
    base = [node(1, *soundings(3)), node(2, *soundings(5, 2)), node(3, *soundings(7, 3))]
    files.write_cell(tmp_path / "a.000", [*base, feature(1, [1], attributes={125: b"5"}), feature(2, [3])], update=4)
    assert len(points(tmp_path / "a.000", where="QUASOU IS NULL")["z"]) == 7
    change = feature(1, [2], version=2, action=MODIFY, edit=(MODIFY, 1, 1), attributes={125: b"\x7f"})
    files.write_cell(tmp_path / "a.005", [change], update=5)
    assert len(points(tmp_path / "a.000", where="QUASOU IS NULL")["z"]) == 12
    files.write_cell(tmp_path / "a.006", [], edition=0, update=6)
    assert "withdrawn" in command("info", tmp_path / "a.000").stderr


def test_what_a_chart_says_of_its_depths(tmp_path):
    path, (lon, lat, z) = tmp_path / "a.000", soundings(20)
    files.write_chart(path, lon, lat, z, unit=4)
    assert_same_points(points(path, "--crs", "EPSG:4326+5866"), 1e-9, x=lon, y=lat, z=-1.8288 * z)
    assert "DEPARE" in refusal(path, layer="DEPARE")
    for records, options, cause in [([], {"unit": 2}, "fathoms and feet"), ([feature(1, [9])], {}, "lacks")]:
        files.write_cell(path, records, **options)
        assert cause in refusal(path)
    mixed = [node(1, lon, lat, z), feature(1, [1]), feature(2, kind=files.M_SDAT, attributes={185: b"3"})]
    files.write_cell(path, mixed)
    assert "a mix of MSL and MLLW" in json.dumps(info(path))
    whole = path.read_bytes()
    path.write_bytes(whole[: whole.rindex(b" D     ") - 5])
    assert "cut short" in refusal(path)
    path.write_bytes(whole)
    files.write_cell(tmp_path / "a.002", [], update=2)
    assert "a.001 is missing" in refusal(path)
    files.write_cell(tmp_path / "a.001", [], edition=2, update=1)
    assert "edition 2" in refusal(path)


def cruise(path, version, pings, lon=-122.5):
    """Writes a line with a turn in it, and gives each good beam's ship, bearing, distance and height."""
    random, records, beams = np.random.default_rng(version), [b"##" + bytes(164), b"cc" + bytes(128)], []
    for number in range(pings):
        ship, heading = (lon + number / 60_000, 60 + number / 60_000), (number // 7 * 5.625 + 337.5) % 360
        depths, across, along = random.uniform([20, -200, -9], [200, 200, 9], (101, 3)).round(1).T
        flags = random.choice([0, 0, 0, 1, 5, 9, 129], 101)
        records.append(files.ping(*ship, depths, across, along, flags, heading, version, 4.5, pixels=number % 3))
        bearing = heading + np.degrees(np.arctan2(across, along))
        beams.append(np.column_stack(np.broadcast_arrays(*ship, bearing, np.hypot(across, along), -depths))[flags == 0])
    path.write_bytes(b"".join(records))
    return np.concatenate(beams).T


@pytest.mark.parametrize(
    ("version", "pings", "lon"), [(1, 9, 10), (2, 9, -122.5), (3, 9, 180), (4, 900, -9), (5, 9, 9)]
)
def test_multibeam(tmp_path, version, pings, lon):
    *ray, z = cruise(tmp_path / "a.fbt", version, pings, lon)
    ours, theirs = points(tmp_path / "a.fbt"), MBSReader(str(tmp_path / "a.fbt")).read_native_fbt()
    geod = pyproj.Geod(ellps="WGS84")
    assert geod.inv(*geod.fwd(*ray)[:2], ours["x"], ours["y"])[2].max() < 0.02 and np.abs(ours["x"]).max() <= 180
    np.testing.assert_allclose(ours["z"], z, atol=1e-5)
    # Globato takes a degree for 111,111 m everywhere.
    assert geod.inv(theirs.x, theirs.y, ours["x"], ours["y"])[2].max() < 1.2
    np.testing.assert_allclose([ours["z"], ours["u"]], [theirs.z, theirs.u], rtol=1e-6)
    if version == 4:
        (tmp_path / "b.fbt").write_bytes(b"".join(files.ping(1, 1, 30, range(-90, 90), heading=h) for h in (0, 1, 9)))
        ratio = MBSReader(str(tmp_path / "b.fbt")).read_native_fbt().w / points(tmp_path / "b.fbt")["w"]
        # Its factor for the survey's age depends on today's date.
        assert np.ptp(ratio) < 1e-6 and 0.95 < ratio[0] < 1
        np.testing.assert_array_equal(ours["w"] < 0.3, theirs.w < 0.3)


def test_multibeam_flags_and_faults(tmp_path):
    path = tmp_path / "a.fbt"
    flags = [0, 1, 2, 5, 6]
    path.write_bytes(b"4V" + files.ping(5, 5, [1, 2, 3, 4, 5], 0, flags=flags)[2:] + files.ping(0, 0, 9, 0))
    assert points(path)["z"].round(3).tolist() == [-1, -3, -5]
    everything = points(path, want_flagged=True, auto_weight=False)
    assert everything["beamflag"].tolist() == [0, 2, 5, 6] and "w" not in everything
    path.write_bytes(path.read_bytes()[:-1])
    assert "cut short" in refusal(path)
    path.write_bytes(b"1 2 3\n")
    assert "mbcopy" in refusal(path)


@pytest.mark.parametrize(
    ("options", "vertical"),
    [
        ({}, 5866),
        ({"sign": 1}, 5866),
        ({"unit": "meter", "crs": "EPSG:26910"}, 5866),
        ({"datum": "NAVD88", "sign": 1}, 5703),
    ],
)
def test_ehydro_is_read_as_each_survey_states(tmp_path, options, vertical):
    lon, lat, z = soundings(300)
    files.write_ehydro(tmp_path / "a.ZIP", lon, lat, z, **options)
    for words in ([], PACKAGES):
        ours = points(tmp_path / "a.ZIP", *words, "--crs", f"EPSG:4269+{vertical}", data_type="ehydro-xyz")
        np.testing.assert_allclose([ours["x"], ours["y"]], [lon, lat], atol=1e-8, rtol=0)
        np.testing.assert_allclose(ours["z"], -z if vertical == 5866 else z, atol=1e-9)


def test_ehydro_beside_globato_and_where_it_is_unclear(tmp_path):
    lon, lat, z = soundings(300)
    files.write_ehydro(tmp_path / "a.zip", lon, lat, z)
    arguments = {"z_field": "Z_label", "z_scale": -0.3048}
    [theirs] = PyogrioReader(str(tmp_path / "a.zip"), **arguments)._yield_raw_chunks()
    ours = points(tmp_path / "a.zip", reader="pyogrio-point-reader", **arguments)
    assert_same_points(ours, 1e-5, x=theirs.x, y=theirs.y, z=theirs.z)

    full = files.survey_points(lon, lat, z)
    files.write_layers(
        tmp_path / "b.gdb", {"SurveyPoint": full[:9], "SurveyPoint_HD": full[["Z_use", "Z_label", "geometry"]]}
    )
    files.write_layers(tmp_path / "c.gdb", {"SurveyPoint": full, "SurveyPoint_HD": full[:0]}, geometry_type="Point")
    for name in ["b.gdb", "c.gdb"]:
        np.testing.assert_allclose(points(tmp_path / name)["z"], z / US_FOOT)
    files.write_layers(tmp_path / "d.gdb", {"SurveyPoint": full.assign(elevationDatum=["MLLW"] * 299 + ["MLG"])})
    assert "`MLLW` and `MLG`" in refusal(tmp_path / "d.gdb")
    assert len(points(tmp_path / "d.gdb", where="elevationDatum LIKE 'MLG'")["z"]) == 1
    files.write_layers(tmp_path / "e.gdb", {"SurveyPoint": full.assign(elevationDatum="NAVD88")})
    done = command("grid", tmp_path / "c.gdb", tmp_path / "e.gdb", "--inc", "500", "-o", tmp_path / "o.tif")
    assert done.returncode and "z_positive" in done.stderr


def test_ehydros_sign_is_that_of_the_whole_survey(tmp_path):
    lon, lat, z = soundings(1500)
    z[:600] = 1
    # The filler makes the bank fill the table's first part.
    survey = files.survey_points(lon, lat, z).assign(filler="f" * 8000, Z_label=np.nan)
    files.write_layers(tmp_path / "a.gdb", {"SurveyPoint": survey})
    np.testing.assert_allclose(points(tmp_path / "a.gdb", "--columns", "x,y,z")["z"], z / US_FOOT)
    bank = points(tmp_path / "a.gdb", "--columns", "x,y,z", where="Z_use < 0")
    np.testing.assert_allclose(bank["z"], z[:600] / US_FOOT)


def test_a_geodatabases_geometries_and_fields(swathe, tmp_path):
    random = np.random.default_rng(1)
    areas = layer(random, stars(random, 40, 90)).assign(z=random.normal(size=40))
    raised = shapely.force_3d(areas.geometry.values, areas.z.values)
    vertices = [shapely.multipoints(shapely.get_coordinates(own, include_z=True)) for own in raised]
    dates = np.array(["1851-02-03T04:05:06", "2024-02-29T23:59:59"] * 20, "M8[ms]")
    kinds = {"short": np.int16(-3), "long": 2**40, "single": np.float32(0.5), "when": dates}
    shapes = {"areas": raised, "lines": shapely.boundary(raised), "groups": vertices}
    layers = {name: areas.set_geometry(list(own), crs=areas.crs) for name, own in shapes.items()}
    layers["spots"] = areas.set_geometry(shapely.force_3d(areas.centroid.values, 7), crs=areas.crs).assign(**kinds)
    newest = {"TARGET_ARCGIS_VERSION": "ARCGIS_PRO_3_2_OR_LATER"}
    for name, frame in layers.items():
        files.write_layers(tmp_path / "a.gdb", {name: frame}, promote_to_multi=name != "spots", layer_options=newest)
    assert "4 layers" in refusal(tmp_path / "a.gdb")
    for name in layers:
        theirs = geopandas.read_file(tmp_path / "a.gdb", layer=name)
        ours = points(tmp_path / "a.gdb", layer=name)
        want = shapely.get_coordinates(theirs.geometry, include_z=True)
        np.testing.assert_array_equal(
            np.unique(np.column_stack([ours[k] for k in "xyz"]), axis=0), np.unique(want, axis=0)
        )
    for name in ["name", "cover", "rank", "short", "long", "single"]:
        np.testing.assert_array_equal(ours[name], theirs[name], name)
    assert [own[:19] for own in ours["when"]] == [str(own)[:19] for own in dates]

    files.write_layers(tmp_path / "b.gdb", {"areas": areas}, promote_to_multi=True)
    files.zip_folder(tmp_path / "b.zip", tmp_path / "b.gdb")
    files.write_img(tmp_path / "a.img", np.ones((60, 60), "f4"), Affine(50, 0, 499_500, 0, -50, 4_872_500), areas.crs)
    table = rows(swathe("zonal", "b.zip", "--source", "a.img", "--stats", "aoi_area"))
    np.testing.assert_allclose([float(row["band_1_aoi_area"]) for row in table], areas.area, rtol=2e-3)


EDIT = """
import sys
from osgeo import ogr
ogr.UseExceptions()
source = ogr.Open(sys.argv[1], 1)
table = source.GetLayer(0)
for number in range(1, 3000, 7):
    row = table.GetFeature(number)
    row["note"] = "longer" * (number % 9)
    table.SetFeature(row)
    table.DeleteFeature(number + 1)
row.SetFID(900_000)
table.CreateFeature(row)
source = None
"""


def test_an_edited_geodatabase_of_several_parts(tmp_path):
    lon, lat, z = soundings(9000)
    frame = geopandas.GeoDataFrame(
        {"z": z, "note": "n", "filler": "f" * 600}, geometry=shapely.points(lon, lat), crs=4326
    )
    files.write_layers(tmp_path / "a.gdb", {"spots": frame})
    (tmp_path / "edit.py").write_text(EDIT)
    gdal("python", tmp_path / "edit.py", tmp_path / "a.gdb")
    files.zip_folder(tmp_path / "a.zip", tmp_path / "a.gdb")
    theirs = geopandas.read_file(tmp_path / "a.gdb")
    for name in ["a.gdb", "a.zip"]:
        ours = points(tmp_path / name, data_type="gdb-xyz")
        assert_same_points(ours, x=theirs.geometry.x, y=theirs.geometry.y, z=theirs["z"])


def assert_raster_is_as_in_gdal(path, *words, band=1, **arguments):
    with rasterio.open(path) as raster:
        cells = raster.read(band, masked=True).astype(float).filled(np.nan) * raster.scales[band - 1]
        x, y = raster.transform @ tuple(np.indices(cells.shape)[::-1] + 0.5)
    ours = points(path, *words, band_no=band, **arguments)
    kept = np.isfinite(cells)
    np.testing.assert_allclose([ours[axis] for axis in "xyz"], [x[kept], y[kept], cells[kept]], rtol=1e-12)


@pytest.mark.parametrize("storage", [{}, {"compressed": "YES"}, {"use_spill": "YES", "blocksize": 32}])
@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "f4", "f8"])
def test_erdas_cells(tmp_path, dtype, storage):
    random = np.random.default_rng(1)
    spread = np.repeat([1, 2, 4, 16, 200, 30_000], 32)[:, None]
    cells = np.repeat(random.integers(0, spread, (2, 192, 50)), 6, axis=2)[:, :190, :290] - 9
    cells = (cells / 4 if dtype[0] == "f" else cells).astype(dtype)
    files.write_img(tmp_path / "a.img", cells, Affine(2, 0, 5e5, 0, -3, 4e6), "EPSG:26910", nodata=3, **storage)
    assert_raster_is_as_in_gdal(tmp_path / "a.img", band=2)
    region = points(tmp_path / "a.img", "--region", "500500/500570/3999500/3999800", "--region-srs", "26910")
    whole = points(tmp_path / "a.img")
    kept = (abs(whole["x"] - 500_535) < 35) & (abs(whole["y"] - 3_999_650) < 150)
    assert_same_points(region, **{axis: whole[axis][kept] for axis in "xyz"})


@pytest.mark.parametrize("storage", [{"nbits": 4}, {"nbits": 1, "compressed": "YES"}, {"nbits": 2, "use_spill": "YES"}])
def test_erdas_cells_of_a_few_bits_on_a_turned_grid(tmp_path, storage):
    cells = np.repeat(np.random.default_rng(1).integers(0, 2 ** storage["nbits"], (70, 9), "u1"), 20, axis=1)
    files.write_img(tmp_path / "a.img", cells, Affine(2, 0.3, 5e5, 0.1, -3, 4e6), "EPSG:26910", nodata=None, **storage)
    assert_raster_is_as_in_gdal(tmp_path / "a.img")


@pytest.mark.parametrize("has_wkt", ["NO", "YES"])
@pytest.mark.parametrize("code", [4269, 4326, 26910, 32755, 5070, 2227, 2913, 26957])
def test_erdas_crs(tmp_path, code, has_wkt):
    crs = pyproj.CRS(code)
    west, south, east, north = crs.area_of_use.bounds
    place = [(west + east) / 2 if code != 4269 else -100, (south + north) / 2]
    x, y = pyproj.Transformer.from_crs(crs.geodetic_crs, crs, always_xy=True).transform(*place)
    corner = Affine(0.01, 0, x - 0.005, 0, -0.01, y + 0.005)
    options = {"disablepestring": "NO" if has_wkt == "YES" else "YES"}
    files.write_img(tmp_path / "a.img", np.ones((1, 1), "f4"), corner, f"EPSG:{code}", **options)
    if code == 2913 and has_wkt == "NO":
        assert "is not supported" in command("info", tmp_path / "a.img").stderr
    else:
        ours = points(tmp_path / "a.img", "--crs", crs.geodetic_crs.to_epsg())
        np.testing.assert_allclose([ours["x"][0], ours["y"][0]], place, atol=1e-8, rtol=0)


def test_erdas_unwritten_blocks_companions_and_profiles(tmp_path):
    path, place = tmp_path / "a.img", {"transform": Affine(1, 0, 5e5, 0, -1, 4e6), "crs": "EPSG:26910"}
    with rasterio.open(path, "w", "HFA", 130, 64, 1, dtype="int16", nodata=-1, compressed="YES", **place) as raster:
        raster.write(np.full((64, 64), 5, "i2"), 1, window=((0, 64), (64, 128)))
        raster.scales = [0.5]
    for data_type in ["rio", "rasterio", "raster"]:
        assert_raster_is_as_in_gdal(path, *PACKAGES, data_type=data_type)
    assert points(path)["z"].tolist() == [2.5] * 4096
    files.write_img(tmp_path / "b.img", np.ones((9, 9), "f4"), **place, use_spill="YES")
    (tmp_path / "b.ige").write_bytes((tmp_path / "b.ige").read_bytes()[:-1])
    assert "b.ige is cut short" in refusal(tmp_path / "b.img")
    (tmp_path / "b.ige").unlink()
    assert "b.ige" in refusal(tmp_path / "b.img")


def test_atl24(tmp_path):
    path, (lon, lat, z) = tmp_path / "a.h5", soundings(300)
    classes, confidence = np.resize([40, 41, 0], 300), np.linspace(0, 1, 300)
    files.write_atl24(path, lon, lat, z, classes, confidence)
    for arguments, kept, heights, datum in [
        ({}, classes == 40, z, "EGM2008"),
        (
            {"min_confidence": 0.5, "water_surface": "ellipse"},
            (classes == 40) & (confidence >= 0.5),
            z - 30,
            "ellipsoid",
        ),
        ({"classes": 41, "water_surface": "surface"}, classes == 41, z * 0 + 0.5, "EGM2008"),
        ({"classes": "all", "reader": "atl24-point-reader"}, classes >= 0, z, "EGM2008"),
    ]:
        assert_same_points(points(path, **arguments), 1e-5, x=lon[kept], y=lat[kept], z=heights[kept])
        assert datum in json.dumps(info(path, **arguments))
    assert "from 0 to 1" in refusal(path, min_confidence=80)


def shipped_hooks(file, module):
    document = yaml.safe_load(next(Path(globato.__file__).parent.rglob(file)).read_text())
    return next(own["hooks"] for own in document["modules"] if own.get("module") == module)


def run(swathe, tmp_path, path, hooks, *words):
    recipe = {
        "region": [-122.6, -122.3, 37.6, 37.9],
        "modules": [{"module": "file", "args": {"paths": path}, "hooks": hooks}],
    }
    (tmp_path / "r.yaml").write_text(
        json.dumps(recipe | {"global_hooks": [{"name": "write", "args": {"output": "o.parquet"}}]})
    )
    swathe("run", "r.yaml", "--overwrite", *words)
    table = geopandas.pd.read_parquet(tmp_path / "o.parquet")
    return {axis: table[axis].to_numpy() for axis in "xyz"}


@pytest.mark.parametrize("words", [[], PACKAGES], ids=["built in", "shipped"])
def test_the_shipped_hooks_and_profiles_read_their_files(swathe, tmp_path, words):
    lon, lat, z = soundings(50)
    files.write_chart_zip(tmp_path / "US5CA01M.zip", lon, lat, z)
    files.write_ehydro(tmp_path / "survey.zip", lon, lat, z, crs="EPSG:4269")
    files.write_fbt(tmp_path / "a.fbt", lon, lat, z)
    spots = geopandas.GeoDataFrame({"hdp": -z}, geometry=shapely.points(lon, lat), crs=4326)
    spots.to_file(tmp_path / "dnc.geojson")
    (tmp_path / "none.geojson").write_text('{"type": "FeatureCollection", "features": []}')
    table = {"nos.xyz": [lon * 0, lat, lon, -z, lon * 0, lon * 0 + 1], "csb.csv": [lon * 0, lon * 0, lon, lat, -z]}
    for name, columns in table.items():
        np.savetxt(
            tmp_path / name,
            np.column_stack(columns),
            "%.7f",
            ",",
            header=",".join("abcdef"[: len(columns)]),
            comments="",
        )
    np.savetxt(tmp_path / "gravity.xyz", np.column_stack([lon + 360, lat, z]), "%.7f", header="x y z", comments="")

    def typed(name):
        return [{"name": "set_datatype", "args": {"data_type": name}}]

    for path, hooks, scale in [
        ("US5CA01M.zip", shipped_hooks("glob_charts.yaml", "charts"), 1),
        ("US5CA01M.zip", shipped_hooks("western_ak.yaml", "charts")[:-2], 1),
        ("survey.zip", shipped_hooks("western_ak.yaml", "ehydro")[:-2], 1 / US_FOOT),
        ("a.fbt", typed("mbs"), 1),
        (["dnc.geojson", "none.geojson"], typed("dnc-xyz"), 1),
        ("nos.xyz", typed("nos_xyz"), 1),
        ("csb.csv", typed("csb_xyz"), 1),
        ("gravity.xyz", typed("margrav-xyz"), 1),
    ]:
        assert_same_points(run(swathe, tmp_path, path, hooks, *words), 1e-7, x=lon, y=lat, z=z * scale)

    x, y = pyproj.Transformer.from_crs(4326, 32610, always_xy=True).transform(lon, lat)
    np.savetxt(tmp_path / "grid.xyz", np.column_stack([x, y, -z]), "%.4f", ",")
    placed = [
        {"name": "set-srs", "args": {"horz_srs": "auto-utm"}},
        {"name": "stream_reproject", "args": {"dst_srs": 4326}},
    ]
    assert_same_points(run(swathe, tmp_path, "grid.xyz", typed("nos-grid") + placed, *words), 1e-7, x=lon, y=lat, z=z)
    with scipy.io.netcdf_file(tmp_path / "sysu.nc", "w") as file:
        for name, values in {"lat": [37.7, 37.8], "lon": [-122.5, -122.4]}.items():
            file.createDimension(name, 2)
            file.createVariable(name, "d", [name])[:] = values
        file.createVariable("z", "f", ["lat", "lon"])[:] = [[-1, -2], [-3, -4]]
    ours = run(swathe, tmp_path, "sysu.nc", typed("sysu-xyz"), *words)
    assert_same_points(ours, 1e-9, x=[-122.5, -122.4], y=[[37.7], [37.8]], z=[[-1, -2], [-3, -4]])


def test_a_sidecar_does_not_hide_a_charts_new_update(tmp_path, monkeypatch):
    monkeypatch.setenv("SWATHE_SIDECARS", "beside")
    files.write_chart(tmp_path / "a.000", *soundings(9))
    info(tmp_path / "a.000")
    assert (tmp_path / "a.000.inf").exists()
    files.write_cell(tmp_path / "a.001", [node(7, [10], [20], [-3]), feature(7, [7])], update=1)
    assert json.loads(command("info", tmp_path / "a.000", "--json").stdout)["count"] != 9
    assert points(tmp_path / "a.000", "--region", "9/11/19/21")["z"].tolist() == [-3]


def write_spots(path, lon):
    """Every such geodatabase has the same list of tables, and a table of the same size."""
    frame = geopandas.GeoDataFrame({"z": [-1.0]}, geometry=shapely.points([lon], [37.75]), crs=4326)
    files.write_layers(path, {"spots": frame})


def stacking(folder, state=True):
    stack = f"multi_stack:res=0.01,output={folder / 'dem.tif'}" + f",state={folder / 'dem.state'}" * state
    return ["-R", "-122.5/-122.4/37.7/37.8", "--hook", stack]


def test_a_state_tells_geodatabases_apart(tmp_path):
    for name, lon in [("a.gdb", -122.475), ("b.gdb", -122.425)]:
        write_spots(tmp_path / name, lon)
        done = command("run", tmp_path / name, *stacking(tmp_path), "--overwrite")
        assert done.returncode == 0, done.stderr
    assert points(tmp_path / "dem.tif")["x"].round(3).tolist() == [-122.475, -122.425]


@pytest.mark.parametrize("name", ["a.000", "a.gdb"])
def test_states_and_plans_notice_a_change_beside_the_file(tmp_path, name):
    files.write_chart(tmp_path / "a.000", *soundings(9))
    write_spots(tmp_path / "a.gdb", -122.475)
    write_spots(tmp_path / "b.gdb", -122.425)
    stack, plan = ["run", tmp_path / name, *stacking(tmp_path), "--overwrite"], tmp_path / "plan.json"
    for words in (["plan", tmp_path / name, *stacking(tmp_path, state=False), "-o", plan], stack, stack):
        done = command(*words)
        assert done.returncode == 0, done.stderr
    files.write_cell(tmp_path / "a.001", [node(7, [-122.45], [37.75], [-3]), feature(7, [7])], update=1)
    shutil.copyfile(tmp_path / "b.gdb/a00000009.gdbtable", tmp_path / "a.gdb/a00000009.gdbtable")
    assert "has changed since it was stacked" in command(*stack).stderr
    assert "has changed since the plan was made" in command("run", plan, "--task", 0).stderr


def write_with_companion(path, version):
    """The versions differ only in the files beside `path`."""
    cells, transform = np.ones((4, 4), "f4"), Affine(0.01, 0, -122.48, 0, -0.01, 37.78)
    if path.suffix == ".shp":
        frame = geopandas.GeoDataFrame({"z": [-1.0 - version]}, geometry=shapely.points([-122.45], [37.75]), crs=4326)
        frame.to_file(path)
    elif path.suffix == ".img":
        files.write_img(path, cells + version, transform, "EPSG:4326", use_spill="YES")
    else:
        place = {"transform": transform, "crs": "EPSG:4326", "width": 4, "height": 4, "count": 1, "dtype": "float32"}
        with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False), rasterio.open(path, "w", **place) as raster:
            raster.write(cells, 1)
            raster.write_mask(np.arange(16).reshape(4, 4) > version)


@pytest.mark.parametrize(("name", "companion"), [("a.shp", "a.dbf"), ("a.img", "a.ige"), ("a.tif", "a.tif.msk")])
def test_states_and_plans_notice_a_changed_companion(tmp_path, name, companion):
    (tmp_path / "new").mkdir()
    write_with_companion(tmp_path / name, 0)
    write_with_companion(tmp_path / "new" / name, 1)
    stack, plan = ["run", tmp_path / name, *stacking(tmp_path), "--overwrite"], tmp_path / "plan.json"
    for words in (["plan", tmp_path / name, *stacking(tmp_path, state=False), "-o", plan], stack, stack):
        done = command(*words)
        assert done.returncode == 0, done.stderr
    shutil.copyfile(tmp_path / "new" / companion, tmp_path / companion)
    assert "has changed since it was stacked" in command(*stack).stderr
    assert "has changed since the plan was made" in command("run", plan, "--task", 0).stderr


def test_a_zip_of_several_charts_is_read_by_cell_or_unpacked(tmp_path):
    (tmp_path / "cells").mkdir()
    for seed, name in enumerate(["US1", "US2"]):
        files.write_chart(tmp_path / f"cells/{name}.000", *soundings(5 + seed, seed))
    files.zip_folder(tmp_path / "a.zip", tmp_path / "cells")
    assert "2 chart cells" in refusal(tmp_path / "a.zip", reader="vector", layer="SOUNDG")
    assert len(points(tmp_path / "a.zip", reader="vector", layer="US2")["z"]) == 6


def test_a_commands_classes_choose_among_all_of_atl24s(swathe, tmp_path):
    files.write_atl24(tmp_path / "a.h5", *soundings(60), np.resize([40, 41, 41, 0, 0, 0], 60), np.ones(60))
    grid = ["--inc", "0.01", "-o", "o.tif"]

    def used(*words):
        return json.loads(swathe(*words, "--overwrite", "--json"))["pointsUsed"]

    for classes, count in [("41", 20), ("40,41", 30), ("all", 60)]:
        for verb, words in [("convert", ["-o", "o.csv"]), ("grid", grid)]:
            assert used(verb, "a.h5", "--classes", classes, *words) == count
    assert used("grid", "a.h5", "--drop-classes", "41", *grid) == 10
    # Hooks that come before the choice see no other photons, so none is taken for ground.
    done = command("dtm", tmp_path / "a.h5", "--classes", "2", "--crs", "32610", "-o", tmp_path / "g.tif")
    assert done.returncode == 1 and "no point" in done.stderr, done.stderr
    assert used("grid", "a.h5", "--classes", "all", "--reader-args", "classes=41", *grid) == 20
    used("grid", "a.h5", "--classes", "41", *grid)
    swathe("plan", "a.h5", "--hook", "grid:inc=0.01,classes=41,output=planned.tif", "-o", "plan.json")
    swathe("run", "plan.json", "--task", "0")
    swathe("merge", "plan.json")
    assert (tmp_path / "planned.tif").read_bytes() == (tmp_path / "o.tif").read_bytes()
    (tmp_path / "all.geojson").write_text(shapely.to_geojson(shapely.box(-122.51, 37.69, -122.39, 37.81)))
    table = swathe("zonal", "all.geojson", "--source", "a.h5", "--stats", "count,density", "--classes", "41").decode()
    assert "20" in table.splitlines()[1].split(",")
