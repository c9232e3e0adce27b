//! Statistics of the features that zones overlap. It runs in a worker, on one part of a layer.

mod cutter;
mod ruler;
mod trapezoids;

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use swathe_core::{Extent, ExtentTree, Result, ring::Ring};
use swathe_crs::Crs;
use swathe_formats::Detail;
use swathe_raster::zone::{Keeps, ZoneTally};

use self::cutter::{Candidate, Cutter, Overlap};
use crate::{
    batch::Batch,
    geometry::{Geometries, Role},
    layer::Scan,
};

/// The most pairs of a zone and a feature that wait to be measured.
const MOST_PAIRS: usize = 1 << 18;

/// Zones in a layer's coordinates.
#[derive(Default, Serialize, Deserialize)]
pub struct Zones {
    shapes: Geometries,
    /// The box of each outline and point, with its zone.
    boxes: Vec<(u32, [f64; 4])>,
    #[serde(skip)]
    index: OnceLock<ExtentTree>,
}

/// How to measure each part of one layer.
#[derive(Serialize, Deserialize)]
pub struct Overlay {
    /// Its first fields are the measured ones.
    pub scan: Scan,
    /// How many fields are measured. With none, each feature has the value 1.
    pub columns: usize,
    /// The layer's CRS.
    pub crs: Crs,
    /// The zones.
    pub zones: Arc<Zones>,
    /// Whether a feature's weight is the share of it that is in the zone, rather than the size of that share.
    pub weighs_by_ratio: bool,
    /// What the statistics need.
    pub keeps: Keeps,
}

/// What one zone has of some features.
#[derive(Serialize, Deserialize)]
pub struct ZoneShare {
    /// The zone's position.
    pub zone: u32,
    /// Bit 0 is set if it has points, bit 1 if lines, and bit 2 if polygons.
    pub dimensions: u8,
    /// Two for each column: one with the features' weights, and one in which each counts once.
    pub tallies: Vec<ZoneTally>,
}

impl Zones {
    /// Adds the next zone, which is either polygons that do not overlap, or points.
    pub fn add(&mut self, polygons: &[Vec<Ring>], points: &[[f64; 2]]) {
        let zone = self.shapes.count() as u32;
        for (index, ring) in polygons.iter().flat_map(|rings| rings.iter().enumerate()) {
            self.shapes.add_path(Role::of_ring(index), ring);
        }
        self.shapes.add_path(Role::Points, points);
        self.shapes.end_feature();
        let outlines = polygons.iter().filter_map(|rings| rings.first()).map(Extent::around);
        let boxes = outlines.chain(points.iter().map(|point| Extent::around([point])));
        self.boxes.extend(boxes.map(|own| (zone, cutter::with_leeway(&own).edges())));
    }

    /// Boxes outside which no feature meets a zone.
    pub fn boxes(&self) -> ExtentTree {
        ExtentTree::new(self.boxes.iter().map(|&(_, edges)| edges.into()))
    }
}

impl Overlay {
    /// The shares of the zones that meet a part's features. A zone may have several.
    pub fn measure(&self, detail: &Detail, bytes: Vec<u8>) -> Result<Vec<ZoneShare>> {
        let batch = self.scan.decode_shapes(detail, bytes)?;
        let index = self.zones.index.get_or_init(|| self.zones.boxes());
        let mut cutter = Cutter::new(&batch.geometries, &self.crs, self.weighs_by_ratio)?;
        let (mut rows, mut shares) = (batch.rows().peekable(), Vec::new());
        let (mut found, mut pairs, mut overlaps) = (Vec::new(), Vec::new(), Vec::new());
        while rows.peek().is_some() {
            while let Some(row) = rows.next_if(|_| pairs.len() < MOST_PAIRS) {
                let extent = batch.geometries.extent(row);
                index.list_meeting(&extent, &mut found);
                found.dedup_by_key(|at| self.zones.boxes[*at].0);
                pairs.extend(found.iter().map(|&at| Candidate {
                    zone: self.zones.boxes[at].0,
                    row: row as u32,
                    extent,
                }));
            }
            pairs.sort_unstable_by_key(|pair| (pair.zone, pair.row));
            for candidates in pairs.chunk_by_mut(|a, b| a.zone == b.zone) {
                let zone = candidates[0].zone;
                overlaps.clear();
                cutter.cut(self.zones.shapes.paths(zone as usize), candidates, &mut overlaps)?;
                if !overlaps.is_empty() {
                    overlaps.sort_unstable_by_key(|overlap| overlap.row);
                    shares.push(self.share(zone, &batch, &overlaps));
                }
            }
            pairs.clear();
        }
        Ok(shares)
    }

    fn share(&self, zone: u32, batch: &Batch, overlaps: &[Overlap]) -> ZoneShare {
        let (mut tallies, mut values) = (Vec::new(), Vec::with_capacity(overlaps.len()));
        for column in 0..self.columns.max(1) {
            let (mut weighted, mut plain) = (ZoneTally::default(), ZoneTally::default());
            values.clear();
            for overlap in overlaps {
                let value =
                    if self.columns == 0 { 1.0 } else { batch.columns[column].number(overlap.row as usize) };
                if value.is_finite() {
                    weighted.add(&[value], overlap.weight, Keeps { values: false, ..self.keeps });
                    plain.area += overlap.square_metres;
                    values.push(value);
                }
            }
            plain.add(&values, 1.0, Keeps { spread: false, ..self.keeps });
            plain.settle();
            tallies.extend([weighted, plain]);
        }
        ZoneShare { zone, dimensions: overlaps.iter().fold(0, |all, own| all | 1 << own.dimension), tallies }
    }
}
