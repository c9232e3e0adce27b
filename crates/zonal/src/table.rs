//! Results as the rows of a file, or as lines to print.

use futures::future::LocalBoxFuture;
use serde_json::{Value, json};
use swathe_core::{Arguments, Error, Output, RemedyKind, Result, fail};
use swathe_formats::{delimited::header, table::csv_line};
use swathe_job::{observer::Watcher, secrets::shown, target::Appender};
use swathe_raster::zone::Figure;

use crate::{job::ZonalJob, options::Errors, schedule::ResultTaker, tallies::PairResult, zone::Zone};

const BLOCK_BYTES: usize = 256 << 10;
#[cfg(feature = "parquet")]
const GROUP_CELLS: usize = 1 << 18;

#[derive(Clone, Copy, PartialEq)]
pub enum TableFormat {
    Csv,
    Lines,
    GeoJson,
    #[cfg(feature = "parquet")]
    Parquet,
}

impl TableFormat {
    pub fn of(name: &str) -> Result<Self> {
        Ok(match name.rsplit('.').next().unwrap_or_default().to_lowercase().as_str() {
            "csv" => Self::Csv,
            "jsonl" | "ndjson" => Self::Lines,
            "geojson" => Self::GeoJson,
            #[cfg(feature = "parquet")]
            "parquet" => Self::Parquet,
            #[cfg(not(feature = "parquet"))]
            "parquet" => {
                fail!(Unsupported, "this build cannot write Parquet; the native `swathe` command can")
            }
            _ => fail!(InvalidArgument, "the output's name must end in .csv, .jsonl, .geojson or .parquet"),
        })
    }
}

/// Writes a row for each pair.
pub struct ResultTable<'a, O> {
    job: &'a ZonalJob,
    format: TableFormat,
    /// Each column's name, and whether it holds numbers.
    columns: Vec<(String, bool)>,
    has_items: bool,
    /// The sources' names, without secrets.
    sources: Vec<String>,
    /// With no file, lines are printed.
    file: Option<Appender<O>>,
    watcher: &'a dyn Watcher,
    text: String,
    /// The latest area and its GeoJSON, which all of its rows have.
    geometry: Option<(usize, String)>,
    #[cfg(feature = "parquet")]
    parquet: Option<(swathe_formats::records::Records, Vec<Vec<Value>>)>,
    pub failed: u64,
    pub first_failure: Option<Error>,
    /// The number of pairs with no valid cell. It is 0 unless some statistic has no value for such a pair.
    pub empty: u64,
}

impl<'a, O: Output> ResultTable<'a, O> {
    pub fn new(
        job: &'a ZonalJob,
        format: TableFormat,
        file: Option<O>,
        watcher: &'a dyn Watcher,
    ) -> Result<Self> {
        let has_items = job.sources.iter().any(|source| source.stac.is_some());
        let text = |name: &str| (name.to_owned(), false);
        let mut columns = vec![text("label"), text("source")];
        columns.extend(has_items.then(|| text("stac")));
        columns.extend(job.rules.columns().map(|(name, is_list)| (name, !is_list)));
        columns.extend((job.rules.given.measuring.errors == Errors::Return).then(|| text("error")));
        let text = match format {
            TableFormat::Csv => header(columns.iter().map(|(name, _)| name.as_str()), b','),
            TableFormat::GeoJson => {
                let crs = job.areas.declared.as_ref().filter(|crs| crs.epsg() != Some(4326));
                let name = crs.and_then(|crs| {
                    crs.epsg().map(|code| format!("urn:ogc:def:crs:EPSG::{code}")).or(crs.wkt())
                });
                let crs = name.map(|name| {
                    format!("\"crs\":{},", json!({ "type": "name", "properties": { "name": name } }))
                });
                format!("{{\"type\":\"FeatureCollection\",{}\"features\":[", crs.unwrap_or_default())
            }
            _ => String::new(),
        };
        Ok(Self {
            #[cfg(feature = "parquet")]
            parquet: match format {
                TableFormat::Parquet => Some((swathe_formats::records::Records::new(&columns)?, Vec::new())),
                _ => None,
            },
            sources: job
                .sources
                .iter()
                .map(|source| shown(source.name.as_ref().unwrap_or(&source.url)))
                .collect(),
            file: file.map(Appender::new),
            geometry: None,
            failed: 0,
            first_failure: None,
            empty: 0,
            job,
            format,
            columns,
            has_items,
            watcher,
            text,
        })
    }

    async fn flush(&mut self) -> Result<()> {
        let text = std::mem::take(&mut self.text);
        let Some(file) = &mut self.file else {
            return text.lines().try_for_each(|line| self.watcher.print(line));
        };
        #[cfg(feature = "parquet")]
        if let Some((records, rows)) = self.parquet.as_mut().filter(|(_, rows)| !rows.is_empty()) {
            return file.append(&records.group(&std::mem::take(rows))?).await;
        }
        file.append(text.as_bytes()).await
    }

    /// Writes the remaining rows and commits the file.
    pub async fn finish(&mut self) -> Result<()> {
        if self.format == TableFormat::GeoJson {
            self.text += "\n]}\n";
        }
        self.flush().await?;
        #[cfg(feature = "parquet")]
        if let (Some((records, _)), Some(file)) = (self.parquet.take(), &mut self.file) {
            file.append(&records.finish()?).await?;
        }
        let Some(appender) = self.file.take() else { return Ok(()) };
        appender.file.commit().await
    }

    fn record(&self, row: Vec<Value>) -> Value {
        self.columns.iter().map(|(name, _)| name.clone()).zip(row).collect::<Arguments>().into()
    }

    fn geometry(&self, area: usize) -> Value {
        let ZonalJob { areas, rules, .. } = self.job;
        let feature = &areas.features[area];
        let zone = areas.crs_of(area).and_then(|crs| Zone::new(feature, crs, rules).ok());
        let polygons = match zone {
            Some(zone) => zone.polygons,
            None => swathe_raster::zone::valid_polygons(feature.polygons.clone()).unwrap_or_default(),
        };
        let (kind, coordinates) = match (&feature.points[..], &polygons[..]) {
            ([], []) => return Value::Null,
            ([], [polygon]) => ("Polygon", json!(polygon)),
            ([], polygons) => ("MultiPolygon", json!(polygons)),
            ([point], _) => ("Point", json!(point)),
            (points, _) => ("MultiPoint", json!(points)),
        };
        json!({ "type": kind, "coordinates": coordinates })
    }
}

impl<O: Output> ResultTaker for ResultTable<'_, O> {
    fn take(&mut self, pair: u64, measured: PairResult) -> LocalBoxFuture<'_, Result<()>> {
        Box::pin(self.add(pair, measured))
    }
}

impl<O: Output> ResultTable<'_, O> {
    async fn add(&mut self, pair: u64, measured: PairResult) -> Result<()> {
        let task = self.job.task(pair);
        let mut row = vec![
            task.label.clone(),
            self.sources[(pair % self.sources.len() as u64) as usize].clone().into(),
        ];
        row.extend(self.has_items.then(|| json!(task.source.stac)));
        match measured {
            Ok(figures) => {
                self.empty += u64::from(figures.contains(&Figure::Number(None)));
                row.extend(figures.iter().map(figure_json));
            }
            Err(error) => {
                let labelled = self.job.check_failure(pair, &error)?;
                self.failed += 1;
                self.first_failure.get_or_insert(labelled);
                row.resize(self.columns.len() - 1, Value::Null);
                // The table is the same from every front end, and only reader arguments are spelled alike in all.
                let mut error = Error::clone(&error);
                error.remedies.retain(|remedy| remedy.kind == RemedyKind::ReaderArgument);
                row.push(error.to_string().into());
            }
        }
        row.resize(self.columns.len(), Value::Null);
        let line = match self.format {
            TableFormat::Csv => csv_line(row.iter()),
            TableFormat::Lines => format!("{}\n", self.record(row)),
            TableFormat::GeoJson => {
                let known = self.geometry.take().filter(|(area, _)| *area == task.aoi);
                let own = known.unwrap_or_else(|| (task.aoi, self.geometry(task.aoi).to_string()));
                let (properties, (_, geometry)) = (self.record(row), self.geometry.insert(own));
                let comma = if pair == 0 { "" } else { "," };
                format!(
                    "{comma}\n{{\"type\":\"Feature\",\"properties\":{properties},\"geometry\":{geometry}}}"
                )
            }
            #[cfg(feature = "parquet")]
            TableFormat::Parquet => {
                let Some((_, rows)) = &mut self.parquet else { return Ok(()) };
                rows.push(row);
                return if rows.len() * self.columns.len() < GROUP_CELLS {
                    Ok(())
                } else {
                    self.flush().await
                };
            }
        };
        self.text += &line;
        if self.file.is_some() && self.text.len() < BLOCK_BYTES { Ok(()) } else { self.flush().await }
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
