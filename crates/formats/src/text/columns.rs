//! Deciding which column is which.

use swathe_core::{ErrorCode, Result, counted, fail, unknown_name};

use super::{
    args::{Choice, TextArgs},
    fields::Delimiter,
    header::Header,
    names,
    number::{Notation, shown},
    sample::{Content, Sample},
};

pub const AXES: [&str; 3] = ["x", "y", "z"];
/// With no header, a line of more numbers than this is a row of a grid.
const MAX_UNNAMED_NUMBERS: usize = 32;

/// A file's header and sample, as evidence of what its columns are.
pub struct Table<'a> {
    pub sample: &'a Sample<'a>,
    pub header: &'a Header,
    pub contents: Vec<Content>,
}

impl Table<'_> {
    pub fn width(&self) -> usize {
        self.sample.width.max(self.header.names.len())
    }

    /// One past the last column of numbers.
    pub fn numbers_end(&self) -> usize {
        self.contents.iter().rposition(|&content| content == Content::Numbers).map_or(0, |last| last + 1)
    }

    /// Empty if it has none.
    pub fn name(&self, position: usize) -> &str {
        self.header.names.get(position).map_or("", String::as_str)
    }

    fn holds(&self, position: usize, content: Content) -> bool {
        self.contents.get(position).copied().unwrap_or(Content::Nothing) == content
    }

    /// The position of the column that the user chose for `role`.
    pub fn locate(&self, role: &str, choice: &Choice) -> Result<usize> {
        let names = &self.header.names;
        match choice {
            Choice::Position(at) if *at < self.width() => Ok(*at),
            Choice::Position(at) => names::position(names, &at.to_string()).ok_or_else(|| {
                let width = counted(self.width() as u64, "column");
                ErrorCode::InvalidArgument
                    .error(format!("{role} is to be column {at}, but the file has {width}, counted from 0"))
            }),
            Choice::Name(name) if names.is_empty() => fail!(
                InvalidArgument,
                "{role} is to be the column `{name}`, but there is no header; give a position, counted from 0"
            ),
            Choice::Name(name) => names::position(names, name)
                .ok_or_else(|| unknown_name("column", name, names.iter().map(String::as_str))),
        }
    }

    /// The positions of x, y and z.
    pub fn axes(&self, chosen: &[Option<Choice>; 3], warnings: &mut Vec<String>) -> Result<[usize; 3]> {
        let mut found = [None; 3];
        for (axis, choice) in chosen.iter().enumerate() {
            found[axis] = choice.as_ref().map(|choice| self.locate(AXES[axis], choice)).transpose()?;
        }
        let claims = names::axes_beside(&self.header.names, found[0].or(found[1]));
        for (axis, mut claims) in claims.into_iter().enumerate() {
            claims.retain(|&at| !found.contains(&Some(at)));
            if claims.iter().any(|&at| !self.holds(at, Content::Text)) {
                claims.retain(|&at| !self.holds(at, Content::Text));
            }
            if let (None, [first, second, ..]) = (found[axis], &claims[..]) {
                let (axis, first, second) = (AXES[axis], self.name(*first), self.name(*second));
                fail!(
                    InvalidArgument,
                    "both `{first}` and `{second}` could be {axis}; choose with {axis}=NAME or {axis}pos=POSITION"
                );
            }
            found[axis] = found[axis].or(claims.first().copied());
        }
        let is_in_order = (0..3).all(|axis| found[axis].is_none_or(|at| at == axis));
        if self.header.names.is_empty() || (self.header.is_aside && is_in_order) {
            if found == [None; 3] {
                self.check_first_three()?;
            }
            found = [0, 1, 2].map(|axis| found[axis].or(Some(axis)));
        }
        let axes = self.fill_in(found, warnings)?;
        if let Some(axis) = (0..3).find(|&axis| axes[axis] == axes[(axis + 1) % 3]) {
            let (one, other) = (AXES[axis], AXES[(axis + 1) % 3]);
            fail!(
                InvalidArgument,
                "{one} and {other} are both column {}; give xpos, ypos and zpos",
                axes[axis]
            );
        }
        Ok(axes)
    }

    /// Gives the axes that have no column those that are left, if there is no other choice.
    fn fill_in(&self, found: [Option<usize>; 3], warnings: &mut Vec<String>) -> Result<[usize; 3]> {
        let is_spare = |&at: &usize| {
            !found.contains(&Some(at)) && !self.holds(at, Content::Text) && names::is_open(self.name(at))
        };
        let spare: Vec<usize> = (0..self.header.names.len()).filter(is_spare).collect();
        let missing: Vec<usize> = (0..3).filter(|&axis| found[axis].is_none()).collect();
        let mut axes = found.map(Option::unwrap_or_default);
        let Some(&first) = missing.first() else { return Ok(axes) };
        if spare.len() != missing.len() {
            let (axis, names) = (AXES[first], shown(self.header.names.join(", ").as_bytes()));
            fail!(
                InvalidArgument,
                "cannot tell which column is {axis} among `{names}`; choose with {axis}=NAME or {axis}pos=POSITION"
            );
        }
        let take = |(axis, at): (usize, usize)| {
            axes[axis] = at;
            format!("`{}` is taken for {}", self.name(at), AXES[axis])
        };
        let taken: Vec<String> = missing.into_iter().zip(spare).map(take).collect();
        warnings.push(format!("{}; x=, y= and z= name the columns", taken.join(", ")));
        Ok(axes)
    }

    /// Refuses the files whose first three columns are plainly something other than x, y and z.
    fn check_first_three(&self) -> Result<()> {
        let fix = "say which columns are x, y and z, counted from 0, as in usecols=1/2/3";
        let numbers = self.contents.iter().filter(|&&content| content == Content::Numbers).count();
        if numbers > MAX_UNNAMED_NUMBERS {
            fail!(Unsupported, "a line has {numbers} numbers, like a row of a grid; if it is a point, {fix}");
        }
        if let Some(at) = (0..3).find(|&at| self.holds(at, Content::Text)) {
            fail!(InvalidArgument, "there is no header, and column {at} is not numbers; {fix}");
        }
        let notation = Notation::detect(self.sample.column(1));
        let [first, second]: [Vec<f64>; 2] =
            [0, 1].map(|at| self.sample.column(at).filter_map(|field| notation.parse(field)).collect());
        let counts_up = first.len() > 2 && first.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
        let is_surveyed = second.iter().any(|value| value.fract() != 0.0 && *value != second[0]);
        if numbers > 3 && counts_up && first[0].fract() == 0.0 && is_surveyed {
            fail!(
                InvalidArgument,
                "there is no header, and the first column seems to number the points; {fix}"
            );
        }
        Ok(())
    }

    /// Refuses a header whose names would fall on the wrong columns.
    pub fn check_header(&self, axes: [usize; 3]) -> Result<()> {
        let (names, is_blanks) = (self.header.names.len(), self.sample.delimiter == Delimiter::BLANKS);
        let Some(point) = self.sample.points().next().filter(|_| names > 0) else { return Ok(()) };
        // Between blanks, a name or a closing remark may be several words.
        let needed = if is_blanks { self.numbers_end() } else { self.sample.commonest(|row| row.filled()).0 };
        let is_misaligned = is_blanks && names > self.sample.width && axes.iter().any(|&at| at > 2);
        if names < needed || is_misaligned {
            let commas =
                if self.sample.delimiter.0 == b',' { " Numbers with commas need quotes." } else { "" };
            fail!(
                Damaged,
                "line {} has {} fields, but the header names {names} columns.{commas} \
                 If the line is right, give the positions of x, y and z, as in usecols=0/1/2",
                point.line(),
                point.record.filled()
            );
        }
        Ok(())
    }

    /// The name and position of every column of numbers, starting with x, y and z.
    pub fn columns(&self, axes: [usize; 3], args: &TextArgs) -> Result<Vec<(String, usize)>> {
        let mut columns: Vec<(String, usize)> = AXES.map(String::from).into_iter().zip(axes).collect();
        let chosen = [
            ("w", args.w.as_ref().or(args.wpos.as_ref())),
            ("u", args.u.as_ref().or(args.upos.as_ref())),
            ("classification", args.classification.as_ref()),
        ];
        for (role, choice) in chosen {
            if let Some(choice) = choice {
                columns.push((role.to_owned(), self.locate(role, &Choice::of(choice))?));
            }
        }
        // Beside `v`, `u` and `w` are the parts of a velocity or a normal.
        let has = |name| names::position(&self.header.names, name).is_some();
        let (has_vector, has_classification) = (has("v"), has("classification"));
        for at in 0..self.width() {
            let own = self.name(at);
            let is_empty = own.is_empty() && self.holds(at, Content::Nothing);
            if is_empty || self.holds(at, Content::Text) || columns.iter().any(|column| column.1 == at) {
                continue;
            }
            let is_class = own.eq_ignore_ascii_case("class") && !has_classification && self.holds_bytes(at);
            let name = if is_class { "classification" } else { names::standard(own).unwrap_or(own) };
            let is_taken =
                columns.iter().any(|column| column.0 == name) || (has_vector && matches!(name, "u" | "w"));
            columns.push((
                if is_taken || name.is_empty() { format!("column_{at}") } else { name.to_owned() },
                at,
            ));
        }
        Ok(columns)
    }

    fn holds_bytes(&self, position: usize) -> bool {
        let notation = Notation::detect(self.sample.column(position));
        let mut values = self.sample.column(position).filter_map(|field| notation.parse(field));
        values.all(|value| f64::from(value as u8) == value)
    }
}
