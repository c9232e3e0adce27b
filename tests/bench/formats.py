"""Each format beside its fastest peer: `formats.py LARGE.laz FOLDER [JOB...]`. The inputs are kept in FOLDER."""

import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

from timing import measure

ROOT = Path(__file__).resolve().parents[2]
RUNS = 3
survey, folder = Path(sys.argv[1]).resolve(), Path(sys.argv[2]) / Path(sys.argv[1]).stem
folder.mkdir(parents=True, exist_ok=True)
os.chdir(folder)
os.environ["SWATHE_SIDECARS"] = "off"


def python(code):
    return [sys.executable, "-c", code]


def swathe(words):
    return [ROOT / "target/release/swathe", *words.split(), "--quiet"]


def node(call):
    head = f'import {{ info, read }} from "{(ROOT / "pkg/dist/node.js").as_uri()}";'
    return ["node", "--input-type=module", "-e", f"{head} await {call};"]


def pdal(name, *stages):
    Path(name).write_text(json.dumps(stages))
    return ["pdal", "pipeline", name]


if not Path("survey.laz").exists():
    Path("survey.laz").symlink_to(survey)
west, east, south, north, *_ = json.loads(subprocess.check_output(swathe("info survey.laz --json")))["bounds"]


def middle(share):
    """That share of the survey's width and height, as Swathe and as PDAL write a box."""
    dx, dy = (east - west) * (1 - share) / 2, (north - south) * (1 - share) / 2
    w, e, s, n = (round(edge) for edge in [west + dx, east - dx, south + dy, north - dy])
    return f"{w}/{e}/{s}/{n}", f"([{w},{e}],[{s},{n}])"


POINTS = "import laspy, numpy as np; las = laspy.read('survey.laz'); xyz = np.asarray(las.xyz);"
MAKERS = {
    "points.csv": python(POINTS + "np.savetxt('part', xyz, '%.2f', ',', header='x,y,z', comments='')"),
    "points.copc.laz": pdal("copc.json", "survey.laz", {"type": "writers.copc", "filename": "part", "forward": "all"}),
    "points.h5": python(
        POINTS + "import h5py; f = h5py.File('part', 'w');"
        "[f.create_dataset(n, data=v, chunks=(100000,), compression=6, shuffle=True) for n, v in zip('xyz', xyz.T)]"
    ),
    "cells.tif": python(
        "import numpy as np, rasterio; side = np.arange(8192, dtype='f4');"
        "z = np.sin(side / 300)[:, None] * np.cos(side / 200) * 90 + np.random.default_rng(1).random((8192, 8192));"
        "f = rasterio.open('part', 'w', 'COG', 8192, 8192, 1, 'EPSG:32610', rasterio.Affine(1, 0, 5e5, 0, -1, 5e6),"
        "'float32', compress='deflate', predictor='yes'); f.write(z.round(2), 1); f.close()"
    ),
}

GDAL = {"type": "writers.gdal", "filename": "peer.tif", "resolution": 1, "output_type": "mean", "binmode": True}
GDAL |= {"data_type": "float32", "gdalopts": "COMPRESS=DEFLATE"}
GRID = '.pipe("grid", { inc: 1, output: "out.tif", overwrite: true }).run()'
(query, query_bounds), (clip, clip_bounds) = middle(0.5), middle(0.7)
JOBS = {
    "csv": (
        "points.csv",
        swathe("grid points.csv --inc 1 -o out.tif --overwrite"),
        node('read("points.csv")' + GRID),
        {
            "PDAL": pdal("csv.json", {"type": "readers.text", "filename": "points.csv"}, GDAL),
            "polars": python(
                "import polars as pl; cell = pl.col('x', 'y').floor().cast(pl.Int32);"
                "pl.scan_csv('points.csv').group_by(cell).agg(pl.col('z').mean()).collect(engine='streaming')"
            ),
        },
    ),
    "copc": (
        "points.copc.laz",
        swathe(f"grid points.copc.laz -R {query} --inc 1 -o out.tif --overwrite"),
        node(f'read("points.copc.laz", {{ region: "{query}" }})' + GRID),
        {
            "PDAL": pdal(
                "query.json", {"type": "readers.copc", "filename": "points.copc.laz", "bounds": query_bounds}, GDAL
            )
        },
    ),
    "clip": (
        "survey.laz",
        swathe(f"convert survey.laz -R {clip} -o out.laz --overwrite"),
        node(f'read("survey.laz", {{ region: "{clip}" }}).pipe("write:output=out.laz,overwrite").run()'),
        {
            "PDAL": pdal(
                "clip.json",
                "survey.laz",
                {"type": "filters.crop", "bounds": clip_bounds},
                {"type": "writers.las", "filename": "peer.laz", "forward": "all", "extra_dims": "all"},
            )
        },
    ),
    "cog": (
        "cells.tif",
        swathe("info cells.tif --scan"),
        node('info("cells.tif", { scan: true })'),
        {"GDAL": "gdalinfo -stats --config GDAL_PAM_ENABLED NO --config GDAL_NUM_THREADS ALL_CPUS cells.tif".split()},
    ),
    "hdf5": (
        "points.h5",
        swathe("info points.h5 --scan"),
        node('info("points.h5", { scan: true })'),
        {
            "h5py": python(
                "import h5py; f = h5py.File('points.h5')\nfor d in f.values():\n for at in range(0, len(d), 10**6):"
                "\n  v = d[at : at + 10**6]; v.min(), v.max(), v.sum()"
            )
        },
    ),
}


for job in sys.argv[3:] or JOBS:
    source, cli, in_node, peers = JOBS[job]
    if not Path(source).exists():
        subprocess.check_call(MAKERS[source])
        os.rename("part", source)
    commands = {"CLI": cli, "Node": in_node, **peers}
    # In turn, so that a drift in the machine's speed reaches all alike.
    rounds = [[measure(command) for command in commands.values()] for _ in range(RUNS)]
    medians = [[statistics.median(column) for column in zip(*runs, strict=True)] for runs in zip(*rounds, strict=True)]
    for name, (seconds, _, memory) in zip(commands, medians, strict=True):
        print(f"{job:6}{name:8}{seconds:7.2f} s{memory:7.0f} MiB{seconds / medians[0][0]:7.1f} x the CLI", flush=True)
