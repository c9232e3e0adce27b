//! How the axes of x, y and z line up.

use swathe_core::{Result, counted, fail};

use crate::hdf5::{catalog::Variable, field::Field, slab::Along};

/// The axes of z as the rows, columns and bands of a table.
pub struct Arrangement {
    /// The table's rows and columns.
    pub shape: [u64; 2],
    z_shape: Vec<u64>,
    /// For each axis of x and of y, the axis of z that it follows.
    followed: [Vec<usize>; 2],
    row_axis: Option<usize>,
    column_axis: usize,
}

impl Arrangement {
    pub fn new(x: &Variable, y: &Variable, z: &Variable) -> Result<Self> {
        let Some(followed) = line_up(x, y, z) else {
            let [x, y, z] = [x, y, z].map(|variable| format!("`{}` {:?}", variable.path, variable.shape()));
            fail!(InvalidArgument, "the shapes of {x}, {y} and {z} make neither a list of points nor a grid");
        };
        let z_shape = z.shape().to_vec();
        let mut axes = followed[1].clone();
        axes.extend(followed[0].iter().filter(|axis| !followed[1].contains(axis)));
        while axes.len() > 2
            && let Some(single) = axes.iter().position(|&axis| z_shape[axis] == 1)
        {
            axes.remove(single);
        }
        let (row_axis, column_axis) = match axes[..] {
            [columns] => (None, columns),
            [rows, columns] => (Some(rows), columns),
            _ => fail!(Unsupported, "`{}` has {} axes, and coordinates may have 1 or 2", x.path, axes.len()),
        };
        let shape = [row_axis.map_or(1, |axis| z_shape[axis]), z_shape[column_axis]];
        Ok(Self { shape, z_shape, followed, row_axis, column_axis })
    }

    /// Swaps rows and columns if need be to follow the storage order, which suits a list of points.
    pub fn in_stored_order(mut self) -> Self {
        if let Some(row_axis) = self.row_axis.as_mut().filter(|axis| **axis > self.column_axis) {
            std::mem::swap(row_axis, &mut self.column_axis);
            self.shape.reverse();
        }
        self
    }

    /// Whether x and y run along different axes.
    pub fn is_grid(&self) -> bool {
        self.followed[0] != self.followed[1]
    }

    /// How many values z has at each place.
    pub fn bands(&self) -> u64 {
        self.band_axes().map(|axis| self.z_shape[axis]).product()
    }

    /// The axes of z that the bands run through.
    pub fn band_axes(&self) -> impl Iterator<Item = usize> {
        (0..self.z_shape.len()).filter(|axis| Some(*axis) != self.row_axis && *axis != self.column_axis)
    }

    /// The index of the band that the user numbered from 1.
    pub fn band_index(&self, number: Option<usize>) -> Result<u64> {
        let number = number.unwrap_or(1) as u64;
        if !(1..=self.bands()).contains(&number) {
            let bands = counted(self.bands(), "band");
            fail!(InvalidArgument, "`band_no` asks for band {number}, but it has {bands}, counted from 1");
        }
        Ok(number - 1)
    }

    /// What each axis of z is, for one band. Bands run through the other axes with the last fastest.
    pub fn axes(&self, mut band: u64) -> Vec<Along> {
        let along = |(axis, side): (usize, &u64)| match axis {
            _ if Some(axis) == self.row_axis => Along::Rows,
            _ if axis == self.column_axis => Along::Columns,
            _ => {
                let index = band % side;
                band /= side;
                Along::At(index)
            }
        };
        let mut axes: Vec<_> = self.z_shape.iter().enumerate().rev().map(along).collect();
        axes.reverse();
        axes
    }

    /// The columns `x`, `y` and `z`.
    pub fn coordinates(&self, [x, y, z]: [&Variable; 3], band: u64) -> Vec<(String, Field)> {
        let axes = self.axes(band);
        let [x, y] =
            [(x, 0), (y, 1)].map(|(own, at)| own.field(self.followed[at].iter().map(|&axis| axes[axis])));
        ["x", "y", "z"].map(String::from).into_iter().zip([x, y, z.field(axes)]).collect()
    }

    /// Another variable as a column, which repeats along the axes that it lacks.
    pub fn field(&self, other: &Variable, z: &Variable, band: u64) -> Result<Field> {
        let Some(followed) = by_dimension(other, z).or_else(|| by_shape(other, z)) else {
            let (shape, wanted) = (other.shape(), z.shape());
            fail!(
                InvalidArgument,
                "`{}` has the shape {shape:?}, and `{}` has {wanted:?}",
                other.path,
                z.path
            );
        };
        let axes = self.axes(band);
        Ok(other.field(followed.iter().map(|&axis| axes[axis])))
    }
}

/// For each axis of x and of y, the axis of z that it follows.
pub fn line_up(x: &Variable, y: &Variable, z: &Variable) -> Option<[Vec<usize>; 2]> {
    if let (Some(x), Some(y)) = (by_dimension(x, z), by_dimension(y, z)) {
        return Some([x, y]);
    }
    let last = z.shape().len().checked_sub(1)?;
    match (x.shape(), y.shape(), z.shape()) {
        ([x], [y], [.., rows, columns]) if (y, x) == (rows, columns) => Some([vec![last], vec![last - 1]]),
        ([x], [y], [.., rows, columns]) if (x, y) == (rows, columns) => Some([vec![last - 1], vec![last]]),
        (of_x, of_y, _) if of_x == of_y => Some([by_shape(x, z)?, by_shape(y, z)?]),
        _ => None,
    }
}

/// Matches axes by NetCDF's named dimensions. A coordinate variable is its own dimension.
fn by_dimension(own: &Variable, z: &Variable) -> Option<Vec<usize>> {
    let dimension = |variable: &Variable, axis: usize| {
        variable.dataset.scales[axis].or((variable.shape().len() == 1).then_some(variable.dataset.address))
    };
    let mut followed = Vec::new();
    for (axis, side) in own.shape().iter().enumerate() {
        let wanted = Some(dimension(own, axis)?);
        let is_same = |other: &usize| dimension(z, *other) == wanted && z.shape()[*other] == *side;
        followed.push((0..z.shape().len()).filter(is_same).find(|other| !followed.contains(other))?);
    }
    Some(followed).filter(|followed| !followed.is_empty())
}

/// Matches axes to the last axes of z with the same shape. A 1-D variable fits both sides of a square, so it matches
/// neither.
fn by_shape(own: &Variable, z: &Variable) -> Option<Vec<usize>> {
    let rank = Some(own.shape().len()).filter(|&rank| rank > 0)?;
    let mut fitting = z.shape().windows(rank).enumerate().filter(|(_, sides)| *sides == own.shape());
    let (first, _) = fitting.next_back()?;
    (rank > 1 || fitting.next().is_none()).then(|| (first..first + rank).collect())
}
