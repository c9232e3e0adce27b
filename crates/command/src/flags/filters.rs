//! The flags that stand for filtering hooks.

use clap::{Args, value_parser};
use serde_json::{Value, json};
use swathe_core::Increment;
use swathe_job::job::Job;

use super::given::given;

#[derive(Args)]
#[command(next_help_heading = "Filters")]
pub struct Filters {
    /// The classes to remove, such as 7,18
    #[arg(long, value_name = "LIST")]
    drop_classes: Option<String>,
    /// Remove points below this height
    #[arg(long, value_name = "Z", allow_negative_numbers = true, value_parser = height)]
    min_z: Option<f64>,
    /// Remove points above this height
    #[arg(long, value_name = "Z", allow_negative_numbers = true, value_parser = height)]
    max_z: Option<f64>,
    /// Keep the points within the polygons of a vector file
    #[arg(long, value_name = "FILE")]
    clip: Option<String>,
    /// The polygons' CRS [default: the file's, else EPSG:4326 if the numbers fit it, else the data's]
    #[arg(long, value_name = "CRS", requires = "clip")]
    clip_srs: Option<String>,
    /// The polygons' layer, in a file that has several
    #[arg(long, value_name = "NAME", requires = "clip")]
    clip_layer: Option<String>,
    /// Use only the polygons that pass a condition, such as "name = 'Lagoa'"
    #[arg(long, value_name = "SQL", requires = "clip")]
    clip_where: Option<String>,
    /// Keep the points outside the polygons instead
    #[arg(long, requires = "clip")]
    invert_clip: bool,
    /// Keep one point in each cell of this size, such as 1 or 0.5metre
    #[arg(long, value_name = "SIZE", allow_negative_numbers = true)]
    thin: Option<String>,
    /// The point that --thin keeps [default: min, the lowest]
    #[arg(long, value_name = "MODE", value_parser = ["min", "max", "first"], requires = "thin")]
    thin_mode: Option<String>,
    /// Keep one point in every N
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    every: Option<u32>,
}

/// Refuses NaN and infinity, which JSON would turn into no limit at all.
fn height(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|z: &f64| z.is_finite()).ok_or("not a finite number")
}

impl Filters {
    /// Appends the hooks. Points are moved to `crs` after the cheap filters, and before thinning lays out its cells.
    pub fn pipe(&self, job: Job, crs: Option<&String>) -> Job {
        self.pipe_with_reprojection(job, json!({ "dst_srs": crs }))
    }

    /// Appends the hooks ahead of a grid. The grid reprojects points itself, so here that is done only for thinning.
    pub fn pipe_for_grid(&self, job: Job, crs: Option<&String>, inc: &str) -> Job {
        let is_angular =
            |size| Increment::parse_pair(size).is_ok_and(|[x, y]| x.is_angular() || y.is_angular());
        match &self.thin {
            None => self.pipe(job, None),
            Some(thin) if crs.is_none() && is_angular(inc) && is_angular(thin) => {
                self.pipe_with_reprojection(job, json!({ "dst_srs": "EPSG:4326", "projected_only": true }))
            }
            Some(_) => self.pipe(job, crs),
        }
    }

    fn pipe_with_reprojection(&self, job: Job, reprojection: Value) -> Job {
        let invert = self.invert_clip.then_some(true);
        let clip = json!({
            "vector": self.clip,
            "vector_srs": self.clip_srs,
            "vector_layer": self.clip_layer,
            "vector_where": self.clip_where,
            "invert": invert,
        });
        let hooks = [
            ("drop-class", json!({ "classes": self.drop_classes })),
            ("range-z", json!({ "min_z": self.min_z, "max_z": self.max_z })),
            ("vector_crop", clip),
            ("stream-reproject", reprojection),
            ("block_thin", json!({ "res": self.thin, "mode": self.thin_mode })),
            ("decimate", json!({ "step": self.every })),
        ];
        let wanted = hooks
            .into_iter()
            .map(|(hook, arguments)| (hook, given(arguments)))
            .filter(|(_, given)| !given.is_empty());
        wanted.fold(job, |job, (hook, arguments)| job.pipe(hook, arguments.into()))
    }
}
