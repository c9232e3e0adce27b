"""The filters of points by masks, references, claims and statistics, beside Globato's own."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
import rasterio
import shapely
from conftest import BINARY
from fetchez.spatial import Region
from globato.hooks.filters.claim_grid import ClaimGridFilter
from globato.hooks.filters.outlierz import OutlierZ
from globato.hooks.filters.point_raster_mask import PointRasterMask
from globato.hooks.filters.reference import Diff_Z, DiffZ, RasterMask
from globato.hooks.filters.rq import ReferenceQuality
from globato.hooks.filters.water_surface_filter import WaterSurfaceFilter
from globato.hooks.transforms.dynamic_weights import DynamicWeight
from providers import add_overpass, coastline, standing_in
from pyproj import Transformer
from shapely.geometry import mapping
from stand_ins import mirror, part_of, run, serving
from test_more_formats import refusal, tiff

BOX = [-124.0, -123.99, 44.0, 44.01]
SECOND = 1 / 3600
TO_UTM = Transformer.from_crs(4326, 32610, always_xy=True).transform
LAND = shapely.Point(-123.9913, 44.0047).buffer(0.0049) - shapely.Point(-123.9931, 44.0052).buffer(0.0011)
ISLE = shapely.Polygon([(-123.9991, 44.0013), (-123.9968, 44.0007), (-123.9977, 44.0036)])


def floor(x, y):
    return -60 + 25 * np.sin((x + 124) * 400) + 2000 * (y - 44)


def scatter(count=4000, seed=1):
    """Soundings over the box, numbered by `intensity`."""
    random = np.random.default_rng(seed)
    x, y = random.uniform(*BOX[:2], count), random.uniform(*BOX[2:], count)
    columns = [x, y, floor(x, y) + random.standard_t(3, count) * 3, np.arange(count), np.ones(count), np.zeros(count)]
    points = np.rec.fromarrays(columns, names="x,y,z,intensity,w,classification")
    return points.astype([*points.dtype.descr[:-1], ("classification", "u1")])


def save(path, points):
    names = ["x", "y", "z", "intensity"]
    np.savetxt(path, np.column_stack([points[n] for n in names]), "%.17g", ",", header=",".join(names), comments="")


def polygons(path, *shapes):
    features = [{"type": "Feature", "properties": {}, "geometry": mapping(shape)} for shape in shapes]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return str(path)


def surface(path, cell, west=-124.003, north=44.013, span=0.016, lift=0):
    centres = (np.arange(round(span / cell)) + 0.5) * cell
    heights = floor(*np.meshgrid(west + centres, north - centres)) + lift
    tiff(path, heights.astype("f4"), west, north, cell, "EPSG:4326")
    return str(path)


def hook(name, **args):
    return {"name": name, "args": args}


def recipe(folder, *hooks, srs="EPSG:4326", region=BOX, columns="x,y,z,intensity", paths=("p.csv",), **reading):
    modules = [{"path": path, "args": {"src_srs": srs} | reading} for path in paths]
    hooks = [*hooks, hook("xyz-write", output="out.csv", columns=columns)]
    whole = {"modules": modules, "global_hooks": hooks} | ({"region": region} if region else {})
    (folder / "r.yaml").write_text(json.dumps(whole))


def written(folder):
    return np.genfromtxt(folder / "out.csv", delimiter=",", names=True, ndmin=1)


@pytest.fixture
def ours(swathe, tmp_path):
    """The points that are left after some hooks."""

    def through(points, *hooks, **more):
        save(tmp_path / "p.csv", points)
        recipe(tmp_path, *hooks, **more)
        swathe("run", "r.yaml", "--overwrite")
        return written(tmp_path)

    return through


@pytest.fixture
def theirs(tmp_path):
    """The points that a hook of Globato's neither removes nor flags, when they are one chunk."""

    def through(points, own, **fields):
        folder = str(tmp_path / "globato")
        module = SimpleNamespace(region=Region(*BOX, srs="EPSG:4326"), outdir=folder, _outdir=folder)
        entry = {"stream": iter([points.copy()]), "stream_type": "point-stream", "src_srs": "EPSG:4326"} | fields
        own.run([(module, entry)])
        left = np.concatenate(list(entry["stream"]))
        return left[left["classification"] == 0]

    return through


def assert_same(got, want, points, but=0):
    assert 0.003 * len(points) < len(want) < 0.997 * len(points)
    assert len(np.setxor1d(got["intensity"], want["intensity"])) <= but


@pytest.mark.parametrize("args", [{}, {"res": ".3333333s", "invert": True}, {"res": 0.00037, "soft": True}])
def test_a_mask_of_polygons(ours, theirs, tmp_path, args):
    points, args = scatter(), args | {"barrier": polygons(tmp_path / "land.geojson", LAND, ISLE)}
    got = ours(points, hook("point_raster_mask", **args), *[hook("drop_class")] * ("soft" in args))
    assert_same(got, theirs(points, PointRasterMask(**args)), points)


def test_a_mask_is_the_same_for_points_in_another_crs_and_past_the_antimeridian(ours, tmp_path):
    points = scatter()
    masking = hook("point_raster_mask", barrier=polygons(tmp_path / "land.geojson", LAND, ISLE))
    want, moved = ours(points, masking), points.copy()
    moved["x"], moved["y"] = TO_UTM(points["x"], points["y"])
    assert_same(ours(moved, masking, srs="EPSG:32610"), want, points)
    metres = hook("point_raster_mask", **masking["args"], res="0.1metre")
    inside = shapely.contains_xy(LAND | ISLE, points["x"], points["y"])
    assert_same(ours(moved, metres, srs="EPSG:32610"), points[inside], points, but=2)

    turn, moved = 303.995, points.copy()
    moved["x"] = (points["x"] + turn + 180) % 360 - 180
    east = shapely.transform(LAND | ISLE, lambda at: at + [turn, 0])
    halves = [
        east & shapely.box(179, 0, 180, 50),
        shapely.transform(east & shapely.box(180, 0, 181, 50), lambda at: at - [360, 0]),
    ]
    polygons(tmp_path / "land.geojson", *halves)
    assert_same(ours(moved, masking, region=[179.995, 180.005, *BOX[2:]]), want, points)


def test_a_mask_that_is_a_raster(ours, theirs, tmp_path):
    points, path = scatter(), str(tmp_path / "land.tif")
    cells = np.random.default_rng(2).integers(0, 2, (40, 60), dtype="u1")
    tiff(path, cells, -124.002, 44.008, 0.0002, "EPSG:4326", tiled=True, blockxsize=16, blockysize=16)
    got = ours(points, hook("point_raster_mask", barrier=path))
    assert_same(got, theirs(points, PointRasterMask(barrier=path)), points)
    assert_same(ours(points, hook("raster_mask", mask_fn=path), region=None), theirs(points, RasterMask(path)), points)


def test_vector_mask_removes_the_inside(ours, tmp_path):
    points = scatter()
    got = ours(points, hook("vector-mask", vector=polygons(tmp_path / "land.geojson", LAND)))
    centres = [(np.floor(points[axis] / 1e-4) + 0.5) * 1e-4 for axis in "xy"]
    assert_same(got, points[~shapely.contains_xy(LAND, *centres)], points)


@pytest.mark.parametrize("args", [{}, {"threshold": 1.2, "invert": True}])
def test_outlierz(ours, theirs, args):
    points = scatter()
    points["z"] -= floor(points["x"], points["y"])
    assert_same(ours(points, hook("outlierz", **args)), theirs(points, OutlierZ(**args)), points)


def test_outlierz_judges_each_file_whole_and_within_the_region(ours, theirs, swathe, tmp_path):
    many, few = scatter(130_000), scatter(500, 2)
    many["z"] = np.sort(many["z"])
    few["z"], few["intensity"] = few["z"] * 9, few["intensity"] + len(many)
    save(tmp_path / "q.csv", few)
    half, filtering = [*BOX[:3], 44.005], hook("outlierz", threshold=1.5)
    want = np.concatenate([theirs(own[own["y"] <= half[3]], OutlierZ(1.5)) for own in (many, few)])
    counting = hook("grid", inc="18s", mode="count", output="n.tif")
    got = ours(many, filtering, counting, paths=["p.csv", "q.csv"], region=half)
    assert_same(got, want, many)
    assert rasterio.open(tmp_path / "n.tif").read(1).sum() == len(want)


@pytest.mark.parametrize(
    "args",
    [
        {"threshold": 8},
        {"mode": "diff", "threshold": 4},
        {"mode": "ih0_2", "threshold": 5, "builder": "grid"},
        {"mode": "iho"},
        {"mode": "iho", "iho_order": 2},
        {"mode": "iho", "iho_order": "special"},
    ],
)
def test_rq(ours, theirs, tmp_path, args):
    points, args = scatter(), args | {"reference": [surface(tmp_path / "fine.tif", SECOND / 4)], "res": "1s"}
    assert_same(ours(points, hook("rq", **args)), theirs(points, ReferenceQuality(**args)), points, but=2)


def test_rq_takes_the_finest_raster_at_each_point(ours, theirs, tmp_path):
    points = scatter()
    points = points[np.abs(np.maximum(points["x"] + 123.995, 44.005 - points["y"])) > 2 * SECOND]
    files = [surface(tmp_path / "fine.tif", SECOND, span=0.008, lift=6), surface(tmp_path / "coarse.tif", 0.001)]
    args = {"reference": files, "mode": "diff", "threshold": 4, "res": "0.25s"}
    assert_same(ours(points, hook("rq", **args)), theirs(points, ReferenceQuality(**args)), points, but=8)


def test_rq_compares_feet_with_metres_in_another_crs(ours, tmp_path):
    points, checking = scatter(), hook("rq", reference=surface(tmp_path / "fine.tif", SECOND), mode="iho_2")
    want, moved = ours(points, checking), points.copy()
    moved["x"], moved["y"], moved["z"] = *TO_UTM(points["x"], points["y"]), points["z"] / 0.3048
    assert_same(ours(moved, checking, srs="EPSG:32610", z_unit="foot"), want, points)


def test_diffz_and_diff_z(ours, theirs, tmp_path):
    points, path = scatter(), surface(tmp_path / "dem.tif", SECOND)
    own = DiffZ(path, -2, 5)
    own.set_class = 7
    want = points[~own.filter_chunk(points.copy())]
    assert_same(ours(points, hook("diffz", raster=path, min_diff=-2, max_diff=5)), want, points)
    got = ours(points, hook("diff-z", raster=path))
    np.testing.assert_allclose(got["z"], theirs(points, Diff_Z(path))["z"], atol=1e-3)


def lidar():
    """Calm water with patches of surf, and rocks that stand in it."""
    points, random = scatter(12_000), np.random.default_rng(3)
    surf = np.sin(points["x"] * 2500) * np.sin(points["y"] * 1900) > 0.3
    rocks = random.random(len(points)) < 0.03
    points["z"] = 30 * (points["y"] - 44) + random.normal(0, np.where(surf, 0.9, 0.1)) + rocks * 3
    return points


@pytest.mark.parametrize(
    "args, fields, but",
    [
        # With every seed in reach, no choice among equally near ones is left to the tree's order.
        ({"seed_neighbors": 60}, {}, 0),
        ({"seed_neighbors": 60, "max_seed_distance": 2, "min_seed_points": 8, "invert": True}, {}, 0),
        ({"max_roughness": 0.95, "max_height_above_water": 1.75, "hard_clip_below": 1.1}, {"weight": 2}, 5),
        ({"hard_clip_below": 1.1, "skip_entry": "is_bathy"}, {"weight": 1, "is_bathy": False}, 0),
    ],
)
def test_water_surface_filter(ours, theirs, tmp_path, args, fields, but):
    points, args = lidar(), args | {"barrier": polygons(tmp_path / "land.geojson", LAND, ISLE)}
    setting = [hook("set-entry", key=key, value=value) for key, value in fields.items()]
    got = ours(points, *setting, hook("water_surface_filter", **args))
    assert_same(got, theirs(points, WaterSurfaceFilter(**args), **fields), points, but)


@pytest.mark.parametrize("name", ["water_surface_filter", "point_raster_mask"])
def test_a_marked_entry_is_skipped(ours, tmp_path, name):
    points, others = lidar(), lidar()
    others["intensity"] += len(points)
    others["z"] += 0.5
    save(tmp_path / "q.csv", others)
    filtering = hook(name, barrier=polygons(tmp_path / "land.geojson", LAND), skip_entry="is_bathy")
    alone = ours(points, filtering)["intensity"]
    marking = hook("set-entry", key="is_bathy", value=True, match="q*")
    got = ours(points, marking, filtering, paths=["q.csv", "p.csv"])
    assert len(alone) < len(points) and list(got["intensity"]) == [*others["intensity"], *alone]


@pytest.mark.parametrize(
    "args",
    [
        {},
        {"method": "inverse_squared", "scale": 900},
        {"method": "linear", "scale": 0.25, "cap": 30},
        {"method": "linear_invert", "offset": 9, "scale": 0.05},
        {"method": "chronological", "seed": 150, "offset": 0.1, "scale": 20, "cap": 2},
    ],
)
def test_dynamic_weight(ours, theirs, tmp_path, args):
    points, args = scatter(300), args | {"source_field": "intensity"}
    got = ours(points, hook("dynamic-weight", **args), columns="x,y,z,w", weight=3)
    np.testing.assert_allclose(got["w"], 3 * theirs(points, DynamicWeight(**args))["w"], 1e-5, 1e-5)

    args |= {"source_field": "date", "on_entry": True}
    dating = hook("set-entry", key="date", value="120")
    got = ours(points, dating, hook("dynamic-weight", **args, stage="manifest"), columns="x,y,z,w")
    DynamicWeight(**args).run([(None, entry := {"date": "120"})])
    np.testing.assert_allclose(got["w"], entry["weight"], 1e-5)


def test_claims_are_kept_in_whole_cells(swathe, theirs, tmp_path):
    good, poor = scatter(), scatter(seed=2)
    poor["intensity"] += len(good)
    whole = shapely.box(-124.1, 43.9, -123.9905, 44.1)
    claims = {"p.csv": (2, ISLE | shapely.box(-123.995, 44.005, -123.9925, 44.0075)), "q.csv": (1, whole)}
    modules = []
    for (name, (priority, ground)), points in zip(claims.items(), [good, poor], strict=True):
        save(tmp_path / name, points)
        fields = {"claim_priority": priority, "claim_geometry": mapping(ground), "claim_required": True}
        hooks = [hook("set-entry", key=key, value=value) for key, value in fields.items()]
        modules.append(
            {"path": name, "args": {"src_srs": 4326}, "hooks": [*hooks, hook("claim-grid-filter", res=None)]}
        )
    writing = hook("xyz-write", output="out.csv", columns="x,y,z,intensity")
    plain = {"region": BOX, "modules": modules, "global_hooks": [writing]}
    (tmp_path / "r.yaml").write_text(json.dumps(plain))
    assert "spatial-claim" in refusal(tmp_path, "run", "r.yaml")
    (tmp_path / "r.yaml").write_text(json.dumps(plain | {"modifiers": [hook("ensure-spatial-claim", res=0.0003125)]}))
    swathe("run", "r.yaml")

    best, own = claims["p.csv"][1], ClaimGridFilter(0.0003125 * (1 - 1e-9))
    # Globato's cells miss the box's sides by rounding, so it gets the box a little smaller.
    lost = best.buffer(-1e-11, join_style="mitre")
    want = [theirs(good, own, accepted_geometry=best.wkt)]
    want += [theirs(poor, own, accepted_geometry=(whole - best).wkt, excluded_geometry=lost.wkt)]
    assert_same(written(tmp_path), np.concatenate(want), np.concatenate([good, poor]))


def test_a_reference_is_fetched_once_for_all_hooks_and_passes(ours, tmp_path):
    points, path = scatter(), tmp_path / "served.tif"
    surface(path, 0.001)
    checking = {"mode": "diff", "threshold": 4}
    want = ours(points, hook("rq", reference=str(path), **checking))
    hooks = [hook("rq", reference="gmrt/gebco", **checking), hook("rq", reference="gebco", res="1s")]
    recipe(tmp_path, *hooks, hook("grid", inc="1s", output="dem.tif"))
    asked = []

    def answer(request):
        asked.append(request.path.split("/")[1])
        return part_of(request, path.read_bytes())

    with serving(answer) as server:
        mirror(
            tmp_path, {"https://www.gmrt.org": f"{server.url}/gmrt", "https://dap.ceda.ac.uk": f"{server.url}/gebco"}
        )
        for _ in range(2):
            status, said = run([BINARY], tmp_path, "run", "r.yaml", "--overwrite")
            assert status == 0, said
    assert asked == ["gmrt", "gebco"]
    assert_same(written(tmp_path), want, points)


def test_the_coastline_is_fetched_once_and_reaches_points_and_rasters(ours, tmp_path):
    points, land = lidar(), shapely.box(-123.9962, 43, -123, 45) | ISLE

    def hooks(barrier):
        gridding = hook("grid", inc="1s", output="dem.tif")
        clipping = hook("raster_clip", barrier=barrier, output="land.tif")
        masking = hook("point_raster_mask", barrier=barrier, res="3s")
        return [hook("water_surface_filter", barrier=barrier), masking, gridding, clipping]

    def cells(name):
        with rasterio.open(tmp_path / name) as file:
            return file.read(1, masked=True)

    want, clipped = ours(points, *hooks(polygons(tmp_path / "land.geojson", land))), cells("land.tif")
    assert 0 < clipped.count() < cells("dem.tif").count()
    with standing_in(tmp_path) as providers:
        add_overpass(providers, coastline(land))
        counts = []
        for own in (hooks("osm")[:1], hooks("osm")[:3], hooks("coastline")):
            recipe(tmp_path, *own)
            status, said = run([BINARY], tmp_path, "run", "r.yaml", "--overwrite")
            assert status == 0, said
            counts.append(len(providers.asked) - sum(counts))
    assert counts[0] == counts[1] > 0
    assert_same(written(tmp_path), want, points)
    assert cells("land.tif").tolist() == clipped.tolist()


def test_all_beyond_the_land_is_water_in_a_run_with_no_region(ours, tmp_path):
    points, land = lidar(), polygons(tmp_path / "land.geojson", ISLE)
    points["z"] = 0
    got = ours(points, hook("water_surface_filter", barrier=land), region=None)
    assert len(got) > 100 and shapely.contains_xy(ISLE.buffer(SECOND), got["x"], got["y"]).all()


def stacking(folder, paths, *hooks):
    """The exit status and the words of a run that adds to a state."""
    modules = [{"path": path, "args": {"src_srs": 4326}} for path in paths]
    hooks = [*hooks, hook("multi_stack", res="3s", output="stack.tif", state="stack.state")]
    (folder / "r.yaml").write_text(json.dumps({"region": BOX, "modules": modules, "global_hooks": hooks}))
    return run([BINARY], folder, "run", "r.yaml", "--overwrite")


@pytest.mark.parametrize(
    "filtering",
    [hook("rq", reference=["in/a.tif"]), hook("diff-z", raster="in"), hook("point_raster_mask", barrier="in/*.tif")],
)
def test_a_state_notices_that_a_filters_raster_has_changed(tmp_path, filtering):
    (tmp_path / "in").mkdir()
    surface(tmp_path / "in/a.tif", 0.001)
    for seed, name in enumerate(["p.csv", "q.csv"]):
        save(tmp_path / name, scatter(50, seed))
    for paths in (["p.csv"], ["p.csv", "q.csv"]):
        status, said = stacking(tmp_path, paths, filtering, hook("outlierz"))
        assert status == 0 and "thinned" not in said, said
    surface(tmp_path / "in/a.tif", 0.001, west=-123.996)
    status, said = stacking(tmp_path, paths, filtering, hook("outlierz"))
    assert status != 0 and "was stacked" in said, said


def test_a_state_takes_no_source_that_claims_the_ground_of_one_that_it_holds(tmp_path):
    west, east = shapely.box(-124, 44, -123.996, 44.01), shapely.box(-123.994, 44, -123.99, 44.01)
    grounds = {"old.csv": west, "apart.csv": east, "part.csv": ISLE, "all.csv": west.buffer(0.001)}
    hooks = []
    for rank, (name, ground) in enumerate(grounds.items()):
        save(tmp_path / name, scatter(200, rank))
        fields = {"claim_priority": rank, "claim_geometry": mapping(ground)}
        hooks += [hook("set-entry", key=key, value=value, match=name) for key, value in fields.items()]
    hooks += [hook("spatial-claim"), hook("claim-grid-filter", res="3s")]
    for paths in (["old.csv"], ["old.csv", "apart.csv"]):
        status, said = stacking(tmp_path, paths, *hooks)
        assert status == 0, said
    for more in ([*paths, "part.csv"], [*paths, "all.csv"], ["part.csv"]):
        status, said = stacking(tmp_path, more, *hooks)
        assert status != 0 and "old.csv" in said and "afresh" in said, said


def test_a_recipe_from_a_url_reads_no_raster_outside_its_folders(tmp_path):
    home, private = tmp_path / "home", tmp_path / "private"
    for folder in (home, private, home / ".hidden", home / "open"):
        folder.mkdir()
        surface(folder / "dem.tif", 0.001)
    (home / "link").symlink_to(private)
    save(home / "p.csv", scatter(9))
    served = {"/a.datalist": f"{private}/dem.tif\n".encode()}
    with serving(lambda request: part_of(request, served[request.path])) as server:

        def through(filtering):
            recipe(home, filtering)
            served["/r.yaml"] = (home / "r.yaml").read_bytes()
            return run([BINARY], home, "run", f"{server.url}/r.yaml", "--overwrite")

        assert through(hook("diff-z", raster="open"))[0] == 0
        for path in (str(private), f"{private}/d*", "../private", "later/../../private", ".hidden", "link"):
            assert "may not read" in through(hook("diff-z", raster=path))[1], path
        assert "may not read" in through(hook("rq", reference=["open/dem.tif", str(private)]))[1]
        assert "may not read" in through(hook("point_raster_mask", barrier=str(private)))[1]
        served["/list.yaml"] = json.dumps({"modules": [f"{server.url}/a.datalist"]}).encode()
        assert run([BINARY], home, "run", f"{server.url}/list.yaml")[0] == 0
        assert "came in a download" in through(hook("diff-z", raster="url_fetcher/a.datalist"))[1]


@pytest.mark.parametrize(
    "wrong, said",
    [
        (hook("point_raster_mask"), "needs a `barrier`"),
        (hook("point_raster_mask", barrier="coastline"), "region"),
        (hook("point_raster_mask", barrier="absent.shp"), "absent.shp"),
        (hook("point_raster_mask", barrier="p.csv"), "not a georeferenced raster"),
        (hook("rq", mode="precent"), "percent"),
        (hook("rq", mode="iho_2", threshold=5), "takes no `threshold`"),
        (hook("rq", reference="absent.tif"), "absent.tif"),
        (hook("dynamic-weight"), "confidence"),
    ],
)
def test_refusals(tmp_path, wrong, said):
    save(tmp_path / "p.csv", scatter(9))
    recipe(tmp_path, wrong, region=None)
    assert said in refusal(tmp_path, "run", "r.yaml")


def test_a_plan_takes_a_mask_of_polygons_and_refuses_what_needs_whole_files(swathe, tmp_path):
    save(tmp_path / "p.csv", scatter())
    words = ["p.csv", "-R", "/".join(map(str, BOX)), "--hook", "set-srs:srs=4326", "--hook"]
    gridding = ["--hook", "grid:inc=0.1s,output=dem.tif"]
    masking = f"point_raster_mask:barrier={polygons(tmp_path / 'land.geojson', LAND)}"
    swathe("run", *words, masking, *gridding)
    want = (tmp_path / "dem.tif").read_bytes()
    (tmp_path / "dem.tif").unlink()
    swathe("plan", *words, masking, *gridding, "-o", "plan.json", "--tile-size", 256)
    for task in range(len(json.loads((tmp_path / "plan.json").read_text())["tasks"])):
        swathe("run", "plan.json", "--task", task)
    swathe("merge", "plan.json")
    assert (tmp_path / "dem.tif").read_bytes() == want
    assert "`outlierz` cannot be split" in refusal(tmp_path, "plan", *words, "outlierz", *gridding, "-o", "other.json")


def test_rq_names_a_file_that_it_rejects_or_that_is_upside_down(tmp_path):
    surface(tmp_path / "ref.tif", 0.001)
    for name, factor in [("heights", 1), ("depths", -1), ("feet", 1 / 0.3048)]:
        points = scatter(50)
        points["z"] = floor(points["x"], points["y"]) * factor
        save(tmp_path / f"{name}.csv", points)

    def said(*names, end="xyz-write:output=out.csv", reading="z_scale=1", **args):
        words = [f"{name}.csv" for name in names] + ["--reader-args", f"src_srs=4326,{reading}", "--overwrite"]
        rq = "rq:reference=ref.tif" + "".join(f",{name}={value}" for name, value in args.items())
        return run([BINARY], tmp_path, "run", *words, "--hook", rq, "--hook", end)[1]

    for end in ("xyz-write:output=out.csv", "multi_stack:res=3s", "grid:inc=100,crs=32610,mode=idw,output=o.tif"):
        depths, feet = [line for line in said("heights", "depths", "feet", end=end).splitlines() if "rejects" in line]
        assert "depths.csv" in depths and "z_positive=down" in depths
        assert "feet.csv" in feet and "unit" in feet and "z_positive" not in feet
    assert "z_positive=down" in said("depths", end="multi_stack:res=3s")
    assert "z_positive=up" in said("heights", "depths", reading="z_positive=down")
    assert "rejects" not in said("heights", "depths", invert="true")

    # With a wide threshold, the shallower soundings pass with either sign.
    points = scatter(50)
    points["z"] = -floor(points["x"], points["y"])
    save(tmp_path / "depths.csv", points)
    gaps = np.sort(2 * abs(np.asarray(points["z"])))
    wide = {"mode": "diff", "threshold": gaps[29:31].mean()}
    assert "rejects 20 of the 50 points that the reference covers, but 0 with the other sign" in said("depths", **wide)
    assert "rejects" not in said("heights", **wide)
