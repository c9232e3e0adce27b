"""Jobs as a careful user of Python would write them: `peers.py FUNCTION [ARGUMENT...]`. Each imports its own tools."""

import json
import sys
from pathlib import Path


def chunks(reader):
    return reader.chunk_iterator(1_000_000)


def laspy_grid(source, crs=None):
    import laspy
    import numpy as np
    import rasterio

    layers = laspy.DecompressionSelection.base().decompress_z().decompress_classification().decompress_flags()
    with laspy.open(source, decompression_selection=layers) as reader:
        box, place = [*reader.header.mins[:2], *reader.header.maxs[:2]], lambda x, y: (x, y)
        if crs:
            import pyproj

            moved = pyproj.Transformer.from_crs(reader.header.parse_crs(), crs, always_xy=True)
            box, place = moved.transform_bounds(*box), moved.transform
        west, south, east, north = np.round(box) + [-1, -1, 1, 1]
        cols, rows = int(east - west), int(north - south)
        total, count = np.zeros((2, rows * cols))
        for points in chunks(reader):
            noise = np.isin(points.classification, [7, 18]) | np.asarray(points.withheld, bool)
            points = points[~noise] if noise.any() else points
            x, y = place(np.asarray(points.x), np.asarray(points.y))
            cell = (north - y).astype(int) * cols + (x - west).astype(int)
            first, end = cell.min(), cell.max() + 1
            total[first:end] += np.bincount(cell - first, np.asarray(points.z))
            count[first:end] += np.bincount(cell - first)
    mean = np.divide(total, count, out=np.full_like(total, -9999), where=count > 0).reshape(rows, cols)
    corner, layout = rasterio.Affine(1, 0, west, 0, -1, north), {"compress": "deflate", "num_threads": "all_cpus"}
    with rasterio.open("out/dem.tif", "w", "GTiff", cols, rows, 1, None, corner, "float32", **layout) as file:
        file.write(mean, 1)


def laspy_scan():
    import laspy
    import numpy as np

    with laspy.open("points.laz") as reader:
        for points in chunks(reader):
            for name in points.point_format.dimension_names:
                values = np.asarray(points[name])
                values.min(), values.max(), values.sum(dtype=float)


def laspy_stream():
    import laspy
    import numpy as np

    with laspy.open("points.laz", decompression_selection=laspy.DecompressionSelection.base().decompress_z()) as reader:
        for points in chunks(reader):
            np.asarray(points.x), np.asarray(points.y), np.asarray(points.z)


def rewrite(change):
    import laspy

    with laspy.open("points.laz") as reader, laspy.open("out/points.laz", "w", header=reader.header) as writer:
        for points in chunks(reader):
            writer.write_points(change(points))


def laspy_filter(rule):
    rewrite(lambda points: points[points.classification == 2] if rule == "ground" else points[::10].copy())


def laspy_ranges(edges):
    west, east = json.loads(edges)
    rewrite(lambda p: p[(p.x >= west) & (p.x <= east) & (p.z >= 1) & (p.intensity >= 100) & (p.classification != 1)])


def laspy_floor(rule):
    import numpy as np
    import rasterio

    with rasterio.open("floor.tif") as file:
        cells, place = file.read(1), ~file.transform

    def change(points):
        cols, rows = place * (np.asarray(points.x), np.asarray(points.y))
        above = np.asarray(points.z) - cells[rows.astype(int), cols.astype(int)]
        if rule == "near":
            return points[abs(above) <= 2]
        points.z = above
        return points

    rewrite(change)


def laspy_reproject():
    """It leaves the header's CRS as it was."""
    import laspy
    import pyproj

    with laspy.open("points.laz") as reader:
        moved = pyproj.Transformer.from_crs(reader.header.parse_crs(), "EPSG:32630", always_xy=True)

    def change(points):
        points.x, points.y = moved.transform(points.x.copy(), points.y.copy())
        return points

    rewrite(change)


def laspy_plots():
    import laspy
    import numpy as np
    from scipy.spatial import KDTree

    las, plots = laspy.read("points.laz"), np.loadtxt("plots.csv", delimiter=",", skiprows=1)
    xyz = las.xyz[~np.isin(las.classification, [7, 18])]
    tree = KDTree(xyz[:, :2], 64, compact_nodes=False, balanced_tree=False)
    heights = (xyz[found, 2] for found in tree.query_ball_point(plots, 11.3, workers=-1) if found)
    np.savetxt("out/plots.csv", [[len(z), z.mean(), np.percentile(z, 95)] for z in heights])


def polars_write(kind):
    import laspy
    import numpy as np
    import polars as pl

    las = laspy.read("points.laz")
    names = ["x", "y", "z", *list(las.point_format.dimension_names)[3:]]
    table = pl.DataFrame({name: np.ascontiguousarray(las[name]) for name in (names[:3] if kind == "csv" else names)})
    if kind == "csv":
        table.write_csv("out/points.csv", float_precision=2)
    else:
        table.write_parquet("out/points.parquet", compression="snappy")


def polars_grid():
    """It writes no file."""
    import polars as pl

    cell = pl.col("x", "y").floor().cast(pl.Int32)
    pl.scan_csv("points.csv").group_by(cell).agg(pl.col("z").mean()).collect(engine="streaming")


def h5py_scan(source, *names):
    import h5py

    for dataset in map(h5py.File(source).get, names):
        step = 10**6 if dataset.ndim == 1 else 256
        for start in range(0, len(dataset), step):
            values = dataset[start : start + step]
            values.min(), values.max(), values.sum()


def h5py_beams(source, *names):
    import h5py

    h5py_scan(source, *(f"{beam}/{name}" for beam in h5py.File(source) for name in names))


def h5py_nodes(source):
    """The mean of each coarse cell's nodes, for which it needs no positions. It writes no file."""
    import h5py
    import numpy as np

    root = h5py.File(source)["BAG_root"]
    cells = root["varres_metadata"][:].ravel()
    sums = np.add.reduceat(root["varres_refinements"][0]["depth"], cells["index"])
    return sums / (cells["dimensions_x"] * cells["dimensions_y"])


def polars_scan(source):
    import polars as pl

    table = pl.read_csv(source, separator=" ", has_header=False)
    table.min(), table.max()


def pye57_scan(source):
    import pye57

    for values in pye57.E57(source).read_scan_raw(0).values():
        values.min(), values.max()


def pyarrow_scan(source):
    from pyarrow import compute, parquet

    for column in parquet.read_table(source).columns:
        compute.min_max(column)


def pyogrio_scan(source, layer=None):
    """It leaves the points as well-known binary."""
    from pyogrio import raw

    raw.read_arrow(source, layer=layer)


def globato_scan(source):
    from globato.streams.readers.multibeam import MBSReader

    assert sum(len(chunk) for chunk in MBSReader(source).yield_chunks())


def xarray_series():
    """Loading the whole array first is several times as fast as letting xarray pick from the file."""
    import pandas as pd
    import xarray as xr

    sites, sst = pd.read_csv("sites.csv").to_xarray(), xr.open_dataset("series.nc").sst.load()
    picked = sst.sel(lon=sites.lon, lat=sites.lat, method="nearest").reset_coords(drop=True)
    picked.transpose("index", "time").to_dataframe().to_csv("out/series.csv")


def fetchez_stack(region):
    import fetchez
    import laspy
    from fetchez.registry import HookRegistry, ModuleRegistry, ReaderRegistry

    for registry in (ModuleRegistry, HookRegistry, ReaderRegistry):
        registry.load_all()
    with laspy.open("points.laz") as reader:
        crs = reader.header.parse_crs().to_2d().to_string()
    module = {"module": "local_fs", "args": {"path": [str(Path("points.laz").resolve())]}, "region_srs": crs}
    stream = fetchez.read(module, region=json.loads(region)).pipe("stream-init", classes=None)
    for _ in stream.pipe("points2pixels", x_inc=1, y_inc=1).pipe("multi_stack", output="out/stack.tif", res=1, crs=crs):
        pass


globals()[sys.argv[1]](*sys.argv[2:])
