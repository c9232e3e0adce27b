"""Zonal statistics beside GDAL and geoblaze: `zonal.py FOLDER [TOOL...]`. FOLDER keeps the inputs and geoblaze."""

import json
import os
import statistics
import sys
from pathlib import Path

from timing import measure

ROOT = Path(__file__).resolve().parents[2]
SIDE, ZONES, RUNS = 8192, 5000, 3
os.chdir(sys.argv[1])


def make_inputs():
    """Rough hills over one degree, and wavy outlines from a few cells to 800 across."""
    import numpy as np
    import rasterio

    random, along = np.random.default_rng(1), np.arange(SIDE, dtype="f4")
    heights = np.sin(along / 300)[:, None] * np.cos(along / 200) * 400 + random.random((SIDE, SIDE), "f4") + 1200
    place = rasterio.Affine(1 / SIDE, 0, 10, 0, -1 / SIDE, 47)
    layout = {"compress": "deflate", "predictor": "yes", "overviews": "none", "nodata": -9999}
    with rasterio.open("dem.tif", "w", "COG", SIDE, SIDE, 1, "EPSG:4326", place, "float32", **layout) as file:
        file.write(heights, 1)
    features = []
    for reach in 2 * 200 ** random.random(ZONES) ** 1.6 / SIDE:
        angles = np.linspace(0, 2 * np.pi, random.integers(20, 200), endpoint=False)
        radii = reach * (0.8 + 0.15 * np.sin(5 * angles) + 0.05 * random.random(len(angles)))
        ring = random.uniform(reach, 1 - reach, 2) + [10, 46] + (radii * [np.cos(angles), np.sin(angles)]).T
        geometry = {"type": "Polygon", "coordinates": [np.vstack([ring, ring[0]]).round(9).tolist()]}
        features.append({"type": "Feature", "properties": {}, "geometry": geometry})
    Path("zones.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))


def node(name, code):
    Path(name).write_text('import { readFileSync } from "node:fs";' + code)
    return ["node", name]


SWATHE = f'import {{ zonalStats }} from "{(ROOT / "pkg/dist/node.js").as_uri()}";'
READ = 'const zones = JSON.parse(readFileSync("zones.geojson")), stats = ["count", "mean", "min", "max"];'
TOOLS = {
    "cli": [ROOT / "target/release/swathe", *"zonal zones.geojson --source dem.tif -o cli.csv --overwrite -q".split()],
    "node": node("node.mjs", SWATHE + READ + 'await zonalStats.raster.batch(zones, { url: "dem.tif", stats });'),
    "gdal": (
        "gdal raster zonal-stats -q --overwrite dem.tif gdal.csv --zones zones.geojson --pixels fractional "
        "--strategy raster --stat count --stat mean --stat min --stat max"
    ).split(),
    # It counts whole cells by their centres, which is less work.
    "geoblaze": node(
        "geoblaze.mjs",
        READ + 'import geoblaze from "geoblaze"; const raster = await geoblaze.parse(readFileSync("dem.tif").buffer);'
        "for (const zone of zones.features) "
        "  try { await geoblaze.stats(raster, zone, { stats }); } catch {}",
    ),
    "million": node(
        "million.mjs",
        SWATHE + "const sites = Array.from({ length: 1000 }, (_, at) => [10 + at / 1e5, 46.99]);"
        'const job = await zonalStats.raster.prepare(sites, { sources: Array(1000).fill("dem.tif") });'
        "for await (const result of job.run({ stream: true }));",
    ),
}

if not Path("zones.geojson").exists():
    # In a process of its own, since a child's peak memory starts from its parent's.
    if os.fork() == 0:
        make_inputs()
        sys.exit()
    os.wait()
for name in sys.argv[2:] or TOOLS:
    runs = [measure(TOOLS[name]) for _ in range(1 if name in ("geoblaze", "million") else RUNS)]
    wall, cpu, memory = map(statistics.median, zip(*runs, strict=True))
    print(f"{name:10}{wall:8.2f} s{cpu:8.2f} s of CPU{memory:6.0f} MiB", flush=True)
