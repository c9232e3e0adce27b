//! A worker's side of writing tiles: each piece's points are encoded, and grouped by the tile that they lie in.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Result};
use swathe_engine::sink::{Arrived, Destination, Sink};
use swathe_formats::original::Original;

use super::{
    encode::{Encode, Encoder},
    tile_size::{TileKey, TileSize, check_tile_count},
};

/// How LAS turns a record's integers into coordinates.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct StoredPlane {
    pub scale: [f64; 3],
    pub offset: [f64; 3],
}

/// Encodes each piece for the writers of tiles.
#[derive(Serialize, Deserialize)]
pub struct EncodeByTile {
    pub encode: Encode,
    pub size: TileSize,
    /// With this, points are placed by their rounded coordinates, so that no tile holds one beyond its edges.
    pub plane: Option<StoredPlane>,
}

/// One piece's points in one tile, in order: whole records, whole lines or a row group.
#[derive(Serialize, Deserialize)]
pub struct TilePart {
    pub key: TileKey,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

impl Sink for EncodeByTile {
    const KIND: &'static str = "encode by tile";
    type Partial = Vec<TilePart>;

    fn destination(&self) -> Destination {
        self.encode.destination()
    }

    fn reduce(
        &self,
        Arrived { mut chunk, texts, original, .. }: Arrived,
    ) -> Result<(Vec<TilePart>, Option<Chunk>)> {
        let encoder = &self.encode.encoder;
        let records = match encoder {
            Encoder::Las(maker) => Some(maker.make(&chunk, original)?.0),
            Encoder::Rows(packer) => Some(packer.pack(&chunk)?),
            _ => None,
        };
        let parts = match records {
            Some(records) => {
                let length = records.len() / chunk.length;
                let tiles = match self.plane {
                    Some(plane) => self.group_records(&records, length, plane)?,
                    None => self.group_points(&mut chunk)?,
                };
                let part =
                    |(key, rows): (_, Vec<_>)| TilePart { key, bytes: gather(&records, length, &rows) };
                tiles.into_iter().map(part).collect()
            }
            None => {
                let tiles = self.group_points(&mut chunk)?;
                let part = |(key, rows): (_, Vec<_>)| {
                    Ok(TilePart {
                        key,
                        bytes: encoder.encode(&rows_of(&chunk, &rows), &texts, Original::default())?.bytes,
                    })
                };
                tiles.into_iter().map(part).collect::<Result<_>>()?
            }
        };
        Ok((parts, self.encode.delivered(chunk)))
    }
}

type RowsByTile = BTreeMap<TileKey, Vec<usize>>;

impl EncodeByTile {
    fn group_points(&self, chunk: &mut Chunk) -> Result<RowsByTile> {
        let [x, y] = chunk.floats(["x", "y"])?;
        group(x.iter().zip(&*y).map(|(&x, &y)| Ok([self.size.index(x, 0.0)?, self.size.index(y, 0.0)?])))
    }

    fn group_records(&self, records: &[u8], length: usize, plane: StoredPlane) -> Result<RowsByTile> {
        let index = |record: &[u8], axis: usize| {
            let steps = f64::from(i32::from_le_bytes(record.as_chunks().0[axis]));
            self.size.index(steps * plane.scale[axis] + plane.offset[axis], plane.offset[axis])
        };
        group(records.chunks_exact(length).map(|record| Ok([index(record, 0)?, index(record, 1)?])))
    }
}

fn group(keys: impl Iterator<Item = Result<TileKey>>) -> Result<RowsByTile> {
    let (keys, mut tiles, mut start) = (keys.collect::<Result<Vec<_>>>()?, RowsByTile::new(), 0);
    for run in keys.chunk_by(|a, b| a == b) {
        tiles.entry(run[0]).or_default().extend(start..start + run.len());
        start += run.len();
    }
    check_tile_count(tiles.len()).map(|()| tiles)
}

/// The `rows` among records of `length` bytes.
fn gather(records: &[u8], length: usize, rows: &[usize]) -> Vec<u8> {
    let mut gathered = Vec::with_capacity(rows.len() * length);
    for run in rows.chunk_by(|row, next| row + 1 == *next) {
        gathered.extend_from_slice(&records[run[0] * length..][..run.len() * length]);
    }
    gathered
}

fn rows_of(chunk: &Chunk, rows: &[usize]) -> Chunk {
    let columns = chunk.columns.iter().map(|(name, values)| {
        let number = values.number_type();
        let mut taken = number.zeros(rows.len());
        taken.as_bytes_mut().copy_from_slice(&gather(values.as_bytes(), number.size(), rows));
        (name.clone(), taken)
    });
    Chunk { length: rows.len(), columns: columns.collect() }
}
