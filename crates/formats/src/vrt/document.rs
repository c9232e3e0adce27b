//! A VRT's XML. An element that is not known to be harmless is refused by name, so that no VRT is half read.

use std::cmp::Reverse;

use roxmltree::{Document, Node};
use swathe_core::{Error, ErrorCode, NumberType, Result, fail, paths};
use swathe_crs::{Crs, Declared};

use super::{Resolver, paste::Blend, placement::Placement};
use crate::{
    raster::{Band, Layout},
    raster_points::RasterFile,
    xml::{child_number, child_text, geotransform},
};

const DATASET_PARTS: &str = "SRS GeoTransform Metadata VRTRasterBand MaskBand OverviewList";
const BAND_PARTS: &str = "SimpleSource ComplexSource NoDataValue HideNoDataValue Description UnitType Offset Scale \
                          ColorInterp ColorTable CategoryNames GDALRasterAttributeTable Metadata Histograms Overview";
const SOURCE_PARTS: &str =
    "SourceFilename SourceBand SourceProperties SrcRect DstRect NODATA UseMaskBand ScaleOffset ScaleRatio";
/// GDAL's names, in the order of [`NumberType::ALL`].
const TYPES: [&str; 10] =
    ["Byte", "Int8", "UInt16", "Int16", "UInt32", "Int32", "UInt64", "Int64", "Float32", "Float64"];
/// GDAL's prefixes for remote files, and ours.
const PREFIXES: [(&str, &str); 4] =
    [("/vsicurl/", ""), ("/vsis3/", "s3://"), ("/vsigs/", "gs://"), ("/vsiaz/", "az://")];
const MAX_SIDE: u32 = 1 << 22;
/// A window is large, so that few of its sources' blocks straddle its edges and are unpacked twice.
const WINDOW_SIDE: u32 = 1024;

pub struct Vrt {
    pub layout: Layout,
    pub alpha: Option<usize>,
    pub sources: Vec<Vec<Source>>,
    pub about: RasterFile,
}

pub struct Source {
    pub path: String,
    /// Counted from 1.
    pub band: usize,
    pub placement: Placement,
    pub blend: Blend,
}

impl Source {
    /// The name of the source at `path`, for messages. It has no query.
    pub fn name_of(path: &str) -> &str {
        paths::split(path.split('?').next().unwrap_or_default()).1
    }
}

pub fn parse(text: &str, resolve: Resolver) -> Result<Vrt> {
    let document =
        Document::parse(text).map_err(|cause| ErrorCode::Damaged.error(format!("not valid XML: {cause}")))?;
    let root = document.root_element();
    if !root.has_tag_name("VRTDataset") {
        return Err(refusal(root.tag_name().name()));
    }
    check_parts(root, DATASET_PARTS)?;
    // The sources' own masks apply in any case, so a mask that only joins them adds nothing.
    let of_masks = children(root, "MaskBand").flat_map(|mask| mask.descendants());
    if of_masks.filter(|node| node.has_tag_name("SourceBand")).any(|band| band.text() != Some("mask,1")) {
        return Err(refusal("MaskBand"));
    }
    let side = |name| root.attribute(name)?.parse().ok().filter(|side| (1..=MAX_SIDE).contains(side));
    let Some(size) = side("rasterXSize").zip(side("rasterYSize")).map(<[u32; 2]>::from) else {
        fail!(Damaged, "its rasterXSize and rasterYSize must be from 1 to {MAX_SIDE}");
    };
    let nodes: Vec<_> = children(root, "VRTRasterBand").collect();
    let (mut bands, mut sources) = (Vec::new(), Vec::<Vec<_>>::new());
    for &node in &nodes {
        check_parts(node, BAND_PARTS)?;
        bands.push(band(node)?);
        let listed = node.children().filter(|child| child.tag_name().name().ends_with("Source"));
        sources.push(listed.map(|child| source(child, size, resolve)).collect::<Result<_>>()?);
    }
    let (geotransform, block) = (geotransform(root)?, block(root));
    let layout = Layout {
        size,
        number: number_type(&nodes)?,
        bands,
        geotransform,
        block,
        block_origin: block_origin(sources.iter().flatten(), block),
    };
    let alpha = nodes.iter().position(|&node| child_text(node, "ColorInterp") == Some("Alpha"));
    let mut about = RasterFile { format: "VRT".into(), ..RasterFile::default() };
    match child_text(root, "SRS").map(Crs::parse) {
        Some(Ok(crs)) => about.declared = Declared::from(crs),
        Some(Err(error)) => about.warnings.push(format!("its CRS cannot be used: {error}")),
        None => {}
    }
    // GDAL gives a BAG's CRS an axis of depth, though its values grow upward.
    let is_bag = |source: &Source| paths::extension(Source::name_of(&source.path)) == "bag";
    if sources.iter().flatten().any(is_bag) {
        about.declared.point_up();
    }
    Ok(Vrt { layout, alpha, sources, about })
}

fn children<'a, 'input>(
    node: Node<'a, 'input>,
    name: &'static str,
) -> impl Iterator<Item = Node<'a, 'input>> {
    node.children().filter(move |child| child.has_tag_name(name))
}

fn refusal(feature: &str) -> Error {
    ErrorCode::Unsupported.error(format!(
        "the VRT uses {feature:.80}, and Swathe follows only mosaics of rasters; run `gdal_translate IN out.tif`"
    ))
}

fn check_parts(node: Node, known: &str) -> Result<()> {
    let other = node.children().filter(Node::is_element).map(|child| child.tag_name().name());
    let other = other.into_iter().find(|name| !known.split(' ').any(|own| own == *name));
    let class = node.attribute("subClass").filter(|class| *class != "VRTSourcedRasterBand");
    match (class, other) {
        (Some(class), Some(other)) => Err(refusal(&format!("{class} with {other}"))),
        _ => class.or(other).map_or(Ok(()), |feature| Err(refusal(feature))),
    }
}

fn number_type(bands: &[Node]) -> Result<NumberType> {
    let mut names =
        bands.iter().map(|band| band.attribute("dataType").filter(|name| *name != "UInt8").unwrap_or("Byte"));
    let Some(first) = names.next() else { fail!(Damaged, "the VRT has no bands") };
    if names.any(|name| name != first) {
        return Err(refusal("bands of different types"));
    }
    TYPES.iter().position(|name| *name == first).map(|at| NumberType::ALL[at]).ok_or_else(|| refusal(first))
}

fn block(root: Node) -> [u32; 2] {
    let first = root.descendants().find(|node| node.has_tag_name("SourceProperties"));
    let width = |name| first?.attribute(name)?.parse::<u32>().ok();
    window_size(width("BlockXSize").filter(|block| Some(*block) == width("RasterXSize")))
}

/// Windows start where the largest source that is not resampled does, so that none of its blocks is unpacked twice.
fn block_origin<'a>(sources: impl Iterator<Item = &'a Source>, block: [u32; 2]) -> [u32; 2] {
    let placements = sources.map(|source| source.placement).filter(Placement::is_cell_for_cell);
    let largest = placements.min_by_key(|own| Reverse((own.to[0][1] * own.to[1][1]) as u64));
    let start = |own: Placement, axis: usize| (own.to[axis][0] - own.from[axis][0]).round() as i64;
    [0, 1].map(|axis| largest.map_or(0, |own| start(own, axis).rem_euclid(block[axis].into()) as u32))
}

/// Windows are as wide as the first source's `strip`, if it is stored in strips, and otherwise square.
pub fn window_size(strip: Option<u32>) -> [u32; 2] {
    let columns = strip.unwrap_or(WINDOW_SIDE).clamp(WINDOW_SIDE, WINDOW_SIDE * WINDOW_SIDE / 2);
    [columns, WINDOW_SIDE * WINDOW_SIDE / columns]
}

fn band(node: Node) -> Result<Band> {
    Ok(Band {
        name: child_text(node, "Description").map(String::from),
        nodata: nodata(node, "NoDataValue")?,
        second_nodata: None,
        scale: child_number(node, "Scale", 1.0)?,
        offset: child_number(node, "Offset", 0.0)?,
        unit: child_text(node, "UnitType").map(String::from),
    })
}

fn nodata(node: Node, name: &str) -> Result<Option<f64>> {
    let parse = |text: &str| {
        text.parse().map_err(|_| ErrorCode::Damaged.error(format!("its {name} is not a number")))
    };
    child_text(node, name).map(parse).transpose()
}

fn source(node: Node, size: [u32; 2], resolve: Resolver) -> Result<Source> {
    check_parts(node, SOURCE_PARTS)?;
    let Some(name) = child_text(node, "SourceFilename") else {
        fail!(Damaged, "a source has no SourceFilename")
    };
    let band = child_text(node, "SourceBand").unwrap_or("1");
    let band = band.parse().map_err(|_| refusal(&format!("the SourceBand `{band}`")))?;
    let placement = match [rectangle(node, "SrcRect")?, rectangle(node, "DstRect")?] {
        [Some(from), Some(to)] => Placement { from, to },
        [None, None] => {
            let whole = size.map(|side| [0.0, side.into()]);
            Placement { from: whole, to: whole }
        }
        _ => return Err(refusal("a source with only one of SrcRect and DstRect")),
    };
    let resampling = node.attribute("resampling").filter(|name| !name.to_lowercase().starts_with("near"));
    if let Some(method) = resampling.filter(|_| !placement.is_cell_for_cell()) {
        return Err(refusal(&format!("{method} resampling")));
    }
    let blend = Blend {
        nodata: nodata(node, "NODATA")?,
        uses_mask: child_text(node, "UseMaskBand").is_some_and(|text| text.eq_ignore_ascii_case("true")),
        scale: child_number(node, "ScaleRatio", 1.0)?,
        offset: child_number(node, "ScaleOffset", 0.0)?,
    };
    let is_beside = children(node, "SourceFilename")
        .flat_map(|name| name.attributes())
        .any(|own| own.name().eq_ignore_ascii_case("relativeToVRT") && own.value().trim() != "0");
    Ok(Source { path: resolve(&without_prefix(name)?, is_beside)?, band, placement, blend })
}

/// A source's name as Swathe spells it.
fn without_prefix(name: &str) -> Result<String> {
    let remote =
        PREFIXES.iter().find_map(|(gdals, ours)| Some(format!("{ours}{}", name.strip_prefix(gdals)?)));
    // One letter ahead of a colon is a drive, and more are a driver, as in `NETCDF:"a.nc":z`.
    let has_driver = name.split_once(':').is_some_and(|(driver, rest)| {
        driver.len() > 1 && !driver.contains(['/', '\\', '.']) && !rest.starts_with("//")
    });
    match remote {
        Some(url) => Ok(url),
        None if name.starts_with("/vsi") => {
            Err(refusal(&format!("/{}/", name.split(['/', '?']).nth(1).unwrap_or_default())))
        }
        None if has_driver => {
            Err(refusal(&format!("a {} source", name.split(':').next().unwrap_or_default())))
        }
        None => Ok(name.replace('\\', "/")),
    }
}

fn rectangle(source: Node, name: &'static str) -> Result<Option<[[f64; 2]; 2]>> {
    let Some(node) = children(source, name).next() else { return Ok(None) };
    let number = |name| node.attribute(name)?.parse::<f64>().ok().filter(|number| number.abs() < 1e12);
    let axis = |offset, length| Some([number(offset)?, number(length).filter(|length| *length > 0.0)?]);
    match axis("xOff", "xSize").zip(axis("yOff", "ySize")) {
        Some(axes) => Ok(Some(axes.into())),
        None => fail!(Damaged, "a {name} is not a rectangle"),
    }
}
