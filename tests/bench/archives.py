"""Small zips through unzip, checksum and audit, beside Fetchez: `python archives.py SWATHE [RUNS]`."""

import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[2] / "pkg/dist/node.js"
RECIPE = """
project: {name: archives}
modules: [{module: local_fs, args: {path: [in], ext: .zip}}]
global_hooks: [{name: unzip}, {name: checksum, args: {algo: sha256}}, {name: audit}]
"""
COMMANDS = {
    "CLI": [Path(sys.argv[1]).resolve(), "run", "recipe.yaml"],
    "Node": ["node", "--input-type=module", "-e", f'(await import("{PACKAGE.as_uri()}")).run("recipe.yaml")'],
    "Fetchez": [Path(sys.executable).with_name("fetchez"), "run", "recipe.yaml"],
}
RUNS = int(sys.argv[2]) if len(sys.argv) > 2 else 5


def generate(folder, count):
    """Each zip holds 500 soundings, in about 14 kB of text."""
    folder.mkdir()
    draw = random.Random(count).random
    for index in range(count):
        lines = (f"{draw() - 124:.6f} {draw() + 44:.6f} {draw() * -90:.2f}\n" for _ in range(500))
        with zipfile.ZipFile(folder / f"{index:05}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(f"{index:05}.xyz", "".join(lines))


def measure(folder, command):
    """Gives the seconds that passed, those of CPU and the hashes, starting with nothing unpacked."""
    for member in folder.glob("in/*.xyz"):
        member.unlink()
    (folder / "audit.json").unlink(missing_ok=True)
    start, before = time.perf_counter(), os.times()
    subprocess.run(command, cwd=folder, env=os.environ | {"HOME": str(folder)}, check=True, capture_output=True)
    seconds, cpu = time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4])
    return seconds, cpu, sorted(entry["sha256_hash"] for entry in json.loads((folder / "audit.json").read_text()))


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    (folder / "recipe.yaml").write_text(RECIPE)
    for count in (500, 5_000):
        generate(folder / "in", count)
        # In turn, so that a drift in the machine's speed reaches all alike. The first round fills caches.
        rounds = [[measure(folder, command) for command in COMMANDS.values()] for _ in range(RUNS + 1)][1:]
        for label, samples in zip(COMMANDS, zip(*rounds, strict=True), strict=True):
            seconds, cpu, hashes = zip(*samples, strict=True)
            assert len(hashes[0]) == count and hashes[0] == rounds[0][-1][2]
            print(f"{count:5} zips  {label:8}{statistics.median(seconds):7.3f} s{statistics.median(cpu):7.2f} s of CPU")
        shutil.rmtree(folder / "in")
