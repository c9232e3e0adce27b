//! Writing LAS and LAZ.
//!
//! A [`Layout`] settles what a file of some [`Input`]s looks like. Workers fill its records with each input's
//! [`RecordMaker`] and [`compress`] them. The driver adds up their [`Totals`], and writes the head last.

mod attributes;
mod compress;
mod fields;
mod head;
mod maker;
mod records;
mod scaling;
mod totals;

use std::ops::Range;

use swathe_core::{File, NumberType, Remedy, Result, fail};
use swathe_crs::{Crs, Heights};
use swathe_laz::{Fields, RecordFormat};

use self::attributes::Attributes;
pub use self::{
    compress::{chunk_points, chunk_table, compress, laszip_record, may_vary_chunks},
    maker::{ReadyChunk, RecordMaker},
    records::record,
    totals::{Totals, gps_time},
};
use super::{LasFile, header::Clock};
use crate::precision::{Measure, Precision};

/// One source of a file's points.
pub struct Input<'a> {
    /// What to call it in messages.
    pub name: &'a str,
    /// Its bytes, from which its variable-length records are copied.
    pub file: &'a dyn File,
    /// Its header and records, if it has LAS points.
    pub las: Option<&'a LasFile>,
    /// The columns to write.
    pub columns: Vec<(String, NumberType)>,
    /// Of x, y and z, as they reach the writer.
    pub precision: [Precision; 3],
    /// Whether its columns can be had as the file stores them, which they cannot after a custom hook.
    pub is_as_stored: bool,
    /// The columns that a hook may change.
    pub changed: Vec<String>,
    /// About how many points it has.
    pub count: u64,
}

/// The point formats that a file may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointFormats {
    /// The shortest that holds the inputs' fields.
    Any,
    /// The shortest of 6, 7 and 8, which COPC allows. Wave packets become extra bytes.
    Copc,
    /// This one. Fields that it lacks become extra bytes.
    Only(u8),
}

/// What the user and the pipeline ask of a file.
pub struct Request {
    /// The point formats to choose from.
    pub formats: PointFormats,
    /// The horizontal CRS of the points.
    pub crs: Option<Crs>,
    /// The unit and datum of their heights.
    pub heights: Heights,
    /// Where the points are on each axis, by a pass over them or by their headers.
    pub measures: [Measure; 3],
    /// The user's choice of scale.
    pub scale: Option<[f64; 3]>,
    /// The user's choice of offset.
    pub offset: Option<[f64; 3]>,
}

/// Everything about a file but its points.
#[derive(Clone)]
pub struct Layout {
    /// The layout of a point.
    pub format: RecordFormat,
    /// The step of x, y and z.
    pub scale: [f64; 3],
    /// Where each axis counts its steps from.
    pub offset: [f64; 3],
    /// Whole variable-length records, in order. The caller adds that of its compression.
    pub records: Vec<Vec<u8>>,
    /// Whole extended records, for the caller to copy after the points: an input's number, and a range of its file.
    pub extended_records: Vec<(usize, Range<u64>)>,
    /// For each input, how its points become records.
    pub makers: Vec<RecordMaker>,
    /// What the user should know: an input's number, and the message.
    pub warnings: Vec<(usize, String)>,
    header: las::raw::Header,
    /// Which of the extended records holds waveforms.
    waveforms: Option<usize>,
    /// The kind of GPS time, if an input states it.
    clock: Option<Clock>,
}

impl Layout {
    /// A file that loses nothing of `inputs`, of which there is at least one, or the reason that there is none.
    pub async fn new(inputs: &[Input<'_>], request: &Request) -> Result<Self> {
        let mut warnings = Vec::new();
        let bare = fields::choose_format(inputs, request.formats)?;
        let attributes = Attributes::merge(inputs, bare)?;
        let Ok(length) = u16::try_from(bare.record_length() + attributes.length()) else {
            fail!(
                TooLarge,
                [Remedy::columns("choose some")],
                "the columns take more than the 65,535 bytes of a LAS record"
            );
        };
        let format = RecordFormat::new(bare.point_format(), length)?;

        let (mut scale, mut offset) = ([0.0; 3], [0.0; 3]);
        for axis in 0..3 {
            [scale[axis], offset[axis]] = scaling::choose(inputs, request, axis, &mut warnings)?;
        }
        let all_fields = inputs.iter().map(fields::standard_fields).collect();
        let maker = |(index, input)| {
            let mut packer = fields::packer(input, format, scale, offset);
            let mut lacking = fields::lacking(input, all_fields);
            lacking.extend(attributes.extend(index, input, bare.record_length(), &mut packer));
            if !lacking.is_empty() {
                warnings.push((
                    index,
                    format!("its points have no {}, and are given blanks", lacking.join(", ")),
                ));
            }
            RecordMaker::new(input, format, packer)
        };
        let makers = inputs.iter().enumerate().map(maker).collect();
        let mut layout = Self {
            format,
            scale,
            offset,
            records: Vec::new(),
            extended_records: Vec::new(),
            makers,
            warnings,
            header: head::shared(inputs, format)?,
            waveforms: None,
            clock: head::clock(inputs, request.formats, format)?,
        };
        layout.add_records(inputs, request, attributes.descriptors()).await?;
        Ok(layout)
    }
}

/// The inputs that may have points, or all if none does.
fn occupied<'a>(inputs: &'a [Input<'a>]) -> impl Iterator<Item = &'a Input<'a>> + Clone {
    let are_all_empty = inputs.iter().all(Input::is_empty);
    inputs.iter().filter(move |input| are_all_empty || !input.is_empty())
}

impl Input<'_> {
    /// Recovery may find points that a header does not count.
    fn is_empty(&self) -> bool {
        self.count == 0 && self.las.is_some_and(|las| !las.recover)
    }

    /// Whether it has wave packets to write.
    fn has_wave_packets(&self) -> bool {
        fields::standard_fields(self).contains(Fields::WAVE_PACKET)
    }
}
