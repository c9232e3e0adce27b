"""Vector files that leave something unsaid, say it wrongly, or are still being written."""

import contextlib
import datetime
import json
import sqlite3
import subprocess
import zipfile

import geopandas
import numpy as np
import pandas
import pyarrow.parquet
import pyogrio
import pytest
import shapely
from vector_support import CRS, SOUTH, WEST, rows

STEPS = np.arange(100.0)
POINTS = shapely.points(WEST + 10 * STEPS, SOUTH + 10 * STEPS, STEPS)
# The zone holds points 70 to 80.
WANT = (11, 75)


@pytest.fixture
def database(tmp_path):
    """A connection to a GeoPackage of points on a diagonal. Its triggers are gone, since they need GDAL."""
    zone = shapely.box(WEST + 695, SOUTH + 695, WEST + 805, SOUTH + 805)
    geopandas.GeoSeries([zone], crs=CRS).to_file(tmp_path / "zone.geojson")
    sites = geopandas.GeoDataFrame({"v": STEPS, "depth": STEPS + 1000}, geometry=POINTS, crs=CRS)
    sites.to_file(tmp_path / "sites.gpkg")
    with contextlib.closing(sqlite3.connect(tmp_path / "sites.gpkg", isolation_level=None)) as connection:
        for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall():
            connection.execute(f"DROP TRIGGER {name}")
        yield connection


def measured(swathe, source, *words):
    [row] = rows(swathe("zonal", "zone.geojson", "--source", source, "--columns=v", "--stats=count,mean", *words))
    return int(row["v_count"]), float(row["v_mean"] or "nan")


def assert_refused(capfd, phrase, run):
    with pytest.raises(subprocess.CalledProcessError):
        run()
    assert phrase in capfd.readouterr().err


def write_parquet(path, shapes, **column):
    table = pyarrow.table({"v": STEPS[: len(shapes)], "geometry": shapely.to_wkb(shapes)})
    geo = {"version": "1.1.0", "primary_column": "geometry", "columns": {"geometry": {"encoding": "WKB", **column}}}
    pyarrow.parquet.write_table(table.replace_schema_metadata({"geo": json.dumps(geo)} if column else None), path)


def test_a_stale_count_of_zero_hides_no_feature(swathe, database):
    database.execute("UPDATE gpkg_ogr_contents SET feature_count = 0")
    assert measured(swathe, "sites.gpkg") == WANT


def test_a_key_that_is_not_the_rowid(swathe, database):
    database.executescript(
        """ALTER TABLE sites RENAME TO old;
        CREATE TABLE sites (fid MEDIUMINT PRIMARY KEY, geom POINT, v REAL);
        INSERT INTO sites SELECT fid, geom, v FROM old ORDER BY fid DESC;"""
    )
    assert measured(swathe, "sites.gpkg") == WANT


def test_an_optional_z_comes_before_an_attribute(swathe, tmp_path, database):
    database.execute("UPDATE gpkg_geometry_columns SET z = 2")
    flat = geopandas.GeoDataFrame({"depth": STEPS}, geometry=shapely.force_2d(POINTS), crs=CRS)
    pyarrow.parquet.write_table(pyarrow.table(pandas.DataFrame(flat.to_wkb())), tmp_path / "flat.parquet")
    for name in ("sites.gpkg", "flat.parquet"):
        swathe("convert", name, "-o", f"{name}.csv")
        assert list(pandas.read_csv(tmp_path / f"{name}.csv").z) == list(STEPS)


def test_changes_in_a_log_are_never_passed_over(swathe, tmp_path, database, capfd):
    database.executescript("PRAGMA journal_mode = WAL; UPDATE sites SET v = v + 1000")
    (tmp_path / "link.gpkg").symlink_to("sites.gpkg")
    with zipfile.ZipFile(tmp_path / "sites.zip", "w") as archive:
        for name in ("sites.gpkg", "sites.gpkg-wal"):
            archive.write(tmp_path / name, name)
    for name in ("sites.gpkg", "link.gpkg", "sites.zip"):
        assert_refused(capfd, "-wal", lambda name=name: measured(swathe, name))
    database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    assert measured(swathe, "link.gpkg") == (11, 1075)


def test_an_uncommitted_change_is_never_read(swathe, tmp_path, database, capfd):
    # A small cache makes SQLite write pages ahead of the commit.
    database.executescript(
        """PRAGMA journal_mode = PERSIST; PRAGMA cache_size = 1; BEGIN; UPDATE sites SET v = v + 1000;
        CREATE TABLE filler AS SELECT zeroblob(3000000);"""
    )
    assert_refused(capfd, "-journal", lambda: measured(swathe, "sites.gpkg"))
    database.execute("ROLLBACK")
    assert (tmp_path / "sites.gpkg-journal").exists() and measured(swathe, "sites.gpkg") == WANT


@pytest.mark.parametrize("column", [{}, {"bbox": shapely.total_bounds(POINTS).tolist()}])
def test_metres_in_parquet_with_no_crs_are_not_degrees(swathe, tmp_path, database, capfd, column):
    write_parquet(tmp_path / "sites.parquet", POINTS, **column)
    assert json.loads(swathe("info", "sites.parquet", "--json")).get("epsg") is None
    assert_refused(capfd, "it has no CRS", lambda: measured(swathe, "sites.parquet"))
    assert measured(swathe, "sites.parquet", f"--reader-args=src_srs={CRS}") == WANT


def test_spherical_edges_are_read_only_where_they_are_nearly_straight(swathe, tmp_path, database, capfd):
    # The zone is at 44.0 N. The northern edge starts and ends at 43 N, and its great circle reaches 44.8 N.
    wide = shapely.box(-143, 30, -103, 43)
    for name, shape in [("wide", wide), ("across", shapely.LineString([(179, 0), (-179, 0)]))]:
        write_parquet(tmp_path / f"{name}.parquet", [shape], edges="spherical")
        assert_refused(capfd, "great circles", lambda name=name: measured(swathe, f"{name}.parquet"))
    dense = shapely.segmentize(shapely.box(-124, 43, -122, 45), 0.1)
    write_parquet(tmp_path / "dense.parquet", [dense], edges="spherical")
    assert measured(swathe, "dense.parquet") == (1, 0)


@pytest.mark.parametrize("condition", ["day >= '2020-06-01'", "day IS NULL", "note IS NULL", "wet = TRUE"])
def test_a_shapefiles_dates_booleans_and_blanks_filter_as_a_geopackages(swathe, tmp_path, condition):
    columns = {
        "day": [datetime.date(2020, 1, 1), datetime.date(2020, 7, 1), None],
        "note": [None, "sand", "reef"],
        "wet": [True, False, False],
        "geometry": shapely.to_wkb(POINTS[1:4]),
    }
    for name in ("sites.shp", "sites.gpkg"):
        shapes = {"geometry_name": "geometry", "geometry_type": "Point Z", "crs": CRS}
        pyogrio.write_arrow(pyarrow.table(columns), tmp_path / name, **shapes)
        swathe("convert", name, "--where", condition, "--columns=z,day,note,wet", "-o", f"{name}.csv")
    got, want = (rows((tmp_path / f"sites.{ending}.csv").read_bytes()) for ending in ("shp", "gpkg"))
    assert got == want and len(got) == 1


def test_a_shapefiles_points_keep_their_rows_past_deleted_and_empty_ones(swathe, tmp_path):
    numbers = np.arange(20_000)
    points = np.where(numbers % 1000 == 7, None, shapely.points(WEST + numbers, SOUTH + numbers % 50, -numbers - 1))
    geopandas.GeoDataFrame({"row": numbers}, geometry=points, crs=CRS).to_file(tmp_path / "a.shp")
    table = bytearray((tmp_path / "a.dbf").read_bytes())
    start, length = np.frombuffer(table[8:12], "<u2").tolist()
    for row in (0, 8191, 8192, 15_000):
        table[start + row * length] = ord("*")
    (tmp_path / "a.dbf").write_bytes(table)
    swathe("convert", "a.shp", "-R", f"{WEST - 1}/{WEST + 17_000.5}/{SOUTH - 1}/{SOUTH + 99}", "-o", "a.parquet")
    got, want = pandas.read_parquet(tmp_path / "a.parquet"), geopandas.read_file(tmp_path / "a.shp").dropna()
    assert list(got["row"]) == list(want["row"][want["row"] <= 17_000]) and len(got) == 17_001 - 4 - 17
    assert (got["z"] == -got["row"] - 1).all()
