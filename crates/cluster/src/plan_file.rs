//! The plan as it is stored.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use swathe_core::{Error, ErrorCode, Host, Output, Region, Remedy, Result, fail, is_url};
use swathe_entries::item::Item;
use swathe_job::{
    fingerprint::fingerprint,
    job::Job,
    secrets::{first_secret_url, shown},
    summary::Skipped,
    target::Target,
};
use swathe_recipes::recipe::READ_LATER;
use swathe_remote::Remote;
use swathe_sources::identity::anchored;
use swathe_zonal::StoredJob;
use url::Url;

use crate::{
    frozen::Frozen,
    grid::GridPlan,
    rasters::{RasterPlan, Round},
    results::Results,
    task::{PlanTask, Share, check_task_count, plan_too_large},
};

/// The version of the format, which is stored under the key `swathe_plan`.
const VERSION: u64 = 1;
const MAX_BYTES: u64 = 512 << 20;

#[derive(Default, Serialize, Deserialize)]
pub struct PlanFile {
    pub tasks: Vec<PlanTask>,
    /// A run for each box of the region.
    pub runs: Vec<PlannedRun>,
}

#[derive(Serialize, Deserialize)]
pub struct PlannedRun {
    pub recipe: Frozen,
    /// The entries as the file hooks left them. A run of only paths and stream hooks has none.
    pub entries: Option<Vec<Item>>,
    pub grids: Vec<GridPlan>,
    pub table: Option<StoredJob>,
    pub skipped: Vec<Skipped>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub raster: Option<RasterPlan>,
    /// Later rounds give each task about its square in cells. Earlier releases stored none.
    #[serde(default)]
    pub tile_size: Option<u32>,
}

impl PlannedRun {
    /// The run that goes on from a `round` of tasks, and the shares of those tasks.
    pub fn of_round(recipe: Frozen, round: Round, tile_size: u32) -> (Self, Vec<(Share, String)>) {
        let (entries, raster, tile_size) = (Some(round.entries), Some(round.plan), Some(tile_size));
        (
            Self { recipe, entries, grids: Vec::new(), table: None, skipped: Vec::new(), raster, tile_size },
            round.shares,
        )
    }
}

impl PlanFile {
    pub fn push(&mut self, run: PlannedRun, shares: Vec<(Share, String)>) -> Result<()> {
        self.tasks.extend(shares.into_iter().map(|(share, key)| PlanTask {
            run: self.runs.len(),
            share,
            key,
        }));
        self.runs.push(run);
        check_task_count(self.tasks.len() as f64)
    }

    /// Starts the file, so that a name which is taken is refused before any work.
    pub async fn create<H: Host>(host: &H, path: &str, job: &Job) -> Result<H::Output> {
        if !path.to_lowercase().ends_with(".json") {
            fail!(InvalidArgument, "the plan's name must end in .json");
        }
        let overwrite = job.options.get("overwrite").is_some_and(|overwrite| overwrite == true);
        Target { name: path.to_owned(), overwrite }.create(host).await
    }

    pub async fn save<H: Host>(self, host: &H, mut file: H::Output) -> Result<Self> {
        let mut body = json!(self);
        if let Some(url) = first_secret_url(&body["runs"]) {
            return Err(private(url));
        }
        let mut texts = Vec::new();
        gather_texts("", &mut body["runs"], &mut texts);
        for (key, text) in texts {
            check_public(text)?;
            if READ_LATER.contains(&key) && names_a_file(host, text).await? {
                *text = anchored(host, text).await?;
            }
        }
        let lines = |key: &str| {
            let items = body[key].as_array().into_iter().flatten();
            items.map(|item| format!("\n    {item}")).collect::<Vec<_>>().join(",")
        };
        let text = format!(
            "{{\n  \"swathe_plan\": {VERSION},\n  \"checksum\": \"{}\",\n  \
             \"tasks\": [{}\n  ],\n  \"runs\": [{}\n  ]\n}}\n",
            checksum(&body),
            lines("tasks"),
            lines("runs")
        );
        if text.len() as u64 > MAX_BYTES {
            return Err(plan_too_large(format!("the plan would pass {} MiB", MAX_BYTES >> 20)));
        }
        file.write(0, text.as_bytes()).await?;
        file.commit().await.map(|()| self)
    }

    /// Takes the place of the plan at `path`, which this run has read.
    pub async fn replace<H: Host>(self, host: &H, path: &str) -> Result<()> {
        host.inspect(path).await?.inspect(|old| host.note_updated(old));
        self.save(host, host.create(path, true).await?).await.map(drop)
    }

    pub async fn load<'a, H: Host>(host: &'a Remote<'a, H>, path: &str) -> Result<(Self, Results<'a, H>)> {
        let read = async {
            let (Some(entry), Some(bytes)) =
                (host.inspect(path).await?, host.read_whole(path, MAX_BYTES).await?)
            else {
                fail!(NotFound, "no such file")
            };
            Ok((Self::parse(&bytes)?, Results::beside(host, &entry.location)))
        };
        read.await.map_err(|error: Error| error.in_file(&shown(path)))
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        let unreadable = |cause| {
            ErrorCode::Damaged.error(format!("it is not a whole plan, as `swathe plan` writes: {cause}"))
        };
        let document: Value = serde_json::from_slice(bytes).map_err(unreadable)?;
        match document["swathe_plan"].as_u64() {
            Some(VERSION) => {}
            Some(version) => {
                fail!(
                    Unsupported,
                    "it is a plan of version {version}, and this release reads version {VERSION}"
                )
            }
            _ => fail!(Unsupported, "it is not a plan; `swathe plan` makes one from a recipe"),
        }
        // A plan must not be edited: its parts refer to each other by index, and its keys are
        // digests of its contents.
        if document["checksum"] != checksum(&document) {
            fail!(Damaged, "it was edited or damaged after planning; change the recipe, and plan again");
        }
        serde_json::from_value(document).map_err(unreadable)
    }
}

fn checksum(document: &Value) -> String {
    fingerprint(format!("{}{}", document["tasks"], document["runs"]).as_bytes())
}

/// Every text within `value`, with the key that it is under.
fn gather_texts<'a>(key: &'a str, value: &'a mut Value, texts: &mut Vec<(&'a str, &'a mut String)>) {
    match value {
        Value::String(text) => texts.push((key, text)),
        Value::Array(items) => items.iter_mut().for_each(|item| gather_texts(key, item, texts)),
        Value::Object(members) => members.iter_mut().for_each(|(key, item)| gather_texts(key, item, texts)),
        _ => {}
    }
}

async fn names_a_file(host: &impl Host, text: &str) -> Result<bool> {
    if is_url(text) || !text.contains('.') {
        return Ok(false);
    }
    // A region's file may be followed by its CRS.
    let without_crs = Region::split_crs(text).0;
    Ok(host.inspect(text).await?.is_some() || host.inspect(without_crs).await?.is_some())
}

fn check_public(text: &str) -> Result<()> {
    let is_private =
        |url: Url| url.query().is_some() || !url.username().is_empty() || url.password().is_some();
    match is_url(text) && !text.starts_with("file:") && Url::parse(text).is_ok_and(is_private) {
        true => Err(private(text)),
        false => Ok(()),
    }
}

fn private(url: &str) -> Error {
    let message = "its URL has a query or a login, which a plan may not hold; give each step a header or use \
                   .netrc";
    let remedy = Remedy::option("download", "save the sources first");
    ErrorCode::InvalidArgument.error(message).with(remedy).in_file(&shown(url))
}
