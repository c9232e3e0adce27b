"""What the sweep times. Each job reads the working directory and writes into `out`."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

HERE = Path(__file__).parent
# The tests' environment, which has Fetchez, Globato, GeoPandas and pye57.
TOOLS = Path(os.environ["FETCHEZ_BIN"])
THREADS = "--config GDAL_NUM_THREADS ALL_CPUS --config GDAL_PAM_ENABLED NO"
COG = "--of COG --co COMPRESS=DEFLATE --co PREDICTOR=YES"
RASTER = {"type": "writers.gdal", "filename": "out/dem.tif", "resolution": 1, "output_type": "mean", "binmode": True}
RASTER |= {"data_type": "float32", "gdalopts": "COMPRESS=DEFLATE"}
LAZ = {"type": "writers.las", "filename": "out/points.laz", "forward": "all", "extra_dims": "all"}
GRID = "grid:inc=1,output=out/dem.tif"
GROUND = {"type": "filters.expression", "expression": "Classification == 2"}
# SMRF refuses a file in which only some points have return numbers.
RETURNS = [f"{name} = 1 WHERE {name} < 1" for name in ("ReturnNumber", "NumberOfReturns")]
UNLABEL = {"type": "filters.assign", "value": ["Classification = 1", *RETURNS]}
TOPS = [{"type": "filters.gridDecimation", "resolution": 1, "value": "UserData = 255", "where": "ReturnNumber < 2"}]
TOPS += [{"type": "filters.expression", "expression": "UserData == 255"}]
TIN = [{"type": "filters.delaunay"}, {"type": "filters.faceraster", "resolution": 1}]
TIN += [{"type": "writers.raster", "filename": "out/dem.tif", "data_type": "float32"}]
# Where `../shared/bench/terrain speed` installs R and lidR.
R = Path(os.environ.get("SWATHE_PEERS", Path.home() / ".cache/swathe-peers")) / "r"


@dataclass
class Job:
    inputs: list
    # The command's arguments or a shell script, and the same as JavaScript. None where the feature has no such form.
    words: list | str | None
    script: str | None
    # Each peer's command, or a function that gives it once the inputs are there.
    peers: dict
    in_browser: bool = True


def hooks(source, *chain, peers, region=None, also=()):
    words = ["run", source, *(["-R", region] if region else []), *(word for hook in chain for word in ["--hook", hook])]
    options = f'{{ files, region: "{region}" }}' if region else "{ files }"
    script = f'await swathe.read("{source}", {options})' + "".join(f'.pipe("{hook}")' for hook in chain) + ".run()"
    return Job([*([] if "://" in source else [source]), *also], words, script, peers)


def hook(name, **args):
    return {"name": name, "args": args}


def recipe(peer, inputs, modules, chain, **keys):
    """One recipe, which Fetchez or Globato runs too."""
    text = json.dumps({"project": {"name": "sweep"}, "modules": modules, "global_hooks": chain} | keys)
    name = f"recipe-{crc32(text.encode()):x}.yaml"
    Path(name).write_text(text)
    command = [TOOLS / "fetchez", "--quiet", "run", name]
    return Job(inputs, ["run", name], f"await swathe.run({text}, {{ files }})", {peer: command})


def scan(source, peers, also=()):
    script = f'await swathe.info("{source}", {{ files, scan: true }})'
    return Job([source, *also], ["info", source, "--scan"], script, peers)


def python(*words, interpreter=sys.executable):
    return [interpreter, HERE / "peers.py", *words]


def node(code):
    return ["node", "--input-type=module", "-e", code]


def pdal(*stages):
    def command():
        Path("pdal.json").write_text(json.dumps([stage() if callable(stage) else stage for stage in stages]))
        return ["pdal", "pipeline", "pdal.json"]

    return command


def gdal(words):
    return f"{words} {THREADS}".split()


def lidr(job, output):
    """lidR as a peer, if it is installed."""
    script = HERE / "../../../../shared/bench/peers/lidr.R"
    command = ["env", f"PROJ_DATA={R}/share/proj", R / "bin/Rscript", script, job, "points.laz", f"out/{output}"]
    return {"lidR": command} if R.exists() else {}


def site():
    ring = json.loads(Path("site.geojson").read_text())["coordinates"][0]
    return {"type": "filters.crop", "polygon": f"POLYGON(({','.join(f'{x} {y}' for x, y in ring)}))"}


def geoid(epsg):
    """PDAL's shift from the ellipsoid to EGM96."""
    own = subprocess.check_output(["projinfo", "-q", "-o", "PROJ", f"EPSG:{epsg}"], text=True).strip()
    grid = Path("us_nga_egm96_15.tif").resolve()
    return {"type": "filters.reprojection", "in_srs": f"{own} +vunits=m", "out_srs": f"{own} +geoidgrids={grid}"}


def jobs(bounds, epsg, server, is_large):
    """`bounds` and `epsg` are those of points.laz, and `server` serves the working directory."""
    west, east, south, north = whole = [round(edge) for edge in bounds[:4]]
    w, e, s, n = (3 * west + east) // 4, (west + 3 * east) // 4, (3 * south + north) // 4, (south + 3 * north) // 4
    tasks = f"Array({10**6 if is_large else 1000}).keys(), async (item) => item + 1"

    def quarter(source, kind="copc", **more):
        reader = {"type": f"readers.{kind}", "filename": source, "bounds": f"([{w},{e}],[{s},{n}])"}
        return hooks(source, GRID, region=f"{w}/{e}/{s}/{n}", peers={"PDAL": pdal(reader, RASTER)}, **more)

    def write(name, *before, peers, **more):
        return hooks("points.laz", *before, f"write:output=out/points.{name}", peers=peers, **more)

    def warp(kernel, res):
        """With `-et 0` the cells would be the same, and GDAL slower."""
        words = f"gdalwarp -q -multi -wo NUM_THREADS=ALL_CPUS -ovr NONE -t_srs EPSG:32611 -tr {res} {res} -r {kernel}"
        return hooks(
            "cells.tif",
            f"raster_warp:dst_crs=EPSG:32611,res={res},resampling={kernel},output=out/dem.tif",
            peers={"GDAL": gdal(f"{words} -of COG -co COMPRESS=DEFLATE -co PREDICTOR=YES cells.tif out/dem.tif")},
        )

    def mosaic():
        """GDAL has no such blend. Its nearest is to lay one raster over another, which leaves a step."""
        sources, hook = ["cells.tif", "coarse.tif"], "mosaic:inc=1,only_heights=true,output=out/dem.tif"
        script = f'await swathe.read({json.dumps(sources)}, {{ files }}).pipe("{hook}").run()'
        words = "gdalwarp -q -multi -wo NUM_THREADS=ALL_CPUS -ovr NONE -tr 1 1 -r cubic -of COG -co COMPRESS=DEFLATE"
        peer = gdal(f"{words} -co PREDICTOR=YES coarse.tif cells.tif out/dem.tif")
        return Job(sources, ["run", *sources, "--hook", hook], script, {"GDAL": peer})

    return {
        "grid": hooks("points.laz", GRID, peers={"laspy": python("laspy_grid", "points.laz")}),
        "grid-las": hooks("points.las", GRID, peers={"laspy": python("laspy_grid", "points.las")}),
        "grid-csv": hooks("points.csv", GRID, peers={"polars": python("polars_grid")}),
        "grid-copc": quarter("points.copc.laz"),
        "grid-http": quarter(f"{server}/points.copc.laz", also=["points.copc.laz"]),
        "grid-ept": quarter(f"{server}/ept/ept.json", "ept", also=["ept"]),
        "reproject": hooks(
            "points.laz", f"{GRID},crs=EPSG:32630", peers={"laspy": python("laspy_grid", "points.laz", "EPSG:32630")}
        ),
        # The heights are taken as ellipsoidal, so that any survey serves. Compare the time with that of `grid`.
        "geoid": Job(
            ["points.laz", "us_nga_egm96_15.tif"],
            f"run points.laz --grids . --reader-args vert_srs=EPSG:4979 --hook {GRID},crs={epsg}+5773".split(),
            f'await swathe.read("points.laz", {{ files, grids: "{server}", vert_srs: 4979 }})'
            f'.pipe("{GRID},crs={epsg}+5773").run()',
            {"PDAL": pdal("points.laz", lambda: geoid(epsg), RASTER)},
        ),
        "stack": hooks(
            "points.laz",
            "points2pixels:x_inc=1,y_inc=1,classes=all",
            "multi_stack:output=out/stack.tif",
            peers={"Fetchez": python("fetchez_stack", str(whole), interpreter=TOOLS / "python")},
        ),
        "scan": scan("points.laz", {"laspy": python("laspy_scan")}),
        "stream": Job(
            ["points.laz"],
            None,
            'for await (const chunk of swathe.read("points.laz", { files, columns: ["x", "y", "z"] }));',
            {"laspy": python("laspy_stream")},
        ),
        "preview": Job(
            ["points.laz"],
            None,
            'for await (const chunk of swathe.read("points.laz", { files, columns: ["x", "y", "z"], preview: 1e5 }));',
            {"laspy": python("laspy_stream")},
        ),
        "tasks": Job(
            ["points.laz"],
            f'for task in $(seq 0 $(($("$0" plan points.laz --hook {GRID} --sidecars cache -o out/plan.json) - 1))); do'
            ' "$0" run out/plan.json --task $task --sidecars cache || exit; done; "$0" merge out/plan.json',
            None,
            {"laspy": python("laspy_grid", "points.laz")},
        ),
        "filter": write("laz", "keep_class:classes=2", peers={"laspy": python("laspy_filter", "ground")}),
        "decimate": write("laz", "decimate:step=10", peers={"laspy": python("laspy_filter", "tenth")}),
        "ranges": write(
            "laz",
            f"spatial-crop:region={w}/{e}/{south}/{north}",
            "range-z:min_z=1",
            "filter_field:field=intensity,min_val=100",
            "drop-class:classes=1",
            peers={"laspy": python("laspy_ranges", str([w, e]))},
        ),
        "near-dem": write(
            "laz",
            "diffz:raster=floor.tif,min_diff=-2,max_diff=2",
            also=["floor.tif"],
            peers={"laspy": python("laspy_floor", "near")},
        ),
        "above-dem": write(
            "laz", "diff-z:raster=floor.tif", also=["floor.tif"], peers={"laspy": python("laspy_floor", "above")}
        ),
        "to-utm": write("laz", "stream-reproject:dst_srs=EPSG:32630", peers={"laspy": python("laspy_reproject")}),
        "thin": write(
            "laz",
            "block_thin:res=2,mode=first",
            peers={"PDAL": pdal("points.laz", {"type": "filters.voxeldownsize", "cell": 2, "mode": "first"}, LAZ)},
        ),
        "clip": write(
            "laz",
            "vector_crop:vector=site.geojson",
            also=["site.geojson"],
            peers={"PDAL": pdal("points.laz", site, LAZ)},
        ),
        "to-copc": write(
            "copc.laz", peers={"PDAL": pdal("points.laz", LAZ | {"type": "writers.copc", "filename": "out/a.copc.laz"})}
        ),
        "to-csv": write("xyz", peers={"polars": python("polars_write", "csv")}),
        "to-parquet": write("parquet", peers={"polars": python("polars_write", "parquet")}),
        "to-tiles": hooks(
            "points.laz",
            "write:tile=250,output=out/{x}_{y}.laz",
            peers={"PDAL": "pdal tile points.laz out/#.laz --length 250 --writers.las.forward=all".split()},
        ),
        # A LAZ's header has all that its sidecar needs, but text must be read.
        "index": Job(
            ["soundings.xyz"],
            "run soundings.xyz --hook stream-inf --sidecars beside".split(),
            'await swathe.read("soundings.xyz", { sidecars: "beside" }).pipe("stream-inf").run()',
            {"polars": python("polars_scan", "soundings.xyz")},
            in_browser=False,
        ),
        "check": hooks("points.laz", "check:output=out/report.json", peers={"laspy": python("laspy_scan")}),
        "noise": write("laz", "classify-noise:method=statistical,k=8,multiplier=3", peers=lidr("noise", "a.laz")),
        "ground": write(
            "laz",
            "classify-ground:reset=true",
            peers={"PDAL": pdal("points.laz", UNLABEL, {"type": "filters.smrf"}, LAZ)},
        ),
        "tin": hooks("points.laz", f"{GRID},mode=tin,classes=2", peers={"PDAL": pdal("points.laz", GROUND, *TIN)}),
        "idw": hooks(
            "points.laz",
            f"{GRID},mode=idw,classes=2,radius=3",
            peers={"PDAL": pdal("points.laz", GROUND, RASTER | {"output_type": "idw", "binmode": False, "radius": 3})},
        ),
        "dtm": hooks(
            "points.laz",
            "classify-ground:reset=true",
            "dtm:inc=1,output=out/dem.tif",
            peers={"PDAL": pdal("points.laz", UNLABEL, {"type": "filters.smrf"}, GROUND, *TIN)},
        ),
        "dsm": hooks("points.laz", "dsm:inc=1,output=out/dem.tif", peers={"PDAL": pdal("points.laz", *TOPS, *TIN)}),
        "normalize": write("laz", "normalize", peers=lidr("normalize", "a.laz")),
        "chm": hooks("points.laz", "chm:inc=0.5,output=out/chm.tif", peers=lidr("chm", "chm.tif")),
        "percentiles": hooks(
            "points.laz",
            "grid:inc=20,mode=p25/p50/p95,output=out/dem.tif",
            peers={
                "PDAL": "pdal translate points.laz out/dem.tif --nostream --writers.gdal.resolution=20 "
                "--writers.gdal.binmode=true --writers.gdal.output_type=p25,p50,p95".split()
            },
        ),
        "scan-hdf5": scan("points.h5", {"h5py": python("h5py_scan", "points.h5", *"xyz")}),
        "scan-netcdf": scan("cells.nc", {"h5py": python("h5py_scan", "cells.nc", "z")}),
        "scan-cog": scan("cells.tif", {"GDAL": gdal("gdalinfo -stats cells.tif")}),
        "regrid": hooks(
            "cells.tif",
            "grid:inc=4,output=out/dem.tif",
            peers={"GDAL": gdal("gdalwarp -q -multi -ovr NONE -tr 4 4 -r average -of COG cells.tif out/dem.tif")},
        ),
        "refine": hooks(
            "coarse.tif",
            "grid:inc=2,output=out/dem.tif",
            peers={
                "GDAL": gdal(
                    "gdalwarp -q -multi -wo NUM_THREADS=ALL_CPUS -tr 2 2 -r bilinear -of COG -co COMPRESS=DEFLATE "
                    "-co PREDICTOR=YES coarse.tif out/dem.tif"
                )
            },
        ),
        "warp-nearest": warp("near", 1),
        "warp-bilinear": warp("bilinear", 1),
        "warp-cubic": warp("cubic", 1),
        "warp-average": warp("average", 4),
        "mosaic": mosaic(),
        "fill": hooks(
            "cells.tif",
            "raster_fill:max_dist=20,output=out/dem.tif",
            peers={"GDAL": gdal(f"gdal raster fill-nodata -q --max-distance 20 {COG} cells.tif out/dem.tif")},
        ),
        "hillshade": hooks(
            "cells.tif",
            "hillshade:output=out/shade.tif",
            peers={"GDAL": gdal("gdaldem hillshade -q -of COG -co COMPRESS=DEFLATE cells.tif out/shade.tif")},
        ),
        "slope": hooks(
            "cells.tif",
            "slope:output=out/slope.tif",
            peers={"GDAL": gdal(f"gdal raster slope -q {COG} cells.tif out/slope.tif")},
        ),
        "aspect": hooks(
            "cells.tif",
            "aspect:output=out/aspect.tif",
            peers={"GDAL": gdal(f"gdal raster aspect -q {COG} cells.tif out/aspect.tif")},
        ),
        "relief": hooks(
            "cells.tif",
            "color_relief:colors=ramp.txt,shade=0,output=out/relief.tif",
            also=["ramp.txt"],
            peers={
                "GDAL": gdal(
                    "gdaldem color-relief -q -alpha -of COG -co COMPRESS=DEFLATE cells.tif ramp.txt out/relief.tif"
                )
            },
        ),
        "contours": hooks(
            "cells.tif",
            "contours:interval=25,crs=EPSG:32610,output=out/lines.geojson",
            peers={"GDAL": gdal("gdal_contour -q -a z -i 25 -lco COORDINATE_PRECISION=3 cells.tif out/lines.geojson")},
        ),
        "diff": hooks(
            "cells.tif",
            "diff:before=cells.tif,output=out/change.tif",
            peers={"GDAL": gdal(f"gdal raster calc -q -i A=cells.tif -i B=cells.tif --calc A-B {COG} -o out/d.tif")},
        ),
        "zonal": Job(
            ["cells.tif", "zones.geojson"],
            "zonal zones.geojson --source cells.tif -o out/zones.csv".split(),
            'const zones = JSON.parse(await text("zones.geojson"));'
            'await swathe.zonalStats.raster.batch(zones, { files, url: "cells.tif" })',
            {
                "GDAL": gdal(
                    "gdal raster zonal-stats -q cells.tif out/zones.csv --zones zones.geojson --pixels fractional "
                    "--strategy raster --stat count --stat mean --stat min --stat max"
                )
            },
        ),
        "time-series": Job(
            ["series.nc", "sites.csv"],
            "zonal sites.csv --source series.nc --bands all --long --stats mean -o out/series.csv".split(),
            'await swathe.read("series.nc", { files })'
            '.pipe("zonal:aois=sites.csv,bands=all,long=true,stats=mean,output=out/series.csv").run()',
            {"xarray": python("xarray_series")},
        ),
        "batch": Job(
            [],
            None,
            f"for await (const result of new swathe.BatchStream({tasks}));",
            {
                "p-map": node(
                    f'import {{ pMapIterable }} from "{(HERE / "../../../node_modules/p-map/index.js").resolve()}";'
                    f"for await (const result of pMapIterable({tasks}, {{ concurrency: 8 }}));"
                )
            },
        ),
    }
