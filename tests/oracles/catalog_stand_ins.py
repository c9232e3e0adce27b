"""Stand-ins for THREDDS, WFS, WCS, CMR and web folders. Each gives the answer for a path and its query.

THREDDS follows the catalogues recorded in Unidata/siphon's tests/fixtures (ncei_embedded_metadata, nasa_hyrax_dataset),
and CMR the reply in nasa/python_cmr's tests/fixtures/vcr_cassettes/TestGranuleClass.test_revision_date.yaml. WFS and
WCS follow their standards, as GeoServer speaks them.
"""

import json
import math
import re
from contextlib import contextmanager
from fnmatch import fnmatch
from urllib.parse import parse_qs, unquote, urlsplit

import numpy as np
import rasterio
from stand_ins import mirror, serving

NAMESPACES = (
    'xmlns="http://www.unidata.ucar.edu/namespaces/thredds/InvCatalog/v1.0" xmlns:xlink="http://www.w3.org/1999/xlink"'
)
SERVICES = """<service name="ALL" serviceType="Compound" base="">
  <service name="ncdods" serviceType="OPENDAP" base="/thredds/dodsC/" />
  <service name="http" serviceType="HTTPServer" base="/thredds/fileServer/" />
  <service name="wcs" serviceType="WCS" base="/thredds/wcs/" />
  <service name="ncss" serviceType="NetcdfSubset" base="/thredds/ncss/grid/" />
  <service name="iso" serviceType="ISO" base="/thredds/iso/" />
</service>"""


@contextmanager
def providing(home, routes, hosts=()):
    """Serves `routes`, from a path's pattern to a body or to a function of the path and the query.

    Each of `hosts` is mirrored to the path of its name. The server's `asked` has each request's path and query.
    """

    def answer(request):
        parts = urlsplit(request.path)
        path = unquote(parts.path)
        server.asked.append((path, query := {key.lower(): values for key, values in parse_qs(parts.query).items()}))
        body = next((body for pattern, body in routes.items() if fnmatch(path, pattern)), None)
        body = body(path, query) if callable(body) else body
        if body is None:
            return 404, [], b""
        return 200, [], body.encode() if isinstance(body, str) else body

    with serving(answer) as server:
        server.asked = []
        mirror(home, {f"https://{host}": f"{server.url}/{host}" for host in hosts or ["unused.invalid"]})
        yield server


def coverage(west, east, south, north):
    span = "<start>{}</start><size>{}</size><units>degrees</units>".format
    axes = f"<northsouth>{span(north, south - north)}</northsouth><eastwest>{span(west, east - west)}</eastwest>"
    return f"<geospatialCoverage>{axes}</geospatialCoverage>"


def catalog(folder, files, references=()):
    """`files` maps each name to its bounds, or to None."""
    datasets = "".join(
        f'<dataset name="{name}" ID="{folder}/{name}" urlPath="{folder}/{name}">'
        '<dataSize units="Mbytes">58.24</dataSize>'
        f'<date type="modified">2018-02-22T18:40:34Z</date>{coverage(*bounds) if bounds else ""}</dataset>'
        for name, bounds in files.items()
    )
    links = "".join(f'<catalogRef xlink:href="{link}" xlink:title="more" name="" />' for link in references)
    inherited = '<metadata inherited="true"><serviceName>ALL</serviceName><dataType>GRID</dataType></metadata>'
    holder = f'<dataset name="{folder}" ID="{folder}">{inherited}{datasets}{links}</dataset>'
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\r\n<catalog {NAMESPACES} version="1.0.1">{SERVICES}{holder}</catalog>'
    )


def hyrax_catalog(name):
    services = "".join(
        f'<t:service name="{service}" serviceType="{kind}" base="/opendap/hyrax"/>'
        for service, kind in [("dap", "OPeNDAP"), ("file", "HTTPServer")]
    )
    access = "".join(f'<t:access serviceName="{service}" urlPath="/L1B/{name}"/>' for service in ["dap", "file"])
    dataset = f'<t:dataset name="{name}"><t:dataSize units="bytes">340531844</t:dataSize>{access}</t:dataset>'
    namespaces = NAMESPACES.replace("xmlns=", "xmlns:t=")
    return f'<t:catalog {namespaces}>{services}<t:dataset name="/L1B">{dataset}</t:dataset></t:catalog>'


def iso_record(west, east, south, north):
    names = ["westBoundLongitude", "eastBoundLongitude", "southBoundLatitude", "northBoundLatitude"]
    pairs = zip(names, [west, east, south, north], strict=True)
    edges = "".join(f"<gmd:{name}><gco:Decimal>{edge}</gco:Decimal></gmd:{name}>" for name, edge in pairs)
    return f'<gmd:MI_Metadata xmlns:gmd="gmd" xmlns:gco="gco"><gmd:extent>{edges}</gmd:extent></gmd:MI_Metadata>'


def exception(text):
    report = f"<ServiceExceptionReport><ServiceException>{text}</ServiceException></ServiceExceptionReport>"
    return f'<?xml version="1.0"?>{report}'


def plane(x, y):
    return -100 + 8 * x - y


def geotiff(west, east, south, north, cell):
    """The cells of `plane`, on a lattice through 0, that the box touches."""
    left, right = math.floor(west / cell + 1e-6), math.ceil(east / cell - 1e-6)
    bottom, top = math.floor(south / cell + 1e-6), math.ceil(north / cell - 1e-6)
    x, y = np.meshgrid((np.arange(left, right) + 0.5) * cell, (np.arange(top, bottom, -1) - 0.5) * cell)
    place = {"crs": "EPSG:4326", "transform": rasterio.Affine(cell, 0, left * cell, 0, -cell, top * cell)}
    with rasterio.MemoryFile() as file:
        with file.open("GTiff", right - left, top - bottom, 1, dtype="float32", **place) as raster:
            raster.write(plane(x, y).astype("float32"), 1)
        return file.read()


def coverage_service(name, cell=0.25, most=3):
    def answer(_, query):
        if query["request"] == ["GetCapabilities"]:
            brief = f"<description>GDAL Band Number 1</description><name>{name}</name><label>GDAL Band Number 1</label>"
            content = f"<ContentMetadata><CoverageOfferingBrief>{brief}</CoverageOfferingBrief></ContentMetadata>"
            return f'<WCS_Capabilities xmlns="http://www.opengis.net/wcs" version="1.0.0">{content}</WCS_Capabilities>'
        if query["version"] == ["1.0.0"]:
            asked, (west, south, east, north) = query["coverage"][0], map(float, query["bbox"][0].split(","))
        else:
            spans = {axis: (float(a), float(b)) for axis, a, b in (re.split("[(,]", s[:-1]) for s in query["subset"])}
            asked, (west, east), (south, north) = query["coverageid"][0].replace("__", ":"), spans["Long"], spans["Lat"]
        if asked != name:
            return exception(f"Could not find coverage {asked}")
        if max(east - west, north - south) > most:
            return exception("This request is trying to read too much data")
        return geotiff(west, east, south, north, float(query.get("resx", [cell])[0]))

    return answer


def feature_service(layers, most=2, counts=True):
    """`layers` maps a name to pairs of bounds and properties. A page has `most` features, whatever is asked for."""

    def answer(_, query):
        *edges, crs = query["bbox"][0].split(",")
        assert crs == query["srsname"][0] == "CRS:84"
        west, south, east, north = map(float, edges)
        found = [
            {
                "type": "Feature",
                "id": f"layer.{number}",
                "geometry": {"type": "MultiPolygon", "coordinates": [[[[w, s], [e, s], [e, n], [w, n], [w, s]]]]},
                "properties": properties,
            }
            for number, ((w, e, s, n), properties) in enumerate(layers[query["typenames"][0]])
            if w <= east and west <= e and s <= north and south <= n
        ]
        page = found[int(query["startindex"][0]) :][: min(most, int(query["count"][0]))]
        matched = len(found) if counts else "unknown"
        return json.dumps({"type": "FeatureCollection", "features": page, "numberMatched": matched})

    return answer


def granule(name, day):
    short_name, version = name[:5], name.split("_")[-2]
    url = f"https://data.nsidc.earthdatacloud.nasa.gov/ATLAS/{name}"
    links = [
        (url + ".iso.xml", "EXTENDED METADATA"),
        (url, "GET DATA"),
        (f"s3://nsidc-cumulus-prod-protected/ATLAS/{name}", "GET DATA VIA DIRECT ACCESS"),
        ("https://data.nsidc.earthdatacloud.nasa.gov/s3credentials", "VIEW RELATED INFORMATION"),
    ]
    times = {"BeginningDateTime": f"{day}T12:00:00.000Z", "EndingDateTime": f"{day}T12:05:00.000Z"}
    umm = {
        "GranuleUR": name,
        "TemporalExtent": {"RangeDateTime": times},
        "CollectionReference": {"ShortName": short_name, "Version": version},
        "RelatedUrls": [{"URL": link, "Type": kind} for link, kind in links],
        "DataGranule": {"ArchiveAndDistributionInformation": [{"Name": "Not provided", "Size": 1.5, "SizeUnit": "MB"}]},
    }
    return {"meta": {"concept-type": "granule", "native-id": name}, "umm": umm}


def granule_search(granules, most=2):
    def answer(_, query):
        start, end = query.get("temporal", [","])[0].split(",")
        found = [
            one
            for one in granules
            if (umm := one["umm"])["CollectionReference"]["ShortName"] in query["short_name"]
            and umm["CollectionReference"]["Version"] in query.get("version[]", [umm["CollectionReference"]["Version"]])
            and any(fnmatch(umm["GranuleUR"], pattern) for pattern in query.get("readable_granule_name[]", ["*"]))
            and start <= umm["TemporalExtent"]["RangeDateTime"]["BeginningDateTime"] <= (end or "9")
        ]
        return json.dumps({"hits": len(found), "took": 293, "items": found[int(query["offset"][0]) :][:most]})

    return answer


def apache_listing(*names):
    sorting = '<a href="?C=N;O=D">Name</a> <a href="?C=M;O=A">Last modified</a> <a href="../">Parent Directory</a>'
    return f"<html><body><pre>{sorting}\n" + "".join(f'<a href="{name}">{name}</a>  1.2M\n' for name in names)
