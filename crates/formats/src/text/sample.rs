//! The first lines of a file, split with the delimiter that fits them best.

use std::{cmp::Reverse, collections::BTreeMap};

use memchr::memchr;

use super::{
    fields::{Delimiter, Record, count_line_ends},
    names,
    number::{is_absent, is_number},
    pieces::Place,
};

pub struct Row<'a> {
    pub place: Place,
    pub record: Record<'a>,
    /// How many of its fields are numbers.
    pub numbers: usize,
    /// A comment, or a line that the user said to skip.
    pub is_aside: bool,
}

pub struct Sample<'a> {
    pub delimiter: Delimiter,
    /// Those that are not blank.
    pub rows: Vec<Row<'a>>,
    /// Where it ends.
    pub end: Place,
    /// The usual number of fields in a point's line, or 0 if there is no point.
    pub width: usize,
}

/// What a column mostly holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Numbers,
    Text,
    Nothing,
}

impl Row<'_> {
    pub fn line(&self) -> u64 {
        self.place.line + 1
    }

    fn could_be_point(&self) -> bool {
        !self.is_aside && self.numbers >= 3
    }
}

impl<'a> Sample<'a> {
    /// `text` is whole lines.
    pub fn new(text: &'a [u8], delimiter: Option<Delimiter>, skipped_rows: u64) -> Self {
        let split = |delimiter| Self::split(text, delimiter, skipped_rows);
        let is_present = |usual: &Delimiter| *usual == Delimiter::BLANKS || memchr(usual.0, text).is_some();
        let tried = Delimiter::USUAL.into_iter().filter(is_present).filter(|_| delimiter.is_none());
        let best = tried.map(split).min_by_key(|sample| Reverse(sample.fit()));
        best.unwrap_or_else(|| split(delimiter.unwrap_or(Delimiter::BLANKS)))
    }

    fn split(text: &'a [u8], delimiter: Delimiter, skipped_rows: u64) -> Self {
        // Otherwise commas would seem to part `1,5 200,5 300,5` into numbers with spaces between thousands.
        let counts = |field: &&&[u8]| is_number(field) && !(delimiter.0 == b',' && field.contains(&b' '));
        let (mut rows, mut place, mut record) = (Vec::new(), Place::default(), Record::default());
        while let start = place.byte as usize
            && start < text.len()
        {
            let next = delimiter.split(text, start, &mut record);
            if record.is_comment || record.filled() > 0 {
                let is_aside = record.is_comment || place.line < skipped_rows;
                let numbers = record.fields.iter().filter(counts).count();
                rows.push(Row { place, record: record.clone(), numbers, is_aside });
            }
            place = Place { byte: next as u64, line: place.line + count_line_ends(&text[start..next]) };
        }
        let mut sample = Self { delimiter, rows, end: place, width: 0 };
        sample.width = sample.commonest(|record| record.fields.len()).0;
        sample
    }

    /// The commonest measure of a point's line, and how many have it. A tie goes to the first seen.
    pub fn commonest(&self, measure: fn(&Record<'a>) -> usize) -> (usize, usize) {
        let mut seen = BTreeMap::new();
        for (order, row) in self.rows.iter().filter(|row| row.could_be_point()).enumerate() {
            seen.entry(measure(&row.record)).or_insert((0, Reverse(order))).0 += 1;
        }
        seen.into_iter().max_by_key(|&(_, rank)| rank).map_or((0, 0), |(value, (count, _))| (value, count))
    }

    /// More points, then more of them alike. With no point to go by, a header's names and then any numbers.
    fn fit(&self) -> (usize, usize, usize) {
        let points = self.rows.iter().filter(|row| row.could_be_point()).count();
        if points > 0 {
            let alike = self.commonest(|record| record.fields.len()).1.max(self.commonest(Record::filled).1);
            return (points, alike, 0);
        }
        let has_names = |row: &Row| names::has_x_and_y(&names::of(&row.record, self.delimiter));
        (0, usize::from(self.rows.iter().any(has_names)), self.rows.iter().map(|row| row.numbers).sum())
    }

    /// Takes `width` as the usual one, if any point has it.
    pub fn prefer_width(&mut self, width: usize) {
        if self.rows.iter().any(|row| row.could_be_point() && row.record.fields.len() == width) {
            self.width = width;
        }
    }

    /// The rows that look like points and have the usual number of fields.
    pub fn points(&self) -> impl Iterator<Item = &Row<'a>> {
        self.rows.iter().filter(|row| row.could_be_point() && row.record.fields.len() == self.width)
    }

    /// The points' fields in a column.
    pub fn column(&self, position: usize) -> impl Iterator<Item = &'a [u8]> {
        self.points().filter_map(move |row| row.record.fields.get(position).copied())
    }

    pub fn contents(&self) -> Vec<Content> {
        let mut counts = vec![[0, 0]; self.width];
        for row in self.points() {
            for (field, [numbers, words]) in row.record.fields.iter().zip(&mut counts) {
                *if is_number(field) { numbers } else { words } += usize::from(!is_absent(field));
            }
        }
        let content = |[numbers, words]: [usize; 2]| match numbers + words {
            0 => Content::Nothing,
            _ if numbers >= words => Content::Numbers,
            _ => Content::Text,
        };
        counts.into_iter().map(content).collect()
    }
}
