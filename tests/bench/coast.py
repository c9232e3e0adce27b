"""A coastal DEM from four local sources by Globato's preset `mr-globato`, in Swathe and in Globato itself.

    coast.py SWATHE FOLDER [POINTS]

The sources sample one made-up coast, so each DEM is also scored against it. ONLY=Command,Node leaves tools out.
"""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from timing import measure

WEST, SOUTH, SIDE = -70.0, 43.0, 0.25
CRS = "EPSG:4326+3855"
ROOT = Path(__file__).resolve().parents[2]


def shore(v):
    import numpy as np

    return 0.6 + 0.05 * np.sin(9 * v) + 0.02 * np.sin(31 * v)


def height(u, v):
    """Metres, at shares of the region from its south-west corner. The land is in the east."""
    import numpy as np

    inland = u - shore(v)
    return inland * (150 + 30 * np.sin(40 * u) * np.cos(33 * v) + 6 * np.sin(210 * u + 170 * v))


def make(count):
    """Lidar along the shore, a raster of the land, a multibeam survey, and tracks of soundings with a few blunders."""
    import laspy
    import numpy as np
    import pyproj
    import rasterio

    random, count = np.random.default_rng(1), int(count)

    def lines(share, number):
        """Positions across and along some north-south lines, in the order that they were flown or sailed."""
        along = np.tile(np.linspace(0, 1, int(count * share) // number, endpoint=False), number)
        return np.repeat(np.arange(number), len(along) // number) + random.random(len(along)), along

    def sampled(u, v, noise):
        return WEST + u * SIDE, SOUTH + v * SIDE, height(u, v) + random.normal(0, noise, len(u))

    def raster(name, cells):
        u, v = np.meshgrid((np.arange(cells) + 0.5) / cells, 1 - (np.arange(cells) + 0.5) / cells)
        place = rasterio.Affine(SIDE / cells, 0, WEST, 0, -SIDE / cells, SOUTH + SIDE)
        profile = {"crs": CRS, "transform": place, "dtype": "float32", "nodata": -9999, "compress": "deflate"}
        with rasterio.open(name, "w", width=cells, height=cells, count=1, tiled=True, **profile) as file:
            file.write(height(u, v).astype("f4"), 1)

    for folder in ("lidar", "land", "multibeam", "tracks"):
        Path(folder).mkdir(exist_ok=True)
    across, v = lines(0.6, 8)
    for number, part in enumerate(np.split(np.array(sampled(shore(v) + across / 8 * 0.15, v, 0.05)), 4, axis=1)):
        las = laspy.create(point_format=6, file_version="1.4")
        las.header.scales, las.header.offsets = [1e-7, 1e-7, 0.01], [WEST, SOUTH, 0]
        las.header.add_crs(pyproj.CRS(CRS))
        las.x, las.y, las.z = part
        las.classification[:] = 2
        las.write(f"lidar/{number}.laz")
    raster("land/land.tif", round((count * 0.2) ** 0.5))
    raster("reference.tif", 120)
    across, v = lines(0.175, 20)
    np.savetxt(
        "multibeam/survey.xyz", np.transpose(sampled(shore(v) - 0.02 - across / 20 * 0.2, v, 0.2)), "%.7f %.7f %.2f"
    )
    across, v = lines(0.025, 40)
    x, y, z = sampled((across.astype(int) + 0.5 + 0.4 * np.sin(20 * v)) / 40 * 0.55, v, 0.5)
    z[random.random(len(z)) < 0.002] *= 3
    np.savetxt("tracks/soundings.xyz", np.transpose([x, y, z]), "%.7f %.7f %.2f")
    v = np.linspace(-0.1, 1.1, 600)
    ring = np.transpose([WEST + np.r_[shore(v), 1.1, 1.1] * SIDE, SOUTH + np.r_[v, 1.1, -0.1] * SIDE]).tolist()
    land = {"type": "Feature", "properties": {}, "geometry": {"type": "Polygon", "coordinates": [ring + ring[:1]]}}
    Path("land.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": [land]}))


def recipe(count):
    """The cells are a third of an arc-second at full size, and three arc-seconds in a trial."""
    here, res = Path.cwd(), f"{1 / 3 if count > 5e6 else 3}s"
    barrier = str(here / "land.geojson")

    def hook(name, **args):
        return {"name": name, "args": args}

    def source(folder, ending, weight, *hooks):
        args = {"path": str(here / folder), "ext": ending, "weight": weight}
        return {"module": "local_fs", "args": args, "hooks": [hook("set_srs", srs=CRS), *hooks]}

    on_land = hook("point_raster_mask", barrier=barrier, invert=False, res=res)
    # Globato takes each part of a path for the name of a module, so the reference is in the working directory.
    checked = hook("rq", reference="reference.tif", threshold=50, mode="percent", builder="grid")
    tiers = {"resolutions": f"{res}/9s/15s", "weights": [1, 0.25], "blend_dists": "8/4/2", "barrier": barrier}
    # Otherwise Globato downloads a raster of distances to the coast.
    tiers["inland_decay_dist"] = 0
    changes = [hook(name, res=res) for name in ("provenance", "source_masks", "multi_stack")]
    return {
        "project": {"name": "coast"},
        "region": [WEST, WEST + SIDE, SOUTH, SOUTH + SIDE],
        "modules": [
            source("lidar", ".laz", 3),
            source("land", ".tif", 0.5, on_land, hook("range_z", min_z=0.01)),
            source("multibeam", ".xyz", 1, hook("outlierz")),
            source("tracks", ".xyz", 0.25, checked),
        ],
        "global_hooks": [{"preset": "mr-globato", "args": [*changes, hook("ms_binary_cudem", **tiers)]}],
    }


def score():
    import numpy as np
    import rasterio

    with rasterio.open(next(Path("out").rglob("delivery/coast_*.tif"))) as dem:
        cells, place = dem.read(1, masked=True), dem.transform
    x, y = place * np.meshgrid(np.arange(cells.shape[1]) + 0.5, np.arange(cells.shape[0]) + 0.5)
    errors = cells - height((x - WEST) / SIDE, (y - SOUTH) / SIDE)
    print(f"{'':8} RMS error {np.sqrt((errors**2).mean()):.3f} m, {errors.count() / errors.size:.1%} filled")


def main(swathe, folder, count="20000000"):
    swathe, folder = Path(swathe).resolve(), Path(folder) / count
    # Every step is a process of its own, since a child starts with its parent's peak memory.
    step = [sys.executable, Path(__file__).resolve()]
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    if not Path("land.geojson").exists():
        subprocess.check_call([*step, "make", count])
    Path("coast.yaml").write_text(json.dumps(recipe(int(count))))
    os.environ |= {"HOME": str(folder), "SWATHE_SIDECARS": "off", "SWATHE_OFFLINE": "1", "PROJ_NETWORK": "OFF"}
    run = ["run", folder / "coast.yaml", "--outdir", folder / "out"]
    ours = [*run, "--quiet", "--config", Path(importlib.util.find_spec("globato").origin).parent]
    tools = {
        "Command": [swathe, *ours],
        "Node": ["node", ROOT / "node/bin/swathe.js", *ours],
        "Globato": [Path(sys.executable).with_name("fetchez"), "--quiet", *run],
    }
    for name in os.environ.get("ONLY", ",".join(tools)).split(","):
        shutil.rmtree("out", ignore_errors=True)
        Path("out").mkdir()
        shutil.copy("reference.tif", "out")
        seconds, processor, memory = measure(tools[name], cwd="out")
        print(f"{name:8} {seconds:6.2f} s {processor:6.2f} s of processor {memory:6.0f} MiB", flush=True)
        subprocess.check_call([*step, "score"])


if __name__ == "__main__":
    steps = {own.__name__: own for own in (make, score)}
    steps[sys.argv[1]](*sys.argv[2:]) if sys.argv[1] in steps else main(*sys.argv[1:])
