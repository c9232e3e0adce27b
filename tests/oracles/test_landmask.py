"""`osm_landmask` against a stand-in for Overpass, beside GEOS and Globato."""

import json

import numpy as np
import pytest
import shapely
from conftest import BINARY
from globato.modules.osm_landmask import OSMLandmaskModule
from providers import COAST, add_overpass, box, coastline, standing_in, way
from stand_ins import run

REGION = (10, 11, 50, 51)


@pytest.fixture
def providers(tmp_path):
    with standing_in(tmp_path) as own:
        yield own


def search(providers, region, *words):
    return run([BINARY], providers.home, "run", "-R", "/".join(map(str, region)), "osm_landmask", *words, "--pipe")


def classes_in(path):
    features = json.loads(path.read_text())["features"]
    shapes = [(own["properties"]["class"], shapely.geometry.shape(own["geometry"])) for own in features]
    assert all(shape.is_valid for _, shape in shapes)
    return {name: shapely.union_all([shape for own, shape in shapes if own == name]) for name, _ in shapes}


def mask(providers, region, *words):
    status, said = search(providers, region, *words)
    assert status == 0, said
    return classes_in(providers.home / next(line for line in said.splitlines() if line.endswith(".geojson")))


def assert_same(ours, expected, tolerance=1e-9):
    assert sorted(ours) == sorted(name for name, shape in expected.items() if shape.area > 0)
    for name, shape in ours.items():
        assert shape.symmetric_difference(expected[name]).area < tolerance, name


@pytest.mark.parametrize("seed", range(3))
def test_the_land_of_any_box_is_what_geos_cuts_from_the_continent(providers, seed):
    """The corners of squares and boxes are on one lattice, so coasts run along edges and through corners."""
    random = np.random.default_rng(seed)
    squares = [shapely.box(x, y, x + 1, y + 1) for x in range(8) for y in range(8) if random.random() < 0.55]
    diamonds = [shapely.Point(random.integers(0, 9, 2)).buffer(1, 1) for _ in range(4)]
    land = shapely.set_precision(shapely.union_all(squares + diamonds), 1e-7)
    ways = coastline(land, 3)
    add_overpass(providers, [ways[at] for at in random.permutation(len(ways))])
    for _ in range(10):
        (west, south), (width, height) = random.integers(-2, 32, 2) / 4, random.choice([0.25, 1, 4], 2)
        region = (west, west + width, south, south + height)
        expected = {"land": land & box(region), "ocean": box(region) - land}
        assert_same(mask(providers, region, "--output-mode", "topology"), expected)


@pytest.mark.parametrize(
    "land",
    [
        shapely.Polygon(),
        box((0, 20, 40, 60)),
        box((0, 20, 52, 52.5)),
        box((0, 20, 40, 60)) - box((10.2, 10.4, 50.2, 50.4)),
        box((10.1, 10.9, 50.1, 50.9)) - box((10.2, 10.8, 50.2, 50.8)) | box((10.4, 10.5, 50.4, 50.5)),
    ],
    ids=["open sea", "far inland", "offshore", "an inland sea", "an island in an atoll"],
)
def test_a_box_that_no_coast_crosses(providers, land):
    add_overpass(providers, coastline(land))
    assert_same(mask(providers, REGION), {"land": land & box(REGION)})


def test_an_island_on_the_antimeridian(providers):
    add_overpass(providers, coastline(box((179.5, 180, -17, -16)) | box((-180, -179.7, -17, -16))))
    assert_same(mask(providers, (179, 181, -16.5, -15)), {"land": box((179.5, 180.3, -16.5, -16))})


@pytest.mark.parametrize(
    "lines",
    [
        [[(9, 50.5), (10.4, 50.5)], [(10.6, 50.5), (12, 50.5)]],
        [[(9, 50.5), (10.5, 50.5)], [(12, 50.5), (10.5, 50.5)]],
        [[(9, 50.3), (12, 50.3)], [(9, 50.6), (12, 50.6)]],
        [[(9, 60), (12, 60)]],
    ],
    ids=["a gap", "ways that meet head on", "two shores that face one way", "land that reaches the pole"],
)
def test_a_broken_coastline_is_refused(providers, lines):
    add_overpass(providers, [way(line, COAST) for line in lines])
    status, said = search(providers, REGION)
    assert status != 0 and "has a gap or runs the wrong way" in said


@pytest.mark.parametrize(
    ("reply", "words"),
    [({"elements": [], "remark": "runtime error: Query timed out"}, "timed out"), (b"<html>Busy</html>", "Busy")],
)
def test_a_failed_search_is_not_open_sea(providers, reply, words):
    providers.route("https://overpass-api.de/api/interpreter", lambda *_: reply)
    status, said = search(providers, REGION)
    assert status != 0 and words in said


def area(region, **tags):
    return way(box(region).exterior.coords, tags)


def relation(outer, inner, **tags):
    """The outline is in two ways that run in opposite directions."""
    ring = list(box(outer).exterior.coords)
    members = [(ring[:3], "outer"), (ring[:1:-1], "outer"), (box(inner).exterior.coords, "inner")]
    members = [way(line, {}) | {"role": role, "ref": -1} for line, role in members]
    return {"type": "relation", "tags": {"type": "multipolygon"} | tags, "members": members}


SHORE = box((10.3, 12, 49, 52)) | shapely.Point(10.1, 50.5).buffer(0.05, 4)
WATERS = [
    relation((10.3, 11.5, 50.4, 50.5), (10.6, 10.7, 50.42, 50.48), natural="water", water="river"),
    area((10.5, 10.6, 50.7, 50.8), natural="water"),
    area((10.8, 10.801, 50.7, 50.701), natural="water"),
    area((10.3, 10.4, 50.1, 50.2), natural="water", tidal="yes"),
    area((10.3, 10.35, 50.8, 50.9), natural="wetland"),
    area((10.2, 10.3, 50.6, 50.61), man_made="breakwater"),
    area((10.05, 10.1, 50.1, 50.2), natural="reef"),
    way([(10.2, 50.3), (10.3, 50.3)], {"man_made": "pier"}),
]


@pytest.mark.parametrize(
    "args",
    [
        {},
        {"output_mode": "topology"},
        {"include_lakes": True, "include_reefs": True, "include_estuaries": False, "min_area_sqm": 20000},
    ],
)
def test_classes_are_those_of_globato(providers, tmp_path, args):
    elements = [{"id": number} | own for number, own in enumerate(coastline(SHORE) + WATERS)]
    if args.get("include_estuaries") is False:
        elements = [own for own in elements if "tidal" not in own["tags"]]
    add_overpass(providers, elements)
    (tmp_path / "osm.json").write_text(json.dumps({"elements": elements}))
    OSMLandmaskModule(outdir=str(tmp_path), **args)._polygonize(tmp_path / "osm.json", tmp_path / "g.geojson", REGION)
    # Globato cuts a gap of two millionths of a degree along the coast, and does not clip its waters.
    theirs = {name: shape & box(REGION) for name, shape in classes_in(tmp_path / "g.geojson").items()}
    assert_same(mask(providers, REGION, *(f"--{key}={value}" for key, value in args.items())), theirs, 3e-6)
    assert ("lake" in theirs) == ("output_mode" in args)


def test_a_bay_leaves_its_islands_dry_and_a_lake_may_hold_the_whole_box(providers):
    lake = relation((11.1, 11.9, 50, 51), (11.7, 11.8, 50.1, 50.2), natural="water")
    add_overpass(providers, [*coastline(SHORE), area((10.01, 10.2, 50.4, 50.6), natural="bay"), lake])
    assert_same(mask(providers, REGION), {"land": SHORE & box(REGION)}, 1e-7)
    within = (11.2, 11.3, 50.4, 50.5)
    assert_same(mask(providers, within, "--output-mode", "topology"), {"lake": box(within)})


@pytest.mark.parametrize("land", [SHORE, box((0, 20, 40, 60))], ids=["a shore", "far inland"])
def test_the_coastline_is_a_barrier(providers, tmp_path, land):
    add_overpass(providers, coastline(land))
    (tmp_path / "p.xyz").write_text("10.1 50.5 1\n10.2 50.5 2\n10.8 50.5 3\n")
    hooks = [{"name": "point_raster_mask", "args": {"barrier": "coastline", "res": "3s"}}]
    recipe = {
        "modules": [{"path": "p.xyz", "args": {"src_srs": "EPSG:4326"}, "hooks": hooks}],
        "global_hooks": [{"name": "xyz_write", "args": {"output": "z.xyz"}}],
    }
    (tmp_path / "r.yaml").write_text(json.dumps(recipe))
    status, said = run([BINARY], tmp_path, "run", "r.yaml", "-R", "10/11/50/51")
    assert status == 0, said
    assert np.loadtxt(tmp_path / "z.xyz")[:, 2].tolist() == ([1, 3] if land == SHORE else [1, 2, 3])
