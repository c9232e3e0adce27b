//! One DEM of a raster hook, opened and planned: where its patches come from, and how their results are written.

use std::{cell::Cell, ops::Range, rc::Rc};

use futures::FutureExt;
use swathe_core::{Arguments, Error, ErrorCode, HookStage, Host, Remedy, Result, counted, fail, out_of_line};
use swathe_crs::Crs;
use swathe_engine::polygon_file::Shapes;
use swathe_entries::context::Context;
use swathe_formats::{features::decode_text, raster::Raster};
use swathe_job::{job::Input, notes::Notes, options::RunOptions, secrets::shown, target::Target};
use swathe_products::{
    blocks::BandReader,
    dem::{
        alignment::{Alignment, Placed},
        operation::{Layer, OtherInputs, Table},
        patches::{EncodedPatches, GatherInputs, PatchInputs, PatchWork},
        second_raster::SecondRaster,
        unit::CellRegion,
        warp::Warp,
        warp_heights::HeightChange,
        zones::{Zone, ZoneIndex},
    },
};
use swathe_sources::{
    heights::note_directions, input::ReadOptions, opening::open_all, region::Area, source::Source,
};
use swathe_spill::budget::Budget;
use swathe_zonal::Zones;

use super::{
    cut::{self, Cut},
    dem::{Dem, geotransform_of},
    format::Format,
    hook::{AnyRasterHook, Inputs},
    labels,
};

const MAX_TEXT_BYTES: u64 = 1 << 20;

/// One DEM that a hook takes, and the file to make of it.
pub struct RasterJob {
    /// The DEM's path, as the run knows it.
    pub dem: String,
    pub input: Input,
    /// Whether the run made the DEM. If so, the run's reader arguments were for its sources, and do
    /// not apply to it.
    pub is_made: bool,
    pub second: Option<Input>,
    pub target: Target,
}

/// The files that a hook reads once for all of its DEMs.
pub struct SharedFiles {
    zones: Option<Zones>,
    pub(crate) polygons: Option<Shapes>,
    text: Option<String>,
    needs_height_range: bool,
}

pub struct Prepared {
    pub patches: PatchSource,
    pub format: Format,
    pub table: Option<Table>,
    pub height_range: Option<[f32; 2]>,
}

pub struct PatchSource {
    pub work: PatchWork,
    /// The DEM, and then any second raster.
    pub sources: Vec<Source>,
    /// The band to read from each source.
    bands: Vec<usize>,
    /// The file's cell at which the patches' columns and rows begin.
    origin: [u32; 2],
    pub alignment: Option<Alignment>,
    pub warp: Option<Warp>,
    pub height_change: Option<HeightChange>,
    pub zones: Vec<Zone>,
    /// Set once a patch has met a height that `f32` cannot hold.
    pub is_rounded: Cell<bool>,
}

impl SharedFiles {
    pub async fn load<H: Host>(cx: &Context<'_, H>, hook: &dyn AnyRasterHook) -> Result<Self> {
        let inputs = hook.other_inputs()?;
        let mut files =
            Self { zones: None, polygons: None, text: None, needs_height_range: inputs.height_range };
        if let Some(file) = inputs.polygons {
            let mut notes = Notes::new(false);
            files.polygons = Some(out_of_line(file.load(cx.host, &mut notes)).await?);
            notes.warnings().iter().for_each(|warning| cx.warn(hook.name(), warning));
        }
        if let Some(file) = inputs.zones {
            files.zones = Some(out_of_line(file.read(cx.host)).await?);
        }
        if let Some(path) = inputs.text_file {
            let bytes = cx.host.read_whole(&path, MAX_TEXT_BYTES).await;
            let bytes =
                bytes.and_then(|bytes| bytes.ok_or_else(|| ErrorCode::NotFound.error("no such file")));
            files.text = Some(decode_text(&bytes.map_err(|error| error.in_file(&shown(&path)))?));
        }
        Ok(files)
    }
}

impl RasterJob {
    /// Opens the rasters and plans the operation. A `known_range` of heights saves the pass that finds it.
    pub async fn prepare<H: Host>(
        &self,
        cx: &Context<'_, H>,
        hook: &dyn AnyRasterHook,
        files: &SharedFiles,
        known_range: Option<[f32; 2]>,
    ) -> Result<Prepared> {
        let plain = RunOptions::default();
        let (mut sources, mut bands) = (Vec::new(), Vec::new());
        let own = (&self.input, if self.is_made { &plain } else { cx.options });
        for (input, options) in
            [own].into_iter().chain(self.second.as_ref().map(|second| (second, cx.options)))
        {
            let opened = out_of_line(open_band(cx, input, options)).await;
            let (source, band) = opened.map_err(|error| {
                if sources.is_empty() { error } else { error.in_file(&shown(&input.path)) }
            })?;
            sources.push(source);
            bands.push(band);
        }
        let (source, reader) = (&sources[0], reader_of(cx.host, &sources[0], bands[0])?);
        let Inputs { warp: wanted, cut, labels, keeps_bands, .. } = hook.other_inputs()?;
        if wanted.is_none() {
            source.refuse_separation()?;
        }
        let count = reader.raster.layout().bands.len();
        if keeps_bands && count > 1 && !source.own_args.contains_key("band_no") {
            let remedy = Remedy::hook("strip_bands", "keep only the first");
            fail!(
                Unsupported,
                [remedy],
                "it has {}, and only one would be written",
                counted(count as u64, "band")
            );
        }
        let is_early = cx.step.get().0 == HookStage::File;
        if is_early && cx.recipe.streams {
            refuse_other_columns(source)?;
        }
        let (layout, mut height_range) = (reader.raster.layout(), known_range);
        if files.needs_height_range && height_range.is_none() {
            height_range = out_of_line(reader.height_range(Budget::of(cx.host).shared(2))).await?;
        }
        let (polygons, text) = (files.polygons.as_ref(), files.text.as_deref());
        let region = match &cut {
            Some(Cut::Empty(Some(own)) | Cut::Crop(Some(own))) => Some(own),
            Some(Cut::Empty(None)) => cx.region.as_ref(),
            _ => cx.region.as_ref().filter(|_| is_early || !self.is_made),
        };
        let whole =
            Dem { source, layout, sources: &sources, region, polygons, text, height_range, notes: &cx.notes };
        let alignment = sources.get(1).map(|second| align(source, second)).transpose()?;
        let (mut operation, mut boxes) = (hook.operation(&whole)?, whole.region_boxes()?);
        let window = match &cut {
            Some(Cut::Crop(_)) => Some(
                out_of_line(cut::valid_window(&reader, boxes.as_deref(), Budget::of(cx.host).shared(2)))
                    .await?,
            ),
            // The stream reads only the region, but needs the cells around it to be as they were.
            None if is_early && cx.recipe.streams && wanted.is_none() => {
                boxes.take().and_then(|boxes| cut::around(layout, &boxes, operation.halo().margin()))
            }
            _ => None,
        };
        let layout = &cut::layout_of(layout, window.unwrap_or(layout.whole()));
        let dem = Dem { layout, ..whole };
        if window.is_some() {
            operation = hook.operation(&dem)?;
        }
        let products = operation.produces();
        let is_same_raster = matches!(products.layer, Some(Layer::Heights)) && wanted.is_none();
        let mut format = Format::new(&dem, bands[0], products.layer, &self.target.name)?;
        if let (true, Format::Cog(description)) = (is_same_raster || labels.is_some(), &mut format) {
            let old = source.file(cx.host);
            out_of_line(labels::carry((count == 1).then_some(&old), labels.unwrap_or_default(), description))
                .await?;
        }
        let (mut warp, mut height_change) = (None, None);
        if let (Some(wanted), Format::Cog(description)) = (wanted, &mut format) {
            let heights = wanted.crs.as_ref().map(Crs::heights).unwrap_or_default();
            let warp = warp.insert(Warp::new(source, layout, wanted, region)?);
            height_change =
                out_of_line(HeightChange::new(cx.host, cx.options, source, heights, &warp.sampling)).await?;
            warp.describe(
                description,
                source,
                height_change.as_ref().map_or(&source.declared.heights, |new| &new.heights),
            )?;
        }
        let mut zones = Vec::new();
        if let Some(file) = &files.zones {
            zones.extend(
                file.outlines(layout, source.crs())?
                    .into_iter()
                    .map(|(label, outline)| Zone { label, outline }),
            );
        }
        let work = PatchWork {
            operation,
            encoding: format.encoding(),
            size: warp.as_ref().map_or(layout.size, |warp| warp.size),
            block_rows: warp.as_ref().map_or_else(|| reader.block_rows(), |warp| warp.block_size()[1]),
            // A warp's cells are already those of the region.
            region: (boxes.zip(layout.geotransform).filter(|_| warp.is_none()))
                .map(|(boxes, geotransform)| CellRegion { geotransform, boxes }),
        };
        let patches = PatchSource {
            work,
            sources,
            bands,
            origin: window.map_or([0; 2], |window| window.first),
            alignment,
            warp,
            height_change,
            zones,
            is_rounded: Cell::new(false),
        };
        Ok(Prepared { patches, format, table: products.table, height_range })
    }
}

impl PatchSource {
    /// Gives `take` the results of the patches in `rows`, which are computed as it asks for them.
    pub async fn compute<H: Host, T>(
        &self,
        host: &H,
        rows: Range<u32>,
        budget: Budget,
        take: impl AsyncFnOnce(EncodedPatches<'_>) -> Result<T>,
    ) -> Result<T> {
        let readers =
            self.sources.iter().zip(&self.bands).map(|(source, &band)| reader_of(host, source, band));
        let (readers, spare) = (readers.collect::<Result<Vec<_>>>()?, self.work.spare_budget(budget)?);
        let own = self.warp.as_ref().map(|_| align(&self.sources[0], &self.sources[0])).transpose()?;
        let unwarped = own.as_ref().map(|alignment| SecondRaster::new(&readers[0], alignment, spare));
        let second = readers.get(1).zip(self.alignment.as_ref());
        let second = second.map(|(reader, alignment)| Rc::new(SecondRaster::new(reader, alignment, spare)));
        let zones = ZoneIndex::new(&self.zones, self.work.size, self.work.step())?;
        let others = (second.is_some() || !self.zones.is_empty()).then(|| -> GatherInputs {
            Box::new(move |core| {
                let (second, zones) = (second.clone(), zones.parts_in(core));
                let gather = async move {
                    let overlays = match second {
                        Some(second) => second.overlays(core).await?,
                        None => Vec::new(),
                    };
                    Ok(OtherInputs { overlays, zones })
                };
                gather.boxed_local()
            })
        });
        let blocks = match self.warp.as_ref().zip(unwarped.as_ref()) {
            Some((warp, unwarped)) => {
                warp.blocks(host, unwarped, self.height_change.as_ref(), self.work.window_for(&rows), budget)
            }
            None => cut::blocks_from(&readers[0], self.origin, self.work.window_for(&rows), budget),
        };
        let taken = take(self.work.run(host, PatchInputs { rows, blocks, others }, budget)?).await?;
        self.is_rounded.set(readers[0].is_rounded.get());
        Ok(taken)
    }
}

/// Opens a raster, with any depths turned into heights, and finds the band to read.
pub(crate) async fn open_band<H: Host>(
    cx: &Context<'_, H>,
    input: &Input,
    options: &RunOptions,
) -> Result<(Source, usize)> {
    let inputs = std::slice::from_ref(input);
    let sources = open_all(
        cx.host,
        inputs,
        ReadOptions { options, reader_args: &Arguments::new() },
        &mut Notes::new(false),
        &mut (),
    )
    .await?;
    note_directions(&sources, &mut cx.notes.borrow_mut());
    let [mut source] = <[Source; 1]>::try_from(sources).map_err(|_| not_a_raster())?;
    source.turn_cells_up();
    let number = source.own_args.get("band_no").and_then(|number| number.as_u64());
    let band = raster_of(&source)?.layout().band_index("band_no", number.unwrap_or(1) as usize)?;
    source.warnings().for_each(|warning| cx.warn(source.name(), warning));
    Ok((source, band))
}

/// Fails if the stream would take more than heights from `source`, since it is given a raster of heights alone.
fn refuse_other_columns(source: &Source) -> Result<()> {
    let has = |column: &str| source.column_names().any(|own| own == column);
    let is_placed = ["x_band", "y_band"].iter().any(|&name| source.own_args.contains_key(name));
    let others = [(has("w"), "weights"), (has("u"), "uncertainties"), (is_placed, "positions")];
    let lost = Vec::from_iter(others.into_iter().filter_map(|(is_read, name)| is_read.then_some(name)));
    if !lost.is_empty() {
        fail!(
            Unsupported,
            "its cells have {}, which the stream would lose; grid it without this hook, or run the hook by itself \
             first to keep only the heights",
            lost.join(" and ")
        );
    }
    Ok(())
}

fn not_a_raster() -> Error {
    ErrorCode::InvalidArgument.error(
        "it is not a raster; make a DEM of it first, with `dtm` for the ground or `dsm` for the top surface",
    )
}

fn raster_of(source: &Source) -> Result<&dyn Raster> {
    source.reader.raster().ok_or_else(not_a_raster)
}

pub(crate) fn reader_of<'a, H: Host>(
    host: &'a H,
    source: &'a Source,
    band: usize,
) -> Result<BandReader<'a, H>> {
    Ok(BandReader { raster: raster_of(source)?, file: source.file(host), band, is_rounded: Cell::new(false) })
}

/// Fails unless the two rasters can be placed on each other, and overlap.
fn align(dem: &Source, second: &Source) -> Result<Alignment> {
    fn placed(source: &Source) -> Result<Placed<'_>> {
        let layout = raster_of(source)?.layout();
        let geotransform = geotransform_of(layout).map_err(|error| error.in_file(source.name()))?;
        let extent = layout.extent(0.0).unwrap_or(swathe_core::Extent::EMPTY);
        Ok(Placed { geotransform, size: layout.size, extent, crs: source.crs() })
    }
    for [bare, other] in [[dem, second], [second, dem]] {
        if let (None, Some(crs)) = (bare.crs(), other.crs()) {
            let (bare, other) = (bare.name(), other.name());
            fail!(Crs, [Remedy::source_crs().for_file(bare)], "{bare} has no CRS, but {other} is in {crs}");
        }
    }
    let (ours, theirs) = (placed(dem)?, placed(second)?);
    let alignment = Alignment::new(ours, theirs)?;
    if !alignment.may_overlap(ours.size) {
        let [ours, theirs] =
            [ours, theirs].map(|placed| Area { extent: placed.extent, crs: placed.crs.cloned() });
        fail!(
            NoData,
            "the rasters do not overlap: {} spans {ours}, and {} spans {theirs}",
            dem.name(),
            second.name()
        );
    }
    Ok(alignment)
}
