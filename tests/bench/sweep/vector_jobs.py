"""The sweep's jobs that write vector files, or measure features and points within areas."""

import subprocess

from jobs import HERE, TOOLS, Job, gdal, hooks, python


def vector_jobs():
    drivers = subprocess.check_output(["ogrinfo", "--formats"], text=True)

    def lines(ending, options=""):
        """Swathe writes no spatial index, so GDAL is spared that. Its driver for Parquet is optional."""
        peer = gdal(f"gdal_contour -q -a z -i 25 {options} cells.tif out/lines.{ending}")
        return hooks(
            "cells.tif",
            f"contours:interval=25,crs=EPSG:32610,output=out/lines.{ending}",
            peers={"GDAL": peer} if f"*.{ending}" in drivers else {},
        )

    def zonal(inputs, areas, source, peers, **args):
        words = ["zonal", areas, "--source", source, "-o", "out/table.csv"]
        words += [f"--{key}={value.replace('/', ',')}" for key, value in args.items()]
        text = "".join(f",{key}={value}" for key, value in args.items())
        script = (
            f'await swathe.read("{source}", {{ files }}).pipe("zonal:aois={areas}{text},output=out/table.csv").run()'
        )
        return Job(inputs, words, script, peers)

    return {
        "to-gpkg": lines("gpkg", "-lco SPATIAL_INDEX=NO"),
        "to-fgb": lines("fgb", "-lco SPATIAL_INDEX=NO"),
        "to-geoparquet": lines("parquet"),
        "overlay": zonal(
            ["parcels"],
            "parcels/zones.parquet",
            "parcels/layer.parquet",
            {"GeoPandas": ["env", "-C", "parcels", TOOLS / "python", HERE.parent / "overlay.py", "by_geopandas"]},
            columns="cover",
            stats="count/mean/min/max",
        ),
        "plots": zonal(
            ["points.laz", "plots.csv"],
            "plots.csv",
            "points.laz",
            {"SciPy": python("laspy_plots", interpreter=TOOLS / "python")},
            radius="11.3",
            stats="count/mean/p95",
        ),
    }
