//! A file that was read, with what its header says beside what its points came to.

use swathe_core::Extent;
use swathe_crs::Crs;
use swathe_engine::pipeline::{METRES_PER_DEGREE, Pipeline};

use crate::{census::Measured, coverage::scaled};

pub struct CheckedFile<'a> {
    pub pipeline: &'a Pipeline<'a>,
    pub measured: Measured,
    /// Whether the points were counted as the file holds them, so that its header should agree.
    pub is_as_stored: bool,
}

/// The metres in a unit of x and y. With no CRS and no stated unit, the unit is taken for the metre.
pub fn metres_in_unit(pipeline: &Pipeline) -> f64 {
    if pipeline.crs().is_some_and(Crs::is_geographic) {
        return METRES_PER_DEGREE;
    }
    let unit = pipeline.crs().and_then(Crs::linear_unit);
    unit.or_else(|| pipeline.source.declared.horizontal_unit.clone()).map_or(1.0, |unit| unit.metres)
}

impl CheckedFile<'_> {
    pub fn name(&self) -> &str {
        self.pipeline.name()
    }

    pub fn is_geographic(&self) -> bool {
        self.pipeline.crs().is_some_and(Crs::is_geographic)
    }

    /// The metres on the ground in a metre of the cells, from west to east. Meridians converge.
    pub fn narrowing(&self) -> f64 {
        let latitude = self.measured.counts.extent.centre()[1];
        if self.is_geographic() && latitude.abs() < 90.0 { libm::cos(latitude.to_radians()) } else { 1.0 }
    }

    /// The covered area, in square metres.
    pub fn area(&self) -> f64 {
        self.measured.area * self.narrowing()
    }

    /// Points to the square metre, unless they cover no area.
    pub fn density(&self) -> Option<f64> {
        (self.area() > 0.0).then(|| self.measured.counts.points as f64 / self.area())
    }

    /// An extent of cells, in the file's own coordinates.
    pub fn unscaled(&self, extent: &Extent) -> Extent {
        scaled(extent, 1.0 / metres_in_unit(self.pipeline))
    }

    pub fn crs_name(&self) -> Option<String> {
        self.pipeline.crs().map(Crs::to_string)
    }

    pub fn xy_unit(&self) -> Option<String> {
        let unit = self.pipeline.crs().and_then(Crs::linear_unit);
        let unit = unit.or_else(|| self.pipeline.source.declared.horizontal_unit.clone());
        if self.is_geographic() { Some("degree".to_owned()) } else { unit.map(|unit| unit.name) }
    }

    pub fn vertical_datum(&self) -> Option<String> {
        self.pipeline.source.vertical_datum().map(|datum| datum.to_string())
    }

    pub fn point_format(&self) -> Option<u8> {
        Some(self.pipeline.source.reader.las()?.header.format.point_format())
    }

    pub fn shares_plane(&self, other: &Self) -> bool {
        self.pipeline.has_same_crs(other.pipeline)
            && metres_in_unit(self.pipeline) == metres_in_unit(other.pipeline)
    }
}

/// The files of the largest group that are `alike`. Of equal groups, the earliest wins.
pub fn majority<'f, 'a>(
    files: impl IntoIterator<Item = &'f CheckedFile<'a>>,
    alike: impl Fn(&CheckedFile<'a>, &CheckedFile<'a>) -> bool,
) -> Vec<&'f CheckedFile<'a>> {
    let mut groups: Vec<Vec<_>> = Vec::new();
    for file in files {
        match groups.iter_mut().find(|group| alike(group[0], file)) {
            Some(group) => group.push(file),
            None => groups.push(vec![file]),
        }
    }
    groups.into_iter().rev().max_by_key(Vec::len).unwrap_or_default()
}
