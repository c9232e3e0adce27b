//! The product of a pass that records its sources, beside any stack that it makes.

use std::cell::{Cell, RefCell};

use futures::{future::LocalBoxFuture, lock::Mutex};
use rustc_hash::FxHashMap;
use swathe_core::{Host, Result, Window, out_of_line};
use swathe_engine::{
    planner::{Maps, Planner},
    product::{End, Gives, OtherFile, Product},
    run::Run,
};
use swathe_job::{observer::Observer, options::RunOptions, summary::Summary, target::Target};
use swathe_products::{
    grid_definition::GridDefinition,
    gridder::{CellWatcher, grid},
    gridding::Gridding,
};
use swathe_raster::Partial;
use swathe_sources::source::Source;
use swathe_spill::budget::Budget;

use crate::{
    footprints, masks, modules,
    origin::Origin,
    record::{Footprints, Record},
    site::Site,
    touched::Touched,
};

/// The cells that the sources touched may take one part in this many of a grid's memory, and so may the survivors.
const SHARE: u64 = 16;

pub struct Traced {
    /// The cells, and the stack if it has an output.
    pub gridding: Gridding,
    /// Each with the name of its hook.
    pub records: Vec<(&'static str, Record)>,
}

struct Watcher<'a, H: Host> {
    source: Cell<u32>,
    touched: Mutex<Touched<'a, H>>,
    cells: RefCell<Option<(GridDefinition, Window)>>,
}

impl<H: Host> CellWatcher for Watcher<'_, H> {
    fn turn_to(&self, source: usize) {
        self.source.set(source as u32);
    }

    fn add<'a>(&'a self, partial: &'a Partial) -> LocalBoxFuture<'a, Result<()>> {
        Box::pin(async move { self.touched.lock().await.add(self.source.get(), partial).await })
    }

    fn finish(&self, definition: &GridDefinition, window: Window) {
        self.cells.replace(Some((definition.clone(), window)));
    }
}

impl Traced {
    pub fn new(gridding: Gridding) -> Self {
        Self { gridding, records: Vec::new() }
    }

    /// Writes a record, and returns the files that it made.
    async fn write<H: Host>(
        &self,
        record: &Record,
        site: &mut Site<'_, H>,
        touched: &Touched<'_, H>,
        origins: &[Origin],
        run: &Run,
    ) -> Result<Vec<String>> {
        let placed = |target: &Target| target.placed(&run.options);
        let mut files = Vec::from_iter(record.targets().map(|(_, target)| placed(target).name));
        let wanted = match record {
            Record::Modules(target) => {
                return modules::write(site, &placed(target), touched, origins).await.map(|()| files);
            }
            Record::Masks(wanted) => wanted,
        };
        let mut survivors = None;
        if wanted.only_survivors {
            let ranks = self.gridding.strategy.ranks(&Vec::from_iter(run.sources.iter().map(Source::weight)));
            let ranks = origins.iter().map(|origin| (origin.source, ranks[origin.source as usize]));
            survivors = Some(touched.survivors(&FxHashMap::from_iter(ranks), site.grid).await?);
        }
        let (touched, folder) =
            (survivors.as_ref().unwrap_or(touched), folder_in(&wanted.folder, &run.options));
        files.extend(masks::write(site, &placed(&wanted.index), &folder, touched, origins).await?);
        if let Some(Footprints { file, group_by, max_side }) = &wanted.footprints {
            let wanted = Footprints { file: placed(file), group_by: group_by.clone(), max_side: *max_side };
            let written = footprints::write(site, &wanted, touched, origins).await;
            written.map_err(|error| error.in_file(&wanted.file.name))?;
        }
        Ok(files)
    }
}

fn folder_in(folder: &str, options: &RunOptions) -> String {
    Target { name: folder.to_owned(), overwrite: false }.placed(options).name
}

impl End for Traced {
    fn target(&mut self) -> Option<&mut Target> {
        self.gridding.output.as_mut()
    }

    fn other_files(&self) -> Vec<OtherFile> {
        let mut files = Vec::new();
        for (hook, record) in &self.records {
            for (ending, target) in record.targets() {
                files.push(OtherFile { artifact: Some(format!("{hook}{ending}")), target: target.clone() });
            }
        }
        files
    }

    fn gives(&self) -> Gives {
        if self.gridding.output.is_some() { Gives::Dem } else { Gives::Points }
    }
}

impl Product for Traced {
    async fn make<H: Host>(
        &self,
        host: &H,
        run: &mut Run,
        maps: &Maps,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<Summary> {
        for OtherFile { target, .. } in self.other_files() {
            target.placed(&run.options).create(host).await?;
        }
        let mut origins = Vec::from_iter((0..).zip(&run.sources).map(|(at, source)| Origin::of(at, source)));
        if self.records.iter().any(|(_, record)| matches!(record, Record::Modules(_))) {
            modules::names(&origins)?;
        }
        let budget = Budget::of(host).beside_sources(run.sources.len())?;
        let allowance = budget.held() / SHARE;
        let touched = Mutex::new(Touched::new(host, allowance));
        let watcher = Watcher { source: Cell::new(0), touched, cells: RefCell::default() };
        let mut planner = Planner::new(run);
        planner.held_by_results += allowance;
        let (outcome, stack) =
            out_of_line(grid(host, planner, maps, &self.gridding, None, Some(&watcher), observer)).await?;
        let mut summary = Summary { grid: stack, ..outcome.into_summary() };
        let Some((definition, grid)) = watcher.cells.take() else { return Ok(summary) };

        origins.retain(|origin| !run.notes.has_skipped(run.sources[origin.source as usize].name()));
        let (progress, budget) = (&mut |progress| observer.progress(progress), budget.beside(2 * allowance));
        let mut site = Site { host, definition: &definition, grid, budget, progress };
        let touched = watcher.touched.into_inner();
        for (_, record) in &self.records {
            summary
                .outputs
                .extend(out_of_line(self.write(record, &mut site, &touched, &origins, run)).await?);
        }
        Ok(summary)
    }
}
