//! Corrections to ATL03's heights, which it states once for each segment of track.

use std::ops::Range;

use swathe_core::{File, Grouped, Result, fail};

use crate::hdf5::{
    catalog::{GroupCatalog, Variable},
    field::Field,
    plan,
    slab::Along,
};

/// The limit on segments. A granule has about 150,000.
const MAX_SEGMENTS: u64 = 1 << 22;

/// The datasets of a beam that have a value for each 20 m of track.
pub struct Segments {
    count: u64,
    /// The number of photons in each segment.
    photons: Field,
    /// The correction terms, each with its sign.
    terms: Vec<(f64, Field)>,
}

/// For each segment, the number of photons up to its end, and what to add to their heights.
#[derive(Default)]
pub struct Corrections(Vec<(u64, f64)>);

impl Segments {
    pub async fn new(
        catalog: &mut GroupCatalog<'_>,
        beam: &str,
        names: &[(f64, &str)],
    ) -> Result<Option<Self>> {
        if names.is_empty() {
            return Ok(None);
        }
        let photons = catalog.require(&format!("{beam}/geolocation/segment_ph_cnt")).await?;
        let count = photons.shape().first().copied().unwrap_or(0).min(MAX_SEGMENTS);
        let field = |variable: Variable| match variable.shape() == [count] {
            true => Ok(variable.field([Along::Columns])),
            false => fail!(Damaged, "`{}` does not have a value for each of {count} segments", variable.path),
        };
        let mut terms = Vec::new();
        for (sign, name) in names {
            terms.push((*sign, field(catalog.require(&format!("{beam}/geophys_corr/{name}")).await?)?));
        }
        Ok(Some(Self { count, photons: field(photons)?, terms }))
    }

    /// Subsetting tools leave `ph_index_beg` stale, so photons are given to segments by counting.
    pub async fn read(&self, file: &dyn File, photons: u64) -> Result<Corrections> {
        let fields: Vec<_> =
            [&self.photons].into_iter().chain(self.terms.iter().map(|(_, field)| field)).collect();
        let mut numbers = plan::read(file, &fields, [0..1, 0..self.count]).await?;
        let (counts, mut total) = (self.photons.packing.unpack(numbers.remove(0)), 0);
        let run = |count: f64| {
            total += u64::from(count as u32);
            (total, 0.0)
        };
        let mut runs: Vec<_> = counts.into_iter().map(run).collect();
        if total != photons {
            let [total, photons] = [total, photons].map(Grouped);
            fail!(
                Damaged,
                "`{}` counts {total} photons, and the beam has {photons}",
                self.photons.array.path
            );
        }
        for ((sign, field), numbers) in self.terms.iter().zip(numbers) {
            runs.iter_mut().zip(field.packing.unpack(numbers)).for_each(|(run, term)| run.1 += sign * term);
        }
        runs.dedup_by_key(|run| run.0);
        Ok(Corrections(runs))
    }
}

impl Corrections {
    /// The runs that make up `photons`, as each one's length and correction.
    pub fn within(&self, photons: &Range<u64>) -> Vec<(u32, f64)> {
        let runs = self.0[self.0.partition_point(|run| run.0 <= photons.start)..].iter();
        let cut = runs.scan(photons.start, |start, &(end, correction)| {
            let length = end.min(photons.end) - std::mem::replace(start, end.min(photons.end));
            (length > 0).then_some((length as u32, correction))
        });
        cut.collect()
    }
}
