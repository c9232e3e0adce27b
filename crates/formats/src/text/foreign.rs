//! Recognises the formats that Swathe does not read, so that none of them is mistaken for lines of points.

use swathe_core::{Result, fail};

use super::{number::is_number, unpack::Head};

const RASTER: &str = "convert it to GeoTIFF, as with `gdal_translate IN out.tif`";
const CLOUD: &str = "convert it to LAZ, as with `pdal translate IN out.laz`";
const VECTOR: &str = "save its points as CSV, as with `ogr2ogr out.csv IN -lco GEOMETRY=AS_XYZ`";
const NOT_A_TABLE: &str = "give no `reader`, and Swathe will choose its own";
const ASCII_GRID: &str = "set reader=ascii-grid";
const MOSAIC: &str = "set reader=vrt";
const EXPORT: &str = "export its points as LAZ or CSV from the program that made it";
const SHEET: &str = "save the sheet as CSV";
const UNPACK: &str = "unpack it first";
const NO_POINTS: &str = "give a file of points or heights instead";

/// A format, and how to get at its points.
#[derive(Clone, Copy)]
struct Foreign {
    what: &'static str,
    advice: &'static str,
}

const fn foreign(what: &'static str, advice: &'static str) -> Foreign {
    Foreign { what, advice }
}

/// Formats with no signature of their own, or whose signature is only their container's.
const ENDINGS: &[(&[&str], Foreign)] = &[
    (&["xlsx", "xlsm", "xls", "ods"], foreign("a spreadsheet's workbook", SHEET)),
    (&["docx", "doc", "odt", "pptx"], foreign("an office document", NO_POINTS)),
    (&["hgt"], foreign("an SRTM .hgt grid", NOT_A_TABLE)),
    (&["img"], foreign("an .img raster", NOT_A_TABLE)),
    (&["bil", "bip", "bsq", "flt", "gtx", "sdat", "rst"], foreign("a raw binary grid", RASTER)),
    (&["adf"], foreign("an ArcInfo binary grid", RASTER)),
    (&["dt0", "dt1", "dt2"], foreign("a DTED grid", RASTER)),
    (&["ecw", "sid", "bmp", "webp"], foreign("a picture", RASTER)),
    (&["dbf"], foreign("a dBASE table", "save it as CSV, as with `ogr2ogr out.csv IN`")),
    (&["mif"], foreign("a MapInfo file", VECTOR)),
    (&["obj"], foreign("a Wavefront OBJ mesh", EXPORT)),
    (&["stl"], foreign("an STL mesh", EXPORT)),
    (&["gsf", "all", "kmall", "s7k", "xtf", "sgy", "segy"], foreign("a sonar or seismic record", EXPORT)),
    (&["rxp", "rdbx", "fls", "rcp", "rcs", "zlas"], foreign("a vendor's point cloud", EXPORT)),
];

const SIGNATURES: &[(&[&[u8]], Foreign)] = &[
    (&[b"%PDF-"], foreign("a PDF document", NO_POINTS)),
    (&[b"%!PS", b"{\\rtf"], foreign("a PostScript or RTF document", NO_POINTS)),
    (&[b"\xd0\xcf\x11\xe0"], foreign("an Excel workbook or another Office file", SHEET)),
    (&[b"PK\x03\x04", b"PK\x05\x06"], foreign("a zip archive or a workbook", "unpack it, or save it as CSV")),
    (&[b"7z\xbc\xaf", b"Rar!\x1a"], foreign("a 7z or RAR archive", UNPACK)),
    (
        &[b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"],
        foreign("compressed with bzip2, xz or Zstandard", UNPACK),
    ),
    (&[b"\x89PNG"], foreign("a PNG picture", RASTER)),
    (&[b"\xff\xd8\xff"], foreign("a JPEG picture", RASTER)),
    (&[b"GIF87a", b"GIF89a"], foreign("a GIF picture", RASTER)),
    (&[b"\0\0\0\x0cjP", b"\xff\x4f\xff\x51"], foreign("a JPEG 2000 raster", RASTER)),
    (&[b"EHFA_HEADER_TAG"], foreign("an Erdas Imagine .img raster", NOT_A_TABLE)),
    (&[b"DSAA"], foreign("a Surfer ASCII grid", RASTER)),
    (&[b"DSBB", b"DSRB"], foreign("a Surfer binary grid", RASTER)),
    (&[b"GRIB\0", b"GRIB\xff"], foreign("a GRIB grid", RASTER)),
    (&[b"\x0e\x03\x13\x01"], foreign("an HDF4 file", RASTER)),
    (&[b"ENVI\n", b"ENVI\r"], foreign("the header of an ENVI grid", "convert the grid beside it to GeoTIFF")),
    (&[b"\0\0\x27\x0a"], foreign("a shapefile under another name", "give the file that ends in .shp")),
    (&[b"ARROW1\0"], foreign("an Arrow table", "save it as Parquet or CSV")),
    (&[b"\x93NUMPY"], foreign("a NumPy array", "save it as CSV, as with `numpy.savetxt`")),
    (&[b"ASTM-E57"], foreign("an E57 scan", NOT_A_TABLE)),
    (&[b"AutoCAD Binary DXF"], foreign("a DXF drawing", VECTOR)),
    (&[b"# vtk DataFile"], foreign("a VTK file", EXPORT)),
    (&[b"version https://git-lfs"], foreign("a Git LFS pointer", "fetch the file with `git lfs pull`")),
];

/// XML formats, recognised by the name of an element near the top.
const XML: &[(&str, Foreign)] = &[
    ("<vrtdataset", foreign("a GDAL VRT", MOSAIC)),
    ("<ogrvrtdatasource", foreign("an OGR VRT", VECTOR)),
    ("<html", foreign("an HTML page", "give the address of the data, or download it again")),
    ("<kml", foreign("KML under another name", "end its name in .kml")),
    (
        "<gpx",
        foreign(
            "GPX",
            "save its `track_points` or `waypoints` as CSV, as with `ogr2ogr out.csv IN track_points -lco GEOMETRY=AS_XY`",
        ),
    ),
    ("opengis.net/gml", foreign("GML", VECTOR)),
    ("<landxml", foreign("LandXML", EXPORT)),
    ("<workbook", foreign("a spreadsheet in XML", SHEET)),
    ("<", foreign("an XML document", NO_POINTS)),
];

/// Fails unless the file is text that may be a table. `skips_rows` means that the user skips its header.
pub fn check(name: &str, head: &Head, skips_rows: bool) -> Result<()> {
    let name = name.to_lowercase();
    let ending = name.trim_end_matches(".gz").rsplit_once('.').map_or("", |(_, ending)| ending);
    let bytes = head.text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&head.text);
    let named = ENDINGS.iter().find(|(endings, _)| endings.contains(&ending)).map(|entry| entry.1);
    let signed = SIGNATURES.iter().find(|(marks, _)| marks.iter().any(|mark| bytes.starts_with(mark)));
    let is_tar = bytes.get(257..).is_some_and(|rest| rest.starts_with(b"ustar"));
    let found = named.or(signed.map(|entry| entry.1)).or(is_tar.then_some(foreign("a tar archive", UNPACK)));
    if let Some(Foreign { what, advice }) = found.or_else(|| by_layout(bytes, ending, skips_rows)) {
        let is_read = [NOT_A_TABLE, ASCII_GRID, MOSAIC].contains(&advice);
        let limit = if is_read { "is not a table" } else { "Swathe does not read as points or cells" };
        fail!(Unsupported, "it is {what}, which {limit}; {advice}");
    }
    if head.is_whole && bytes.trim_ascii().is_empty() {
        fail!(Damaged, "the file is empty");
    }
    if is_binary(bytes) {
        let hint = match head.packing.is_gzip {
            true => "inside the gzip it is not text, so unpack it first",
            false => "it is binary, with no signature that Swathe knows; convert it to LAZ, CSV or GeoTIFF",
        };
        fail!(Unsupported, "not a known format: {hint}");
    }
    Ok(())
}

/// Whether the bytes are binary. A ninth of random bytes are control characters, whereas text has at most a few.
fn is_binary(bytes: &[u8]) -> bool {
    let has_many = |bytes: &[u8]| {
        let controls = bytes.iter().filter(|&&byte| byte < b' ' && !byte.is_ascii_whitespace()).count();
        controls > 2 + bytes.len() / 32
    };
    // Text that was cut short may end in zeros, and binary data may follow a header of text.
    let written = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    has_many(&bytes[..bytes.len().min(1024)]) || has_many(&bytes[..written])
}

/// Recognises foreign text formats by their first lines.
fn by_layout(bytes: &[u8], ending: &str, skips_rows: bool) -> Option<Foreign> {
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(16 << 10)]).to_lowercase();
    let text = text.trim_start();
    let is_gap = |letter: char| letter.is_whitespace() || matches!(letter, ':' | '=');
    let lines =
        text.split(['\n', '\r']).map(|line| line.split(is_gap).filter(|word| !word.is_empty()).collect());
    let lines: Vec<Vec<&str>> = lines.filter(|words: &Vec<_>| !words.is_empty()).take(64).collect();
    let begins = |word: &str| lines.first().is_some_and(|line| line[0] == word);
    let has = |keys: &[&str]| keys.iter().all(|key| lines.iter().any(|line| line[0] == *key));
    let has_numbers = |counts: &[usize]| {
        let fits = |(line, &count): (&Vec<&str>, _)| {
            line.len() == count && line.iter().all(|word| is_number(word.as_bytes()))
        };
        lines.len() >= counts.len() && lines.iter().zip(counts).all(fits)
    };
    let is_xml =
        text.starts_with("<?xml") || text.starts_with("<!") || text.contains("</") || text.contains("/>");
    let opens = |bracket: char, next: &[char]| {
        text.strip_prefix(bracket).is_some_and(|rest| rest.trim_start().starts_with(next))
    };
    let is_json = opens('{', &['"', '}']) || opens('[', &['[', '{']) || ending.ends_with("json");
    let is_dxf = lines.windows(2).take(8).any(|pair| pair[0] == ["0"] && pair[1] == ["section"]);
    Some(match () {
        () if text.starts_with('<') && is_xml => XML.iter().find(|(tag, _)| text.contains(tag))?.1,
        () if is_json && text.contains("\"coordinates\"") => {
            foreign("GeoJSON under another name", "end its name in .geojson")
        }
        () if is_json => foreign("JSON", "save its points as CSV"),
        () if has(&["ncols", "nrows"]) && !has(&["begin_of_head"]) => {
            foreign("an ESRI ASCII grid", ASCII_GRID)
        }
        () if has(&["north", "south", "rows", "cols"]) => foreign("a GRASS ASCII grid", ASCII_GRID),
        () if has(&["begin_of_head"]) => foreign("an ISG geoid grid", RASTER),
        () if has(&["#points", "#rows"]) => foreign("a GXF grid", RASTER),
        () if lines.iter().any(|line| line[0].starts_with('@') && line.concat().contains(",grid,")) => {
            foreign("a ZMap grid", RASTER)
        }
        () if ending == "dem" && text.find(['\n', '\r']).is_none_or(|end| end > 800) => {
            foreign("a USGS DEM grid", RASTER)
        }
        // A PTX scan's points are in the scanner's own frame, and need the matrix in the header.
        () if has_numbers(&[1, 1, 3, 3, 3, 3, 4, 4, 4, 4]) => foreign("a PTX scan", CLOUD),
        () if is_dxf => foreign("a DXF drawing", VECTOR),
        () if text.starts_with("ac10") && bytes.get(6) == Some(&0) => foreign("a DWG drawing", EXPORT),
        () if begins("solid") && has(&["facet", "vertex"]) => foreign("an STL mesh", EXPORT),
        () if has(&["v"]) && (has(&["f"]) || has(&["mtllib"])) => foreign("a Wavefront OBJ mesh", EXPORT),
        () if lines.first().is_some_and(|line| *line == ["off"]) => foreign("an OFF mesh", EXPORT),
        () if skips_rows && !is_binary(bytes) => return None,
        () if begins("ply") && has(&["format"]) => foreign("a PLY cloud or mesh", NOT_A_TABLE),
        () if has(&["fields", "size", "data"]) => foreign("a PCD cloud", CLOUD),
        () => return None,
    })
}
