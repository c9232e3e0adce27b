//! The values of an ASCII grid. Only their count says where a row ends, since writers wrap lines anywhere.

use futures::TryStreamExt;
use swathe_core::{ErrorCode, File, Grouped, Result, fail};

use crate::raster::CellWindow;

/// A row may take this many bytes for each of its cells.
const MAX_CELL_BYTES: u64 = 256;
const QUOTED_BYTES: usize = 40;

/// Control characters count as gaps, since DOS ends a text with one.
fn is_gap(byte: u8) -> bool {
    byte <= b' '
}

/// Where each row starts, and then where the last ends. Fails unless the file has exactly one value for each cell.
pub async fn find(file: &dyn File, start: u64, [columns, rows]: [u32; 2]) -> Result<Vec<u64>> {
    let (columns, cells) = (u64::from(columns), u64::from(columns) * u64::from(rows));
    let (mut starts, mut blocks) = (Vec::new(), file.blocks(start..file.size()));
    let (mut count, mut at, mut was_gap) = (0_u64, start, true);
    while let Some(block) = blocks.try_next().await? {
        for run in block.chunks(64) {
            // A bit for each byte that begins a value.
            let filled =
                run.iter().zip(0..).fold(0_u64, |bits, (&byte, bit)| bits | u64::from(!is_gap(byte)) << bit);
            let begins = filled & !(filled << 1 | u64::from(!was_gap));
            let after = count + u64::from(begins.count_ones());
            while starts.len() as u64 * columns < after.min(cells) {
                let earlier = starts.len() as u64 * columns - count;
                let rest = (0..earlier).fold(begins, |bits, _| bits & (bits - 1));
                starts.push(at + u64::from(rest.trailing_zeros()));
            }
            (count, at, was_gap) = (after, at + run.len() as u64, is_gap(run[run.len() - 1]));
        }
    }
    if count != cells {
        fail!(
            Damaged,
            "its header gives {columns} columns and {rows} rows, but {} values follow, parted by spaces, and not {}; \
             export it again",
            Grouped(count),
            Grouped(cells)
        );
    }
    starts.push(file.size());
    if starts.windows(2).any(|row| row[1] - row[0] > MAX_CELL_BYTES * (columns + 16)) {
        fail!(TooLarge, "a row takes over {MAX_CELL_BYTES} bytes for each cell");
    }
    Ok(starts)
}

/// The cells of `window`, from the whole rows that hold it. Empty ones are NaN.
pub fn cells(rows: &[u8], width: u32, window: CellWindow, null: &str) -> Result<Vec<f64>> {
    let mut words = rows.split(|&byte| is_gap(byte)).filter(|word| !word.is_empty());
    let (mut values, columns) = (Vec::with_capacity(window.cells() as usize), window.range(0));
    for row in window.range(1) {
        for (column, word) in (0..width).zip(&mut words).filter(|(column, _)| columns.contains(column)) {
            let is_null = || word == null.as_bytes() || word.eq_ignore_ascii_case(b"null");
            values.push(number(word).or_else(|| is_null().then_some(f64::NAN)).ok_or_else(|| {
                let word = String::from_utf8_lossy(&word[..word.len().min(QUOTED_BYTES)]);
                ErrorCode::Damaged.error(format!(
                    "`{word}` in row {}, column {} is not a number",
                    row + 1,
                    column + 1
                ))
            })?);
        }
    }
    if values.len() as u64 != window.cells() {
        fail!(Io, "the file changed while it was being read");
    }
    Ok(values)
}

/// ArcGIS writes a decimal comma where the locale has one.
pub fn number(word: &[u8]) -> Option<f64> {
    let with_point = || word.iter().map(|&byte| if byte == b',' { b'.' } else { byte }).collect::<Vec<_>>();
    fast_float2::parse(word).or_else(|_| fast_float2::parse(with_point())).ok()
}

#[cfg(test)]
mod tests {
    use futures::executor::block_on;

    use super::*;

    #[test]
    fn rows_are_found_however_the_lines_wrap() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let size @ [columns, rows] = [random.u32(1..50), random.u32(1..9)];
            let word = |cell| format!("{cell}{}", [" ", "\r\n", "\t", ",0   "][random.usize(..4)]);
            let text = (0..columns * rows).map(word).collect::<String>().into_bytes();
            let starts = block_on(find(&text, 0, size)).unwrap();
            let window = CellWindow::new(random.u32(..columns)..columns, random.u32(..rows)..rows);
            let got =
                cells(&text[starts[window.first[1] as usize] as usize..], columns, window, "*").unwrap();
            let want =
                window.range(1).flat_map(|row| window.range(0).map(move |column| row * columns + column));
            assert_eq!(got, want.map(f64::from).collect::<Vec<_>>());
            for wrong in [[columns + 1, rows], [columns, rows - 1]] {
                assert!(block_on(find(&text, 0, wrong)).is_err());
            }
        }
    }
}
