"""Jobs larger than memory: `scale.py SWATHE FOLDER [CHECK...]`. FOLDER keeps the inputs.

This process loads no large library, since a child's peak memory starts from its parent's.
"""

import filecmp
import os
import subprocess
import sys
from pathlib import Path

from timing import measure

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
CLI, NODE = [Path(sys.argv[1]).resolve()], ["node", ROOT / "node/bin/swathe.js"]
FRONT_ENDS = {"cli": CLI, "node": NODE}
FILES = 10_000
READ_ALL = f"""
import {{ writeFileSync }} from "node:fs";
import {{ read }} from "{(ROOT / "pkg/dist/node.js").as_uri()}";
let [count, ground] = [0, []];
for await (const {{ length, z, classification }} of read("sparse.las", {{ columns: ["z", "classification"] }})) {{
  for (let at = -1; (at = classification.indexOf(2, at + 1)) >= 0; ) ground.push([count + at, z[at]]);
  count += length;
}}
writeFileSync("out.json", JSON.stringify([count, ground]));
"""


def call(function: str, *arguments: object) -> None:
    subprocess.run([sys.executable, HERE / "scale_inputs.py", function, *map(str, arguments)], check=True)


def make(kind: str, name: str, *arguments: object) -> str:
    if not Path(name).exists():
        subprocess.run(["rm", "-rf", "unfinished"], check=True)
        call(f"make_{kind}", "unfinished", *arguments)
        os.rename("unfinished", name)
    return name


def report(name: str, command: list, most_mebibytes: int) -> None:
    wall, cpu, memory = measure(command)
    print(f"{name:48}{wall:7.2f} s{cpu:8.2f} s of CPU{memory:6.0f} MiB", flush=True)
    assert memory < most_mebibytes, f"the limit is {most_mebibytes} MiB"


def job(name: str, front_end: list, words: str, memory: int = 1024) -> None:
    report(f"{name}, {memory}M", [*front_end, *words.split(), "--overwrite", "-q", "--memory", f"{memory}M"], memory)


def points() -> None:
    """Ten times the points take ten times the time, and the same memory but for the grid."""
    for millions, copies in {15: (5, 2), 150: (10, 10)}.items():
        words = f"grid {make('survey', f'{millions}m.laz', *copies)} --inc 1 -o"
        job(f"{millions} million points, cli", CLI, f"{words} out.tif")
        call("check_survey", "out.tif", *copies)
        job(f"{millions} million points, cli", CLI, f"{words} out-less.tif", 96)
        assert filecmp.cmp("out.tif", "out-less.tif", shallow=False)


def terrain() -> None:
    """A terrain model of ten times the unclassified points takes ten times the time, in the same memory."""
    for millions, copies in {15: (5, 2), 150: (10, 10)}.items():
        source = make("survey", f"{millions}m-unclassified.laz", *copies, 1)
        job(f"dtm of {millions} million points, cli", CLI, f"dtm {source} --inc 1 -o out.tif", 512)
        call("check_terrain", "out.tif")


def county() -> None:
    """A grid of 40,000 by 40,000, whose sums are six times what it may hold."""
    source = make("county", "county.las")
    for name, front_end in FRONT_ENDS.items():
        job(f"40,000 by 40,000, {name}", front_end, f"grid {source} --inc 1 -o out-{name}.tif", 512)
    call("check_county", "out-cli.tif")
    assert filecmp.cmp("out-cli.tif", "out-node.tif", shallow=False)


def fill() -> None:
    hooks = "--hook grid:inc=1,output=out.tif --hook raster_fill"
    job("40,000 by 40,000 with raster_fill, cli", CLI, f"run {make('county', 'county.las')} {hooks}", 512)
    call("check_county", "out_filled.tif", "filled")


def mosaic() -> None:
    """100 million cells, from lidar, ship tracks and a biased background that leaves a strip to fill."""
    lidar, sea = make("survey", "15m.laz", 5, 2), make("sea", "sea")
    words = f"mosaic {lidar} {sea}/soundings.laz {sea}/background.tif --inc 1 -R 480000/490000/4870000/4880000"
    for name, front_end in FRONT_ENDS.items():
        job(f"mosaic of 10,000 by 10,000, {name}", front_end, f"{words} -o out-{name}.tif", 512)
    call("check_mosaic", "out-cli.tif")
    assert filecmp.cmp("out-cli.tif", "out-node.tif", shallow=False)


def offsets() -> None:
    make("sparse", "sparse.las")
    Path("out.mjs").write_text(READ_ALL)
    report("4.05 GiB of LAS, node", ["node", "out.mjs"], 1024)
    call("check_sparse", "out.json")


def files() -> None:
    words = f"grid {make('tiles', 'tiles', FILES)} --inc 1 --mode count -o out.tif"
    for name, front_end in FRONT_ENDS.items():
        job(f"{FILES:,} files and 64 handles, {name}", ["prlimit", "--nofile=64", *front_end], words, 512)
        call("check_tiles", "out.tif", FILES)


def threads() -> None:
    """Threads do not take a run past its memory."""
    source = make("survey", "15m.laz", 5, 2)
    jobs = {
        "LAZ": f"convert {source} -o out.laz",
        "COPC": f"convert {source} -o out.copc.laz",
        "stack": f"run {source} --hook multi_stack:res=0.5,output=out.tif,state=out.state,resume=false",
        "thinning": f"run {source} --hook block_thin:res=0.2 --hook grid:inc=1,output=out.tif",
    }
    for name, words in jobs.items():
        job(f"{name} on 64 threads, cli", CLI, f"{words} --threads 64", 256)
    job("stack on 64 threads, node", NODE, f"{jobs['stack']} --threads 64", 512)


CHECKS = {check.__name__: check for check in (points, terrain, county, fill, mosaic, offsets, files, threads)}
if not set(sys.argv[3:]) <= CHECKS.keys():
    sys.exit(f"The checks are {', '.join(CHECKS)}")
os.makedirs(sys.argv[2], exist_ok=True)
os.chdir(sys.argv[2])
os.environ["SWATHE_SIDECARS"] = "off"
for chosen in sys.argv[3:] or CHECKS:
    CHECKS[chosen]()
    for output in Path().glob("out*"):
        output.unlink()
