//! Runs in a worker: turns one tile of a table into points.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, NumberType, Result, Values, fail};

use crate::{
    Decoded, Detail,
    hdf5::{
        field::Packing,
        slab::{Numbers, Slab, cells},
    },
};

/// Turns tiles of datasets into points.
#[derive(Serialize, Deserialize)]
pub struct Decoder {
    pub(super) columns: Vec<(String, NumberType)>,
    pub(super) kept: Kept,
}

/// Which photons of an ICESat-2 granule are read.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Kept {
    pub confidence_levels: Option<Vec<i8>>,
    pub least_confidence: Option<f32>,
    pub classes: Option<Vec<u8>>,
}

impl Kept {
    /// Whether the choice depends on this column.
    pub fn tests(&self, column: &str) -> bool {
        match column {
            "confidence" => self.confidence_levels.is_some() || self.least_confidence.is_some(),
            "classification" => self.classes.is_some(),
            _ => false,
        }
    }

    fn passes(&self, is_class: bool, value: f64) -> bool {
        if is_class {
            return self.classes.iter().all(|classes| classes.iter().any(|&class| f64::from(class) == value));
        }
        self.confidence_levels.iter().all(|levels| levels.iter().any(|&level| f64::from(level) == value))
            && self.least_confidence.is_none_or(|least| value as f32 >= least)
    }
}

/// The detail of one piece of a table.
#[derive(Serialize, Deserialize)]
pub struct TablePiece {
    pub slab: Slab,
    /// The column name and packing of each of the slab's views.
    pub packings: Vec<(String, Packing)>,
    pub beam: Option<u8>,
    /// Runs of points, and what to add to the z of each.
    pub corrections: Vec<(u32, f64)>,
}

impl Decoder {
    /// The names of the columns that the decoder gives.
    pub fn columns(&self) -> Vec<String> {
        self.columns.iter().map(|(name, _)| name.clone()).collect()
    }

    /// Decodes one piece.
    pub fn decode(&self, detail: &Detail, bytes: &[u8]) -> Result<Decoded> {
        let TablePiece { slab, packings, beam, corrections } = detail.get()?;
        let length = cells(&slab.tile) as usize;
        let mut stored: Vec<_> = packings.into_iter().zip(slab.decode(bytes)?).collect();
        let (mut keep, mut warnings) = (vec![true; length], Vec::new());
        for ((name, _), numbers) in stored.iter().filter(|((name, _), _)| self.kept.tests(name)) {
            let (is_class, values) = (name == "classification", numbers.values.to_f64());
            keep.iter_mut().zip(values).for_each(|(keep, value)| *keep &= self.kept.passes(is_class, value));
        }
        let mut chunk = Chunk { length, columns: Vec::new() };
        for (name, number) in &self.columns {
            let found = stored.iter().position(|((own, _), _)| own == name).map(|at| stored.swap_remove(at));
            let values = match (found, beam) {
                (Some(((_, packing), numbers)), _) => column(name, *number, &packing, numbers, &mut warnings),
                (None, Some(beam)) if name == "beam" => vec![beam; length].into(),
                (None, _) => fail!(Internal, "a piece lacks the column `{name}`"),
            };
            chunk.columns.push((name.clone(), values));
        }
        let [x, y, z] = chunk.floats(["x", "y", "z"])?;
        let mut rest = &mut *z;
        for (count, correction) in corrections {
            rest.split_off_mut(..count as usize).into_iter().flatten().for_each(|z| *z += correction);
            if correction.is_nan() && warnings.is_empty() {
                warnings.push("photons with no correction to the vertical datum were left out".to_owned());
            }
        }
        for values in [x, y, z].into_iter().filter(|values| !are_finite(values)) {
            keep.iter_mut().zip(values).for_each(|(keep, value)| *keep &= value.is_finite());
        }
        chunk.retain(&keep);
        Ok(Decoded { warnings, ..chunk.into() })
    }
}

/// Whether every value is finite. Infinity or NaN times zero is NaN, and such sums vectorise where comparisons do not.
fn are_finite(values: &[f64]) -> bool {
    let ((groups, rest), mut lanes) = (values.as_chunks::<8>(), [0.0; 8]);
    groups.iter().for_each(|group| (0..8).for_each(|lane| lanes[lane] += group[lane] * 0.0));
    lanes.iter().chain(rest).all(|value| value.is_finite())
}

fn column(
    name: &str,
    number: NumberType,
    packing: &Packing,
    numbers: Numbers,
    warnings: &mut Vec<String>,
) -> Values {
    if !number.is_float() && numbers.values.number_type() == number && !packing.is_scaled() {
        return numbers.values;
    }
    let mut values = packing.unpack(numbers);
    if number == NumberType::U8 {
        let fits = |value: f64| f64::from(value as u8) == value;
        if values.iter().any(|&value| !fits(value) && !value.is_nan()) {
            warnings.push(format!("`{name}` has values that are not from 0 to 255; they were read as 0"));
        }
        return Values::U8(values.iter().map(|&value| if fits(value) { value as u8 } else { 0 }).collect());
    }
    // A point with no weight or uncertainty gets the default, rather than being dropped.
    if let "w" | "u" = name {
        let default = if name == "w" { 1.0 } else { 0.0 };
        values.iter_mut().filter(|value| !value.is_finite()).for_each(|value| *value = default);
    }
    values.into()
}
