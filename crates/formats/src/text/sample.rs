//! The first lines of a file, split with the delimiter that fits them best.

use std::{cmp::Reverse, collections::BTreeMap};

use memchr::{memchr, memrchr2};
use swathe_core::Result;

use super::{
    TextArgs,
    angle::Angle,
    dialect::Commented,
    fields::{Delimiter, Record, count_line_ends},
    names,
    number::{is_absent, is_number},
    pieces::LineStart,
};

/// How many rows from the top are searched for a header that reveals the delimiter.
const HEADER_ROWS: usize = 32;

pub struct Row<'a> {
    pub place: LineStart,
    pub record: Record<'a>,
    /// How many of the row's fields are numbers.
    pub numbers: usize,
    /// Whether the row is a comment, or a line that the user said to skip.
    pub is_commented: bool,
    /// Whether the row is a comment that has a point's numbers after its first field.
    pub may_be_row: bool,
    could_be_point: bool,
}

pub struct Sample<'a> {
    pub delimiter: Delimiter,
    /// The lines that are not blank.
    pub rows: Vec<Row<'a>>,
    /// Where the sample ends.
    pub end: LineStart,
    /// The usual number of fields in a point's line, or 0 if there is no point.
    pub width: usize,
    /// How many numbers a point has at least: three, or two for a site.
    pub dimensions: usize,
}

/// What a column mostly holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ColumnContent {
    Numbers,
    /// Coordinates with hemispheres, or in degrees and minutes.
    Angles,
    Text,
    Nothing,
}

impl Row<'_> {
    pub fn line(&self) -> u64 {
        self.place.line + 1
    }
}

impl<'a> Sample<'a> {
    /// Splits `text` into rows. Unless `is_whole`, its last line may be cut short, and is left out.
    pub fn new(text: &'a [u8], is_whole: bool, args: &TextArgs, dimensions: usize) -> Result<Self> {
        let lines = memrchr2(b'\n', b'\r', text).map_or(0, |last| last + 1);
        let text = if is_whole { text } else { &text[..lines] };
        let (delimiter, commented) = (args.stated_delimiter()?, args.stated_commented()?);
        let split = |delimiter| {
            let empty = Self { delimiter, rows: Vec::new(), end: LineStart::default(), width: 0, dimensions };
            empty.filled(text, args.skipped_rows(), commented)
        };
        let is_present = |usual: &Delimiter| *usual == Delimiter::BLANKS || memchr(usual.0, text).is_some();
        let tried = Delimiter::USUAL.into_iter().filter(is_present).filter(|_| delimiter.is_none());
        let best = tried.map(split).min_by_key(|sample| Reverse(sample.fit()));
        Ok(best.unwrap_or_else(|| split(delimiter.unwrap_or(Delimiter::BLANKS))))
    }

    fn filled(mut self, text: &'a [u8], skipped_rows: u64, commented: Option<Commented>) -> Self {
        let (mut record, mut labelled) = (Record::default(), Vec::new());
        while let start = self.end.byte as usize
            && start < text.len()
        {
            let (next, is_skipped) =
                (self.delimiter.split(text, start, &mut record), self.end.line < skipped_rows);
            let mut row = self.row(&record, is_skipped);
            if record.is_comment && !is_skipped && commented != Some(Commented::Comment) {
                self.delimiter.split_as_row(text, start, &mut record);
                row.may_be_row = self.numbers(&record.fields[1..]) >= self.dimensions;
                let is_label =
                    record.has_joined_mark() || (commented.is_some() && self.delimiter != Delimiter::BLANKS);
                labelled.extend(
                    (row.may_be_row && is_label).then(|| (self.rows.len(), self.row(&record, false))),
                );
            }
            self.rows.extend((row.record.is_comment || row.record.filled() > 0).then_some(row));
            self.end =
                LineStart { byte: next as u64, line: self.end.line + count_line_ends(&text[start..next]) };
        }
        self.take_labelled(labelled);
        self.width = self.commonest(|record| record.fields.len()).0;
        self
    }

    /// The row at the sample's present end.
    fn row(&self, record: &Record<'a>, is_skipped: bool) -> Row<'a> {
        let (numbers, is_commented) = (self.numbers(&record.fields), record.is_comment || is_skipped);
        let could_be_point = !is_commented && numbers >= self.dimensions;
        Row {
            place: self.end,
            record: record.clone(),
            numbers,
            is_commented,
            may_be_row: false,
            could_be_point,
        }
    }

    fn numbers(&self, fields: &[&[u8]]) -> usize {
        // Otherwise a comma delimiter would seem to split `1,5 200,5 300,5` into numbers with spaces between thousands.
        let is_one = |field: &[u8]| !(self.delimiter.0 == b',' && field.contains(&b' '));
        fields
            .iter()
            .filter(|field| if is_number(field) { is_one(field) } else { Angle::is_evident(field) })
            .count()
    }

    /// Reads lines such as `#12,1,2,3` as rows rather than comments, unless the other rows start with numbers.
    fn take_labelled(&mut self, labelled: Vec<(usize, Row<'a>)>) {
        if labelled.is_empty() {
            return;
        }
        let points = self.rows.iter().filter(|row| row.could_be_point);
        let has_number =
            |row: &Row| is_number(row.record.fields[0]) || Angle::is_evident(row.record.fields[0]);
        if points.map(|row| if has_number(row) { 1 } else { -1 }).sum::<i64>() <= 0 {
            let first = self.header_row().unwrap_or(0);
            labelled.into_iter().filter(|(at, _)| *at >= first).for_each(|(at, row)| self.rows[at] = row);
        }
    }

    /// The first row near the top that names x and y.
    fn header_row(&self) -> Option<usize> {
        let is_header =
            |row: &Row| row.numbers == 0 && names::has_x_and_y(&names::of(&row.record, self.delimiter));
        self.rows.iter().take(HEADER_ROWS).position(is_header)
    }

    /// The commonest value of `measure` among the points' lines, and how many have it. A tie goes to the first seen.
    pub fn commonest(&self, measure: fn(&Record<'a>) -> usize) -> (usize, usize) {
        let mut seen = BTreeMap::new();
        for (order, row) in self.rows.iter().filter(|row| row.could_be_point).enumerate() {
            seen.entry(measure(&row.record)).or_insert((0, Reverse(order))).0 += 1;
        }
        seen.into_iter().max_by_key(|&(_, rank)| rank).map_or((0, 0), |(value, (count, _))| (value, count))
    }

    /// A score for the delimiter: more points win, then more lines of equal width. With no points, a header wins, then
    /// more numbers.
    fn fit(&self) -> [usize; 4] {
        let points = self.rows.iter().filter(|row| row.could_be_point).count();
        if points > 0 {
            let alike = self.commonest(|record| record.fields.len()).1.max(self.commonest(Record::filled).1);
            // Two numbers are weak evidence, since a decimal comma makes two of one.
            return [usize::from(self.dimensions == 2 && self.header_row().is_some()), points, alike, 0];
        }
        let has_names = |row: &Row| names::has_x_and_y(&names::of(&row.record, self.delimiter));
        let is_named = usize::from(self.rows.iter().any(has_names));
        [0, 0, is_named, self.rows.iter().map(|row| row.numbers).sum()]
    }

    /// Takes `width` as the usual number of fields, if any point has it.
    pub fn prefer_width(&mut self, width: usize) {
        if self.rows.iter().any(|row| row.could_be_point && row.record.fields.len() == width) {
            self.width = width;
        }
    }

    /// The rows that look like points and have the usual number of fields.
    pub fn points(&self) -> impl Iterator<Item = &Row<'a>> {
        self.rows.iter().filter(|row| row.could_be_point && row.record.fields.len() == self.width)
    }

    /// The points' fields in a column.
    pub fn column(&self, position: usize) -> impl Iterator<Item = &'a [u8]> {
        self.points().filter_map(move |row| row.record.fields.get(position).copied())
    }

    pub fn contents(&self) -> Vec<ColumnContent> {
        let mut counts = vec![[0; 3]; self.width];
        for row in self.points() {
            for (field, [numbers, angles, words]) in row.record.fields.iter().zip(&mut counts) {
                let other = if Angle::is_evident(field) { angles } else { words };
                *if is_number(field) { numbers } else { other } += usize::from(!is_absent(field));
            }
        }
        let content = |[numbers, angles, words]: [usize; 3]| match numbers + angles + words {
            0 => ColumnContent::Nothing,
            _ if numbers >= angles + words => ColumnContent::Numbers,
            _ if numbers + angles > words => ColumnContent::Angles,
            _ => ColumnContent::Text,
        };
        counts.into_iter().map(content).collect()
    }
}
