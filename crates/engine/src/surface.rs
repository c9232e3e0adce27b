//! The pieces of a raster that a grid reads as a surface.
//!
//! A few of a coarse raster's cells may lie under millions of the grid's. So the pieces are tiles of the grid. The
//! raster is decoded for a large block of those at a time, and each piece carries the few cells that it needs.

use futures::{
    FutureExt, StreamExt, TryStreamExt,
    stream::{self, LocalBoxStream},
};
use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Host, Limits, Result, Task, Unit, Window, deferred, ordered};
use swathe_formats::{
    Bytes, Decoder, Detail, Piece, Query,
    raster::{CellWindow, position},
};
use swathe_raster::{
    Patch,
    surface::{HALO, patch_of, to_positions},
};
use swathe_sources::{
    readers::decode,
    sampling::{Sampling, envelope},
    source::Source,
    surface::{Resampling, SurfacePiece},
};
use swathe_spill::budget::Budget;

use crate::driver::fetch;

/// The grid's cells along the side of a piece.
const PIECE_SIDE: usize = 256;
/// The most pieces along the side of a block, and about how many of the raster's cells.
const BLOCK_PIECES: f64 = 64.0;
const BLOCK_CELLS: f64 = 768.0;
const POINT_BYTES: u64 = 96;
/// Two rasters share a lattice if their corners are within this share of a cell of it.
const DRIFT: f64 = 0.01;

type Patches = Vec<(String, Patch)>;

/// Decodes one of a raster's own pieces into a patch for each column other than x and y.
#[derive(Serialize, Deserialize)]
pub struct PatchesUnit {
    decoder: Decoder,
    detail: Detail,
    geotransform: [f64; 6],
}

impl Unit for PatchesUnit {
    const KIND: &'static str = "patches";
    type Report = Patches;

    fn run(self, input: Vec<u8>) -> Result<(Patches, Option<Chunk>)> {
        let mut chunk = decode(&self.decoder, &self.detail, input)?.chunk;
        let [mut columns, mut rows] = chunk.floats(["x", "y"])?.map(|column| column.to_vec());
        to_positions(&self.geotransform, [&mut columns, &mut rows]);
        let values = chunk.columns.into_iter().filter(|(name, _)| !columns.is_empty() && !is_axis(name));
        Ok((
            values.map(|(name, values)| (name, patch_of([&columns, &rows], &values.to_f64()))).collect(),
            None,
        ))
    }
}

/// The pieces of `source` that `query` needs. Its neighbours are among `sources`.
pub fn pieces<'a, H: Host>(
    host: &'a H,
    sources: &'a [Source],
    source: &'a Source,
    surface: &'a Resampling,
    query: &'a Query,
) -> LocalBoxStream<'a, Result<Piece>> {
    let begin = async move || Surface { host, sources, source, surface, query }.pieces();
    deferred(begin).flatten_stream().boxed_local()
}

struct Surface<'a, H> {
    host: &'a H,
    sources: &'a [Source],
    source: &'a Source,
    surface: &'a Resampling,
    query: &'a Query,
}

impl<'a, H: Host> Surface<'a, H> {
    fn pieces(self) -> LocalBoxStream<'a, Result<Piece>> {
        let pieces = (BLOCK_CELLS * self.surface.coarseness[0] / PIECE_SIDE as f64).clamp(1.0, BLOCK_PIECES);
        let blocks =
            self.surface.window.into_iter().flat_map(move |all| cut(all, pieces as usize * PIECE_SIDE));
        let this = std::rc::Rc::new(self);
        let tasks = stream::iter(blocks).map(move |block| {
            let this = this.clone();
            Task { bytes: 0, future: async move { this.pieces_of(block).await.map(stream::iter) } }
        });
        ordered(tasks, Limits { tasks: 2, bytes: u64::MAX })
            .map_ok(|pieces| pieces.map(Ok))
            .try_flatten()
            .boxed_local()
    }

    async fn pieces_of(&self, block: Window) -> Result<Vec<Piece>> {
        let mut pieces = Vec::new();
        for under_block in self.needed_under(block)? {
            let loaded = self.load(under_block).await?;
            for window in cut(block, PIECE_SIDE) {
                let under =
                    self.needed_under(window)?.into_iter().filter_map(|part| part.overlap(&under_block));
                for CellWindow { first, size } in under {
                    let cut = |(name, all): &(String, Patch)| {
                        let mut patch = Patch::empty(first, size, HALO);
                        patch.paste(all, [0; 2]);
                        (name.clone(), patch)
                    };
                    let patches: Patches = loaded.iter().map(cut).collect();
                    if patches[0].1.core_cells().iter().any(|z| !z.is_nan()) {
                        let memory = POINT_BYTES * (PIECE_SIDE * PIECE_SIDE) as u64;
                        let detail = Detail::new(&SurfacePiece { window, patches })?;
                        pieces.push(Piece { bytes: Bytes::Ready(Vec::new()), memory, span: None, detail });
                    }
                }
            }
        }
        Ok(pieces)
    }

    /// The raster's cells under `window`, unless the query needs none of them.
    fn needed_under(&self, window: Window) -> Result<Vec<CellWindow>> {
        let sampling = &self.surface.sampling;
        let mut parts = sampling.cells_under(window, 1)?;
        parts.retain(|part| {
            let [first, end] =
                [part.first, [0, 1].map(|axis| part.range(axis).end)].map(|at| at.map(f64::from));
            let extent = envelope(&sampling.raster, first, end);
            self.query.meets(&extent) && self.query.meets_part(&extent)
        });
        Ok(parts)
    }

    /// The cells of `window` and a halo, which the adjoining rasters supply beyond this one's edges.
    async fn load(&self, CellWindow { first, size }: CellWindow) -> Result<Patches> {
        let (own, names) = (&self.surface.sampling, self.source.column_names().filter(|name| !is_axis(name)));
        Budget::of(self.host).check_unit(u64::from(size[0]) * u64::from(size[1]) * POINT_BYTES / 4)?;
        let mut patches: Patches =
            names.map(|name| (name.to_owned(), Patch::empty(first, size, HALO))).collect();
        for other in self.sources.iter().filter(|other| self.is_alike(other)) {
            let Some(theirs) = other.surface.get().map(|surface| &surface.sampling) else { continue };
            let turns = own.period.into_iter().flat_map(|period| [-period, period]);
            let turns = turns.chain((!std::ptr::eq(other, self.source)).then_some(0.0));
            for shift in turns.filter_map(|turn| shift_between(own, theirs, turn)) {
                // A neighbour that cannot be read fails in its own turn.
                drop(self.read_into(&mut patches[..1], other, theirs, shift).await);
            }
        }
        // This raster's own cells stand, even where they are empty.
        let inside = CellWindow {
            first: first.map(|at| at.saturating_sub(HALO as u32)),
            size: size.map(|cells| cells + 2 * HALO as u32),
        };
        if let Some(inside) = inside.overlap(&CellWindow { first: [0; 2], size: own.size }) {
            patches[0].1.paste(&Patch::empty(inside.first, inside.size, 0), [0; 2]);
        }
        self.read_into(&mut patches, self.source, own, [0; 2]).await.map(|()| patches)
    }

    /// Whether the numbers in `other` mean what this raster's do.
    fn is_alike(&self, other: &Source) -> bool {
        let (ours, theirs) = (self.source, other);
        theirs.surface.get().is_some_and(|surface| surface.group == self.surface.group)
            && ours.has_same_crs(theirs)
            && (&ours.declared.heights, ours.to_heights(), ours.weight())
                == (&theirs.declared.heights, theirs.to_heights(), theirs.weight())
            && ours.settings.shares_maps(&theirs.settings)
    }

    /// Pastes the cells of `source`, whose first is at the column and row `shift`, into `patches`.
    async fn read_into(
        &self,
        patches: &mut [(String, Patch)],
        source: &Source,
        at: &Sampling,
        shift: [i32; 2],
    ) -> Result<()> {
        let wanted = &patches[0].1;
        let first = [0, 1].map(|axis| f64::from(wanted.first[axis] - shift[axis]));
        let end = [first[0] + wanted.cells.ncols() as f64, first[1] + wanted.cells.nrows() as f64];
        if (0..2).any(|axis| end[axis] <= 0.0 || first[axis] >= at.size[axis].into()) {
            return Ok(());
        }
        let query = Query { region: Some(vec![envelope(&at.raster, first, end)]), ..Query::default() };
        let (host, file) = (self.host, &source.file(self.host));
        let columns = &Vec::from_iter(source.column_names().map(String::from));
        let tasks = source.reader.pieces(file, &query).map(|piece| Task {
            bytes: piece.as_ref().map_or(0, |piece| piece.memory),
            future: async move {
                let Piece { bytes, detail, memory, .. } = piece?;
                Budget::of(host).check_unit(memory)?;
                let unit =
                    PatchesUnit { decoder: source.reader.decoder(columns)?, detail, geotransform: at.raster };
                host.run(unit, fetch(file, bytes).await?).await
            },
        });
        let mut results = ordered(tasks, Budget::of(host).shared(4).units(host));
        while let Some((parts, _)) = results.try_next().await? {
            for (name, patch) in patches.iter_mut() {
                parts.iter().filter(|(own, _)| own == name).for_each(|(_, part)| patch.paste(part, shift));
            }
        }
        Ok(())
    }
}

/// The parts of `window` in each of the lattice's squares of `side` cells.
pub fn cut(window: Window, side: usize) -> impl Iterator<Item = Window> {
    window.squares(side).filter_map(move |first| window.overlap(&Window { first, size: [side as u32; 2] }))
}

fn is_axis(column: &str) -> bool {
    matches!(column, "x" | "y")
}

/// The column and row in `ours` of the first cell of `theirs`, moved along x by `turn`, if they share a lattice.
fn shift_between(ours: &Sampling, theirs: &Sampling, turn: f64) -> Option<[i32; 2]> {
    let within = |corner: [f64; 2]| {
        let [x, y] = swathe_formats::raster::place(&theirs.raster, corner);
        let [column, row] = position(&ours.raster, [x + turn, y]);
        [column - corner[0], row - corner[1]]
    };
    let (shift, [width, height]) = (within([0.0; 2]).map(f64::round), theirs.size.map(f64::from));
    let fits = |corner| {
        (0..2).all(|axis| (within(corner)[axis] - shift[axis]).abs() < DRIFT && shift[axis].abs() < 1e9)
    };
    [[0.0; 2], [width, 0.0], [0.0, height]].into_iter().all(fits).then(|| shift.map(|cells| cells as i32))
}
