"""Recipes and presets that real Fetchez runs, unchanged."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import rasterio
from conftest import BINARY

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
