//! A file that was read, with what its header says beside what its points came to.

use swathe_core::Extent;
use swathe_crs::{Crs, MapScale};
use swathe_engine::{pipeline::Pipeline, tile_planning};

use crate::{census::Measured, coverage::scaled};

pub struct CheckedFile<'a> {
    pub pipeline: &'a Pipeline<'a>,
    pub measured: Measured,
    /// Whether the points were counted as the file holds them, so that its header should agree.
    pub is_as_stored: bool,
    /// From [`ground_scale`].
    pub scale: [f64; 2],
}

/// The metres in a unit of x and y, on the map.
pub fn metres_in_unit(pipeline: &Pipeline) -> f64 {
    tile_planning::metres_in_unit(pipeline.crs(), pipeline)
}

/// The metres on the ground in a metre of the cells, along x and y, at the middle of `extent`. Meridians converge, and
/// a Mercator map stretches.
pub fn ground_scale(crs: Option<&Crs>, extent: &Extent) -> [f64; 2] {
    let middle @ [_, latitude] = extent.centre();
    let of_map = |crs| {
        let map_scale = MapScale::of(crs).filter(MapScale::is_mercator)?;
        let factors = map_scale.at(middle).filter(|&factors| map_scale.matters(factors))?;
        // Rounded, because the last digits differ between runtimes.
        Some(factors.map(|factor| (1e5 / factor).round() / 1e5))
    };
    match crs.filter(|_| !extent.is_empty()) {
        Some(crs) if crs.is_geographic() && latitude.abs() < 90.0 => [libm::cos(latitude.to_radians()), 1.0],
        crs => crs.and_then(of_map).unwrap_or([1.0; 2]),
    }
}

impl CheckedFile<'_> {
    pub fn name(&self) -> &str {
        self.pipeline.name()
    }

    pub fn is_geographic(&self) -> bool {
        self.pipeline.crs().is_some_and(Crs::is_geographic)
    }

    /// The square metres on the ground in a square metre of the cells.
    pub fn area_scale(&self) -> f64 {
        self.scale[0] * self.scale[1]
    }

    /// The covered area, in square metres.
    pub fn area(&self) -> f64 {
        self.measured.area * self.area_scale()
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
