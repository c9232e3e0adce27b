//! One pass over the parts of a layer that a batch of areas touches.

use std::{cell::RefCell, rc::Rc, sync::Arc};

use futures::{StreamExt, TryStreamExt};
use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Error, ErrorCode, Host, HostFile, Limits, Result, Task, Unit, fail, ordered};
use swathe_engine::read_report::check_entry_unchanged;
use swathe_formats::Detail;
use swathe_job::{notes::Notes, secrets::shown};
use swathe_raster::zone::{Figure, Measure, ZoneOutline, ZoneTally};
use swathe_spill::budget::Budget;
use swathe_vectors::{
    Part,
    overlay::{Overlay, ZoneShare, Zones},
};

use super::opened::OpenLayer;
use crate::{
    job::ZonalJob,
    layer_rules::{LayerRules, Weighting},
    source::ZonalSource,
    tallies::{PairResult, PlacedZone, Tallies, ZoneSet},
    zone::Zone,
};

/// Decodes one part of a layer, and tallies its features in each zone.
#[derive(Serialize, Deserialize)]
pub struct LayerUnit {
    overlay: Arc<Overlay>,
    detail: Detail,
}

impl Unit for LayerUnit {
    const KIND: &'static str = "overlay";
    type Report = Vec<ZoneShare>;

    fn run(self, input: Vec<u8>) -> Result<(Self::Report, Option<Chunk>)> {
        Ok((self.overlay.measure(&self.detail, input)?, None))
    }
}

/// Measures a batch of areas on one layer.
pub struct LayerSweep<'a, H> {
    pub host: &'a H,
    pub job: &'a ZonalJob,
    pub rules: &'a LayerRules,
    /// One layer, or the files that are its tiles.
    pub source: &'a ZonalSource,
    pub notes: &'a RefCell<Notes>,
    pub limits: Limits,
    /// The memory for the distinct values of unfinished zones.
    pub allowance: u64,
}

impl<H: Host> LayerSweep<'_, H> {
    /// `zones` are those of the areas from `first` on. An `Err` means that the whole source failed.
    pub async fn run(
        &self,
        first: usize,
        zones: &[Option<Result<Zone, Rc<Error>>>],
        on_done: &dyn Fn(&PairResult) -> Result<()>,
    ) -> Result<Vec<PairResult>> {
        let Self { host, job, rules, source, allowance, .. } = *self;
        let opened = &self.open(&source.paths()[0], first).await?;
        let period = opened.crs.period();
        let (mut shapes, mut placed, mut are_points) = (Zones::default(), Vec::new(), Vec::new());
        for (zone, index) in zones.iter().zip(first..) {
            let area = opened.place(job, index, zone.as_ref(), period);
            let (polygons, points) =
                area.as_ref().map_or((&[][..], &[][..]), |own| (&own.polygons, &own.points));
            shapes.add(polygons, points);
            are_points.push(!points.is_empty());
            placed.push(
                area.map(|own| PlacedZone { outline: ZoneOutline::default(), area: own.square_metres }),
            );
        }
        let shapes = Arc::new(shapes);

        let set = ZoneSet { host, measures: &rules.measures, zones: &placed, allowance, on_done };
        let mut tallies = Tallies::new(&set);
        // Any part may have more of a zone, so each stays open until the end.
        (0..zones.len()).for_each(|zone| tallies.expect(zone));
        let mut dimensions = vec![0; zones.len()];
        self.read(opened, &shapes, &mut tallies, &mut dimensions).await?;
        for path in &source.paths()[1..] {
            let read = async {
                let next = self.open(path, first).await?;
                let numeric =
                    |layer: &OpenLayer| layer.columns.iter().map(Option::is_some).collect::<Vec<_>>();
                if !next.crs.same_horizontal(&opened.crs) || numeric(&next) != numeric(opened) {
                    fail!(
                        InvalidArgument,
                        "its CRS or its columns' types are not those of {}",
                        opened.entry.name
                    );
                }
                self.read(&next, &shapes, &mut tallies, &mut dimensions).await
            };
            read.await.map_err(|error| error.in_file(&shown(path)))?;
        }
        for (zone, placed) in placed.iter().enumerate() {
            let is_weighed = rules.uses_weights() && !self.weighs_by_ratio() && !are_points[zone];
            let last = match placed {
                Err(error) => Err(error.clone()),
                Ok(_) if is_weighed && dimensions[zone].count_ones() > 1 => Err(self.mixed().into()),
                Ok(_) => Ok(vec![ZoneTally::default(); 2 * rules.columns.len().max(1)]),
            };
            tallies.add(zone, last).await?;
        }
        let finish = |((all, placed), is_point): ((PairResult, &Result<PlacedZone, _>), bool)| {
            Ok(self.figures(opened, &all?, placed.as_ref().ok().filter(|_| !is_point).map(|own| own.area)))
        };
        Ok(tallies.finish()?.into_iter().zip(&placed).zip(are_points).map(finish).collect())
    }

    /// Opens a file for the batch that begins with the area `first`.
    async fn open(&self, path: &str, first: usize) -> Result<OpenLayer> {
        let opened = OpenLayer::new(self.host, self.job, self.rules, self.source, path).await;
        let opened = opened.map_err(|error| error.in_file(&shown(path)))?;
        for warning in opened.warnings.iter().filter(|_| first == 0) {
            self.notes.borrow_mut().warn(&opened.entry.name, warning);
        }
        Ok(opened)
    }

    fn weighs_by_ratio(&self) -> bool {
        self.job.rules.given.measuring.weighting == Some(Weighting::Ratio)
    }

    /// Adds a file's features to each zone's tallies, and to its [`ZoneShare::dimensions`].
    async fn read(
        &self,
        opened: &OpenLayer,
        zones: &Arc<Zones>,
        tallies: &mut Tallies<'_, H>,
        dimensions: &mut [u8],
    ) -> Result<()> {
        let (host, OpenLayer { entry, layer, crs, columns, .. }) = (self.host, opened);
        let (file, places) = (HostFile(host, entry), Vec::from_iter(columns.iter().flatten().copied()));
        if layer.schema.count == Some(0) {
            return Ok(());
        }
        let overlay = &Arc::new(Overlay {
            columns: places.len(),
            scan: layer.scan(places, false),
            crs: crs.clone(),
            zones: zones.clone(),
            weighs_by_ratio: self.weighs_by_ratio(),
            keeps: Measure::keeps(&self.rules.measures),
        });
        let parts = layer.parts(&file, &overlay.scan, Some(overlay.zones.boxes().into()));
        let task = |part: Result<Part>| Task {
            bytes: part.as_ref().map_or(0, |part| part.memory),
            future: async move {
                let Part { bytes, detail, memory } = part?;
                Budget::of(host).check_unit(memory)?;
                Result::Ok(host.run(LayerUnit { overlay: overlay.clone(), detail }, bytes).await?.0)
            },
        };
        let mut reports = ordered(parts.map(task), self.limits);
        while let Some(shares) = reports.try_next().await? {
            for share in shares {
                let zone = share.zone as usize;
                dimensions[zone] |= share.dimensions;
                tallies.expect(zone);
                tallies.add(zone, Ok(share.tallies)).await?;
            }
        }
        check_entry_unchanged(host, entry).await
    }

    /// A zone's statistics of each column. Those of a column of text are null.
    fn figures(&self, opened: &OpenLayer, all: &[Figure], square_metres: Option<f64>) -> Box<[Figure]> {
        let (count, mut figures) = (self.rules.measures.len(), Vec::new());
        let mut measured = all.chunks(2 * count);
        for subject in 0..self.rules.columns.len().max(1) {
            let is_text = opened.columns.get(subject) == Some(&None);
            match if is_text { None } else { measured.next() } {
                Some(own) => figures.extend(self.rules.figures(own, square_metres)),
                None => figures.resize(figures.len() + count - 1, Figure::Number(None)),
            }
        }
        figures.into()
    }

    fn mixed(&self) -> Error {
        let remedy = self.job.rules.origin.remedy("weighting", "weigh each by its share").value("ratio");
        let cause = "its features are a mix of polygons, lines or points, whose sizes cannot be compared";
        ErrorCode::InvalidArgument.error(cause).with(remedy).in_file(&shown(&self.source.url))
    }
}
