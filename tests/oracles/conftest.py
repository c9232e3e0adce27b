import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "debug/swathe"
# Importing netCDF4 would otherwise give h5py its filters too.
os.environ["HDF5_PLUGIN_PATH"] = os.devnull
os.environ["PROJ_NETWORK"] = "OFF"
os.environ["SWATHE_OFFLINE"] = "1"
os.environ["SWATHE_SIDECARS"] = "off"


@pytest.fixture
def points():
    """The corpus's folder of point clouds."""
    folder = ROOT.parent / "shared/corpus/points"
    if not folder.exists() and os.environ.get("CI") != "true":
        pytest.skip("there is no corpus beside the checkout")
    return folder


@pytest.fixture
def swathe(tmp_path):
    """Runs the command in the test's folder, and gives its stdout."""
    return lambda *words: subprocess.check_output([BINARY, *map(str, words)], cwd=tmp_path)


@pytest.fixture
def node(tmp_path):
    """Runs a module in the test's folder, with `swathe` and `read` imported and its keywords as constants."""

    def run(script, **constants):
        head = f'import * as swathe from "{(ROOT / "pkg/dist/node.js").as_uri()}"; const {{ read }} = swathe;'
        head += "".join(f"const {name} = {json.dumps(value, default=str)};" for name, value in constants.items())
        subprocess.check_call(["node", "--input-type=module", "-e", head + script], cwd=tmp_path)

    return run
