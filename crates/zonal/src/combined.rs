//! Rasters that are made of others: tiles that are measured as one, and weights on the grid of the values.

use std::rc::Rc;

use futures::{StreamExt, TryStreamExt, stream};
use swathe_core::{Entry, Error, Host, Result, Task, fail, ordered};
use swathe_crs::Crs;
use swathe_formats::{
    Reader,
    raster::{Layout, Raster},
    vrt,
};
use swathe_job::{options::Sidecars, secrets::shown};
use swathe_sources::{
    input::{LOOKUPS, Settings},
    readers::{Storage, member_opener},
    registry::Readers,
    source::Source,
};

use crate::source::raster_of;

/// A weighting raster, cell for cell with the one that is measured.
pub struct Weights {
    pub entry: Entry,
    pub raster: Box<dyn Raster>,
}

pub async fn open_source(host: &impl Host, path: &str, settings: Rc<Settings>) -> Result<Source> {
    let entry = match host.inspect(path).await? {
        Some(entry) if entry.directory => fail!(InvalidArgument, "it is a directory; name each raster"),
        Some(entry) => entry,
        None => fail!(NotFound, "no such file"),
    };
    Source::open(host, entry, settings, &Readers::new(host), Sidecars::Off).await
}

/// The reader of all the tiles at `paths`, of which `first` is the first.
pub async fn joined(host: &impl Host, first: &Source, paths: &[String]) -> Result<Box<dyn Reader>> {
    let tile = async |path: &String| {
        let layout = async {
            let tile = open_source(host, path, first.settings.clone()).await?;
            let units = [&tile, first].map(|source| source.reader.metadata().declared.heights.unit.as_ref());
            if let [Some(own), Some(usual)] = units
                && !own.same_as(usual)
            {
                fail!(
                    InvalidArgument,
                    "its values are in {}, and the first tile's in {}; join them with `swathe mosaic`",
                    own.name,
                    usual.name
                );
            }
            layout_beside(&tile, first)
        };
        layout.await.map(|layout| (path.clone(), layout)).map_err(|error| error.in_file(&shown(path)))
    };
    let tasks = stream::iter(paths).map(|path| Task { bytes: 0, future: tile(path) });
    let tiles: Vec<_> = ordered(tasks, LOOKUPS).try_collect().await?;
    vrt::of_tiles(&tiles, member_opener(first.own_args.clone()))
}

impl Weights {
    pub async fn open(host: &impl Host, path: &str, values: &Source) -> Result<Self> {
        let open = async {
            let settings = Settings::new(host, &Readers::new(host), Default::default()).await?;
            let source = open_source(host, path, settings.into()).await?;
            let (own, grid) = (layout_beside(&source, values)?, raster_of(values)?.layout());
            let period = values.crs().and_then(Crs::period);
            let raster = vrt::on_grid(path, &own, grid, period, member_opener(Default::default()))?;
            Ok(Self { entry: source.entry, raster })
        };
        open.await.map_err(|error: Error| error.within("the weights").in_file(&shown(path)))
    }
}

/// The layout of a raster that is to be laid on the grid of `other`.
fn layout_beside(source: &Source, other: &Source) -> Result<Layout> {
    if !source.has_same_crs(other) {
        fail!(Crs, "its CRS is not that of {}; bring it to that grid with `raster_warp`", other.name());
    }
    if source.format.properties().storage == Storage::Mosaic || source.name().to_lowercase().ends_with(".gz")
    {
        fail!(Unsupported, "a VRT or a gzipped raster cannot be laid on another; convert it to GeoTIFF");
    }
    Ok(raster_of(source)?.layout().clone())
}
