//! A table's header and first rows, as evidence of which columns are its coordinates.

use swathe_core::{Error, ErrorCode, Remedy, Result, counted, fail, unknown_name};

use super::{
    angle::{Angle, Hemisphere},
    args::ColumnChoice,
    dialect::AXES,
    fields::Delimiter,
    header::Header,
    names,
    number::{Notation, shown},
    sample::{ColumnContent, Sample},
    unnamed::{self, usecols},
};

/// How many columns an error offers for a coordinate.
const MAX_OFFERS: usize = 4;

pub struct SampledTable<'a> {
    pub sample: Sample<'a>,
    pub header: Header,
    pub contents: Vec<ColumnContent>,
}

impl SampledTable<'_> {
    pub fn width(&self) -> usize {
        self.sample.width.max(self.header.names.len())
    }

    /// One past the last column of numbers.
    pub fn numbers_end(&self) -> usize {
        self.contents
            .iter()
            .rposition(|&content| content == ColumnContent::Numbers)
            .map_or(0, |last| last + 1)
    }

    /// A column's name, which is empty if it has none.
    pub fn name(&self, position: usize) -> &str {
        self.header.names.get(position).map_or("", String::as_str)
    }

    /// A column's name, followed by its entry in the row of units.
    pub fn full_name(&self, position: usize) -> String {
        match self.header.units.get(position) {
            Some(unit) => format!("{} ({unit})", self.name(position)),
            None => self.name(position).to_owned(),
        }
    }

    pub fn holds(&self, position: usize, content: ColumnContent) -> bool {
        self.contents.get(position).copied().unwrap_or(ColumnContent::Nothing) == content
    }

    /// The sample's numbers in a column.
    pub fn values(&self, position: usize) -> Vec<f64> {
        let notation = Notation::detect(self.sample.column(position));
        self.sample.column(position).filter_map(|field| notation.parse(field)).collect()
    }

    /// Whether a column's values end or begin with the hemispheres of `axis`.
    pub fn has_angles_of(&self, position: usize, axis: usize) -> bool {
        let mut sides = self.sample.column(position).filter_map(|field| Angle::parse(field)?.hemisphere);
        self.holds(position, ColumnContent::Angles) && sides.next().is_some_and(|side| side.axis == axis)
    }

    /// Whether a column holds the hemispheres of `axis` and nothing else.
    pub fn has_letters_of(&self, position: usize, axis: usize) -> bool {
        let is_letter =
            |field: &[u8]| field.is_empty() || Hemisphere::parse(field).is_some_and(|side| side.axis == axis);
        self.holds(position, ColumnContent::Text) && self.sample.column(position).all(is_letter)
    }

    /// The position of the column that the user chose for `role`.
    pub fn locate(&self, role: &str, choice: &ColumnChoice) -> Result<usize> {
        let names = &self.header.names;
        match choice {
            ColumnChoice::Position(at) if *at < self.width() => Ok(*at),
            ColumnChoice::Position(at) => names::position(names, &at.to_string()).ok_or_else(|| {
                let width = counted(self.width() as u64, "column");
                ErrorCode::InvalidArgument
                    .error(format!("{role} is to be column {at}, but the file has {width}, counted from 0"))
            }),
            ColumnChoice::Name(name) if names.is_empty() => fail!(
                InvalidArgument,
                "{role} is to be the column `{name}`, but there is no header; give a position, counted from 0"
            ),
            ColumnChoice::Name(name) => names::position(names, name)
                .ok_or_else(|| unknown_name("column", name, names.iter().map(String::as_str))),
        }
    }

    /// The column of each axis. `chosen` has the user's choices for two or three axes.
    pub fn axes(&self, chosen: &[Option<ColumnChoice>], warnings: &mut Vec<String>) -> Result<Vec<usize>> {
        let locate = |(choice, axis): (&Option<ColumnChoice>, _)| {
            choice.as_ref().map(|own| self.locate(axis, own)).transpose()
        };
        let mut found: Vec<Option<usize>> = chosen.iter().zip(AXES).map(locate).collect::<Result<_>>()?;
        let claims = names::axes_beside(&self.header.names, found[0].or(found[1]));
        for (axis, mut claims) in claims.into_iter().enumerate().take(found.len()) {
            claims.retain(|&at| !found.contains(&Some(at)));
            if claims.iter().any(|&at| !self.holds(at, ColumnContent::Text)) {
                claims.retain(|&at| !self.holds(at, ColumnContent::Text));
            }
            if let (None, [first, second, ..]) = (found[axis], &claims[..]) {
                let cause = format!(
                    "both `{}` and `{}` could be {}",
                    self.name(*first),
                    self.name(*second),
                    AXES[axis]
                );
                return Err(self.offer(cause, axis, &claims));
            }
            found[axis] = found[axis].or(claims.first().copied());
        }
        let is_in_order = found.iter().enumerate().all(|(axis, found)| found.is_none_or(|at| at == axis));
        if self.header.names.is_empty() || (self.header.is_commented && is_in_order) {
            let usual = if found.iter().all(Option::is_none) { unnamed::axes(self)? } else { [0, 1, 2] };
            found.iter_mut().zip(usual).for_each(|(found, usual)| *found = found.or(Some(usual)));
        }
        let axes = self.fill_in(&found, warnings)?;
        if let Some(axis) = (0..axes.len()).find(|&axis| axes[axis] == axes[(axis + 1) % axes.len()]) {
            let (one, other) = (AXES[axis], AXES[(axis + 1) % axes.len()]);
            fail!(InvalidArgument, "{one} and {other} are both column {}; give each its own", axes[axis]);
        }
        Ok(axes)
    }

    /// Assigns the remaining columns to the axes that have none, if there is only one way to do so.
    fn fill_in(&self, found: &[Option<usize>], warnings: &mut Vec<String>) -> Result<Vec<usize>> {
        let is_free = |&at: &usize| !found.contains(&Some(at)) && !self.holds(at, ColumnContent::Text);
        let free: Vec<usize> = (0..self.header.names.len()).filter(is_free).collect();
        let spare: Vec<usize> = free.iter().copied().filter(|&at| names::is_open(self.name(at))).collect();
        let missing: Vec<usize> = (0..found.len()).filter(|&axis| found[axis].is_none()).collect();
        let mut axes: Vec<usize> = found.iter().map(|at| at.unwrap_or_default()).collect();
        let Some(&first) = missing.first() else { return Ok(axes) };
        if spare.len() != missing.len() {
            let names = shown(self.header.names.join(", ").as_bytes());
            let cause = format!("cannot tell which column is {} among `{names}`", AXES[first]);
            return Err(match missing.len() {
                1 => self.offer(cause, first, if spare.is_empty() { &free } else { &spare }),
                _ => ErrorCode::InvalidArgument.error(cause).with(usecols()),
            });
        }
        let take = |(axis, at): (usize, usize)| {
            axes[axis] = at;
            format!("`{}` is taken for {}", self.name(at), AXES[axis])
        };
        warnings.push(missing.into_iter().zip(spare).map(take).collect::<Vec<_>>().join(", "));
        Ok(axes)
    }

    /// An error whose remedies each take one of `columns` for `axis`.
    fn offer(&self, cause: String, axis: usize, columns: &[usize]) -> Error {
        let (error, axis) = (ErrorCode::InvalidArgument.error(cause), AXES[axis]);
        if columns.len() > MAX_OFFERS {
            return error.with(Remedy::reader(axis, "name its column").choose("NAME"));
        }
        let remedy = |&at: &usize| {
            let name = self.name(at);
            let is_plain = name.starts_with(char::is_alphabetic)
                && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
                && names::position(&self.header.names, name) == Some(at);
            match is_plain {
                true => Remedy::reader(axis, "take that column").value(name),
                false => Remedy::reader(&format!("{axis}pos"), format!("take `{name}`")).value(at),
            }
        };
        columns.iter().map(remedy).fold(error, Error::with)
    }

    /// Refuses a header whose names would fall on the wrong columns.
    pub fn check_header(&self, axes: &[usize]) -> Result<()> {
        let (names, is_blanks) = (self.header.names.len(), self.sample.delimiter == Delimiter::BLANKS);
        let Some(point) = self.sample.points().next().filter(|_| names > 0) else { return Ok(()) };
        // Between blanks, a name or a closing remark may be several words.
        let needed = if is_blanks { self.numbers_end() } else { self.sample.commonest(|row| row.filled()).0 };
        let is_misaligned = is_blanks && names > self.sample.width && axes.iter().any(|&at| at >= axes.len());
        if names < needed || is_misaligned {
            let commas =
                if self.sample.delimiter.0 == b',' { " (numbers with commas need quotes)" } else { "" };
            let (line, fields) = (point.line(), point.record.filled());
            fail!(
                Damaged,
                [usecols()],
                "line {line} has {fields} fields, but the header names {names} columns{commas}"
            );
        }
        Ok(())
    }
}
