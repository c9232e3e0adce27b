"""Recipes and presets that real Fetchez runs, unchanged."""

import functools
import hashlib
import http.server
import json
import os
import re
import shutil
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import numpy as np
import pytest
import rasterio
from conftest import BINARY, ROOT

PRESET = """
name: my-audit
description: Hashes and a log
hooks:
  - name: checksum
    args:
      algo: sha256
  - name: enrich
  - name: audit
    args:
      output: mine.json
"""

AUDITED = """
project:
  name: audited
modules:
  - module: local_fs
    args: {path: DATA, ext: .xyz}
    hooks:
      - name: set_weight
        args: {rules: {deep: 0.5}}
global_hooks:
  - preset: my-audit
    args:
      - name: audit
        args: {output: log.json}
"""

UNPACKED = """
project:
  name: unpacked
region: [10, 10.01, 50, 50.01]
modules:
  - module: local_fs
    args: {path: DATA, ext: .zip}
    hooks:
      - name: unzip
      - name: filename_filter
        args: {match: .xyz}
global_hooks:
  - name: multi_stack
    args: {res: 3s, output: "stack_%batch_name%.tif"}
  - preset: my-audit
    args: {audit: {output: log.json}, checksum: {algo: md5}}
"""

STACKED = """
project:
  name: stacked
region: 10/10.01/50/50.01
modules:
  - module: file
    args: {path: DATA/deep.xyz, weight: 0.5, uncertainty: 2}
  - module: file
    args: {path: DATA/shoal.xyz, weight: 2}
    hooks:
      - name: range_z
        args: {max_z: -5}
      - name: drop_class
global_hooks:
  - name: multi_stack
    args: {res: 1s, mode: mixed, weight_threshold: "1", output: "%name%_%batch_name%.tif"}
  - preset: my-audit
    args: {audit: {output: log.json}}
"""


def run(tmp_path, tool, command, recipe):
    """Gives the entries, and the bands of any grid. Each tool has its own copy of the data, at the same path."""
    home, data, random = tmp_path / tool, tmp_path / "data", np.random.default_rng(1)
    (home / ".fetchez/hooks/presets").mkdir(parents=True)
    (home / ".fetchez/hooks/presets/mine.yaml").write_text(PRESET)
    (home / "recipe.yaml").write_text(recipe.replace("DATA", str(data)))
    shutil.rmtree(data, ignore_errors=True)
    data.mkdir()
    for name, depth in [("deep", 40), ("shoal", 10)]:
        np.savetxt(data / f"{name}.xyz", random.random((3000, 3)) * [0.012, 0.012, -depth] + [9.999, 49.999, 0], "%.7f")
    with zipfile.ZipFile(data / "survey.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(data / "deep.xyz", "lines/one.xyz")
        archive.write(data / "shoal.xyz", "lines/two.xyz")
        archive.writestr("about.html", "notes")
    subprocess.run([command, "run", "recipe.yaml"], cwd=home, env={**os.environ, "HOME": str(home)}, check=True)

    keys = ["url", "dst_fn", "src_fn", "status", "sha256_hash", "md5_hash", "local_size", "weight"]
    entries = sorted(json.loads((home / "log.json").read_text()), key=lambda entry: entry["dst_fn"])
    grids = {}
    for path in home.glob("*.tif"):
        with rasterio.open(path) as grid:
            grids[path.name] = (grid.transform, grid.read())
    return [{key: entry.get(key) for key in keys} for entry in entries], grids


@pytest.mark.parametrize("recipe", [AUDITED, UNPACKED, STACKED], ids=["audited", "unpacked", "stacked"])
def test_entries_checksums_and_grids_equal_those_of_fetchez(tmp_path, recipe):
    want, want_grids = run(tmp_path, "fetchez", Path(sys.executable).with_name("fetchez"), recipe)
    got, got_grids = run(tmp_path, "swathe", BINARY, recipe)
    assert len(want) == 2
    assert got == want
    assert got_grids.keys() == want_grids.keys()
    assert len(want_grids) == ("multi_stack" in recipe)
    for name, (transform, bands) in want_grids.items():
        assert got_grids[name][0].almost_equals(transform, 1e-12)
        assert (bands[1] > 0).sum() > 100
        np.testing.assert_array_equal(got_grids[name][1][1], bands[1])
        np.testing.assert_allclose(got_grids[name][1], bands, rtol=1e-6, atol=1e-4)


WHOLE = """
modules: [URL/survey.zip]
global_hooks:
  - unzip
  - filename-filter:match=.laz
  - drop-class:classes=5
  - grid:inc=0.5,output=dem.tif
  - raster_fill:output=filled.tif
  - hillshade:output=shade.png
  - audit-full
"""


def test_one_recipe_gives_equal_results_in_the_command_and_in_node(tmp_path, swathe, node):
    with zipfile.ZipFile(tmp_path / "survey.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(ROOT / "examples/survey.laz", "tiles/survey.laz")
        archive.writestr("about.html", "notes")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        (tmp_path / "recipe.yaml").write_text(WHOLE.replace("URL", f"http://127.0.0.1:{server.server_port}"))
        swathe("run", "recipe.yaml", "-D", "cli")
        node(
            'await (await import(entry)).run("recipe.yaml", { outdir: "node" })',
            entry=(ROOT / "pkg/dist/node.js").as_uri(),
        )
        server.shutdown()

    for name in ["dem.tif", "filled.tif", "shade.png"]:
        assert (tmp_path / "cli" / name).read_bytes() == (tmp_path / "node" / name).read_bytes(), name
    with rasterio.open(tmp_path / "cli/dem.tif") as dem, rasterio.open(tmp_path / "cli/filled.tif") as filled:
        assert dem.read(masked=True).mask.any() and not filled.read(masked=True).mask.any()
    audits = [
        (tmp_path / tool / "audit.json").read_text().replace(str(tmp_path / tool), "") for tool in ["cli", "node"]
    ]
    [cli], [in_node] = (json.loads(re.sub(r'"\d{4}-\d\d-\d\dT[^"]+"', '""', audit)) for audit in audits)
    assert cli == in_node
    assert cli["sha256_hash"] == hashlib.sha256((ROOT / "examples/survey.laz").read_bytes()).hexdigest()
    assert cli["points_read"] == 60_000
