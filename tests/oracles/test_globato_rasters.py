"""The raster hooks that have Globato's names, beside Globato's own and beside SciPy."""

import json
from pathlib import Path

import globato
import numpy as np
import pytest
import rasterio
import shapely
import yaml
from globato.hooks.rasters.clip import RasterClipHook
from globato.hooks.rasters.crop import RasterCrop
from globato.hooks.rasters.cut import RasterCut
from globato.hooks.rasters.diff import RasterDiff
from globato.hooks.rasters.flats import RasterFlats
from globato.hooks.rasters.limits import RasterLimitsHook
from globato.hooks.rasters.morphology import RasterMorphology
from globato.hooks.rasters.sieve import RasterSieveHook
from globato.hooks.rasters.slope import RasterSlopeFilter
from globato.hooks.rasters.zscore import RasterZScore
from globato.hooks.viz.geohillshade import GeoHillshade
from globato.recipes.modifiers.buffer_and_cut import RegionBufferModifier
from scipy import ndimage
from test_dems import UTM, gdal, load, save, terrain
from test_more_formats import refusal

EMPTY = np.float32(-9999)
# Four patches meet at column 1024 of row 256.
SHAPE = (280, 1060)
CORNERS = np.ones((3, 3))


@pytest.fixture
def dem(tmp_path):
    z = terrain(SHAPE)
    z[250:262, 1000:1030] = z[:3] = z[:, -5:] = EMPTY
    save(tmp_path / "dem.tif", z, nodata=EMPTY)
    return z


@pytest.fixture
def ours(swathe, tmp_path):
    """The cells that a hook makes of `dem.tif`."""

    def run(name, **args):
        hook = {"name": name, "args": args | {"output": "ours.tif"}}
        (tmp_path / "r.yaml").write_text(json.dumps({"modules": ["dem.tif"], "global_hooks": [hook]}))
        swathe("run", "r.yaml", "--overwrite")
        return load(tmp_path / "ours.tif")

    return run


def theirs(hook, z):
    """What one of Globato's hooks makes of all the cells as a single chunk."""
    return hook.process_chunk(z.copy(), EMPTY, {}, UTM["transform"], None)


@pytest.mark.parametrize("most", [1, 40])
def test_flats_are_connected_areas_of_one_height(ours, tmp_path, dem, most):
    random = np.random.default_rng(3)
    for at, (row, column) in enumerate(random.integers([235, 990], [270, 1050], (25, 2))):
        dem[row : row + random.integers(1, 9), column : column + random.integers(1, 9)] = 900 + at % 3
    dem[256, 1003:1044], dem[100:200, 100:300] = 7, 0
    save(tmp_path / "dem.tif", dem, nodata=EMPTY)
    want = dem.copy()
    repeats = [
        dem[1:] == dem[:-1],
        dem[:, 1:] == dem[:, :-1],
        dem[1:, 1:] == dem[:-1, :-1],
        dem[1:, :-1] == dem[:-1, 1:],
    ]
    heights = [part[same] for part, same in zip([dem[1:], dem[:, 1:], dem[1:, 1:], dem[1:, :-1]], repeats, strict=True)]
    for height in np.unique(np.concatenate(heights)):
        areas = ndimage.label(dem == height, CORNERS)[0]
        want[(np.bincount(areas.ravel())[areas] > most) & (areas > 0)] = EMPTY
    got = ours("raster_flats", size_threshold=most)
    assert np.array_equal(got, want) and (got[256, 1003:1044] == EMPTY).all()
    # Globato also removes heights that recur far apart.
    assert (theirs(RasterFlats(most), dem)[got == EMPTY] == EMPTY).all()


def test_flats_of_rounded_heights(ours, tmp_path):
    random = np.random.default_rng(1)
    hills, bumps = (ndimage.gaussian_filter(random.normal(size=(512, 512)), width) for width in [40, 2])
    z = 6 * hills / hills.std() + bumps / 2 + 30
    z[50:150, 50:200] = z.min()
    z = z.round(2).astype("float32")
    save(tmp_path / "dem.tif", z, nodata=EMPTY)
    usual, raised = (ours("raster_flats", **args) == EMPTY for args in [{}, {"size_threshold": 100}])
    assert (theirs(RasterFlats(), z)[usual] == EMPTY).all() and usual.mean() < 0.3
    assert raised[50:150, 50:200].all() and raised.sum() == 100 * 150


@pytest.mark.parametrize(
    ("height", "hook", "cause"),
    [
        (1, "raster_flats", "`raster_flats` leaves none of its cells, so"),
        (1, "raster_diff:aux_path=aux.tif,mode=filter,threshold=1", "`raster_diff` leaves none of its cells, so"),
        (EMPTY, "raster_flats", "it has no valid cell, so"),
        (EMPTY, "raster_diff:aux_path=aux.tif", "it shares no valid cell with"),
    ],
)
def test_an_empty_output_is_put_down_to_its_cause(swathe, tmp_path, height, hook, cause):
    save(tmp_path / "dem.tif", np.full((4, 4), height, "float32"), nodata=EMPTY)
    save(tmp_path / "aux.tif", np.full((4, 4), 9, "float32"), nodata=EMPTY)
    assert cause in str(json.loads(swathe("run", "dem.tif", "--hook", hook, "--json"))["warnings"])


@pytest.mark.parametrize(
    ("band", "lost", "hook"),
    [
        ("w_band", "weights", {"name": "raster_flats", "args": {"stage": "file"}}),
        ("x_band", "positions", {"name": "raster_limits", "args": {"stage": "file"}}),
        ("u_band", "uncertainties", {"name": "raster_warp", "args": {"res": 4}}),
    ],
)
def test_the_stream_does_not_lose_a_band_to_a_raster_hook(tmp_path, band, lost, hook):
    save(tmp_path / "dem.tif", terrain((8, 8)))
    recipe = {
        "modules": [{"path": "dem.tif", "args": {band: 1}, "hooks": [hook]}],
        "global_hooks": [{"name": "multi_stack", "args": {"res": 4, "output": "stack.tif"}}],
    }
    (tmp_path / "r.yaml").write_text(json.dumps(recipe))
    assert f"its cells have {lost}" in refusal(tmp_path, "run", "r.yaml")


@pytest.mark.parametrize("hook", ["format_cog", "raster_write"])
def test_a_copy_is_not_described_by_the_file_that_it_replaces(swathe, tmp_path, hook):
    for name in ["dem.tif", "old.tif"]:
        save(tmp_path / name, terrain((8, 8)))
    (tmp_path / "old.tif.aux.xml").write_text("<PAMDataset><GeoTransform>0,1,0,0,0,-1</GeoTransform></PAMDataset>")
    swathe("run", "dem.tif", "--overwrite", "--hook=raster_fill", f"--hook={hook}:output=old.tif")
    with rasterio.open(tmp_path / "old.tif") as file:
        assert file.transform == UTM["transform"]


@pytest.mark.parametrize(("op", "kernel"), [("erosion", 3), ("dilation", 4), ("opening", 6), ("closing", 5)])
def test_morphology(ours, dem, op, kernel):
    assert np.array_equal(ours("raster_morphology", op=op, kernel=kernel), theirs(RasterMorphology(op, kernel), dem))


def test_limits(ours, dem):
    limits = {"min_z": float(dem[50, 50]), "max_z": float(dem[50, 50]) + 30}
    assert np.array_equal(ours("raster_limits", **limits), theirs(RasterLimitsHook(**limits), dem))


@pytest.mark.parametrize("connectivity", [4, 8])
def test_a_sieve_of_a_mask(ours, tmp_path, connectivity):
    mask = (ndimage.gaussian_filter(np.random.default_rng(4).normal(size=SHAPE), 2) > 0.1).astype("int16")
    save(tmp_path / "dem.tif", mask, nodata=EMPTY)
    got, want = (
        ours("raster_sieve", size=30, connectivity=connectivity),
        theirs(RasterSieveHook(30, connectivity), mask),
    )
    assert np.array_equal(got, want) and (got != mask).sum() > 1000


@pytest.mark.parametrize("connectivity", [4, 8])
def test_a_sieve_of_noise_follows_its_rule(ours, tmp_path, connectivity):
    random, shape = np.random.default_rng(connectivity), (270, 290)
    z = np.round(ndimage.gaussian_filter(random.normal(size=shape), 1.2) * 6).astype("float32")
    z[random.random(shape) < 0.05] = EMPTY
    save(tmp_path / "dem.tif", z, nodata=EMPTY)
    touch, numbers = ndimage.generate_binary_structure(2, connectivity // 4), np.unique(z)[1:]
    areas = np.zeros(shape, int)
    for number in numbers:
        areas += np.where(z == number, ndimage.label(z == number, touch)[0] + areas.max(), 0)
    is_large = np.bincount(areas.ravel())[areas] >= 9
    beside = [ndimage.convolve(((z == number) & is_large) * 1, touch * 1, mode="constant") for number in numbers]
    borders = np.array([np.bincount(areas.ravel(), counts.ravel()) for counts in beside])
    is_merged = ~is_large & (areas > 0) & borders.any(axis=0)[areas]
    want = np.where(is_merged, numbers[borders.argmax(axis=0)][areas], z)
    assert np.array_equal(ours("raster_sieve", size=9, connectivity=connectivity), want) and is_merged.sum() > 2000


def test_a_sieve_keeps_the_fractions_of_large_areas(ours, tmp_path):
    z = np.linspace(5, 5.9, 400, dtype="float32").reshape(20, 20)
    z[:, 15:], z[5:8, 13:15], z[10, 10] = 2.5, 40.2, EMPTY
    save(tmp_path / "dem.tif", z, nodata=EMPTY)
    z[5:8, 13:15] = 5
    assert np.array_equal(ours("raster_sieve", size=7), z)


def test_spikes(ours, tmp_path, dem):
    # Globato's sums are float32, which near 1000 cannot hold the variance.
    z = np.where(dem == EMPTY, dem, dem - 1000)
    z[5::17, 7::9] += np.where(z[5::17, 7::9] == EMPTY, 0, 50).astype("float32")
    save(tmp_path / "dem.tif", z, nodata=EMPTY)
    got, is_inner = ours("raster_zscore"), ndimage.binary_erosion(z != EMPTY, np.ones((5, 5)))
    assert np.array_equal(got[is_inner], theirs(RasterZScore(), z.astype("float64"))[is_inner])
    assert (got[5::17, 7::9] == EMPTY).all()


def test_slopes(ours, tmp_path):
    rows, columns = np.indices(SHAPE)
    z = (30 * np.sin(columns / 40) * np.cos(rows / 30)).astype("float32")
    save(tmp_path / "dem.tif", z, nodata=EMPTY)
    got = ours("raster_slope", min_val=0.1, max_val=0.3)
    assert np.mean(got == theirs(RasterSlopeFilter(0.1, 0.3), z)) > 0.998 and 0.2 < np.mean(got == EMPTY) < 0.8


@pytest.mark.parametrize("args", [{}, {"mode": "filter", "threshold": 2.0}])
def test_differences(ours, tmp_path, dem, args):
    other = dem + np.random.default_rng(5).normal(0, 2, SHAPE).astype("float32")
    other[dem == EMPTY] = other[40:60] = EMPTY
    save(tmp_path / "aux.tif", other, nodata=EMPTY)
    RasterDiff(str(tmp_path / "aux.tif"), **args).process_raster(tmp_path / "dem.tif", str(tmp_path / "g.tif"), {})
    want = np.nan_to_num(load(tmp_path / "g.tif"), nan=EMPTY)
    assert np.array_equal(ours("raster_diff", aux_path="aux.tif", **args), want)


@pytest.mark.parametrize("invert", [False, True])
def test_a_clip(ours, tmp_path, dem, invert):
    ring = shapely.Point(501900.3, 4999400.1).buffer(300).difference(shapely.Point(502000, 4999300).buffer(50.3))
    (tmp_path / "ring.geojson").write_text(shapely.to_geojson(ring))
    hook = RasterClipHook(invert, barrier="ring.geojson")
    hook.barrier_geoms = [ring]
    assert np.array_equal(ours("raster_clip", barrier="ring.geojson", invert=invert), theirs(hook, dem))
    (tmp_path / "sea.geojson").write_text('{"type": "FeatureCollection", "features": []}')
    assert np.array_equal(ours("raster_clip", barrier="sea.geojson", invert=invert), np.where(invert, dem, EMPTY))


@pytest.mark.parametrize("box", [[500100.7, 502090.2, 4999190.1, 4999700.9], [502001.3, 503000, 4999000, 5000100]])
def test_a_cut_and_a_crop(ours, tmp_path, dem, box):
    cut = theirs(RasterCut(region=box), dem)
    assert np.array_equal(ours("raster_cut", region=box), cut)
    save(tmp_path / "cut.tif", cut, nodata=EMPTY)
    RasterCrop().process_raster(tmp_path / "cut.tif", tmp_path / "g.tif", {})
    for args in [{"region": box}, {}]:
        got = ours("raster_crop", **args)
        with rasterio.open(tmp_path / "ours.tif") as own, rasterio.open(tmp_path / "g.tif") as want:
            assert own.transform == want.transform and np.array_equal(got, want.read(1))
        save(tmp_path / "dem.tif", cut, nodata=EMPTY)


@pytest.mark.parametrize(
    "args",
    [{}, {"blend_mode": "screen", "gamma": 2}, {"blend_mode": "overlay", "alpha": True}]
    + [{"blend_mode": "hard_light", "vert_exag": 2}, {"blend_mode": "soft_light", "split_cpt": 10}],
)
def test_a_geoshade_is_globatos_but_lit_from_the_side_that_is_asked_for(ours, tmp_path, args):
    rows, columns = np.indices((60, 90))
    z = (20 * np.sin(columns / 20) * np.cos(rows / 15) + 5).astype("float32")
    z[0, 0] = EMPTY
    save(tmp_path / "dem.tif", z, nodata=EMPTY)
    args = args | {"cmap": "grey", "z_min": -30, "z_max": 40}
    ours("viz_geoshade", azimuth=300, **args)
    want = theirs(GeoHillshade(azimuth=60, scale=1, **args), z)
    with rasterio.open(tmp_path / "ours.tif") as file:
        assert [band.name for band in file.colorinterp] == ["red", "green", "blue", "alpha"][: len(want)]
        assert np.abs(file.read().astype(int) - want)[:, 2:-1, 2:-1].max() <= 3
        assert np.array_equal(file.dataset_mask() == 0, z == EMPTY)


@pytest.mark.parametrize("cmap", ["etopo", "coastal_relief"])
@pytest.mark.parametrize("limits", [{}, {"z_min": -2000, "z_max": 1000}])
def test_the_sea_is_blue_and_the_land_is_not(ours, tmp_path, cmap, limits):
    z = np.tile(np.float32([-50, -5, -0.01, 0.01, 5, 50]), (3, 1))
    save(tmp_path / "dem.tif", z)
    ours("viz_geoshade", cmap=cmap, vert_exag=0, **limits)
    with rasterio.open(tmp_path / "ours.tif") as file:
        assert np.array_equal(file.read(3) > file.read(1) + 10, z < 0)


def test_an_input_is_copied_to_be_tagged_and_later_hooks_keep_its_tags(swathe, tmp_path, dem):
    with rasterio.open(tmp_path / "dem.tif", "r+") as file:
        file.update_tags(Survey="A & <B>", Author="old")
    before = (tmp_path / "dem.tif").read_bytes()
    hooks = ['raster_metadata:tags="Author=Mar, Céu & Co,Year=2",bands=Height', "raster_crop", "format_cog"]
    swathe("run", "dem.tif", *(f"--hook={hook}" for hook in hooks))
    assert (tmp_path / "dem.tif").read_bytes() == before
    with rasterio.open(tmp_path / "dem_tagged_cropped.tif") as file:
        assert file.tags().items() >= {"Survey": "A & <B>", "Author": "Mar, Céu & Co", "Year": "2"}.items()
        assert file.descriptions == ("Height",) and np.array_equal(file.read(1), dem[3:, :-5])
    assert "also an input" in refusal(tmp_path, "run", "dem.tif", "--hook", "format_cog:output=dem.tif", "--overwrite")


def test_a_stack_is_tagged_without_losing_a_band_or_an_overview(swathe, tmp_path, dem):
    stack = "--hook=multi_stack:res=6,output="
    swathe("run", "dem.tif", stack + "plain.tif")
    swathe("run", "dem.tif", stack + "tagged.tif", "--hook=raster_metadata:tags=A=b,bands=Height", "--hook=format_cog")
    for level in [{}, {"overview_level": 0}]:
        with (
            rasterio.open(tmp_path / "plain.tif", **level) as plain,
            rasterio.open(tmp_path / "tagged.tif", **level) as own,
        ):
            assert np.array_equal(plain.read(), own.read()) and own.profile == plain.profile
    with rasterio.open(tmp_path / "plain.tif") as plain, rasterio.open(tmp_path / "tagged.tif") as own:
        assert own.tags() == plain.tags() | {"A": "b"} and own.descriptions == ("Height", *plain.descriptions[1:])
        assert own.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG" and own.units == plain.units
    assert "7 bands" in refusal(tmp_path, "run", "plain.tif", "--hook", "format_cog")


@pytest.mark.parametrize("warp", [[], ["--hook=raster_warp:res=9"]])
def test_ahead_of_the_stream_only_the_region_is_filtered_with_the_same_result(swathe, tmp_path, dem, warp):
    dem[100:150, 500:560] = 3
    save(tmp_path / "dem.tif", dem, nodata=EMPTY, crs=None)
    save(tmp_path / "far.tif", dem, nodata=EMPTY, crs=None, transform=rasterio.Affine(2, 0, 6e5, 0, -3, 5e6))
    reading = ["--reader-args", "src_srs=EPSG:32610+5703,z_positive=down,z_unit=foot"]
    swathe("run", "dem.tif", *reading, "--hook", "raster_flats")
    rest = [*warp, "-R", "501000.5/501300/4999500/4999800", "--hook"]
    swathe("run", "dem_deflat.tif", *rest, "grid:inc=4,output=want.tif", "-D", "whole")
    swathe(
        "run", "dem.tif", "far.tif", *reading, "--hook", "raster_flats:stage=file", *rest, "grid:inc=4,output=got.tif"
    )
    with rasterio.open(tmp_path / "got.tif") as got, rasterio.open(tmp_path / "whole/want.tif") as want:
        assert np.array_equal(got.read(), want.read()) and got.crs == want.crs and (got.read() == EMPTY).any()
    assert load(tmp_path / "tmp/dem_deflat.tif").shape[1] < 700


def coastal_recipe(tmp_path, region, **modifier):
    """The hooks that end Globato's preset `mr-globato`, after a fill that stands for its interpolation."""
    preset = yaml.safe_load((Path(globato.__file__).parent / "hooks/presets/mr_globato.yaml").read_text())["hooks"]
    tail = preset[[hook["name"] for hook in preset].index("raster_metadata") :]
    z = terrain((300, 400)) - 1000
    z[100:120, 100:140] = 0
    save(tmp_path / "dem.tif", z, crs="EPSG:4269", transform=rasterio.Affine(1e-3, 0, -124.1, 0, -1e-3, 44.2))
    hooks = [
        {"name": "multi_stack", "args": {"res": "3s", "output": "%name%_%batch_name%_stack.tif"}},
        {"name": "raster_fill", "args": {"output": "%name%_%batch_name%.tif"}},
        {"name": "focus_sink", "args": {"target": "raster_fill"}},
    ]
    recipe = {
        "project": {"name": "coast"},
        "region": region,
        "modifiers": [{"name": "buffer-and-cut", "args": modifier}],
        "modules": [{"path": "dem.tif", "hooks": [{"name": "raster_flats", "args": {"stage": "file"}}]}],
        "global_hooks": hooks + tail,
    }
    (tmp_path / "r.yaml").write_text(json.dumps(recipe))
    return recipe


@pytest.mark.parametrize("modifier", [{"pct": 10}, {"pct": 12, "cells": 6, "inc": "3s"}])
def test_the_dem_is_buffered_cut_tagged_and_delivered(swathe, tmp_path, modifier):
    changed = RegionBufferModifier(**modifier).apply(
        coastal_recipe(tmp_path, [-124, -123.75, 43.95, 44.15], **modifier)
    )
    (tmp_path / "out/tmp").mkdir(parents=True)
    (tmp_path / "out/tmp/mine.tif").write_text("mine")
    outputs = json.loads(swathe("run", "r.yaml", "-D", "out", "--json"))["outputs"]
    name = "coast_n44x15_w124x00"
    made = [f"{name}_stack.tif", f"{name}.tif", f"{name}_hs.tif", f"delivery/{name}.tif", f"delivery/hs/{name}_hs.tif"]
    assert [str(Path(path).relative_to(tmp_path / "out")) for path in outputs] == made
    assert [path.name for path in (tmp_path / "out/tmp").iterdir()] == ["mine.tif"]
    cut = next(hook["args"]["region"] for hook in changed["global_hooks"] if hook["name"] == "raster_cut")
    for path, (west, east, south, north) in zip(made, [changed["region"]] + [cut] * 4, strict=True):
        with rasterio.open(tmp_path / "out" / path) as file:
            assert np.allclose(file.bounds, [west, south, east, north], rtol=0, atol=1e-9), path
    with rasterio.open(tmp_path / "out" / made[3]) as file, rasterio.open(tmp_path / "out" / made[0]) as stack:
        assert file.tags().items() >= {"Project": "Coastal Relief Model", "Version": "6", "Author": "NCEI"}.items()
        assert file.descriptions == ("Elevation (meters)",) and file.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
        z, stacked = file.read(1), stack.read(1, window=stack.window(*file.bounds).round_offsets().round_lengths())
        assert (
            (z != EMPTY).all()
            and (stacked == EMPTY).any()
            and np.array_equal(z[stacked != EMPTY], stacked[stacked != EMPTY])
        )


def test_the_whole_preset_delivers_the_box_from_an_erdas_tile(swathe, tmp_path):
    recipe = coastal_recipe(tmp_path, [-124, -123.9, 44, 44.1], pct=10)
    gdal(tmp_path, "gdal_translate", "-q", "dem.tif", "dem.img")
    (tmp_path / "land.geojson").write_text(shapely.to_geojson(shapely.box(-125, 43, -123, 45)))
    overrides = [
        {"name": "ms_binary_cudem", "args": {"barrier": "land.geojson"}},
        {"name": "multi_stack", "args": {"crs": "EPSG:4269"}},
    ]
    recipe["modules"][0]["path"], recipe["global_hooks"] = "dem.img", [{"preset": "mr-globato", "args": overrides}]
    (tmp_path / "r.yaml").write_text(json.dumps(recipe))
    swathe("run", "r.yaml", "-D", "out", "--config", Path(globato.__file__).parent)
    with rasterio.open(tmp_path / "out/delivery/coast_n44x10_w124x00.tif") as file:
        assert np.allclose(file.bounds, [-124, 44, -123.9, 44.1], rtol=0, atol=1e-9) and file.read_masks().all()
        assert file.tags()["Author"] == "NCEI" and file.descriptions == ("Elevation (meters)",)
    assert load(tmp_path / "out/delivery/hs/coast_n44x10_w124x00_hs.tif").shape == (120, 120)
    assert not any((tmp_path / "out/tmp").iterdir())


def test_each_box_is_cut_to_itself_and_is_skipped_once_finished(swathe, tmp_path):
    coastal_recipe(tmp_path, ["-124/-123.9/44/44.1", "-123.9/-123.8/44/44.1"], pct=10)
    swathe("run", "r.yaml", "-D", "out")
    delivered = sorted((tmp_path / "out/delivery").glob("*.tif"))
    assert [load(path).shape for path in delivered] == [(120, 120)] * 2
    times = [path.stat().st_mtime_ns for path in delivered]
    swathe("run", "r.yaml", "-D", "out")
    assert [path.stat().st_mtime_ns for path in delivered] == times


def test_a_cleanup_spares_inputs_even_in_its_own_folder(swathe, tmp_path, dem):
    swathe("run", "dem.tif", "--hook=slope", "--hook=cleanup_tmp:target_dir=.,keep=true")
    swathe("run", "dem.tif", "--hook=aspect", "--hook=cleanup_tmp:target_dir=.")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["dem.tif", "dem_slope.tif"]


def test_a_cleanup_takes_a_sidecar_with_its_raster(swathe, tmp_path, dem, monkeypatch):
    monkeypatch.delenv("SWATHE_SIDECARS")
    words = ["run", "dem.tif", "--overwrite", "--hook=raster_flats:stage=file", "--hook=grid:inc=6,output=grid.tif"]
    swathe(*words)
    assert sorted(path.name for path in (tmp_path / "tmp").iterdir()) == ["dem_deflat.tif", "dem_deflat.tif.inf"]
    swathe(*words, "--hook=cleanup_tmp")
    assert not any((tmp_path / "tmp").iterdir())


def test_a_plan_crops_and_tags_as_one_run_does(swathe, tmp_path):
    coastal_recipe(tmp_path, [-124, -123.75, 43.92, 44.18], pct=5)
    swathe("run", "r.yaml", "-D", "one")
    swathe("plan", "r.yaml", "-D", "many", "--tile-size", 200, "-o", "plan.json")
    for task in range(len(json.loads((tmp_path / "plan.json").read_text())["tasks"])):
        swathe("run", "plan.json", "--task", task)
    swathe("merge", "plan.json")
    for path in (tmp_path / "one/delivery").rglob("*.tif"):
        assert path.read_bytes() == (tmp_path / "many" / path.relative_to(tmp_path / "one")).read_bytes()


@pytest.mark.parametrize(
    ("hook", "message"),
    [
        ("raster_flats:size_threshold=0", "from 1 to 1000"),
        ("raster_cut", "no region"),
        ("raster_crop:region=1000/1100/1000/1100", "outside the region"),
        ("raster_crop:region=500000/500100/4999992/5000000", "no valid cell"),
        ("raster_diff:aux_path=dem.tif,mode=filter", "go together"),
        ("raster_metadata:tags=a<b=c", "NAME=VALUE"),
        ('raster_metadata:bands="a,b"', "2 names"),
        ("format_cog:overviews=3", "2, 4, 8"),
        ("format_cog:resampling=cubic", "`average`"),
        ("viz_geoshade:cmap=viridis", "colour ramp"),
    ],
)
def test_what_is_not_followed_is_refused(tmp_path, dem, hook, message):
    assert message in refusal(tmp_path, "run", "dem.tif", "--hook", hook)


def test_the_margin_is_whole_cells_of_the_grid_and_a_modules_filter_takes_its_files(swathe, tmp_path):
    recipe = coastal_recipe(tmp_path, [-124, -123.9, 44, 44.1], pct=7)
    recipe["modules"][0]["hooks"] = ["raster_flats"]
    (tmp_path / "r.yaml").write_text(json.dumps(recipe))
    swathe("run", "r.yaml", "-D", "out")
    with rasterio.open(tmp_path / "out/delivery/coast_n44x10_w124x00.tif") as file:
        assert np.allclose(file.bounds, [-124, 44, -123.9, 44.1], rtol=0, atol=1e-9)
    with rasterio.open(tmp_path / "out/coast_n44x10_w124x00_stack.tif") as stack:
        assert next(stack.sample([(-123.98, 44.09)]))[0] == EMPTY


def test_every_format_of_raster_among_the_entries_is_taken(swathe, tmp_path):
    save(tmp_path / "a.tif", terrain((20, 20)))
    gdal(tmp_path, "gdal_translate", "-q", "a.tif", "b.asc")
    swathe("run", "a.tif", "b.asc", "--hook", "slope")
    assert np.allclose(load(tmp_path / "a_slope.tif"), load(tmp_path / "b_slope.tif"), atol=1e-3)


@pytest.mark.parametrize("hook", ["raster_clip:barrier=line.geojson", "point_raster_mask:barrier=line.geojson,res=2"])
def test_a_coastline_of_lines_is_not_taken_for_open_sea(tmp_path, dem, hook):
    (tmp_path / "line.geojson").write_text(shapely.to_geojson(shapely.LineString([(-123, 45), (-123, 46)])))
    said = refusal(tmp_path, "run", "dem.tif", "-R", "-124/-122/45/46", "--hook", hook)
    assert "only lines or points" in said


def test_a_score_that_no_cell_can_reach_is_refused(tmp_path, dem):
    assert "raise `kernel_size`" in refusal(tmp_path, "run", "dem.tif", "--hook", "raster_zscore:kernel_size=3")


def test_a_global_filter_takes_the_grid_that_a_module_made(swathe, tmp_path):
    (tmp_path / "a.xyz").write_text("0.5 0.5 3\n1.5 0.5 9\n")
    swathe("run", "a.xyz", "--hook", "grid:inc=1,output=a.tif", "--global-hook", "raster_limits:max_z=5,output=b.tif")
    assert load(tmp_path / "b.tif").tolist() == [[3, EMPTY]]
