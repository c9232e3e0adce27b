//! Decodes a list of chunks into columns, two chunks at a time.

use std::cell::RefCell;

use swathe_core::{Result, fail};

use crate::columns::Columns;
use crate::compression::{ChunkBytes, Compression, MAX_CHUNK_POINTS};
use crate::fields::Fields;
use crate::lane::{Lane, decode_blocks};
use crate::layered::LayeredDecoder;
use crate::pointwise::PointwiseDecoder;
use crate::record::block_points;

/// A limit on the memory reserved for a chunk's stated point count, since that count may be damaged.
const MOST_RESERVED_BYTES: usize = 8 << 20;

/// A lane and its progress.
#[derive(Default)]
struct Runner<L> {
    lane: L,
    points_left: usize,
    block: Vec<u8>,
}

/// Two lanes. The leader has the earlier chunk and writes to the output. The follower's points
/// are kept in `waiting` until the leader's chunk ends.
#[derive(Default)]
struct Pair<L> {
    leader: Box<Runner<L>>,
    follower: Box<Runner<L>>,
    waiting: Columns,
}

thread_local! {
    // Models take megabytes, so they are allocated once for each thread.
    static POINTWISE: RefCell<Pair<PointwiseDecoder>> = RefCell::default();
    static LAYERED: RefCell<Pair<LayeredDecoder>> = RefCell::default();
}

impl Compression {
    /// Appends the `fields` of consecutive chunks. Two or more in one call decode faster than one at a time.
    ///
    /// After an error `out` holds an unspecified part of the points.
    pub fn decode(&self, chunks: &[ChunkBytes<'_>], fields: Fields, out: &mut Columns) -> Result<()> {
        Request { compression: self, fields, keeps_records: false }.decode(chunks, out)
    }

    /// Like [`decode`](Self::decode), but also appends the whole records. So it reads every layer, and finds damage in any.
    pub fn decode_records(&self, chunks: &[ChunkBytes<'_>], fields: Fields, out: &mut Columns) -> Result<()> {
        Request { compression: self, fields, keeps_records: true }.decode(chunks, out)
    }
}

/// What one call of [`Compression::decode`] asks for.
struct Request<'a> {
    compression: &'a Compression,
    fields: Fields,
    keeps_records: bool,
}

impl Request<'_> {
    fn decode(&self, chunks: &[ChunkBytes<'_>], out: &mut Columns) -> Result<()> {
        if let Some(chunk) = chunks.iter().find(|chunk| chunk.points > MAX_CHUNK_POINTS) {
            fail!(TooLarge, "a chunk of {} points is above the limit of {MAX_CHUNK_POINTS}", chunk.points);
        }
        if self.compression.is_layered() {
            LAYERED.with_borrow_mut(|pair| self.run(pair, chunks, out))
        } else {
            POINTWISE.with_borrow_mut(|pair| self.run(pair, chunks, out))
        }
    }

    fn run<L: Lane>(&self, pair: &mut Pair<L>, chunks: &[ChunkBytes<'_>], out: &mut Columns) -> Result<()> {
        let Pair { leader, follower, waiting } = pair;
        (leader.points_left, follower.points_left) = (0, 0);
        waiting.clear();
        // A damaged chunk may claim far more points than it has, and a real point seldom takes under a byte.
        let likely_points = |chunk: &ChunkBytes| chunk.bytes.len().min(chunk.points as usize);
        let mut unstarted: usize = chunks.iter().map(likely_points).sum();
        let mut chunks = chunks.iter().filter(|chunk| chunk.points > 0);
        loop {
            if leader.points_left == 0 {
                out.append(waiting);
                std::mem::swap(leader, follower);
            }
            let idle = match (leader.points_left, follower.points_left) {
                (0, _) => Some((&mut *leader, &mut *out)),
                (_, 0) => Some((&mut *follower, &mut *waiting)),
                _ => None,
            };
            if let Some((runner, out)) = idle
                && let Some(chunk) = chunks.next()
            {
                self.start(runner, *chunk, out)?;
                let most = MOST_RESERVED_BYTES / self.compression.format().record_length();
                out.reserve(unstarted.min(most));
                unstarted -= likely_points(chunk);
            } else if follower.points_left > 0 {
                self.advance([leader, follower], [out, waiting])?;
            } else if leader.points_left > 0 {
                self.advance([leader], [out])?;
            } else {
                return Ok(());
            }
        }
    }

    fn start<L: Lane>(&self, runner: &mut Runner<L>, chunk: ChunkBytes<'_>, out: &mut Columns) -> Result<()> {
        let decoded = if self.keeps_records { Fields::all() } else { self.fields };
        let first =
            runner.lane.start(self.compression, chunk, decoded & self.compression.format().fields())?;
        self.append(first, out);
        runner.points_left = chunk.points as usize - 1;
        runner.block = first.repeat(block_points(first.len()).min(runner.points_left));
        runner.lane.check(runner.points_left == 0)
    }

    fn advance<L: Lane, const N: usize>(
        &self,
        mut runners: [&mut Runner<L>; N],
        outs: [&mut Columns; N],
    ) -> Result<()> {
        let format = self.compression.format();
        let most = block_points(format.record_length());
        let points = runners.iter().fold(most, |points, runner| points.min(runner.points_left));
        let bytes = points * format.record_length();
        decode_blocks(runners.each_mut().map(|runner| (&mut runner.lane, &mut runner.block[..bytes])));
        for (runner, out) in runners.into_iter().zip(outs) {
            runner.points_left -= points;
            runner.lane.check(runner.points_left == 0)?;
            self.append(&runner.block[..bytes], out);
        }
        Ok(())
    }

    fn append(&self, records: &[u8], out: &mut Columns) {
        self.compression.format().unpack(records, self.fields, out);
        if self.keeps_records {
            out.records.extend_from_slice(records);
        }
    }
}
