//! A variable-resolution BAG, where each coarse cell has a small grid of nodes of its own.

use std::{collections::BTreeMap, ops::Range};

use futures::{
    StreamExt, TryStreamExt,
    stream::{self, LocalBoxStream},
};
use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Extent, File, NumberType, Result, fail};

use super::{ROOT, with_nodata};
use crate::{
    Bytes, Count, Decoded, Decoder, Decoding, Detail, Metadata, Piece, Query, Reader,
    hdf5::{
        catalog::{GroupCatalog, Variable},
        field::{Field, Packing},
        grid::{RegularAxis, stored_tile},
        plan::{self, LocatedSlab},
        slab::{Along, Slab, TableWindow, common},
    },
    raster::Raster,
    raster_points::AutoWeight,
    rounding::Rounding,
};

const CELL_FIELDS: [&str; 7] =
    ["index", "dimensions_x", "dimensions_y", "resolution_x", "resolution_y", "sw_corner_x", "sw_corner_y"];
const NO_NODES: f64 = u32::MAX as f64;

/// Reads a variable-resolution BAG. Its raster is the coarse grid, and its points are the fine nodes.
struct VariableResolutionReader {
    coarse: Box<dyn Reader>,
    metadata: Metadata,
    axes: [RegularAxis; 2],
    cells: Vec<Field>,
    /// Elevation and uncertainty.
    nodes: [Field; 2],
    weighting: NodeWeighting,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct NodeWeighting {
    /// The distance between nodes that have a weight of 1.
    pub unit_step: f64,
    pub auto: Option<AutoWeight>,
}

/// The nodes of one coarse cell, which run east and then north.
#[derive(Clone, Serialize, Deserialize)]
struct Supergrid {
    /// The range of this cell's nodes in the list of all nodes.
    nodes: Range<u64>,
    columns: u64,
    south_west: [f64; 2],
    step: [f64; 2],
}

/// Turns runs of a BAG's nodes into points.
#[derive(Serialize, Deserialize)]
pub struct NodeDecoder {
    columns: Vec<String>,
    packings: [Packing; 2],
    weighting: NodeWeighting,
}

/// A reader of the fine nodes, or `coarse` itself if the file has none.
pub fn refine(
    catalog: &GroupCatalog,
    coarse: Box<dyn Reader>,
    axes: [RegularAxis; 2],
    weighting: NodeWeighting,
) -> Result<Box<dyn Reader>> {
    let Some(list) = catalog.dataset(&format!("{ROOT}/varres_refinements"))? else { return Ok(coarse) };
    let (along, count) = match list.array.shape[..] {
        [0] | [0, _] | [_, 0] => return Ok(coarse),
        [count] => (vec![Along::Columns], count),
        [1, count] => (vec![Along::At(0), Along::Columns], count),
        _ => fail!(Damaged, "the BAG's refinements are not a list"),
    };
    let mut members = Variable::members(list).map(|member| with_nodata(member.field(along.clone())));
    let (Some(elevation), Some(uncertainty)) = (members.next(), members.next()) else {
        fail!(Damaged, "the BAG's refinements do not hold a depth and an uncertainty");
    };
    let cell_field = |name| match catalog.variable(&format!("{ROOT}/varres_metadata/{name}"))? {
        Some(found) if found.shape() == [axes[1].count, axes[0].count] => {
            Ok(found.field([Along::Rows, Along::Columns]))
        }
        _ => fail!(Damaged, "the BAG's varres_metadata has no `{name}` for each cell"),
    };
    let cells = CELL_FIELDS.into_iter().map(cell_field).collect::<Result<_>>()?;
    let outline = coarse.raster().and_then(|raster| raster.layout().extent(0.0));
    let metadata = Metadata {
        count: Count::About(count),
        bounds: outline.map(|at| [at.west, at.east, at.south, at.north, f64::NAN, f64::NAN]),
        columns: ["x", "y", "z", "w", "u"].map(|name| (name.to_owned(), NumberType::F64)).to_vec(),
        ..coarse.metadata().clone()
    };
    Ok(Box::new(VariableResolutionReader {
        coarse,
        metadata,
        axes,
        cells,
        nodes: [elevation, uncertainty],
        weighting,
    }))
}

impl VariableResolutionReader {
    /// The supergrids in one tile of the coarse grid that `query` may need, in the order of their nodes.
    async fn supergrids(&self, file: &dyn File, tile: TableWindow, query: &Query) -> Result<Vec<Supergrid>> {
        let numbers = plan::read(file, &self.cells.iter().collect::<Vec<_>>(), tile.clone()).await?;
        let values: Vec<_> = numbers.iter().map(|numbers| numbers.values.to_f64()).collect();
        let places = tile[0].clone().flat_map(|row| tile[1].clone().map(move |column| [column, row]));
        let mut supergrids = Vec::new();
        for (at, place) in places.enumerate() {
            let [first, columns, rows, x_step, y_step, x, y] = std::array::from_fn(|field| values[field][at]);
            if first == NO_NODES || columns == 0.0 || rows == 0.0 {
                continue;
            }
            let [x, y] = [(0, x), (1, y)].map(|(axis, inset)| {
                self.axes[axis].first + (place[axis] as f64 - 0.5) * self.axes[axis].step + inset
            });
            let extent = Extent::from([x, x + (columns - 1.0) * x_step, y, y + (rows - 1.0) * y_step]);
            let end = first + columns * rows;
            let is_listed =
                first >= 0.0 && columns.min(rows) >= 1.0 && end <= self.metadata.count.get() as f64;
            if !is_listed || extent.is_empty() || !extent.edges().iter().all(|edge| edge.is_finite()) {
                fail!(Damaged, "the nodes of the cell at row {}, column {} are invalid", place[1], place[0]);
            }
            if query.meets(&extent) {
                let (nodes, columns) = (first as u64..end as u64, columns as u64);
                supergrids.push(Supergrid { nodes, columns, south_west: [x, y], step: [x_step, y_step] });
            }
        }
        supergrids.sort_by_key(|supergrid| supergrid.nodes.start);
        if supergrids.windows(2).any(|pair| pair[0].nodes.end > pair[1].nodes.start) {
            fail!(Damaged, "two of the BAG's cells claim the same nodes");
        }
        Ok(supergrids)
    }

    fn pieces_of<'a>(
        &'a self,
        file: &'a dyn File,
        supergrids: Vec<Supergrid>,
    ) -> LocalBoxStream<'a, Result<Piece>> {
        let fields = self.nodes.each_ref();
        let [_, length] = plan::tile_size([1, self.metadata.count.get()], &fields);
        let mut stretches: BTreeMap<u64, Vec<Supergrid>> = BTreeMap::new();
        for supergrid in supergrids {
            for stretch in supergrid.nodes.start / length..supergrid.nodes.end.div_ceil(length) {
                stretches.entry(stretch).or_default().push(supergrid.clone());
            }
        }
        let tile = |(stretch, supergrids): (&u64, &Vec<Supergrid>)| {
            let used = supergrids[0].nodes.start..supergrids[supergrids.len() - 1].nodes.end;
            [0..1, common(&used, &(stretch * length..(stretch + 1) * length))]
        };
        let tiles: Vec<_> = stretches.iter().map(tile).collect();
        let piece = |(planned, supergrids): (Result<LocatedSlab>, Vec<Supergrid>)| {
            let LocatedSlab { slab, ranges, memory } = planned?;
            let detail = Detail::new(&(slab, supergrids))?;
            Ok(Piece { bytes: Bytes::Ranges(ranges), memory: 3 * memory, span: None, detail })
        };
        plan::plan(file, &fields, tiles.into_iter())
            .zip(stream::iter(stretches.into_values()))
            .map(piece)
            .boxed_local()
    }
}

impl Reader for VariableResolutionReader {
    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn decoder(&self, columns: &[String]) -> Result<Decoder> {
        let packings = self.nodes.each_ref().map(|field| field.packing.clone());
        let settings = NodeDecoder { columns: columns.to_vec(), packings, weighting: self.weighting };
        Decoder::new(NODE_DECODING.kind, &settings)
    }

    fn rounding(&self, column: &str) -> Rounding {
        // A node's offset within its coarse cell is stored as float32.
        let within_cell = |axis: usize| Rounding::within(self.axes[axis].step.abs() * 1e-6);
        match column {
            "x" => within_cell(0),
            "y" => within_cell(1),
            "z" => self.nodes[0].rounding(),
            "u" => self.nodes[1].rounding(),
            _ => Rounding::NONE,
        }
    }

    fn pieces<'a>(&'a self, file: &'a dyn File, query: &'a Query) -> LocalBoxStream<'a, Result<Piece>> {
        let Some(layout) = self.raster().map(Raster::layout) else { return stream::empty().boxed_local() };
        // Nodes can lie on their cell's edge, or a rounding error beyond it.
        let [x, y] = self.axes.map(|axis| axis.step);

        let window = match &query.region {
            Some(region) => {
                region.iter().filter_map(|at| layout.touching(&at.widened(x, y))).reduce(|a, b| a.union(&b))
            }
            None => Some(layout.whole()),
        };
        let size =
            plan::tile_size([self.axes[1].count, self.axes[0].count], &self.cells.iter().collect::<Vec<_>>());
        let tiles = window
            .into_iter()
            .flat_map(move |window| plan::tiles(stored_tile(window, Some(layout.size[1])), size));
        let supergrids = stream::iter(tiles).then(|tile| self.supergrids(file, tile, query));
        supergrids.map_ok(|supergrids| self.pieces_of(file, supergrids)).try_flatten().boxed_local()
    }

    fn raster(&self) -> Option<&dyn Raster> {
        self.coarse.raster()
    }

    fn correct_cells(&mut self, correction: &crate::Correction) -> bool {
        self.coarse.correct_cells(correction);
        false
    }
}

impl NodeDecoder {
    /// Decodes one piece.
    pub fn decode(&self, detail: &Detail, bytes: &[u8]) -> Result<Decoded> {
        let (slab, supergrids) = detail.get::<(Slab, Vec<Supergrid>)>()?;
        let stored = slab.decode(bytes)?.into_iter().zip(&self.packings);
        let stored: Vec<_> = stored.map(|(numbers, packing)| packing.unpack(numbers)).collect();
        let mut all: [Vec<f64>; 5] = std::array::from_fn(|_| Vec::with_capacity(stored[0].len()));
        for Supergrid { nodes, columns, south_west: [x, y], step: [x_step, y_step] } in supergrids {
            let weight = if x_step > 0.0 { self.weighting.unit_step / x_step } else { 1.0 };
            for node in common(&nodes, &slab.tile[1]) {
                let [z, u] = [0, 1].map(|field| stored[field][(node - slab.tile[1].start) as usize]);
                if z.is_finite() {
                    let (row, column) = ((node - nodes.start) / columns, (node - nodes.start) % columns);
                    let u = if u.is_finite() { u } else { 0.0 };
                    let w = self.weighting.auto.map_or(weight, |auto| auto.apply(weight, u));
                    let point = [x + column as f64 * x_step, y + row as f64 * y_step, z, w, u];
                    all.iter_mut().zip(point).for_each(|(values, value)| values.push(value));
                }
            }
        }
        let length = all[0].len();
        let mut take = |name: &String| {
            let index = ["x", "y", "z", "w", "u"].iter().position(|own| own == name)?;
            Some((name.clone(), std::mem::take(&mut all[index]).into()))
        };
        Ok(Chunk { length, columns: self.columns.iter().filter_map(&mut take).collect() }.into())
    }
}

/// Decodes the refined nodes of a BAG.
pub const NODE_DECODING: Decoding = Decoding {
    kind: "bag nodes",
    decode: |settings, detail, bytes| settings.get::<NodeDecoder>()?.decode(detail, &bytes),
};
