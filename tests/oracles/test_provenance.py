"""The records of which sources reached each cell, beside Globato's and beside NumPy."""

import json
import subprocess
import sys
from pathlib import Path

import geopandas
import numpy as np
import pytest
import rasterio
import shapely
from test_more_formats import refusal

REGION, CELL, SHAPE = [-70.0, -69.9, 43.0, 43.08], 1 / 3600, (288, 360)
# Each source's weight, and the centre of its patch as a share of the region.
SOURCES = {"deep": (0.2, 0.35), "shoal": (1.5, 0.5), "shore": (1.2, 0.7)}
STACK = {"res": "1s", "crs": "EPSG:4326", "strategy": "mixed", "weight_threshold": "1/.5", "output": "stack.tif"}
HOOKS = [
    {"name": "provenance", "args": {"res": "1s", "output": "bits.tif"}},
    {"name": "source_masks", "args": {"res": "1s", "output": "seen.vrt"}},
    {"name": "multi_stack", "args": STACK},
    {
        "name": "stack_provenance",
        "args": {"output": "kept.vrt", "vector_output": "kept.gpkg", "group_by": "MODULE/WEIGHT"},
    },
]


@pytest.fixture
def touched(tmp_path):
    """Writes the sources, and gives the cells of each."""
    random, cells = np.random.default_rng(1), {}
    for name, (_, centre) in SOURCES.items():
        rows, columns = (np.clip(random.normal(centre, 0.06, 6000), 0, 0.999) * side for side in SHAPE)
        rows, columns = rows.astype(int), columns.astype(int)
        points = [REGION[0] + (columns + 0.5) * CELL, REGION[3] - (rows + 0.5) * CELL, -random.uniform(1, 9, 6000)]
        (tmp_path / name).mkdir()
        np.savetxt(tmp_path / name / f"{name}.xyz", np.transpose(points), "%.8f")
        cells[name] = np.zeros(SHAPE, bool)
        cells[name][rows, columns] = True
    return cells


def recipe(folder, hooks=HOOKS, **more):
    modules = [
        {"module": "local_fs", "args": {"path": str(folder / name), "ext": ".xyz", "weight": weight}}
        for name, (weight, _) in SOURCES.items()
    ]
    whole = {"project": {"name": "p"}, "region": REGION, "modules": modules, "global_hooks": hooks} | more
    (folder / "r.yaml").write_text(json.dumps(whole))
    return folder / "r.yaml"


def masks(path):
    with rasterio.open(path) as raster:
        return dict(zip(raster.descriptions, raster.read() > 0, strict=True))


def assert_same(ours, theirs):
    assert sorted(ours) == sorted(theirs)
    assert all(np.array_equal(ours[name], theirs[name]) for name in ours)


def test_masks_and_outlines_equal_globatos(swathe, tmp_path, touched):
    swathe("run", recipe(tmp_path), "--reader-args=src_srs=EPSG:4326", "--outdir", "ours")
    (tmp_path / "theirs").mkdir()
    fetchez = [Path(sys.executable).with_name("fetchez"), "run", tmp_path / "r.yaml", "--outdir", tmp_path / "theirs"]
    subprocess.run(fetchez, cwd=tmp_path / "theirs", env={"HOME": str(tmp_path)}, check=True, capture_output=True)

    def theirs(name):
        return next(path for path in tmp_path.rglob(name) if "ours" not in path.parts)

    assert_same(masks(tmp_path / "ours/seen.vrt"), touched)
    for name in ("seen.vrt", "kept.vrt"):
        assert_same(masks(tmp_path / "ours" / name), masks(theirs(name)))
    with rasterio.open(tmp_path / "ours/bits.tif") as a, rasterio.open(theirs("bits.tif")) as b:
        assert np.array_equal(a.read(), b.read()) and (a.dtypes, a.nodata) == (b.dtypes, b.nodata)
    a, b = geopandas.read_file(tmp_path / "ours/kept.gpkg"), geopandas.read_file(theirs("kept.gpkg"))
    assert a[["GROUP_ID", "SOURCE_COUNT"]].equals(b[["GROUP_ID", "SOURCE_COUNT"]]) and a.is_valid.all()
    assert shapely.area(shapely.symmetric_difference(a.geometry.array, b.geometry.array)).max() < CELL**2 / 100


def test_each_module_has_a_bit_in_every_overview(swathe, tmp_path, touched):
    (tmp_path / "r.yaml").write_text(
        json.dumps(
            {
                "region": REGION,
                "modules": ["deep/deep.xyz", {"module": "file", "args": {"paths": "shoal/shoal.xyz"}}],
                "global_hooks": ["provenance"],
            }
        )
    )
    swathe("run", "r.yaml", "--reader-args=src_srs=EPSG:4326")
    want = touched["deep"] + 2 * touched["shoal"]
    with rasterio.open(tmp_path / "provenance.tif") as raster:
        assert np.array_equal(raster.read(1), want)
        assert sorted(value for name, value in raster.tags().items() if name.startswith("MOD_")) == ["1", "2"]
    with rasterio.open(tmp_path / "provenance.tif", overview_level=0) as overview:
        assert np.array_equal(overview.read(1), np.bitwise_or.reduce(want.reshape(144, 2, 180, 2), axis=(1, 3)))


def test_records_share_the_stacks_pass_unless_they_see_other_points(swathe, tmp_path, touched):
    def read(hooks):
        summary = json.loads(
            swathe("run", recipe(tmp_path, hooks), "--reader-args=src_srs=EPSG:4326", "--overwrite", "--json")
        )
        return summary["pointsRead"]

    assert read(HOOKS) == 18_000
    kept = masks(tmp_path / "kept.vrt")
    assert_same(kept, touched | {"deep": touched["deep"] & ~touched["shoal"] & ~touched["shore"]})
    read([*HOOKS[:2], "range_z:max_z=-5", *HOOKS[2:]])
    assert_same(masks(tmp_path / "seen.vrt"), touched)
    assert masks(tmp_path / "kept.vrt")["shoal"].sum() < kept["shoal"].sum()
    assert "straight after `multi_stack`" in refusal(tmp_path, "run", recipe(tmp_path, HOOKS[3:]))


def test_points_on_the_far_edges_a_skipped_source_and_coarse_outlines(swathe, tmp_path):
    (tmp_path / "a.xyz").write_text("0 512 1\n512 0 2\n512 300.5 3\n")
    (tmp_path / "b.xyz").write_text("7 7 1\n" * 200_000 + "7 x y\n" * 200_000)
    hook = "source_masks:res=1,vector_output=o.fgb,vector_max_size=128"
    swathe("run", "a.xyz", "b.xyz", "--reader-args=src_srs=EPSG:32610", "--ignore-failures", "--hook", hook)
    (name, cells), *others = masks(tmp_path / "source_masks.vrt").items()
    assert (name, np.argwhere(cells).tolist(), others) == ("a", [[0, 0], [211, 511], [511, 511]], [])
    boxes = [shapely.box(0, 508, 4, 512), shapely.box(508, 300, 512, 304), shapely.box(508, 0, 512, 4)]
    assert geopandas.read_file(tmp_path / "o.fgb").geometry[0].equals(shapely.MultiPolygon(boxes))
