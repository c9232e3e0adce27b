"""Makes one of the sweep's inputs in the working directory: `inputs.py NAME SURVEY.laz small|large`."""

import gzip
import importlib
import itertools
import json
import math
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import h5py
import laspy
import netCDF4
import numpy as np
import rasterio
import rasterio.shutil

name, survey, size = sys.argv[1:]
POINTS, SIDE, ZONES, ZIPS = {"small": (0, 700, 20, 20), "large": (7e6, 6000, 3000, 3000)}[size]
SOUNDINGS = 4_000_000 if size == "large" else 100_000
CORNER = np.array([500_000, 5_000_000])
random = np.random.default_rng(7)


def points_laz(out):
    """Copies of the survey side by side. LAZ starts afresh at each chunk, so they are no easier to decode."""
    las = laspy.read(survey)
    side = max(1, math.ceil(math.sqrt(POINTS / len(las.points))))
    with laspy.open(out, "w", header=las.header, do_compress=True) as writer:
        for row, col in np.ndindex(side, side):
            copy = las.points.array.copy()
            copy["X"] += col * (np.ptp(las.X) + 1)
            copy["Y"] += row * (np.ptp(las.Y) + 1)
            writer.write_points(laspy.PackedPointRecord(copy, las.point_format))


def points_las(out):
    laspy.read("points.laz").write(out)


def us_nga_egm96_15_tif(out):
    shutil.copyfile(Path(__file__).resolve().parents[4] / "shared/terrain/grids" / name, out)


def points_csv(out):
    np.savetxt(out, laspy.read("points.laz").xyz, "%.2f", ",", header="x,y,z", comments="")


def floor_tif(out):
    """A level surface beneath the points, at their median height, in cells of 5 m."""
    las = laspy.read("points.laz")
    low, high = las.header.mins - 5, las.header.maxs + 5
    cols, rows = ((high - low)[:2] / 5 + 1).astype(int)
    place = rasterio.Affine(5, 0, low[0], 0, -5, high[1])
    with rasterio.open(out, "w", "COG", cols, rows, 1, las.header.parse_crs(), place, "float32") as file:
        file.write(np.full((rows, cols), np.median(las.z)), 1)


def plots_csv(out):
    with laspy.open("points.laz") as reader:
        places = random.uniform(reader.header.mins[:2], reader.header.maxs[:2], (ZONES, 2))
    np.savetxt(out, places, "%.2f", ",", header="easting,northing", comments="")


def points_copc_laz(out):
    subprocess.check_call(["pdal", "translate", "points.laz", out, "-w", "copc", "--writers.copc.forward=all"])


def ept(out):
    """Four levels of LAZ tiles, each with four times the points of the last."""
    las = laspy.read("points.laz")
    low = np.floor(las.header.mins)
    side = np.ceil(las.header.maxs - low).max() + 1
    depths = np.searchsorted([1, 5, 21], random.integers(85, size=len(las.points)), "right")
    keys = np.column_stack([depths, (las.xyz - low) / side * 2 ** depths[:, None]]).astype(int)
    counts = {}
    os.makedirs(f"{out}/ept-data")
    for key in np.unique(keys, axis=0):
        tile, node = las[(keys == key).all(axis=1)], "-".join(map(str, key))
        tile.write(f"{out}/ept-data/{node}.laz")
        counts[node] = len(tile.points)
    os.mkdir(f"{out}/ept-hierarchy")
    Path(out, "ept-hierarchy/0-0-0-0.json").write_text(json.dumps(counts))
    axes = zip("XYZ", las.header.scales, las.header.offsets, strict=True)
    schema = [{"name": axis, "type": "signed", "size": 4, "scale": scale, "offset": at} for axis, scale, at in axes]
    root = {"version": "1.0.0", "dataType": "laszip", "hierarchyType": "json", "span": 128, "points": len(las.points)}
    root |= {"bounds": [*low, *low + side], "boundsConforming": [*las.header.mins, *las.header.maxs]}
    root |= {"schema": schema, "srs": {"wkt": las.header.parse_crs().to_wkt()}}
    Path(out, "ept.json").write_text(json.dumps(root))


def points_h5(out):
    with h5py.File(out, "w") as file:
        for axis, values in zip("xyz", laspy.read("points.laz").xyz.T, strict=True):
            file.create_dataset(axis, data=values, chunks=(50_000,), compression=6, shuffle=True)


def site_geojson(out):
    with laspy.open("points.laz") as reader:
        low, high = reader.header.mins[:2], reader.header.maxs[:2]
    Path(out).write_text(json.dumps(outline((low + high) / 2, (high - low) / 2, 200)))


def cells_tif(out):
    """Rough hills in metre cells, with a tenth of them missing in patches."""
    along = np.arange(SIDE, dtype="f4")
    heights = np.cos(along / 170)[:, None] * np.sin(along / 230) * 150 + random.random((SIDE, SIDE), "f4") + 700
    heights[np.sin(along / 5)[:, None] * np.sin(along / 7) > 0.7] = -9999
    place = rasterio.Affine(1, 0, CORNER[0], 0, -1, CORNER[1] + SIDE)
    layout = {"compress": "deflate", "predictor": "yes", "nodata": -9999}
    with rasterio.open(out, "w", "COG", SIDE, SIDE, 1, "EPSG:32610", place, "float32", **layout) as file:
        file.write(heights.round(2), 1)


def coarse_tif(out):
    """The same hills, 3 m higher, in cells of 20 m that reach a tenth further on each side."""
    cells, rim = SIDE * 6 // 100, SIDE / 10
    along = (np.arange(cells, dtype="f4") + 0.5) * 20 - rim
    place = rasterio.Affine(20, 0, CORNER[0] - rim, 0, -20, CORNER[1] + SIDE + rim)
    with rasterio.open(out, "w", "COG", cells, cells, 1, "EPSG:32610", place, "float32") as file:
        file.write(np.cos(along / 170)[:, None] * np.sin(along / 230) * 150 + 703, 1)


def cells_nc(out):
    with rasterio.open("cells.tif") as cells, h5py.File(out, "w") as file:
        z = file.create_dataset("z", data=cells.read(1), chunks=(256, 256), compression=4, shuffle=True)
        z.attrs["_FillValue"] = np.float32(-9999)
        for axis, (dimension, values) in enumerate([("y", SIDE - 0.5 - np.arange(SIDE)), ("x", np.arange(SIDE) + 0.5)]):
            file[dimension] = values + CORNER[1 - axis]
            file[dimension].make_scale(dimension)
            z.dims[axis].attach_scale(file[dimension])


def series_nc(out):
    """Ten years of days on 120 by 120 cells, with a chunk for each day, as providers store them."""
    days, side = 3650 if size == "large" else 100, 120
    with netCDF4.Dataset(out, "w") as file:
        axes = [("time", np.arange(days), "days since 2010-01-01")]
        axes += [(name, np.arange(side) / 4, f"degrees_{way}") for name, way in [("lat", "north"), ("lon", "east")]]
        for name, values, unit in axes:
            file.createDimension(name, len(values))
            axis = file.createVariable(name, "f8", name)
            axis[:], axis.units = values, unit
        sst = file.createVariable("sst", "f4", ("time", "lat", "lon"), zlib=True, chunksizes=(1, side, side))
        for day in range(days):
            sst[day] = (26 + 2 * np.sin(day / 58) + random.random((side, side))).round(2)


def sites_csv(out):
    places = random.uniform(0, 29, (1000 if size == "large" else 20, 2))
    np.savetxt(out, places, "%.5f", ",", header="lon,lat", comments="")


def ramp_txt(out):
    Path(out).write_text("550 70 140 90\n700 220 210 150\n850 250 250 250\n")


def zones_geojson(out):
    reaches = 2 * (SIDE / 25) ** random.random(ZONES) ** 1.5
    zones = [outline(CORNER + random.uniform(r, SIDE - r, 2), [r, r], random.integers(10, 150)) for r in reaches]
    features = [{"type": "Feature", "properties": {}, "geometry": zone} for zone in zones]
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32610"}}
    Path(out).write_text(json.dumps({"type": "FeatureCollection", "crs": crs, "features": features}))


def zips(out):
    """Each holds 500 soundings, in about 14 kB of text."""
    os.mkdir(out)
    for index in range(ZIPS):
        lines = (f"{x - 124:.6f} {y + 44:.6f} {z * -90:.2f}\n" for x, y, z in random.random((500, 3)))
        with zipfile.ZipFile(f"{out}/{index:05}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(f"{index:05}.xyz", "".join(lines))


def cells_img(out):
    subprocess.check_call(["gdal_translate", "-q", "-of", "HFA", "cells.tif", out])


def cells_asc(out):
    subprocess.check_call(["gdal_translate", "-q", "-of", "AAIGrid", "-co", "DECIMAL_PRECISION=2", "cells.tif", out])


def cells_vrt(out):
    subprocess.check_call(["gdalbuildvrt", "-q", "-resolution", "highest", out, "coarse.tif", "cells.tif"])


def cells_bag(out, source="cells.tif"):
    rasterio.shutil.copy(f"vrt://{source}?bands=1,1", out, driver="BAG")


def nodes_bag(out):
    """Variable resolution: five by five nodes in each cell of coarse.tif."""
    cells_bag(out, "coarse.tif")
    with h5py.File(out, "a") as file:
        coarse = file["BAG_root/elevation"][:]
        first = np.arange(coarse.size, dtype="u4").reshape(coarse.shape) * 25
        fields = np.broadcast_arrays(first, *np.uint32([5, 5]), *np.float32([4, 4, 2, 2]))
        names = "index,dimensions_x,dimensions_y,resolution_x,resolution_y,sw_corner_x,sw_corner_y"
        file["BAG_root/varres_metadata"] = np.rec.fromarrays(fields, names=names)
        noise = random.random((2, coarse.size * 25), "f4").round(2)
        nodes = np.rec.fromarrays([coarse.repeat(25) + noise[0], noise[1]], names="depth,depth_uncrt")
        file.create_dataset("BAG_root/varres_refinements", data=nodes[None], compression=6)


def n44w124_hgt(out):
    random.integers(3000, size=(3601 if size == "large" else 1201) ** 2).astype(">i2").tofile(out)


def stack_tif(out, side=SIDE // 3):
    """A poor survey with gaps, and islands of a better one that is 3 m lower."""
    rows, cols = np.indices((side, side))
    better = np.sin(rows / 40) * np.sin(cols / 55) > 0.5
    z = np.cos(rows / 170) * np.sin(cols / 230) * 150 + random.random((side, side)) - 3 * better
    bands = np.broadcast_arrays(
        z, 1, np.where(better, 1, 0.25), 0.25, 0.5, (cols + 0.5) / 3600 - 70, 44 - (rows + 0.5) / 3600
    )
    place, layout = rasterio.Affine(1 / 3600, 0, -70, 0, -1 / 3600, 44), {"compress": "deflate", "tiled": True}
    with rasterio.open(out, "w", "GTiff", side, side, 7, "EPSG:4326", place, "float32", -9999, **layout) as file:
        file.write(np.where(np.sin(rows / 5) * np.sin(cols / 7) > 0.7, -9999, bands))
        file.update_tags(GLOBATO_DATATYPE="MULTI_STACK")


def patch_tif(out):
    """A smaller stack, since Globato takes minutes to blend the other."""
    stack_tif(out, SIDE // 10)


def tiles(out):
    """Small rasters that overlap, each with a zipped shapefile of its outline."""
    import geopandas
    import shapely

    os.mkdir(out)
    for index, (x, y) in enumerate(CORNER + random.uniform(0, 2000, (ZIPS // 10, 2))):
        place = rasterio.Affine(1, 0, x, 0, -1, y)
        rasterio.open(f"{out}/{index}.tif", "w", "GTiff", 256, 256, 1, "EPSG:32610", place, "uint8").close()
        shape = shapely.geometry.shape(outline([x, y], [128, 128], 500))
        geopandas.GeoDataFrame(geometry=[shape], crs=32610).to_file(f"{out}/{index}.shp.zip", "ESRI Shapefile")


def parcels(out):
    os.mkdir(out)
    subprocess.check_call(
        [sys.executable, Path(__file__).parents[1] / "overlay.py", "make", str(SOUNDINGS // 10)], cwd=out
    )


def points_ply(out):
    subprocess.check_call(["pdal", "translate", "points.laz", out, "--writers.ply.storage_mode=little endian"])


def points_e57(out):
    import pye57

    xyz = laspy.read("points.laz").xyz
    with pye57.E57(out, "w") as file:
        file.write_scan_raw({f"cartesian{axis}": own.copy() for axis, own in zip("XYZ", (xyz - xyz[0]).T, strict=True)})


def points_parquet(out):
    import pandas

    pandas.DataFrame(laspy.read("points.laz").xyz, columns=[*"xyz"]).to_parquet(out)


def soundings(count=SOUNDINGS):
    """Tracks from south to north over a quarter of a degree, whose land is in the east."""
    along = np.arange(count) / (count / 100)
    u, v = (along.astype(int) + random.random(count) / 2) / 100, along % 1
    return u / 4 - 70, v / 4 + 43, (u - 0.7) * 100 + random.normal(0, 0.2, count)


def soundings_xyz(out):
    np.savetxt(out, np.transpose(soundings()), "%.7f %.7f %.2f")


def soundings_xyz_gz(out):
    Path(out).write_bytes(gzip.compress(Path("soundings.xyz").read_bytes(), 6))


def soundings_tgz(out):
    with tarfile.open(out, "w:gz", compresslevel=6) as archive:
        archive.add("soundings.xyz", "out/soundings.xyz")


def soundings_gpkg(out, driver="GPKG", count=SOUNDINGS // 4):
    import geopandas

    geopandas.GeoDataFrame(geometry=geopandas.points_from_xy(*soundings(count), crs=4326)).to_file(out, driver)


def soundings_gdb(out):
    soundings_gpkg(out, "OpenFileGDB")


def soundings_fgb(out):
    soundings_gpkg(out, "FlatGeobuf")


def soundings_shz(out):
    soundings_gpkg(out, "ESRI Shapefile")


def soundings_geojson(out):
    soundings_gpkg(out, "GeoJSON", SOUNDINGS // 20)


def soundings_kml(out):
    soundings_gpkg(out, "KML", SOUNDINGS // 20)


def ehydro_gdb(out):
    x, y, z = soundings(SOUNDINGS // 4)
    survey_files().write_layers(out, {"SurveyPoint": survey_files().survey_points(x, y, z - 40, "EPSG:26919")})


def atl03_h5(out):
    x, y, z = soundings(SOUNDINGS // 2)
    photons = {
        "lon_ph": x,
        "lat_ph": y,
        "h_ph": z.astype("f4"),
        "signal_conf_ph": random.integers(5, size=(len(z), 5), dtype="i1"),
    }
    with h5py.File(out, "w") as file:
        for beam, name in itertools.product(["gt1l", "gt3r"], photons):
            chunks = (10_000, *photons[name].shape[1:])
            file.create_dataset(f"{beam}/heights/{name}", data=photons[name], chunks=chunks, compression=6)


def atl24_h5(out):
    survey_files().write_atl24(out, *soundings(), random.choice([40, 41], SOUNDINGS), random.random(SOUNDINGS))


def chart_000(out):
    survey_files().write_chart(out, *soundings(SOUNDINGS // 20))


def swath_fbt(out):
    across = np.linspace(-200, 200, 400)
    pings = (
        survey_files().ping(-70, 43 + at / 1e5, 100 + random.random(400), across) for at in range(SOUNDINGS // 400)
    )
    Path(out).write_bytes(b"".join(pings))


def survey_files():
    sys.path.append(str(Path(__file__).parents[2] / "oracles"))
    return importlib.import_module("survey_files")


def reference_tif(out):
    place = rasterio.Affine(1 / 400, 0, -70, 0, -1 / 400, 43.25)
    with rasterio.open(out, "w", "GTiff", 100, 100, 1, "EPSG:4326", place, "float32") as file:
        file.write(np.tile(np.arange(100) - 69.5, (100, 1)), 1)


def shore_geojson(out):
    feature = {"type": "Feature", "properties": {}, "geometry": outline([-69_800, 43_125], [120, 200], 2000)}
    feature["geometry"]["coordinates"] = (np.array(feature["geometry"]["coordinates"]) / 1000).tolist()
    Path(out).write_text(json.dumps({"type": "FeatureCollection", "features": [feature]}))


def zone_geojson(out):
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32610"}}
    feature = {"type": "Feature", "properties": {}, "geometry": outline(CORNER + SIDE / 2, [SIDE / 2] * 2, 2000)}
    Path(out).write_text(json.dumps({"type": "FeatureCollection", "crs": crs, "features": [feature]}))


def outline(centre, reach, vertices):
    angles = np.linspace(0, 2 * np.pi, vertices, endpoint=False)
    radii = 0.8 + 0.15 * np.sin(4 * angles) + 0.05 * random.random(vertices)
    ring = centre + (radii * [np.cos(angles), np.sin(angles)]).T * reach
    return {"type": "Polygon", "coordinates": [np.vstack([ring, ring[0]]).round(3).tolist()]}


globals()[name.lower().replace(".", "_")](f"part-{name}")
os.rename(f"part-{name}", name)
