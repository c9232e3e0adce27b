//! The text reader's arguments, which include those of Fetchez's XYZ and CSV readers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{ErrorCode, Result, Spelling, fail};

use super::{dialect::Commented, fields::Delimiter, number::Notation};

use crate::rounding::{ARITHMETIC, Rounding};

/// CSV and XYZ, plain or gzipped. Positions count from 0.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TextArgs {
    /// The name of the x column. Default: recognised in the header, or else the first column.
    #[schemars(extend("x-role" = "column"))]
    pub x: Option<Spelling>,
    /// The name of the y column. Default: recognised in the header, or else the second column.
    #[schemars(extend("x-role" = "column"))]
    pub y: Option<Spelling>,
    /// The name of the z column. Default: recognised in the header, or else the third column.
    #[schemars(extend("x-role" = "column"))]
    pub z: Option<Spelling>,
    /// The name of the column of weights. Default: `w`.
    pub w: Option<Spelling>,
    /// The name of the column of uncertainties. Default: `u`.
    pub u: Option<Spelling>,
    /// The name or position of the column of classes. Default: `classification` or `class`.
    pub classification: Option<Spelling>,
    /// The position of the x column, counted from 0.
    pub xpos: Option<Spelling>,
    /// The position of the y column, counted from 0.
    pub ypos: Option<Spelling>,
    /// The position of the z column, counted from 0.
    pub zpos: Option<Spelling>,
    /// The position of the column of weights, counted from 0.
    pub wpos: Option<Spelling>,
    /// The position of the column of uncertainties, counted from 0.
    pub upos: Option<Spelling>,
    /// The positions of x, y and z, such as `2/1/3`. `x` overrides `xpos`, and both override this.
    pub usecols: Option<Spelling>,
    /// Names for the columns, in order, replacing any header. As in Fetchez, it is ignored if `usecols` is given.
    pub names: Option<Spelling>,
    /// `comma`, `semicolon`, `tab`, `space` (any run of spaces and tabs) or a character. Default: detected.
    pub delimiter: Option<String>,
    /// The decimal mark: `point` or `comma`. Default: detected.
    pub decimal: Option<String>,
    /// How many lines to skip at the top. Titles and headers are recognised without it.
    pub skiprows: Option<u64>,
    /// Skips lines that are not valid points, and reports how many.
    pub skip_bad_lines: bool,
    /// Turns on `skip_bad_lines`, and also reads the intact lines of a damaged gzip file.
    pub recover: bool,
    /// Accepts lines with more or fewer fields than the others.
    pub ragged: bool,
    /// `read` or `skip`: what to do with a line that starts like a comment but has a point's fields, such as
    /// `#12,1,2,3`. Default: read it if the first column holds names.
    pub commented_rows: Option<String>,
    /// The names or positions of columns to read as text even if they look like numbers, such as `id/code`.
    pub text_columns: Option<Spelling>,
    /// The names or positions of columns to read as exact 64-bit integers, such as ids above 2^53.
    pub integer_columns: Option<Spelling>,
    /// Reads -9999, 1e30 and other common nodata values as real coordinates. Default: such points are dropped.
    pub keep_markers: bool,
    /// Added to x before it is scaled, or `REM` to bring longitudes into -180 to 180.
    pub x_offset: Option<Spelling>,
    /// Added to y before it is scaled.
    pub y_offset: Option<Spelling>,
    /// Multiplies x.
    pub x_scale: Option<Spelling>,
    /// Multiplies y.
    pub y_scale: Option<Spelling>,
    /// The position or name of the column that `keep_values` tests.
    pub keep_pos: Option<Spelling>,
    /// Keeps only the lines whose `keep_pos` column holds one of these numbers.
    pub keep_values: Option<Spelling>,
    /// Another name for `delimiter`.
    #[schemars(extend("x-role" = "redundant"))]
    pub delim: Option<String>,
    /// Another name for `skiprows`.
    #[schemars(extend("x-role" = "redundant"))]
    pub skip: Option<u64>,
    /// Another name for `skiprows`.
    #[schemars(extend("x-role" = "redundant"))]
    pub skiplines: Option<u64>,
    /// Another name for `usecols`.
    #[schemars(extend("x-role" = "redundant"))]
    pub fields: Option<Spelling>,
    /// Ignored. It is accepted so that Fetchez recipes run.
    #[schemars(extend("x-role" = "redundant"))]
    pub chunk_size: Option<Spelling>,
    /// Ignored. It is accepted so that Fetchez recipes run. UTF-16 is recognised by its byte-order mark.
    #[schemars(extend("x-role" = "redundant"))]
    pub encoding: Option<String>,
}

/// A column as the user gave it.
#[derive(Clone)]
pub enum ColumnChoice {
    Position(usize),
    Name(String),
}

/// Turns a stored coordinate into a true one.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Scaling {
    offset: f64,
    pub scale: f64,
    wraps: bool,
    /// Whether results are rounded, so that a change of unit adds no false digits.
    rounds: bool,
}

impl ColumnChoice {
    pub fn of(given: &Spelling) -> Self {
        Self::parse(given.to_string())
    }

    pub fn list(given: Option<&Spelling>) -> Vec<Self> {
        given.into_iter().flat_map(Spelling::items).map(Self::parse).collect()
    }

    fn parse(text: String) -> Self {
        text.parse().map_or(Self::Name(text), Self::Position)
    }
}

impl Scaling {
    pub const NONE: Self = Self { offset: 0.0, scale: 1.0, wraps: false, rounds: false };

    /// Converts to another unit by multiplying by `factor`, with results rounded to a millionth.
    pub fn convert(&mut self, factor: f64) {
        (self.scale, self.rounds) = (self.scale * factor, true);
    }

    pub fn rounding(self) -> Rounding {
        match self.wraps {
            true => Rounding::within(ARITHMETIC * 540.0),
            false => Rounding::NONE.rescaled(self.scale, self.offset * self.scale),
        }
    }

    pub fn apply(self, stored: f64) -> f64 {
        let value = (stored + self.offset) * self.scale;
        let value = if self.rounds { (value * 1e6).round() / 1e6 } else { value };
        if self.wraps { (value + 180.0).rem_euclid(360.0) - 180.0 } else { value }
    }
}

impl TextArgs {
    pub(super) fn skipped_rows(&self) -> u64 {
        self.skip.or(self.skiplines).or(self.skiprows).unwrap_or(0)
    }

    pub(super) fn stated_delimiter(&self) -> Result<Option<Delimiter>> {
        let given = self.delim.as_ref().or(self.delimiter.as_ref()).map_or("", String::as_str);
        Ok(Some(match given.to_ascii_lowercase().as_bytes() {
            b"" => return Ok(None),
            b" " | b"space" | b"whitespace" => Delimiter::BLANKS,
            b"\t" | b"\\t" | b"tab" => Delimiter(b'\t'),
            b"comma" => Delimiter(b','),
            b"semicolon" => Delimiter(b';'),
            &[byte] if byte.is_ascii_punctuation() && !b"\"#+-.".contains(&byte) => Delimiter(byte),
            _ => fail!(
                InvalidArgument,
                "`delimiter` is `{given}`; write comma, semicolon, tab, space or a mark such as |"
            ),
        }))
    }

    pub(super) fn stated_notation(&self) -> Result<Option<Notation>> {
        let mark = match self.decimal.as_deref() {
            None => return Ok(None),
            Some("." | "point") => b'.',
            Some("," | "comma") => b',',
            Some(other) => fail!(InvalidArgument, "`decimal` is `{other}`; write point or comma"),
        };
        Ok(Some(Notation { mark, is_settled: true, is_proven: true }))
    }

    pub(super) fn stated_commented(&self) -> Result<Option<Commented>> {
        Ok(match self.commented_rows.as_deref() {
            None => None,
            Some("read") => Some(Commented::Row),
            Some("skip") => Some(Commented::Comment),
            Some(other) => fail!(InvalidArgument, "`commented_rows` is `{other}`; write read or skip"),
        })
    }

    /// Whether the user has given a scale for x and for y.
    pub(super) fn has_scales(&self) -> [bool; 2] {
        [&self.x_scale, &self.y_scale].map(Option::is_some)
    }

    fn used_columns(&self) -> Option<&Spelling> {
        self.usecols.as_ref().or(self.fields.as_ref())
    }

    /// The columns of x, y and z, as far as they are given.
    pub(super) fn axes(&self) -> Result<[Option<ColumnChoice>; 3]> {
        let listed = self.used_columns().map(Spelling::items).unwrap_or_default();
        if listed.len() > 3 {
            fail!(InvalidArgument, "`usecols` lists the columns of x, y and z, but has {}", listed.len());
        }
        let own = [[&self.x, &self.xpos], [&self.y, &self.ypos], [&self.z, &self.zpos]];
        Ok(std::array::from_fn(|axis| {
            let own = own[axis].into_iter().flatten().next();
            own.map(ColumnChoice::of).or_else(|| listed.get(axis).cloned().map(ColumnChoice::parse))
        }))
    }

    pub(super) fn stated_names(&self) -> Option<Vec<String>> {
        self.names.as_ref().filter(|_| self.used_columns().is_none()).map(Spelling::items)
    }

    pub(super) fn scalings(&self) -> Result<[Scaling; 3]> {
        let scaling = |axis: &str, offset: &Option<Spelling>, scale: &Option<Spelling>| {
            let [offset, scale] = [offset, scale].map(|given| given.as_ref().map(Spelling::to_string));
            let wraps = axis == "x" && offset.as_ref().is_some_and(|text| text.eq_ignore_ascii_case("REM"));
            let offset = offset.filter(|_| !wraps);
            Ok(Scaling {
                offset: offset.map_or(Ok(0.0), |text| finite(&format!("{axis}_offset"), &text))?,
                scale: scale.map_or(Ok(1.0), |text| finite(&format!("{axis}_scale"), &text))?,
                wraps,
                rounds: false,
            })
        };
        Ok([
            scaling("x", &self.x_offset, &self.x_scale)?,
            scaling("y", &self.y_offset, &self.y_scale)?,
            Scaling::NONE,
        ])
    }

    /// The column and values of the `keep_pos` filter. Fetchez's profiles turn it off by setting either argument to
    /// null.
    pub(super) fn keep(&self) -> Result<Option<(ColumnChoice, Vec<f64>)>> {
        let (Some(column), Some(values)) = (&self.keep_pos, &self.keep_values) else { return Ok(None) };
        let values = values.items().iter().map(|item| finite("keep_values", item)).collect::<Result<_>>()?;
        Ok(Some((ColumnChoice::of(column), values)))
    }
}

fn finite(name: &str, text: &str) -> Result<f64> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite());
    number.ok_or_else(|| ErrorCode::InvalidArgument.error(format!("`{name}` needs a number, not `{text}`")))
}
