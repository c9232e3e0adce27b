//! Reading a raster as a surface: as a point at the centre of each of a finer grid's cells.
//!
//! The points are in the raster's own CRS and units, so they go through every hook as its cells would.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Extent, Result, Window, deferred_in_unit};
use swathe_formats::{Decoded, Decoder, Decoding};
use swathe_raster::{
    Patch,
    surface::{Interpolant, nearest, sample, to_positions},
};

use crate::sampling::Sampling;

/// Where and how one raster is sampled.
#[derive(Clone, Serialize, Deserialize)]
pub struct Resampling {
    pub sampling: Sampling,
    pub interpolant: Interpolant,
    /// The grid's cells that may be in the raster. `None` if the raster is outside the grid.
    pub window: Option<Window>,
    /// How many of the grid's cells one of the raster's spans, along its shorter and its longer side.
    pub coarseness: [f64; 2],
    /// Rasters of one group that share a lattice are interpolated across their common edges.
    pub group: u32,
}

/// Some cells of the grid, and the raster's cells under them.
#[derive(Serialize, Deserialize)]
pub struct SurfacePiece {
    pub window: Window,
    /// A patch for `z`, and for each of `w` and `u` that the raster has.
    pub patches: Vec<(String, Patch)>,
}

pub const DECODING: Decoding = Decoding {
    kind: "surface",
    decode: |settings, detail, _| {
        deferred_in_unit(|| {
            let (resampling, columns): (Resampling, Vec<String>) = settings.get()?;
            resampling.points(detail.get()?, &columns)
        })
    },
};

impl Resampling {
    /// The most points that the raster gives.
    pub fn cells(&self) -> u64 {
        self.window.map_or(0, |window| u64::from(window.size[0]) * u64::from(window.size[1]))
    }

    /// The area whose points depend on the raster, which includes the rim of an adjoining one.
    pub fn reach(&self) -> Extent {
        self.sampling.extent(swathe_raster::surface::HALO as f64)
    }

    pub fn decoder(&self, columns: &[String]) -> Result<Decoder> {
        Decoder::new(DECODING.kind, &(self, columns))
    }

    fn points(&self, SurfacePiece { window, patches }: SurfacePiece, wanted: &[String]) -> Result<Decoded> {
        let sampling = &self.sampling;
        let [mut x, y] = sampling.places(window, 0.5)?;
        sampling.wrap(&mut x, sampling.extent(0.0).centre()[0]);
        let (mut columns, mut rows) = (x.clone(), y.clone());
        to_positions(&sampling.raster, [&mut columns, &mut rows]);
        let mut chunk =
            Chunk { length: x.len(), columns: vec![("x".into(), x.into()), ("y".into(), y.into())] };
        for (name, patch) in patches.into_iter().filter(|(name, _)| wanted.contains(name)) {
            let values = match &*name {
                "z" => sample(patch, self.interpolant, [&columns, &rows]),
                _ => nearest(&patch, [&columns, &rows]),
            };
            chunk.columns.push((name, values.into()));
        }
        let is_valid = Vec::from_iter(chunk.floats(["z"])?[0].iter().map(|z| z.is_finite()));
        chunk.retain(&is_valid);
        Ok(chunk.into())
    }
}
