"""Globato's own recipes, unchanged and from start to finish, against stand-ins for their providers.

Every source samples one made-up coast, on its own datum and in its own format, and has a strip of it to itself.
"""

import gzip
import struct
from pathlib import Path

import fetchez
import geopandas
import globato
import h5py
import laspy
import netCDF4
import numpy as np
import providers as served
import pyproj
import pytest
import rasterio
import shapely
import survey_files
from conftest import BINARY
from stand_ins import FRONT_ENDS, heights, run
from test_hdf5_grids import SYSTEM, XML

PACKAGES = [Path(package.__file__).parent for package in (fetchez, globato)]
WEST, SOUTH, SIDE = -75.3, 39.1, 0.008
REGION = [WEST, WEST + SIDE, SOUTH, SOUTH + SIDE]
AROUND = [WEST - 0.05, WEST + 0.05, SOUTH - 0.05, SOUTH + 0.05]
SHORE = WEST + SIDE / 2
# Metres above the ellipsoid of WGS 84.
DATUMS = {"NAVD88": -32.0, "EGM2008": -33.0, "MSS": -31.0, "MSL": -31.25, "MLLW": -32.5}
NOS = "https://data.ngdc.noaa.gov/platforms/ocean/nos/coast/H12001-H14000/H12345/"


def height(lon, datum="NAVD88"):
    """The land is in the east."""
    return (np.asarray(lon) - SHORE) * 4000 + DATUMS["NAVD88"] - DATUMS[datum]


def strip(number, is_land=False):
    """The box of an eighth of the sea, or of the land."""
    west, east = (SHORE + SIDE / 16, WEST + SIDE) if is_land else (WEST, SHORE - SIDE / 16)
    return [west, east, SOUTH + number * SIDE / 8, SOUTH + (number + 1) * SIDE / 8]


def soundings(box, datum, count=400):
    lon, lat = (np.random.default_rng(axis).uniform(*box[axis : axis + 2], count) for axis in (0, 2))
    return lon, lat, height(lon, datum)


def cells(box, step, datum):
    lon, lat = (np.arange(low + step / 2, high, step) for low, high in (box[:2], box[2:]))
    # Equal neighbours would be taken for flattened water.
    tilted = height(lon, datum) + np.arange(len(lat))[:, None] % 2 / 1000
    return tilted.astype("f4"), rasterio.Affine(step, 0, box[0], 0, -step, box[3])


def geotiff(values, place, crs="EPSG:4326"):
    with rasterio.MemoryFile() as file:
        with file.open("GTiff", *values.shape[::-1], 1, crs, place, "float32", nodata=-9999) as raster:
            raster.write(values, 1)
        return file.read()


def level(metres):
    return geotiff(np.full((20, 20), metres, "f4"), rasterio.Affine(1, 0, -85, 0, -1, 50))


def netcdf(name, lon, lat, values):
    file = netCDF4.Dataset("grid.nc", "w", memory=0)
    for axis, coordinates in {"lon": lon, "lat": lat}.items():
        file.createDimension(axis, len(coordinates))
        file.createVariable(axis, "f8", [axis])[:] = coordinates
    file.createVariable(name, "f4", ["lat", "lon"], zlib=True)[:] = values
    return bytes(file.close())


def written(folder, name, write, *arguments, **options):
    write(folder / name, *arguments, **options)
    return (folder / name).read_bytes()


def add_datums(providers):
    # NAVD88's geoid is measured from the ellipsoid of NAD83, which PROJ puts about 1.3 m lower here.
    shifts = pyproj.transformer.TransformerGroup(4979, 4957, always_xy=True).transformers
    *_, rise = next(shift for shift in shifts if "(3)" in shift.description).transform(WEST, SOUTH, 0)
    for name, metres in {"us_nga_egm08_25": DATUMS["EGM2008"], "us_noaa_g1999u08": DATUMS["NAVD88"] + rise}.items():
        providers.file(f"https://cdn.proj.org/{name}.tif", level(metres))
    sea = netcdf("mss", np.arange(361), np.arange(-90, 91), np.full((181, 361), DATUMS["MSS"]))
    providers.file("https://api.figshare.com/v2/file/download/55747802", sea)
    surfaces = {
        f"{name}.gtx": struct.pack(">4d2i25f", 38, 284, 0.5, 0.5, 5, 5, *[DATUMS[datum] - DATUMS["MSL"]] * 25)
        for name, datum in {"mllw": "MLLW", "tss": "NAVD88"}.items()
    }
    providers.file("https://vdatum.noaa.gov/download/data/DEdelbay33_8301.zip", served.zipped(surfaces))


def add_global(providers):
    """The providers that cover the world."""
    land = served.box([SHORE, WEST + 1, SOUTH - 1, SOUTH + 1])
    served.add_overpass(providers, served.coastline(land))
    for metres, code in [(30, 10), (90, 30)]:
        root, name = (
            f"https://copernicus-dem-{metres}m.s3.amazonaws.com",
            f"Copernicus_DSM_COG_{code}_N39_00_W076_00_DEM",
        )
        values, place = cells(AROUND, metres / 108_000, "EGM2008")
        providers.file(f"{root}/tileList.txt", name.encode())
        providers.file(f"{root}/{name}/{name}.tif", tile := geotiff(values.clip(0), place))
    eurostat = "https://gisco-services.ec.europa.eu/dem/copernicus/outD/"
    providers.file(eurostat, b'<a href="10_DEM_y30x-80.zip">10_DEM_y30x-80.zip</a>')
    providers.file(f"{eurostat}10_DEM_y30x-80.zip", served.zipped({"10_DEM_y30x-80.tif": tile}))
    etopo = "https://www.ngdc.noaa.gov/mgg/global/relief/ETOPO2022/data/15s/15s_surface_elev_gtif"
    providers.file(f"{etopo}/ETOPO_2022_v1_15s_N45W090_surface.tif", geotiff(*cells(AROUND, 1 / 240, "EGM2008")))
    reference = geotiff(*cells(AROUND, 1 / 1200, "MSL"))
    providers.file("https://www.gmrt.org/services/GridServer", reference)
    gebco = "https://dap.ceda.ac.uk/thredds/wcs/bodc/gebco/global/gebco_2026/ice_surface_elevation/netcdf/GEBCO_2026.nc"
    providers.file(gebco, reference)


def add_soundings(providers, folder):
    served.add_margrav(providers, lambda lon, _: height(lon, "MSS"))
    lon, lat = (np.arange(*AROUND[axis : axis + 2], 1 / 400) for axis in (0, 2))
    served.add_sysu(providers, netcdf("z", lon, lat, np.tile(height(lon, "MSS"), (len(lat), 1))))
    rows = [
        f"a,b,{x},{y},{-z},2024-05-01T10:00:00Z,boat,us" for x, y, z in zip(*soundings(strip(0), "MSS"), strict=True)
    ]
    header = "UNIQUE_ID,FILE_UUID,LON,LAT,DEPTH,TIME,PLATFORM_NAME,PROVIDER"
    served.add_csb(providers, strip(0), {"boat.csv": "\n".join([header, *rows]).encode()})
    swath = written(folder, "a.fbt", survey_files.write_fbt, *soundings(strip(1), "MSL"))
    served.add_mbdb(providers, strip(1), {"KM1009/version1/generated/a.mb58.fbt": swath})
    channel = written(folder, "DE_01.ZIP", survey_files.write_ehydro, *soundings(strip(2), "MLLW"), crs="EPSG:2235")
    served.add_ehydro(providers, strip(2), {"DE_01.ZIP": channel})

    chart = "https://www.charts.noaa.gov/ENCs/US5DE01M.zip"
    providers.file(chart, written(folder, "US5DE01M.zip", survey_files.write_chart_zip, *soundings(strip(3), "MLLW")))
    ring = "<Polygon><LinearRing><posList>39 -76 39 -75 40 -75 40 -76 39 -76</posList></LinearRing></Polygon>"
    record = f"<has><title>US5DE01M</title>{ring}<distributionInfo><URL>{chart}</URL></distributionInfo></has>"
    providers.file("https://charts.noaa.gov/ENCs/ENCProdCat_19115.xml", f"<DS_Series>{record}</DS_Series>".encode())


def add_hydrography(providers, folder):
    survey = {"SURVEY_ID": "H12345", "SURVEY_YEAR": 2012, "BAGS_EXIST": "Y", "DOWNLOAD_URL": NOS[:-1] + ".html"}
    service = "https://services2.arcgis.com/C8EMgrsFcRFL6LrL/arcgis/rest/services/NOS_Hydro_Surveys/FeatureServer"
    served.add_layer(providers, f"{service}/0", [survey | {"shape": served.box(REGION)}])
    rows = [f"H12345,{y},{x},{-z},1,1" for x, y, z in zip(*soundings(strip(4), "MLLW"), strict=True)]
    text = "\n".join(["survey_id,lat,long,depth,quality_code,active", *rows])

    to_utm = pyproj.Transformer.from_crs(4326, 26918, always_xy=True)
    west, south = to_utm.transform(strip(5)[0], strip(5)[2])
    lon, _ = to_utm.transform(*np.meshgrid(west + 4 * np.arange(70), south + 4 * np.arange(26)), direction="INVERSE")
    crs = SYSTEM.format(pyproj.CRS(26918).to_wkt("WKT1_GDAL")) + SYSTEM.format(
        'VERT_CS["MLLW",VERT_DATUM["MLLW",2000]]'
    )
    xml = XML.format(step=[4, 4], corner=f"{west + 4 * 69},{south + 4 * 25}", crs=crs)
    with h5py.File(folder / "a.bag", "w") as file:
        file["BAG_root/elevation"], file["BAG_root/uncertainty"] = np.float32([height(lon, "MLLW"), lon * 0 + 0.2])
        file["BAG_root/metadata"] = np.frombuffer(xml.replace("500000,4000000", f"{west},{south}").encode(), "S1")
    files = {
        "GEODAS/H12345.xyz.gz": gzip.compress(text.encode()),
        "BAG/H12345_MB_4m_MLLW.bag": (folder / "a.bag").read_bytes(),
    }
    for path, content in files.items():
        place, name = path.split("/")
        providers.file(f"{NOS}{place}/", f'<a href="{name}">{name}</a>'.encode())
        providers.file(NOS + path, content)


def add_land(providers, folder):
    def product(dataset, path, number, seconds, content=None):
        box = strip(number, is_land=True)
        content = content or geotiff(*cells(box, seconds / 3600, "NAVD88"), "EPSG:4269+5703")
        return {"dataset": dataset, "path": path, "region": box, "content": content}

    image = written(
        folder, "ned19.img", survey_files.write_img, *cells(strip(3, True), 1 / 32400, "NAVD88"), "EPSG:4269"
    )
    products = [
        product("National Elevation Dataset (NED) 1 arc-second", "1/TIFF/current/n40w076/USGS_1_n40w076.tif", 0, 1),
        product(
            "National Elevation Dataset (NED) 1/3 arc-second", "13/TIFF/current/n40w076/USGS_13_n40w076.tif", 1, 1 / 3
        ),
        product("Digital Elevation Model (DEM) 1 meter", "1m/Projects/DE/TIFF/USGS_1M_18_x47y433_DE.tif", 2, 1 / 9),
        product(
            "National Elevation Dataset (NED) 1/9 arc-second",
            "19/IMG/ned19.zip",
            3,
            1 / 9,
            served.zipped({"ned19.img": image}),
        ),
    ]
    served.add_tnm(providers, products)
    las = laspy.create(point_format=6, file_version="1.4")
    las.header.scales, las.header.offsets = [1e-7, 1e-7, 0.001], [WEST, SOUTH, 0]
    las.header.add_crs(pyproj.CRS("EPSG:4269+5703"))
    las.x, las.y, las.z = soundings(strip(4, True), "NAVD88", 5000)
    las.classification[:] = 2
    tiles = {"a.laz": (strip(4, True), written(folder, "a.laz", lambda path: las.write(path)))}
    served.add_dav(providers, [{"id": 9000, "title": "2020 Lidar: Delaware", "year": 2020, "tiles": tiles}])


@pytest.fixture
def home(tmp_path):
    (tmp_path / "made").mkdir()
    with served.standing_in(tmp_path) as providers:
        add_datums(providers)
        add_global(providers)
        for add in (add_soundings, add_hydrography, add_land):
            add(providers, tmp_path / "made")
        yield tmp_path


def shipped(front_end, home, name, region):
    """Runs a recipe, and gives its DEM's errors on its own datum and the names of the modules that the stack kept."""
    configs = [word for folder in PACKAGES for word in ("--config", folder)]
    status, said = run(front_end, home, "run", name, "-R", "/".join(map(str, region)), "-D", "out", *configs)
    assert status == 0, said
    assert len(set(lines := said.splitlines())) == len(lines)
    (path,), (shade,) = (home / "out/delivery").glob("*.tif"), (home / "out/delivery/hs").glob("*.tif")
    with rasterio.open(path) as dem, rasterio.open(shade) as picture:
        west, south, east, north = dem.bounds
        assert [west, east, south, north] == pytest.approx(region, abs=dem.res[0]) and picture.shape == dem.shape
        lon = west + (np.arange(dem.width) + 0.5) * dem.res[0]
        datum = "NAVD88" if "NAVD88" in dem.crs.to_wkt() else "EGM2008"
        errors = dem.read(1, masked=True).filled(np.nan) - height(lon, datum)
    return errors, geopandas.read_file(next(home.glob("out/*_sm.gpkg")))


def stack_errors(home):
    with rasterio.open(next(home.glob("out/*_stack.tif"))) as stack:
        z, lon = stack.read([1, 6], masked=True)
    return (z - height(lon.filled(0))).compressed()


@FRONT_ENDS
def test_the_cudem_recipe(front_end, home):
    errors, kept = shipped(front_end, home, "cudem-standard", REGION)
    assert errors.shape == (259, 259) and np.abs(errors).mean() < 0.2
    assert np.percentile(np.abs(stack_errors(home)), 99) < 0.15
    modules = {"copernicus", "csb", "mbdb", "ehydro", "charts", "nos_hydro", "tnm", "dav"}
    assert set(kept.MODULE) >= modules and kept[kept.MODULE == "tnm"].SOURCE_COUNT.sum() == 4
    assert kept[kept.MODULE == "nos_hydro"].SOURCE_COUNT.sum() == 2
    assert shapely.box(WEST, SOUTH, WEST + SIDE, SOUTH + SIDE).intersects(kept.geometry).all()


@FRONT_ENDS
def test_the_quick_recipe(front_end, home):
    errors, kept = shipped(front_end, home, "quick-coastal", [WEST - 0.025, WEST + 0.025, SOUTH - 0.025, SOUTH + 0.025])
    assert errors.shape == (60, 60) and np.median(np.abs(errors)) < 1
    assert set(kept.MODULE) == {"copernicus", "etopo"}


def test_heights_on_the_mean_sea_surface_reach_a_geoid(home):
    (home / "a.xyz").write_text(f"{WEST} {SOUTH} -10\n")
    words = ["a.xyz", "--reader-args", "src_srs=EPSG:4326+global:mss", "--crs", "EPSG:4326+3855"]
    assert heights([BINARY], home, *words) == [-10 + DATUMS["MSS"] - DATUMS["EGM2008"]]
