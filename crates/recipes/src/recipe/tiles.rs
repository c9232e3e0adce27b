//! The boxes of a region. A recipe runs once for each, with its own folder and placeholders.

use std::collections::HashMap;

use serde_json::{Value, json};
use swathe_core::{Arguments, Extent, Host, Region, Result, is_url, paths, unknown_name};
use swathe_crs::Crs;
use swathe_job::options::{RunOptions, text_of};
use swathe_sources::region::boxes;

use super::modifiers::Buffer;

pub struct RegionBox {
    /// The box's name, if the region has several.
    pub name: Option<String>,
    /// The run's options, with this box's region and output folder.
    pub options: Arguments,
    /// The folder that holds each module's downloads. It is absolute wherever there is a working
    /// directory.
    pub downloads: String,
    /// The value of each `%name%`. Empty unless the job is a recipe.
    placeholders: Vec<(&'static str, String)>,
}

pub async fn tiles(
    host: &impl Host,
    options: Arguments,
    name: String,
    is_recipe: bool,
    buffers: &[Buffer],
) -> Result<Vec<RegionBox>> {
    let (given, _) = RunOptions::split(&options)?;
    let outdir = paths::absolute(host, given.outdir.as_deref().unwrap_or(".")).await?;
    let cache = match &given.shared_cache {
        Some(folder) => Some(paths::absolute(host, folder).await?),
        None => None,
    };
    let regions = match given.region.as_ref().filter(|_| is_recipe) {
        Some(region) => boxes(host, region, &given).await?,
        None => Vec::new(),
    };
    buffers.iter().try_for_each(|buffer| buffer.check(&regions))?;
    let (is_tiled, mut uses) = (regions.len() > 1, HashMap::new());
    let tile = |region: Option<&Region>| {
        let mut options = options.clone();
        let tag = region.as_ref().map_or_else(String::new, |region| tag(&region.extent));
        // Boxes less than 0.01 apart would get the same tag, so repeats are numbered.
        let tag = match uses.entry(tag.clone()).and_modify(|uses| *uses += 1).or_insert(1) {
            1 => tag,
            number => format!("{tag}_{number}"),
        };
        let crs = region.as_ref().and_then(|region| region.crs.clone());
        let mut delivered = String::new();
        if let Some(region) = &region {
            // Widened boxes overlap, so none gives up its edge.
            let ceded = if buffers.is_empty() { ceded(region, &regions) } else { Vec::new() };
            options.extend((!ceded.is_empty()).then(|| ("regionCedes".to_owned(), json!(ceded))));
            let own_crs = crs.clone().or_else(|| options.get("regionSrs").map(text_of));
            let has_poles = region.extent.fits_degrees()
                && !buffers.is_empty()
                && own_crs.as_ref().is_none_or(|crs| Crs::parse(crs).is_ok_and(|crs| crs.is_geographic()));
            let spelt = |widen: fn(&Buffer, Extent) -> Extent, crs: &Option<String>| {
                let mut extent = buffers.iter().fold(region.extent, |extent, buffer| widen(buffer, extent));
                if has_poles {
                    [extent.south, extent.north] = [extent.south.max(-90.0), extent.north.min(90.0)];
                }
                let edges = extent.edges().map(|edge| edge.to_string()).join("/");
                crs.iter().fold(edges, |edges, crs| format!("{edges}@{crs}"))
            };
            options["region"] = spelt(Buffer::around, &crs).into();
            delivered = spelt(Buffer::delivered, &own_crs);
        }
        let folder = if is_tiled { paths::join(&outdir, &tag) } else { outdir.clone() };
        if is_tiled || given.outdir.is_some() {
            options.insert("outdir".into(), folder.clone().into());
        }
        let downloads = cache.clone().unwrap_or_else(|| folder.clone());
        let placeholders = [
            ("name", name.clone()),
            ("batch_name", tag.clone()),
            ("delivery_region", delivered),
            ("tile_dir", folder),
            ("outdir", outdir.clone()),
            ("shared_cache", downloads.clone()),
            ("cache_dir", downloads.clone()),
            (
                "region_srs",
                options.get("regionSrs").map(text_of).or(crs).unwrap_or_else(|| "EPSG:4326".into()),
            ),
        ];
        RegionBox {
            name: is_tiled.then_some(tag),
            options,
            downloads,
            placeholders: if is_recipe { placeholders.into() } else { Vec::new() },
        }
    };
    Ok(regions.iter().map(Some).chain(regions.is_empty().then_some(None)).map(tile).collect())
}

/// Fetchez's name for a box, from its north and west edges.
pub fn tag(&Extent { west, north, .. }: &Extent) -> String {
    let parts = |edge: f64| (edge.abs() as u64, (edge.abs() * 100.0) as u64 % 100);
    let ((north_whole, north_part), (west_whole, west_part)) = (parts(north), parts(west));
    let (latitude, longitude) = (if north < 0.0 { 's' } else { 'n' }, if west > 0.0 { 'e' } else { 'w' });
    format!("{latitude}{north_whole:02}x{north_part:02}_{longitude}{west_whole:03}x{west_part:02}")
}

impl RegionBox {
    /// `text`, with each `%name%` placeholder filled in.
    pub fn fill_text(&self, text: &str) -> Result<String> {
        let (mut filled, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once('%').filter(|_| !self.placeholders.is_empty()) {
            let name = after.split_once('%').map_or("", |(name, _)| name);
            filled += before;
            let looks_like_one =
                name.len() > 3 && name.chars().all(|c| c.is_ascii_lowercase() || c == '_') && !is_url(text);
            match self.placeholders.iter().find(|(known, _)| *known == name) {
                Some((_, value)) => (filled, rest) = (filled + value, &after[name.len() + 1..]),
                None if looks_like_one => {
                    return Err(unknown_name(
                        "placeholder",
                        name,
                        self.placeholders.iter().map(|(name, _)| *name),
                    ));
                }
                None => (filled, rest) = (filled + "%", after),
            }
        }
        Ok(filled + rest)
    }

    pub fn fill(&self, arguments: &Arguments) -> Result<Arguments> {
        arguments.iter().map(|(name, value)| Ok((name.clone(), self.fill_value(value)?))).collect()
    }

    fn fill_value(&self, value: &Value) -> Result<Value> {
        match value {
            Value::String(text) => self.fill_text(text).map(Into::into),
            Value::Array(items) => items.iter().map(|item| self.fill_value(item)).collect(),
            Value::Object(members) => self.fill(members).map(Into::into),
            _ => Ok(value.clone()),
        }
    }
}

/// The edges and corners of `own` whose points belong to neighbouring `boxes`, in those boxes'
/// coordinates.
pub fn ceded(own: &Region, boxes: &[Region]) -> Vec<[f64; 4]> {
    // Edges that were computed may differ in their last digits.
    let meet = |a: f64, b: f64| (a - b).abs() <= 1e-14 * a.abs().max(b.abs());
    let (ours, mut parts) = (own.extent, Vec::new());
    for theirs in boxes.iter().filter(|other| other.crs == own.crs).map(|other| other.extent) {
        let wraps = ours.fits_degrees() && theirs.fits_degrees();
        let is_east_of =
            |a: Extent, b: Extent| meet(a.west, b.east) || wraps && a != b && meet(a.west + 360.0, b.east);
        let [south, north] = [ours.south.max(theirs.south), ours.north.min(theirs.north)];
        let [west, east] = [ours.west.max(theirs.west), ours.east.min(theirs.east)];
        if is_east_of(theirs, ours) && (south <= north || meet(south, north)) {
            // Where two boxes circle the globe, each gives up one edge.
            let far = if meet(theirs.west, ours.east) { theirs.west.max(ours.east) } else { theirs.west };
            parts.push([theirs.west, far, south.min(north), north.max(south)]);
        } else if meet(theirs.north, ours.south) && west < east && !meet(west, east) {
            parts.push([west, east, theirs.north.min(ours.south), theirs.north]);
        }
    }
    parts
}
