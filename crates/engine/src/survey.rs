//! A survey: what a filter must learn from all the points of one source before it can judge any.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use swathe_core::{Chunk, Result};

use crate::{
    portable::{Encode, Portable},
    sink::{Arrived, Destination, Sink},
};

/// A worker's half of a survey. It reads only x, y and z.
pub trait Survey: Encode {
    /// What one piece comes to. `chunk` has at least one point.
    fn measure(&self, chunk: &mut Chunk) -> Result<Vec<u8>>;
    /// The driver's half, which may hold `memory` bytes.
    fn findings(&self, memory: u64) -> Box<dyn Findings>;
}

/// The driver's half of a survey.
pub trait Findings {
    /// Takes in one piece. Pieces come in input order.
    fn add(&mut self, measured: &[u8]) -> Result<()>;
    /// What the filter is given as [`prepared`](crate::step::StepContext::prepared). `None` asks for another pass.
    fn end_pass(&mut self) -> Result<Option<Vec<u8>>>;
}

/// The sink of a survey's pass.
#[derive(Serialize, Deserialize)]
pub struct Measure {
    pub survey: Portable<dyn Survey>,
    /// The source's place in the pass.
    pub source: usize,
}

impl Sink for Measure {
    const KIND: &'static str = "survey";
    type Partial = (usize, ByteBuf);

    fn destination(&self) -> Destination {
        Destination::Fold
    }

    fn reduce(&self, mut piece: Arrived) -> Result<(Self::Partial, Option<Chunk>)> {
        Ok(((self.source, self.survey.measure(&mut piece.chunk)?.into()), None))
    }
}
