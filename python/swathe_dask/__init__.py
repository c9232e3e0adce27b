"""Runs the tasks of a Swathe plan on a Dask cluster, and merges them."""

from swathe_dask.cluster import TasksFailed, run_plan

__all__ = ["TasksFailed", "run_plan"]
