"""What the tests of HDF5 files share."""

import json
import subprocess

import numpy as np
import pyarrow.parquet
from conftest import BINARY


def command(*words, **arguments):
    pairs = ",".join(f"{name}={value}" for name, value in arguments.items())
    words = [BINARY, *words, *(["--reader-args", pairs] if pairs else [])]
    return subprocess.run(list(map(str, words)), capture_output=True, text=True, errors="replace", timeout=60)


def info(path, *words, **arguments):
    done = command("info", path, "--scan", "--json", *words, **arguments)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def points(path, *words, **arguments):
    """Every column, in the order read."""
    output = path.with_suffix(".parquet")
    done = command("convert", path, "-o", output, "--overwrite", *words, **arguments)
    assert done.returncode == 0, done.stderr
    table = pyarrow.parquet.read_table(output)
    return {name: table[name].to_numpy() for name in table.column_names}


def refusal(path, **arguments):
    done = command("info", path, "--scan", **arguments)
    assert done.returncode in (1, 2), done.stdout + done.stderr
    return done.stderr


def assert_same_points(got, tolerance=0, **want):
    """In any order. Points with a NaN among x, y and z are not expected."""
    want = dict(zip(want, (np.ravel(values) for values in np.broadcast_arrays(*want.values())), strict=True))
    kept = np.isfinite(want["x"] + want["y"] + want["z"])
    want = {name: values[kept] for name, values in want.items()}
    ours, theirs = (np.lexsort([np.round(side[axis].astype(float), 4) for axis in "zxy"]) for side in (got, want))
    for name, values in want.items():
        np.testing.assert_allclose(got[name][ours], values[theirs], rtol=0, atol=tolerance, err_msg=name)
