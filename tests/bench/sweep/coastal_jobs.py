"""The sweep's jobs for the formats of surveys, and for the hooks that Globato has."""

import json
import os
from pathlib import Path

from jobs import COG, Job, gdal, hooks, python, scan

TOOLS = Path(os.environ["FETCHEZ_BIN"])


def hook(name, **args):
    return {"name": name, "args": args}


def beside_globato(source, *chain, also=(), **keys):
    """One recipe, which Globato runs too."""
    name = f"{'-'.join(own['name'] for own in chain)}.yaml"
    recipe = {"project": {"name": "sweep"}, "global_hooks": chain} | keys
    Path(name).write_text(json.dumps(recipe | {"modules": [{"module": "file", "args": {"paths": source}}]}))
    script = f"await swathe.run({json.dumps(recipe | {'modules': [source]})}, {{ files }})"
    return Job([source, *also], ["run", name], script, {"Globato": [TOOLS / "fetchez", "--quiet", "run", name]})


def coastal_jobs():
    def filtered(*chain, source="soundings.xyz", after=(), also=()):
        # Globato's interpolation fails unless the region's tag is in the name of its stack.
        stack = hook("multi_stack", res="1s", crs="EPSG:4326", output="out/%batch_name%_stack.tif")
        chain = [hook("set_srs", srs="EPSG:4326"), *chain, stack, *after]
        return beside_globato(source, *chain, also=also, region=[-70, -69.75, 43, 43.25])

    def from_stack(name, also, **args):
        stream = hook("raster_stream", stream_type="raster", stage="collection")
        return filtered(after=[hook("focus_sink", target="multi_stack"), stream, hook(name, **args)], also=also)

    def beside_gdal(words, peer, **more):
        command = gdal(f"gdal raster {peer} -q {COG} -o out/dem.tif")
        return hooks("cells.tif", f"{words},output=out/dem.tif", peers={"GDAL": command}, **more)

    def on_cells(name, **args):
        return beside_globato("cells.tif", hook(name, output="out/dem.tif", stage="collection", **args))

    def read_by(tool, name):
        return scan(name, {tool: python(f"{tool}_scan", name, interpreter=TOOLS / "python")})

    shore = {"barrier": "shore.geojson", "res": "1s"}
    return {
        "scan-erdas": scan("cells.img", {"GDAL": gdal("gdalinfo -stats cells.img")}),
        "scan-ascii": scan("cells.asc", {"GDAL": gdal("gdalinfo -stats cells.asc")}),
        "scan-ply": scan("points.ply", {"PDAL": "pdal info --stats points.ply".split()}),
        "scan-e57": read_by("pye57", "points.e57"),
        "scan-parquet": read_by("pyarrow", "points.parquet"),
        "scan-gpkg": read_by("pyogrio", "soundings.gpkg"),
        "scan-gdb": read_by("pyogrio", "soundings.gdb"),
        "scan-chart": read_by("pyogrio", "chart.000"),
        "scan-fbt": read_by("globato", "swath.fbt"),
        "outliers": filtered(hook("outlierz")),
        "land-mask": filtered(hook("point_raster_mask", **shore), also=["shore.geojson"]),
        "water": filtered(hook("water_surface_filter", **shore), also=["shore.geojson"]),
        "reference": filtered(hook("rq", reference="reference.tif", builder="grid"), also=["reference.tif"]),
        "provenance": filtered(
            hook("provenance", res="1s", output="out/bits.tif"),
            after=[hook("stack_provenance", output="out/kept.vrt", vector_output="out/kept.gpkg")],
        ),
        "tiers": from_stack(
            "ms_binary_cudem",
            ["shore.geojson"],
            barrier="shore.geojson",
            inland_decay_dist=0,
            steps=1,
            resolutions="1s/3s",
            weights=[0.5],
            output="out/dem.tif",
        ),
        "raster-clip": beside_gdal(
            "raster_clip:barrier=zone.geojson", "clip -i cells.tif --like zone.geojson", also=["zone.geojson"]
        ),
        "limits": beside_gdal("raster_limits:max_z=750", "calc -i A=cells.tif --calc A>750?-9999:A"),
        "erosion": beside_gdal(
            "raster_morphology:kernel=5", "neighbors -i cells.tif --kernel equal --size 5 --method min"
        ),
        "sieve": beside_gdal("raster_sieve:size=10", "sieve -i cells.tif -s 10 -c"),
        "flats": on_cells("raster_flats"),
        "spikes": on_cells("raster_zscore"),
        "geoshade": on_cells("viz_geoshade", cmap="coastal_relief", z_min=500, z_max=900),
    }
