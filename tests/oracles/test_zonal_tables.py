"""Time series, folders, tiles, weights and class shares, beside cftime and NumPy."""

import csv
import io
import json

import cftime
import netCDF4
import numpy as np
import pytest
import rasterio
from test_more_formats import NORTH, WEST, refusal, tiff


def rows(text):
    return list(csv.DictReader(io.StringIO(text.decode())))


def boxes(path, *corners, crs="EPSG:32610", properties=None):
    def feature(place, w, s, e, n):
        polygon = {"type": "Polygon", "coordinates": [[[w, s], [e, s], [e, n], [w, n], [w, s]]]}
        return {"type": "Feature", "geometry": polygon, "properties": properties[place] if properties else {}}

    features = {"type": "FeatureCollection", "features": [feature(place, *own) for place, own in enumerate(corners)]}
    path.write_text(json.dumps(features | ({"crs": {"type": "name", "properties": {"name": crs}}} if crs else {})))


def series(path, times, units, calendar="standard", side=4, form="NETCDF4", **storage):
    values = np.random.default_rng(len(times)).uniform(20, 30, (len(times), side, side)).astype("f4")
    with netCDF4.Dataset(path, "w", format=form) as file:
        axes = {"time": (times, units), "lat": (np.arange(side) + 0.5, "degrees_north")}
        for name, (steps, unit) in (axes | {"lon": (np.arange(side) + 0.5, "degrees_east")}).items():
            file.createDimension(name, None if name == "time" else side)
            axis = file.createVariable(name, "f8", name)
            axis[:], axis.units = steps, unit
        file["time"].calendar = calendar
        file.createVariable("sst", "f4", ("time", "lat", "lon"), **storage)[:] = values
    return values


@pytest.mark.parametrize("calendar", ["standard", "proleptic_gregorian", "julian", "noleap", "all_leap", "360_day"])
@pytest.mark.parametrize(
    "units", ["days since 1500-3-1", "hours since 1900-01-01 06:30:00 -06:00", "seconds since 1981-01-01T00:00:00Z"]
)
def test_every_calendar(swathe, tmp_path, calendar, units):
    times = np.sort(np.random.default_rng(1).integers(-400_000, 700_000, 60)) * (0.25 if "days" in units else 7)
    series(tmp_path / "a.nc", times, units, calendar)
    want = [date.isoformat() + "Z" for date in cftime.num2date(times, units, calendar)]
    assert json.loads(swathe("info", "a.nc", "--json"))["times"] == want


@pytest.mark.parametrize(
    "storage", [{"form": "NETCDF3_CLASSIC"}, {"zlib": True}, {"zlib": True, "chunksizes": (50, 3, 3)}], ids=str
)
def test_a_long_table_of_two_years(swathe, tmp_path, storage):
    (tmp_path / "years").mkdir()
    years = {
        year: series(tmp_path / f"years/{year}.nc", np.arange(days), f"days since {year}-01-01", **storage)
        for year, days in [(2019, 150), (2020, 151)]
    }
    properties = [{"reef": "=Lagoa, north", "time": 5}, {"reef": "Ilha"}]
    boxes(tmp_path / "z.geojson", (0, 0, 2, 1), (1, 2, 4, 4), crs=None, properties=properties)
    words = ["zonal", "z.geojson", "--source", "years", "--stats", "mean,max", "--bands"]
    table = rows(swathe(*words, "all", "--long", "--keep", "all"))
    assert list(table[0]) == ["label", "reef", "time_aoi", "source", "band", "time", "mean", "max"]
    want = [
        (
            reef,
            f"years/{year}.nc",
            str(day + 1),
            f"{np.datetime64(f'{year}-01-01') + np.timedelta64(day, 'D')}T00:00:00Z",
            values[day][cells],
        )
        for reef, cells in [("'=Lagoa, north", np.s_[:1, :2]), ("Ilha", np.s_[2:, 1:])]
        for year, values in years.items()
        for day in range(len(values))
    ]
    assert [(row["reef"], row["source"], row["band"], row["time"]) for row in table] == [own[:4] for own in want]
    assert [float(row["mean"]) for row in table] == pytest.approx([own[4].mean(dtype="f8") for own in want], 1e-12)

    wide = rows(swathe(*words, "all"))
    assert [row["band_151_max"] for row in wide[:2]] == ["", table[300]["max"]]
    assert [row["band"] for row in rows(swathe(*words, "149-150,3", "--long"))[:4]] == ["149", "150", "3", "149"]

    swathe(*words, "all", "--long", "--keep", "all", "-o", "planned.csv", "--plan", "plan.json", "--pairs", "1")
    for task in range(4):
        swathe("run", "plan.json", "--task", task)
    swathe("merge", "plan.json")
    assert rows((tmp_path / "planned.csv").read_bytes()) == table


def test_a_time_series_in_node(node, tmp_path):
    values = series(tmp_path / "a.nc", [0, 31], "days since 2020-01-01")
    boxes(tmp_path / "z.geojson", (0, 0, 1, 1), crs=None, properties=[{"reef": "Lagoa"}])
    node("""
        const options = { url: "a.nc", bands: "all", stats: ["max"], keep: ["reef"] };
        const done = await swathe.zonalStats.raster.batch("z.geojson", options);
        (await import("node:fs")).writeFileSync("o.json", JSON.stringify(done.results()[0].toLongRecords()));
    """)
    got = [(row["reef"], row["time"][:10], row["value"]) for row in json.loads((tmp_path / "o.json").read_text())]
    assert got == [("Lagoa", "2020-01-01", values[0, 0, 0]), ("Lagoa", "2020-02-01", values[1, 0, 0])]


def test_adjoining_tiles_are_one_raster(swathe, tmp_path):
    values = np.random.default_rng(2).integers(0, 9, (40, 40)).astype("i2")
    tiff(tmp_path / "whole.tif", values, nodata=0)
    for row, column in [(19, 19), (0, 0), (0, 19), (19, 0)]:
        own = values[row : row + 21, column : column + 21]
        tiff(tmp_path / f"t{row}_{column}.tif", own, WEST + 2 * column, NORTH - 2 * row, nodata=0)
    boxes(tmp_path / "z.geojson", (WEST + 11, NORTH - 71, WEST + 63, NORTH - 5))
    words = ["zonal", "z.geojson", "--stats", "count,mean,median,nodata,shares", "--source"]
    [whole], [tiled] = rows(swathe(*words, "whole.tif")), rows(swathe(*words, "t*.tif", "--tiles"))
    assert tiled == whole | {"source": "4 tiles"}
    assert len(rows(swathe(*words, "t*.tif"))) == 4
    assert "lies on another tile" in refusal(tmp_path, *words, "*.tif", "--tiles")
    tiff(tmp_path / "t9.tif", values, WEST + 81, nodata=0)
    assert "t9.tif: its cells do not line up" in refusal(tmp_path, *words, "t*.tif", "--tiles")


def test_each_tile_keeps_its_own_meaning(swathe, tmp_path):
    tiff(tmp_path / "a.tif", np.array([[0, 6]], "u1"), nodata=0)
    tiff(tmp_path / "b.tif", np.array([[0, 255]], "u1"), WEST + 4, nodata=255)
    boxes(tmp_path / "z.geojson", (WEST, NORTH - 2, WEST + 8, NORTH))
    words = ["zonal", "z.geojson", "--stats", "count,mean", "--tiles", "--source", "a.tif", "b.tif"]
    [row] = rows(swathe(*words))
    assert (row["band_1_count"], row["band_1_mean"]) == ("2", "3")
    assert "reader arguments differ" in refusal(tmp_path, *words, "--reader-args-for", "b.tif", "z_scale=2")
    for name, unit in [("a.tif", "m"), ("b.tif", "ft")]:
        with rasterio.open(tmp_path / name, "r+") as file:
            file.units = [unit]
    assert "its values are in foot" in refusal(tmp_path, *words)


@pytest.mark.parametrize(("west", "other"), [(0, -180), (-180, 0)])
def test_weights_whose_longitudes_start_elsewhere(swathe, tmp_path, west, other):
    tiff(tmp_path / "a.tif", np.ones((1, 36), "f4"), west, 10, 10, "EPSG:4326")
    tiff(tmp_path / "w.tif", np.arange(other, other + 360, 10, "f4")[None] % 360, other, 10, 10, "EPSG:4326")
    boxes(tmp_path / "z.geojson", (-20, 0, 20, 10), crs=None)
    [row] = rows(swathe("zonal", "z.geojson", "--source", "a.tif", "--weights", "w.tif", "--stats", "count"))
    assert float(row["band_1_count"]) == pytest.approx(340 + 350 + 0 + 10)


def test_an_epoch_with_no_clock_gives_no_dates(swathe, tmp_path):
    series(tmp_path / "a.nc", [0], "days since 2020-01-01 120000")
    assert not json.loads(swathe("info", "a.nc", "--json")).get("times")


def test_weights_and_class_shares(swathe, tmp_path):
    random = np.random.default_rng(3)
    classes, people = random.integers(0, 4, (12, 12)).astype("u1"), random.uniform(0, 50, (5, 4)).astype("f4")
    people[1, 1] = -1
    tiff(tmp_path / "a.tif", classes, nodata=0)
    tiff(tmp_path / "w.tif", people, WEST + 6, NORTH + 6, 6, nodata=-1)
    boxes(tmp_path / "z.geojson", (WEST + 1, NORTH - 24, WEST + 24, NORTH))
    words = ["zonal", "z.geojson", "--source", "a.tif", "--stats", "count,mean,share_2,share_7,shares"]
    cover = (classes > 0) * np.where(np.arange(12) == 0, 0.5, 1)
    spread = np.pad(people.clip(0).repeat(3, 0).repeat(3, 1)[3:, :9], [(0, 0), (3, 0)])
    for more, weights in [([], cover), (["--weights", "w.tif"], cover * spread)]:
        [row] = rows(swathe(*words, *more))
        shares = {str(own): weights[classes == own].sum() / weights.sum() for own in (1, 2, 3)}
        got = [float(row[f"band_1_{name}"]) for name in ("count", "mean", "share_2", "share_7")]
        assert got == pytest.approx([weights.sum(), np.average(classes, weights=weights), shares["2"], 0], 1e-12)
        assert json.loads(row["band_1_shares"]) == pytest.approx(shares, 1e-12)
    tiff(tmp_path / "w.tif", people, WEST + 6, NORTH + 6, 6)
    assert "none may be negative" in refusal(tmp_path, *words, "--weights", "w.tif")


def test_zones_on_a_site_grid(swathe, tmp_path):
    tiff(tmp_path / "a.tif", np.arange(200 * 200, dtype="f4").reshape(200, 200), 0, 400, crs=None)
    boxes(tmp_path / "z.geojson", (2, 0, 6, 2), crs=None)
    [row] = rows(swathe("zonal", "z.geojson", "--source", "a.tif", "--stats", "mean,aoi_area"))
    assert [float(row["band_1_mean"]), float(row["band_1_aoi_area"])] == pytest.approx([39801.5, 8])
    (tmp_path / "sites.csv").write_text("x,y\n200,200\n")
    [row] = rows(swathe("zonal", "sites.csv", "--radius", "20", "--source", "a.tif", "--stats", "count"))
    assert float(row["band_1_count"]) == pytest.approx(np.pi * 100, 1e-2)
    boxes(tmp_path / "z.geojson", (-123, 44, -122, 45), crs=None)
    assert "no CRS" in refusal(tmp_path, "zonal", "z.geojson", "--source", "a.tif")
