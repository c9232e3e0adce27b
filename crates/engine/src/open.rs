//! Opening a job's sources.

use swathe_core::{Host, Result, out_of_line};
use swathe_job::{job::Job, notes::Notes, observer::Observer, options::RunOptions};
use swathe_sources::{
    input::{ReadOptions, check_per_file_rules},
    opening::open_all,
    region::Area,
    source::check_all_or_none_have_a_crs,
};

use crate::{copies::drop_copies, run::Run};

impl Run {
    pub async fn open<H: Host>(host: &H, job: &Job, observer: &mut impl Observer<H::Chunk>) -> Result<Self> {
        out_of_line(check_per_file_rules(host, &job.inputs, &job.options)).await?;
        Self::open_for(host, job, &[], observer).await
    }

    pub async fn open_for<H: Host>(
        host: &H,
        job: &Job,
        outputs: &[String],
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<Self> {
        let mut run = out_of_line(Self::open_with_copies(host, job, outputs, observer)).await?;
        out_of_line(drop_copies(host, &mut run)).await?;
        if let Some(region) = &mut run.region {
            check_all_or_none_have_a_crs(&run.sources)?;
            *region = region.beside(&run.sources[0])?;
        }
        Ok(run)
    }

    /// Opens every input, including copies of another's points, and leaves the region as it was
    /// given.
    pub async fn open_with_copies<H: Host>(
        host: &H,
        job: &Job,
        outputs: &[String],
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<Self> {
        Self::open_noting(host, job, outputs, Notes::new, observer).await
    }

    /// Every input that can be opened, for a report on the files. There may be none.
    pub async fn open_for_checking<H: Host>(
        host: &H,
        job: &Job,
        outputs: &[String],
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<Self> {
        Self::open_noting(host, job, outputs, |_| Notes::for_checking(), observer).await
    }

    /// `new_notes` is told whether the job ignores failures.
    async fn open_noting<H: Host>(
        host: &H,
        job: &Job,
        outputs: &[String],
        new_notes: fn(bool) -> Notes,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<Self> {
        let (mut options, reader_args) = RunOptions::split(&job.options)?;
        options.outputs = outputs.to_vec();
        let region = Area::from_options(host, &options).await?;
        let mut notes = new_notes(options.ignore_failures);
        let reading = ReadOptions { options: &options, reader_args: &reader_args };
        let sources = open_all(host, &job.inputs, reading, &mut notes, observer).await?;
        Ok(Self { options, sources, region, notes, neighbours: None })
    }
}
