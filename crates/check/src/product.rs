//! A check as the end of a chain of hooks: its pass over the points, and the writing of its report.

use serde_json::json;
use swathe_core::{Host, Output, Result, fail};
use swathe_engine::{
    outcome::Outcome,
    pipeline::Pipeline,
    planner::{Maps, Planner, Purpose},
    product::{End, Gives, OtherFile, Product},
    reading::ChunkCrs,
    run::Run,
};
use swathe_job::{
    notes::Notes,
    observer::Observer,
    summary::Summary,
    target::{PRINTED, Target},
};

use crate::{
    census::{Census, CountPoints},
    files::{CheckedFile, ground_scale, metres_in_unit},
    findings, html,
    maps::maps,
    mosaic::Mosaic,
    overlaps::find_overlaps,
    report::Report,
    text::text,
    tile_index::tile_index,
};

/// The most that the cells of all files, those of the file being read and the maps take together.
const HELD_BYTES: u64 = 64 << 20;

/// What the `check` hook asks for.
pub struct Checking {
    pub target: Target,
    pub format: ReportFormat,
}

#[derive(Clone, Copy)]
pub enum ReportFormat {
    Text,
    Json,
    TileIndex,
    Html,
}

impl End for Checking {
    fn target(&mut self) -> Option<&mut Target> {
        Some(&mut self.target)
    }

    fn other_files(&self) -> Vec<OtherFile> {
        Vec::new()
    }

    fn gives(&self) -> Gives {
        Gives::Points
    }
}

impl Product for Checking {
    async fn make<H: Host>(
        &self,
        host: &H,
        run: &mut Run,
        maps: &Maps,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<Summary> {
        if run.region.is_some() {
            fail!(InvalidArgument, "a check is of whole files, and takes no region");
        }
        let name = &self.target.name;
        let file = if name == PRINTED { None } else { Some(self.target.create(host).await?) };
        let mut census = Census::new(run.sources.len());
        let mut planner = Planner::new(run);
        let outcome = count(host, &mut planner, maps, &mut census, observer).await?;

        // The sources that were read are in order among all.
        let mut pipelines = planner.pipelines.iter();
        let files = outcome.sources.iter().zip(census.files).filter_map(|(read, measured)| {
            let pipeline = pipelines.find(|pipeline| pipeline.name() == read.name)?;
            let is_as_stored =
                maps.shared.is_empty() && pipeline.source.settings.maps.is_empty() && read.read == read.used;
            let scale = ground_scale(pipeline.crs(), &measured.counts.extent);
            Some(CheckedFile { pipeline, measured, is_as_stored, scale })
        });
        let contents = self.render(&files.collect::<Vec<_>>(), planner.notes)?;
        match file {
            Some(mut file) => {
                file.write(0, &contents).await.map_err(|error| error.in_file(name))?;
                file.commit().await.map_err(|error| error.in_file(name))?;
            }
            None => observer.print_lines(&String::from_utf8_lossy(&contents))?,
        }
        Ok(outcome.into_summary())
    }
}

impl Checking {
    fn render(&self, files: &[CheckedFile], notes: &mut Notes) -> Result<Vec<u8>> {
        let (overlaps, mosaic) = (find_overlaps(files), Mosaic::new(files));
        let findings = findings::find(files, &overlaps, mosaic.as_ref(), notes);
        let report = Report::new(files, &notes.skipped, &overlaps, findings);
        if self.target.name != PRINTED {
            notes.remarks.push(format!("the check found {}", report.verdict()));
        }
        Ok(match self.format {
            ReportFormat::Text => text(&report),
            ReportFormat::Json => format!("{:#}\n", json!(report)),
            ReportFormat::TileIndex => return tile_index(&report, files, &self.target.name, notes),
            ReportFormat::Html => {
                let maps = mosaic.as_ref().map(|mosaic| maps(mosaic, files, &overlaps, &report));
                html::page(&report, maps.transpose()?)
            }
        }
        .into_bytes())
    }
}

async fn count<'a, H: Host>(
    host: &'a H,
    planner: &mut Planner<'a>,
    maps: &Maps,
    census: &mut Census,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Outcome> {
    if planner.sources.is_empty() {
        return Ok(Outcome::of_nothing());
    }
    planner.purpose = Purpose::Describe;
    planner.select_and_map(host, maps).await?;
    planner.run_early_passes(host, observer).await?;
    planner.budget(host)?.check_held(HELD_BYTES, "a check")?;
    let work = |pipeline: &Pipeline<'a>| {
        // Damage to a compressed column shows only if that column is decoded.
        let wanted: Vec<_> = pipeline.column_names().map(String::from).collect();
        pipeline.finish(&wanted, CountPoints { metres: metres_in_unit(pipeline) })
    };
    let works = planner.pipelines.iter().map(work).collect::<Result<_>>()?;
    let outcome = planner.read_any(host, works, ChunkCrs::OfSource, census, observer).await?;
    Ok(outcome.unwrap_or_else(Outcome::of_nothing))
}
