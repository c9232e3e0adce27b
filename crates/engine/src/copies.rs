//! Detecting points that are delivered in several formats, such as `t.laz` and `t.copc.laz`, so
//! that they are read once.

use std::collections::{BTreeMap, HashMap};

use swathe_core::{Host, Remedy, Result, deferred, fail, out_of_line, paths};
use swathe_crs::Crs;
use swathe_formats::Count;
use swathe_job::{notes::Notes, options::RunOptions};
use swathe_sources::{readers::Storage, region::Area, source::Source};

use crate::{
    planner::Maps,
    run::Run,
    scan::{Measured, Scan, ScanColumns},
};

/// How far two formats' roundings of one value may differ.
const ROUNDING: f64 = 0.0101;
const ROUNDING_DEGREES: f64 = 1.01e-6;
/// How far the mean of an integer column may vary with the order of the points.
const MEAN_NOISE: f64 = 1e-6;
/// The columns that an edit may alter, but a change of format does not.
const EDITED: [&str; 7] = [
    "withheld",
    "key_point",
    "synthetic",
    "return_number",
    "number_of_returns",
    "point_source_id",
    "intensity",
];

/// Finds sources with the same stem and points as another, and moves them to that source's
/// [`copies`](Source::copies).
pub async fn drop_copies(host: &impl Host, run: &mut Run) -> Result<()> {
    let mut namesakes: HashMap<String, Vec<(usize, String)>> = HashMap::new();
    for (place, (stem, name)) in run.sources.iter().map(name_of).enumerate() {
        namesakes.entry(stem).or_default().push((place, name));
    }
    let mut groups: Vec<_> = namesakes.into_values().collect();
    groups.retain(|group| group.iter().any(|(_, name)| *name != group[0].1));
    if groups.is_empty() {
        return Ok(());
    }
    groups.sort();
    deferred(|| drop_among(host, run, groups)).await
}

async fn drop_among(host: &impl Host, run: &mut Run, groups: Vec<Vec<(usize, String)>>) -> Result<()> {
    let sources = run.sources.drain(..).map(Some).collect();
    let mut comparing = Comparing { sources, region: run.region.as_ref(), scans: HashMap::new() };
    for mut group in groups {
        group.sort_by_cached_key(|&(place, _)| likely_loss(comparing.source(place)));
        // Files with the same full name are never compared, since thousands of folders may each
        // hold one.
        let mut kept: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        'group: for (place, name) in group {
            for &original in kept.iter().filter(|(own, _)| **own != name).flat_map(|(_, places)| places) {
                if comparing.is_copy(host, [original, place]).await? {
                    let message = format!(
                        "it holds the points of {}, which is read in its place",
                        comparing.source(original).name()
                    );
                    run.notes.warn(comparing.source(place).name(), &message);
                    let copy = comparing.sources[place].take();
                    if let Some(original) = &mut comparing.sources[original] {
                        original.copies.extend(copy);
                    }
                    continue 'group;
                }
            }
            kept.entry(name).or_default().push(place);
        }
    }
    run.sources.extend(comparing.sources.into_iter().flatten());
    Ok(())
}

struct Comparing<'a> {
    sources: Vec<Option<Source>>,
    region: Option<&'a Area>,
    /// The statistics of each source and scope so far. An unreadable file has `None`, and the run
    /// itself reports it.
    scans: HashMap<(usize, Scope), Option<Scan>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scope {
    Region,
    Whole,
}

impl Comparing<'_> {
    fn source(&self, place: usize) -> &Source {
        self.sources[place].as_ref().expect("a copy is never compared again")
    }

    async fn is_copy(&mut self, host: &impl Host, places: [usize; 2]) -> Result<bool> {
        let [one, other] = places.map(|place| self.source(place));
        // A user who gave the two files different settings means both to be read.
        let is_alike = one.weight() == other.weight()
            && one.uncertainty() == other.uncertainty()
            && one.settings.args.classes == other.settings.args.classes
            && one.settings.maps == other.settings.maps;
        if !is_alike {
            return Ok(false);
        }
        let is_angular = one.crs().or(other.crs()).is_some_and(Crs::is_geographic);
        let rounding = [0, 1, 2].map(|axis| if is_angular && axis < 2 { ROUNDING_DEGREES } else { ROUNDING });
        let mut headers_agree = false;
        if let [Count::Stated(ours), Count::Stated(theirs)] =
            [one, other].map(|source| source.metadata().count)
        {
            if ours != theirs {
                return Ok(false);
            }
            if one.crs().is_some() && other.crs().is_some() && !one.has_same_crs(other) && ours > 1 {
                return self.refuse(places, "have as many points, in two CRSs");
            }
            headers_agree = one.claimed_bounds().zip(other.claimed_bounds()).is_some_and(|(ours, theirs)| {
                (0..6).all(|at| (ours[at] - theirs[at]).abs() <= rounding[at / 2])
            });
        }
        // Comparing within the region is quicker for huge files. Rounding at its edges can make
        // copies differ, so a mismatch falls back to the whole files.
        if headers_agree && self.region.is_some() && self.agree(host, places, Scope::Region, rounding).await?
        {
            return Ok(true);
        }
        self.agree(host, places, Scope::Whole, rounding).await
    }

    /// Whether two sources hold the same points. Fails if they do but one has been edited.
    async fn agree(
        &mut self,
        host: &impl Host,
        places: [usize; 2],
        scope: Scope,
        rounding: [f64; 3],
    ) -> Result<bool> {
        for place in places {
            out_of_line(self.scan(host, place, scope)).await;
        }
        let [Some(ours), Some(theirs)] = places.map(|place| self.scans[&(place, scope)].as_ref()) else {
            return Ok(false);
        };
        if ours.columns.is_empty() && theirs.columns.is_empty() {
            return Ok(true);
        }
        let agrees = |name: &str, rounding| {
            Some(is_within(ours.columns.get(name)?, theirs.columns.get(name)?, rounding))
        };
        if !["x", "y", "z"].into_iter().zip(rounding).all(|(name, own)| agrees(name, own) == Some(true)) {
            return Ok(false);
        }
        if !ours.classes.is_empty() && !theirs.classes.is_empty() && ours.classes != theirs.classes {
            return self.refuse(places, "hold the same points in different classes");
        }
        // Programs that export text rescale intensities.
        let has_text = places.iter().any(|&place| self.source(place).format.is_text());
        match EDITED.into_iter().find(|name| !has_text && agrees(name, MEAN_NOISE) == Some(false)) {
            Some(name) => self.refuse(places, &format!("hold the same points with different `{name}`")),
            None => Ok(true),
        }
    }

    fn refuse(&self, places: [usize; 2], likeness: &str) -> Result<bool> {
        let [one, other] = places.map(|place| self.source(place).name());
        let remedy = Remedy::option("ext", "choose one in a folder").choose("EXTENSION");
        fail!(InvalidArgument, [remedy], "{one} and {other} {likeness}, so only one is to be read")
    }

    async fn scan(&mut self, host: &impl Host, place: usize, scope: Scope) {
        if self.scans.contains_key(&(place, scope)) {
            return;
        }
        let region = self.region.filter(|_| scope == Scope::Region);
        let region = region.and_then(|region| region.beside(self.source(place)).ok());
        let (sources, mut scan) = (Vec::from_iter(self.sources[place].take()), Scan::default());
        let mut run = Run {
            options: RunOptions::default(),
            sources,
            region,
            notes: Notes::new(false),
            neighbours: None,
        };
        let read = run.points(host, &Maps::NONE, ScanColumns, &mut scan, &mut ()).await;
        self.sources[place] = run.sources.pop();
        self.scans.insert((place, scope), read.is_ok().then_some(scan));
    }
}

fn is_within(ours: &Measured, theirs: &Measured, rounding: f64) -> bool {
    let (a, b) = (ours.stats, theirs.stats);
    let gaps = [a.min - b.min, a.max - b.max, a.mean - b.mean];
    ours.count == theirs.count && gaps.iter().all(|gap| gap.abs() <= rounding)
}

/// A source's stem and full file name, in lower case. An EPT's stem is its folder's name.
fn name_of(source: &Source) -> (String, String) {
    let path = source.name().to_lowercase();
    let (folder, name) = paths::split(&path);
    let stem = match name {
        "ept.json" => paths::split(folder.trim_end_matches(['/', '\\'])).1,
        // A raster keeps its extension, since only its own gzip counts as a copy.
        _ if source.reader.raster().is_some() => name.trim_end_matches(".gz"),
        _ => paths::stem(name.trim_end_matches(".gz")).trim_end_matches(".copc"),
    };
    (stem.to_owned(), name.to_owned())
}

/// A sort key that puts first the copy that has probably lost least of the original.
fn likely_loss(source: &Source) -> (u8, usize) {
    let kind = match source.format.properties().storage {
        Storage::Text => 3,
        Storage::TileFolders | Storage::Mosaic => 2,
        Storage::Binary => u8::from(name_of(source).1.contains(".copc.")),
    };
    (kind, usize::MAX - source.metadata().columns.len())
}
