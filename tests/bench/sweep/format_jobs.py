"""The sweep's jobs for the formats that are not LAS, CSV or GeoTIFF."""

from jobs import TOOLS, gdal, hooks, python, scan


def format_jobs():
    def read_by(tool, name, *words):
        return scan(name, {tool: python(f"{tool}_scan", name, *words, interpreter=TOOLS / "python")})

    def raster(name):
        return scan(name, {"GDAL": gdal(f"gdalinfo -stats {name}")})

    def beams(name, datasets):
        return scan(name, {"h5py": python("h5py_beams", name, *datasets.split())})

    return {
        "scan-erdas": raster("cells.img"),
        "scan-ascii": raster("cells.asc"),
        "scan-srtm": raster("N44W124.hgt"),
        # With `-stats` GDAL would save its answer in the VRT.
        "scan-vrt": scan("cells.vrt", {"GDAL": gdal("gdalinfo -mm cells.vrt")}, also=["cells.tif", "coarse.tif"]),
        "scan-bag": read_by("h5py", "cells.bag", "BAG_root/elevation", "BAG_root/uncertainty"),
        "grid-vr-bag": hooks(
            "nodes.bag", "grid:inc=20,output=out/dem.tif", peers={"h5py": python("h5py_nodes", "nodes.bag")}
        ),
        "scan-atl03": beams("atl03.h5", "heights/lon_ph heights/lat_ph heights/h_ph heights/signal_conf_ph"),
        "scan-atl24": beams("atl24.h5", "lon_ph lat_ph ortho_h class_ph confidence"),
        "scan-gzip": scan("soundings.xyz.gz", {"polars": python("polars_scan", "soundings.xyz.gz")}),
        "scan-ply": scan("points.ply", {"PDAL": "pdal info --stats points.ply".split()}),
        "scan-e57": read_by("pye57", "points.e57"),
        "scan-parquet": read_by("pyarrow", "points.parquet"),
        "scan-gpkg": read_by("pyogrio", "soundings.gpkg"),
        "scan-fgb": read_by("pyogrio", "soundings.fgb"),
        "scan-shapefile": read_by("pyogrio", "soundings.shz"),
        "scan-geojson": read_by("pyogrio", "soundings.geojson"),
        "scan-kml": read_by("pyogrio", "soundings.kml"),
        "scan-gdb": read_by("pyogrio", "soundings.gdb"),
        "scan-ehydro": read_by("pyogrio", "ehydro.gdb"),
        "scan-chart": read_by("pyogrio", "chart.000", "SOUNDG"),
        "scan-fbt": read_by("globato", "swath.fbt"),
    }
