//! Rasters of one band that store whole rows one after another: ASCII grids and SRTM's `.hgt`.

mod ascii_header;
mod ascii_rows;
mod hgt;

use std::ops::Range;

use futures::{
    StreamExt,
    lock::Mutex,
    stream::{self, LocalBoxStream},
};
use serde::{Deserialize, Serialize};
use swathe_core::{File, NumberType, Result};

pub use self::ascii_header::SIGNATURES as ASCII_SIGNATURES;
use crate::{
    Bytes, Detail, Piece, Reader,
    raster::{self, Band, CellWindow, Layout, Raster, RasterArgs, Stored, Windows},
    raster_points::{self, RasterFile},
};

struct RowGrid {
    layout: Layout,
    encoding: Encoding,
    /// Where each row of a text starts, and then where the last ends. Finding them reads the file, so it waits until
    /// cells are wanted.
    row_starts: Mutex<Vec<u64>>,
}

#[derive(Clone, Serialize, Deserialize)]
enum Encoding {
    BigEndianI16,
    /// Numbers from the byte `start` on. `null` is a word that stands for an empty cell.
    Text {
        start: u64,
        null: String,
    },
}

/// Picks a window's cells out of the whole rows that hold them.
#[derive(Serialize, Deserialize)]
pub struct Unpacker {
    encoding: Encoding,
    width: u32,
    /// How many times the one band was asked for.
    copies: usize,
}

/// Opens an ESRI or GRASS ASCII grid.
pub async fn open_ascii(file: &dyn File, args: RasterArgs) -> Result<Box<dyn Reader>> {
    let header = ascii_header::read(file).await?;
    let layout = layout_of(header.size, NumberType::F64, header.band, header.geotransform);
    let about = RasterFile { format: header.format.to_owned(), ..RasterFile::default() };
    reader(layout, Encoding::Text { start: header.length, null: header.null }, about, &args)
}

/// Opens a tile in SRTM's format, whose place is in its name.
pub fn open_hgt(file: &dyn File, args: &RasterArgs) -> Result<Box<dyn Reader>> {
    let (size, geotransform) = hgt::lattice(file.name(), file.size())?;
    let band = Band { nodata: Some(i16::MIN.into()), unit: Some("m".into()), ..Band::default() };
    let declared = swathe_crs::Crs::wgs84().into();
    let about = RasterFile { format: "SRTM HGT".into(), declared, ..RasterFile::default() };
    reader(layout_of(size, NumberType::I16, band, geotransform), Encoding::BigEndianI16, about, args)
}

fn layout_of(size: [u32; 2], number: NumberType, band: Band, geotransform: [f64; 6]) -> Layout {
    let (bands, geotransform) = (vec![band], Some(geotransform));
    Layout { size, number, bands, geotransform, block: [size[0], 1], block_origin: [0; 2] }
}

fn reader(
    layout: Layout,
    encoding: Encoding,
    about: RasterFile,
    args: &RasterArgs,
) -> Result<Box<dyn Reader>> {
    raster_points::reader(Box::new(RowGrid { layout, encoding, row_starts: Mutex::default() }), about, args)
}

impl RowGrid {
    async fn bytes_of(&self, file: &dyn File, rows: Range<u32>) -> Result<Range<u64>> {
        let Encoding::Text { start, .. } = self.encoding else {
            let row_bytes = 2 * u64::from(self.layout.size[0]);
            return Ok(u64::from(rows.start) * row_bytes..u64::from(rows.end) * row_bytes);
        };
        let mut starts = self.row_starts.lock().await;
        if starts.is_empty() {
            *starts = ascii_rows::find(file, start, self.layout.size).await?;
        }
        Ok(starts[rows.start as usize]..starts[rows.end as usize])
    }
}

impl Raster for RowGrid {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn bands_mut(&mut self) -> &mut [Band] {
        &mut self.layout.bands
    }

    fn unpacker(&self, bands: &[usize]) -> Result<raster::Unpacker> {
        let unpacker =
            Unpacker { encoding: self.encoding.clone(), width: self.layout.size[0], copies: bands.len() };
        Detail::new(&unpacker).map(raster::Unpacker::RowGrid)
    }

    fn locate<'a>(
        &'a self,
        file: &'a dyn File,
        windows: Windows<'a>,
        _: &[usize],
    ) -> LocalBoxStream<'a, Result<Piece>> {
        // After one failure to find the rows, looking again for each window would read the file each time.
        let pieces = stream::try_unfold(windows, move |mut windows| async move {
            let Some(window) = windows.next() else { return Ok(None) };
            let range = self.bytes_of(file, window.range(1)).await?;
            let memory = range.end - range.start + 9 * window.cells();
            let piece =
                Piece { bytes: Bytes::Ranges(vec![range]), memory, span: None, detail: Detail::default() };
            Ok(Some((piece, windows)))
        });
        pieces.boxed_local()
    }
}

impl Unpacker {
    pub(crate) fn unpack(&self, window: CellWindow, bytes: &[u8]) -> Result<Stored> {
        let values = match &self.encoding {
            Encoding::BigEndianI16 => hgt::cells(bytes, self.width, window).into(),
            Encoding::Text { null, .. } => ascii_rows::cells(bytes, self.width, window, null)?.into(),
        };
        Ok(Stored { bands: vec![values; self.copies], mask: None, band_masks: Vec::new() })
    }
}
