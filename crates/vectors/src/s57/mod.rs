//! The soundings of an S-57 chart: a base file that ends in `.000`, and the updates beside it.

mod cell;
mod records;

use futures::{
    StreamExt,
    stream::{self, LocalBoxStream},
};
use swathe_core::{Extent, File, Result, fail, paths};
use swathe_formats::Detail;

use self::cell::{Cell, M_SDAT, SOUNDG};
use crate::{
    batch::{self, Batch},
    geometry::Role,
    schema::{Field, Kind, Part, Schema, Selection},
};

pub const LAYER: &str = "SOUNDG";
/// The standard allows a cell 5 MB.
const MAX_BYTES: u64 = 64 << 20;
const MAX_SOUNDINGS: usize = 2_000_000;
/// The attributes that are given as fields, with their codes.
const ATTRIBUTES: [(&str, u16); 3] = [("QUASOU", 125), ("SORDAT", 147), ("TECSOU", 156)];
const VERDAT: u16 = 185;
/// The datums from code 1 on. Those that EPSG lists have its names.
const DATUMS: [&str; 30] = [
    "MLWS",
    "MLLWS",
    "MSL",
    "Lowest low water",
    "MLW",
    "Lowest low water springs",
    "Approximate MLWS",
    "ISLW",
    "Low water springs",
    "Approximate LAT",
    "Nearly lowest low water",
    "MLLW",
    "Low Water",
    "Approximate MLW",
    "Approximate MLLW",
    "MHW",
    "MHWS",
    "High Water",
    "Approximate MSL",
    "High water springs",
    "MHHW",
    "Equinoctial spring low water",
    "LAT",
    "Local chart datum",
    "IGLD 1985 chart datum",
    "Mean water level",
    "LLWLT",
    "HHWLT",
    "Nearly highest high water",
    "HAT",
];

/// Describes the soundings. They are not kept, since a run may have thousands of cells open.
pub async fn open(file: &dyn File, selection: &Selection) -> Result<Schema> {
    if let Some(layer) = selection.layer.as_ref().filter(|layer| !layer.eq_ignore_ascii_case(LAYER)) {
        fail!(
            Unsupported,
            "only a chart's soundings, {LAYER}, are read; convert `{layer}` with `ogr2ogr out.gpkg IN {layer}`"
        );
    }
    let (cell, updates) = read(file).await?;
    let parameters = &cell.parameters;
    let unit = match parameters.depth_unit {
        1 => "metre",
        3 => "foot",
        4 => "fathom",
        _ => fail!(Unsupported, "its depths are in fathoms and feet together, or in no known unit"),
    };
    if parameters.coordinate_unit != 1 {
        fail!(Unsupported, "its coordinates are projected, and only longitude and latitude are read");
    }
    let mut warnings =
        Vec::from_iter((cell.edition == 0).then(|| "an update has withdrawn the chart".to_owned()));
    let crs = (parameters.horizontal_datum == 2).then(|| "EPSG:4326".to_owned());
    warnings.extend(crs.is_none().then(|| {
        format!("its horizontal datum is S-57's number {}, not WGS 84", parameters.horizontal_datum)
    }));
    let soundings = soundings(&cell, &[], false)?.geometries;
    let rows = 0..soundings.count();
    let extent = rows.clone().fold(Extent::EMPTY, |all, row| all.union(&soundings.extent(row)));
    Ok(Schema {
        format: "S-57",
        crs,
        z_unit: Some(unit.into()),
        depths_below: Some(datum(&cell)),
        fields: ATTRIBUTES.map(|(name, _)| Field::new(name, Kind::Text)).into(),
        count: Some(rows.len() as u64),
        extent: Some(extent).filter(|extent| !extent.is_empty()),
        has_heights: Some(true),
        revision: Some(format!("update {}", cell.update)),
        // A member of a zip has no entry, and its updates are in the zip.
        companions: if file.entry().is_some() { updates } else { Vec::new() },
        warnings,
        ..Schema::default()
    })
}

/// One part, whose detail is its whole [`Batch`].
pub fn parts(file: &dyn File, fields: Vec<Field>, keeps_heights: bool) -> LocalBoxStream<'_, Result<Part>> {
    let part = async move {
        let batch = soundings(&read(file).await?.0, &fields, keeps_heights)?;
        let vertices: usize = batch.rows().map(|row| batch.geometries.positions(row).count() + 4).sum();
        Ok(Part { bytes: Vec::new(), detail: Detail::new(&batch)?, memory: 64 * vertices as u64 })
    };
    stream::once(part).boxed_local()
}

/// The cell, with every update beside it applied, and the names of those.
async fn read(file: &dyn File) -> Result<(Cell, Vec<String>)> {
    if file.size() > MAX_BYTES {
        fail!(TooLarge, "it has {} bytes, and the limit for a chart is {MAX_BYTES}", file.size());
    }
    let (mut cell, mut room) = (Cell::new(&file.read(0..file.size()).await?)?, MAX_BYTES);
    let name = |update: usize| format!("{}.{update:03}", paths::stem(file.name()));
    let mut applied = Vec::new();
    // A base file that was reissued includes the earlier updates.
    while cell.update < 999 {
        let next = name(cell.update + 1);
        let Some(bytes) = file.read_beside(&next, room).await? else {
            if file.read_beside(&name(cell.update + 2), room).await?.is_some() {
                fail!(NotFound, "its update {next} is missing, though a later one is there; fetch it again");
            }
            break;
        };
        room = room.saturating_sub(bytes.len() as u64);
        cell.apply(&bytes).map_err(|error| error.within(format_args!("its update {next}")))?;
        applied.push(next);
    }
    Ok((cell, applied))
}

/// The name of the soundings' datum. Where parts of the cell have others, it is a name that no shift will know.
fn datum(cell: &Cell) -> String {
    let others = cell.features.values().filter(|feature| matches!(feature.class, SOUNDG | M_SDAT));
    let others = others.filter_map(|feature| feature.attributes.get(&VERDAT)?.parse().ok());
    let codes: std::collections::BTreeSet<u8> = others.chain([cell.parameters.sounding_datum]).collect();
    let name = |&code: &u8| DATUMS.get(usize::from(code).wrapping_sub(1)).copied().unwrap_or("unknown");
    let names: Vec<_> = codes.iter().map(name).collect();
    if let [only] = names[..] { only.to_owned() } else { format!("a mix of {}", names.join(" and ")) }
}

fn soundings(cell: &Cell, fields: &[Field], keeps_heights: bool) -> Result<Batch> {
    let (mut batch, mut total) = (Batch::new(fields.iter(), keeps_heights), 0);
    let [by_degree, by_depth] =
        [cell.parameters.coordinate_factor, cell.parameters.depth_factor].map(f64::from);
    let position = |stored: &[u8; 12]| {
        let [y, x, depth] = [0, 1, 2].map(|axis| f64::from(i32::from_le_bytes(stored.as_chunks().0[axis])));
        [x / by_degree, y / by_degree, depth / by_depth]
    };
    for (id, feature) in cell.features.iter().filter(|(_, feature)| feature.class == SOUNDG) {
        for pointer in &feature.pointers {
            let Some(node) = cell.nodes.get(&pointer[..5]) else {
                fail!(Damaged, "feature {id} points at soundings that the cell lacks")
            };
            total += node.soundings.len();
            if total > MAX_SOUNDINGS {
                fail!(TooLarge, "the limit for a chart is {MAX_SOUNDINGS} soundings");
            }
            batch.geometries.extend(node.soundings.iter().map(position));
        }
        batch.geometries.end_path(Role::Points);
        batch.geometries.end_feature();
        for (column, field) in batch.columns.iter_mut().zip(fields) {
            let code = ATTRIBUTES.iter().find(|(name, _)| *name == field.name);
            let text = code.and_then(|(_, code)| feature.attributes.get(code));
            column.push(text.map_or(batch::Cell::Null, |text| batch::Cell::Text(text.into())))?;
        }
    }
    Ok(batch)
}
