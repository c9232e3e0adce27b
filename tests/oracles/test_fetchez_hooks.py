"""Modifiers, overrides, validation and the hooks that choose among entries, beside Fetchez's own and GEOS."""

import json
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import fetchez
import globato
import numpy as np
import pytest
import rasterio
import shapely
import yaml
from conftest import BINARY, ROOT
from fetchez.hooks.set_result_entry import SetEntryKey
from fetchez.hooks.spatial_claim import SpatialClaimHook
from fetchez.hooks.spatial_cull import SpatialCullHook
from fetchez.spatial import Region
from rasterio.crs import CRS
from rasterio.warp import transform_bounds
from stand_ins import part_of, run, serving
from test_more_formats import NORTH, WEST, refusal, tiff

NAMES = [f"t{number:02}.xyz" for number in range(30)]


@pytest.fixture
def audited(swathe, tmp_path):
    """The entries that are left after some hooks, by the names of their files."""
    (tmp_path / "data").mkdir()
    for name in NAMES:
        (tmp_path / "data" / name).write_text("1 2 3\n")

    def run(*hooks, source="data"):
        (tmp_path / "r.yaml").write_text(json.dumps({"modules": [source], "global_hooks": [*hooks, "audit"]}))
        swathe("run", "r.yaml", "--overwrite")
        return {Path(entry["dst_fn"]).name: entry for entry in json.loads((tmp_path / "audit.json").read_text())}

    return run


def setting(key, values):
    return {"name": "set-entry", "args": {"key": key, "rules": dict(zip(NAMES, values, strict=True))}}


def through(hook, **fields):
    entries = [
        {"dst_fn": f"/d/{name}"} | {key: own[at] for key, own in fields.items()} for at, name in enumerate(NAMES)
    ]
    kept = hook.run([(SimpleNamespace(name="local_fs"), entry) for entry in entries])
    return {Path(entry["dst_fn"]).name: entry for _, entry in kept}


def discs(seed):
    random = np.random.default_rng(seed)
    return [shapely.Point(random.uniform(0, 4, 2)).buffer(random.uniform(0.2, 1.5), 3) for _ in NAMES]


@pytest.mark.parametrize(
    "args",
    [
        {"value": 3},
        {"value": "a", "match": "T0?.*", "default": "b"},
        {"rules": "1.x=one/t2=twenty", "match_mode": "substring"},
        {"rules": {"local*": [1, 2]}, "match_key": "module"},
    ],
)
def test_set_entry(audited, args):
    ours, theirs = audited({"name": "set-entry", "args": args | {"key": "k"}}), through(SetEntryKey("k", **args))
    assert [ours[name].get("k") for name in NAMES] == [theirs[name].get("k") for name in NAMES]


@pytest.mark.parametrize("args", [{}, {"reverse": "false", "min_coverage": 0.6}, {"group_by": "kind"}])
def test_spatial_cull(audited, args):
    fields = {"year": [2000 + 7 * at % 30 for at in range(30)], "kind": ["a", "b"] * 15}
    hooks = [setting(key, own) for key, own in fields.items()] + [
        setting("geometry", map(shapely.geometry.mapping, discs(1)))
    ]
    ours, theirs = (
        audited(*hooks, {"name": "spatial_cull", "args": args}),
        through(SpatialCullHook(**args), geometry=discs(1), **fields),
    )
    assert sorted(ours) == sorted(theirs) and 3 < len(ours) < 30


def test_spatial_cull_ranks_by_date_and_keeps_the_files_of_a_survey_together(audited):
    squares = [shapely.geometry.mapping(shapely.box(0, 0, side, side)) for side in (1, 2, 3)]
    dates, footprints = ["2001", "2019-05-01", "1999"] * 10, squares * 10
    kept = audited(setting("date", dates), setting("geometry", footprints), "spatial_cull")
    assert list(kept) == [name for at, name in enumerate(NAMES) if at % 3]


def test_a_localized_file_keeps_its_crs(swathe, tmp_path):
    (tmp_path / "a.xyz").write_text("1 2 3\n")
    (tmp_path / "a.prj").write_text(CRS.from_epsg(32610).to_wkt())
    swathe("run", "a.xyz", "--hook", "localize-cache:target_dir=near")
    assert b"32610" in swathe("info", "near/a.xyz")


def test_spatial_claim(audited):
    ranks = [at % 7 for at in range(30)]
    ours = audited(
        setting("claim_priority", ranks),
        setting("claim_geometry", map(shapely.geometry.mapping, discs(2))),
        "spatial-claim",
    )
    theirs = through(SpatialClaimHook(), claim_priority=ranks, claim_geometry=discs(2))
    assert list(ours) == list(theirs) and len(ours) < 30
    for name, key in [(name, key) for name in ours for key in ("accepted_geometry", "excluded_geometry")]:
        own = shapely.geometry.shape(ours[name][key]) if key in ours[name] else shapely.Polygon()
        assert (own ^ shapely.from_wkt(theirs[name].get(key, "POLYGON EMPTY"))).area < 1e-9


def test_a_rasters_footprint(audited, tmp_path):
    tiff(tmp_path / "a.tif", np.ones((3, 4), "u1"), WEST - 2e4, cell=1e4)
    outline = shapely.geometry.shape(audited("remote_raster_footprint", source="a.tif")["a.tif"]["geometry"])
    assert outline.bounds == pytest.approx(
        transform_bounds(32610, 4326, WEST - 2e4, NORTH - 3e4, WEST + 2e4, NORTH), abs=1e-6
    )


def test_branches_copies_and_the_transfer_log(audited, tmp_path):
    narrow = "filename_filter:match=t07,stage=collection"
    hooks = ["stash-entries", narrow, "localize-cache:target_dir=near", "transfer_log"]
    assert list(audited(*hooks, "restore-entries")) == NAMES
    assert [file.name for file in (tmp_path / "near").iterdir()] == ["t07.xyz"]
    assert "SUCCESSFUL DOWNLOADS (1):\n  [OK] t07.xyz" in (tmp_path / "download_report.txt").read_text()
    assert audited(*hooks)["t07.xyz"]["dst_fn"] == str(tmp_path / "near/t07.xyz")
    assert "no `stash-entries`" in refusal(tmp_path, "run", "data", "--hook", "restore-entries")
    assert "the run's own" in refusal(tmp_path, "run", "data", "--hook", "set-entry:key=dst_fn,value=/etc/hosts")


def test_modifiers_and_overrides(swathe, tmp_path):
    bundle = {
        "modules": [
            {
                "module": "etopo",
                "id": "deep",
                "args": {"weight": 1},
                "hooks": [{"name": "checksum", "args": {"algo": "md5"}}],
            },
            {"module": "copernicus", "args": {"weight": 2}},
            {"module": "gmrt", "args": {"weight": 3}},
        ]
    }
    (tmp_path / "modules/bundles").mkdir(parents=True)
    (tmp_path / "modules/bundles/three.yaml").write_text(json.dumps(bundle))

    def plan(*words):
        return yaml.safe_load(swathe("run", "--config", ".", "--explain", "-R", "10/12/85/89", *words))

    def hooks(planned):
        return [(step["hook"], step.get("args")) for step in planned["steps"] if "hook" in step]

    chosen = plan("three", "--select", "weight=1/3", "--set", "modules[id=deep].hooks[name=checksum].args.algo=sha1")
    assert [module["module"] for module in chosen["modules"]] == ["etopo", "gmrt"]
    assert hooks(chosen) == [("checksum", {"algo": "sha1"})]

    ensure = {"when": {"hook": "checksum"}, "ensure": {"name": "audit", "args": {"file": "a.json"}}}
    modifiers = [
        "exclude_module:modules=gmrt",
        "region-buffer:buffer_pct=50",
        *[{"name": "ensure-hook", "args": ensure}] * 2,
    ]
    (tmp_path / "r.yaml").write_text(json.dumps({"modules": ["three"], "modifiers": modifiers}))
    changed = plan("r.yaml", "--modifier", "inject_args:match=copernicus,weight=9")
    assert [module["args"]["weight"] for module in changed["modules"]] == [1, 9]
    assert changed["options"]["region"] == "8.5/13.5/83.5/90"
    assert hooks(changed) == [("checksum", {"algo": "md5"}), ("audit", {"file": "a.json"})]
    assert "did you mean `gmrt`" in refusal(
        tmp_path, "run", "--config", ".", "three", "--modifier", "exclude-module:modules=gmrtt"
    )


def test_validate_lists_every_fault(swathe, tmp_path):
    hooks = ["audti", "grid:incc=1", "interp_krige", {"name": "unzip", "args": {"remove": "true"}}]
    (tmp_path / "r.yaml").write_text(json.dumps({"modules": ["sun_moon", "etopo:colour=red"], "global_hooks": hooks}))
    lines = refusal(tmp_path, "recipes", "validate", "r.yaml").splitlines()
    phrases = [
        "`sun_moon` is a module of Fetchez",
        "did you mean `audit`",
        "`interp_krige` is a hook of",
        "`colour`",
        "`incc`",
    ]
    assert len(lines) == len(phrases) and all(map(str.__contains__, lines, phrases)), lines
    (tmp_path / "streams/profiles").mkdir(parents=True)
    (tmp_path / "streams/profiles/odd.yaml").write_text("reader: {name: text, args: {colour: red}}")
    (tmp_path / "p.yaml").write_text("hooks: ['set-datatype:data_type=odd']")
    assert "colour" in refusal(tmp_path, "recipes", "validate", "--config", ".", "p.yaml")
    swathe("recipes", "validate", "audit-full")


def test_every_shipped_file_passes(swathe):
    folders = [Path(package.__file__).parent for package in (fetchez, globato)]
    kinds = ("recipes", "modules/bundles", "hooks/presets")
    files = [file for folder in folders for kind in kinds for file in (folder / kind).glob("*.yaml")]
    assert len(files) == 28
    swathe("recipes", "validate", *(word for folder in folders for word in ("--config", folder)), *files)


@pytest.mark.parametrize("kind", ["hook", "module"])
def test_no_name_that_swathe_has_is_listed_as_unsupported(swathe, kind):
    lines = (ROOT / "crates/recipes/src/recipe/unsupported.txt").read_text().splitlines()
    listed = {name for line in lines if line.startswith(kind) for name in line.split()[1:]}
    items = json.loads(swathe(f"{kind}s", "list", "--json"))
    assert listed and not listed & {name.replace("_", "-") for item in items for name in item["names"]}


def test_a_child_recipe_takes_the_entries_and_publishes_its_grid(swathe, tmp_path):
    (tmp_path / "a.xyz").write_text("0.5 0.5 3\n1.5 0.5 5\n")
    child = {"project": {"name": "coarse one"}, "global_hooks": ["grid:inc=2,output=%name%.tif"]}
    hook = {"name": "pipeline", "args": {"recipe": child, "inputs": True, "publish": {"small": "grid"}}}
    source = {"path": "a.xyz", "args": {"z_scale": 2}}

    def recipe(*hooks):
        (tmp_path / "r.yaml").write_text(json.dumps({"modules": [source], "global_hooks": hooks}))
        return "r.yaml"

    swathe("run", recipe(hook, "focus:target=small", "copy-artifact:target_dir=done"), "-D", "out")
    for folder in ("coarse_one", "done"):
        with rasterio.open(tmp_path / "out" / folder / "coarse one.tif") as grid:
            assert grid.read().tolist() == [[[8]]]
    child["global_hooks"], hook["args"]["context"] = ["grid:inc=2,output=own.tif"], {"outdir": "."}
    assert "own.tif" in refusal(tmp_path, "run", recipe("grid:inc=1,output=own.tif", hook), "--overwrite")
    with rasterio.open(tmp_path / "own.tif") as grid:
        assert grid.res == (1, 1)
    child["global_hooks"] = ["grid:incc=2"]
    assert "`incc`" in refusal(tmp_path, "recipes", "validate", recipe(hook))
    (tmp_path / "hooks/presets").mkdir(parents=True)
    child["global_hooks"] = ["again"]
    (tmp_path / "hooks/presets/again.yaml").write_text(json.dumps({"hooks": [hook]}))
    assert "64 child recipes" in refusal(tmp_path, "run", recipe(hook), "--config", ".")


def test_the_child_of_a_recipe_from_a_url_sends_no_headers_to_its_servers(tmp_path):
    (tmp_path / "a.xyz").write_text("1 2 3\n")
    child = {}
    parent = {"modules": ["a.xyz"], "global_hooks": [{"name": "pipeline", "args": {"recipe": child}}]}
    with (
        serving(lambda request: part_of(request, json.dumps(parent).encode())) as own,
        serving(lambda request: part_of(request, b"1 2 3\n")) as other,
    ):
        words = ["run", f"{own.url}/r.yaml", "--trust-recipe", "-H", "X-Key: secret"]
        child["modules"] = [f"{other.url}/b.xyz"]
        status, said = run([BINARY], tmp_path, *words)
        assert status == 0, said
        child["options"] = {"trustOrigins": [other.url]}
        assert "may not set the option" in run([BINARY], tmp_path, *words)[1]
    assert {headers["x-key"] for headers in other.log} == {None}


@pytest.mark.skipif(not shutil.which("rclone") and not os.environ.get("CI"), reason="there is no rclone")
def test_cloud_push_replaces_nothing_unasked(swathe, tmp_path):
    (tmp_path / "a[1].xyz").write_text("1 2 3\n")
    words = ["run", "a[1].xyz", "--hook", "cloud_push:remote_dir=-far"]
    swathe(*words)
    swathe(*words)
    (tmp_path / "a[1].xyz").write_text("1 2 4\n")
    assert "rclone" in refusal(tmp_path, *words)
    assert (tmp_path / "-far/a[1].xyz").read_text() == "1 2 3\n"
    swathe(*words, "--overwrite")
    assert (tmp_path / "-far/a[1].xyz").read_text() == "1 2 4\n"


def test_regions(swathe, tmp_path):
    def printed(*words):
        return swathe("regions", *words, "-R", "-120/-119.3/34/34.25").decode().strip()

    theirs = Region(-120, -119.3, 34, 34.25)
    assert printed("echo", "-F", "fn") == theirs.format("fn")
    assert shapely.from_wkt(printed("echo", "-F", "wkt")).equals(shapely.from_wkt(theirs.format("wkt")))
    assert printed("buffer", "--pct", 10) == theirs.buffer(10).format("gmt")
    moved = [float(edge) for edge in printed("transform", "--t-srs", "EPSG:32611", "-F", "bbox").split(",")]
    assert moved == pytest.approx(transform_bounds(4326, 32611, -120, 34, -119.3, 34.25), abs=0.01)
    printed("split", "--size", 0.1, "-O", "tiles.geojson")
    tiles = shapely.from_geojson((tmp_path / "tiles.geojson").read_text()).geoms
    assert len(tiles) == 21 and shapely.union_all(tiles).equals(shapely.box(-120, 34, -119.3, 34.25))
    assert len(swathe("regions", "echo", "-R", "tiles.geojson").splitlines()) == 21


def test_a_list_that_a_hook_makes_of_a_download_names_no_local_file(tmp_path):
    home, private = tmp_path / "home", tmp_path / "private.xyz"
    home.mkdir()
    private.write_text("1 2 3\n")
    served = {name: f"{private}\n".encode() for name in ("/a.datalist", "/b.txt")}
    write, as_list = "xyz-write:output=out.csv", "set-datatype:data_type=datalist"
    with serving(lambda request: part_of(request, served[request.path])) as server:

        def through(path, *hooks, is_remote=True):
            served["/r.yaml"] = json.dumps({"modules": [path], "global_hooks": hooks}).encode()
            (home / "r.yaml").write_bytes(served["/r.yaml"])
            return run([BINARY], home, "run", f"{server.url}/r.yaml" if is_remote else "r.yaml", "--overwrite")

        for name in ("a.datalist", "b.txt"):
            copying = ["copy-artifact:target_dir=copied", "localize-cache:target_dir=kept"]
            assert through(f"{server.url}/{name}", *copying)[0] == 0
        making = "exec:cmd=cp {file} {output},output_path=made.datalist,update_entry=false"
        assert through(f"{server.url}/b.txt", making, is_remote=False)[0] == 0
        (home / "copied/outer.datalist").write_text("b.txt datalist\n")
        for refused in [
            *(through(f"{name}.datalist", write, is_remote=False) for name in ("copied/a", "kept/a", "made")),
            through("copied/b.txt", as_list, write),
            through("copied/outer.datalist", write),
            through("copied/b.txt", "rename:match=b.txt,replace=b.datalist", "checksum", write),
        ]:
            assert refused[0] != 0 and "came in a download" in refused[1], refused
        (home / "own.datalist").write_text(f"{private}\n")
        assert through("own.datalist", "copy-artifact:target_dir=mine")[0] == 0
        assert through("mine/own.datalist", write)[0] == 0


@pytest.mark.parametrize("hook", ["copy-artifact", "localize-cache"])
def test_a_copy_loses_the_companions_of_the_file_that_it_replaces(swathe, tmp_path, hook):
    (tmp_path / "out").mkdir()
    for name in ("a.xyz", "b.xyz", "c.xyz"):
        (tmp_path / name).write_text("1 2 3\n")
    others = {"a.xyz", "b.xyz", "c.xyz", "b.shp", "b.prj", "c.dbf", "c.xyz.ovr"}
    (tmp_path / "c.xyz.ovr").write_text("old")
    for name in [*others, "a.prj", "a.xyz.aux.xml", "b.xyz.msk", "b.xyz.ovr"]:
        (tmp_path / "out" / name).write_text("old")
    swathe("run", "a.xyz", "b.xyz", "c.xyz", "--hook", f"{hook}:target_dir=out,overwrite")
    assert {path.name for path in (tmp_path / "out").iterdir()} == others | ({"a.prj"} if "copy" in hook else set())
