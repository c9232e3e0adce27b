//! Requests to a Web Coverage Service for the cells of a region.

use roxmltree::Document;
use serde::Deserialize;
use serde_json::{Value, json};
use swathe_core::{Arguments, Extent, Grouped, Host, Result, fail};
use swathe_entries::context::Context;
use swathe_formats::xml::{all, text};
use swathe_remote::Query;

use super::{
    entries::{Gatherer, MAX_RECORDS},
    footprint,
    source::{required, smaller_region},
    template::{plain, with_parameter},
};

/// Less than this fraction of a cell or a piece is only rounding.
const SLACK: f64 = 1e-6;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wcs {
    url: String,
    coverage: String,
    /// A cell's side in degrees, to which version 1.0.0 resamples. Without it, version 2.0.1 gives the coverage's own cells.
    resolution: Value,
    /// The most degrees on a side that one request asks for.
    piece: Option<f64>,
    /// The coverage's names for longitude and latitude, in version 2.0.1.
    axes: Option<[String; 2]>,
    query: Arguments,
}

impl Wcs {
    /// Makes a record of each piece of `side`. Nothing is asked until the entries are fetched.
    pub fn gather(&self, gatherer: &mut Gatherer<'_>, side: &Extent) -> Result<()> {
        let scope = gatherer.scope.clone();
        let (url, coverage) =
            (required(scope.url(&self.url, &Arguments::new())?)?, required(scope.text(&self.coverage)?)?);
        let (cell, piece) = (scope.number(&self.resolution)?, self.piece.unwrap_or(360.0));
        if piece < 0.001 || cell.is_some_and(|cell| !(1e-7..=90.0).contains(&cell)) {
            fail!(
                InvalidArgument,
                "`resolution` must be from 1e-7 to 90 degrees, and `piece` at least 0.001"
            );
        }
        let (columns, rows) =
            (cuts(side.west, side.east, piece, cell), cuts(side.south, side.north, piece, cell));
        if (columns.len() - 1) as u64 * (rows.len() - 1) as u64 > MAX_RECORDS {
            fail!(
                TooLarge,
                [smaller_region()],
                "the region takes more than {} requests",
                Grouped(MAX_RECORDS)
            );
        }
        let given = scope.fill_members(&self.query)?;
        for (x, y) in rows.windows(2).flat_map(|y| columns.windows(2).map(move |x| (x, y))) {
            let part = Extent::from([x[0], x[1], y[0], y[1]]);
            let mut item = json!(part);
            item["url"] = request(&url, &self.parameters(&coverage, &part, cell), &given)?.into();
            gatherer.add(item, footprint::of_box(&part))?;
        }
        Ok(())
    }

    fn parameters(&self, coverage: &str, part: &Extent, cell: Option<f64>) -> Vec<(&'static str, String)> {
        if let Some(cell) = cell {
            let cells = [("resx", cell.to_string()), ("resy", cell.to_string())];
            return version_1(coverage, part, "EPSG:4326", "GeoTIFF").into_iter().chain(cells).collect();
        }
        let [x, y] = self.axes.as_ref().map_or(["Long", "Lat"], |[x, y]| [x.as_str(), y.as_str()]);
        vec![
            ("service", "WCS".into()),
            ("version", "2.0.1".into()),
            ("request", "GetCoverage".into()),
            ("coverageId", coverage.into()),
            ("subset", format!("{x}({},{})", part.west, part.east)),
            ("subset", format!("{y}({},{})", part.south, part.north)),
            ("format", "image/tiff".into()),
        ]
    }
}

/// The edges of near-equal pieces from `from` to `to`. Equal pieces leave no sliver, which a server would refuse. With a
/// `cell`, the edges are multiples of it, since a server stretches the cells to fit the box.
fn cuts(from: f64, to: f64, piece: f64, cell: Option<f64>) -> Vec<f64> {
    let rounded = |edge: f64| (edge * 1e10).round() / 1e10 + 0.0;
    let Some(cell) = cell else {
        let count = ((to - from) / piece - SLACK).ceil().max(1.0);
        return (0..=count as u64).map(|step| rounded(from + (to - from) * step as f64 / count)).collect();
    };
    let first = (from / cell + SLACK).floor();
    let cells = ((to / cell - SLACK).ceil() - first).max(1.0);
    let count = (cells / (piece / cell + SLACK).floor().max(1.0)).ceil();
    (0..=count as u64).map(|step| rounded((first + (cells * step as f64 / count).floor()) * cell)).collect()
}

/// The parameters of a GetCoverage in version 1.0.0.
pub fn version_1(coverage: &str, part: &Extent, crs: &str, format: &str) -> Vec<(&'static str, String)> {
    vec![
        ("service", "WCS".into()),
        ("version", "1.0.0".into()),
        ("request", "GetCoverage".into()),
        ("coverage", coverage.into()),
        ("crs", crs.into()),
        ("bbox", format!("{},{},{},{}", part.west, part.south, part.east, part.north)),
        ("format", format.into()),
    ]
}

/// `url` with the `usual` parameters, and those `given` in place of any with the same name.
pub fn request(url: &str, usual: &[(&str, String)], given: &Arguments) -> Result<String> {
    let usual =
        usual.iter().filter(|(name, _)| !given.keys().any(|own| own.eq_ignore_ascii_case(name))).cloned();
    let given =
        given.iter().filter(|(_, value)| !value.is_null()).map(|(name, value)| (name.as_str(), plain(value)));
    usual.chain(given).try_fold(url.to_owned(), |url, (name, value)| with_parameter(&url, name, &value))
}

/// The name of the one coverage that a service of version 1.0.0 offers.
pub async fn only_coverage<H: Host>(cx: &Context<'_, H>, url: &str) -> Result<String> {
    let asked =
        [("service", "WCS".into()), ("version", "1.0.0".into()), ("request", "GetCapabilities".into())];
    let reply = cx.host.ask(&Query::get(request(url, &asked, &Arguments::new())?)).await?;
    let document = Document::parse(&reply.text).map_err(|_| reply.is_not("a list of coverages"))?;
    let briefs = all(document.root(), "CoverageOfferingBrief");
    match briefs.filter_map(|brief| all(brief, "name").find_map(text)).collect::<Vec<_>>()[..] {
        [] => Err(reply.is_not("a list of coverages")),
        [only] => Ok(only.to_owned()),
        ref names => {
            fail!(
                InvalidArgument,
                "a dataset has the coverages {:.200}; give one as `coverage` in `parameters`",
                names.join(", ")
            )
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_cover_the_span_in_whole_cells_and_none_is_too_wide() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..500 {
            let (from, cell) = (random.f64() * 300.0 - 180.0, 1.0 / f64::from(random.u32(1..2000)));
            let (to, piece) = (from + random.f64() * 20.0, 1.0 + random.f64() * 3.0);
            let edges = cuts(from, to, piece, Some(cell));
            let (before, after) = (from - edges[0], edges[edges.len() - 1] - to);
            assert!([before, after].iter().all(|margin| (-1e-6..cell).contains(margin)), "{edges:?}");
            assert!(edges.iter().all(|edge| (edge / cell - (edge / cell).round()).abs() < 1e-6));
            assert!(edges.windows(2).all(|pair| pair[1] > pair[0] && pair[1] - pair[0] <= piece + 1e-6));
        }
    }
}
