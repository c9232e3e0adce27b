//! The geometries of many features, in a few flat lists.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use swathe_core::{Extent, Result, bulk, fail};
use swathe_formats::features::Feature;

/// What a run of vertices is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Role {
    /// Separate points.
    Points,
    /// A line.
    Line,
    /// The closed outline of a polygon, which may run either way.
    Outline,
    /// A closed hole in the last outline.
    Hole,
}

/// Features, each of which is some paths, each of which is some vertices.
#[derive(Default, Serialize, Deserialize)]
pub struct Geometries {
    #[serde(with = "bulk")]
    vertices: Vec<[f64; 2]>,
    /// With `keeps_heights`, the z of each vertex, or NaN.
    #[serde(with = "bulk")]
    heights: Vec<f64>,
    keeps_heights: bool,
    /// Each path's role, and the end of its vertices.
    paths: Vec<(Role, u32)>,
    /// The end of each feature's paths.
    #[serde(with = "bulk")]
    ends: Vec<u32>,
}

impl Role {
    /// The role of a polygon's ring, by its position.
    pub fn of_ring(index: usize) -> Self {
        if index == 0 { Self::Outline } else { Self::Hole }
    }

    /// 0 for points, 1 for lines and 2 for polygons.
    pub fn dimension(self) -> u8 {
        match self {
            Self::Points => 0,
            Self::Line => 1,
            Self::Outline | Self::Hole => 2,
        }
    }
}

impl Geometries {
    pub(crate) fn new(keeps_heights: bool) -> Self {
        Self { keeps_heights, ..Self::default() }
    }

    /// The number of features.
    pub(crate) fn count(&self) -> usize {
        self.ends.len()
    }

    /// Adds to the current path.
    #[inline]
    pub(crate) fn extend(&mut self, vertices: impl Iterator<Item = [f64; 3]> + Clone) {
        if self.keeps_heights {
            self.heights.extend(vertices.clone().map(|[_, _, z]| z));
        }
        self.vertices.extend(vertices.map(|[x, y, _]| [x, y]));
    }

    /// Ends the current path, and closes it if it is a ring. An empty path is dropped.
    #[inline]
    pub(crate) fn end_path(&mut self, role: Role) {
        let start = self.paths.last().map_or(0, |&(_, end)| end as usize);
        let Some(&first) = self.vertices.get(start) else { return };
        // An empty point is written as NaN.
        if role == Role::Points && self.vertices.len() == start + 1 && first[0].is_nan() && first[1].is_nan()
        {
            self.vertices.pop();
            self.heights.truncate(start);
            return;
        }
        if role.dimension() == 2 && self.vertices.last() != Some(&first) {
            self.vertices.push(first);
            self.heights.extend(self.heights.get(start).copied());
        }
        self.paths.push((role, self.vertices.len() as u32));
    }

    pub(crate) fn add_path(&mut self, role: Role, vertices: &[[f64; 2]]) {
        self.extend(vertices.iter().map(|&[x, y]| [x, y, f64::NAN]));
        self.end_path(role);
    }

    #[inline]
    pub(crate) fn end_feature(&mut self) {
        self.ends.push(self.paths.len() as u32);
    }

    /// Adds a feature of one point for each x and y. Heights that `z` lacks are unknown.
    pub(crate) fn add_lone_points(&mut self, x: &[f64], y: &[f64], z: &[f64]) {
        let (vertices, paths, count) = (self.vertices.len() as u32, self.paths.len() as u32, x.len() as u32);
        self.vertices.extend(x.iter().zip(y).map(|(&x, &y)| [x, y]));
        if self.keeps_heights {
            self.heights.extend_from_slice(z);
            self.heights.resize(self.vertices.len(), f64::NAN);
        }
        self.paths.extend((vertices..vertices + count).map(|start| (Role::Points, start + 1)));
        self.ends.extend(paths + 1..paths + 1 + count);
    }

    /// The vertices and their heights, if every feature is one point.
    pub(crate) fn lone_points(&self) -> Option<(&[[f64; 2]], &[f64])> {
        let is_lone =
            |(&(role, _), &end): (&(Role, u32), &u32), count| (role == Role::Points) & (end == count);
        let features = self.paths.iter().zip(&self.ends).zip(1..);
        ([self.vertices.len(), self.paths.len()] == [self.count(); 2]
            && features.fold(true, |all, (feature, count)| all & is_lone(feature, count)))
        .then_some((&self.vertices, &self.heights))
    }

    pub(crate) fn check(&self) -> Result<()> {
        if !self.vertices.as_flattened().iter().fold(true, |all, number| all & (number.abs() < 1e100)) {
            fail!(Damaged, "a vertex is not a finite number");
        }
        Ok(())
    }

    #[inline]
    fn ranges(&self, row: usize) -> impl Iterator<Item = (Role, Range<usize>)> + Clone {
        let first = row.checked_sub(1).map_or(0, |before| self.ends[before] as usize);
        (first..self.ends[row] as usize).map(|path| {
            let start = path.checked_sub(1).map_or(0, |before| self.paths[before].1 as usize);
            (self.paths[path].0, start..self.paths[path].1 as usize)
        })
    }

    /// The paths of one feature. None of them is empty.
    #[inline]
    pub fn paths(&self, row: usize) -> impl Iterator<Item = (Role, &[[f64; 2]])> + Clone {
        self.ranges(row).map(|(role, range)| (role, &self.vertices[range]))
    }

    /// The highest dimension among a feature's paths, and the paths that have it.
    #[inline]
    pub(crate) fn main_paths(&self, row: usize) -> (u8, impl Iterator<Item = (Role, &[[f64; 2]])> + Clone) {
        let dimension = self.ranges(row).map(|(role, _)| role.dimension()).max().unwrap_or(0);
        (dimension, self.paths(row).filter(move |(role, _)| role.dimension() == dimension))
    }

    #[inline]
    pub(crate) fn extent(&self, row: usize) -> Extent {
        self.paths(row).fold(Extent::EMPTY, |all, (_, vertices)| all.union(&Extent::around(vertices)))
    }

    /// A feature's vertices, without the repeat that closes a ring. A z that is unknown is NaN.
    pub(crate) fn positions(&self, row: usize) -> impl Iterator<Item = [f64; 3]> {
        let open =
            |(role, range): (Role, Range<usize>)| range.start..range.end - usize::from(role.dimension() == 2);
        self.ranges(row).flat_map(open).map(|at| {
            let [x, y] = self.vertices[at];
            [x, y, self.heights.get(at).copied().unwrap_or(f64::NAN)]
        })
    }

    pub(crate) fn add_feature(&mut self, feature: &Feature) {
        if self.keeps_heights && !feature.raised.is_empty() {
            self.extend(feature.raised.iter().copied());
            self.end_path(Role::Points);
        } else {
            self.add_path(Role::Points, &feature.points);
            feature.lines.iter().for_each(|line| self.add_path(Role::Line, line));
            for (index, ring) in feature.polygons.iter().flat_map(|rings| rings.iter().enumerate()) {
                self.add_path(Role::of_ring(index), ring);
            }
        }
        self.end_feature();
    }

    pub(crate) fn to_feature(&self, row: usize) -> Feature {
        let mut feature = Feature { extent: self.extent(row), ..Feature::default() };
        for (role, vertices) in self.paths(row) {
            match (role, feature.polygons.last_mut()) {
                (Role::Points, _) => feature.points.extend(vertices),
                (Role::Line, _) => feature.lines.push(vertices.to_vec()),
                (Role::Hole, Some(polygon)) => polygon.push(vertices.to_vec()),
                _ => feature.polygons.push(vec![vertices.to_vec()]),
            }
        }
        feature.has_lines = !feature.lines.is_empty();
        feature
    }
}
