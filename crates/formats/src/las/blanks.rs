//! Detects zeros where points should be, which an unfinished download leaves in a preallocated file.

use std::ops::Range;

use swathe_core::{File, Result};

/// A run of fewer all-zero records than this may be real data.
const BLANK_RECORDS: usize = 16;
/// A compressed stream may end in up to three zeros, so it takes this many to count as blank.
const BLANK_BYTES: u64 = 16;
const PROBE_BYTES: u64 = 1024;

fn is_blank(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte == 0)
}

/// The long runs of all-zero records, each widened by one record on either side, which may be partly zeroed.
pub fn blank_runs(records: &[u8], length: usize) -> Vec<Range<usize>> {
    let count = records.len() / length;
    let is_zero = |record: &usize| is_blank(&records[record * length..][..length]);
    let (mut runs, mut done) = (Vec::new(), 0);
    for probe in (0..count).step_by(BLANK_RECORDS).filter(is_zero) {
        if probe >= done {
            let first = (0..probe).rev().take_while(is_zero).last().unwrap_or(probe);
            done = (probe..count).find(|record| !is_zero(record)).unwrap_or(count);
            if done - first >= BLANK_RECORDS {
                runs.push(first.saturating_sub(1)..count.min(done + 1));
            }
        }
    }
    runs
}

/// The offset at which compressed `data` turns to zeros, if the zeros also cover the place of its chunk table.
pub async fn blank_tail(file: &dyn File, data: &Range<u64>) -> Result<Option<u64>> {
    let (mut low, mut high) = (data.start, data.end.saturating_sub(BLANK_BYTES));
    if high < low || !is_blank(&file.read(high..file.size().min(data.end + BLANK_BYTES)).await?) {
        return Ok(None);
    }
    while low < high {
        let middle = low + (high - low) / 2;
        let probe = file.read(middle..high.min(middle + PROBE_BYTES)).await?;
        match probe.iter().rposition(|&byte| byte != 0) {
            Some(last) => low = middle + last as u64 + 1,
            None => high = middle,
        }
    }
    Ok(Some(high))
}
