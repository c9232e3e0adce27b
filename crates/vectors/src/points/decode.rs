//! Runs in a worker: turns a part's features into columns of points.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, ErrorCode, NumberType, Remedy, Result, Values, fail};
use swathe_formats::{
    Decoded, Decoding, Detail,
    rows::convert,
    texts::{ROW, Strings, Texts},
};

use crate::{
    batch::{Batch, Cell, Column},
    layer::Scan,
};

/// Makes points of a layer's vertices.
pub const DECODING: Decoding = Decoding {
    kind: "vector",
    decode: |settings, detail, bytes| settings.get::<PointDecoder>()?.decode(detail, bytes),
};

/// A field, as a column of points.
#[derive(Clone, Serialize, Deserialize)]
pub struct Attribute {
    pub name: String,
    /// Its position among the layer's fields or, in a decoder, among the scan's.
    pub place: usize,
    /// None for text.
    pub number: Option<NumberType>,
}

#[derive(Serialize, Deserialize)]
pub struct PointDecoder {
    pub scan: Scan,
    /// Whether the scan's first field holds the heights.
    pub has_height_field: bool,
    /// The columns that were asked for, in order.
    pub columns: Vec<String>,
    pub numbers: Vec<Attribute>,
    pub texts: Vec<Attribute>,
    /// The scan's fields that say what heights mean, each with the one value that it may have.
    pub constants: Vec<(usize, String)>,
}

struct Points {
    axes: [Vec<f64>; 3],
    /// The row that each point is from.
    rows: Vec<usize>,
    /// How many vertices have no height.
    nodata: u64,
}

impl PointDecoder {
    fn decode(&self, detail: &Detail, bytes: Vec<u8>) -> Result<Decoded> {
        let mut batch = self.scan.decode(detail, bytes)?;
        let Points { axes, rows, nodata } = match self.every_row(&mut batch) {
            Some(points) => points,
            None => self.vertices(&batch)?,
        };
        let mut found: Vec<_> =
            ["x", "y", "z"].map(String::from).into_iter().zip(axes.map(Values::from)).collect();
        for own in &self.numbers {
            found.push((own.name.clone(), own.values(&batch.columns[own.place], &rows)?));
        }
        swathe_core::sort::by_key(&mut found, |(name, _)| self.columns.iter().position(|own| own == name));
        let spelled = |own: &Attribute| {
            let mut strings = Strings::default();
            for &row in &rows {
                strings.push(batch.columns[own.place].get(row).into_text().unwrap_or_default().as_bytes());
            }
            (own.name.clone(), strings)
        };
        if !self.texts.is_empty() {
            found.push((ROW.into(), Vec::from_iter(1..=rows.len() as u32).into()));
        }
        let texts = Texts(self.texts.iter().map(spelled).collect());
        Ok(Decoded { nodata, texts, ..Chunk { length: rows.len(), columns: found }.into() })
    }

    /// The points of a batch in which each row is one point with a height, and none is left out.
    fn every_row(&self, batch: &mut Batch) -> Option<Points> {
        let is_whole = batch.passes.is_empty() && self.constants.is_empty();
        let (vertices, own) = batch.geometries.lone_points().filter(|_| is_whole)?;
        let z = if self.has_height_field { batch.columns[0].floats_mut()? } else { own };
        let axis = |axis: usize| vertices.iter().map(|vertex| vertex[axis]).collect();
        (z.len() == vertices.len() && z.iter().fold(true, |all, z| all & z.is_finite())).then(|| Points {
            axes: [axis(0), axis(1), z.to_vec()],
            rows: (0..z.len()).collect(),
            nodata: 0,
        })
    }

    fn vertices(&self, batch: &Batch) -> Result<Points> {
        let (mut axes, mut rows, mut nodata) = ([const { Vec::new() }; 3], Vec::new(), 0);
        for row in batch.rows() {
            for (place, first) in &self.constants {
                let own = batch.columns[*place].get(row).into_text().unwrap_or_default();
                if own != *first {
                    let name = &self.scan.fields[*place].name;
                    let remedy = Remedy::reader("where", "read one kind at a time").choose("CONDITION");
                    fail!(Crs, [remedy], "its soundings differ in `{name}`: `{first:.40}` and `{own:.40}`");
                }
            }
            let height = self.has_height_field.then(|| batch.columns[0].number(row));
            for [x, y, z] in batch.geometries.positions(row) {
                let z = height.unwrap_or(z);
                if z.is_finite() {
                    axes.iter_mut().zip([x, y, z]).for_each(|(axis, value)| axis.push(value));
                    rows.push(row);
                } else {
                    nodata += 1;
                }
            }
        }
        if nodata > 0 && rows.is_empty() && !self.has_height_field {
            let remedy = Remedy::reader("z", "name the attribute that holds heights").choose("NAME");
            fail!(NoData, [remedy], "its features have no z");
        }
        Ok(Points { axes, rows, nodata })
    }
}

impl Attribute {
    fn values(&self, column: &Column, rows: &[usize]) -> Result<Values> {
        let whole = |&row: &usize| if let Cell::Integer(value) = column.get(row) { value } else { 0 };
        let number = match self.number.unwrap_or(NumberType::F64) {
            NumberType::I64 => {
                return Ok(rows.iter().map(|row| whole(row) as i64).collect::<Vec<_>>().into());
            }
            NumberType::U64 => {
                return Ok(rows.iter().map(|row| whole(row) as u64).collect::<Vec<_>>().into());
            }
            number => number,
        };
        let mut floats: Vec<_> = rows.iter().map(|&row| column.number(row)).collect();
        // An empty weight is 1, and an empty class, flag or uncertainty is 0.
        if !number.is_float() || matches!(&*self.name, "w" | "u") {
            floats
                .iter_mut()
                .filter(|value| value.is_nan())
                .for_each(|value| *value = f64::from(self.name == "w"));
        }
        if number == NumberType::F64 {
            return Ok(floats.into());
        }
        convert(&floats.into(), number).map_err(|value| {
            ErrorCode::Damaged
                .error(format!("`{}` has the value {value}, which its type cannot hold", self.name))
        })
    }
}
