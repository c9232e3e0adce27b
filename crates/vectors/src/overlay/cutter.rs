//! How much of each feature is in one zone.
//!
//! Most features are wholly in or out, which their boxes show. Of the rest, small polygons are measured by
//! trapezoids, and large ones and lines are cut by `i_overlay`.

use i_overlay::{
    core::{fill_rule::FillRule, overlay_rule::OverlayRule, solver::Solver},
    float::{
        clip::FloatClip,
        overlay::{FloatOverlay, OverlayOptions},
    },
    string::clip::ClipRule,
};
use swathe_core::{
    Extent, Result,
    ring::{Ring, signed_area, turn},
};
use swathe_crs::Crs;
use swathe_raster::zone::rings::clipped;

use super::{ruler::Ruler, trapezoids::shared_area};
use crate::geometry::{Geometries, Role};

/// A position that misses an edge by this share of its coordinates does so only through rounding.
const ROUNDING: f64 = 8.0 * f64::EPSILON;
/// With no more features or vertices than these, dividing a zone costs more than it saves.
const FEW_FEATURES: usize = 8;
const FEW_VERTICES: usize = 48;
/// The time that trapezoids take grows with the product of both polygons' vertices.
const MOST_VERTICES_FOR_TRAPEZOIDS: usize = 512;

type Path<'a> = &'a [[f64; 2]];

/// A feature whose box meets a zone's.
pub struct Candidate {
    pub zone: u32,
    pub row: u32,
    pub extent: Extent,
}

/// A feature's part in a zone.
pub struct Overlap {
    pub row: u32,
    pub dimension: u8,
    pub weight: f64,
    pub square_metres: f64,
}

/// Where a box is among some rings.
#[derive(PartialEq)]
enum Side {
    Inside,
    Outside,
    OnEdge,
}

pub struct Cutter<'a> {
    features: &'a Geometries,
    ruler: Ruler<'a>,
    weighs_by_ratio: bool,
    /// The size of each whole feature, or NaN until it is needed.
    sizes: Vec<f64>,
    overlay: FloatOverlay<[f64; 2], i64>,
}

fn leeway(extent: &Extent) -> f64 {
    ROUNDING * extent.edges().into_iter().map(f64::abs).fold(0.0, f64::max)
}

pub fn with_leeway(extent: &Extent) -> Extent {
    let leeway = leeway(extent);
    extent.widened(leeway, leeway)
}

/// The parts of `rings` that are near `extent`. The edges that the cut adds stay clear of it.
fn near<'p>(rings: impl Iterator<Item = Path<'p>>, extent: &Extent) -> Vec<Ring> {
    let margin = (extent.east - extent.west + extent.north - extent.south) / 64.0 + 16.0 * leeway(extent);
    let area = extent.widened(margin, margin);
    let meeting = rings.filter(|ring| Extent::around(*ring).meets(&area));
    meeting.map(|ring| clipped(ring.to_vec(), &area)).filter(|ring| ring.len() > 3).collect()
}

/// By the even-odd rule, with a ray that runs east from the box's south-west corner.
#[inline]
fn side_of<'p>(extent: &Extent, rings: impl Iterator<Item = Path<'p>>) -> Side {
    let Extent { west, east, south, north } = with_leeway(extent);
    let mut is_inside = false;
    for ring in rings {
        for edge in ring.windows(2) {
            let (from @ [x0, y0], to @ [x1, y1]) = (edge[0], edge[1]);
            if (y0 < south) & (y1 < south) | (y0 > north) & (y1 > north) | (x0 < west) & (x1 < west) {
                continue;
            }
            let turns =
                [[west, south], [east, south], [east, north], [west, north]].map(|at| turn(from, to, at));
            let misses = turns.iter().all(|&own| own > 0.0) || turns.iter().all(|&own| own < 0.0);
            if !misses && (x0 <= east || x1 <= east) {
                return Side::OnEdge;
            }
            is_inside ^= (y0 > south) != (y1 > south) && (turns[0] > 0.0) == (y1 > south);
        }
    }
    if is_inside { Side::Inside } else { Side::Outside }
}

impl<'a> Cutter<'a> {
    pub fn new(features: &'a Geometries, crs: &'a Crs, weighs_by_ratio: bool) -> Result<Self> {
        let overlay = FloatOverlay::new_empty(OverlayOptions::default(), Solver::default(), 64);
        let sizes = vec![f64::NAN; features.count()];
        Ok(Self { features, ruler: Ruler::new(crs)?, weighs_by_ratio, sizes, overlay })
    }

    /// Appends an overlap for each candidate that has some area, length or point in the zone of these paths.
    pub fn cut<'p>(
        &mut self,
        zone: impl Iterator<Item = (Role, Path<'p>)>,
        candidates: &mut [Candidate],
        overlaps: &mut Vec<Overlap>,
    ) -> Result<()> {
        let mut rings = Vec::new();
        for (role, path) in zone {
            if role == Role::Points {
                return self.touch(path, candidates, overlaps);
            }
            rings.push(path);
        }
        self.divide(&rings, candidates, overlaps)
    }

    /// Halves the candidates until each half has few of the zone's vertices near it.
    fn divide(
        &mut self,
        rings: &[Path],
        candidates: &mut [Candidate],
        overlaps: &mut Vec<Overlap>,
    ) -> Result<()> {
        if candidates.len() <= FEW_FEATURES
            || rings.iter().map(|ring| ring.len()).sum::<usize>() <= FEW_VERTICES
        {
            return candidates
                .iter()
                .try_for_each(|own| self.measure(rings, own).map(|found| overlaps.extend(found)));
        }
        let around = |some: &[Candidate]| some.iter().fold(Extent::EMPTY, |all, own| all.union(&own.extent));
        let (all, middle) = (around(candidates), candidates.len() / 2);
        let axis = usize::from(all.north - all.south > all.east - all.west);
        candidates.select_nth_unstable_by(middle, |a, b| {
            a.extent.centre()[axis].total_cmp(&b.extent.centre()[axis])
        });
        for half in <[_; 2]>::from(candidates.split_at_mut(middle)) {
            let kept = near(rings.iter().copied(), &around(half));
            self.divide(&kept.iter().map(Vec::as_slice).collect::<Vec<_>>(), half, overlaps)?;
        }
        Ok(())
    }

    fn measure(
        &mut self,
        rings: &[Path],
        &Candidate { row, extent, .. }: &Candidate,
    ) -> Result<Option<Overlap>> {
        let side = side_of(&extent, rings.iter().copied());
        if side == Side::Outside {
            return Ok(None);
        }
        let (dimension, paths) = self.features.main_paths(row as usize);
        let paths = paths.map(|(_, path)| path);
        let size = match dimension {
            _ if side == Side::Inside => self.whole(row)?,
            0 => {
                let is_in =
                    |at: &&[f64; 2]| side_of(&Extent::around([*at]), rings.iter().copied()) != Side::Outside;
                paths.flatten().filter(is_in).count() as f64
            }
            1 => {
                self.length_within(paths.collect(), &near(rings.iter().copied(), &extent), leeway(&extent))?
            }
            _ => match self.small_area_within(row, &extent, rings) {
                Some(area) => area,
                None => {
                    self.area_within(paths.collect(), &near(rings.iter().copied(), &extent), leeway(&extent))?
                }
            },
        };
        if size <= 0.0 {
            return Ok(None);
        }
        let weight = if self.weighs_by_ratio { size / self.whole(row)?.max(size) } else { size };
        Ok(Some(Overlap { row, dimension, weight, square_metres: if dimension == 2 { size } else { 0.0 } }))
    }

    /// The square metres, metres or points that a feature has.
    fn whole(&mut self, row: u32) -> Result<f64> {
        if self.sizes[row as usize].is_nan() {
            let mut size = 0.0;
            for (role, path) in self.features.main_paths(row as usize).1 {
                size += match role {
                    Role::Points => path.len() as f64,
                    Role::Line => self.ruler.length(path)?,
                    Role::Outline => self.ruler.area(path)?,
                    Role::Hole => -self.ruler.area(path)?,
                };
            }
            self.sizes[row as usize] = size.max(0.0);
        }
        Ok(self.sizes[row as usize])
    }

    fn length_within(&mut self, lines: Vec<Path>, zone: &[Ring], leeway: f64) -> Result<f64> {
        let rule = ClipRule { invert: false, boundary_included: true };
        let pieces = lines.clip_by_as::<i64>(&zone, FillRule::EvenOdd, rule);
        pieces.iter().filter(|piece| span(piece) > 4.0 * leeway).map(|piece| self.ruler.length(piece)).sum()
    }

    /// None if the polygon is too large to be measured this way.
    fn small_area_within(&mut self, row: u32, extent: &Extent, zone: &[Path]) -> Option<f64> {
        let (_, rings) = self.features.main_paths(row as usize);
        let vertices: usize = rings.clone().map(|(_, ring)| ring.len()).sum();
        if vertices > MOST_VERTICES_FOR_TRAPEZOIDS || !self.ruler.is_small(extent) {
            return None;
        }
        let (area, centroid) = shared_area(rings, extent, zone);
        let sliver = 2.0 * leeway(extent) * (extent.east - extent.west + extent.north - extent.south);
        if area > sliver { Some(area * self.ruler.areal_scale(extent, centroid)?) } else { Some(0.0) }
    }

    fn area_within(&mut self, rings: Vec<Path>, zone: &[Ring], leeway: f64) -> Result<f64> {
        if zone.is_empty() {
            return Ok(0.0);
        }
        if rings.iter().map(|ring| ring.len()).sum::<usize>() > FEW_VERTICES {
            let kept = near(rings.into_iter(), &Extent::around(zone.iter().flatten()));
            self.overlay.reinit_with_subj_and_clip(&kept, zone);
        } else {
            self.overlay.reinit_with_subj_and_clip(&rings, zone);
        }
        let mut area = 0.0;
        for polygon in self.overlay.overlay(OverlayRule::Intersect, FillRule::EvenOdd) {
            let (mut planar, mut own, mut reach) = (0.0, 0.0, 0.0);
            for mut ring in polygon {
                ring.extend(ring.first().copied());
                let signed = signed_area(&ring);
                (planar, own, reach) =
                    (planar + signed, own + self.ruler.area(&ring)?.copysign(signed), reach + span(&ring));
            }
            // Rounding leaves a sliver where a feature and a zone only share an edge.
            area += if planar > 2.0 * leeway * reach { own } else { 0.0 };
        }
        Ok(area)
    }

    /// A zone of points has every feature that any of them is in or on, whole and with the weight 1.
    fn touch(&mut self, points: Path, candidates: &[Candidate], overlaps: &mut Vec<Overlap>) -> Result<()> {
        for &Candidate { row, .. } in candidates {
            let (dimension, paths) = self.features.main_paths(row as usize);
            let paths = paths.map(|(_, path)| path);
            let touches = |point: &[f64; 2]| {
                let at = Extent::around([point]);
                match dimension {
                    0 => paths.clone().flatten().any(|&[x, y]| with_leeway(&at).contains(x, y)),
                    1 => side_of(&at, paths.clone()) == Side::OnEdge,
                    _ => side_of(&at, paths.clone()) != Side::Outside,
                }
            };
            if points.iter().any(touches) {
                let square_metres = if dimension == 2 { self.whole(row)? } else { 0.0 };
                overlaps.push(Overlap { row, dimension, weight: 1.0, square_metres });
            }
        }
        Ok(())
    }
}

/// The width and the height of a path's box, added.
fn span(path: Path) -> f64 {
    let Extent { west, east, south, north } = Extent::around(path);
    east - west + north - south
}
