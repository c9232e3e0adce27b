//! The driver's half of a shift by grids: it plans the shift, and reads the patches that each piece needs.
//!
//! A piece is sent with the patches that the latest ones needed, and those under its file if that is a survey tile. If
//! it needs others, its unit comes back with its positions and is run again.

use std::{
    any::Any,
    cell::{Cell, RefCell},
    collections::HashMap,
    rc::Rc,
};

use futures::{future::LocalBoxFuture, lock::Mutex};
use swathe_core::{Error, Extent, Remedy, Result};
use swathe_crs::Crs;
use swathe_datums::{GridHost, Grids, Shift, Windows, may_have_position_grids, probes};
use swathe_job::{notes::Notes, options::RunOptions};
use swathe_sources::{heights::check_sign_is_known, region::Area, source::Source};

use crate::{
    placement::Placement,
    portable::encode,
    steps::{Amount, Carried, Move, ShiftHeights},
    work::{PlannedStep, Supply},
};

/// The most patches that are sent with a piece on the chance that it needs them.
const KEPT_PATCHES: usize = 128;

/// What a step needs grids for.
pub enum Need<'s> {
    Heights(&'s ShiftHeights),
    Positions(&'s [Crs; 2]),
}

/// The grids of one pass.
pub struct Supplier<'a> {
    host: &'a dyn GridHost,
    grids: Grids,
    region: Option<&'a Area>,
    /// Keeps the pieces in flight from each fetching the same part of a grid.
    turn: Mutex<()>,
}

/// One shift, which many sources may share.
struct Feed {
    carried: RefCell<Carried>,
    /// The encoding of `carried`.
    bytes: RefCell<Vec<u8>>,
}

struct SourceSupply<'a> {
    supplier: Rc<Supplier<'a>>,
    feed: Rc<Feed>,
    /// The source's extent, until its patches have been read.
    tile: Cell<Option<Extent>>,
    /// Pieces ahead of a custom hook are not polled while those after it wait, so only the former may take turns.
    takes_turns: bool,
    explain: Box<dyn Fn(Error) -> Error>,
}

impl<'s> Need<'s> {
    pub fn of(step: &'s PlannedStep) -> Option<Self> {
        let step: &dyn Any = &**step.for_worker()?;
        match step.downcast_ref() {
            Some(Move(Placement { reprojection: Some(pair), .. })) => {
                may_have_position_grids(&pair[0], &pair[1]).then_some(Self::Positions(pair))
            }
            _ => step.downcast_ref().map(Self::Heights),
        }
    }

    fn crs(&self) -> Option<&'s Crs> {
        match self {
            Self::Heights(step) => step.crs.as_ref(),
            Self::Positions([from, _]) => Some(from),
        }
    }

    /// Equal for needs that one shift meets.
    fn key(&self) -> Result<Vec<u8>> {
        match self {
            Self::Heights(step) => encode(&(0, &step.crs, &step.amount)),
            Self::Positions(pair) => encode(&(1, pair)),
        }
    }
}

/// Plans the shift that a step asks for.
pub async fn shift_of(host: &dyn GridHost, grids: &Grids, step: &ShiftHeights) -> Result<Shift> {
    let crs = step.crs.as_ref();
    match &step.amount {
        Amount::Between([from, to]) => Shift::of_heights(host, grids, [from, to], crs).await,
        Amount::Raster(path) => Shift::of_raster(host, grids, path, crs).await,
        Amount::Metres(metres) => Ok(Shift::of_constant(*metres)),
    }
}

/// What says in an error why the heights of a source are being shifted.
pub fn explainer(step: &ShiftHeights) -> Box<dyn Fn(Error) -> Error> {
    let context = match (&step.amount, &step.model) {
        (Amount::Between([from, to]), Some(model)) => {
            format!("it has heights on {from}, but {model} on {to}")
        }
        (Amount::Between([from, to]), None) => format!("to shift its heights from {from} to {to}"),
        _ => "vert_grid".into(),
    };
    let mix = step.model.as_ref().map(|_| Remedy::option("allow_mixed_datums", "combine them unshifted"));
    Box::new(move |error| mix.iter().cloned().fold(error.within(&context), Error::with))
}

impl<'a> Supplier<'a> {
    /// `region` is the area outside which no point is used.
    pub fn new(host: &'a dyn GridHost, options: &RunOptions, region: Option<&'a Area>) -> Self {
        Self { host, grids: Grids::new(options), region, turn: Mutex::new(()) }
    }

    /// Gives a supply to each step that needs grids. `steps` has a list for each source. Fails before any point is
    /// read if there is no route, or if a survey tile's grid is missing.
    pub async fn attach(
        self,
        sources: &[Source],
        steps: Vec<&mut Vec<PlannedStep<'a>>>,
        notes: &mut Notes,
    ) -> Result<()> {
        let (supplier, mut feeds) = (Rc::new(self), HashMap::<_, Option<Rc<Feed>>>::new());
        for (source, steps) in sources.iter().zip(steps) {
            let mut takes_turns = true;
            for step in steps {
                takes_turns &= step.for_worker().is_some();
                let (Some(need), Some(portable)) = (Need::of(step), step.for_worker().cloned()) else {
                    continue;
                };
                let explain = match need {
                    Need::Heights(step) => {
                        check_sign_is_known(std::slice::from_ref(source), "a shift of heights")?;
                        explainer(step)
                    }
                    Need::Positions(_) => Box::new(|error| error),
                };
                let (key, extent) = (need.key()?, extent_in(source, need.crs()));
                let widest = if need.crs().is_some_and(Crs::is_geographic) { 1.0 } else { 100_000.0 };
                let tile = extent.filter(|own| (own.east - own.west).max(own.north - own.south) <= widest);
                if !feeds.contains_key(&key) {
                    let feed = supplier.feed(&need, extent, tile, notes).await;
                    feeds.insert(key.clone(), feed.map_err(|error| explain(error).in_file(source.name()))?);
                }
                if let Some(feed) = feeds[&key].clone() {
                    let (supplier, tile) = (supplier.clone(), Cell::new(tile));
                    let supply = Rc::new(SourceSupply { supplier, feed, tile, takes_turns, explain });
                    *step = PlannedStep::Supplied { step: portable, supply };
                }
            }
        }
        Ok(())
    }

    /// `None` if the step does without grids. `extent` and `tile` are those of the first source that has the need.
    async fn feed(
        &self,
        need: &Need<'_>,
        extent: Option<Extent>,
        tile: Option<Extent>,
        notes: &mut Notes,
    ) -> Result<Option<Rc<Feed>>> {
        let Self { host, grids, region, .. } = self;
        let shift = match need {
            Need::Heights(step) => shift_of(*host, grids, step).await?,
            Need::Positions([from, to]) => {
                let centre = extent.map(|extent| extent.centre());
                let (shift, better) = Shift::of_positions(*host, grids, [from, to], centre).await?;
                notes.remarks.extend(better.filter(|remark| !notes.remarks.contains(remark)));
                let Some(shift) = shift else { return Ok(None) };
                shift
            }
        };
        let mut windows = Windows::default();
        if let Some([x, y]) = tile.filter(|_| region.is_none()).map(|tile| tile.centre()) {
            shift.read_ahead(*host, grids, [&[x], &[y]], &mut windows).await?;
        }
        let region = region.map(|area| Placement::between(need.crs(), area.crs.as_ref()).within(area));
        let carried = Carried { shift, windows, region };
        Ok(Some(Rc::new(Feed { bytes: encode(&carried)?.into(), carried: carried.into() })))
    }
}

fn extent_in(source: &Source, crs: Option<&Crs>) -> Option<Extent> {
    let extent = source.likely_extent().filter(|extent| !extent.is_empty())?;
    Area { extent, crs: source.crs().cloned() }.envelope(crs).ok()
}

impl Feed {
    /// A copy to read more patches into.
    fn begin(&self) -> Carried {
        let mut carried = self.carried.borrow().clone();
        if carried.windows.patch_count() > KEPT_PATCHES / 2 {
            carried.windows.drop_patches();
        }
        carried
    }

    /// Keeps the patches for later pieces, unless they are many.
    fn keep(&self, mut carried: Carried) -> Result<()> {
        if carried.windows.patch_count() > KEPT_PATCHES {
            carried.windows.drop_patches();
        }
        self.bytes.replace(encode(&carried)?);
        self.carried.replace(carried);
        Ok(())
    }
}

impl Supply for SourceSupply<'_> {
    fn likely(&self) -> LocalBoxFuture<'_, Result<Vec<u8>>> {
        Box::pin(async {
            let Supplier { host, grids, turn, .. } = &*self.supplier;
            let _turn = if self.takes_turns { Some(turn.lock().await) } else { None };
            if let Some([x, y]) = self.tile.take().as_ref().map(probes) {
                let mut carried = self.feed.begin();
                // The points may not need the grid that failed. If they do, it fails again.
                drop(carried.shift.read_ahead(*host, grids, [&x, &y], &mut carried.windows).await);
                self.feed.keep(carried)?;
            }
            Ok(self.feed.bytes.borrow().clone())
        })
    }

    fn covering<'s>(&'s self, [x, y]: &'s [Vec<f64>; 2]) -> LocalBoxFuture<'s, Result<Vec<u8>>> {
        Box::pin(async move {
            let Supplier { host, grids, turn, .. } = &*self.supplier;
            let _turn = if self.takes_turns { Some(turn.lock().await) } else { None };
            let mut carried = self.feed.begin();
            carried
                .shift
                .apply_reading(*host, grids, [x, y], &mut carried.windows)
                .await
                .map_err(&self.explain)?;
            let bytes = encode(&carried)?;
            self.feed.keep(carried).map(|()| bytes)
        })
    }
}
