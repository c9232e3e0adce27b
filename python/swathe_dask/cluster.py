"""Each step of a plan is one call of the `swathe` command on a worker."""

import json
import subprocess
import uuid
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path

from distributed import Client, as_completed

PLAN_VERSION = 1
FAILURES_SHOWN = 5


class TasksFailed(RuntimeError):
    """Some tasks failed on every attempt. The others are done, and the next run skips them."""

    def __init__(self, failures: Mapping[int, str]) -> None:
        super().__init__(failures)
        self.failures = dict(sorted(failures.items()))
        """Why each failed, by its number."""

    def __str__(self) -> str:
        lines = [f"task {number}: {reason}" for number, reason in self.failures.items()]
        return "\n".join([f"{len(lines)} of the tasks failed", *lines[:FAILURES_SHOWN]])


def run_plan(
    plan: str | PathLike[str],
    client: Client,
    *,
    command: Sequence[str] = ("swathe",),
    options: Sequence[str] = (),
    threads: int = 1,
    retries: int = 2,
    overwrite: bool = False,
    resources: dict[str, float] | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> subprocess.CompletedProcess[str]:
    """Does every task of `plan` that is not yet done, then merges them, and gives what the merges printed.

    Each large raster tool, such as `raster_fill`, is a further round of tasks. The plan's file is replaced by that of
    each round, so a run that has failed goes on from the round that it reached.

    Args:
        plan: The file that `swathe plan` wrote, at a path that is the same on every worker.
        client: Of any cluster whose workers have the command. They do not need this package.
        command: How a worker starts Swathe, such as `["npx", "swathe"]`.
        options: More arguments for the tasks and the merge, such as `["--memory", "4G"]`.
        threads: For each task. Dask runs a task for each thread of a worker. The merge uses every processor.
        retries: How many more attempts a failing task gets. Losing a worker does not count as one.
        overwrite: Lets the merge replace outputs that exist.
        resources: The Dask resources that each task, and the merge, needs.
        progress: Called with the number of the round's tasks that have ended, and their total.

    Raises:
        TasksFailed: After every other task has ended.
        RuntimeError: If the merge fails.
    """
    if isinstance(command, str) or isinstance(options, str):
        raise TypeError("`command` and `options` are lists of arguments, not strings")
    path, swathe = Path(plan).absolute(), caller(command, options)
    merge = ["merge", str(path), "--next", *["--overwrite"] * overwrite]
    total, printed = count_tasks(path), subprocess.CompletedProcess(merge, 0, "", "")
    while total > 0:
        run_tasks(path, total, client, swathe, threads=threads, retries=retries, resources=resources, progress=progress)
        merged = client.submit(swathe, merge, key=f"swathe-merge-{uuid.uuid4().hex}", resources=resources).result()
        # A hook such as `pipe` may print ahead of the number of tasks.
        *lines, count = merged.stdout.splitlines(keepends=True)
        total = int(count)
        printed.stdout += "".join(lines)
        printed.stderr += merged.stderr
    return printed


def run_tasks(
    path: Path,
    total: int,
    client: Client,
    swathe: Callable[[list[str]], subprocess.CompletedProcess[str]],
    *,
    threads: int,
    retries: int,
    resources: dict[str, float] | None,
    progress: Callable[[int, int], None] | None,
) -> None:
    """Does one round of tasks."""
    name = uuid.uuid4().hex
    steps = [["run", str(path), "--task", str(number), "--threads", str(threads)] for number in range(total)]
    keys = [f"swathe-task-{name}-{number}" for number in range(total)]
    numbers, failures = {key: number for number, key in enumerate(keys)}, {}
    # Nothing else holds the futures, so Dask does not repeat an ended task when it loses the worker that did it.
    ending = as_completed(client.map(swathe, steps, key=keys, retries=retries, resources=resources), loop=client.loop)
    try:
        for ended, future in enumerate(ending, start=1):
            if future.status in ("error", "cancelled"):
                failures[numbers[future.key]] = "cancelled" if future.cancelled() else str(future.exception())
            if progress:
                progress(ended, total)
    finally:
        ending.clear()
    if failures:
        raise TasksFailed(failures)


def count_tasks(path: Path) -> int:
    plan = json.loads(path.read_bytes())
    if not isinstance(plan, dict) or plan.get("swathe_plan") != PLAN_VERSION:
        raise ValueError(f"{path} is not a plan of version {PLAN_VERSION}; `swathe plan` makes one")
    return len(plan["tasks"])


def caller(command: Sequence[str], options: Sequence[str]) -> Callable[[list[str]], subprocess.CompletedProcess[str]]:
    """A closure goes to the workers whole. Dask logs a task's arguments, and `options` may hold a header's secret."""

    def swathe(step: list[str]) -> subprocess.CompletedProcess[str]:
        ended = subprocess.run(
            [*command, *step, *options], stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8"
        )
        if ended.returncode != 0:
            raise RuntimeError(ended.stderr.strip() or f"it ended with status {ended.returncode}")
        return subprocess.CompletedProcess(step, 0, ended.stdout, ended.stderr)

    return swathe
