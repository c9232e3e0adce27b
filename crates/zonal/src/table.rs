//! Results as the rows of a file, or as lines to print.

use futures::future::LocalBoxFuture;
use serde_json::{Value, json};
use swathe_core::{Arguments, Error, ErrorCode, Output, RemedyKind, Result, fail};
use swathe_formats::{delimited::header, table::csv_line};
use swathe_job::{observer::Watcher, target::Appender};
use swathe_raster::zone::Figure;

use crate::{job::ZonalJob, rows::Rows, schedule::ResultTaker, tallies::PairResult, zone::Zone};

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
    rows: &'a Rows<'a>,
    has_rows: bool,
    /// With no file, lines are printed.
    file: Option<Appender<O>>,
    watcher: &'a dyn Watcher,
    text: Vec<u8>,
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
        rows: &'a Rows<'a>,
        format: TableFormat,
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
            #[cfg(feature = "parquet")]
            parquet: match format {
                TableFormat::Parquet => Some((swathe_formats::records::Records::new(columns)?, Vec::new())),
                _ => None,
            },
            file: file.map(Appender::new),
            geometry: None,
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
        #[cfg(feature = "parquet")]
        if let Some((records, rows)) = self.parquet.as_mut().filter(|(_, rows)| !rows.is_empty()) {
            return file.append(&records.group(&std::mem::take(rows))?).await;
        }
        file.append(&text).await
    }

    /// Writes the remaining rows and commits the file.
    pub async fn finish(&mut self) -> Result<()> {
        if self.format == TableFormat::GeoJson {
            self.text.extend(b"\n]}\n");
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
        self.rows.columns.iter().map(|(name, _)| name.clone()).zip(row).collect::<Arguments>().into()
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
                let area = self.job.task(pair).aoi;
                let known = self.geometry.take().filter(|(known, _)| *known == area);
                let own = known.unwrap_or_else(|| (area, self.geometry(area).to_string()));
                let comma = if std::mem::replace(&mut self.has_rows, true) { "," } else { "" };
                let (properties, (_, geometry)) = (self.record(row), self.geometry.insert(own));
                format!(
                    "{comma}\n{{\"type\":\"Feature\",\"properties\":{properties},\"geometry\":{geometry}}}"
                )
            }
            #[cfg(feature = "parquet")]
            TableFormat::Parquet => {
                let Some((_, rows)) = &mut self.parquet else { return Ok(()) };
                rows.push(row);
                return if rows.len() * self.rows.columns.len() < GROUP_CELLS {
                    Ok(())
                } else {
                    self.flush().await
                };
            }
        };
        self.text.extend(line.as_bytes());
        Ok(())
    }
}
