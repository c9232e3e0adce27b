"""Shifts by real grids, against PROJ's cs2cs with the same grids."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT

COUNT = 10_000
# Each grid, two CRSs that it links, and a box of longitudes and latitudes within its area.
CASES = {
    "fr_ign_RAF18": ("EPSG:9776", "EPSG:9777+5720", [-4.8, 8.2, 42.4, 51.1]),
    "fr_ign_RAF20": ("EPSG:9781", "EPSG:9782+5720", [-4.8, 8.2, 42.4, 51.1]),
    "nl_nsgi_nlgeo2018": ("EPSG:4937", "EPSG:4258+5709", [3.3, 7.2, 50.8, 53.6]),
    "nl_nsgi_nllat2018": ("EPSG:4937", "EPSG:4258+9287", [2.6, 7.2, 51.4, 55.7]),
    "nl_nsgi_rdtrans2018": ("EPSG:4289", "EPSG:4258", [3.3, 7.2, 50.8, 53.6]),
    "us_nga_egm96_15": ("EPSG:4979", "EPSG:4326+5773", [-180, 180, -90, 90]),
    "us_noaa_g2018p0": ("EPSG:6319", "EPSG:6318+6641", [-67.9, -65.2, 17.9, 18.5]),
    "us_noaa_vertconw": ("EPSG:4269+7968", "EPSG:4269+5703", [-124.7, -107.1, 31.4, 49]),
}
DEPTHS = "EPSG:4258+9287"


@pytest.fixture
def grids():
    folder = ROOT.parent / "shared/terrain/grids"
    if not folder.exists() and os.environ.get("CI") != "true":
        pytest.skip("there are no grids beside the checkout")
    return folder


def cs2cs(grids, source, target, points):
    """Longitudes, latitudes and heights in `target`, which are infinite where PROJ has none."""
    prefix = Path(os.environ["GDAL_PYTHON"]).parents[1]
    command = [prefix / "bin/cs2cs", "--only-best", "--no-ballpark", "-d", "11", source, target]
    text = "".join(f"{y:.9f} {x:.9f} {z:.4f}\n" for x, y, z in points)
    settings = {**os.environ, "PROJ_DATA": f"{prefix}/share/proj{os.pathsep}{grids}"}
    done = subprocess.run(command, input=text, env=settings, capture_output=True, text=True, check=True)
    return np.loadtxt(done.stdout.replace("*", "inf").splitlines(), ndmin=2)[:, [1, 0, 2]]


def test_every_grid_has_a_case(grids):
    assert {path.stem for path in grids.iterdir()} == set(CASES)


@pytest.mark.parametrize("runtime", ["command", "node"])
@pytest.mark.parametrize("step", [1, -1], ids=["forward", "back"])
@pytest.mark.parametrize("name", CASES)
def test_within_a_millimetre(swathe, node, tmp_path, grids, name, step, runtime):
    *pair, (west, east, south, north) = CASES[name]
    source, target = pair[::step]
    points = np.random.default_rng(1).uniform([west, south, -50], [east, north, 3000], (COUNT, 3))
    np.savetxt(tmp_path / "in.xyz", points, "%.9f %.9f %.4f")
    want = cs2cs(grids, source, target, points)
    # Only the chart datum has nodata, on land and in other waters.
    has_value = np.isfinite(want).all(axis=1)
    assert has_value.mean() > 0.2 if DEPTHS in pair else has_value.all()
    if runtime == "command":
        given = f"src_srs={source},drop_unshifted=true"
        swathe("convert", "in.xyz", "--reader-args", given, "--crs", target, "--grids", grids, "-o", "out.xyz")
    else:
        node(
            'await read("in.xyz", { src_srs: source, drop_unshifted: true, grids })'
            '.pipe("stream-reproject", { dst_srs: target }).pipe("write", { output: "out.xyz" }).run();',
            source=source,
            target=target,
            grids=grids,
        )
    metres = np.abs(np.loadtxt(tmp_path / "out.xyz") - want[has_value]) * [111_320, 111_320, 1]
    assert metres.max() < 1e-3


@pytest.mark.parametrize("side", [2.5, 0.015, 0.002])
def test_from_one_geoid_to_another(swathe, tmp_path, grids, side):
    """The smallest box is within one cell of each grid, where the shift is interpolated."""
    points = np.random.default_rng(2).uniform([4.305, 51.001, 0], [4.305 + side, 51.001 + side, 100], (1000, 3))
    np.savetxt(tmp_path / "in.xyz", points, "%.9f %.9f %.4f")
    source, target = "EPSG:4258+5709", "EPSG:4326+5773"
    swathe("convert", "in.xyz", f"--reader-args=src_srs={source}", "--crs", target, "--grids", grids, "-o", "out.xyz")
    assert np.abs(np.loadtxt(tmp_path / "out.xyz") - cs2cs(grids, source, target, points))[:, 2].max() < 1e-3


@pytest.mark.parametrize("step", [1, -1], ids=["forward", "back"])
def test_from_one_ellipsoid_to_another(swathe, tmp_path, grids, step):
    """GDA94 to GDA2020 has all seven parameters, and changes heights by about 9 cm."""
    points = np.random.default_rng(3).uniform([115, -35, 0], [150, -15, 100], (100, 3))
    np.savetxt(tmp_path / "in.xyz", points, "%.9f %.9f %.4f")
    source, target = ["EPSG:4939", "EPSG:7843"][::step]
    swathe("convert", "in.xyz", f"--reader-args=src_srs={source}", "--crs", target, "-o", "out.xyz")
    assert np.abs(np.loadtxt(tmp_path / "out.xyz") - cs2cs(grids, source, target, points))[:, 2].max() < 1e-3
