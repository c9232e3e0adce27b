//! Decodes two chunks at once on one thread.
//!
//! Each symbol waits some 25 cycles for the one before it, so one chunk leaves the processor
//! mostly idle. Two chunks that take turns, symbol by symbol, fill each other's gaps.

use std::cell::RefCell;

use fearless_simd::{Level, Simd};
use swathe_core::{Result, fail};

use crate::layered::Layered;
use crate::pointwise::Pointwise;
use crate::{ChunkBytes, Columns, Compression, Fields, MAX_CHUNK_POINTS};

/// Records are decoded in blocks of about this size, which stay in the first-level cache until
/// they are unpacked. Short calls also let a WebAssembly engine move on to optimised code.
const BLOCK_BYTES: usize = 4096;
const MOST_RESERVED_BYTES: usize = 8 << 20;

/// A decoder of one chunk at a time.
pub(crate) trait Lane: Default {
    /// Begins a chunk, and returns its first record, which is not compressed.
    fn start<'a>(
        &mut self,
        compression: &Compression,
        chunk: ChunkBytes<'a>,
        fields: Fields,
    ) -> Result<&'a [u8]>;

    /// Fills each lane's block with its next records. The blocks are equally long.
    /// Bytes of fields that were not asked for are arbitrary.
    fn decode<S: Simd, const N: usize>(simd: S, lanes: [(&mut Self, &mut [u8]); N]);

    /// Checks that no stream has run out and, at the chunk's end, that none has bytes left.
    fn check(&self, at_end: bool) -> Result<()>;
}

/// Runs each statement for every one of `$lanes` before the next statement.
macro_rules! take_turns {
    ($lane:pat in $lanes:ident: $($step:expr;)+) => {$(
        #[allow(unused_variables, reason = "not every step needs all of a lane")]
        if let Some($lane) = $lanes.get_mut(0) {
            $step;
        }
        #[allow(unused_variables, reason = "as above")]
        if let Some($lane) = $lanes.get_mut(1) {
            $step;
        }
    )+};
}
pub(crate) use take_turns;

/// Runs [`Lane::decode`] with the best instructions that the processor has.
#[inline(never)]
pub(crate) fn decode_blocks<L: Lane, const N: usize>(lanes: [(&mut L, &mut [u8]); N]) {
    // Wider vectors gain nothing here, so x86 needs only two copies of the code.
    #[cfg(target_arch = "x86_64")]
    match (Level::new().as_avx2(), Level::baseline().as_sse2()) {
        (Some(simd), _) => L::decode(simd, lanes),
        (None, Some(simd)) => L::decode(simd, lanes),
        (None, None) => unreachable!("SSE2 is part of x86-64"),
    }
    #[cfg(not(target_arch = "x86_64"))]
    fearless_simd::dispatch!(Level::new(), simd => L::decode(simd, lanes));
}

/// The records in a block.
pub(crate) fn block_points(record_length: usize) -> usize {
    BLOCK_BYTES.div_ceil(record_length)
}

/// A lane and its progress.
#[derive(Default)]
struct Runner<L> {
    lane: L,
    points_left: usize,
    block: Vec<u8>,
}

/// Two lanes. The leader has the earlier chunk and writes to the output. The follower's points wait their turn.
#[derive(Default)]
struct Pair<L> {
    leader: Box<Runner<L>>,
    follower: Box<Runner<L>>,
    waiting: Columns,
}

thread_local! {
    // Models take megabytes, so they are allocated once for each thread.
    static POINTWISE: RefCell<Pair<Pointwise>> = RefCell::default();
    static LAYERED: RefCell<Pair<Layered>> = RefCell::default();
}

impl Compression {
    /// Appends the `fields` of consecutive chunks. Two or more in one call decode faster than one at a time.
    ///
    /// After an error `out` holds an unspecified part of the points.
    pub fn decode(&self, chunks: &[ChunkBytes<'_>], fields: Fields, out: &mut Columns) -> Result<()> {
        if let Some(chunk) = chunks.iter().find(|chunk| chunk.points > MAX_CHUNK_POINTS) {
            fail!(TooLarge, "a chunk of {} points is above the limit of {MAX_CHUNK_POINTS}", chunk.points);
        }
        let job = Job { compression: self, fields: fields & self.format().fields() };
        if self.is_layered() {
            LAYERED.with_borrow_mut(|pair| job.run(pair, chunks, out))
        } else {
            POINTWISE.with_borrow_mut(|pair| job.run(pair, chunks, out))
        }
    }
}

struct Job<'a> {
    compression: &'a Compression,
    fields: Fields,
}

impl Job<'_> {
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
        let first = runner.lane.start(self.compression, chunk, self.fields)?;
        self.compression.format().unpack(first, self.fields, out);
        runner.points_left = chunk.points as usize - 1;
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
        decode_blocks(runners.each_mut().map(|runner| {
            runner.block.resize(points * format.record_length(), 0);
            (&mut runner.lane, &mut runner.block[..])
        }));
        for (runner, out) in runners.into_iter().zip(outs) {
            runner.points_left -= points;
            runner.lane.check(runner.points_left == 0)?;
            format.unpack(&runner.block, self.fields, out);
        }
        Ok(())
    }
}
