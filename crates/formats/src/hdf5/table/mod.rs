//! Points whose columns are datasets.

mod decode;

use futures::{
    StreamExt, TryStreamExt,
    stream::{self, LocalBoxStream},
};
use swathe_core::{File, NumberType, Result, fail};

use self::decode::TablePiece;
pub use self::decode::{Decoder, Kept};
use super::{
    field::Field,
    icesat2::{Corrections, Segments},
    plan::{self, LocatedSlab},
    slab::{TableWindow, cells},
};
use crate::{Bytes, Count, Decoding, Detail, Metadata, Piece, Query, Reader, Span, rounding::Rounding};

/// Datasets that make one list of points. An ICESat-2 granule has one for each beam.
pub struct PointSet {
    /// The table's rows and columns.
    pub shape: [u64; 2],
    /// The datasets, each with its column's name, starting with x, y and z.
    pub fields: Vec<(String, Field)>,
    pub beam: Option<u8>,
    /// The per-segment corrections that are added to z.
    pub segments: Option<Segments>,
}

struct TableReader {
    metadata: Metadata,
    sets: Vec<PointSet>,
    kept: Kept,
}

/// A reader of `sets`, of which there must be at least one. The count and columns of `metadata` are filled in here.
pub fn reader(mut metadata: Metadata, sets: Vec<PointSet>, kept: Kept) -> Result<Box<dyn Reader>> {
    for (name, first) in &sets[0].fields {
        if metadata.has(name) {
            fail!(InvalidArgument, "`{}` would be a second column named `{name}`", first.array.path);
        }
        let type_in = |set: &PointSet| Some(set.fields.iter().find(|(own, _)| own == name)?.1.column_type());
        let Some(types) = sets.iter().map(type_in).collect::<Option<Vec<_>>>() else { continue };
        let number = match name.as_str() {
            "x" | "y" | "z" | "w" | "u" => NumberType::F64,
            "classification" | "withheld" => NumberType::U8,
            _ if types.iter().all(|&other| other == types[0]) => types[0],
            _ => NumberType::F64,
        };
        metadata.columns.push((name.clone(), number));
    }
    metadata.columns.extend(sets[0].beam.map(|_| ("beam".to_owned(), NumberType::U8)));
    // The count is an estimate, since any row may turn out to hold a fill value.
    metadata.count = Count::About(sets.iter().map(PointSet::cells).sum());
    Ok(Box::new(TableReader { metadata, sets, kept }))
}

impl PointSet {
    fn cells(&self) -> u64 {
        self.shape[0] * self.shape[1]
    }

    /// The tiles that `query` needs. Spans count cells through all tiles in order, starting from `first`.
    fn tiles<'a>(
        &self,
        first: u64,
        query: &'a Query,
    ) -> impl Iterator<Item = (TableWindow, Span)> + Clone + use<'a> {
        let fields: Vec<_> = self.fields.iter().map(|(_, field)| field).collect();
        let all = plan::tiles(self.shape.map(|side| 0..side), plan::tile_size(self.shape, &fields));
        let spanned = all.scan(first, |end, tile| {
            let start = std::mem::replace(end, *end + cells(&tile));
            Some((tile, Span { start, end: *end, line: 0 }))
        });
        spanned.filter(|(_, span)| query.needs(Some(*span)))
    }
}

impl TableReader {
    async fn pieces_of<'a>(
        &'a self,
        set: &'a PointSet,
        first: u64,
        file: &'a dyn File,
        query: &'a Query,
    ) -> Result<LocalBoxStream<'a, Result<Piece>>> {
        let tiles = set.tiles(first, query);
        let corrections = match &set.segments {
            Some(segments) if tiles.clone().next().is_some() => segments.read(file, set.cells()).await?,
            _ => Corrections::default(),
        };
        let is_needed = |name: &String| {
            query.columns.as_ref().is_none_or(|columns| columns.contains(name)) || self.kept.tests(name)
        };
        let needed: Vec<_> = set.fields.iter().filter(|(name, _)| is_needed(name)).collect();
        let fields: Vec<_> = needed.iter().map(|(_, field)| field).collect();
        let planned = plan::plan(file, &fields, tiles.clone().map(|(tile, _)| tile));
        let piece = move |(planned, (tile, span)): (Result<LocatedSlab>, (TableWindow, Span))| {
            let LocatedSlab { slab, ranges, memory } = planned?;
            let packings = needed.iter().map(|(name, field)| (name.clone(), field.packing.clone())).collect();
            let rows =
                TablePiece { slab, packings, beam: set.beam, corrections: corrections.within(&tile[1]) };
            Ok(Piece { bytes: Bytes::Ranges(ranges), memory, span: Some(span), detail: Detail::new(&rows)? })
        };
        Ok(planned.zip(stream::iter(tiles)).map(piece).boxed_local())
    }
}

impl Reader for TableReader {
    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn decoder(&self, columns: &[String]) -> Result<crate::Decoder> {
        let typed = |name: &String| self.metadata.columns.iter().find(|(own, _)| own == name).cloned();
        let columns = columns.iter().filter_map(typed).collect();
        let decoder = Decoder { columns, kept: self.kept.clone() };
        Ok(crate::Decoder {
            columns: Some(decoder.columns()),
            ..crate::Decoder::new(TABLE_DECODING.kind, &decoder)?
        })
    }

    fn pieces<'a>(&'a self, file: &'a dyn File, query: &'a Query) -> LocalBoxStream<'a, Result<Piece>> {
        let sets =
            self.sets.iter().scan(0, |end, set| Some((set, std::mem::replace(end, *end + set.cells()))));
        stream::iter(sets)
            .then(|(set, first)| self.pieces_of(set, first, file, query))
            .try_flatten()
            .boxed_local()
    }

    fn choose_classes(&mut self, chosen: Option<&[u8]>) {
        self.kept.classes = self.kept.classes.take().and(chosen).map(<[u8]>::to_vec);
    }

    fn interpretation(&self) -> Option<String> {
        self.kept.classes.as_ref().map(|classes| format!("classes {classes:?}"))
    }

    fn rounding(&self, column: &str) -> Rounding {
        let field = self.sets[0].fields.iter().find(|(name, _)| name == column);
        field.map_or(Rounding::NONE, |(_, field)| field.rounding())
    }

    fn reads_everything(&self, _: &Query) -> bool {
        true
    }
}

/// Decodes points whose columns are HDF5 datasets.
pub const TABLE_DECODING: Decoding = Decoding {
    kind: "hdf5",
    decode: |settings, detail, bytes| settings.get::<Decoder>()?.decode(detail, &bytes),
};
