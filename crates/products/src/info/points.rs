//! Describing points, from their metadata or from a full scan.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use swathe_core::{Host, Result};
use swathe_engine::{
    pipeline::Pipeline,
    planner::Maps,
    run::Run,
    scan::{ColumnStats, Scan, ScanColumns},
};
use swathe_formats::{Count, precision::Precision};
use swathe_job::{observer::Observer, options::Classes};
use swathe_sources::{heights::note_directions, sidecar::widen, source::Source};

use super::{Dataset, shared};

/// What point clouds hold. For several files, a property that they do not share is null.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PointInfo {
    /// The kind of data.
    #[schemars(extend("const" = "points"))]
    pub kind: &'static str,
    /// The number of points.
    pub count: u64,
    /// xmin, xmax, ymin, ymax, zmin, zmax: the header's, or after a scan the true ones. Null if there are no points.
    pub bounds: Option<[f64; 6]>,
    /// What rasters have too.
    #[serde(flatten)]
    pub dataset: Dataset,
    /// The LAS point format.
    pub point_format: Option<u8>,
    /// The decimals that x, y and z are stored to, if the format fixes them, as LAS does.
    pub decimals: Option<[u8; 3]>,
    /// The columns that every file has.
    pub column_names: Vec<String>,
    /// After a scan, the range and mean of each column.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub columns: Option<BTreeMap<String, ColumnStats>>,
    /// After a scan, the number of points in each class.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub classes: Option<BTreeMap<u8, u64>>,
}

/// Decodes the points if `scan` is set, or if a region, classes or `recover` leave no other way to count them.
pub async fn info<H: Host>(
    host: &H,
    mut run: Run,
    maps: &Maps,
    scan: bool,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<PointInfo> {
    let is_comparable = run.check_comparable();
    let is_filtered = |source: &Source| {
        matches!(source.metadata().count, Count::About(_))
            || source.settings.format_args.contains_key("recover")
            || source.correction.nodata.is_some()
            || source.settings.args.classes != Classes::Unstated
    };
    let mut info = describe(&run.sources);
    if scan || run.region.is_some() || run.sources.iter().any(is_filtered) {
        if let Some(columns) = &mut run.options.columns {
            let has_classes = run.sources.iter().all(|source| source.metadata().has("classification"));
            columns.extend(
                ["x", "y", "z"].into_iter().chain(has_classes.then_some("classification")).map(String::from),
            );
        }
        let mut found = Scan::default();
        let (files, tally) = run.points(host, maps, ScanColumns, &mut found, observer).await?;
        let mut columns: BTreeMap<_, _> =
            found.columns.into_iter().map(|(name, measured)| (name, measured.stats)).collect();
        info.bounds = match ["x", "y", "z"].map(|axis| columns.get(axis)) {
            [Some(x), Some(y), Some(z)] => Some([x.min, x.max, y.min, y.max, z.min, z.max]),
            _ => None,
        };
        columns.retain(|name, _| is_comparable || !matches!(name.as_str(), "x" | "y" | "z"));
        (info.dataset.files, info.count, info.columns, info.classes) =
            (files, tally.used, Some(columns), Some(found.classes));
    } else {
        note_directions(&run.sources, &mut run.notes);
    }
    info.bounds = info.bounds.filter(|_| is_comparable);
    Ok(PointInfo { dataset: info.dataset.with_notes(run.notes), ..info })
}

fn describe(sources: &[Source]) -> PointInfo {
    let first = &sources[0];
    let claimed = sources
        .iter()
        .filter(|source| source.metadata().count.get() > 0)
        .map(|source| source.claimed_bounds().unwrap_or([f64::NAN; 6]));
    let is_everywhere =
        |name: &&str| sources[1..].iter().all(|other| other.column_names().any(|own| own == *name));
    PointInfo {
        kind: "points",
        count: sources.iter().fold(0, |count, source| count.saturating_add(source.metadata().count.get())),
        bounds: claimed.reduce(widen).filter(|bounds| bounds.iter().all(|edge| edge.is_finite())),
        dataset: Dataset::of(sources),
        point_format: shared(sources, |source| Some(source.reader.las()?.header.format.point_format())),
        decimals: shared(sources, |source| {
            let [x, y, z] = Pipeline::new(source).precision.map(Precision::decimals);
            Some([x?, y?, z?])
        }),
        column_names: first.column_names().filter(is_everywhere).map(String::from).collect(),
        columns: None,
        classes: None,
    }
}
