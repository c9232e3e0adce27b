"""Every column that laspy and Swathe both name."""

import json

import laspy
import numpy as np
import pytest

OUR_NAMES = {"X": "x", "Y": "y", "Z": "z", "scan_angle_rank": "scan_angle", "ExtraBytes": "extra_byte"}


@pytest.mark.parametrize(
    "name", ["autzen_trim.laz", "extra.laz", "fullwave.laz", "pdrf5-1.3.laz", "pdrf9-1.4.laz", "pdrf7-v4-1.4.las"]
)
def test_column_statistics(points, swathe, name):
    ours = json.loads(swathe("info", points / name, "--scan", "--json"))["columns"]
    source = laspy.read(points / name)
    for dimension in source.point_format.dimension_names:
        values = np.array(source[dimension.lower() if dimension in "XYZ" else dimension], dtype=float)
        values = values * 0.006 if dimension == "scan_angle" else values
        column = OUR_NAMES.get(dimension, dimension)
        parts = {column: values} if values.ndim == 1 else {f"{column}_{at}": part for at, part in enumerate(values.T)}
        for key, part in parts.items():
            want = {"min": part.min(), "max": part.max(), "mean": (part / len(part)).sum()}
            assert ours[key] == pytest.approx(want, rel=1e-6 if key == "scan_angle" else 1e-11, abs=1e-6), key
