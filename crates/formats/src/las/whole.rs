//! Decoding a whole file that is in memory, such as an EPT tile.

use futures::FutureExt;
use swathe_core::{File, Grouped, Result, fail};

use super::{ChunkSpan, LasFile};
use crate::{Bytes, Decoded};

/// Decodes a whole file that is in memory, unless its records would take more than `limit` bytes.
pub fn decode_whole(bytes: Vec<u8>, columns: &[String], recover: bool, limit: u64) -> Result<Decoded> {
    let decoding = async {
        let file = LasFile::open(&bytes, recover).await?;
        let decoder = file.decoder(columns)?;
        let mut plan = file.plan(&bytes).await?;
        let (mut chunks, mut data) = (Vec::<ChunkSpan>::new(), Vec::new());
        let (most, mut points) = (limit / file.header.format.record_length() as u64, 0);
        while let Some(piece) = plan.next(&bytes).await? {
            let more: Vec<ChunkSpan> = piece.detail.get()?;
            points += more.iter().map(|chunk| chunk.points).sum::<u64>();
            if points > most || data.len() as u64 > limit {
                fail!(TooLarge, "it holds more than the limit of {} points", Grouped(most));
            }
            chunks.extend(more);
            match piece.bytes {
                Bytes::Ready(records) => data.extend(records),
                Bytes::Ranges(ranges) if chunks.is_empty() => {
                    data.extend(<dyn File>::gather(&bytes, &ranges).await?)
                }
                _ => {}
            }
        }
        let data = chunks.first().map_or(&data[..], |first| &bytes[first.start as usize..]);
        Ok(Decoded { warnings: plan.warning.into_iter().collect(), ..decoder.decode(&chunks, data)? })
    };
    decoding.now_or_never().unwrap_or_else(|| fail!(Internal, "a read from memory had to wait"))
}
