"""Seeded layers, and the ways in which GDAL and GeoPandas store them."""

import csv
import io
import zipfile

import geopandas
import numpy as np
import pandas
import pyarrow.parquet
import shapely

WEST, SOUTH, SIDE, CRS = 500_000.0, 4_870_000.0, 2000.0, "EPSG:32610"


def stars(random, count, radius, corners=9):
    """Polygons that are not convex. Some have a hole, and some a second part."""
    centres = random.uniform(0, SIDE, (count, 1, 2)) + [WEST, SOUTH]
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    rays = np.column_stack([np.cos(angles), np.sin(angles)])
    shapes = shapely.polygons(centres + radius * random.uniform(0.4, 1, (count, corners, 1)) * rays)
    shapes[::3] = shapely.difference(
        shapes[::3], shapely.buffer(shapely.points(centres[::3, 0]), radius / 5, quad_segs=2)
    )
    beside = shapely.transform(shapes[::7], lambda vertices: vertices + [2.5 * radius, 0])
    shapes[::7] = shapely.union(shapes[::7], beside)
    return shapes


def layer(random, shapes):
    count = len(shapes)
    columns = {
        "name": [f"Réef '{number}'" for number in range(count)],
        "cover": np.where(random.random(count) < 0.1, np.nan, random.normal(50, 20, count).round(3)),
        "rank": random.integers(-3, 9, count),
    }
    return geopandas.GeoDataFrame(columns, geometry=shapes, crs=CRS)


def zipped(frame, path):
    folder = path.with_suffix("")
    frame.to_file(folder, driver="ESRI Shapefile")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for member in folder.iterdir():
            archive.write(member, f"delivery/{member.name}")


def geoarrow(frame, path):
    frame.to_parquet(
        path, geometry_encoding="geoarrow", write_covering_bbox=True, row_group_size=150, data_page_size=900
    )


def without_metadata(frame, path):
    table = pyarrow.Table.from_pandas(pandas.DataFrame(frame.to_crs(4326).to_wkb()))
    pyarrow.parquet.write_table(table, path, compression="gzip")


def sorted_with_boxes(frame, path):
    frame = frame.iloc[np.argsort(frame.hilbert_distance())].reset_index(drop=True)
    frame.to_parquet(path, write_covering_bbox=True, row_group_size=40, compression="zstd", data_page_version="2.0")


STORES = {
    "indexed.gpkg": lambda frame, path: frame.to_file(path),
    "plain.gpkg": lambda frame, path: frame.to_file(path, SPATIAL_INDEX="NO", promote_to_multi=True, VERSION="1.2"),
    "indexed.fgb": lambda frame, path: frame.to_file(path),
    "plain.fgb": lambda frame, path: frame.to_file(path, SPATIAL_INDEX="NO", promote_to_multi=False),
    "plain.parquet": lambda frame, path: frame.to_parquet(path),
    "boxes.parquet": sorted_with_boxes,
    "geoarrow.parquet": geoarrow,
    "bare.parquet": without_metadata,
    "delivery.zip": zipped,
    "plain.shp": lambda frame, path: frame.to_file(path),
    "plain.geojson": lambda frame, path: frame.to_file(path),
    "plain.kmz": lambda frame, path: frame.to_crs(4326).astype({"rank": "int32"}).to_file(path, driver="LIBKML"),
}


def rows(printed):
    return list(csv.DictReader(io.StringIO(printed.decode())))
