"""The `swathe-dask` command."""

import argparse
import shlex
import sys

from distributed import Client, KilledWorker
from tqdm import tqdm

from swathe_dask.cluster import run_plan


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="swathe-dask",
        description="Run the tasks of a Swathe plan on a Dask cluster, and merge them.",
        epilog="Arguments after -- go to the tasks and the merge, as in: -- --memory 4G",
    )
    parser.add_argument("plan", help="the file that `swathe plan` wrote")
    cluster = parser.add_mutually_exclusive_group(required=True)
    cluster.add_argument("--scheduler", metavar="ADDRESS", help="such as tcp://head:8786")
    cluster.add_argument("--scheduler-file", metavar="FILE", help="the file that the scheduler wrote")
    parser.add_argument("--command", type=shlex.split, default=["swathe"], help="how a worker starts Swathe")
    parser.add_argument("--threads", type=int, default=1, metavar="N", help="for each task (default: 1)")
    parser.add_argument("--retries", type=int, default=2, metavar="N", help="for a failing task (default: 2)")
    parser.add_argument("--overwrite", action="store_true", help="replace outputs that exist")
    return parser


def main() -> int:
    words = sys.argv[1:]
    divide = words.index("--") if "--" in words else len(words)
    given = parser().parse_args(words[:divide])
    try:
        with (
            Client(given.scheduler, scheduler_file=given.scheduler_file) as client,
            tqdm(unit="task", disable=None, leave=False) as bar,
        ):

            def show(ended: int, total: int) -> None:
                bar.total = total
                bar.update(ended - bar.n)

            merged = run_plan(
                given.plan,
                client,
                command=given.command,
                options=words[divide + 1 :],
                threads=given.threads,
                retries=given.retries,
                overwrite=given.overwrite,
                progress=show,
            )
    except (OSError, RuntimeError, ValueError, KilledWorker) as error:
        print(f"error: {str(error).removeprefix('error: ')}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    sys.stderr.write(merged.stderr)
    sys.stdout.write(merged.stdout)
    return 0
