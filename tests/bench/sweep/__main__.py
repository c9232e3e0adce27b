"""Times every feature through the command, Node and Chromium, beside its best peer, and prints a table."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))
from coastal_jobs import coastal_jobs  # noqa: E402
from jobs import jobs, node  # noqa: E402
from timing import measure  # noqa: E402

ROOT = HERE.parents[2]
SWATHE = os.environ.get("SWATHE", ROOT / "target/release/swathe")
SURVEY = ROOT / "../shared/corpus/points/test_semis_2023_0292_6833_LA93_IGN69.laz"
MADE_FROM = {f"cells.{ending}": "cells.tif" for ending in ("nc", "img", "asc")}
# The tests' environment writes these, since it has GeoPandas and pye57.
OF_SURVEYS = "points.e57 points.parquet soundings.gpkg soundings.gdb chart.000 swath.fbt".split()
IN_NODE = f"""import * as swathe from "{(ROOT / "pkg/dist/node.js").as_uri()}";
import {{ readFile }} from "fs/promises";
const files = undefined, text = (name) => readFile(name, "utf8");"""

parser = argparse.ArgumentParser(prog="scripts/bench sweep", description=__doc__)
parser.add_argument("jobs", nargs="*", help="default: all")
parser.add_argument("--folder", type=Path, required=True, help="where the inputs are kept")
parser.add_argument("--survey", type=Path, default=SURVEY, help="a LAZ in metres, with a CRS, in or near UTM zone 30N")
parser.add_argument("--sizes", default="small,large")
parser.add_argument("--only", help="such as CLI,Node")
parser.add_argument("--runs", type=int, default=3)
parser.add_argument("--cpu", action="store_true", help="CPU seconds in place of wall seconds, for a busy machine")
arguments = parser.parse_args()
survey = arguments.survey.resolve()
os.environ |= {"SWATHE_SIDECARS": "off", "PROJ_NETWORK": "OFF"}


def make(name, size):
    """In a process of its own, since a child's peak memory starts from its parent's."""
    if name in MADE_FROM:
        make(MADE_FROM[name], size)
    if not Path(name).exists():
        python = Path(os.environ["FETCHEZ_BIN"], "python") if name in OF_SURVEYS else sys.executable
        subprocess.check_call([python, HERE / "inputs.py", name, survey, size])


def in_process(command):
    shutil.rmtree("out", ignore_errors=True)
    os.mkdir("out")
    for left in [*Path().glob("zips/*.xyz"), *Path().glob("audit*.json")]:
        left.unlink()
    wall, cpu, memory = measure(command() if callable(command) else command, stderr=subprocess.DEVNULL)
    return cpu if arguments.cpu else wall, memory


def in_page(browser, job):
    print(json.dumps({"inputs": job.inputs, "script": job.script}), file=browser.stdin, flush=True)
    return float(browser.stdout.readline()), 0


def row(job, browser):
    command = ["sh", "-c", job.words, SWATHE] if isinstance(job.words, str) else [SWATHE, *(job.words or []), "--quiet"]
    ways = {
        "CLI": job.words and (lambda: in_process(command)),
        "Node": job.script and (lambda: in_process(node(IN_NODE + job.script))),
        "Chromium": job.script and (lambda: in_page(browser, job)),
        **{name: lambda peer=peer: in_process(peer) for name, peer in job.peers.items()},
    }
    chosen = {name: way for name, way in ways.items() if way and name in (arguments.only or name)}
    # In turn, so that a drift in the machine's speed reaches all alike.
    rounds = [{name: way() for name, way in chosen.items()} for _ in range(arguments.runs)]
    got = {name: [statistics.median(each[name][at] for each in rounds) for at in (0, 1)] for name in chosen}
    shown = {name: f"{seconds:.2f}" + (f", {memory:.0f}" if memory else "") for name, (seconds, memory) in got.items()}
    peer = min((name for name in job.peers if name in got), key=got.get, default=None)
    own = got.get("CLI") or got.get("Node")
    against = [f"{peer} {shown[peer]}", f"{got[peer][0] / own[0]:.1f}"] if peer and own else ["", ""]
    return [shown.get(name, "") for name in ("CLI", "Node", "Chromium")] + against


for size in arguments.sizes.split(","):
    folder = arguments.folder / survey.stem / size
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    make("points.laz", size)
    info = json.loads(subprocess.check_output([SWATHE, "info", "points.laz", "--json"]))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["node", HERE / "chromium.js"], **pipes) as browser:
        table = jobs(info["bounds"], info["epsg"], browser.stdout.readline().strip(), size == "large") | coastal_jobs()
        print(f"\n| Job, {size} | Command | Node | Chromium | Peer | Lead |\n|---|---|---|---|---|---|")
        for name in arguments.jobs or table:
            for needed in table[name].inputs:
                make(needed, size)
            print("|", " | ".join([name, *row(table[name], browser)]), "|", flush=True)
