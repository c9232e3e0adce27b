"""A plan's tasks on a real Dask cluster on loopback give the files of a single run."""

import contextlib
import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
import rasterio
from conftest import BINARY, ROOT
from distributed import Client

sys.path.insert(0, str(ROOT / "python"))
from swathe_dask import TasksFailed, run_plan  # noqa: E402

RECIPE = """
modules: [survey.laz]
global_hooks:
  - vector_crop:vector=lake.geojson,invert=true
  - grid:inc=1,classes=2,output=dem.tif
  - raster_fill
  - hillshade
"""
# It lies across the corners of four tiles.
LAKE = [[494040, 4877040], [494130, 4877030], [494120, 4877120], [494050, 4877110], [494040, 4877040]]
OUTPUTS = ["dem.tif", "dem_filled.tif", "dem_filled_hillshade.tif"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A client, and the processes of the workers. Those lack the package, and have another working directory."""
    folder = tmp_path_factory.mktemp("cluster")
    address, processes = folder / "scheduler.json", []
    worker = ["worker", "--no-nanny", "--nthreads", "1", "--local-directory", folder]
    try:
        for words in [["scheduler", "--port", "0"], worker, worker]:
            command = [sys.executable, "-m", "dask", *words, *LOOPBACK, "--scheduler-file", address]
            processes.append(subprocess.Popen(command, cwd=folder, start_new_session=True))
        with Client(scheduler_file=address, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            yield client, processes[1:]
    finally:
        for process in processes:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@pytest.fixture
def plan(swathe, tmp_path):
    (tmp_path / "survey.laz").symlink_to(ROOT / "examples/survey.laz")
    (tmp_path / "lake.geojson").write_text(f'{{"type": "Polygon", "coordinates": [{LAKE}]}}')
    (tmp_path / "recipe.yaml").write_text(RECIPE)
    swathe("run", "recipe.yaml", "-D", "single")
    assert int(swathe("plan", "recipe.yaml", "--tile-size", 64, "-o", "plan.json")) == 12
    return tmp_path / "plan.json"


def assert_equals_the_single_run(folder):
    cells = {}
    for name in OUTPUTS:
        with rasterio.open(folder / name) as tiled, rasterio.open(folder / "single" / name) as single:
            cells[name] = tiled.read(masked=True)
            assert tiled.profile == single.profile or np.isnan(tiled.nodata)
            np.testing.assert_array_equal(tiled.read(), single.read())
        assert (folder / name).read_bytes() == (folder / "single" / name).read_bytes()
    assert cells["dem.tif"].mask.sum() > 5000 and not cells["dem_filled.tif"].mask.any()


def wrapped(script):
    """A command that is a shell script, to which `"$@"` is the real one."""
    return ["sh", "-c", script, "sh", str(BINARY)]


def test_the_command_equals_a_single_run(cluster, plan):
    words = ["plan.json", "--scheduler", cluster[0].scheduler.address, "--command", BINARY, "--", "--memory", "96M"]
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "python")}
    command = [sys.executable, "-m", "swathe_dask", *words]
    ended = subprocess.run(command, cwd=plan.parent, env=environment, capture_output=True, text=True)
    assert (ended.returncode, ended.stdout) == (0, "") and "Merged 12 tasks" in ended.stderr, ended.stderr
    assert_equals_the_single_run(plan.parent)


def test_raster_tools_are_further_rounds(swathe, cluster, plan):
    recipe, totals = plan.with_name("recipe.yaml"), []
    recipe.write_text(RECIPE.replace("inc=1", "inc=0.5").replace("raster_fill", "raster_fill:max_dist=200"))
    swathe("run", recipe, "-D", "single", "--overwrite")
    swathe("plan", recipe, "--tile-size", 256, "-o", plan, "--overwrite")
    merged = run_plan(plan, cluster[0], command=[str(BINARY)], progress=lambda ended, total: totals.append(total))
    assert (merged.stdout, merged.stderr.count("Merged"), totals[-4:]) == ("", 3, [2] * 4)
    assert_equals_the_single_run(plan.parent)


def test_a_failing_task_is_tried_again_and_then_named(cluster, plan):
    log = plan.parent / "attempts"
    failing = wrapped(f'if [ "$5" = 7 ]; then echo >> "{log}"; echo no disk >&2; exit 1; fi; exec "$@"')
    with pytest.raises(TasksFailed) as failed:
        run_plan(plan, cluster[0], command=failing, retries=1)
    assert failed.value.failures == {7: "no disk"} and log.read_text() == "\n\n"
    assert len(list(plan.with_suffix(".tasks").iterdir())) == 11 and not (plan.parent / "dem.tif").exists()

    run_plan(plan, cluster[0], command=wrapped(f'[ "$5" = 7 ] && rm "{log}" && exit 1; exec "$@"'))
    assert_equals_the_single_run(plan.parent)


def test_a_worker_is_killed_partway(cluster, plan):
    (client, workers), pipe, once, counts = cluster, plan.parent / "pipe", plan.parent / "once", []
    os.mkfifo(pipe)

    def kill():
        parent = int(pipe.read_text())
        [worker] = [worker for worker in workers if worker.pid == parent]
        os.killpg(worker.pid, signal.SIGKILL)

    threading.Thread(target=kill, daemon=True).start()
    # The first attempt at task 5 starts, tells which worker it is on, and does not end by itself.
    script = f'if [ "$5" = 5 ] && mkdir "{once}"; then "$@" & echo $PPID > "{pipe}"; sleep 100; fi; exec "$@"'
    run_plan(plan, client, command=wrapped(script), retries=0, progress=lambda *count: counts.append(count))
    assert sorted(worker.poll() or 0 for worker in workers) == [-signal.SIGKILL, 0]
    assert counts == [(ended, 12) for ended in range(1, 13)]
    assert_equals_the_single_run(plan.parent)
