//! ICESat-2 granules, which hold the same datasets once for each beam.

mod segments;

use swathe_core::{Remedy, Result, fail};
use swathe_crs::{Crs, Heights, Unit, VerticalDatum};

pub use self::segments::{Corrections, Segments};
use super::{
    Hdf5Args,
    args::choice,
    catalog::{GroupCatalog, split},
    datasets::Arrangement,
    table::{self, Kept, PointSet},
};
use crate::{Metadata, Reader};

/// The column `beam` counts these from 1.
const BEAMS: [&str; 6] = ["gt1l", "gt1r", "gt2l", "gt2r", "gt3l", "gt3r"];
/// In the order of the columns of `signal_conf_ph`.
const SURFACES: [&str; 5] = ["land", "ocean", "sea_ice", "land_ice", "inland_water"];
/// For each vertical datum, the terms to add to a photon's height: a sign and a dataset in `geophys_corr`.
const DATUMS: [(&str, &[(f64, &str)]); 4] = [
    ("ellipsoid", &[]),
    ("geoid", &[(-1.0, "geoid")]),
    ("ellipsoid-mean-tide", &[(1.0, "tide_earth_free2mean")]),
    ("geoid-mean-tide", &[(1.0, "tide_earth_free2mean"), (-1.0, "geoid"), (-1.0, "geoid_free2mean")]),
];

struct GranuleProduct {
    name: &'static str,
    /// The group within each beam that holds the product's datasets.
    group: &'static str,
    coordinates: [&'static str; 3],
    /// Further datasets, which become columns if the file has them.
    others: &'static [&'static str],
}

const ATL03: GranuleProduct = GranuleProduct {
    name: "ATL03",
    group: "heights",
    coordinates: ["lon_ph", "lat_ph", "h_ph"],
    others: &["delta_time", "quality_ph"],
};
const ATL08: GranuleProduct = GranuleProduct {
    name: "ATL08",
    group: "land_segments",
    coordinates: ["longitude", "latitude", "terrain/h_te_best_fit"],
    others: &["delta_time", "terrain/h_te_uncertainty", "canopy/h_canopy"],
};

/// Its datasets are in each beam's own group.
const ATL24: GranuleProduct = GranuleProduct {
    name: "ATL24",
    group: "",
    coordinates: ["lon_ph", "lat_ph", "ortho_h"],
    others: &["delta_time", "sigma_thu", "sigma_tvu"],
};
/// The choices of `water_surface`, each of which has a dataset of its name and `_h`.
const WATER_SURFACES: [&str; 3] = ["ortho", "ellipse", "surface"];
/// ATL24's class for the sea floor. Its other photons are the sea's surface, or noise.
const BATHYMETRY: u8 = 40;

impl GranuleProduct {
    /// The path of one of its datasets within a beam.
    fn path(&self, dataset: &str) -> String {
        if self.group.is_empty() { dataset.to_owned() } else { format!("{}/{dataset}", self.group) }
    }
}

/// Whether to read the file beam by beam: it has beam groups, and the user has not given full dataset paths.
pub fn applies(catalog: &GroupCatalog, args: &Hdf5Args) -> bool {
    let root = catalog.root();
    let is_whole = |path: &str| {
        let top = path.split('/').next().unwrap_or_default();
        root.groups.iter().any(|own| own == top) || root.datasets.iter().any(|own| own.path == top)
    };
    let has_beams = root.groups.iter().any(|group| BEAMS.contains(&group.as_str()));
    has_beams && !args.coordinates().is_ok_and(|paths| paths.into_iter().flatten().any(is_whole))
}

pub async fn open(catalog: &mut GroupCatalog<'_>, args: &Hdf5Args) -> Result<Box<dyn Reader>> {
    catalog.load(BEAMS.map(String::from).to_vec()).await?;
    let has = |product: &&GranuleProduct| {
        let mut members = catalog.groups.iter().flat_map(|group| &group.groups);
        members.any(|path| BEAMS.iter().any(|beam| split(path) == (beam, product.group)))
    };
    let is_bathymetry =
        BEAMS.iter().any(|beam| matches!(catalog.dataset(&format!("{beam}/class_ph")), Ok(Some(_))));
    let product = [&ATL03, &ATL08].into_iter().find(has).or(is_bathymetry.then_some(&ATL24));
    let mut coordinates = coordinates(product, args)?;
    if let Some(given) = &args.water_surface {
        if !is_bathymetry || args.coordinates()?[2].is_some() {
            fail!(InvalidArgument, "`water_surface` is only for ATL24, in place of `z`");
        }
        coordinates[2] =
            format!("{}_h", WATER_SURFACES[choice("water surface", Some(given), &WATER_SURFACES)?]);
    }
    if args.min_confidence.is_some() && !is_bathymetry {
        fail!(InvalidArgument, "`min_confidence` is only for ATL24; ATL03 takes `confidence_levels`");
    }
    if args.min_confidence.is_some_and(|least| !(0.0..=1.0).contains(&least)) {
        fail!(InvalidArgument, "`min_confidence` must be from 0 to 1");
    }
    let is_photons =
        product.is_some_and(|product| product.name == ATL03.name) && split(&coordinates[2]).0 == ATL03.group;
    let levels = confidence_levels(args)?;
    let (datum, terms) =
        DATUMS[choice("vertical datum", args.vertical_datum.as_deref(), &DATUMS.map(|datum| datum.0))?];
    if !is_photons && !terms.is_empty() {
        fail!(InvalidArgument, "`vertical_datum={datum}` is only for the photons of ATL03");
    }
    let surface = choice("surface", args.surface.as_deref(), &SURFACES)?;

    // Each further column's name and path, and whether it must be there.
    let mut columns: Vec<_> = args.columns().into_iter().map(|(name, path)| (name, path, true)).collect();
    let confidence = ("confidence".to_owned(), format!("heights/signal_conf_ph/{surface}"), levels.is_some());
    let others = product.iter().flat_map(|product| {
        product.others.iter().map(|path| (split(path).1.to_owned(), product.path(path), false))
    });
    let classes =
        [("classification", "class_ph", true), ("confidence", "confidence", args.min_confidence.is_some())];
    let classes = classes.map(|(name, path, is_required)| (name.to_owned(), path.to_owned(), is_required));
    let classes = classes.into_iter().filter(|_| is_bathymetry);
    for column in is_photons.then_some(confidence).into_iter().chain(classes).chain(others) {
        if columns.iter().all(|(name, ..)| *name != column.0) {
            columns.push(column);
        }
    }

    let beams = beams(catalog, args)?;
    let segment_paths = terms.iter().flat_map(|_| ["geolocation/segment_ph_cnt", "geophys_corr/geoid"]);
    let paths: Vec<_> = coordinates
        .iter()
        .chain(columns.iter().map(|column| &column.1))
        .map(String::as_str)
        .chain(segment_paths)
        .collect();
    let paths: Vec<_> =
        beams.iter().flat_map(|beam| paths.iter().map(move |path| format!("{beam}/{path}"))).collect();
    catalog.load_around(paths.iter().map(String::as_str)).await?;
    let (mut sets, mut absent, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
    for &beam in &beams {
        if catalog.variable(&format!("{beam}/{}", coordinates[2]))?.is_none() {
            absent.push(beam);
            continue;
        }
        let mut set = set(catalog, beam, &coordinates, &columns).await?;
        set.segments = Segments::new(catalog, beam, terms).await?;
        sets.push(set);
    }
    if sets.is_empty() {
        fail!(NoData, "there is no `{}` in {}", coordinates[2], beams.join(", "));
    }
    if !absent.is_empty() {
        warnings.push(format!("beams with no data: {}", absent.join(", ")));
    }
    if is_photons && args.confidence_levels.is_none() {
        warnings.push(
            "its photons include background noise; `confidence_levels=2/3/4` keeps only signal".to_owned(),
        );
    }

    let mut declared = super::declare(Some(Ok(Crs::wgs84())), &mut warnings);
    // Other datasets, such as a canopy's height, may be measured from anything.
    let z = split(&coordinates[2]).1;
    let is_known = z.starts_with("h_te_") || matches!(z, "ortho_h" | "ellipse_h" | "surface_h");
    if args.coordinates()?[2].is_none() || is_known {
        declared.heights = match datum.starts_with("geoid") || matches!(z, "ortho_h" | "surface_h") {
            true => Heights { unit: Some(Unit::metre()), datum: VerticalDatum::from_name("EGM2008") },
            false => Crs::from_epsg(4979)?.heights(),
        };
    }
    let format = product.map_or("ICESat-2".to_owned(), |product| format!("ICESat-2 {}", product.name));
    let kept = Kept {
        confidence_levels: levels.filter(|_| is_photons),
        least_confidence: args.min_confidence.map(|least| least as f32),
        classes: is_bathymetry.then(|| vec![BATHYMETRY]),
    };
    table::reader(Metadata { format, declared, warnings, ..Metadata::default() }, sets, kept)
}

/// The paths of x, y and z within each beam.
fn coordinates(product: Option<&GranuleProduct>, args: &Hdf5Args) -> Result<[String; 3]> {
    let given = args.coordinates()?;
    let suffix = if given[2].is_some_and(|path| path.ends_with("_20m")) { "_20m" } else { "" };
    let usual = |axis: usize| product.map(|product| product.path(product.coordinates[axis]) + suffix);
    match [0, 1, 2].map(|axis| given[axis].map(String::from).or_else(|| usual(axis))) {
        [Some(x), Some(y), Some(z)] => Ok([x, y, z]),
        _ => fail!(
            InvalidArgument,
            [Remedy::reader(
                "z",
                "name a dataset within a beam, such as `land_ice_segments/h_li`, with `x` and `y` likewise"
            )
            .choose("PATH")],
            "its beams hold no ATL03 photons, ATL08 segments or ATL24 bathymetry"
        ),
    }
}

fn beams(catalog: &GroupCatalog, args: &Hdf5Args) -> Result<Vec<&'static str>> {
    let Some(listed) = &args.beams else { return Ok(BEAMS.to_vec()) };
    let names = [&BEAMS[..], &["strong", "weak", "all"]].concat();
    let listed = listed
        .items()
        .iter()
        .map(|name| Ok(names[choice("beam", Some(name), &names)?]))
        .collect::<Result<Vec<_>>>()?;
    let is_wanted = |beam: &&str| {
        let strength = catalog.group(beam).and_then(|group| group.attributes.text("atlas_beam_type"));
        listed.iter().any(|name| name == beam || *name == "all" || Some(*name) == strength)
    };
    match BEAMS.into_iter().filter(is_wanted).collect::<Vec<_>>() {
        none if none.is_empty() => fail!(NoData, "none of its beams is {}", listed.join(" or ")),
        beams => Ok(beams),
    }
}

fn confidence_levels(args: &Hdf5Args) -> Result<Option<Vec<i8>>> {
    let Some(listed) = args.confidence_levels.as_ref().filter(|listed| listed.to_string() != "all") else {
        return Ok(None);
    };
    match listed
        .items()
        .iter()
        .map(|item| item.parse().ok().filter(|level| (-2..=4).contains(level)))
        .collect()
    {
        None => fail!(
            InvalidArgument,
            "`confidence_levels` is `all` or a list of levels from -2 to 4, such as 2/3/4"
        ),
        levels => Ok(levels),
    }
}

async fn set(
    catalog: &mut GroupCatalog<'_>,
    beam: &str,
    [x, y, z]: &[String; 3],
    columns: &[(String, String, bool)],
) -> Result<PointSet> {
    let mut require = async |path: &str| catalog.require(&format!("{beam}/{path}")).await;
    let [x, y, z] = &[require(x).await?, require(y).await?, require(z).await?];
    if x.shape() != z.shape() || y.shape() != z.shape() {
        let [x, y, z] = [x, y, z].map(|own| format!("`{}` {:?}", own.path, own.shape()));
        fail!(Damaged, "the shapes of {x}, {y} and {z} differ");
    }
    let arrangement = Arrangement::new(x, y, z)?;
    let mut fields = arrangement.coordinates([x, y, z], 0);
    for (name, path, is_required) in columns {
        let path = format!("{beam}/{path}");
        let field = if *is_required {
            Some(arrangement.field(&catalog.require(&path).await?, z, 0)?)
        } else {
            catalog.variable(&path).ok().flatten().and_then(|other| arrangement.field(&other, z, 0).ok())
        };
        fields.extend(field.map(|field| (name.clone(), field)));
    }
    let beam = BEAMS.iter().zip(1..).find_map(|(&own, number)| (own == beam).then_some(number));
    Ok(PointSet { shape: arrangement.shape, fields, beam, segments: None })
}
