//! `swathe zonal`.

use clap::{ArgGroup, Args};
use serde_json::json;
use swathe_cluster::{Division, Split};
use swathe_core::{Result, counted};
use swathe_job::job::Job;
use swathe_zonal::ZonalSummary;

use super::plan::report_plan;
use crate::{
    flags::{Reading, given},
    report::Report,
    task::{Action, CommandTask, Outcome},
    verb::{SharedFlags, Verb},
};

const EXAMPLES: &str = "Examples:
  swathe zonal parcels.geojson --source dem.tif --stats mean,std,median -o heights.csv
  swathe zonal sites.csv --radius 500 --label name --source 2023.tif 2024.tif
  swathe zonal reefs.gpkg --source sst.nc --bands all --long --keep name
  swathe zonal plots.csv --radius 11.3 --source tiles/ --normalize --stats p95,cover
  swathe zonal sites.csv --radius 500 --source habitat.gpkg --columns cover --stats mean,count
  swathe zonal reefs.shp --search https://example.org/stac --collections sst --datetime 2024";

/// Compute statistics of rasters, points or features within areas
#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(group = ArgGroup::new("rasters").required(true))]
#[command(mut_args = |arg| match arg.get_id().as_str() {
    "region" | "region_srs" | "region_layer" | "region_where" => arg.hide(true),
    _ => arg,
})]
pub struct Zonal {
    /// The areas: a vector file, or a CSV of sites
    #[arg(value_name = "AOIS")]
    aois: String,
    /// Rasters, vector layers, STAC items or points: files, folders, globs or URLs
    #[arg(long, value_name = "URL", num_args = 1.., group = "rasters")]
    source: Vec<String>,
    /// A STAC API to search for items that meet the areas
    #[arg(long, value_name = "STAC_URL", group = "rasters")]
    search: Option<String>,
    /// The collections to search
    #[arg(long, value_name = "LIST", conflicts_with = "source")]
    collections: Option<String>,
    /// The dates to search, such as 2024 or 2024-01/2024-06
    #[arg(long, value_name = "A/B", conflicts_with = "source")]
    datetime: Option<String>,
    /// The most items to take from the search
    #[arg(long, value_name = "N", conflicts_with = "source")]
    limit: Option<usize>,
    /// The asset to take from each item [default: the first with the role data]
    #[arg(long, value_name = "KEY")]
    asset: Option<String>,
    /// Any of min, max, mean, count, sum, std, median, percentile_N, majority, minority, unique, range, nodata,
    /// aoi_area, data_area, freq_hist, shares, share_N. Of points: the first eight, range, density, cover [default: min,max,mean,count]
    #[arg(long, value_name = "LIST")]
    stats: Option<String>,
    /// For vector layers: the attributes to measure [default: none, and the features are counted]
    #[arg(long, value_name = "LIST")]
    columns: Option<String>,
    /// For vector layers: weigh a feature by its size within the area, or by the share of it that is there [default: area]
    #[arg(long, value_parser = ["area", "ratio"])]
    weighting: Option<String>,
    /// For points: the column to measure [default: z]
    #[arg(long, value_name = "COLUMN")]
    value: Option<String>,
    /// For points: measure heights above the ground in place of z
    #[arg(long)]
    normalize: bool,
    /// For points: the classes to use, such as 3,4,5, or `all` [default: all but noise and withheld points]
    #[arg(long, value_name = "LIST")]
    classes: Option<String>,
    /// The bands to measure, counted from 1, such as 1,3 or 1-12 or all [default: 1]
    #[arg(long, value_name = "LIST")]
    bands: Option<String>,
    /// Give each band a row of its own, with its time
    #[arg(long)]
    long: bool,
    /// The areas' properties to copy into each row, or `all`
    #[arg(long, value_name = "LIST")]
    keep: Option<String>,
    /// Measure all the rasters as one, whose adjoining tiles they are
    #[arg(long)]
    tiles: bool,
    /// A raster whose values multiply the weight of each cell
    #[arg(long, value_name = "RASTER")]
    weights: Option<String>,
    /// Count each cell by the share covered, or in full if its centre or any of it is
    #[arg(long, default_value = "coverage", value_parser = ["coverage", "centre", "center", "touched"])]
    pixels: String,
    /// Make each point a circle, of so many metres or such as 60ft [default: the cell beneath it]
    #[arg(long, value_name = "LENGTH", allow_negative_numbers = true)]
    radius: Option<String>,
    /// The property that labels each area [default: its id, else its position from 0]
    #[arg(long, value_name = "PROPERTY")]
    label: Option<String>,
    /// The areas' CRS, in place of any that they declare
    #[arg(long, value_name = "CRS")]
    aoi_srs: Option<String>,
    /// The areas' layer, in a file that has several
    #[arg(long, value_name = "NAME")]
    aoi_layer: Option<String>,
    /// Measure only the areas that pass a condition, such as "country = 'Fiji'"
    #[arg(long, value_name = "SQL")]
    aoi_where: Option<String>,
    /// The stored value of empty cells, in place of the raster's own
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    nodata: Option<String>,
    /// Where a band's scale and offset come from
    #[arg(long, default_value = "file", value_parser = ["file", "stac", "none"])]
    scaling: String,
    /// Stop at a pair that fails, or give it a row with an `error`
    #[arg(long, default_value = "raise", value_parser = ["raise", "return"])]
    errors: String,
    /// The most reads at once [default: 8, or two for each thread if that is more]
    #[arg(long, value_name = "N")]
    max_workers: Option<usize>,
    /// The file to write: .csv, .jsonl, .parquet, or with the areas .geojson, .gpkg, .fgb or .geoparquet [default: CSV on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<String>,
    /// Replace the output if it exists
    #[arg(long)]
    overwrite: bool,
    /// Write a plan of tasks for many machines, and print how many there are. See `swathe plan`
    #[arg(long, value_name = "FILE")]
    plan: Option<String>,
    /// The most pairs of an area and a raster in a task [default: 10000]
    #[arg(long, value_name = "N", requires = "plan")]
    pairs: Option<u32>,
    #[command(flatten)]
    reading: Reading,
}

impl Verb for Zonal {
    fn shared_flags(&self) -> SharedFlags<'_> {
        SharedFlags { paths: &self.source, ..SharedFlags::of_reading(&self.reading) }
    }

    fn tasks(&self) -> Result<Vec<CommandTask>> {
        let division = Division { pairs: self.pairs, ..Division::default() };
        let action =
            self.plan.clone().map_or(Action::Zonal, |plan| Action::Split(Split::Zonal(plan, division)));
        if self.plan.is_none() && self.output.as_deref().is_none_or(|output| output == "-") {
            self.reading.refuse_json("a table with no --output")?;
        }
        Ok(vec![CommandTask { action, job: self.job()? }])
    }

    fn report(&self, outcome: &Outcome, report: &mut Report) -> Result<()> {
        match outcome {
            Outcome::Zonal(summary) => {
                report.remarks(&summary.remarks);
                report.say(&summary_line(summary, report.seconds()));
            }
            Outcome::Split(planned) => report_plan(planned, report),
            _ => {}
        }
        Ok(())
    }
}

impl Zonal {
    fn job(&self) -> Result<Job> {
        let search = |url| {
            given(
                json!({ "url": url, "collections": self.collections, "datetime": self.datetime, "limit": self.limit }),
            )
        };
        // Text that JSON cannot hold as a number is refused by the job, which names the option.
        let number = |text: &String| {
            text.parse::<f64>()
                .ok()
                .filter(|number| number.is_finite())
                .map_or_else(|| json!(text), Into::into)
        };
        let mut options = self.reading.options_with_reader_args()?;
        options.extend(given(json!({
            "sources": self.search.is_none().then_some(&self.source),
            "search": self.search.as_ref().map(search),
            "asset": self.asset,
            "stats": self.stats,
            "columns": self.columns,
            "weighting": self.weighting,
            "value": self.value,
            "normalize": self.normalize.then_some(true),
            "classes": self.classes,
            "bands": self.bands,
            "long": self.long.then_some(true),
            "keep": self.keep,
            "tiles": self.tiles.then_some(true),
            "weights": self.weights,
            "pixels": self.pixels,
            "radius": self.radius.as_ref().map(number),
            "label": self.label,
            "aoiSrs": self.aoi_srs,
            "aoiLayer": self.aoi_layer,
            "aoiWhere": self.aoi_where,
            "nodata": self.nodata.as_ref().map(number),
            "scaling": self.scaling,
            "errors": self.errors,
            "maxWorkers": self.max_workers,
            "output": self.output,
            "overwrite": self.overwrite,
        })));
        Ok(Job { options, ..Job::read([&self.aois]) })
    }
}

fn summary_line(summary: &ZonalSummary, seconds: f64) -> String {
    let areas = counted(summary.areas, "area");
    let sources = summary.points.map_or_else(
        || counted(summary.sources, if summary.layers { "layer" } else { "raster" }),
        |points| counted(points, "point"),
    );
    let output = summary.output.as_ref().map(|name| format!(", into {name}")).unwrap_or_default();
    format!("Measured {areas} on {sources} in {seconds:.2} s{output}")
}
