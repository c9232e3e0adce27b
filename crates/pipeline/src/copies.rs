//! Reading once the points that a delivery holds in several formats, such as `t.laz` and `t.copc.laz`.

use std::collections::HashMap;

use swathe_core::{Host, Remedy, Result, apart, deferred, fail};
use swathe_crs::Crs;
use swathe_formats::Count;

use crate::{
    options::RunOptions,
    paths,
    run::Run,
    source::Source,
    summary::Notes,
    work::{Scan, Sink},
};

/// Files of more points are compared by their headers, where those agree.
const MOST_SCANNED: u64 = 200_000;
/// What two formats may round a coordinate apart by.
const ROUNDING: f64 = 0.0101;
const ROUNDING_DEGREES: f64 = 1.01e-6;

/// Takes out each source that has the name and the points of another.
pub async fn drop_copies(host: &impl Host, sources: &mut Vec<Source>, notes: &mut Notes) -> Result<()> {
    let mut namesakes: HashMap<String, Vec<usize>> = HashMap::new();
    for (place, source) in sources.iter().enumerate() {
        namesakes.entry(name_of(source).0).or_default().push(place);
    }
    let mut groups: Vec<_> = namesakes.into_values().collect();
    groups.retain(|group| {
        group.iter().any(|&other| name_of(&sources[other]).1 != name_of(&sources[group[0]]).1)
    });
    if groups.is_empty() {
        return Ok(());
    }
    groups.sort();
    deferred(|| drop_among(host, sources, groups, notes)).await
}

async fn drop_among(
    host: &impl Host,
    sources: &mut Vec<Source>,
    groups: Vec<Vec<usize>>,
    notes: &mut Notes,
) -> Result<()> {
    let mut comparing = Comparing { sources: sources.drain(..).map(Some).collect(), scans: HashMap::new() };
    for mut group in groups {
        group.sort_by_key(|&place| remoteness(comparing.source(place)));
        let mut kept = Vec::new();
        'group: for place in group {
            for &original in &kept {
                if comparing.is_copy(host, [original, place]).await? {
                    let message = format!(
                        "it holds the points of {}, which is read in its place",
                        comparing.source(original).name()
                    );
                    notes.warn(comparing.source(place).name(), &message);
                    comparing.sources[place] = None;
                    continue 'group;
                }
            }
            kept.push(place);
        }
    }
    sources.extend(comparing.sources.into_iter().flatten());
    Ok(())
}

struct Comparing {
    sources: Vec<Option<Source>>,
    /// `None` for a file that cannot be read, which is for the run itself to report.
    scans: HashMap<usize, Option<Scan>>,
}

impl Comparing {
    fn source(&self, place: usize) -> &Source {
        self.sources[place].as_ref().expect("a copy is never compared again")
    }

    async fn is_copy(&mut self, host: &impl Host, places: [usize; 2]) -> Result<bool> {
        let [one, other] = places.map(|place| self.source(place));
        // Whoever treats them differently means both.
        let is_alike = one.weight() == other.weight()
            && one.uncertainty() == other.uncertainty()
            && one.settings.args.classes == other.settings.args.classes
            && one.settings.maps == other.settings.maps;
        if !is_alike || name_of(one).1 == name_of(other).1 {
            return Ok(false);
        }
        let is_angular = one.crs().or(other.crs()).is_some_and(Crs::is_geographic);
        let rounding = |axis: usize| if is_angular && axis < 2 { ROUNDING_DEGREES } else { ROUNDING };
        if let [Count::Stated(ours), Count::Stated(theirs)] =
            [one, other].map(|source| source.metadata().count)
        {
            if ours != theirs {
                return Ok(false);
            }
            if one.crs().is_some() && other.crs().is_some() && !one.has_same_crs(other) && ours > 1 {
                return self.refuse(places, "have as many points, in two CRSs");
            }
            let agree = |(ours, theirs): ([f64; 6], [f64; 6])| {
                (0..6).all(|at| (ours[at] - theirs[at]).abs() <= rounding(at / 2))
            };
            if ours > MOST_SCANNED && one.claimed_bounds().zip(other.claimed_bounds()).is_some_and(agree) {
                return Ok(true);
            }
        }
        for place in places {
            apart(self.scan(host, place)).await;
        }
        let [Some(ours), Some(theirs)] = places.map(|place| self.scans[&place].as_ref()) else {
            return Ok(false);
        };
        let agrees = |(axis, name): (usize, &str)| {
            ours.columns.get(name).zip(theirs.columns.get(name)).is_some_and(|(ours, theirs)| {
                let (a, b) = (ours.stats, theirs.stats);
                let gaps = [a.min - b.min, a.max - b.max, a.mean - b.mean];
                ours.count == theirs.count && gaps.iter().all(|gap| gap.abs() <= rounding(axis))
            })
        };
        let is_copy = ["x", "y", "z"].into_iter().enumerate().all(agrees);
        if is_copy && !ours.classes.is_empty() && !theirs.classes.is_empty() && ours.classes != theirs.classes
        {
            return self.refuse(places, "hold the same points in different classes");
        }
        Ok(is_copy)
    }

    fn refuse(&self, places: [usize; 2], likeness: &str) -> Result<bool> {
        let [one, other] = places.map(|place| self.source(place).name());
        let remedy = Remedy::option("ext", "choose one in a folder").choose("EXTENSION");
        fail!(InvalidArgument, [remedy], "{one} and {other} {likeness}, so only one is to be read")
    }

    async fn scan(&mut self, host: &impl Host, place: usize) {
        if self.scans.contains_key(&place) {
            return;
        }
        let (sources, mut scan) = (Vec::from_iter(self.sources[place].take()), Scan::default());
        let mut run = Run { options: RunOptions::default(), sources, region: None, notes: Notes::new(false) };
        let read = run.points(host, Sink::Scan, &mut scan, &mut ()).await;
        self.sources[place] = run.sources.pop();
        self.scans.insert(place, read.is_ok().then_some(scan));
    }
}

/// In lower case, without and with the endings that tell its format. An EPT goes by its folder's name.
fn name_of(source: &Source) -> (String, String) {
    let path = source.name().to_lowercase();
    let (folder, name) = paths::split(&path);
    let stem = match name {
        "ept.json" => paths::split(folder.trim_end_matches(['/', '\\'])).1,
        // A raster's only copy is its own gzip.
        _ if source.reader.raster().is_some() => name.trim_end_matches(".gz"),
        _ => paths::stem(name.trim_end_matches(".gz")).trim_end_matches(".copc"),
    };
    (stem.to_owned(), name.to_owned())
}

/// How much a format is likely to have lost of the original.
fn remoteness(source: &Source) -> (u8, usize) {
    let kind = match &*source.format.name() {
        "text" => 3,
        "ept" => 2,
        _ => u8::from(name_of(source).1.contains(".copc.")),
    };
    (kind, usize::MAX - source.metadata().columns.len())
}
