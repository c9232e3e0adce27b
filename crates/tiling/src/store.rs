//! Buffers of packed points, in memory while they fit and otherwise in a temporary file.
//!
//! A worker's buffer is kept as it came, with no copy. It is freed when the last slice of it is dropped.

use std::{cell::Cell, ops::Range, rc::Rc};

use futures::lock::Mutex;
use swathe_core::{Host, Result};
use swathe_points::tile::{Sorted, Square};
use swathe_spill::scratch::Scratch;

type SharedFile<'a, H> = Rc<Mutex<Scratch<'a, H>>>;

/// Takes the buffers of one pass. Nothing is read from it until that pass has ended, so a write never waits for a read.
pub struct Store<'a, H: Host> {
    pub host: &'a H,
    /// The bytes that may still be held in memory, by this store and those of other passes.
    room: Rc<Cell<u64>>,
    file: SharedFile<'a, H>,
}

/// Stored bytes.
pub struct Slice<'a, H: Host> {
    place: Place<'a, H>,
    range: Range<u64>,
}

/// A stored run of packed points.
pub struct StoredRun<'a, H: Host> {
    pub slice: Slice<'a, H>,
    pub points: u32,
}

enum Place<'a, H: Host> {
    Memory(Rc<Buffer>),
    File(SharedFile<'a, H>),
}

struct Buffer {
    bytes: Vec<u8>,
    room: Rc<Cell<u64>>,
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.room.set(self.room.get() + self.bytes.capacity() as u64);
    }
}

impl<'a, H: Host> Store<'a, H> {
    pub fn new(host: &'a H, allowance: u64) -> Self {
        Self { host, room: Rc::new(Cell::new(allowance)), file: Rc::new(Mutex::new(Scratch::new(host))) }
    }

    /// Another handle to this store.
    pub fn share(&self) -> Self {
        Self { host: self.host, room: self.room.clone(), file: self.file.clone() }
    }

    /// A store for another pass, within the same allowance.
    pub fn for_next_pass(&self) -> Self {
        Self { room: self.room.clone(), ..Self::new(self.host, 0) }
    }

    pub async fn put(&self, bytes: Vec<u8>) -> Result<Slice<'a, H>> {
        let Some(left) = self.room.get().checked_sub(bytes.capacity() as u64) else {
            let range = self.file.lock().await.append(&bytes).await?;
            return Ok(Slice { place: Place::File(self.file.clone()), range });
        };
        self.room.set(left);
        let range = 0..bytes.len() as u64;
        Ok(Slice { place: Place::Memory(Rc::new(Buffer { bytes, room: self.room.clone() })), range })
    }

    /// Returns each run with its square.
    pub async fn put_runs(&self, Sorted { runs, bytes }: Sorted) -> Result<Vec<(Square, StoredRun<'a, H>)>> {
        let mut rest = self.put(bytes).await?;
        let stored = runs
            .iter()
            .map(|run| (run.square, StoredRun { slice: rest.split_off(run.bytes), points: run.points }));
        Ok(stored.collect())
    }
}

impl<H: Host> Slice<'_, H> {
    pub fn bytes(&self) -> u64 {
        self.range.end - self.range.start
    }

    /// Takes its first `bytes` away.
    fn split_off(&mut self, bytes: u32) -> Self {
        let first = Self { range: self.range.start..self.range.start + u64::from(bytes), ..self.clone() };
        self.range.start = first.range.end;
        first
    }
}

impl<H: Host> Clone for Slice<'_, H> {
    fn clone(&self) -> Self {
        let place = match &self.place {
            Place::Memory(buffer) => Place::Memory(buffer.clone()),
            Place::File(file) => Place::File(file.clone()),
        };
        Self { place, range: self.range.clone() }
    }
}

/// The bytes of `slices`, one after another.
pub async fn gather<H: Host>(slices: Vec<Slice<'_, H>>) -> Result<Vec<u8>> {
    if let [Slice { place: Place::File(file), range }] = &slices[..] {
        return file.lock().await.read(range.clone()).await;
    }
    let mut all = Vec::with_capacity(slices.iter().map(Slice::bytes).sum::<u64>() as usize);
    for Slice { place, range } in slices {
        match place {
            Place::Memory(buffer) => {
                all.extend_from_slice(&buffer.bytes[range.start as usize..range.end as usize])
            }
            Place::File(file) => all.append(&mut file.lock().await.read(range).await?),
        }
    }
    Ok(all)
}

pub fn count_points<H: Host>(runs: &[StoredRun<'_, H>]) -> u64 {
    runs.iter().map(|run| u64::from(run.points)).sum()
}
