"""Stand-ins for data providers, all on one server on loopback.

    with standing_in(home) as providers:
        add_csb(providers, region, {"a.csv": b"..."})
        run(front_end, home, "run", "csb", "-R", ...)

Each provider that is added gets a line in `home/.swathe/mirrors.yaml`, so recipes need no change. A region is west,
east, south and north.
"""

import io
import json
import re
import sqlite3
import tempfile
import zipfile
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

import numpy as np
import shapely
from pyogrio.raw import write
from stand_ins import mirror, part_of, serving

NCEI = "https://data.ngdc.noaa.gov/platforms/"
STAGED = "https://prd-tnm.s3.amazonaws.com/StagedProducts/Elevation/"
COAST = {"natural": "coastline"}
# Small, so that every search has several pages.
PAGE = 2


class Providers:
    def __init__(self, home):
        self.home, self.routes, self.mirrors, self.asked, self.url = home, {}, {}, [], None

    def route(self, url, answer):
        """`answer(query, request)` gives a file's bytes, a reply's JSON, or a status, headers and a body."""
        _, host, path, *_ = urlsplit(url)
        self.routes[f"/{host}{unquote(path)}"] = answer
        if f"https://{host}" not in self.mirrors:
            self.mirrors[f"https://{host}"] = f"{self.url}/{host}"
            mirror(self.home, self.mirrors)

    def file(self, url, content):
        self.route(url, lambda *_: content)

    def answer(self, request):
        _, _, path, query, _ = urlsplit(request.path)
        self.asked.append(unquote(path))
        if unquote(path) not in self.routes:
            return 404, [], b""
        reply = self.routes[unquote(path)](dict(parse_qsl(query)), request)
        if isinstance(reply, bytes):
            return part_of(request, reply)
        return reply if isinstance(reply, tuple) else (200, [], json.dumps(reply).encode())


@contextmanager
def standing_in(home):
    providers = Providers(home)
    with serving(providers.answer) as server:
        providers.url = server.url
        yield providers


def box(region):
    west, east, south, north = region
    return shapely.box(west, south, east, north)


def envelope(text):
    return shapely.box(*map(float, text.split(",")))


def vector_file(name, rows, crs="EPSG:4326", layer=None):
    """The bytes of a vector file, by GDAL. Each row has a `shape`. A `.zip` holds the shapefile `layer`."""
    fields = [key for key in rows[0] if key != "shape"]
    columns = [np.array([row[key] for row in rows], object) for key in fields]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{layer or 'index'}.shp" if name.endswith(".zip") else name)
        shapes = shapely.to_wkb([row["shape"] for row in rows])
        write(path, shapes, columns, fields, geometry_type="Polygon", crs=crs, layer=layer)
        if name.endswith(".zip"):
            return zipped({part.name: part.read_bytes() for part in sorted(Path(folder).iterdir())})
        return path.read_bytes()


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def add_layer(providers, url, rows):
    """An ArcGIS layer. Each row is its attributes and a `shape`. SQLite judges the `where`."""

    def query(asked, _):
        near = [row for row in rows if row["shape"].intersects(envelope(asked["geometry"]))]
        chosen = []
        with closing(sqlite3.connect(":memory:")) as database:
            for row in near:
                own = {key: value for key, value in row.items() if key != "shape"}
                table = ", ".join(f":{key} AS {key}" for key in own)
                if database.execute(f"SELECT 1 FROM (SELECT {table}) WHERE {asked['where']}", own).fetchone():
                    ring = shapely.orient_polygons(row["shape"], exterior_cw=True).exterior
                    chosen.append({"attributes": own, "geometry": {"rings": [list(ring.coords)]}})
        start = int(asked.get("resultOffset", 0))
        return {"features": chosen[start : start + PAGE], "exceededTransferLimit": start + PAGE < len(chosen)}

    providers.route(f"{url}/query", query)


def add_csb(providers, region, files, year=2024):
    """`files` maps names to CSV, whose columns are UNIQUE_ID, FILE_UUID, LON, LAT, DEPTH, TIME and two more."""
    items = []
    for name, content in files.items():
        key = f"csb/csv/{year}/05/01/{name}"
        providers.file(f"https://noaa-dcdb-bathymetry-pds.s3.amazonaws.com/{key}", content)
        places = {"s3": f"s3://noaa-dcdb-bathymetry-pds/{key}"}
        items.append({"platform": Path(name).stem, "startTime": f"{year}-05-01T10:00:00Z", "otherLocations": places})

    def search(asked, _):
        found = [
            item
            for item in items
            if shapely.from_wkt(asked["aoi"]).intersects(box(region))
            and asked.get("startTimeGe", "0") <= item["startTime"] < asked.get("startTimeLt", "9")
            and asked.get("platformEquals", item["platform"]) == item["platform"]
        ]
        page = int(asked["page"])
        return {"items": found[(page - 1) * PAGE : page * PAGE], "page": page, "totalItems": len(found)}

    providers.route("https://www.ngdc.noaa.gov/ingest-external/index-service/api/v1/csb/index", search)


def add_margrav(providers, height):
    """`height(lon, lat)` is sampled at each minute of the box that is asked for."""

    def cut(asked, _):
        west, east, south, north = (float(asked[edge]) * 60 for edge in ("west", "east", "south", "north"))
        xs, ys = ((np.arange(np.floor(low), high) + 0.5) / 60 for low, high in [(west, east), (south, north)])
        lines = [f"{x % 360:9.4f} {y:9.4f} {height(x, y):9.2f}\n" for y in ys[::-1] for x in xs]
        return 200, [], ("\n" + "".join(lines)).encode()

    providers.route("https://topex.ucsd.edu/cgi-bin/get_data.cgi", cut)


def add_sysu(providers, content):
    providers.file("https://zenodo.org/records/17958545/files/SYSU_Topo_v1.0.nc", content)


def add_mbdb(providers, region, files, ship="kilo_moana"):
    """`files` maps paths such as `KM1009/version1/generated/a.mb58.fbt` to their bytes, or to None if they are lost."""
    rows = []
    for path, content in files.items():
        survey, version, *_, name = path.split("/")
        folder = f"ocean/ships/{ship}/{survey}/multibeam/data/{version}/MB/"
        if content is not None:
            url = NCEI + folder + path.split("/", 2)[2]
            providers.file(url, content)
            providers.file(url.removesuffix("fbt") + "inf", b"\nSwath Data File:      " + name.encode())
        rows.append(
            {
                "shape": box(region),
                "DATA_FILE": folder + name.removesuffix("fbt") + "gz",
                "DATA_TYPE": "MB RAW" if version == "version1" else "MB PROCESSED",
                "SURVEY_NAME": survey,
                "SURVEY_START_TIME": 1272708000,
            }
        )
    add_layer(providers, "https://gis.ngdc.noaa.gov/arcgis/rest/services/multibeam_files/MapServer/0", rows)


def add_ehydro(providers, region, files, year=2025):
    """`files` maps names such as `YB_01_YB1_20250301_CS.ZIP` to their bytes."""
    rows = []
    for name, content in files.items():
        url = f"https://ehydroprod.blob.core.usgovcloudapi.net/ehydro-surveys/CENWP/{name}"
        providers.file(url, content)
        start = int(np.datetime64(f"{year}-03-01", "ms").astype(int))
        names = {"surveyjobidpk": Path(name).stem, "sdsfeaturename": "Yaquina Bay"}
        rows.append({"shape": box(region), "sourcedatalocation": url, "surveydatestart": start} | names)
    service = "https://services7.arcgis.com/n1YM8pTrFmm7L4hs/arcgis/rest/services/eHydro_Survey_Data"
    add_layer(providers, f"{service}/FeatureServer/0", rows)


def add_dav(providers, datasets):
    """Each dataset has an `id`, a `title`, and `tiles`, which maps names to a region and bytes. It may have a `year`, a
    `type`, the `page` of another provider, or `listed`, for a page that links only to a list of its URLs."""
    found = []
    for own in datasets:
        kind, number = own.get("type", "Lidar"), own["id"]
        folder = (
            f"https://noaa-nos-coastal-lidar-pds.s3.amazonaws.com/{'dem' if kind == 'DEM' else 'laz/geoid18'}/{number}/"
        )
        rows = [
            {"shape": box(region), "Name": name, "URL": folder + name} for name, (region, _) in own["tiles"].items()
        ]
        index, listing = f"tileindex_{number}.zip", f"urllist{number}.txt"
        for name, (_, content) in own["tiles"].items():
            providers.file(folder + name, content)
        providers.file(folder + index, vector_file(index, rows, "EPSG:4269"))
        providers.file(folder + listing, "\n".join([*(row["URL"] for row in rows), folder + index]).encode())
        link = listing if own.get("listed") else index
        providers.file(f"{folder}index.html", f'<html><a href="{link}">{link}</a></html>'.encode())
        links = [{"linkTypeId": "46", "uri": own.get("page", f"{folder}index.html")}]
        providing = [{"name": "U.S. Geological Survey" if "page" in own else "NOAA"}]
        attributes = {"id": str(number), "title": own["title"], "year": own.get("year"), "dataType": kind}
        found.append(
            (shapely.union_all([row["shape"] for row in rows]), attributes | {"links": links, "providers": providing})
        )

    def search(_, request):
        asked = json.loads(request.rfile.read(int(request.headers["content-length"])))
        area = shapely.from_wkt(asked["aoi"].removeprefix("SRID=4269;"))
        near = [own for shape, own in found if shape.intersects(area) and own["dataType"] in asked["dataTypes"]]
        return {"data": {"datasets": [{"attributes": own} for own in near]}}

    providers.route("https://coast.noaa.gov/dataviewer/api/v1/search/missions", search)


def add_tnm(providers, products):
    """Each product has a `dataset` as the service names it, a `path` within `STAGED`, a `region`, its `content`, and
    perhaps a `date`."""
    for product in products:
        providers.file(STAGED + product["path"], product["content"])

    def search(asked, _):
        items = [
            {
                "downloadURL": STAGED + own["path"],
                "publicationDate": own.get("date", "2020-01-01"),
                "boundingBox": dict(zip(["minX", "maxX", "minY", "maxY"], own["region"], strict=True)),
            }
            for own in products
            if own["dataset"] == asked["datasets"].removesuffix(" Current")
            and box(own["region"]).intersects(envelope(asked["bbox"]))
        ]
        start = int(asked.get("offset", 0))
        return {"total": len(items), "items": items[start : start + PAGE], "errors": []}

    providers.route("https://tnmaccess.nationalmap.gov/api/v1/products", search)


def add_wesm(providers, units):
    """Each work unit has a `shape`, a `workunit`, a `project` and a `collect_end`."""
    providers.file(f"{STAGED}metadata/WESM.gpkg", vector_file("WESM.gpkg", units, "EPSG:4269", "WESM"))


def way(line, tags):
    return {"type": "way", "tags": tags, "geometry": [{"lon": round(x, 7), "lat": round(y, 7)} for x, y in line]}


def coastline(land, nodes=5):
    """The ways around some polygons, with the land on their left and so many edges in each."""
    polygons = shapely.get_parts(shapely.orient_polygons(land))
    rings = [list(ring.coords) for ring in shapely.get_rings(polygons)]
    return [way(ring[at : at + nodes + 1], COAST) for ring in rings for at in range(0, len(ring) - 1, nodes)]


def add_overpass(providers, elements):
    """OpenStreetMap's ways and relations, such as `coastline(land)` gives. A search gets only those it asks for."""

    def lines(element):
        ways = element.get("members", [element])
        return shapely.MultiLineString([[(at["lon"], at["lat"]) for at in own["geometry"]] for own in ways])

    def is_found(element, shape, statement, start):
        tests = re.findall(r'\[(\w+)([=~])"?([^]"]+)"?\]', statement)
        if not all(re.fullmatch(value, element["tags"].get(key, "")) for key, _, value in tests):
            return False
        if "(pivot.holders)" in statement:
            return shapely.build_area(shape).contains(shapely.Point(float(start[2]), float(start[1])))
        south, west, north, east = map(float, re.search(r"\(([-\d.,]+)\)$", statement)[1].split(","))
        return shape.intersects(shapely.box(west, south, east, north))

    shapes = [lines(element) for element in elements]

    def search(asked, _):
        statements = re.findall(r"\b(?:way|wr)[\[(][^;]+", asked["data"])
        start = re.search(r"is_in\((.+?),(.+?)\)", asked["data"])
        found = [
            {"id": number} | element
            for number, (element, shape) in enumerate(zip(elements, shapes, strict=True))
            if any(is_found(element, shape, statement, start) for statement in statements)
        ]
        return {"version": 0.6, "elements": found}

    providers.route("https://overpass-api.de/api/interpreter", search)
