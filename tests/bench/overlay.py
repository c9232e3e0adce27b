"""Statistics of a million polygons in 5,000 zones, beside GeoPandas and DuckDB.

    overlay.py SWATHE FOLDER [POLYGONS]

DuckDB runs if it can load its spatial extension. The peers measure planar areas, which is less work than true ones.
"""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

from timing import measure

ZONES, RUNS = 5000, 3
STATS = ["count", "mean", "min", "max"]
# Each feature's box is tested by the join, and only those that cross a zone's edge are cut.
QUERY = """COPY (
    SELECT zone, count(cover) AS count, sum(area * cover) / sum(area) AS mean, min(cover) AS min, max(cover) AS max
    FROM (
        SELECT zone, cover, CASE WHEN ST_ContainsProperly(z.geometry, f.geometry) THEN ST_Area(f.geometry)
            ELSE ST_Area(ST_Intersection(z.geometry, f.geometry)) END AS area
        FROM 'layer.parquet' f JOIN 'zones.parquet' z ON ST_Intersects(z.geometry, f.geometry)
    ) WHERE area > 0 GROUP BY zone ORDER BY zone
) TO 'DuckDB.csv'"""


def make(count):
    """Parcels of 12 corners about 100 m apart, in no order, and zones of 48 corners that cover about half of them."""
    import geopandas
    import numpy as np
    import shapely

    random, side = np.random.default_rng(1), 100 * int(count) ** 0.5

    def stars(count, radius, corners, least):
        angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)
        rays = (
            radius * random.uniform(least, 1, (count, corners, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])
        )
        return shapely.polygons(random.uniform(0, side, (count, 1, 2)) + [450_000, 4_800_000] + rays)

    cover = random.uniform(0, 100, int(count))
    layer = geopandas.GeoDataFrame({"cover": cover}, geometry=stars(int(count), 60, 12, 0.5), crs=32610)
    zones = geopandas.GeoDataFrame({"zone": range(ZONES)}, geometry=stars(ZONES, side / 150, 48, 0.8), crs=32610)
    layer.to_parquet("layer.parquet", row_group_size=122_880)
    layer.to_file("layer.gpkg")
    layer.to_file("layer.fgb")
    zones.to_parquet("zones.parquet")


def by_geopandas():
    """Faster than `overlay`, since it cuts only the features that cross a zone's edge."""
    import geopandas
    import pandas
    import shapely

    layer, zones = geopandas.read_parquet("layer.parquet"), geopandas.read_parquet("zones.parquet")
    zone, feature = layer.sindex.query(zones.geometry, predicate="intersects")
    outlines = zones.geometry.to_numpy()
    shapely.prepare(outlines)
    outlines, shapes = outlines[zone], layer.geometry.to_numpy()[feature]
    crosses = ~shapely.contains_properly(outlines, shapes)
    shapes[crosses] = shapely.intersection(outlines[crosses], shapes[crosses])
    pairs = pandas.DataFrame({"zone": zone, "cover": layer.cover.to_numpy()[feature], "area": shapely.area(shapes)})
    groups = pairs.assign(product=pairs.cover * pairs.area).query("area > 0").groupby("zone")
    mean = groups["product"].sum() / groups["area"].sum()
    groups.cover.agg(["count", "min", "max"]).assign(mean=mean).to_csv("GeoPandas.csv")


def with_spatial():
    import duckdb

    package = importlib.util.find_spec("duckdb_extension_spatial")
    extension = next(Path(package.origin).parent.rglob("spatial.duckdb_extension")) if package else "spatial"
    return duckdb.connect().execute(f"LOAD '{extension}'")


def by_duckdb():
    with_spatial().execute(QUERY)


def compare(*peers):
    import numpy as np
    import pandas

    ours = pandas.read_csv("swathe.csv").query("cover_count > 0")[[f"cover_{name}" for name in STATS]]
    for peer in peers:
        theirs = pandas.read_csv(f"{peer}.csv")[STATS]
        # Swathe takes an overlap of a few square millimetres for a touch, so a few counts are one less.
        for name in STATS:
            np.testing.assert_allclose(ours[f"cover_{name}"], theirs[name], 1e-5, int(name == "count"), err_msg=peer)


def main(swathe, folder, count="1000000"):
    swathe, folder = Path(swathe).resolve(), Path(folder) / count
    # Every step is a process of its own, since a child starts with its parent's peak memory.
    step = [sys.executable, Path(__file__).resolve()]
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    if not Path("zones.parquet").exists():
        subprocess.check_call([*step, "make", count])
    peers = {"GeoPandas": [*step, "by_geopandas"]}
    if subprocess.call([*step, "with_spatial"], stderr=subprocess.DEVNULL) == 0:
        peers["DuckDB"] = [*step, "by_duckdb"]
    else:
        print("DuckDB or its spatial extension is not installed")
    words = ["--columns", "cover", "--stats", ",".join(STATS), "-o", "swathe.csv", "--overwrite", "--quiet"]
    ours = {
        f"Swathe, {ending}": [swathe, "zonal", "zones.parquet", "--source", f"layer.{ending}", *words]
        for ending in ("parquet", "gpkg", "fgb")
    }
    for name, command in (peers | ours).items():
        seconds, processor, memory = min(measure(command) for _ in range(int(os.environ.get("RUNS", RUNS))))
        print(f"{name:16} {seconds:6.2f} s {processor:6.2f} s of processor {memory:6.0f} MiB", flush=True)
        if name in ours:
            subprocess.check_call([*step, "compare", *peers])


if __name__ == "__main__":
    steps = {own.__name__: own for own in (make, by_geopandas, with_spatial, by_duckdb, compare)}
    steps[sys.argv[1]](*sys.argv[2:]) if sys.argv[1] in steps else main(*sys.argv[1:])
