//! GTX and NTv2, which store their nodes as plain 32-bit floats.

use swathe_core::{File, Result, fail};
use swathe_formats::raster::CellWindow;

use super::angular_page;
use crate::window::Page;

const GTX_HEADER_BYTES: u64 = 40;
const GTX_NODATA: f32 = -88.8888;
/// As in PROJ, a larger value in a GTX file is taken for nodata too.
const GTX_LIMIT: f32 = 1000.0;
/// Both of NTv2's headers have 11 records, each of a name and a value in 8 bytes.
const NTV2_HEADER_BYTES: u64 = 11 * 16;
const MAX_SUBGRIDS: u32 = 4096;

pub struct Nodes {
    /// The offset of the first node.
    start: u64,
    is_ntv2: bool,
    is_big_endian: bool,
}

fn bytes_at<const N: usize>(bytes: &[u8], at: usize, is_big_endian: bool) -> [u8; N] {
    std::array::from_fn(|byte| bytes[at + if is_big_endian { byte } else { N - 1 - byte }])
}

pub async fn gtx(file: &dyn File) -> Result<Vec<(Page, super::Nodes)>> {
    let header = file.read(0..GTX_HEADER_BYTES).await?;
    let [south, west, height, width] =
        [0, 8, 16, 24].map(|at| f64::from_be_bytes(bytes_at(&header, at, true)));
    let [rows, columns] = [32, 36].map(|at| u32::from_be_bytes(bytes_at(&header, at, true)));
    let nodes = u64::from(rows) * u64::from(columns);
    if nodes == 0 || nodes > (file.size() - GTX_HEADER_BYTES) / 4 || rows.max(columns) > i32::MAX as u32 {
        fail!(Damaged, "its header claims {columns} by {rows} nodes, and it has {} bytes", file.size());
    }
    if !(south.abs() <= 90.5 && west.abs() <= 360.5) {
        fail!(Damaged, "its header puts it at longitude {west:e}, latitude {south:e}");
    }
    let nodes = Nodes { start: GTX_HEADER_BYTES, is_ntv2: false, is_big_endian: true };
    Ok(vec![(angular_page([west, south], [width, height], [columns, rows]), super::Nodes::Raw(nodes))])
}

pub async fn ntv2(file: &dyn File) -> Result<Vec<(Page, super::Nodes)>> {
    let header = file.read(0..NTV2_HEADER_BYTES).await?;
    let is_big_endian = header[8] == 0;
    let integer =
        |header: &[u8], record: usize| u32::from_be_bytes(bytes_at(header, 16 * record + 8, is_big_endian));
    let count = integer(&header, 2);
    if !(1..=MAX_SUBGRIDS).contains(&count) {
        fail!(Damaged, "it claims {count} subgrids, and must have from 1 to {MAX_SUBGRIDS}");
    }
    if !header[56..].starts_with(b"SECONDS") {
        fail!(Unsupported, "its offsets are not in seconds of arc");
    }
    let (mut pages, mut offset) = (Vec::new(), NTV2_HEADER_BYTES);
    for number in 1..=count {
        let header = file.read(offset..offset + NTV2_HEADER_BYTES).await?;
        // Longitudes are positive to the west, and rows run from the east.
        let [south, north, east, west, height, width] = [4, 5, 6, 7, 8, 9]
            .map(|record| f64::from_be_bytes(bytes_at(&header, 16 * record + 8, is_big_endian)) / 3600.0);
        let size = [(west - east) / width, (north - south) / height].map(|cells| (cells + 1.5) as u32);
        let (start, nodes) = (offset + NTV2_HEADER_BYTES, u64::from(integer(&header, 10)));
        offset = start + 16 * nodes;
        let is_whole = nodes > 0 && nodes == u64::from(size[0]) * u64::from(size[1]) && offset <= file.size();
        if !header.starts_with(b"SUB_NAME") || !is_whole {
            fail!(Damaged, "subgrid {number} is cut short, or its extent does not match its count of nodes");
        }
        let nodes = super::Nodes::Raw(Nodes { start, is_ntv2: true, is_big_endian });
        pages.push((angular_page([-east, south], [-width, height], size), nodes));
    }
    Ok(pages)
}

impl Nodes {
    /// The bands of `window`, in a page of so many `columns`.
    pub async fn read(&self, file: &dyn File, window: CellWindow, columns: u32) -> Result<Vec<Vec<f32>>> {
        let stride = if self.is_ntv2 { 16 } else { 4 };
        let row = |row: u32| {
            let start =
                self.start + stride * (u64::from(row) * u64::from(columns) + u64::from(window.first[0]));
            start..start + stride * u64::from(window.size[0])
        };
        let bytes = file.gather(&window.range(1).map(row).collect::<Vec<_>>()).await?;
        let band = |at: usize, convert: fn(f32) -> f32| {
            let value = |node: &[u8]| convert(f32::from_be_bytes(bytes_at(node, at, self.is_big_endian)));
            let finite = |value: f32| if value.is_finite() { value } else { f32::NAN };
            bytes.chunks_exact(stride as usize).map(value).map(finite).collect()
        };
        Ok(match self.is_ntv2 {
            true => vec![band(4, |west| -west / 3600.0), band(0, |north| north / 3600.0)],
            false => vec![band(0, |z| if z == GTX_NODATA || z.abs() > GTX_LIMIT { f32::NAN } else { z })],
        })
    }
}
