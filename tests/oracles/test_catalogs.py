"""The modules over THREDDS, WFS, WCS, CMR and web folders, against stand-ins on loopback and against real Fetchez."""

import io
import json
import re
import socket
import zipfile
from urllib.parse import parse_qs, urlsplit

import catalog_stand_ins as stand_in
import numpy as np
import pytest
from catalog_stand_ins import providing
from conftest import BINARY
from stand_ins import FRONT_ENDS, run


def swathe(home, *words, front_end=(BINARY,)):
    return run(front_end, home, *map(str, words))


def write_recipe(home, module, region, args, hooks=()):
    recipe = {"modules": [{"module": module, "args": args, "hooks": list(hooks)}]}
    (home / "recipe.yaml").write_text(json.dumps(recipe | ({"region": region} if region else {})))


def search(home, module, region=None, **args):
    """The entries, and the warnings as one text."""
    write_recipe(home, module, region, args)
    status, said = swathe(home, "run", "recipe.yaml", "--discover-only", "--json")
    assert status == 0, said
    summary = json.JSONDecoder().raw_decode(said)[0]
    return summary["entries"], "\n".join(summary["warnings"])


def refusal(home, module, region=None, **args):
    write_recipe(home, module, region, args)
    status, said = swathe(home, "run", "recipe.yaml", "--discover-only")
    assert status != 0, said
    return said


def urls(home, module, region=None, **args):
    return sorted(entry["url"] for entry in search(home, module, region, **args)[0])


def names(home, module, region=None, **args):
    return sorted(urlsplit(url).path.rsplit("/", 1)[1] for url in urls(home, module, region, **args))


def fetch(home, module, region, **args):
    write_recipe(home, module, region, args)
    status, said = swathe(home, "run", "recipe.yaml", "--refresh")
    assert status == 0, said


def points(home, module, region, *hooks, **args):
    write_recipe(home, module, region, args, [*hooks, {"name": "xyz_write", "args": {"output": "points.xyz"}}])
    status, said = swathe(home, "run", "recipe.yaml", "--overwrite")
    assert status == 0, said
    return np.loadtxt(home / "points.xyz", usecols=(0, 1, 2), ndmin=2)


@pytest.fixture
def fetchez(tmp_path, monkeypatch):
    """The URLs that one of real Fetchez's modules finds. Only modules that ask nothing, or ask loopback, are used."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "*")
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *rest: resolve(host, *rest) if host == "127.0.0.1" else [])
    from fetchez.registry import ModuleRegistry
    from fetchez.spatial import Region

    ModuleRegistry.load_builtins()

    def found(module, region=None, **args):
        place = {"src_region": Region(*region, srs="EPSG:4326")} if region else {}
        instance = ModuleRegistry.get_class(module)(**place, use_cache=False, **args)
        instance.run()
        return sorted(entry["url"] for entry in instance.results)

    return found


THREDDS = {
    "/thredds/catalog/dem/catalog.xml": stand_in.catalog(
        "dem",
        {"west.nc": (10, 11, 50, 51), "east.nc": (20, 21, 50, 51), "nowhere.nc": None, "notes.txt": None},
        ["deep/catalog.xml", "https://elsewhere.invalid/catalog.xml"],
    ),
    "/thredds/catalog/dem/deep/catalog.xml": stand_in.catalog(
        "dem/deep", {"pacific.nc": (185, 190, 0, 5), "inner.nc": (10, 12, 50, 52)}, ["../catalog.xml", "er/catalog.xml"]
    ),
    "/thredds/catalog/dem/deep/er/catalog.xml": stand_in.catalog("dem/deep/er", {"last.nc": (10, 11, 50, 51)}),
    "/thredds/iso/dem/nowhere.nc": stand_in.iso_record(30, 31, 0, 1),
    "/thredds/wcs/*": stand_in.coverage_service("Band1"),
    "/thredds/ncss/*": "CDF",
    "/opendap/catalog.xml": stand_in.hyrax_catalog("epic 1.h5"),
}
NEAR = [10.25, 10.75, 50.25, 50.75]


@pytest.mark.parametrize(
    ("region", "args"),
    [
        (None, {}),
        (NEAR, {}),
        (NEAR, {"spatial": "strict"}),
        (NEAR, {"spatial": "none", "pattern": "*st.nc,inn"}),
        (NEAR, {"recursive": False}),
        (None, {"max_depth": 1, "dataset": "DEEP/"}),
        (None, {"limit": 2}),
    ],
)
def test_thredds_finds_what_fetchez_does(tmp_path, fetchez, region, args):
    with providing(tmp_path, THREDDS) as server:
        args = {"url": f"{server.url}/thredds/catalog/dem/catalog.html", **args}
        assert urls(tmp_path, "thredds", region, **args) == fetchez("thredds", region, **args) != []


def test_thredds_tells_of_what_it_left_out(tmp_path):
    with providing(tmp_path, THREDDS) as server:
        url = f"{server.url}/thredds/catalog/dem/catalog.xml"
        entries, warned = search(tmp_path, "thredds", url=url, max_depth=1)
        assert entries[0]["remote_size"] == 58_240_000
        assert "1 link deeper than `max_depth`" in warned
        assert "1 link to other servers" in warned
        assert "there are more files" in search(tmp_path, "thredds", url=url, limit=6)[1]
        assert "there are more files" not in search(tmp_path, "thredds", url=url, limit=7)[1]
        assert "more than 2 pages" in refusal(tmp_path, "thredds", url=url, max_catalogs=2)
        assert "not a THREDDS catalogue" in refusal(
            tmp_path, "thredds", url=f"{server.url}/thredds/wcs/a.xml?request=GetCapabilities"
        )
        assert names(tmp_path, "thredds", [-174, -173, 1, 2], url=url, spatial="strict") == ["pacific.nc"]
        assert names(tmp_path, "thredds", [30, 31, 0, 1], url=url, spatial="strict", iso_fallback=True) == [
            "nowhere.nc"
        ]
        assert urls(tmp_path, "thredds", url=f"{server.url}/opendap/") == [
            f"{server.url}/opendap/hyrax/L1B/epic%201.h5"
        ]


def test_thredds_cuts_datasets(tmp_path):
    with providing(tmp_path, THREDDS) as server:
        args = {"url": f"{server.url}/thredds/catalog/dem/catalog.xml", "pattern": "west.nc"}
        x, y, z = points(tmp_path, "thredds", NEAR, service="WCS", **args).T
        assert len(z) == 4
        assert z == pytest.approx(stand_in.plane(x, y))
        edges = {name: [str(edge)] for name, edge in zip(["west", "east", "south", "north"], NEAR, strict=True)}
        path = "/thredds/ncss/grid/dem/west.nc"
        for given in [{**args, "parameters": '{"var": "z"}'}, {"url": server.url + path, "parameters": {"var": "z"}}]:
            fetch(tmp_path, "thredds", NEAR, service="ncss", **given)
            assert server.asked.pop() == (path, {**edges, "var": ["z"], "accept": ["netcdf"]})


def test_ncei_models_have_the_datum_and_year_of_their_names(tmp_path):
    files = ["miami_13_navd88_2015.nc", "miami_13_mhhw_2009.nc", "nome_1_mhw_2020.nc", "lost_1_mhw_2001.nc"]
    routes = {
        "*/catalog/regional/catalog.xml": stand_in.catalog("regional", dict.fromkeys(files)),
        "*/iso/regional/miami*": stand_in.iso_record(-80.4, -79.4, 25.2, 26.3),
        "*/iso/regional/nome*": stand_in.iso_record(-166, -165, 64, 65),
    }
    with providing(tmp_path, routes, ["www.ngdc.noaa.gov"]):
        entries, warned = search(tmp_path, "ncei_thredds", [-80.2, -80.1, 25.7, 25.8])
        assert [(entry["default_vert_srs"], entry["date"]) for entry in entries] == [
            ("NAVD88", "2015"),
            ("MHHW", "2009"),
        ]
        assert entries[0]["url"] == f"https://www.ngdc.noaa.gov/thredds/fileServer/regional/{files[0]}"
        assert "1 dataset with no stated bounds" in warned
        assert names(tmp_path, "ncei_thredds", min_year=2016) == [files[2]]


FOLDERS = {
    "/data/": stand_in.apache_listing("x10_y50.tif", "x20_y50.TIF", "a%20b.zip", "read.me", "old/", "more.html")
    + "<!-- <a href='gone.zip'>gone</a> --><A class=x HREF=bare.laz#top>bare</A><a href='mailto:a@b.zip'>mail</a>",
    "/data/old/": stand_in.apache_listing("x10_y50.tif", "older/"),
    "/data/old/older/": stand_in.apache_listing("x11_y50.tif"),
    "/data/more.html": '<a href="https://elsewhere.invalid/far.zip">far</a><a href="/top.zip">top</a>',
    "/data/meta/x10_y50.txt": "West_Bounding_Coordinate: 10\r\nEast_Bounding_Coordinate: 11\r\n"
    "North_Bounding_Coordinate: 51\r\nSouth_Bounding_Coordinate: 50\r\n",
    "/data/meta/x20_y50.txt": "West_Bounding_Coordinate: 20 East_Bounding_Coordinate: 21 "
    "North_Bounding_Coordinate: 51 South_Bounding_Coordinate: 50",
    "/script/": "<html><script>list()</script></html>",
}
CORNER = {"method": "filename", "regex": r"x(?P<x>\d+)_y(?P<y>\d+)", "width": 1, "height": 1}


@pytest.mark.parametrize(
    ("region", "args"),
    [
        (None, {}),
        (None, {"pattern": ["*.tif", "*/data/read.*"], "exclude": "x20*"}),
        (None, {"recursive": True, "follow_pattern": ["*.html", "*/old/"]}),
        (None, {"max_assets": 3}),
        (NEAR, {"footprint": CORNER}),
        (NEAR, {"footprint": CORNER, "filter_region": False}),
        (NEAR, {"footprint": {"method": "fgdc", "url_template": "meta/{stem}.txt"}}),
        (NEAR, {"footprint": {"method": "static", "bounds": [10, 11, 50, 51]}}),
    ],
)
def test_a_web_folder_gives_what_fetchez_does(tmp_path, fetchez, region, args):
    with providing(tmp_path, FOLDERS) as server:
        args = {"url": f"{server.url}/data/", **args}
        assert urls(tmp_path, "http_index", region, **args) == fetchez("http_index", region, **args) != []


def test_a_crawl_keeps_below_its_folder_and_within_its_bounds(tmp_path):
    with providing(tmp_path, FOLDERS) as server:
        args = {"url": f"{server.url}/data/", "recursive": True, "pattern": "x1*"}
        entries, _ = search(tmp_path, "http_index", max_depth=9, **args)
        assert [path for path, _ in server.asked] == ["/data/", "/data/old/", "/data/old/older/"]
        assert len({entry["dst_fn"] for entry in entries}) == 3
        assert "deeper than `max_depth`" in search(tmp_path, "http_index", **args)[1]
        assert "more than 2 pages" in refusal(tmp_path, "http_index", max_depth=9, max_pages=2, **args)
        assert "not a page with links" in refusal(tmp_path, "http_index", url=f"{server.url}/script/")


def survey(number, link, **changes):
    usual = {"PRODUCT_STATUS": "PUBLISHED", "EMBARGO": "No", "PRODUCT_TYPE": "Bathymetry", "BATHY_TYPES": "Multibeam"}
    properties = {**usual, "NAME": f"Reef {number}", "GAID": f"GA-{number}", "END_DATE": f"201{number}-05-01Z"}
    return (144, 146, -39, -38), {**properties, "DATA_URL": link, **changes}


FILES = "https://files.ausseabed.gov.au/survey"
REGISTER = {
    "ausseabed:MARINEDATAREGISTER_ACQUISITIONS_INDEX": [
        survey(1, f"{FILES}/one.zip"),
        survey(2, f"{FILES}/two.tif", EMBARGO=None, BATHY_TYPES="Singlebeam|Lidar"),
        survey(3, f"{FILES}/embargoed.zip", EMBARGO="Yes"),
        survey(4, f"{FILES}/draft.zip", PRODUCT_STATUS="DRAFT"),
        survey(5, f"{FILES}/sonar.zip", PRODUCT_TYPE="Backscatter"),
        survey(6, "https://doi.org/10.26186/1"),
        survey(7, None),
        ((110, 111, -20, -19), survey(8, f"{FILES}/far.zip")[1]),
    ],
    "ausseabed:MARINEDATAREGISTER_COMPILATIONS_INDEX": [survey(9, f"{FILES}/strait.zip")],
}
STRAIT = [144.5, 145, -38.6, -38.2]


@pytest.mark.parametrize("counts", [True, False])
def test_ausseabed_finds_what_fetchez_does(tmp_path, fetchez, counts):
    with providing(tmp_path, {"/ows": stand_in.feature_service(REGISTER, counts=counts)}) as server:
        for args in [
            {},
            {"source": "compilation", "product": "bathymetry"},
            {"source": "all", "product": "all", "published_only": False},
            {"survey": "ga-2"},
            {"bathy_type": "lidar"},
            {"min_year": 2012},
        ]:
            args["index_url"] = f"{server.url}/ows"
            assert urls(tmp_path, "ausseabed", STRAIT, **args) == fetchez("ausseabed", STRAIT, **args) != []
        assert "2 records gave no URL" in search(tmp_path, "ausseabed", STRAIT, index_url=f"{server.url}/ows")[1]


def test_a_feature_service_that_fails_or_cannot_page_is_an_error(tmp_path):
    service = stand_in.feature_service(REGISTER)
    routes = {
        "/stuck": lambda path, query: service(path, query | {"startindex": [0]}),
        "/down": stand_in.exception("No"),
    }
    with providing(tmp_path, routes) as server:
        assert "nothing new" in refusal(tmp_path, "ausseabed", STRAIT, index_url=f"{server.url}/stuck")
        assert "ServiceException" in refusal(tmp_path, "ausseabed", STRAIT, index_url=f"{server.url}/down")


EMODNET = {"/ows.emodnet-bathymetry.eu/wcs": stand_in.coverage_service("emodnet:mean")}


@pytest.mark.parametrize(("args", "cell"), [({}, 0.25), ({"resolution": 0.5}, 0.5)])
def test_a_large_coverage_comes_in_pieces_with_every_cell(tmp_path, args, cell):
    with providing(tmp_path, EMODNET, ["ows.emodnet-bathymetry.eu"]) as server:
        x, y, z = points(tmp_path, "emodnet", [-1, 5, 50, 53], **args).T
        assert len(server.asked) == 3 * 2
    assert len(set(zip(x, y, strict=True))) == len(z) == 6 * 3 / cell**2
    assert z == pytest.approx(stand_in.plane(x, y))
    assert "no module found a file" in refusal(tmp_path, "emodnet", [100, 101, 0, 1])


def test_a_service_exception_is_not_saved_as_the_file(tmp_path):
    with providing(tmp_path, EMODNET, ["ows.emodnet-bathymetry.eu"]):
        status, said = swathe(tmp_path, "run", "-R", "3/4/53/54", "emodnet", "--layer", "std")
    assert status == 1
    assert "Could not find coverage emodnet:stdev" in said
    assert not [file for file in tmp_path.glob("emodnet/*.tif")]


def test_granules_come_from_every_page(tmp_path):
    wanted = [f"ATL03_2020010{day}120000_0{day}_007_01.h5" for day in range(1, 6)]
    others = ["ATL03_20200101120000_01_006_01.h5", "ATL24_20200101120000_01_006_01_002_01.h5"]
    granules = [stand_in.granule(name, f"2020-01-{name[12:14]}") for name in wanted + others]
    routes = {"/cmr.earthdata.nasa.gov/search/granules.umm_json": stand_in.granule_search(granules)}
    with providing(tmp_path, routes, ["cmr.earthdata.nasa.gov"]) as server:
        entries, _ = search(tmp_path, "icesat2", NEAR)
        assert [entry["url"].rsplit("/", 1)[1] for entry in entries] == wanted
        assert (entries[0]["remote_size"], entries[0]["date"][:10]) == (1.5 * 2**20, "2020-01-01")
        assert server.asked[0][1]["bounding_box"] == ["10.25,50.25,10.75,50.75"]
        assert names(tmp_path, "icesat2", NEAR, time_start="2020-01-02", time_end="2020-01-03") == wanted[1:3]
        assert names(tmp_path, "icesat2", NEAR, filename_filter="_02_,_05_") == [wanted[1], wanted[4]]
        assert names(tmp_path, "icesat2", NEAR, version=6, subset=False) == others[:1]
        assert names(tmp_path, "icesat2", NEAR, short_name="atl24") == others[1:]
        assert len(names(tmp_path, "earthdata", [179, 181, 0, 1])) == 6


CALIFORNIA = [-124.5, -116.5, 32.5, 39.5]


@pytest.mark.parametrize(
    ("module", "region", "args"),
    [
        ("dnc", NEAR, {}),
        ("dnc", NEAR, {"fmt": "shp", "layer": "a:b"}),
        ("srtm_plus", NEAR, {}),
        ("chs", NEAR, {}),
        *[("ibcao", NEAR, {"layer": layer, "resolution": size}) for layer in ["ice", "bed"] for size in [100, 400]],
        ("ibcao", NEAR, {"layer": "tid", "include_sid": True}),
        ("ibcso", [0, 1, -70, -69], {"include_tid": True, "include_rid": True}),
        ("usgs_ds487", CALIFORNIA, {}),
        ("usgs_ds487", [-118.445, -118.405, 33.805, 33.895], {}),
        ("usgs_ds702", CALIFORNIA, {}),
        ("usgs_ds702", [-119.705, -119.605, 34.315, 34.325], {"datatype": "survey"}),
        ("usgs_of2014_1094", CALIFORNIA, {"datatype": "bathymetry"}),
        ("usgs_of2014_1094", CALIFORNIA, {"datatype": "shelf"}),
        ("usgs_sim3324", CALIFORNIA, {"datatype": "raster"}),
    ],
)
def test_computed_addresses_are_those_of_fetchez(tmp_path, fetchez, module, region, args):
    theirs = [urlsplit(url) for url in fetchez(module, region, **args)]
    with providing(tmp_path, {"*": "data"}, {url.netloc for url in theirs}) as server:
        fetch(tmp_path, module, region, **args)
    queries = [{key.lower(): values for key, values in parse_qs(url.query).items()} for url in theirs]
    wanted = [(f"/{url.netloc}{url.path}", query) for url, query in zip(theirs, queries, strict=True)]
    assert sorted(server.asked) == wanted != []


def test_the_usgs_modules_leave_out_only_what_is_documented(tmp_path, fetchez):
    heights = [url for url in fetchez("usgs_ds781", CALIFORNIA) if "/Bathymetry_" in url]
    assert urls(tmp_path, "usgs_ds781", CALIFORNIA) == heights
    on_the_web = [url for url in fetchez("usgs_sim3324", CALIFORNIA) if not url.startswith("ftp:")]
    assert urls(tmp_path, "usgs_sim3324", CALIFORNIA) == on_the_web


def test_a_zipped_grid_with_no_crs_lands_where_it_should(tmp_path):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("sd1.txt", "ncols 1\nnrows 1\nxllcenter 490000\nyllcenter 3603000\ncellsize 3\n-7.5\n")
    hooks = [{"name": "unzip"}, {"name": "stream_reproject", "args": {"dst_srs": "EPSG:4269"}}]
    with providing(tmp_path, {"*/sd1.zip": archive.getvalue()}, ["pubs.usgs.gov"]):
        [point] = points(tmp_path, "usgs_ds487", [-117.12, -117.1, 32.55, 32.58], *hooks)
    from pyproj import Transformer

    place = Transformer.from_crs(26911, 4269, always_xy=True).transform(490000, 3603000)
    assert point == pytest.approx([*place, -7.5], abs=1e-6)


def test_srtm_plus_may_count_longitude_to_360(tmp_path):
    with providing(tmp_path, {"*": "235.85\t44.65\t-30\n-124.14\t44.65\t-31\n"}, ["topex.ucsd.edu"]):
        found = points(tmp_path, "srtm_plus", [-124.2, -124.1, 44.6, 44.7])
    assert found == pytest.approx(np.array([[-124.15, 44.65, -30], [-124.14, 44.65, -31]]))


def test_nasadem_asks_for_no_tile_at_sea(tmp_path):
    mosaic = '<SourceFilename relativeToVRT="1">NASADEM_be/NASADEM_HGT_s01w001.tif</SourceFilename>'
    with providing(tmp_path, {"*/NASADEM_be.vrt": mosaic}, ["opentopography.s3.sdsc.edu"]):
        assert names(tmp_path, "nasadem", [-1, 1, -1, 1]) == ["NASADEM_HGT_s01w001.tif"]


def test_hrdem_takes_one_model_on_its_datum(tmp_path):
    def items(_, query):
        assets = {model: {"href": f"https://canelevation.invalid/9_2-{model}.tif"} for model in ["dtm", "dsm"]}
        item = {
            "type": "Feature",
            "id": "9_2",
            "collection": query["collections"][0],
            "assets": assets,
            "properties": {},
        }
        return json.dumps({"type": "FeatureCollection", "features": [item], "links": []})

    link = {"rel": "search", "method": "GET", "href": "https://datacube.services.geo.ca/stac/api/search"}
    routes = {"*/search": items, "*/api": json.dumps({"type": "Catalog", "links": [link]})}
    with providing(tmp_path, routes, ["datacube.services.geo.ca"]):
        [entry], _ = search(tmp_path, "hrdem", NEAR, model="dsm", resolution="2m")
    assert (entry["url"][-11:], entry["default_vert_srs"]) == ("9_2-dsm.tif", "EPSG:6647")


@pytest.mark.parametrize(
    ("module", "args", "words"),
    [
        ("icesat2", {"subset": True}, "Harmony"),
        ("thredds", {}, "needs a `url`"),
        ("thredds", {"url": "file:///catalog.xml"}, "not an HTTP"),
        ("thredds", {"url": "http://localhost/a.xml", "service": "OPENDAP"}, "OPENDAP"),
        ("thredds", {"url": "http://localhost/a.xml", "max_depth": "deep"}, "must be a number"),
        ("thredds", {"url": "http://localhost/a.xml", "parameters": {"var": "z"}}, "NCSS or WCS"),
        ("http_index", {"url": "http://localhost/", "footprint": {"method": "filename", "regex": "a"}}, "groups"),
        ("http_index", {"url": "http://localhost/", "metadata": "{a:1}"}, "must be a mapping"),
        ("http_index", {"url": "http://localhost/", "pattern": "[a"}, "[a"),
        ("emodnet", {"want_erddap": True, "resolution": 1}, "not both"),
    ],
)
def test_validation_refuses_what_would_not_run(tmp_path, module, args, words):
    write_recipe(tmp_path, module, NEAR, args)
    status, said = swathe(tmp_path, "recipes", "validate", "recipe.yaml")
    assert status != 0
    assert words in said


def test_a_flag_takes_a_mapping_as_json(tmp_path):
    with providing(tmp_path, FOLDERS) as server:
        words = ["http_index", "--url", f"{server.url}/data/", "--pattern", "*.tif", "--footprint", json.dumps(CORNER)]
        assert swathe(tmp_path, "run", "-R", "20.2/20.8/50.2/50.8", *words, "--list-only", "--quiet") == (
            0,
            f"{server.url}/data/x20_y50.TIF\n",
        )


def test_every_provider_states_its_facts(tmp_path):
    status, said = swathe(tmp_path, "modules", "list", "--json")
    assert status == 0
    modules = {module["names"][0]: module["provider"] for module in json.loads(said)}
    assert [name for name, facts in modules.items() if not all(facts.values())] == ["local_fs", "file", "url_fetcher"]
    assert "Checked against: A recorded reply" in swathe(tmp_path, "modules", "info", "icesat2")[1]


@FRONT_ENDS
def test_check_tells_which_providers_have_changed(tmp_path, front_end):
    routes = {
        **EMODNET,
        "/cmr.earthdata.nasa.gov/*": json.dumps({"hits": 0, "items": []}),
        "/topex.ucsd.edu/*": "<!DOCTYPE html><title>We have moved</title>",
    }
    hosts = ["ows.emodnet-bathymetry.eu", "cmr.earthdata.nasa.gov", "topex.ucsd.edu", "ibcso.org"]
    with providing(tmp_path, routes, hosts):
        assert swathe(tmp_path, "modules", "check", "emodnet", front_end=front_end)[0] == 0
        modules = ["earthdata", "emodnet", "srtm_plus", "ibcso"]
        status, said = swathe(tmp_path, "modules", "check", *modules, front_end=front_end)
    assert status == 1
    lines = ["earthdata +FAILED .*nothing", "emodnet +ok", "srtm_plus +FAILED .*have moved", "ibcso +FAILED .*404"]
    assert re.match(".*\n".join([*lines, "error: 3 of 4 modules failed"]), said), said
    assert [path.name for path in tmp_path.iterdir()] == [".swathe"]


def test_dnc_soundings_become_heights(tmp_path):
    point = {"type": "Point", "coordinates": [10.5, 50.5]}
    soundings = {
        "type": "FeatureCollection",
        "features": [{"type": "Feature", "geometry": point, "properties": {"hdp": 12.5}}],
    }
    with providing(tmp_path, {"*": json.dumps(soundings)}, ["geoint.nrlssc.navy.mil"]):
        assert points(tmp_path, "dnc", NEAR).tolist() == [[10.5, 50.5, -12.5]]


@pytest.mark.parametrize(
    ("counts", "is_short"),
    [
        ({"numberMatched": 7, "totalFeatures": 7}, True),
        ({"totalFeatures": 7}, True),
        ({"numberMatched": 1, "totalFeatures": "unknown"}, False),
    ],
)
def test_a_reply_that_its_service_cut_short_is_noticed(tmp_path, counts, is_short):
    sounding = {"type": "Feature", "geometry": {"type": "Point", "coordinates": [10, 50]}, "properties": {"hdp": 2}}
    (tmp_path / "a.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": [sounding]} | counts))
    status, said = swathe(tmp_path, "convert", "a.geojson", "--profile", "dnc-xyz", "-o", "a.csv")
    assert (status, "only 1 of the 7 features" in said) == (0, is_short), said


@pytest.mark.parametrize(
    ("probe", "records", "url", "words"),
    [
        ({}, [{"href": "a"}], "{item.hreff}", "1 record gave no URL, for want of `{item.hreff}`"),
        ({}, [], "{itme.href}", "did you mean `item`"),
        (None, [], "{item.href or item.link|nmae}", "did you mean `name`"),
    ],
)
def test_a_mistyped_template_is_named(tmp_path, probe, records, url, words):
    (tmp_path / ".swathe/modules").mkdir(parents=True)
    module = {"probe": probe, "sources": [{"records": records, "entries": [{"url": url}]}]}
    (tmp_path / ".swathe/modules/mine.yaml").write_text(json.dumps(module))
    status, said = swathe(tmp_path, "modules", "check", "mine")
    assert status == 1 and words in said, said
    cause = f"; mine: {words}" if records else ""
    assert swathe(tmp_path, "run", "mine")[1] == f"error: no module found a file{cause}\n"


def test_a_module_that_extends_another_shows_its_own_defaults(tmp_path):
    for module, own, inherited in [
        ("3dep", "Default: `11`.", "Default: `1`."),
        ("ned", "Default: set by `res`.", "Default: `1`."),
        ("stac_3dep", "Default: `https://planetarycomputer", "Earth Search"),
    ]:
        said = swathe(tmp_path, "modules", "info", module)[1]
        assert own in said and inherited not in said, said


@pytest.mark.parametrize("words", ["recipes list", "modules check mine", "run a.xyz", "info a.xyz", "index a.xyz"])
def test_a_missing_configuration_folder_is_an_error(tmp_path, words):
    (tmp_path / "a.xyz").write_text("1 2 3\n")
    assert swathe(tmp_path, *words.split(), "--config", "typo") == (1, "error: there is no configuration folder typo\n")
