//! Erdas Imagine's `.img` rasters, whose cells may be in an `.ige` beside them.

mod block;
mod georeference;
mod tree;

use std::{ops::Range, rc::Rc};

use futures::{
    StreamExt, TryStreamExt,
    stream::{self, LocalBoxStream},
};
use swathe_core::{ErrorCode, File, Result, fail, paths};

pub use self::block::Unpacker;
use self::{
    block::{Block, cell_type},
    tree::{Fields, Node, Tree, named},
};
use crate::{
    Bytes, Detail, Piece, Reader,
    auxiliary::Auxiliary,
    raster::{self, Band, CellWindow, Layout, Raster, RasterArgs, Windows},
    raster_points::{self, RasterFile},
};

/// What the file starts with.
pub const SIGNATURE: &[u8] = b"EHFA_HEADER_TAG";
const SPILL_SIGNATURE: &[u8] = b"ERDAS_IMG_EXTERNAL_RASTER";
const MAX_BLOCK_CELLS: u64 = 1 << 22;
const MAX_SIDE: u32 = 1 << 30;
/// The bytes before a band's list of blocks, and those of each entry in it.
const LIST_BYTES: [u64; 2] = [22, 14];
/// The bytes before the bits that say which blocks of an `.ige` were written.
const FLAGS_HEADER_BYTES: u64 = 20;
/// The windows whose blocks are looked up at once.
const WINDOWS_AHEAD: usize = 3;

struct Hfa {
    layout: Layout,
    unpacker: Unpacker,
    storage: Vec<Storage>,
    /// The name and the path of the `.ige`, if the cells are there.
    spill: Option<(String, String)>,
}

/// Where a band's blocks are.
enum Storage {
    /// In the file, which lists them from this byte on.
    Listed(u64),
    /// In the `.ige`, where `count` bands take turns block by block, and this one has the turn `index`.
    Spilled { flags: u64, cells: u64, count: u64, index: u64 },
}

/// Reads the tree of nodes.
pub async fn open(file: &dyn File, args: RasterArgs) -> Result<Box<dyn Reader>> {
    if file.read(0..file.size().min(SIGNATURE.len() as u64)).await? != SIGNATURE {
        fail!(
            Unsupported,
            "it is not an Erdas Imagine raster, the only kind of .img that is read; run `gdal_translate IN out.tif`"
        );
    }
    let (mut tree, nodes) = Tree::open(file).await?;
    let (mut first, mut bands, mut storage) = (None, Vec::new(), Vec::new());
    for layer in nodes.iter().filter(|node| node.kind == "Eimg_Layer") {
        let (shape, children) = (shape(Fields(&tree.data(layer).await?))?, tree.children(layer).await?);
        let nodata = match named(&children, "Eimg_NonInitializedValue") {
            Some(node) => Fields(&tree.data(node).await?).matrix()?.first().copied(),
            None => None,
        };
        let name = Some(layer.name.clone()).filter(|name| !name.starts_with("Layer_"));
        bands.push(Band { name, nodata, ..Band::default() });
        storage.push(Storage::read(&mut tree, &children, shape).await?);
        if first.get_or_insert((shape, children)).0 != shape {
            fail!(
                Unsupported,
                "its bands differ in size, type or blocks; run `gdal_translate -b N IN out.tif`"
            );
        }
    }
    let Some(((size, unpacker), children)) = first else { fail!(NoData, "it has no band") };
    let (mut geotransform, mut declared) = georeference::read(&mut tree, &children).await?;
    Auxiliary::read(file).await?.amend(&mut declared, &mut geotransform, &mut bands, &|text| {
        text.parse().map(Some).map_err(|_| ErrorCode::Damaged.error(format!("`{text:.40}` is not a number")))
    })?;
    let spilled = storage.iter().filter(|own| matches!(own, Storage::Spilled { .. })).count();
    if spilled > 0 && spilled < storage.len() {
        fail!(Unsupported, "only some of its bands are in an .ige; run `gdal_translate IN out.tif`");
    }
    // The name that the file gives its `.ige` is not followed, since it could be that of any file.
    let name =
        format!("{}.{}", paths::stem(file.name()), if file.name().ends_with("IMG") { "IGE" } else { "ige" });
    let path = file.entry().map(|entry| entry.beside(&name)).unwrap_or_default();
    let layout = Layout {
        size,
        number: unpacker.number,
        bands,
        geotransform,
        block: unpacker.block,
        block_origin: [0; 2],
    };
    let raster = Hfa { layout, unpacker, storage, spill: (spilled > 0).then_some((name, path)) };
    let companion = raster.open_spill(file).await?.zip(raster.spill.as_ref()).map(|(spill, (name, _))| {
        (name.clone(), format!("{} bytes, {:?}", spill.size(), spill.entry().map(|entry| &entry.stamp)))
    });
    let warnings = std::mem::take(&mut declared.warnings);
    let about =
        RasterFile { format: "Erdas Imagine".into(), declared, warnings, companion, ..RasterFile::default() };
    raster_points::reader(Box::new(raster), about, &args)
}

/// A band's size, and how its cells are stored.
fn shape(mut fields: Fields) -> Result<([u32; 2], Unpacker)> {
    let (size, _, (number, bits)) =
        ([fields.u32()?, fields.u32()?], fields.u16()?, cell_type(fields.u16()?)?);
    let block @ [width, height] = [fields.u32()?, fields.u32()?];
    if size.iter().chain(&block).any(|side| !(1..=MAX_SIDE).contains(side)) {
        fail!(Damaged, "it claims {} by {} cells, in blocks of {width} by {height}", size[0], size[1]);
    }
    if u64::from(width) * u64::from(height) > MAX_BLOCK_CELLS {
        fail!(TooLarge, "its blocks have {width} by {height} cells, and the limit is 2048 by 2048");
    }
    Ok((size, Unpacker { number, bits, block }))
}

impl Storage {
    async fn read(
        tree: &mut Tree<'_>,
        nodes: &[Node],
        (size, unpacker): ([u32; 2], Unpacker),
    ) -> Result<Self> {
        if let Some(node) = named(nodes, "RasterDMS") {
            let blocks = unpacker.blocks_of(CellWindow { first: [0; 2], size }).cells();
            if node.data.end - node.data.start < LIST_BYTES[0] + blocks * LIST_BYTES[1] {
                fail!(Damaged, "a band lists fewer than its {blocks} blocks");
            }
            // Reading the node shows that the file holds it.
            tree.data(node).await?;
            return Ok(Self::Listed(node.data.start + LIST_BYTES[0]));
        }
        let Some(node) = named(nodes, "ExternalRasterDMS") else {
            fail!(Unsupported, "a band's cells are in another raster; run `gdal_translate IN out.tif`")
        };
        let data = tree.data(node).await?;
        let mut fields = Fields(&data);
        fields.text()?;
        let (flags, cells) = (u64::from_le_bytes(fields.array()?), u64::from_le_bytes(fields.array()?));
        Ok(Self::Spilled { flags, cells, count: fields.u32()?.into(), index: fields.u32()?.into() })
    }
}

impl Hfa {
    fn blocks(&self) -> CellWindow {
        self.unpacker.blocks_of(self.layout.whole())
    }

    /// Opens the `.ige` if there should be one, and checks that it holds every block.
    async fn open_spill<'a>(&'a self, file: &'a dyn File) -> Result<Option<Box<dyn File + 'a>>> {
        let Some((name, path)) = &self.spill else { return Ok(None) };
        let Some(spill) = file.open_other(path).await? else {
            fail!(NotFound, "its cells are in {name}, which is not beside it")
        };
        let holds = |storage: &Storage| match *storage {
            Storage::Listed(_) => true,
            Storage::Spilled { flags, cells, count, index } => {
                let bytes =
                    self.blocks().cells().saturating_mul(count * u64::from(self.unpacker.plain_bytes()));
                index < count && flags < spill.size() && cells.saturating_add(bytes) <= spill.size()
            }
        };
        let head = spill.read(0..spill.size().min(SPILL_SIGNATURE.len() as u64)).await?;
        if head != SPILL_SIGNATURE || !self.storage.iter().all(holds) {
            fail!(Damaged, "{name} is cut short, or belongs to another raster");
        }
        Ok(Some(spill))
    }

    /// Each block of `wanted` in one band, row by row, with its bytes.
    async fn find(
        &self,
        file: &dyn File,
        band: usize,
        wanted: CellWindow,
    ) -> Result<Vec<(Block, Range<u64>)>> {
        let (across, plain) = (u64::from(self.blocks().size[0]), self.unpacker.plain_bytes());
        let (columns, rows) = (wanted.range(0), wanted.range(1).map(u64::from));
        let [first, end] = [columns.start, columns.end].map(u64::from);
        match self.storage[band] {
            Storage::Listed(start) => {
                let at = |block: u64| start + block * LIST_BYTES[1];
                let ranges: Vec<_> =
                    rows.map(|row| at(row * across + first)..at(row * across + end)).collect();
                let entries = file.gather(&ranges).await?;
                entries.chunks(LIST_BYTES[1] as usize).map(|entry| listed(Fields(entry), plain)).collect()
            }
            Storage::Spilled { flags, cells, count, index } => {
                let at = |row: u64| flags + FLAGS_HEADER_BYTES + row * across.div_ceil(8);
                let ranges: Vec<_> =
                    rows.clone().map(|row| at(row) + first / 8..at(row) + end.div_ceil(8)).collect();
                let (bits, mut found) = (file.gather(&ranges).await?, Vec::new());
                for (row, bits) in rows.zip(bits.chunks((end.div_ceil(8) - first / 8) as usize)) {
                    found.extend((first..end).map(|column| {
                        let start = cells + ((row * across + column) * count + index) * u64::from(plain);
                        match bits[(column / 8 - first / 8) as usize] >> (column % 8) & 1 {
                            0 => (Block::Missing, 0..0),
                            _ => (Block::Plain(plain), start..start + u64::from(plain)),
                        }
                    }));
                }
                Ok(found)
            }
        }
    }

    async fn piece(&self, file: &dyn File, window: CellWindow, bands: &[usize]) -> Result<Piece> {
        let (mut blocks, mut ranges) = (Vec::<Vec<_>>::new(), Vec::new());
        for &band in bands {
            let (own, places): (_, Vec<_>) =
                self.find(file, band, self.unpacker.blocks_of(window)).await?.into_iter().unzip();
            blocks.push(own);
            ranges.extend(places.into_iter().filter(|range| !range.is_empty()));
        }
        let stored: u64 = ranges.iter().map(|range| range.end - range.start).sum();
        let memory = stored + 4 * self.unpacker.cells() as u64 + 10 * window.cells() * bands.len() as u64;
        let bytes = if self.spill.is_some() {
            Bytes::Ready(file.gather(&ranges).await?)
        } else {
            Bytes::Ranges(ranges)
        };
        Ok(Piece { bytes, memory, span: None, detail: Detail::new(&blocks)? })
    }
}

/// One entry in a band's list of blocks. `plain` is the length of a block that is not compressed.
fn listed(mut entry: Fields, plain: u32) -> Result<(Block, Range<u64>)> {
    let (_, start, length) = (entry.u16()?, u64::from(entry.u32()?), entry.u32()?);
    match (entry.u16()?, entry.u16()?) {
        (0, _) => Ok((Block::Missing, 0..0)),
        (_, 0) if length >= plain => Ok((Block::Plain(plain), start..start + u64::from(plain))),
        // At worst each cell is a run of its own, and a cell of one bit then takes two bytes.
        (_, 1) if length <= 16 * plain + 64 => Ok((Block::Packed(length), start..start + u64::from(length))),
        _ => fail!(Damaged, "its list of blocks is damaged"),
    }
}

impl Raster for Hfa {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn bands_mut(&mut self) -> &mut [Band] {
        &mut self.layout.bands
    }

    fn unpacker(&self, _: &[usize]) -> Result<raster::Unpacker> {
        Detail::new(&self.unpacker).map(raster::Unpacker::Hfa)
    }

    fn locate<'a>(
        &'a self,
        file: &'a dyn File,
        windows: Windows<'a>,
        bands: &[usize],
    ) -> LocalBoxStream<'a, Result<Piece>> {
        let bands = bands.to_vec();
        let pieces = async move {
            let shared = Rc::new((self.open_spill(file).await?, bands));
            let piece = move |window| {
                let shared = shared.clone();
                async move { self.piece(shared.0.as_deref().unwrap_or(file), window, &shared.1).await }
            };
            Result::Ok(stream::iter(windows).map(piece).buffered(WINDOWS_AHEAD))
        };
        stream::once(pieces).try_flatten().boxed_local()
    }
}
