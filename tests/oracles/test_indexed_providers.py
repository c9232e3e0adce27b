"""The modules that search a service or a vector index, and the National Map's hooks, against stand-ins."""

import io
import json
import zipfile
from pathlib import Path
from types import SimpleNamespace

import globato
import numpy as np
import providers as stand_in
import pyproj
import pytest
import shapely
from conftest import BINARY
from fetchez.spatial import Region
from globato.hooks.filters.tnm_policy import TNMPolicy
from globato.hooks.filters.tnm_wesm import WESM
from providers import box, standing_in, vector_file, zipped
from rasterio.io import MemoryFile
from rasterio.transform import from_bounds
from shapely.geometry import shape
from stand_ins import run

REGION = (-124.1, -124.0, 44.6, 44.7)
WEST, EAST, FAR = (-124.1, -124.06, 44.6, 44.7), (-124.05, -123.9, 44.6, 44.7), (-120, -119, 40, 41)
SOUNDING = b"UNIQUE_ID,FILE_UUID,LON,LAT,DEPTH,TIME,PLATFORM_NAME,PROVIDER\nA,B,-124.05,44.65,12.5,2024-05-01,C,D\n"


@pytest.fixture
def providers(tmp_path):
    with standing_in(tmp_path) as own:
        yield own


def attempt(providers, module, args=None, hooks=(), region=REGION, last=("dryrun",)):
    audit = {"name": "audit", "args": {"stage": "manifest"}}
    modules = [{"module": module, "args": args or {}, "hooks": list(hooks)}]
    (providers.home / "r.yaml").write_text(json.dumps({"modules": modules, "global_hooks": [audit, *last]}))
    return run([BINARY], providers.home, "run", "r.yaml", "-R", "/".join(map(str, region)), "--overwrite")


def found(providers, *words, warning="", **more):
    """The entries after the manifest, by the names of their files."""
    status, said = attempt(providers, *words, **more)
    if "no module found a file" in said:
        return {}
    assert status == 0 and warning in said, said
    return {Path(own["url"]).name: own for own in json.loads((providers.home / "audit.json").read_text())}


def points(providers, module):
    found(providers, module, last=[{"name": "xyz_write", "args": {"output": "z.xyz"}}])
    return np.loadtxt(providers.home / "z.xyz", ndmin=2)[:, :3]


def test_csb(providers):
    names = [f"ship{number}.csv" for number in range(5)]
    stand_in.add_csb(providers, REGION, dict.fromkeys(names, SOUNDING))
    assert points(providers, "csb").tolist() == [[-124.05, 44.65, -12.5]] * 5
    assert list(found(providers, "csb", {"min_year": "2024", "max_year": "2025", "provider": None})) == names
    assert list(found(providers, "csb", {"limit": 3}, warning="there are more")) == names[:3]
    assert list(found(providers, "csb", {"platform": "ship3"})) == ["ship3.csv"]
    assert not found(providers, "csb", {"max_year": 2023}) and not found(providers, "csb", region=FAR)


def test_margrav_comes_back_from_longitudes_past_180(providers):
    stand_in.add_margrav(providers, lambda x, _: 1000 * (x + 124))
    x, _, z = points(providers, "margrav").T
    assert len(x) == 36 and np.allclose(z, 1000 * (x + 124), atol=0.06)


def test_multibeam_files_are_found_where_they_are(providers):
    paths = ["A/version1/generated/a1.mb58.fbt", "A/version2/generated/a2.mb59.fbt", "B/version1/b.mb41.fbt"]
    stand_in.add_mbdb(providers, REGION, dict.fromkeys(paths, b"V5") | {"C/version1/generated/c.mb58.fbt": None})
    a1, a2, b = (Path(path).name for path in paths)
    entries = found(providers, "mbdb", warning="1 listed file")
    assert list(entries) == [a1, a2, b] and entries[b]["url"].endswith("/B/multibeam/data/version1/MB/b.mb41.fbt")
    assert entries[a1]["date"] == "2010-05-01"
    assert list(found(providers, "multibeam", {"want_inf": False})) == [a2, b]
    assert list(found(providers, "mbdb", {"want_inf": True, "survey_id": "B"})) == [b, "b.mb41.inf"]
    assert len(found(providers, "mbdb", {"want_check": False, "ship_id": "Kilo_Moana"})) == 4
    assert not found(providers, "mbdb", {"exclude_ship_id": "kilo_moana/atlantis"})


@pytest.mark.parametrize("year", [1968, 2025])
def test_ehydro(providers, year):
    stand_in.add_ehydro(providers, REGION, dict.fromkeys(["YB_1.ZIP", "YB_2.ZIP", "O'B.ZIP"], b"PK"), year)
    assert [own["date"] for own in found(providers, "ehydro", {"min_year": year}).values()] == [f"{year}-03-01"] * 3
    assert [own["survey_id"] for own in found(providers, "ehydro", {"survey": "o'b"}).values()] == ["O'B"]
    assert not found(providers, "ehydro", {"max_year": year - 1})


def test_digital_coast(providers):
    def tiles(**regions):
        return {f"{name}.laz": (region, b"LASF") for name, region in regions.items()}

    project = "https://rockyweb.usgs.gov/vdelivery/Datasets/Staged/Elevation/LPC/Projects/OR_Coast_2020/"
    datasets = [
        {"id": 1, "title": "2014 USACE Topobathy Lidar", "year": 2014, "tiles": tiles(a=WEST, b=EAST, c=FAR)},
        {"id": 2, "title": "2008 - 2009 DOGAMI Lidar", "listed": True, "tiles": tiles(d=EAST)},
        {"id": 3, "title": "2020 USGS Lidar", "page": project, "tiles": tiles(unused=WEST)},
        {"id": 4, "title": "NOAA (CUDEM) Ninth", "type": "DEM", "tiles": {"n.tif": (WEST, b"II")}},
        {"id": 5, "title": "Another DEM", "type": "DEM", "tiles": {"o.tif": (WEST, b"II")}},
    ]
    stand_in.add_dav(providers, datasets)
    lidar = {"dataset": "Lidar Point Cloud (LPC)", "region": WEST, "content": b"LASF"}
    stand_in.add_tnm(
        providers, [lidar | {"path": f"LPC/Projects/{name}"} for name in ("OR_Coast_2020/e.laz", "X/f.laz")]
    )
    entries = found(providers, "dav")
    assert {name: (own["survey_id"], own["year"], own["is_bathy"]) for name, own in entries.items()} == {
        "a.laz": ("1", 2014, True),
        "b.laz": ("1", 2014, True),
        "d.laz": ("2", 2009, False),
        "e.laz": ("3", 2020, False),
    }
    assert shape(entries["b.laz"]["geometry"]).hausdorff_distance(box(EAST)) < 3e-5
    assert {own["default_vert_srs"] for own in entries.values()} == {"NAVD88"}
    assert list(found(providers, "dav", {"survey_id": "2"})) == ["d.laz"]
    assert list(found(providers, "dav", {"min_year": 2010, "max_year": "2015"})) == ["a.laz", "b.laz"]
    assert list(found(providers, "dav", {"survey_id": 5, "datatype": "dem"})) == ["o.tif"]
    assert list(found(providers, "cudem", {"want_footprints": True})) == ["tileindex_4.zip"]
    providers.file("https://noaa-nos-coastal-lidar-pds.s3.amazonaws.com/dem/4/index.html", b"<html></html>")
    assert list(found(providers, "dav", {"datatype": "dem"}, warning="(CUDEM) Ninth) is left out")) == ["o.tif"]


@pytest.mark.parametrize("region", [(-150, -149, 61, 61.4), (179.2, 180.6, 70.7, 71.3), (-60, 60, 88, 90)])
def test_arcticdem_takes_the_tiles_that_proj_and_geos_put_in_the_region(providers, region):
    project = pyproj.Transformer.from_crs(4326, 3413, always_xy=True).transform
    area = shapely.transform(box(region).segmentize(0.01), project, interleaved=False).buffer(0)
    x, y = (round(at / 1e5) for at in area.centroid.coords[0])
    rows = [
        {"shape": shapely.box(*np.array([i, j, i + 1, j + 1]) * 1e5), "dem_id": f"{i}_{j}", "fileurl": "https://a/b/c"}
        for i in range(x - 4, x + 4)
        for j in range(y - 4, y + 4)
        # Tiles that have the pole as a corner touch every longitude.
        if max(abs(i + 0.5), abs(j + 0.5)) > 1
    ]
    members = {}
    for res, own in [("2m", rows[:1]), ("32m", rows)]:
        with zipfile.ZipFile(
            io.BytesIO(vector_file(".zip", own, "EPSG:3413", f"ArcticDEM_Mosaic_Index_v4_1_{res}"))
        ) as part:
            members |= {name: part.read(name) for name in part.namelist()}
    index = "https://data.pgc.umn.edu/elev/dem/setsm/ArcticDEM/indexes/ArcticDEM_Mosaic_Index_latest_shp.zip"
    providers.file(index, zipped(members))
    expected = [f"{row['dem_id']}_dem.tif" for row in rows if row["shape"].intersects(area)]
    assert list(found(providers, "arcticdem", {"res": 32}, region=region)) == expected and len(expected) > 1


def test_bluetopo_reads_the_newest_scheme(providers):
    bucket, folder = "https://noaa-ocs-nationalbathymetry-pds.s3.amazonaws.com/", "BlueTopo/_BlueTopo_Tile_Scheme/"
    names = [f"{folder}BlueTopo_Tile_Scheme_{day}.gpkg" for day in ("20250101_000000", "20240101_000000")]
    keys = "".join(f"<Contents><Key>{name}</Key></Contents>" for name in names)
    providers.file(bucket, f"<ListBucketResult>{keys}</ListBucketResult>".encode())
    tiles = [(WEST, f"{bucket}a.tiff"), (EAST, None), (FAR, f"{bucket}c.tiff")]
    rows = [{"shape": box(own), "GeoTIFF_Link": link, "Delivered_Date": "2024-02-03 10:00:00"} for own, link in tiles]
    providers.file(bucket + names[0], vector_file("scheme.gpkg", rows))
    assert list(found(providers, "bluetopo", {"min_year": 2024})) == ["a.tiff"]


def test_fabdem_names_its_archives_on_both_sides_of_the_equator_and_the_antimeridian(providers):
    names = ["S10W180-N00W170", "N00W180-N10W170", "S10E170-N00W180", "N00E170-N10W180"]
    assert set(found(providers, "fabdem", region=(179, 181, -1, 1))) == {f"{name}_FABDEM_V1-2.zip" for name in names}


def test_an_ept_tree_is_read_where_it_is(providers):
    root = "https://s3-us-west-2.amazonaws.com/usgs-lidar-public/"
    surveys = [("OR_Coast_2020", REGION), ("OR_Old_2009", REGION), ("CA_Far_2020", FAR)]
    rows = [{"shape": box(own), "name": name, "url": f"{root}{name}/ept.json"} for name, own in surveys]
    providers.file("https://usgs.entwine.io/boundaries/resources.geojson", vector_file("r.geojson", rows))
    x, y = pyproj.Transformer.from_crs(4326, 3857, always_xy=True).transform(-124.05, 44.65)
    bounds = [round(at) + side for side in (-64, 64) for at in (x, y, 0)]
    schema = [{"name": name, "type": "float", "size": 8} for name in "XYZ"]
    tree = {"bounds": bounds, "boundsConforming": bounds, "dataType": "binary", "hierarchyType": "json", "points": 1}
    tree |= {"schema": schema, "span": 128, "srs": {"authority": "EPSG", "horizontal": "3857"}, "version": "1.0.0"}
    providers.file(f"{root}OR_Coast_2020/ept.json", json.dumps(tree).encode())
    providers.file(f"{root}OR_Coast_2020/ept-hierarchy/0-0-0-0.json", b'{"0-0-0-0": 1}')
    providers.file(f"{root}OR_Coast_2020/ept-data/0-0-0-0.bin", np.array([x, y, 7.5]).tobytes())
    # A copy of the root from an earlier run must not hide the tree.
    for last in [[], [{"name": "xyz_write", "args": {"output": "z.xyz"}}]]:
        assert found(providers, "3dep_ept", {"min_year": 2015}, last=last)["ept.json"]["survey_id"] == "OR_Coast_2020"
    assert np.loadtxt(providers.home / "z.xyz")[2] == 7.5


def assert_as_globato(ours, theirs):
    theirs = {Path(entry["url"]).name: entry for _, entry in theirs}
    assert sorted(ours) == sorted(theirs)
    for name, own in ours.items():
        for key in ("weight", "claim_priority", "claim_required", "claim_product"):
            assert own[key] == theirs[name][key]
        assert all(own["metadata"][key] == value for key, value in theirs[name]["metadata"].items())
        for key in ("claim_geometry", "excluded_geometry"):
            expected = shapely.from_wkt(theirs[name].get(key, "POLYGON EMPTY"))
            got = shape(own[key]) if key in own else shapely.Polygon()
            assert got.symmetric_difference(expected).area < 1e-9, (name, key)


@pytest.mark.parametrize("seed", range(3))
def test_newer_projects_take_the_ground_as_in_globato(providers, monkeypatch, seed):
    random, projects = np.random.default_rng(seed), [f"OR_Area{number}_2020" for number in range(6)]
    units = [
        {
            "shape": shapely.Point(random.uniform([-124.1, 44.6], [-124, 44.7])).buffer(random.uniform(0.01, 0.06), 3),
            # One project is known to the index only by another spelling.
            "project": project.replace("_Area0", "_Eastern_Area0"),
            "workunit": f"{project}_B{block}",
            "collect_end": f"{random.integers(2015, 2019)}-06-01",
        }
        for project in projects
        for block in range(2)
    ]
    kind = {"dataset": "Digital Elevation Model (DEM) 1 meter", "content": b"II"}
    tiles = [
        kind | {"path": f"1m/Projects/{project}/TIFF/{project}_{side}.tif", "region": region}
        for project in projects
        for side, region in enumerate([(-124.2, -124.05, 44.5, 44.8), (-124.05, -123.9, 44.5, 44.8)])
    ]
    stand_in.add_tnm(providers, tiles)
    stand_in.add_wesm(providers, units)
    ours = found(providers, "tnm", {"products": "1m", "weight": 2}, ["tnm-wesm-coverage", "tnm-policy"])

    rows = [unit | {"fid": number, "geometry": unit["shape"]} for number, unit in enumerate(units)]
    monkeypatch.setattr(WESM, "_index", rows)
    monkeypatch.setattr(WESM, "features", lambda fids: [dict(rows[fid]) for fid in fids])
    entries = [
        {"url": stand_in.STAGED + own["path"], "bounds": own["region"], "tnm_project": own["path"].split("/")[2]}
        for own in tiles
    ]
    module = SimpleNamespace(wgs_region=Region(*REGION), weight=2)
    covered = WESM.add_source_coverage(entries, module.wgs_region, True)
    assert_as_globato(ours, TNMPolicy().run([(module, entry | {"tnm_product": "1m"}) for entry in covered]))
    assert any("excluded_geometry" in own for own in ours.values()) and len(ours) < len(tiles)


def test_editions_of_an_archive_are_outlined_and_ranked_as_in_globato(providers):
    outlines = {2005: box((-124.1, -124.03, 44.6, 44.7)), 2007: box(WEST), 2011: box((-124.2, -124.05, 44.5, 44.8))}
    tiles = [
        {
            "dataset": "National Elevation Dataset (NED) 1/9 arc-second",
            "path": f"19/IMG/ned19_n44x75_w124x25_or_coast_{year}.zip",
            "region": (-124.25, -124, 44.5, 44.75),
            "date": f"{year + 1}-01-01",
            "content": vector_file(".zip", [{"shape": outline, "proj_name": "coast", "other": "x"}], "EPSG:4269"),
        }
        for year, outline in outlines.items()
    ]
    stand_in.add_tnm(providers, tiles)
    outliner = {"name": "remote_archive_footprint", "args": {"fields": "proj_name", "layer": "shapes/index.shp"}}
    ours = found(providers, "tnm", {"products": "1_9as"}, [outliner, "tnm-policy"])
    assert [own["footprint_features"][0]["properties"] for own in ours.values()] == [{"proj_name": "coast"}] * 2
    shared = {"tnm_product": "1_9as", "history": [{"hook": "remote_archive_footprint", "stage": "manifest"}]}
    entries = [
        shared | {"url": own["path"], "bounds": own["region"], "date": own["date"], "geometry": outline}
        for own, outline in zip(tiles, outlines.values(), strict=True)
    ]
    assert_as_globato(ours, TNMPolicy().run([(SimpleNamespace(wgs_region=Region(*REGION)), own) for own in entries]))
    status, said = attempt(providers, "tnm", {"products": "1_9as"}, ["tnm-policy"])
    assert status != 0 and "put `remote_archive_footprint` before" in said


def slope(region, cells, base):
    """A GeoTIFF that rises a little to the east from `base`, since flat ground would be taken for water."""
    west, east, south, north = region
    place = {"crs": "EPSG:4269", "transform": from_bounds(west, south, east, north, cells, cells)}
    with MemoryFile() as file:
        with file.open("GTiff", cells, cells, 1, dtype="float32", **place) as raster:
            raster.write((base + np.arange(cells * cells).reshape(1, cells, cells) / cells**2).astype("float32"))
        return file.read()


def test_globatos_bundle_gives_each_place_to_the_best_product(providers):
    kinds = {
        "Seamless 1-m DEM (S1M)": ("S1M/a.tif", (-124.1, -124.08, 44.6, 44.7), 300),
        "Digital Elevation Model (DEM) 1 meter": ("1m/Projects/OR_Coast_2020/TIFF/b.tif", REGION, 200),
        "National Elevation Dataset (NED) 1/3 arc-second": ("13/USGS_13_n45w125.tif", REGION, 100),
    }
    products = [
        {"dataset": dataset, "path": path, "region": region, "content": slope(region, 20, base)}
        for dataset, (path, region, base) in kinds.items()
    ]
    stand_in.add_tnm(providers, products)
    unit = {"workunit": "OR_Coast_1_2020", "project": "OR_Coast_2020", "collect_end": "2020-06-01"}
    stand_in.add_wesm(providers, [unit | {"shape": box((-124.2, -124.05, 44.5, 44.8))}])
    recipe = {
        "modifiers": [{"name": "ensure-spatial-claim", "args": {"res": "1s"}}],
        "modules": [{"bundle": "glob-tnm"}],
        "global_hooks": [{"name": "xyz_write", "args": {"output": "z.xyz"}}],
    }
    (providers.home / "r.yaml").write_text(json.dumps(recipe))
    words = ["-R", "/".join(map(str, REGION)), "--config", Path(globato.__file__).parent]
    status, said = run([BINARY], providers.home, "run", "r.yaml", *words)
    assert status == 0, said
    x, _, z = np.loadtxt(providers.home / "z.xyz")[:, :3].T
    assert np.array_equal(z // 100, np.select([x < -124.08, x < -124.05], [3, 2], 1))
    assert np.bincount((z // 100).astype(int)).tolist() == [0, 200, 120, 400]
