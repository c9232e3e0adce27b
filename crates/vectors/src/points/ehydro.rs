//! What the soundings of a USACE eHydro survey mean. Each row states its datum and its unit, but nothing states the
//! sign, which differs between districts.

use futures::TryStreamExt;
use swathe_core::{File, Result, fail};
use swathe_crs::{Direction, Heights, Unit, VerticalDatum};

use crate::{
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
    let soundings = SOUNDINGS.iter().filter_map(|name| schema.find(name).ok()).filter(is_number);
    let is_survey =
        SOUNDINGS[..2].iter().all(|name| schema.find(name).is_ok()) || !statements(schema).is_empty();
    let soundings: Vec<_> = soundings.filter(|&own| is_survey && z.is_none_or(|z| z == own)).collect();
    if soundings.is_empty() {
        return Ok(None);
    }
    let places = statements(schema);
    let mut stated = first_values(layer, file, &places).await?;
    let constants: Vec<_> = places.iter().copied().zip(stated.clone()).collect();
    let signs = count_signs(layer, file, &soundings, &constants).await?;
    let chosen = signs.iter().position(|&counts| counts != [0, 0]).unwrap_or(0);
    // The dense layer may leave it to the thinned one to state these.
    if places.is_empty() && matches!(layer.storage, Storage::Geodatabase(_)) {
        let mut thinned = selection.clone();
        (thinned.layer, thinned.filter) = (Some(SURVEY_LAYERS[2].into()), None);
        if let Ok(thinned) = Layer::open(file, &thinned, limit).await {
            stated = first_values(&thinned, file, &statements(&thinned.schema)).await?;
        }
    }
    let [datum, unit] = [0, 1].map(|index| stated.get(index).map_or("", |text| text.trim()));
    let Ok(unit) = Some(unit).filter(|unit| !unit.is_empty()).map(Unit::parse).transpose() else {
        fail!(Unsupported, "the survey's unit, `{unit:.40}`, is not a known one")
    };
    let heights = Heights { unit, datum: VerticalDatum::from_name(datum).map(|datum| datum.as_depth(false)) };
    Ok(Some(Survey { z: soundings[chosen], heights, direction: direction(datum, signs[chosen]), constants }))
}

/// The fields of the datum and the unit, if the layer has both.
fn statements(schema: &Schema) -> Vec<usize> {
    STATEMENTS.iter().map(|name| schema.find(name)).collect::<Result<_>>().unwrap_or_default()
}

/// The fields at `places` in the first row that passes the filter. Empty if no row does.
async fn first_values(layer: &Layer, file: &dyn File, places: &[usize]) -> Result<Vec<String>> {
    let scan = layer.scan(places.to_vec(), false);
    let mut parts = layer.parts(file, &scan, None);
    while let Some(part) = parts.try_next().await? {
        let batch = scan.decode(&part.detail, part.bytes)?;
        if let Some(row) = batch.rows().next() {
            let text = |column: usize| batch.columns[column].get(row).into_text().unwrap_or_default().into();
            return Ok((0..places.len()).map(text).collect());
        }
    }
    Ok(Vec::new())
}

/// How many values of each field in `soundings` are negative, and how many positive, in the rows that have `constants`.
/// Every such row counts, since the first ones, or those that pass the filter, may all lie on a bank.
async fn count_signs(
    layer: &Layer,
    file: &dyn File,
    soundings: &[usize],
    constants: &[(usize, String)],
) -> Result<Vec<[u64; 2]>> {
    let places = constants.iter().map(|&(place, _)| place).chain(soundings.iter().copied());
    let scan = layer.scan(places.collect(), false);
    let (mut parts, mut signs) = (layer.parts(file, &scan, None), vec![[0, 0]; soundings.len()]);
    while let Some(part) = parts.try_next().await? {
        let batch = scan.decode(&part.detail, part.bytes)?;
        let (stated, values) = batch.columns.split_at(constants.len());
        for row in 0..batch.geometries.count() {
            let mut pairs = stated.iter().zip(constants);
            if pairs.all(|(column, (_, text))| column.get(row).into_text().unwrap_or_default() == *text) {
                for ([negative, positive], column) in signs.iter_mut().zip(values) {
                    let value = column.number(row);
                    *negative += u64::from(value < 0.0);
                    *positive += u64::from(value > 0.0);
                }
            }
        }
    }
    Ok(signs)
}

/// A channel lies under water, so negative numbers are heights, and positive ones on a chart datum are depths. On a
/// land datum, positive ones may be either, since a river's bed can be far above the sea.
fn direction(datum: &str, [below, above]: [u64; 2]) -> Direction {
    let is_chart_datum = CHART_DATUMS.iter().any(|part| datum.to_lowercase().contains(part));
    match () {
        () if below >= 9 * above => Direction::Up,
        () if above > below && is_chart_datum => Direction::Down,
        () => Direction::Unclear,
    }
}
