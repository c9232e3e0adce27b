//! Results as the rows of a file, or as lines to print.

use std::cell::OnceCell;

use futures::future::LocalBoxFuture;
use serde_json::{Value, json};
use swathe_core::{Arguments, Error, ErrorCode, NumberType, Output, RemedyKind, Result, fail, ring::Ring};
use swathe_formats::{delimited::header, table::csv_line};
use swathe_job::{observer::Watcher, target::Appender};
use swathe_raster::zone::Figure;
use swathe_vectors::{
    Field, Kind,
    write::{Format, Shape, Writer},
};

use crate::{job::ZonalJob, rows::Rows, schedule::ResultTaker, tallies::PairResult, zone::Zone};

const BLOCK_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum TableFormat {
    Csv,
    Lines,
    GeoJson,
    Binary(Format),
}

impl TableFormat {
    pub fn of(name: &str) -> Result<Self> {
        Ok(match name.rsplit('.').next().unwrap_or_default().to_lowercase().as_str() {
            "csv" => Self::Csv,
            "jsonl" | "ndjson" => Self::Lines,
            "geojson" => Self::GeoJson,
            "parquet" => Self::Binary(Format::Parquet),
            _ => match Format::of(name) {
                Some(format) => Self::Binary(format),
                None => fail!(
                    InvalidArgument,
                    "the output's name must end in .csv, .jsonl, .geojson or .parquet, or in .gpkg, .fgb or .geoparquet"
                ),
            },
        })
    }
}

/// Writes a row for each pair.
pub struct ResultTable<'a, O> {
    job: &'a ZonalJob,
    format: TableFormat,
    rows: &'a Rows<'a>,
    has_rows: bool,
    /// With no file, lines are printed.
    file: Option<Appender<O>>,
    watcher: &'a dyn Watcher,
    text: Vec<u8>,
    /// The latest area and its outline, which all of its rows have.
    outline: Option<AreaOutline>,
    binary: Option<Writer>,
    pub failed: u64,
    pub first_failure: Option<Error>,
    /// The number of pairs with no valid cell. It is 0 unless some statistic has no value for such a pair.
    pub empty: u64,
}

impl<'a, O: Output> ResultTable<'a, O> {
    pub fn new(
        job: &'a ZonalJob,
        rows: &'a Rows<'a>,
        format: TableFormat,
        name: &str,
        file: Option<O>,
        watcher: &'a dyn Watcher,
    ) -> Result<Self> {
        let columns = &rows.columns;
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
            binary: match format {
                TableFormat::Binary(format) => Some(binary_writer(job, rows, format, name)?),
                _ => None,
            },
            file: file.map(Appender::new),
            outline: None,
            failed: 0,
            first_failure: None,
            empty: 0,
            job,
            format,
            rows,
            has_rows: false,
            watcher,
            text: text.into_bytes(),
        })
    }

    async fn flush(&mut self) -> Result<()> {
        let text = std::mem::take(&mut self.text);
        let Some(file) = &mut self.file else {
            return String::from_utf8_lossy(&text).lines().try_for_each(|line| self.watcher.print(line));
        };
        file.append(&text).await
    }

    /// Writes the remaining rows and commits the file.
    pub async fn finish(&mut self) -> Result<()> {
        if self.format == TableFormat::GeoJson {
            self.text.extend(b"\n]}\n");
        }
        match self.binary.take().zip(self.file.as_mut()) {
            Some((writer, appender)) => writer.finish(&mut appender.file).await.map(drop)?,
            None => self.flush().await?,
        }
        let Some(appender) = self.file.take() else { return Ok(()) };
        appender.file.commit().await
    }

    fn record(&self, row: Vec<Value>) -> Value {
        self.rows.columns.iter().map(|(name, _)| name.clone()).zip(row).collect::<Arguments>().into()
    }
}

/// An area's points or polygons, as they were measured.
struct AreaOutline {
    area: usize,
    points: Vec<[f64; 2]>,
    polygons: Vec<Vec<Ring>>,
    geojson: OnceCell<String>,
}

impl AreaOutline {
    /// That of `area`, which is made only if `latest` is another's.
    fn of<'a>(job: &ZonalJob, area: usize, latest: &'a mut Option<Self>) -> &'a Self {
        latest.take_if(|latest| latest.area != area);
        latest.get_or_insert_with(|| {
            let ZonalJob { areas, rules, .. } = job;
            let feature = &areas.features[area];
            let polygons = match areas.crs_of(area).and_then(|crs| Zone::new(feature, crs, rules).ok()) {
                Some(zone) => zone.polygons,
                None => swathe_raster::zone::valid_polygons(feature.polygons.clone()).unwrap_or_default(),
            };
            Self { area, points: feature.points.clone(), polygons, geojson: OnceCell::new() }
        })
    }

    fn shape(&self) -> Shape<'_> {
        if self.points.is_empty() { Shape::Polygons(&self.polygons) } else { Shape::Points(&self.points) }
    }

    fn geojson(&self) -> &str {
        self.geojson.get_or_init(|| {
            let (kind, coordinates) = match (&self.points[..], &self.polygons[..]) {
                ([], []) => return Value::Null.to_string(),
                ([], [polygon]) => ("Polygon", json!(polygon)),
                ([], polygons) => ("MultiPolygon", json!(polygons)),
                ([point], _) => ("Point", json!(point)),
                (points, _) => ("MultiPoint", json!(points)),
            };
            json!({ "type": kind, "coordinates": coordinates }).to_string()
        })
    }
}

/// Labels and kept properties have the types of their values, except that a plain table's labels are always text.
fn binary_writer(job: &ZonalJob, rows: &Rows, format: Format, name: &str) -> Result<Writer> {
    let areas = &job.areas;
    let field = |(place, (name, is_number)): (usize, &(String, bool))| {
        let kind = match place {
            0 if format != Format::Parquet => Kind::of_values(areas.labels.iter()),
            1.. if place <= areas.kept.names.len() => {
                Kind::of_values(areas.kept.rows.iter().map(|row| &row[place - 1]))
            }
            _ if *is_number => Kind::Number(if name == "band" { NumberType::I64 } else { NumberType::F64 }),
            _ => Kind::Text,
        };
        Field::new(name, kind)
    };
    let placed = (0..areas.features.len()).filter(|&area| !areas.features[area].extent.is_empty());
    let crs = placed.map(|area| areas.crs_of(area)).reduce(Option::and).flatten().or(areas.declared.as_ref());
    Writer::new(format, name, rows.columns.iter().enumerate().map(field).collect(), crs)
}

impl<O: Output> ResultTaker for ResultTable<'_, O> {
    fn take(&mut self, pair: u64, measured: PairResult) -> LocalBoxFuture<'_, Result<()>> {
        Box::pin(self.add(pair, measured))
    }
}

impl<O: Output> ResultTable<'_, O> {
    async fn add(&mut self, pair: u64, measured: PairResult) -> Result<()> {
        let rows = self.rows;
        match measured {
            Ok(figures) => {
                let has_none = |figures: &[Figure]| figures.contains(&Figure::Number(None));
                self.empty += u64::from(figures.chunks(self.job.rules.names.len()).all(has_none));
                if self.format == TableFormat::Csv {
                    rows.write_csv(pair, &figures, &mut self.text)
                        .map_err(|cause| ErrorCode::Internal.error(cause.to_string()))?;
                } else {
                    for row in rows.values(pair, &figures) {
                        self.add_row(pair, row).await?;
                    }
                }
            }
            Err(error) => {
                let labelled = self.job.check_failure(pair, &error)?;
                self.failed += 1;
                self.first_failure.get_or_insert(labelled);
                // The table is the same from every front end, and only reader arguments are spelled alike in all.
                let mut error = Error::clone(&error);
                error.remedies.retain(|remedy| remedy.kind == RemedyKind::ReaderArgument);
                self.add_row(pair, rows.failure(pair, error.to_string())).await?;
            }
        }
        let is_due = !self.text.is_empty() && (self.file.is_none() || self.text.len() >= BLOCK_BYTES);
        if is_due { self.flush().await } else { Ok(()) }
    }

    async fn add_row(&mut self, pair: u64, row: Vec<Value>) -> Result<()> {
        let line = match self.format {
            TableFormat::Csv => csv_line(row.iter()),
            TableFormat::Lines => format!("{}\n", self.record(row)),
            TableFormat::GeoJson => {
                let comma = if std::mem::replace(&mut self.has_rows, true) { "," } else { "" };
                let properties = self.record(row);
                let geometry =
                    AreaOutline::of(self.job, self.job.task(pair).aoi, &mut self.outline).geojson();
                format!(
                    "{comma}\n{{\"type\":\"Feature\",\"properties\":{properties},\"geometry\":{geometry}}}"
                )
            }
            TableFormat::Binary(format) => {
                let Some((writer, appender)) = self.binary.as_mut().zip(self.file.as_mut()) else {
                    return Ok(());
                };
                let shape = match format {
                    Format::Parquet => Shape::Points(&[]),
                    _ => AreaOutline::of(self.job, self.job.task(pair).aoi, &mut self.outline).shape(),
                };
                return writer.add(&mut appender.file, shape, &row).await;
            }
        };
        self.text.extend(line.as_bytes());
        Ok(())
    }
}
