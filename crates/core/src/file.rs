//! Ranged reads of one file, which is all the IO that format code can do.

use std::ops::Range;

use futures::{
    FutureExt, Stream, StreamExt,
    future::{self, LocalBoxFuture},
    stream,
};

use crate::{Entry, Limits, Result, Task, fail, ordered};

/// Ranges closer than this are read as one, since the gap costs less than another request.
const GAP_BYTES: u64 = 32 << 10;
const BLOCK_BYTES: u64 = 4 << 20;
const READS: Limits = Limits { tasks: 6, bytes: 32 << 20 };

/// A file, local or remote.
pub trait File {
    /// The file's name, without its folder.
    fn name(&self) -> &str;
    /// The file's path or URL, which may include credentials.
    fn location(&self) -> &str {
        self.name()
    }
    /// The file's length in bytes.
    fn size(&self) -> u64;
    /// Exactly the bytes of `range`.
    fn read(&self, range: Range<u64>) -> LocalBoxFuture<'_, Result<Vec<u8>>>;
    /// Reads a whole file, named relative to this file's folder, if it exists. A file longer than `limit` is an error.
    fn read_beside<'a>(&'a self, name: &'a str, limit: u64) -> LocalBoxFuture<'a, Result<Option<Vec<u8>>>>;
    /// Like [`read_beside`](Self::read_beside), for a file that this one lists. Denied access is then an error, rather
    /// than a sign that the file is absent.
    fn read_member<'a>(&'a self, name: &'a str, limit: u64) -> LocalBoxFuture<'a, Result<Option<Vec<u8>>>> {
        self.read_beside(name, limit)
    }
    /// What the host knows of the file, which decides what it may refer to.
    fn entry(&self) -> Option<&Entry> {
        None
    }
    /// Opens a file that this one names, if it exists. The caller must have checked that it may name that path.
    fn open_other<'a>(&'a self, _path: &'a str) -> LocalBoxFuture<'a, Result<Option<Box<dyn File + 'a>>>> {
        future::ready(Ok(None)).boxed_local()
    }
}

impl dyn File + '_ {
    /// Reads each of `ranges` in turn, fetching the next few ahead of time.
    pub fn read_ahead(
        &self,
        ranges: impl Iterator<Item = Range<u64>>,
    ) -> impl Stream<Item = Result<Vec<u8>>> + Unpin {
        let read = |range: Range<u64>| Task { bytes: length(&range), future: self.read(range) };
        ordered(stream::iter(ranges.map(read)), READS)
    }

    /// All of `range`, a few megabytes at a time.
    pub fn blocks(&self, range: Range<u64>) -> impl Stream<Item = Result<Vec<u8>>> + Unpin {
        let end = range.end;
        self.read_ahead(
            range.step_by(BLOCK_BYTES as usize).map(move |start| start..end.min(start + BLOCK_BYTES)),
        )
    }

    /// The bytes of `ranges`, end to end. Ranges that lie close together in the file are read as one.
    pub async fn gather(&self, ranges: &[Range<u64>]) -> Result<Vec<u8>> {
        ranges.iter().try_for_each(|range| check_within(range, self.size()))?;
        if ranges.windows(2).all(|pair| pair[0].end == pair[1].start) {
            let whole = ranges.first().zip(ranges.last()).map_or(0..0, |(first, last)| first.start..last.end);
            return self.read(whole).await;
        }
        let mut merged: Vec<_> = ranges.iter().filter(|range| !range.is_empty()).cloned().collect();
        crate::sort::by_key(&mut merged, |range| range.start);
        merged.dedup_by(|next, run| {
            let is_near = next.start <= run.end.saturating_add(GAP_BYTES);
            run.end = if is_near { run.end.max(next.end) } else { run.end };
            is_near
        });
        let (mut reads, mut blocks) = (self.read_ahead(merged.iter().cloned()), Vec::new());
        while let Some(block) = reads.next().await {
            blocks.push(block?);
        }
        let part = |range: &Range<u64>| {
            let run = merged.partition_point(|run| run.start <= range.start) - 1;
            &blocks[run][(range.start - merged[run].start) as usize..][..length(range) as usize]
        };
        Ok(ranges.iter().filter(|range| !range.is_empty()).map(part).collect::<Vec<_>>().concat())
    }
}

/// A file held in memory, with no neighbouring files.
impl File for Vec<u8> {
    fn name(&self) -> &str {
        ""
    }

    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read(&self, range: Range<u64>) -> LocalBoxFuture<'_, Result<Vec<u8>>> {
        let checked = check_within(&range, self.size());
        future::ready(checked.map(|()| self[range.start as usize..range.end as usize].to_vec())).boxed_local()
    }

    fn read_beside<'a>(&'a self, _: &'a str, _: u64) -> LocalBoxFuture<'a, Result<Option<Vec<u8>>>> {
        future::ready(Ok(None)).boxed_local()
    }
}

pub(crate) fn length(range: &Range<u64>) -> u64 {
    range.end.saturating_sub(range.start)
}

pub(crate) fn check_within(range: &Range<u64>, size: u64) -> Result<()> {
    if range.start > range.end || range.end > size {
        fail!(
            Damaged,
            "cut short: bytes {} to {} are needed, but the file has {size}",
            range.start,
            range.end
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use futures::executor::block_on;

    use super::*;

    #[test]
    fn gathered_ranges_come_in_the_order_asked() {
        let mut random = fastrand::Rng::with_seed(1);
        let bytes: Vec<u8> = (0..300_000).map(|_| random.u8(..)).collect();
        for count in 0..40 {
            let starts: Vec<_> = (0..count).map(|_| random.u64(..299_000)).collect();
            let ranges: Vec<_> = starts.iter().map(|&start| start..start + random.u64(..3) * 400).collect();
            let want = ranges.iter().flat_map(|range| &bytes[range.start as usize..range.end as usize]);
            let got = block_on((&bytes as &dyn File).gather(&ranges)).unwrap();
            assert!(got.iter().eq(want));
        }
    }
}
