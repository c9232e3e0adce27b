//! Reading a stack as samples, and fitting a spline to them on the mosaic's pyramid.

use std::collections::BTreeSet;

use futures::StreamExt;
use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Error, Host, Result, Task, Unit, Window, ordered, out_of_line};
use swathe_engine::driver::fetch;
use swathe_formats::{
    Detail, Piece,
    raster::{CellDecoder, Purpose},
};
use swathe_job::observer::{Progress, Stage};
use swathe_products::{
    blocks::{BandReader, floats},
    mosaic::{Origin, Pyramid, Reads, Sheet, Steps, Store, cores_meeting},
};
use swathe_raster::mosaic::{Feather, Pack, Step, Tier, TierFit, area, stack_samples};
use swathe_spill::budget::Budget;

/// A cell's five bands as samples, and its packed copy.
const CELL_BYTES: u64 = 32;

/// An open stack.
pub struct Stack<'a, H> {
    /// Reads its heights.
    pub reader: &'a BandReader<'a, H>,
    /// The band of weights. With none, every cell weighs 1.
    pub weights: Option<usize>,
    pub budget: Budget,
}

/// All that the tiles of the output are made from.
pub struct Surface<'a, H: Host> {
    pub store: Store<'a, H>,
    pub window: Window,
    pub samples: Sheet,
    /// In a blend, the cells that were taken out of the samples.
    pub seam: Option<Sheet>,
    /// The spline on level 1, under the `open` tiles.
    pub spline: Sheet,
    /// The corners of the tiles in which any height is interpolated.
    pub open: BTreeSet<[i64; 2]>,
    /// The fit on level 0.
    pub fit: TierFit,
}

/// Decodes one piece of a stack into samples.
#[derive(Serialize, Deserialize)]
pub struct SamplesUnit {
    decoder: CellDecoder,
    detail: Detail,
    least_weights: Vec<f32>,
}

#[derive(Serialize, Deserialize)]
pub struct Sampled {
    packs: Vec<Pack>,
    /// The corners of the tiles that have a cell below the best tier.
    mixed: Vec<[i64; 2]>,
    is_rounded: bool,
}

impl Unit for SamplesUnit {
    const KIND: &'static str = "stack-samples";
    type Report = Sampled;

    fn run(self, input: Vec<u8>) -> Result<(Sampled, Option<Chunk>)> {
        let decoded = self.decoder.decode(&self.detail, &input)?;
        let window = Window { first: decoded.window.first.map(i64::from), size: decoded.window.size };
        let mut bands = self.decoder.bands.iter().zip(decoded.bands).map(|(band, read)| floats(band, read));
        let (heights, is_rounded) = bands.next().unwrap_or_default();
        let weights = bands.next().map_or_else(|| vec![1.0; heights.len()], |(weights, _)| weights);
        let (packs, mixed) = stack_samples(window, [heights, weights], &self.least_weights);
        Ok((Sampled { packs, mixed, is_rounded }, None))
    }
}

impl<'a, H: Host> Stack<'a, H> {
    /// Fits a spline to the stack's `tiers`, or with a `feather` to the cells outside its seam.
    pub async fn span(
        &self,
        tiers: &[Tier],
        feather: Option<Feather>,
        progress: &mut dyn FnMut(Progress) -> Result<()>,
    ) -> Result<Surface<'a, H>> {
        let (host, window) =
            (self.reader.file.0, Window { first: [0; 2], size: self.reader.raster.layout().size });
        let store = Store::new(host, self.budget.held() / 4);
        let mut steps = Steps { host, store, limits: self.budget.units(host), progress, done: 0 };
        let of_tiers = tiers[..tiers.len() - 1].iter().map(|tier| tier.least_weight);
        let least_weights = Vec::from_iter(of_tiers.chain(feather.map(|feather| feather.least_weight)));
        let (mut samples, mixed) = out_of_line(self.read(&mut steps, &least_weights)).await?;
        let (mut open, mut seam) = (cores_meeting([window], window), None);
        if let Some(feather) = feather {
            let cores = samples.cores().into_iter().map(|core| (Step::Divide(feather), core)).collect();
            let divided = out_of_line(steps.run(cores, window, Reads::of(&samples))).await?;
            steps.store.discard(vec![std::mem::replace(&mut samples, divided.cells)]).await;
            open.retain(|&core| divided.differences.cells_in(core) > 0);
            seam = Some(divided.differences);
        } else {
            open.retain(|&core| samples.cells_in(core) < area(core) || mixed.contains(&core.first));
        }
        if samples.cells() == 0 {
            open.clear();
        }
        let mut spline = Sheet::default();
        if !open.is_empty() {
            let pyramid = Pyramid::over(Reads::of(&samples));
            spline = out_of_line(pyramid.spline(&mut steps, Origin::Tiers(tiers), window, &open)).await?;
        }
        let open = open.iter().map(|core| core.first).collect();
        Ok(Surface { store: steps.store, window, samples, seam, spline, open, fit: TierFit::on(0, tiers) })
    }

    /// The stack's samples, and the corners of the tiles that have a cell below the best tier.
    async fn read(
        &self,
        steps: &mut Steps<'_, '_, H>,
        least_weights: &[f32],
    ) -> Result<(Sheet, BTreeSet<[i64; 2]>)> {
        let BandReader { raster, file, band, is_rounded } = self.reader;
        let (bands, store) = (&Vec::from_iter([*band].into_iter().chain(self.weights)), &steps.store);
        let windows = raster.windows(vec![raster.layout().whole()], bands.len(), Purpose::Cells);
        let (total, most) =
            windows.clone().fold((0, 0), |(count, most), own| (count + 1, own.cells().max(most)));
        // The tasks store their own results. If this loop waited for the store, a task that held it would not be polled.
        let task = move |piece: Result<Piece>| Task {
            bytes: piece.as_ref().map_or(0, |piece| piece.memory + most * CELL_BYTES),
            future: async move {
                let Piece { bytes, detail, .. } = piece?;
                let unit = SamplesUnit {
                    decoder: raster.decoder(bands)?,
                    detail,
                    least_weights: least_weights.to_vec(),
                };
                let (sampled, _) = file.0.run(unit, fetch(file, bytes).await?).await?;
                is_rounded.set(is_rounded.get() || sampled.is_rounded);
                Ok::<_, Error>((store.put(sampled.packs).await?, sampled.mixed))
            },
        };
        let mut results = ordered(raster.pieces(file, windows, bands).map(task), steps.limits);
        let (mut samples, mut all_mixed, mut done) = (Sheet::default(), BTreeSet::new(), 0);
        while let Some((packs, mixed)) = results.next().await.transpose()? {
            samples.add(packs);
            all_mixed.extend(mixed);
            done += 1;
            (steps.progress)(Progress { stage: Stage::Computing, done, total })?;
        }
        Ok((samples, all_mixed))
    }
}
