//! A layer that is ready to be measured, and areas in its coordinates.

use std::rc::Rc;

use swathe_core::{Entry, Error, ErrorCode, Extent, Host, HostFile, Remedy, Result, fail, ring::Ring};
use swathe_crs::Crs;
use swathe_job::options;
use swathe_raster::zone::rings;
use swathe_sources::{region::Area, registry::Readers};
use swathe_spill::budget::Budget;
use swathe_vectors::{Kind, Layer, points::VectorArgs};

use crate::{
    job::ZonalJob,
    layer_rules::LayerRules,
    opened::site_crs,
    source::ZonalSource,
    zone::{Zone, reproject},
};

pub struct OpenLayer {
    pub entry: Entry,
    pub layer: Layer,
    pub crs: Crs,
    /// Whether the layer has no CRS, so that `crs` is a made-up plane, and areas are in the layer's own coordinates.
    is_on_site_grid: bool,
    /// The position in the layer of each wanted column. None if it does not hold numbers.
    pub columns: Vec<Option<usize>>,
    pub warnings: Vec<String>,
}

/// An area in a layer's coordinates, as many times as the map shows it.
#[derive(Default)]
pub struct PlacedArea {
    pub polygons: Vec<Vec<Ring>>,
    pub points: Vec<[f64; 2]>,
    pub square_metres: f64,
}

impl OpenLayer {
    /// Opens one file of the `given` source.
    pub async fn new(
        host: &impl Host,
        job: &ZonalJob,
        rules: &LayerRules,
        given: &ZonalSource,
        path: &str,
    ) -> Result<Self> {
        let entry = match host.inspect(path).await? {
            Some(entry) if entry.directory => fail!(
                InvalidArgument,
                "it is a directory with no Parquet; name its layers, or give a pattern"
            ),
            Some(entry) => entry,
            None => fail!(NotFound, "no such file"),
        };
        let settings = given.settings.as_ref().unwrap_or(&job.settings);
        let own = Readers::new(host).named("vector")?.own(&settings.format_args).await?;
        let selection = options::parse::<VectorArgs>("reader argument", &own)?.selection();
        // Parsing text peaks at four times its size.
        let limit = Budget::of(host).held() / 4;
        let layer = Layer::open(&HostFile(host, &entry), &selection, limit).await?;
        let crs = match &settings.crs {
            Some(given) => Some(given.clone()),
            None => layer.schema.crs.as_deref().map(Crs::parse).transpose()?,
        };
        let is_on_site_grid = crs.is_none();
        let Some(crs) = crs.map_or_else(|| site_crs(job, layer.schema.extent), |crs| Ok(Some(crs)))? else {
            fail!(Crs, [Remedy::source_crs()], "it has no CRS, so the areas cannot be placed on it");
        };
        let (mut columns, mut warnings) = (Vec::new(), Vec::new());
        for name in &rules.columns {
            let place = match layer.schema.find(name) {
                // A document with no features has no fields either, and is never read.
                _ if layer.schema.count == Some(0) => Some(0),
                found => Some(found?).filter(|&place| layer.schema.fields[place].kind != Kind::Text),
            };
            warnings
                .extend(place.is_none().then(|| format!("left out `{name}`, which does not hold numbers")));
            columns.push(place);
        }
        if !columns.is_empty() && columns.iter().all(Option::is_none) {
            let names = rules.columns.join(", ");
            fail!(
                InvalidArgument,
                "none of the columns holds numbers: {names}; to measure one class, filter by it with `where`"
            );
        }
        Ok(Self { entry, layer, crs, is_on_site_grid, columns, warnings })
    }

    /// The area at `index`, whose `zone` is None if it is in each source's own CRS. `period` is that of the layer's map.
    pub fn place(
        &self,
        job: &ZonalJob,
        index: usize,
        zone: Option<&Result<Zone, Rc<Error>>>,
        period: Option<f64>,
    ) -> Result<PlacedArea, Rc<Error>> {
        let to = &self.crs;
        let zone = match zone.filter(|_| !self.is_on_site_grid) {
            Some(zone) => zone.as_ref().map_err(Rc::clone)?,
            None => &Zone::new(&job.areas.features[index], to, &job.rules)?,
        };
        let points = zone.points.iter().map(|&point| vec![vec![point]]);
        let mut shapes: Vec<_> = zone.polygons.iter().cloned().chain(points).collect();
        if !zone.crs.same_horizontal(to)
            && !shapes.is_empty()
            && !self.moved(&mut shapes, zone, to, period)?
        {
            shapes.clear();
        }
        let mut placed = PlacedArea { square_metres: zone.area, ..PlacedArea::default() };
        for shape in shapes {
            // Longitudes may be stored from -180 to 180, or from 0 to 360.
            let extent = Extent::around(&shape[0]);
            let stored =
                period.map_or(extent, |period| Extent { west: -period / 2.0, east: period, ..extent });
            for turn in rings::turns(&extent, &stored, period) {
                match shape[0][..] {
                    [[x, y]] => placed.points.push([x + turn, y]),
                    _ => placed.polygons.push(shape.iter().map(|ring| rings::shifted(ring, turn)).collect()),
                }
            }
        }
        Ok(placed)
    }

    /// Moves a zone's shapes to the layer's CRS. False if that cannot hold them, and the layer is far from them.
    fn moved(&self, shapes: &mut [Vec<Ring>], zone: &Zone, to: &Crs, period: Option<f64>) -> Result<bool> {
        let Err(error) = reproject(shapes, zone, to, period) else { return Ok(true) };
        let in_degrees = |extent, crs: &Crs| Area { extent, crs: Some(crs.clone()) }.in_degrees().ok();
        let layer = self.layer.schema.extent.and_then(|extent| in_degrees(extent, to));
        match layer.zip(in_degrees(zone.extent, &zone.crs)) {
            Some((layer, zone))
                if error.code == ErrorCode::Crs
                    && [-360.0, 0.0, 360.0]
                        .iter()
                        .all(|&turn| !layer.widened(1.0, 1.0).meets(&zone.shifted(turn))) =>
            {
                Ok(false)
            }
            _ => Err(error),
        }
    }
}
