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
from entry_jobs import entry_jobs  # noqa: E402
from format_jobs import format_jobs  # noqa: E402
from gaps import gaps  # noqa: E402
from jobs import TOOLS, jobs, node  # noqa: E402
from timing import measure  # noqa: E402
from vector_jobs import vector_jobs  # noqa: E402

ROOT = HERE.parents[2]
SWATHE = os.environ.get("SWATHE", ROOT / "target/release/swathe")
SURVEY = ROOT / "../shared/corpus/points/test_semis_2023_0292_6833_LA93_IGN69.laz"
MADE_FROM = {f"cells.{ending}": ["cells.tif"] for ending in ("nc", "img", "asc", "bag")}
MADE_FROM |= {"cells.vrt": ["cells.tif", "coarse.tif"], "nodes.bag": ["coarse.tif"]}
MADE_FROM |= {f"soundings.{ending}": ["soundings.xyz"] for ending in ("xyz.gz", "tgz")}
# The tests' environment writes these, since it has GeoPandas, pye57 and a driver for BAG.
OF_SURVEYS = ("points.e57", "points.parquet", "soundings", "ehydro", "chart", "swath", "atl24", "tiles", "parcels")
OF_SURVEYS += ("cells.bag", "nodes.bag")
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
    for source in MADE_FROM.get(name, []):
        make(source, size)
    if not Path(name).exists():
        python = TOOLS / "python" if name.startswith(OF_SURVEYS) else sys.executable
        subprocess.check_call([python, HERE / "inputs.py", name, survey, size])


def clean():
    """Removes what a run made, so that the next does the same work."""
    shutil.rmtree("out", ignore_errors=True)
    os.mkdir("out")
    for pattern in ("zips/*.xyz", "zips/*.json", "audit*.json", "*.inf"):
        for left in Path().glob(pattern):
            left.unlink()


def in_process(command):
    clean()
    wall, cpu, memory = measure(command() if callable(command) else command, stderr=subprocess.DEVNULL)
    return cpu if arguments.cpu else wall, memory


def in_page(browser, job):
    clean()
    print(json.dumps({"inputs": job.inputs, "script": job.script}), file=browser.stdin, flush=True)
    return float(browser.stdout.readline()), 0


def row(job, browser):
    command = ["sh", "-c", job.words, SWATHE] if isinstance(job.words, str) else [SWATHE, *(job.words or []), "--quiet"]
    ways = {
        "CLI": job.words and (lambda: in_process(command)),
        "Node": job.script and (lambda: in_process(node(IN_NODE + job.script))),
        "Chromium": job.script and job.in_browser and (lambda: in_page(browser, job)),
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
        server, is_large = browser.stdout.readline().strip(), size == "large"
        table = jobs(info["bounds"], info["epsg"], server, is_large) | format_jobs() | coastal_jobs(is_large)
        table |= vector_jobs() | entry_jobs(server, is_large)
        print(f"\n| Job, {size} | Command | Node | Chromium | Peer | Lead |\n|---|---|---|---|---|---|")
        for name in arguments.jobs or table:
            for needed in table[name].inputs:
                make(needed, size)
            print("|", " | ".join([name, *row(table[name], browser)]), "|", flush=True)

if missing := gaps(SWATHE, table.values()):
    sys.exit(f"No job uses {', '.join(missing)}. Add one, or see tests/bench/sweep/gaps.py")
