"""Small files in the formats of hydrographic surveys. Each writer takes longitudes, latitudes and heights in metres."""

import struct
import tempfile
import zipfile
from pathlib import Path

import geopandas
import h5py
import numpy as np
import rasterio
import shapely

US_FOOT = 1200 / 3937
INSERT, DELETE, MODIFY = 1, 2, 3
SOUNDG, M_SDAT = 129, 309
# Each field of S-57 that is used here: its parent, its subfields and their formats.
FIELDS = {
    "DSID": (
        "0001",
        "RCNM!RCID!EXPP!INTU!DSNM!EDTN!UPDN!UADT!ISDT!STED!PRSP!PSDN!PRED!PROF!AGEN!COMT",
        "b11,b14,2b11,3A,2A(8),R(4),b11,2A,b11,b12,A",
    ),
    "DSSI": ("DSID", "DSTR!AALL!NALL!NOMR!NOCR!NOGR!NOLR!NOIN!NOCN!NOED!NOFA", "3b11,8b14"),
    "DSPM": (
        "0001",
        "RCNM!RCID!HDAT!VDAT!SDAT!CSCL!DUNI!HUNI!PUNI!COUN!COMF!SOMF!COMT",
        "b11,b14,3b11,b14,4b11,2b14,A",
    ),
    "VRID": ("0001", "RCNM!RCID!RVER!RUIN", "b11,b14,b12,b11"),
    "SGCC": ("VRID", "CCUI!CCIX!CCNC", "b11,2b12"),
    "SG3D": ("VRID", "*YCOO!XCOO!VE3D", "3b24"),
    "FRID": ("0001", "RCNM!RCID!PRIM!GRUP!OBJL!RVER!RUIN", "b11,b14,2b11,2b12,b11"),
    "FOID": ("FRID", "AGEN!FIDN!FIDS", "b12,b14,b12"),
    "ATTF": ("FRID", "*ATTL!ATVL", "b12,A"),
    "FSPC": ("FRID", "FSUI!FSIX!NSPT", "b11,2b12"),
    "FSPT": ("FRID", "*NAME!ORNT!USAG!MASK", "B(40),3b11"),
}


def _record(fields, leader):
    """A record of ISO 8211."""
    directory, area = b"", b""
    for tag, data in fields:
        directory += b"%s%07d%07d" % (tag.encode(), len(data) + 1, len(area))
        area += data + b"\x1e"
    start = 25 + len(directory)
    length = start + len(area)
    return leader % (length if length < 100_000 else 0, start) + directory + b"\x1e" + area


def node(number, lon=(), lat=(), z=(), version=1, action=INSERT, edit=None):
    """An isolated node of soundings. `edit` is an action, the first sounding that it affects, and their count."""
    stored = np.column_stack([np.multiply(lat, 1e7), np.multiply(lon, 1e7), np.multiply(z, -10)]).round()
    return [
        ("VRID", struct.pack("<BIHB", 110, number, version, action)),
        *([("SGCC", struct.pack("<BHH", *edit))] if edit else []),
        *([("SG3D", stored.astype("<i4").tobytes())] if len(stored) else []),
    ]


def feature(number, nodes=(), kind=SOUNDG, version=1, action=INSERT, edit=None, attributes=None):
    texts = b"".join(struct.pack("<H", code) + text + b"\x1f" for code, text in (attributes or {}).items())
    pointers = b"".join(struct.pack("<BI3B", 110, own, 255, 255, 255) for own in nodes)
    return [
        ("FRID", struct.pack("<BIBBHHB", 100, number, 1, 2, kind, version, action)),
        ("FOID", struct.pack("<HIH", 550, number, 1)),
        *([("ATTF", texts)] if texts else []),
        *([("FSPC", struct.pack("<BHH", *edit))] if edit else []),
        *([("FSPT", pointers)] if pointers else []),
    ]


def write_cell(path, records, edition=1, update=0, datum=12, unit=1):
    """A base file if its name ends in .000, and else an update. `datum` and `unit` are S-57's codes."""
    path, is_base = Path(path), str(path).endswith(".000")
    tree = "".join(parent + tag for tag, (parent, _, _) in FIELDS.items())
    described = [("0000", b"0000;&   \x1f" + tree.encode()), ("0001", b"0500;&   Record\x1f\x1f(b12)")]
    for tag, (_, names, formats) in FIELDS.items():
        described.append((tag, f"{1 + (names[0] == '*')}600;&   {tag}\x1f{names}\x1f({formats})".encode()))
    identity = struct.pack("<BIBB", 10, 1, 2 - is_base, 5)
    identity += f"{path.name}\x1f{edition}\x1f{update}\x1f202001012020010103.1\x01\x1f2.0\x1f".encode()
    identity += struct.pack("<BH", 2 - is_base, 550) + b"\x1f"
    nodes = sum(record[0][0] == "VRID" for record in records)
    counts = struct.pack("<3B8I", 2, 1, 1, 0, 0, len(records) - nodes, 0, nodes, 0, 0, 0)
    parameters = struct.pack("<BI3BI4B2I", 20, 1, 2, 16, datum, 20_000, unit, 1, 1, 1, 10**7, 10) + b"\x1f"
    records = [[("DSID", identity), ("DSSI", counts)], *[[("DSPM", parameters)]] * is_base, *records]
    numbered = ([("0001", struct.pack("<H", number + 1)), *own] for number, own in enumerate(records))
    data = b"".join(_record(own, b"%05d D     %05d   7704") for own in numbered)
    path.write_bytes(_record(described, b"%05d3LE1 09%05d ! 7704") + data)


def write_chart(path, lon, lat, z, **options):
    """An S-57 cell on MLLW, whose depths are rounded to 0.1 m."""
    starts = range(0, len(z), 5000)
    nodes = [node(1 + first, *(own[first : first + 5000] for own in (lon, lat, z))) for first in starts]
    write_cell(path, nodes + [feature(1 + first, [1 + first]) for first in starts], **options)


def zip_folder(path, folder):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for member in sorted(Path(folder).rglob("*")):
            archive.write(member, member.relative_to(folder))


def write_chart_zip(path, lon, lat, z):
    """A cell that is named after the zip, packed as NOAA packs them."""
    with tempfile.TemporaryDirectory() as folder:
        cell = Path(folder, "ENC_ROOT", Path(path).stem)
        cell.mkdir(parents=True)
        write_chart(cell / f"{cell.name}.000", lon, lat, z)
        (cell.parent / "README.TXT").write_text("Not for navigation.\n")
        zip_folder(path, folder)


def ping(lon, lat, depths, across, along=0, flags=0, heading=0.0, version=4, sonar=0.0, scales=(0.01, 0.1), pixels=0):
    """One record of MB-System's format 71. Depths are below the surface, and distances in metres."""
    depths, across, along, flags = np.broadcast_arrays(np.atleast_1d(depths), across, along, flags)
    counts = (len(depths), pixels, pixels)
    if version >= 4:
        layout = f">2s5d7f4{'hi'[version - 4]}2f4x"
        header = struct.pack(layout, b"V%d" % version, 1e9, lon, lat, sonar, 0, heading, *[0] * 6, *counts, 0, *scales)
    else:
        place = [part for degrees in (lon % 360, lat + 90) for part in divmod(round(degrees * 600_000), 10_000)]
        label, rest = [(b"dd", b"\0" * 4), (b"nn", b"\0" * 10), (b"DD", struct.pack(">i10x", round(sonar * 1000)))][
            version - 1
        ]
        numbers = [1999, 1, 0, 0, 0, *place, round(heading / 360 * 65536), 0, *counts]
        header = struct.pack(">2s16H", label, *numbers, *(round(scale * 1000) for scale in scales)) + rest
    below = depths - (sonar if version >= 3 else 0)
    stored = np.concatenate([below / scales[0], across / scales[1], along / scales[1]]).round()
    return header + flags.astype("u1").tobytes() + stored.astype(">i2").tobytes() + b"\7" * 8 * pixels


def write_fbt(path, lon, lat, z):
    """Each sounding is a ping of one beam, straight below the ship, so that its place and depth are exact."""
    template = ping(0, 0, 0, 0)
    records = np.tile(np.frombuffer(template, "u1"), (len(z), 1))
    records[:, 10:34] = np.column_stack([lon, lat, np.negative(z)]).astype(">f8").view("u1")
    Path(path).write_bytes(b"cc" + b"A test.".ljust(128, b"\0") + records.tobytes())


def write_layers(path, layers, **options):
    """A file geodatabase, from frames by their names."""
    for name, frame in layers.items():
        frame.to_file(path, driver="OpenFileGDB", layer=name, **options)


def survey_points(lon, lat, z, crs="EPSG:2227", datum="MLLW", unit="usSurveyFoot", sign=-1):
    """A layer of eHydro's soundings. With a `sign` of -1 they are depths."""
    values = sign * np.asarray(z, float) / (1 if unit == "meter" else US_FOOT)
    fields = dict.fromkeys(["surveyPointElev", "Z_depth", "Z_use", "Z_label"], values)
    fields |= {"elevationDatum": datum, "elevationUOM": unit, "SurveyDateStamp": np.datetime64("2025-03-04", "ms")}
    return geopandas.GeoDataFrame(fields, geometry=shapely.points(lon, lat), crs=4269).to_crs(crs)


def write_ehydro(path, lon, lat, z, **options):
    """A survey's zip, with every sounding in SurveyPoint_HD, and a tenth of them in SurveyPoint and in the .XYZ."""
    dense, name = survey_points(lon, lat, z, **options), Path(path).stem
    outline = geopandas.GeoDataFrame(geometry=[shapely.box(*dense.total_bounds).buffer(1)], crs=dense.crs)
    with tempfile.TemporaryDirectory() as folder:
        layers = {"SurveyJob": outline, "SurveyPoint": dense[::10], "SurveyPoint_HD": dense}
        write_layers(Path(folder, f"{name}.gdb"), layers)
        np.savetxt(Path(folder, f"{name}.XYZ"), dense.get_coordinates().assign(z=dense.Z_use)[::10], "%.2f")
        zip_folder(path, folder)


def write_img(path, cells, transform, crs, nodata=-3.4028234663852886e38, **options):
    """An Erdas Imagine raster of one band or several. `options` are GDAL's, such as `compressed="YES"`."""
    cells = cells.reshape(-1, *cells.shape[-2:])
    shape = dict(zip(["count", "height", "width"], cells.shape, strict=True))
    place = {"transform": transform, "crs": crs, "nodata": nodata}
    with rasterio.open(path, "w", driver="HFA", dtype=cells.dtype, **shape, **place, **options) as raster:
        raster.write(cells)


def write_atl24(path, lon, lat, z, classes=40, confidence=0.9):
    """The photons take turns between two beams. The geoid is 30 m below the ellipsoid, and the sea 0.5 m above it."""
    lon, lat, z, classes, confidence = np.broadcast_arrays(lon, lat, z, classes, confidence)
    datasets = {"lon_ph": lon, "lat_ph": lat, "class_ph": classes.astype("i1"), "confidence": confidence.astype("f8")}
    heights = {"ortho_h": z, "ellipse_h": z - 30, "surface_h": np.full(len(z), 0.5)}
    with h5py.File(path, "w") as file:
        for name, values in (datasets | {name: own.astype("f4") for name, own in heights.items()}).items():
            for first, beam in enumerate(["gt1l", "gt3r"]):
                file.create_dataset(f"{beam}/{name}", data=values[first::2], compression="gzip")
