//! The columns of a table of results, and the rows that each pair gives: one, or in a long table one for each band.

use std::io::Write;

use serde_json::{Value, json};
use swathe_formats::table::csv_line;
use swathe_job::secrets::shown;
use swathe_raster::zone::Figure;

use crate::{job::ZonalJob, options::Errors};

pub struct Rows<'a> {
    job: &'a ZonalJob,
    /// Each column's name, and whether it holds numbers.
    pub columns: Vec<(String, bool)>,
    has_items: bool,
    /// The sources' names, without secrets.
    sources: Vec<String>,
    /// What each row of a pair is of, in a long table: a band's number, or the name of a column.
    subjects: Option<Vec<Value>>,
    has_times: bool,
}

/// What tells a row from the others of its pair, and its figures.
struct Row<'a> {
    subject: Option<&'a Value>,
    time: Option<Option<&'a str>>,
    figures: &'a [Figure],
}

impl<'a> Rows<'a> {
    pub fn new(job: &'a ZonalJob) -> Self {
        let (rules, has_items) = (&job.rules, job.sources.iter().any(|source| source.stac.is_some()));
        let (is_long, are_bands) = (rules.given.measuring.long, rules.measures_cells());
        let text = |name: &str| (name.to_owned(), false);
        let mut columns = vec![text("label"), text("source")];
        columns.extend(has_items.then(|| text("stac")));
        let figures = rules.columns().map(|(name, is_list)| (name, !is_list));
        if is_long {
            columns.extend(if are_bands {
                vec![("band".to_owned(), true), text("time")]
            } else {
                vec![text("column")]
            });
            columns.extend(rules.names.iter().cloned().zip(figures.map(|(_, is_number)| is_number)));
        } else {
            columns.extend(figures);
        }
        columns.extend((rules.given.measuring.errors == Errors::Return).then(|| text("error")));
        for (place, (name, is_number)) in job.areas.kept.columns().enumerate() {
            let mut name = name.clone();
            // Databases do not tell names apart by their case.
            while columns.iter().any(|(own, _)| own.eq_ignore_ascii_case(&name)) {
                name += "_aoi";
            }
            columns.insert(1 + place, (name, is_number));
        }
        let subjects = match are_bands {
            true => rules.bands.iter().map(|&band| band.into()).collect(),
            false => rules.subjects().into_iter().map(Value::from).collect(),
        };
        let sources =
            job.sources.iter().map(|source| shown(source.name.as_ref().unwrap_or(&source.url))).collect();
        Self {
            job,
            columns,
            has_items,
            sources,
            subjects: is_long.then_some(subjects),
            has_times: is_long && are_bands,
        }
    }

    /// The fields that all the rows of a pair begin with.
    fn start(&self, pair: u64) -> Vec<Value> {
        let task = self.job.task(pair);
        let mut row = vec![task.label.clone()];
        row.extend(self.job.areas.kept.rows[task.aoi].iter().cloned());
        row.push(self.sources[(pair % self.sources.len() as u64) as usize].clone().into());
        row.extend(self.has_items.then(|| json!(task.source.stac)));
        row
    }

    fn of<'b>(&'b self, pair: u64, figures: &'b [Figure]) -> impl Iterator<Item = Row<'b>> {
        let (source, rules) = (self.job.task(pair).source, &self.job.rules);
        let each = if self.subjects.is_some() { rules.names.len() } else { figures.len() };
        figures.chunks(each.max(1)).enumerate().map(move |(place, figures)| Row {
            subject: self.subjects.as_ref().map(|subjects| &subjects[place]),
            time: self.has_times.then(|| source.time(rules.bands[place])),
            figures,
        })
    }

    /// A pair's rows. A raster with fewer bands than the table leaves the last fields null.
    pub fn values<'b>(&'b self, pair: u64, figures: &'b [Figure]) -> impl Iterator<Item = Vec<Value>> {
        let start = self.start(pair);
        self.of(pair, figures).map(move |Row { subject, time, figures }| {
            let own = subject
                .cloned()
                .into_iter()
                .chain(time.map(Value::from))
                .chain(figures.iter().map(figure_json));
            let mut row: Vec<_> = start.iter().cloned().chain(own).collect();
            row.resize(self.columns.len(), Value::Null);
            row
        })
    }

    /// The one row of a pair that failed.
    pub fn failure(&self, pair: u64, message: String) -> Vec<Value> {
        let mut row = self.start(pair);
        row.resize(self.columns.len() - 1, Value::Null);
        row.push(message.into());
        row
    }

    /// Appends a pair's rows as CSV. A time series has millions, so they are not made into [`values`](Self::values).
    pub fn write_csv(&self, pair: u64, figures: &[Figure], text: &mut Vec<u8>) -> std::io::Result<()> {
        let start = self.start(pair);
        let line = csv_line(start.iter());
        for Row { subject, time, figures } in self.of(pair, figures) {
            text.write_all(&line.as_bytes()[..line.len() - 1])?;
            subject.into_iter().try_for_each(|subject| write_field(subject, text))?;
            match time {
                Some(Some(time))
                    if time.bytes().all(|byte| byte.is_ascii_digit() || b"-:.TZ".contains(&byte)) =>
                {
                    text.push(b',');
                    text.write_all(time.as_bytes())?;
                }
                time => time.into_iter().try_for_each(|time| write_field(&time.into(), text))?,
            }
            figures.iter().try_for_each(|figure| write_field(&figure_json(figure), text))?;
            let written = start.len() + subject.iter().len() + time.iter().len() + figures.len();
            text.extend(std::iter::repeat_n(b',', self.columns.len() - written));
            text.push(b'\n');
        }
        Ok(())
    }
}

fn write_field(value: &Value, text: &mut Vec<u8>) -> std::io::Result<()> {
    text.push(b',');
    match value {
        Value::Null => Ok(()),
        Value::Number(number) => Ok(serde_json::to_writer(text, number)?),
        other => text.write_all(csv_line([other].into_iter()).trim_end_matches('\n').as_bytes()),
    }
}

pub fn figure_json(figure: &Figure) -> Value {
    match figure {
        Figure::Number(own) => own.map(number).into(),
        Figure::Values(values) => values.iter().copied().map(number).collect(),
        Figure::Frequencies(pairs) => {
            pairs.iter().map(|&[value, weight]| (number(value).to_string(), number(weight))).collect()
        }
    }
}

/// Counts and classes are written with no fraction.
fn number(value: f64) -> Value {
    if value.abs() < 9e15 && value as i64 as f64 == value { (value as i64).into() } else { value.into() }
}
