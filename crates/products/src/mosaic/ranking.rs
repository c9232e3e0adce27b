//! Grouping a mosaic's files into surveys, and putting the best first.

use rustc_hash::FxHashMap;
use swathe_core::{counted, paths};
use swathe_sources::source::{Source, layout};

/// What the files of one survey have in common. One footprint and one choice of classes must suit them all.
#[derive(PartialEq, Eq, Hash)]
struct Kind {
    input: usize,
    weight: u64,
    is_text: bool,
    has_classes: bool,
    /// For a raster, the power of two that is nearest the height of a cell.
    cell_height: Option<i32>,
}

/// The files that share a rank.
pub struct Survey {
    pub name: String,
    /// How many of the grid's cells the largest of its own spans, if it has coarse rasters.
    pub coarseness: f64,
}

impl Kind {
    fn of(source: &Source) -> Self {
        let geotransform = layout(source).and_then(|layout| layout.geotransform);
        Self {
            input: source.settings.input,
            weight: source.weight().to_bits(),
            is_text: source.format.is_text(),
            has_classes: source.metadata().has("classification"),
            cell_height: geotransform
                .map(|[_, _, east, _, _, north]| east.hypot(north).log2().round() as i32),
        }
    }
}

/// The rank of each file, counted from 0 for the best: by weight, and then by order.
pub fn ranks(sources: &[Source]) -> Vec<u32> {
    let mut best_first = Vec::from_iter(0..sources.len());
    swathe_core::sort::by(&mut best_first, |&a, &b| {
        sources[b].weight().total_cmp(&sources[a].weight()).then(a.cmp(&b))
    });
    let (mut known, mut ranks) = (FxHashMap::default(), vec![0; sources.len()]);
    for place in best_first {
        let next = known.len() as u32;
        ranks[place] = *known.entry(Kind::of(&sources[place])).or_insert(next);
    }
    ranks
}

/// The survey of each rank. Its name has no folder, so that a plan's output has the bytes of a single run's.
pub fn surveys(sources: &[Source], ranks: &[u32]) -> Vec<Survey> {
    let mut files = vec![Vec::new(); ranks.iter().max().map_or(0, |&worst| worst as usize + 1)];
    sources.iter().zip(ranks).for_each(|(source, &rank)| files[rank as usize].push(source));
    let survey = |files: Vec<&Source>| {
        let first = files.first().map_or("", |first| paths::split(first.name()).1);
        let surfaces = files.iter().filter_map(|source| source.surface.get());
        Survey {
            name: match files.len() as u64 {
                0 | 1 => first.to_owned(),
                count => format!("{first} and {}", counted(count - 1, "other file")),
            },
            coarseness: surfaces.map(|surface| surface.coarseness[1]).fold(0.0, f64::max),
        }
    };
    files.into_iter().map(survey).collect()
}
