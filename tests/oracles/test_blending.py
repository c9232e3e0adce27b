"""From a stack to a DEM, beside Globato. Interpolators are compared by their error on cells that were withheld."""

import itertools
import json
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import globato
import numpy as np
import pytest
import rasterio
import rasterio.shutil
import yaml
from fetchez.spatial import Region
from globato.hooks.rasters import gmt_surface
from globato.hooks.rasters.binary_cudem import BinaryCudemStepDown
from globato.hooks.rasters.blend import MultiStackBlend
from globato.hooks.rasters.cudem import CudemStepDown
from rasterio.features import shapes
from rasterio.transform import from_origin
from rasterio.warp import transform_geom
from scipy import ndimage
from test_more_formats import refusal

PACKAGE = Path(globato.__file__).parent
WEST, NORTH, SHAPE, NODATA = -124.0, 44.5, (270, 405), -9999
SECOND = 1 / 3600
# Globato loses its coarser stacks unless the name has the tag of the region.
STACK = "stack_n44x50_w124x00.tif"


def write_stack(path, z, weight, cell=SECOND, **tags):
    transform, has = from_origin(WEST, NORTH, cell, cell), np.isfinite(z)
    rows, columns = np.indices(z.shape)
    bands = [z, 1, weight, 0.25, 0.5, WEST + (columns + 0.5) * cell, NORTH - (rows + 0.5) * cell]
    profile = {"width": z.shape[1], "height": z.shape[0], "count": 7, "dtype": "float32", "nodata": NODATA}
    with rasterio.open(path, "w", crs="EPSG:4326", transform=transform, **profile) as file:
        file.write(np.stack([np.where(has, band, NODATA) for band in bands]).astype("float32"))
        file.update_tags(GLOBATO_DATATYPE="MULTI_STACK", **tags)


def write_barrier(path, classes, cell=SECOND):
    """`classes` has a mask for each name."""
    features = [
        {"type": "Feature", "properties": {"class": name}, "geometry": outline}
        for name, mask in classes.items()
        for outline, _ in shapes(mask.astype("uint8"), mask, transform=from_origin(WEST, NORTH, cell, cell))
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


def read(path, band=1):
    with rasterio.open(path) as file:
        return file.read(band, masked=True).filled(np.nan)


def coast(seed, weights):
    """Fractal ground, and four surveys of it from the best: LiDAR, a swath, soundings along tracks and a coarse grid.
    Single cells and patches of each are withheld."""
    random, (rows, columns) = np.random.default_rng(seed), np.indices(SHAPE)
    waves = [ndimage.gaussian_filter(random.normal(size=SHAPE), width) * width**2 for width in (1, 2, 4, 8, 16, 32)]
    truth = 0.25 * (columns - 270) + 0.8 * sum(waves)
    covers = [
        (truth > 0.5) & (random.random(SHAPE) < 0.9),
        (abs(rows - 0.4 * columns - 60) < 25) & (truth < -3),
        ((rows + columns // 3) % 18 == 0) & (columns % 3 == 0) & (columns > 90) & (truth < -1),
        (rows % 12 == 5) & (columns % 12 == 5) & (truth < -8),
    ]
    heights = [truth, truth, truth, ndimage.gaussian_filter(truth, 4) + 1]
    z, weight = np.full(SHAPE, np.nan), np.zeros(SHAPE)
    for number, noise in reversed(list(enumerate([0.05, 0.15, 0.4, 0.5]))):
        own = covers[number]
        z[own] = (heights[number] + random.normal(0, noise, SHAPE))[own]
        weight[own] = weights[number]
    patches = ndimage.distance_transform_edt(random.random(SHAPE) > 2e-4) < 10
    withheld = np.isfinite(z) & (patches | (random.random(SHAPE) < 0.08))
    return SimpleNamespace(truth=truth, z=z, weight=weight, withheld=withheld, kept=np.where(withheld, np.nan, z))


def hook_in(file, name):
    """The arguments that a shipped file gives a hook."""
    document = yaml.safe_load((PACKAGE / file).read_text())
    hooks = document.get("hooks") or document["global_hooks"]
    hooks = hooks[0]["args"] if "preset" in hooks[0] else hooks
    return next(hook["args"] for hook in hooks if hook["name"] == name)


def preset(suffix):
    return hook_in("hooks/presets/mr_globato.yaml", "ms_binary_cudem") | hook_in(
        f"hooks/presets/mr_globato{suffix}.yaml", "ms_binary_cudem"
    )


@pytest.fixture
def ours(swathe, tmp_path):
    """Runs a hook on the stack, and gives the heights."""

    def run(name, *options, **args):
        hook = {"name": name, "args": args | {"output": "ours.tif"}}
        (tmp_path / "r.yaml").write_text(json.dumps({"modules": [STACK], "global_hooks": [hook]}))
        swathe("run", "r.yaml", "--overwrite", *options)
        return read(tmp_path / "ours.tif")

    return run


@pytest.fixture
def theirs(tmp_path, monkeypatch):
    """Runs one of Globato's hooks on the stack, and gives the heights."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))

    def run(kind, **args):
        with rasterio.open(STACK) as file:
            region = Region(file.bounds.left, file.bounds.right, file.bounds.bottom, file.bounds.top)
        region.srs = "EPSG:4326"
        # Globato would fetch a grid of distances from the coast.
        offline = {"inland_decay_dist": 0} if kind is BinaryCudemStepDown else {}
        hook = kind(**args | offline | {"output": "theirs.tif"})
        hook.run([(SimpleNamespace(region=region, outdir=str(tmp_path)), {"dst_fn": str(tmp_path / STACK)})])
        return read("theirs.tif")

    return run


def gmt_in_place_of_pygmt(monkeypatch):
    """Globato calls GMT through PyGMT, for which the command stands in."""
    if not shutil.which("gmt"):
        pytest.skip("GMT is not installed")

    def surface(x, y, z, region, spacing, tension, convergence, **_):
        words = [f"-R{region}", f"-I{spacing}", f"-T{tension}", f"-C{convergence}", "-bi3d", "-Gsurface.nc"]
        subprocess.run(["gmt", "surface", *words], input=np.column_stack([x, y, z]).tobytes(), check=True)
        cells = subprocess.check_output(["gmt", "grd2xyz", "surface.nc", "-ZBLf"])
        west, east = map(float, region.split("/")[:2])
        width = round((east - west) / float(spacing.split("/")[0])) + 1
        return SimpleNamespace(values=np.frombuffer(cells, "float32").reshape(-1, width))

    monkeypatch.setattr(gmt_surface, "HAS_PYGMT", True)
    monkeypatch.setattr(gmt_surface, "pygmt", SimpleNamespace(surface=surface), raising=False)


def rms(errors):
    return float(np.sqrt(np.mean(np.square(errors))))


CRM, CUDEM = preset("_crm"), preset("_cudem")
# The hook, its arguments, the cell size in seconds, and the weights of the four surveys.
CASES = {
    "mr-globato": (BinaryCudemStepDown, preset(""), 3, [3, 1, 0.2, 0.05]),
    "mr-globato-crm": (BinaryCudemStepDown, CRM, 1, [3, 1, 0.5, 0.1]),
    "mr-globato-crm, filled": (BinaryCudemStepDown, CRM | {"algos": "raster_fill"}, 1, [3, 1, 0.5, 0.1]),
    "mr-globato-cudem": (BinaryCudemStepDown, CUDEM, 0.1111111, [3, 1, 0.5, 0.25]),
    "mr-globato-cudem, filled": (BinaryCudemStepDown, CUDEM | {"algos": "raster_fill"}, 0.1111111, [3, 1, 0.5, 0.25]),
    "western_ak": (CudemStepDown, hook_in("recipes/western_ak.yaml", "ms_cudem"), 1, [3, 1, 0.5, 0.1]),
}


@pytest.mark.parametrize("case", CASES)
def test_withheld_cells_are_guessed_no_worse_than_by_globato(ours, theirs, tmp_path, monkeypatch, case):
    kind, args, seconds, weights = CASES[case]
    if "interp_gmt" in args.get("algos", ""):
        gmt_in_place_of_pygmt(monkeypatch)
    scene, args = coast(1, weights), args | {"barrier": str(tmp_path / "land.geojson")}
    write_stack(tmp_path / STACK, scene.kept, scene.weight, seconds * SECOND)
    write_barrier(tmp_path / "land.geojson", {"land": scene.truth > 0}, seconds * SECOND)
    made = [ours(kind.name, **args), theirs(kind, **args)]

    assert np.isfinite(made[0]).all()
    best = np.isfinite(scene.kept) & (scene.weight >= args["weights"][0])
    assert (made[0][best] == scene.kept[best].astype("float32")).all()
    withheld = [rms((dem - scene.z)[scene.withheld]) for dem in made]
    everywhere = [rms((dem - scene.truth)[~best]) for dem in made]
    print(f"{case}: withheld {withheld[0]:.2f} / {withheld[1]:.2f}, truth {everywhere[0]:.2f} / {everywhere[1]:.2f}")
    assert withheld[0] <= withheld[1] and everywhere[0] <= everywhere[1]


def test_a_plane_stays_a_plane_across_tiles_and_gaps(ours, tmp_path):
    random, (rows, columns) = np.random.default_rng(2), np.indices((300, 530))
    plane = 2000 + 0.3 * columns - 0.2 * rows
    has = (random.random(plane.shape) < 0.3) & (np.hypot(rows - 230, columns - 256) > 50)
    has[[0, -1]] = has[:, [0, -1]] = True
    write_stack(tmp_path / STACK, np.where(has, plane, np.nan), random.choice([1, 0.5, 0.1], plane.shape))
    assert abs(ours("ms_binary_cudem", algos="interp_rbf") - plane).max() < 0.05


def test_a_poor_cell_among_better_ones_leaves_no_mark(ours, tmp_path):
    z, weight = np.full((40, 40), 5.0), np.full((40, 40), 0.35)
    z[20, 20], weight[20, 20] = 100, 0.3
    write_stack(tmp_path / STACK, z, weight, GLOBATO_WEIGHT_TIERS="[0.35]")
    assert (ours("ms_binary_cudem", weights=0.35, steps=1) == 5).all()
    assert (ours("ms_binary_cudem", steps=1) == 5).all(), "the stack's own tiers"
    assert ours("ms_binary_cudem", weights=0.3, steps=1)[20, 20] == 100
    assert ours("ms_cudem", weights=0.3, upper=7, lower=6)[20, 19:21].tolist() == [6, 7]


def test_blend_dists_spread_a_step(ours, tmp_path):
    columns = np.indices((64, 200))[1]
    write_stack(tmp_path / STACK, np.where(columns < 96, 10.0, 0), np.where(columns < 96, 1, 0.1))
    steps = [ours("ms_binary_cudem", resolutions="1s/8s", steps=1, weights=1, blend_dists=cells) for cells in (0, 20)]
    narrow, wide = [abs(np.diff(dem, axis=1)).max() for dem in steps]
    assert wide < narrow < 5 and all(abs(dem[:, 150:]).max() < 0.1 for dem in steps)


def test_caps_match_globato_and_stop_inland(ours, theirs, tmp_path):
    rows, columns = np.indices((90, 400))
    classes = {
        "ocean": columns < 30,
        "river": (columns >= 30) & (abs(rows - 20) < 4),
        "lake": (abs(columns - 60) < 9) & (abs(rows - 60) < 9),
    }
    land = ~np.any(list(classes.values()), axis=0)
    # An islet that the polygons lack, with a gap in it.
    islet = (abs(columns - 15) < 3) & (abs(rows - 50) < 3)
    z = np.where(land | islet, 4.0, np.nan)
    z[50, 15] = np.nan
    write_stack(tmp_path / STACK, z, 1)
    write_barrier(tmp_path / "water.geojson", classes | {"land": land})
    args = preset("") | {"barrier": str(tmp_path / "water.geojson"), "resolutions": "1s/3s/5s"}
    expected = np.where(classes["ocean"] & ~islet, -0.01, np.where(classes["river"], 0, 4))
    everywhere = ours("ms_binary_cudem", **args, inland_decay_dist=0)
    np.testing.assert_allclose(everywhere, expected, atol=1e-5)
    wet = expected <= 0
    np.testing.assert_allclose(everywhere[wet], theirs(BinaryCudemStepDown, **args)[wet], atol=0.011)

    # Five kilometres are 227 seconds of longitude here.
    river = ours("ms_binary_cudem", **args)[20]
    assert (river[30:250] == 0).all() and (river[265:] == 4).all()
    write_barrier(tmp_path / "water.geojson", {})
    assert (ours("ms_binary_cudem", **args)[wet] == np.float32(-0.01)).all(), "no land is all sea"


def test_a_barrier_may_be_in_another_crs(ours, tmp_path):
    columns = np.indices((40, 60))[1]
    write_stack(tmp_path / STACK, np.where(columns > 50, 4.0, np.nan), 1)
    write_barrier(tmp_path / "land.geojson", {"land": columns >= 30})
    document = json.loads((tmp_path / "land.geojson").read_text())
    for feature in document["features"]:
        feature["geometry"] = transform_geom("EPSG:4326", "EPSG:32610", feature["geometry"])
    (tmp_path / "land.geojson").write_text(json.dumps(document))
    dem = ours("ms_cudem", barrier="land.geojson", barrier_srs="EPSG:32610")
    np.testing.assert_allclose(dem, np.where(columns >= 30, 4, -0.01))


@pytest.mark.parametrize("hook", ["ms_binary_cudem", "ms_blend"])
def test_the_bytes_depend_on_neither_threads_nor_memory_nor_blocks(ours, tmp_path, hook):
    scene = coast(3, [3, 0.6, 0.3, 0.1])
    write_stack(tmp_path / STACK, scene.kept, scene.weight)
    ours(hook, "--threads", 1)
    first = (tmp_path / "ours.tif").read_bytes()
    (tmp_path / STACK).rename(tmp_path / "strips.tif")
    rasterio.shutil.copy(tmp_path / "strips.tif", tmp_path / STACK, tiled=True, blockxsize=48, blockysize=80)
    ours(hook, "--threads", 3, "--memory", "100M")
    assert (tmp_path / "ours.tif").read_bytes() == first


@pytest.mark.parametrize("hook", ["ms_binary_cudem", "ms_blend"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (257, 2)])
def test_thin_and_empty_stacks(ours, tmp_path, hook, shape):
    z = np.full(shape, np.nan)
    write_stack(tmp_path / STACK, z, 1)
    assert np.isnan(ours(hook)).all()
    z.flat[-2:], z.flat[0] = 7, 7
    write_stack(tmp_path / STACK, z, np.where(np.arange(z.size).reshape(shape) % 2, 1, 0.1))
    np.testing.assert_array_equal(ours(hook), z if hook == "ms_blend" else 7)


def seam_scene(tmp_path, seed, gap=190, offset=3):
    """A disc of exact cells with holes, in a blurred survey that is `offset` too high and has no cell west of `gap`."""
    truth = coast(seed, [1] * 4).truth[100:220, :330]
    rows, columns = np.indices(truth.shape)
    better = (np.hypot(rows - 60, columns - 250) < 30) & (np.random.default_rng(seed).random(truth.shape) < 0.95)
    z = np.where(better, truth, ndimage.gaussian_filter(truth, 2) + offset)
    z[:, :gap] = np.nan
    write_stack(tmp_path / STACK, z, np.where(better, 1, 0.25), GLOBATO_WEIGHT_TIERS="[1.0]")
    return truth, z


@pytest.mark.parametrize("args", [{"blend_dist": 20}, {"core_dist": 2, "algo": "cubic"}, {}])
def test_a_blend_follows_globato(ours, theirs, tmp_path, args):
    (_, z), args = seam_scene(tmp_path, 4), args | {"random_scale": 0}
    made = [ours("ms_blend", **args), theirs(MultiStackBlend, **args, chunk_size="full")]

    for band in range(2, 8):
        np.testing.assert_array_equal(read(tmp_path / "ours.tif", band), read(tmp_path / "theirs.tif", band))
    with rasterio.open(tmp_path / "ours.tif") as file:
        assert file.tags()["GLOBATO_WEIGHT_TIERS"] == "[1.0]"
    assert (np.isnan(made[0]) == np.isnan(z)).all()
    moved, seam = [abs(dem - z) > 1e-4 for dem in made]
    assert (moved ^ seam).sum() < 0.05 * seam.sum()
    assert rms((made[0] - made[1])[seam]) < rms((z - made[1])[seam]) / 3


@pytest.mark.parametrize("args", [{}, hook_in("recipes/western_ak.yaml", "ms_blend")])
def test_a_blend_is_on_average_nearer_the_ground_than_globatos(ours, theirs, tmp_path, args):
    ratios = []
    for seed, (gap, offset) in enumerate(itertools.product([190, 235], [0.3, 1, 3]), 20):
        truth, z = seam_scene(tmp_path, seed, gap, offset)
        made = [ours("ms_blend", **args), theirs(MultiStackBlend, **args, chunk_size="full")]
        seam = (abs(made[0] - z) > 1e-4) | (abs(made[1] - z) > 1e-4)
        ratios.append(rms((made[0] - truth)[seam]) / rms((made[1] - truth)[seam]))
        (tmp_path / "theirs.tif").unlink()
    print(f"ms_blend {args}: {np.round(ratios, 2)}")
    assert np.mean(ratios) < 1 and max(ratios) < 1.1


def test_random_scale_spares_more_of_the_seam_further_out(ours, tmp_path):
    columns = np.indices((1000, 100))[1]
    z = np.where(columns < 40, 0, 5.0 + columns)
    write_stack(tmp_path / STACK, z, np.where(columns < 40, 1, 0.5))
    spared = ours("ms_blend", blend_dist=21, random_scale=0.5, slope_scale=0) == z
    assert not spared[:, 40].any()
    np.testing.assert_allclose(spared[:, 40:58].mean(axis=0), 0.5 * np.arange(18) / 20, atol=0.05)


def test_the_shipped_hooks_take_points_to_a_dem(swathe, tmp_path):
    random = np.random.default_rng(5)
    for name, west, height in [("a.xyz", 0, 10), ("b.xyz", 0.01, 8)]:
        x, y = WEST + west + random.uniform(0, 0.012, 4000), NORTH - random.uniform(0, 0.015, 4000)
        np.savetxt(tmp_path / name, np.column_stack([x, y, np.full(4000, height)]))
    write_barrier(tmp_path / "land.geojson", {"land": np.ones((100, 100), bool)})
    hooks = yaml.safe_load((PACKAGE / "recipes/western_ak.yaml").read_text())["global_hooks"]
    hooks = hooks[[hook["name"] for hook in hooks].index("multi_stack") : -1]
    hooks[-1]["args"]["barrier"] = "land.geojson"
    recipe = {
        "region": [WEST, WEST + 0.025, NORTH - 0.02, NORTH],
        "modules": [
            {"path": name, "args": {"weight": weight, "src_srs": "EPSG:4326"}}
            for name, weight in [("a.xyz", 2), ("b.xyz", 0.5)]
        ],
        "global_hooks": [*hooks, "focus_sink:target=ms_cudem", "raster_write:output_path=copy.tif"],
    }
    (tmp_path / "r.yaml").write_text(json.dumps(recipe))
    swathe("run", "r.yaml", "-D", "out")
    dem, stack = read(tmp_path / "out/western_alaska_dem.tif"), read(tmp_path / "out/test_ak_stack.tif")
    [saved] = (tmp_path / "out").glob("*_final_blend.tif")
    assert dem.shape == (72, 90) and dem.min() >= 8 and dem.max() <= 10 and (dem[stack == 10] == 10).all()
    assert 8.5 < np.nanmean(read(saved)[:50, 45]) < 10 and np.nanmax(stack[:50, 45]) == 8
    assert (tmp_path / "out/copy.tif").read_bytes() == (tmp_path / "out/western_alaska_dem.tif").read_bytes()


def test_a_hook_may_read_a_file_whose_name_an_earlier_one_derives(swathe, tmp_path):
    write_stack(tmp_path / "d.tif", np.indices((9, 9))[0], 1)
    zonal = "zonal:aois=d_contours.geojson,errors=return,output=z.csv"
    swathe("run", "d.tif", "--hook", "contours:interval=2.5", "--hook", zonal)
    (tmp_path / "p.csv").write_text("lon,lat,z\n10.0005,50.0005,7\n10.0015,50.0015,9\n")
    hooks = ["write:output={base}_2.csv", "grid:inc=0.001,output=g.tif", "zonal:aois=p_2.csv,stats=max,output=y.csv"]
    swathe("run", "p.csv", *(word for hook in hooks for word in ["--hook", hook]))
    assert [line[-1] for line in (tmp_path / "y.csv").read_text().splitlines()[1:]] == ["7", "9"]
    assert len((tmp_path / "z.csv").read_text().splitlines()) > 3


def test_a_missing_reference_is_not_taken_for_one_that_provenance_will_write(tmp_path):
    hooks = ["rq:reference=absent.tif", "provenance:res=3s", "multi_stack:res=3s"]
    (tmp_path / "r.yaml").write_text(json.dumps({"modules": ["p.xyz"], "global_hooks": hooks}))
    assert "absent.tif: rq: no such file" in refusal(tmp_path, "recipes", "validate", "r.yaml")


def test_raster_write_keeps_every_band_of_an_input(ours, tmp_path):
    scene = coast(6, [3, 1, 0.5, 0.1])
    write_stack(tmp_path / STACK, scene.kept, scene.weight)
    ours("raster_write")
    for band in range(1, 8):
        np.testing.assert_array_equal(read(tmp_path / "ours.tif", band), read(tmp_path / STACK, band))


@pytest.mark.parametrize(
    ("hook", "words"),
    [
        ("ms_binary_cudem:resolutions=3s/9s", "3.000 times the stack's cell size"),
        ("ms_binary_cudem:resolutions=1s/9s/3s", "must grow"),
        ("ms_binary_cudem:algos=interp_krige", "`interp_krige` is not supported"),
        ("ms_binary_cudem:algos=raster_fill:max_dist=6", "takes no `max_dist`"),
        ("ms_binary_cudem:algos=interp_gmt:tension=2", "from 0 to 1"),
        ("ms_binary_cudem:previous_tier_mode=points", "is not supported"),
        ("ms_binary_cudem:bathy_max_z=ocean:low", "`ocean:low`"),
        ("ms_binary_cudem:steps=200", "the limit is 16"),
        ("ms_cudem:weights=1/heavy", "`heavy`"),
        ("ms_blend:blend_dist=5000", "from 0 to 200"),
        ("raster_stream:stream_type=points", "can only be `raster`"),
    ],
)
def test_refusals(tmp_path, hook, words):
    write_stack(tmp_path / STACK, np.ones((4, 4)), 1)
    assert words in refusal(tmp_path, "run", STACK, "--hook", hook)


def test_a_plan_gives_the_bytes_of_one_run(swathe, tmp_path):
    random = np.random.default_rng(7)
    np.savetxt(tmp_path / "a.xyz", random.uniform(0, 300, (3000, 3)))
    hooks = ["multi_stack:res=1,output=stack.tif", "ms_blend", "ms_binary_cudem:output=dem.tif"]
    (tmp_path / "r.yaml").write_text(json.dumps({"modules": ["a.xyz"], "global_hooks": hooks}))
    swathe("run", "r.yaml", "-D", "whole")
    swathe("plan", "r.yaml", "-D", "shared", "-o", "plan.json")
    for task in range(len(json.loads((tmp_path / "plan.json").read_text())["tasks"])):
        swathe("run", "plan.json", "--task", task)
    swathe("merge", "plan.json")
    assert (tmp_path / "shared/dem.tif").read_bytes() == (tmp_path / "whole/dem.tif").read_bytes()


@pytest.mark.parametrize(
    ("hooks", "words"),
    [
        (["ms_blend", "ms_cudem:barrier=absent.geojson"], "absent.geojson: ms_cudem: no such file"),
        (["ms_cudem:barrier=absent.shp", "raster_clip:barrier=absent.shp"], "absent.shp: ms_cudem: no such file"),
        (["diff:before=absent.tif"], "absent.tif: diff: no such file"),
        (["focus:target=multi_stack", "ms_blend", "ms_binary_cudem:resolutions=1s/3s"], "0.333 times the stack's"),
        (["raster_warp:res=1s", "ms_cudem:resolutions=1s/3s"], None),
        (["raster_fill", "diff:before=stack_filled.tif"], None),
    ],
)
def test_a_late_hooks_fault_is_found_before_the_stack_is_made(swathe, tmp_path, hooks, words):
    (tmp_path / "p.xyz").write_text("".join(f"{10 + n % 5 * 0.001} {50 + n // 5 * 0.001} {n}\n" for n in range(25)))
    modules = [{"path": "p.xyz", "args": {"src_srs": 4326}}]
    recipe = {"modules": modules, "global_hooks": ["multi_stack:res=3s,output=stack.tif", *hooks]}
    (tmp_path / "r.yaml").write_text(json.dumps(recipe))
    for command in (["recipes", "validate"], ["run"]):
        if words:
            assert words in refusal(tmp_path, *command, "r.yaml")
        else:
            swathe(*command, "r.yaml")
    assert (tmp_path / "stack.tif").exists() == (words is None)
