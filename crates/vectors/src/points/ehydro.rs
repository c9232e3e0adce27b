//! What the soundings of a USACE eHydro survey mean. Each row states its datum and its unit, but nothing states the
//! sign, which differs between districts.

use futures::TryStreamExt;
use swathe_core::{File, Result, fail};
use swathe_crs::{Direction, Heights, Unit, VerticalDatum};

use crate::{
    batch::Batch,
    geodatabase::SURVEY_LAYERS,
    layer::{Layer, Storage},
    schema::{Kind, Schema, Selection},
};

/// The fields of soundings, in order of preference. The first is the one that the survey's chart prints.
const SOUNDINGS: [&str; 4] = ["Z_label", "Z_use", "Z_depth", "surveyPointElev"];
const STATEMENTS: [&str; 2] = ["elevationDatum", "elevationUOM"];
/// Parts of the names of the water levels that depths are given below, such as MLLW, LWRP and Mean Low Gulf.
const CHART_DATUMS: [&str; 6] = ["lw", "low", "mlg", "crd", "chart", "depth"];

pub struct Survey {
    /// The field of soundings.
    pub z: usize,
    pub heights: Heights,
    pub direction: Direction,
    /// The fields that every row must agree in, each with the first row's value.
    pub constants: Vec<(usize, String)>,
}

/// None unless the layer is a survey's, and `z` is one of its fields of soundings or is not given.
pub async fn recognise(
    layer: &Layer,
    file: &dyn File,
    selection: &Selection,
    z: Option<usize>,
    limit: u64,
) -> Result<Option<Survey>> {
    let schema = &layer.schema;
    let is_number = |&place: &usize| matches!(schema.fields[place].kind, Kind::Number(_));
    let mut soundings = SOUNDINGS.iter().filter_map(|name| schema.find(name).ok()).filter(is_number);
    let is_survey =
        SOUNDINGS[..2].iter().all(|name| schema.find(name).is_ok()) || !statements(schema).is_empty();
    let Some(z) = soundings.find(|&own| is_survey && z.is_none_or(|z| z == own)) else { return Ok(None) };
    let places = statements(schema);
    let batch = first_rows(layer, file, places.iter().copied().chain([z]).collect()).await?;
    let mut stated = first_values(&batch, places.len());
    let constants = places.iter().copied().zip(stated.clone()).collect();
    let values: Vec<_> = batch.rows().map(|row| batch.columns[places.len()].number(row)).collect();
    // The dense layer may leave it to the thinned one to state these.
    if places.is_empty() && matches!(layer.storage, Storage::Geodatabase(_)) {
        let mut thinned = selection.clone();
        (thinned.layer, thinned.filter) = (Some(SURVEY_LAYERS[2].into()), None);
        if let Ok(thinned) = Layer::open(file, &thinned, limit).await {
            let places = statements(&thinned.schema);
            stated = first_values(&first_rows(&thinned, file, places.clone()).await?, places.len());
        }
    }
    let [datum, unit] = [0, 1].map(|index| stated.get(index).map_or("", |text| text.trim()));
    let Ok(unit) = Some(unit).filter(|unit| !unit.is_empty()).map(Unit::parse).transpose() else {
        fail!(Unsupported, "the survey's unit, `{unit:.40}`, is not a known one")
    };
    let heights = Heights { unit, datum: VerticalDatum::from_name(datum).map(|datum| datum.as_depth(false)) };
    Ok(Some(Survey { z, heights, direction: direction(datum, &values), constants }))
}

/// The fields of the datum and the unit, if the layer has both.
fn statements(schema: &Schema) -> Vec<usize> {
    STATEMENTS.iter().map(|name| schema.find(name)).collect::<Result<_>>().unwrap_or_default()
}

/// The first part that has a row which passes the filter.
async fn first_rows(layer: &Layer, file: &dyn File, places: Vec<usize>) -> Result<Batch> {
    let scan = layer.scan(places, false);
    let mut parts = layer.parts(file, &scan, None);
    while let Some(part) = parts.try_next().await? {
        let batch = scan.decode(&part.detail, part.bytes)?;
        if batch.rows().next().is_some() {
            return Ok(batch);
        }
    }
    Ok(Batch::default())
}

fn first_values(batch: &Batch, count: usize) -> Vec<String> {
    let Some(row) = batch.rows().next() else { return Vec::new() };
    batch.columns[..count]
        .iter()
        .map(|column| column.get(row).into_text().unwrap_or_default().into())
        .collect()
}

/// A channel lies under water, so negative numbers are heights, and positive ones on a chart datum are depths. On a
/// land datum, positive ones may be either, since a river's bed can be far above the sea.
fn direction(datum: &str, values: &[f64]) -> Direction {
    let [below, above] = [-1.0, 1.0].map(|sign| values.iter().filter(|&value| value * sign > 0.0).count());
    let is_chart_datum = CHART_DATUMS.iter().any(|part| datum.to_lowercase().contains(part));
    match () {
        () if below >= 9 * above => Direction::Up,
        () if above > below && is_chart_datum => Direction::Down,
        () => Direction::Unclear,
    }
}
