//! What is done with each kind of input.

use std::sync::LazyLock;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::{
    Case, Sample, Target,
    case::{
        Action::{self, *},
        Call,
    },
    header_samples,
    samples::{self, REGION},
    survey_samples, vector_samples,
};

macro_rules! targets {
    ($($(#[$doc:meta])+ $target:ident: $name:literal, $samples:path, $case:expr;)+) => {
        $($(#[$doc])+ pub static $target: Target =
            Target { name: $name, samples: LazyLock::new($samples), case: $case };)+
    };
}

targets! {
    /// Chunks of LAZ.
    LAZ: "laz", samples::laz_chunks, |_, bytes, random| Case::Decode(bytes.to_vec(), random.u64(..));
    /// Whole files of LAS and LAZ.
    LAS: "las", samples::las, las;
    /// COPC.
    COPC: "copc", samples::copc, octree;
    /// Each file of an EPT.
    EPT: "ept", samples::ept, octree;
    /// CSV and XYZ, plain and gzipped.
    TEXT: "text", samples::text, text;
    /// Sidecars and stack states.
    SIDECAR: "sidecar", samples::sidecars, sidecar;
    /// Regions as text and as files.
    REGIONS: "region", samples::regions, region;
    /// Hook strings and the other words of `swathe run`.
    HOOK: "hook", samples::hooks, hook;
    /// GeoTIFF.
    TIFF: "tiff", samples::tiff, raster;
    /// HDF5, NetCDF and BAG.
    HDF5: "hdf5", samples::netcdf, raster;
    /// ESRI and GRASS ASCII grids.
    ASCII_GRID: "ascii_grid", header_samples::ascii_grids, raster;
    /// VRT.
    VRT: "vrt", header_samples::vrt, raster;
    /// PLY.
    PLY: "ply", header_samples::ply, |sample, bytes, random| call(sample, bytes, &sample.name, any_end(random), json!({}));
    /// E57.
    E57: "e57", header_samples::e57, |sample, bytes, random| {
        call(sample, &header_samples::e57_pages(bytes), &sample.name, any_end(random), json!({}))
    };
    /// GeoPackage.
    GEOPACKAGE: "gpkg", vector_samples::geopackages, layer;
    /// FlatGeobuf.
    FLATGEOBUF: "fgb", vector_samples::flatgeobufs, layer;
    /// Parquet and GeoParquet.
    PARQUET: "parquet", vector_samples::parquets, layer;
    /// KMZ, zipped shapefiles, and filters on attributes.
    FEATURES: "features", vector_samples::zips_and_filters, layer;
    /// S-57 cells and their updates.
    S57: "s57", survey_samples::charts, |sample, bytes, random| call(sample, bytes, "a.000", any_end(random), json!({}));
    /// MB-System's format 71.
    FBT: "fbt", survey_samples::pings, |sample, bytes, random| {
        call(sample, bytes, &sample.name, any_end(random), json!({ "want_flagged": random.bool() }))
    };
    /// Each file of a file geodatabase.
    GEODATABASE: "gdb", survey_samples::geodatabases, |sample, bytes, random| {
        call(sample, bytes, swathe_vectors::CATALOG, any_end(random), json!({}))
    };
    /// Erdas Imagine.
    ERDAS: "hfa", survey_samples::erdas, raster;
    /// Zip, tar and gzip.
    ARCHIVE: "archive", samples::archives, |sample, bytes, _| call(sample, bytes, &sample.name, (Run, "unzip"), json!({}));
}

/// What to do with a file, and through which hook, if any.
type End<'a> = (Action, &'a str);

const GRID: End = (Run, "grid:inc=5,output=o.tif");
const READS: [End; 4] =
    [(Scan, ""), (Stream, ""), GRID, (Run, "grid:inc=20,crs=3857,output=o.tif,mode=stddev")];
const OTHERS: [End; 8] = [
    (Run, "multi_stack:res=5,classes=all"),
    (Stream, "points2pixels:x_inc=5"),
    (Stream, "block_thin:res=3"),
    (Run, "write:output=o.las"),
    (Run, "write:output=o.laz"),
    (Run, "write:output=o.copc.laz"),
    (Run, "write:output=o.csv,columns=all"),
    (Run, "write:output=o.parquet"),
];

fn any_end(random: &mut Rng) -> End<'static> {
    if random.bool() { pick(&READS, random) } else { pick(&OTHERS, random) }
}

fn pick<T: Clone>(choices: &[T], random: &mut Rng) -> T {
    choices[random.usize(..choices.len())].clone()
}

/// `value` one time in three, and else null.
fn sometimes(value: impl Into<Value>, random: &mut Rng) -> Value {
    if random.u8(..3) == 0 { value.into() } else { Value::Null }
}

fn call(sample: &Sample, bytes: &[u8], path: &str, (action, hook): End, options: Value) -> Case {
    call_with(sample, bytes, action, &[path, hook], options)
}

/// Empty words and null options are left out.
fn call_with(sample: &Sample, bytes: &[u8], action: Action, words: &[&str], options: Value) -> Case {
    let mut files = sample.beside.clone();
    if !sample.name.is_empty() {
        files.insert(sample.name.clone(), bytes.to_vec());
    }
    let mut options = options.as_object().cloned().unwrap_or_default();
    options.retain(|_, value| !value.is_null());
    options.extend([("memory".into(), "512M".into()), ("sidecars".into(), "beside".into())]);
    let words = words.iter().filter(|word| !word.is_empty()).map(|&word| word.to_owned()).collect();
    Case::Call(files, Call { action, words, options })
}

fn las(sample: &Sample, bytes: &[u8], random: &mut Rng) -> Case {
    let options = json!({ "recover": random.bool(), "region": sometimes(REGION, random) });
    call(sample, bytes, &sample.name, any_end(random), options)
}

fn octree(sample: &Sample, bytes: &[u8], random: &mut Rng) -> Case {
    let options = json!({
        "recover": random.bool(),
        "region": sometimes("100/700/100/700", random),
        "resolution": sometimes(random.u8(1..), random),
        "trust_octree": sometimes(false, random),
    });
    let root = if sample.beside.is_empty() { &sample.name } else { "ept.json" };
    call(sample, bytes, root, any_end(random), options)
}

fn text(sample: &Sample, bytes: &[u8], random: &mut Rng) -> Case {
    let arguments = [
        ("skiprows", json!(1)),
        ("delimiter", json!("space")),
        ("decimal", json!("comma")),
        ("usecols", json!("1/0/2")),
        ("z_scale", json!(-10)),
    ];
    let (name, value) = pick(&arguments, random);
    let options = json!({
        "recover": random.bool(),
        "ragged": random.bool(),
        "region": sometimes(REGION, random),
        name: sometimes(value, random),
    });
    call(sample, bytes, &sample.name, any_end(random), options)
}

fn sidecar(sample: &Sample, bytes: &[u8], random: &mut Rng) -> Case {
    match sample.name.strip_suffix(".inf") {
        Some(source) => {
            let region = pick(&[Some(REGION), Some("494000/494020/4877009/4877020"), None], random);
            call(sample, bytes, source, any_end(random), json!({ "region": region }))
        }
        None => call(sample, bytes, "a.laz", (Run, "multi_stack:res=5,state=a.state"), json!({})),
    }
}

fn region(sample: &Sample, bytes: &[u8], random: &mut Rng) -> Case {
    let file = sample.name.replace(".prj", ".shp").replace(".dbf", ".shp");
    let region = if file.is_empty() { String::from_utf8_lossy(bytes) } else { file.as_str().into() };
    let with_hook = |source, hook: String| call(sample, bytes, source, (Run, &hook), json!({}));
    match random.u8(..3) {
        0 if !file.is_empty() => with_hook("a.laz", format!("vector_crop:vector={file}")),
        1 if !file.is_empty() => {
            with_hook("a.tif", format!("zonal:aois={file},output=o.geojson,stats=mean/aoi_area"))
        }
        _ => call(sample, bytes, "a.laz", pick(&READS, random), json!({ "region": region })),
    }
}

fn layer(sample: &Sample, bytes: &[u8], random: &mut Rng) -> Case {
    let file = &sample.name;
    if file.is_empty() {
        return call(sample, bytes, "b.fgb", (Scan, ""), json!({ "where": String::from_utf8_lossy(bytes) }));
    }
    let with_hook = |source, hook: String| call(sample, bytes, source, (Run, &hook), json!({}));
    match random.u8(..6) {
        0 => with_hook("a.laz", format!("vector_crop:vector={file},vector_where=id>0")),
        1 => with_hook("a.tif", format!("zonal:aois={file},keep=all,output=o.gpkg")),
        2 | 3 => {
            with_hook(file, "zonal:aois=zones.geojson,columns=id,stats=mean/median,weighting=ratio".into())
        }
        _ => call(sample, bytes, file, any_end(random), json!({ "region": sometimes(REGION, random) })),
    }
}

fn hook(sample: &Sample, bytes: &[u8], random: &mut Rng) -> Case {
    let text = String::from_utf8_lossy(bytes);
    call_with(
        sample,
        bytes,
        Command,
        &text.lines().collect::<Vec<_>>(),
        json!({ "region": sometimes(REGION, random) }),
    )
}

fn raster(sample: &Sample, bytes: &[u8], random: &mut Rng) -> Case {
    let end = pick(
        &[(Scan, ""), (Scan, ""), (Stream, ""), GRID, (Run, "raster_fill:max_dist=3"), (Run, "hillshade")],
        random,
    );
    let path = if sample.beside.is_empty() || sample.name.ends_with(".vrt") { &sample.name } else { "a.tif" };
    call(sample, bytes, path, end, json!({ "region": sometimes(REGION, random) }))
}
