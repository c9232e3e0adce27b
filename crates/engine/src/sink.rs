//! Where points end. A sink reduces each piece in a worker, and a fold merges the results on the driver.

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use swathe_core::{Chunk, Result};
use swathe_formats::{original::Original, texts::Texts};

use crate::tally::Tally;

/// A worker's half of a mergeable fold.
pub trait Sink: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// Names the units that end in this sink, for a worker to find.
    const KIND: &'static str;
    /// The result for one piece.
    type Partial: Serialize + DeserializeOwned + Send + 'static;

    fn destination(&self) -> Destination;
    /// Gives the piece's share of the fold, and any chunk for the caller.
    fn reduce(&self, piece: Arrived) -> Result<(Self::Partial, Option<Chunk>)>;
}

/// A piece that has passed every step, with at least one point left.
pub struct Arrived {
    pub chunk: Chunk,
    /// The columns that were asked for as text.
    pub texts: Texts,
    /// The LAS records that the columns came from, if those were asked for.
    pub original: Original,
    /// Identifies the piece within its source, and is the same in every pass.
    pub key: u64,
}

/// Where the points' values end up. This decides whether a lossy decoding is an error or a warning.
#[derive(PartialEq)]
pub enum Destination {
    /// The points are only counted.
    Nowhere,
    /// The points are reduced to sums or choices.
    Fold,
    /// The caller gets the points.
    Caller,
    /// A custom hook gets the points.
    Hook,
    /// The points are written to a file. `numbers` lists the columns that are written as numbers,
    /// though the format could have held their text.
    File { numbers: Vec<String> },
}

/// The driver's half of a mergeable fold.
pub trait Fold: Sized {
    type Sink: Sink;
    /// A cap on the memory of pieces in flight, which holds however large the budget is.
    const WINDOW_BYTES: u64;

    /// Merges one piece. Pieces come in input order, and `partial` is `None` for one with no points
    /// left.
    async fn add(&mut self, partial: Option<PartialOf<Self>>, tally: &Tally) -> Result<()>;
    /// Says that the next pieces are of the source at this position.
    fn turn_to(&mut self, _source: usize) {}
    /// An empty fold for one source, so that all of the source can be dropped if it fails partway.
    fn scratch(&self) -> Self;
    async fn absorb(&mut self, scratch: Self) -> Result<()>;
}

pub type PartialOf<F> = <<F as Fold>::Sink as Sink>::Partial;

/// The sink and fold of a pass that reduces nothing: its points are only counted, or go to the
/// caller.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum PassOn {
    ToNobody,
    ToCaller,
}

impl Sink for PassOn {
    const KIND: &'static str = "points";
    type Partial = ();

    fn destination(&self) -> Destination {
        match self {
            Self::ToNobody => Destination::Nowhere,
            Self::ToCaller => Destination::Caller,
        }
    }

    fn reduce(&self, piece: Arrived) -> Result<((), Option<Chunk>)> {
        Ok(((), matches!(self, Self::ToCaller).then_some(piece.chunk)))
    }
}

impl Fold for PassOn {
    type Sink = Self;
    const WINDOW_BYTES: u64 = u64::MAX;

    async fn add(&mut self, _: Option<()>, _: &Tally) -> Result<()> {
        Ok(())
    }

    fn scratch(&self) -> Self {
        *self
    }

    async fn absorb(&mut self, _: Self) -> Result<()> {
        Ok(())
    }
}

/// An optional fold. `None` discards the sink's results.
impl<F: Fold> Fold for Option<F> {
    type Sink = F::Sink;
    const WINDOW_BYTES: u64 = F::WINDOW_BYTES;

    async fn add(&mut self, partial: Option<PartialOf<F>>, tally: &Tally) -> Result<()> {
        let Some(fold) = self else { return Ok(()) };
        fold.add(partial, tally).await
    }

    fn scratch(&self) -> Self {
        self.as_ref().map(F::scratch)
    }

    async fn absorb(&mut self, scratch: Self) -> Result<()> {
        let (Some(fold), Some(scratch)) = (self, scratch) else { return Ok(()) };
        fold.absorb(scratch).await
    }
}
