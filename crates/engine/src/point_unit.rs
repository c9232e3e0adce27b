//! The unit that decodes one piece of a source, and takes it through its steps into a sink.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use swathe_core::{Chunk, Result, Unit};
use swathe_formats::{
    Decoder, Detail,
    texts::{Loss, Lost},
};
use swathe_sources::readers::decode;

use crate::{
    portable::{Portable, Shared},
    sink::{Arrived, Destination, Sink},
    step::{Step, StepContext},
    tally::Tally,
};

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct PointUnit<S: Sink> {
    pub piece: PieceWork,
    pub sink: Shared<S>,
}

/// All of a [`PointUnit`] but its sink, so that one copy of this code serves every sink.
#[derive(Clone, Serialize, Deserialize)]
pub struct PieceWork {
    pub steps: Shared<WorkerSteps>,
    /// Identifies the piece within its source, and is the same in every pass.
    pub key: u64,
    pub detail: Detail,
    /// For each step, what its early pass found for this piece.
    pub prepared: Vec<ByteBuf>,
}

/// What a worker does to each piece of one source, ahead of the sink.
#[derive(Serialize, Deserialize)]
pub struct WorkerSteps {
    pub decoder: Decoder,
    pub steps: Vec<Portable<dyn Step>>,
}

impl<S: Sink> Unit for PointUnit<S> {
    const KIND: &'static str = S::KIND;
    type Report = (Tally, Option<S::Partial>);

    fn run(self, input: Vec<u8>) -> Result<(Self::Report, Option<Chunk>)> {
        let (tally, arrived) = self.piece.run(input, &|| self.sink.destination())?;
        if arrived.chunk.length == 0 {
            return Ok(((tally, None), None));
        }
        let (partial, chunk) = self.sink.reduce(arrived)?;
        Ok(((tally, Some(partial)), chunk))
    }
}

impl PieceWork {
    #[inline(never)]
    fn run(self, input: Vec<u8>, destination: &dyn Fn() -> Destination) -> Result<(Tally, Arrived)> {
        let decoded = decode(&self.steps.decoder, &self.detail, input)?;
        let mut chunk = decoded.chunk;
        let mut tally = Tally {
            read: chunk.length as u64 + decoded.nodata,
            outside_header: decoded.outside_header,
            source_extent: decoded.bounds.into(),
            source_heights: [decoded.bounds[4], decoded.bounds[5]],
            skipped_lines: decoded.skipped_lines,
            warnings: decoded.warnings,
            ..Tally::default()
        };
        tally.left_out.nodata = decoded.nodata;
        for Loss { column, lost, error } in decoded.losses {
            match (destination(), lost) {
                (Destination::File { numbers }, _) if numbers.contains(&column) => return Err(error),
                (Destination::Caller | Destination::Hook | Destination::File { .. }, Lost::Digits) => {
                    return Err(error);
                }
                (_, Lost::Zeros) => {}
                _ => tally.warnings.push(error.advice()),
            }
        }
        for (place, (step, prepared)) in self.steps.steps.iter().zip(&self.prepared).enumerate() {
            if chunk.length > 0 {
                step.apply(&mut chunk, &mut StepContext { tally: &mut tally, prepared })?;
                tally.unserved.iter_mut().for_each(|unserved| unserved.step = place);
            }
        }
        tally.used = chunk.length as u64;
        Ok((tally, Arrived { chunk, texts: decoded.texts, original: decoded.original, key: self.key }))
    }
}
