//! How a run's `memory` is shared out. No result depends on the shares.

use swathe_core::{Host, Limits, Remedy, Result, counted, fail};

/// The measured overheads of a run and of each worker, including memory that the allocator has yet
/// to release. They are larger in WebAssembly, where each worker has its own engine and a memory
/// that never shrinks.
const OVERHEADS: [u64; 2] =
    if cfg!(target_family = "wasm") { [208 << 20, 32 << 20] } else { [48 << 20, 14 << 20] };
const BASE_BYTES: u64 = OVERHEADS[0];
const WORKER_BYTES: u64 = OVERHEADS[1];
/// Enough for one piece of points, or one block of a stack's cells.
const LEAST_USABLE: u64 = 48 << 20;
/// The memory for one source's metadata and pipeline.
const SOURCE_BYTES: u64 = 12 << 10;

/// The memory that a run may use. After the fixed overhead, half is for what the driver holds, a
/// quarter for units in flight, and a quarter for the workers themselves.
#[derive(Clone, Copy)]
pub struct Budget {
    total: u64,
    /// How many jobs run side by side and divide `total` equally.
    sharers: u64,
    /// The bytes of the driver's half that are already in use.
    taken: u64,
}

impl Budget {
    pub fn new(total: u64) -> Result<Self> {
        let budget = Self { total, sharers: 1, taken: 0 };
        budget.check_usable(LEAST_USABLE, "any run").map(|()| budget)
    }

    pub fn of(host: &impl Host) -> Self {
        Self { total: host.memory(), sharers: 1, taken: 0 }
    }

    /// The budget of one of `sharers` jobs that run side by side.
    pub fn shared(self, sharers: u64) -> Self {
        Self { sharers: self.sharers * sharers, ..self }
    }

    /// What is left while the driver holds `bytes` for something else.
    pub fn beside(self, bytes: u64) -> Self {
        Self { taken: self.taken + bytes, ..self }
    }

    /// The budget that is left while `count` sources are open. Fails if that is too little to work
    /// in.
    pub fn beside_sources(self, count: usize) -> Result<Self> {
        let bytes = count as u64 * SOURCE_BYTES;
        let what = counted(count as u64, "file");
        self.check_held(bytes + LEAST_USABLE / 4, &what).map(|()| self.beside(bytes))
    }

    pub fn total(self) -> u64 {
        self.total
    }

    fn usable(self) -> u64 {
        // However much it is given, WebAssembly can address 4 GiB.
        self.total.saturating_sub(BASE_BYTES).min(usize::MAX as u64 / 4 * 3) / self.sharers
    }

    /// The bytes that the driver may still hold, such as a grid's sums, thinning's cells or a DEM's
    /// rows.
    pub fn held(self) -> u64 {
        (self.usable() / 2).saturating_sub(self.taken)
    }

    /// The bytes for compressed tiles that wait to be written. They come out of the units' quarter,
    /// since compression uses little of it.
    pub fn tiles(self) -> u64 {
        self.usable() / 8
    }

    pub fn workers(self) -> usize {
        (self.usable() / 4 / WORKER_BYTES).clamp(1, u16::MAX.into()) as usize
    }

    /// The limits on units in flight. More are allowed than there are workers, so that no worker
    /// waits for the driver.
    pub fn units(self, host: &impl Host) -> Limits {
        Limits { tasks: 3 * host.workers() + 1, bytes: self.usable() / 4 }
    }

    /// For points that are sorted into tiles, and as much again for their results. Spilling those is cheap, and the
    /// rest of the driver's half is left for what a tile's operation takes beyond its estimate.
    pub fn tile_store(self) -> u64 {
        self.held() / 4
    }

    /// The limits on units that hold a tile of points. These are large, so they also get the unused
    /// part of the workers' quarter.
    pub fn tile_units(self, host: &impl Host) -> Limits {
        let spare = (self.usable() / 4).saturating_sub(host.workers() as u64 * WORKER_BYTES);
        Limits { tasks: host.workers() + host.workers().div_ceil(2), bytes: self.usable() / 4 + spare }
    }

    /// Fails unless the driver may hold `bytes` for `what`.
    pub fn check_held(self, bytes: u64, what: &str) -> Result<()> {
        self.check_usable(bytes.saturating_add(self.taken).saturating_mul(2), what)
    }

    /// Fails unless a unit of `bytes` fits, if it runs alone.
    pub fn check_unit(self, bytes: u64) -> Result<()> {
        self.check_usable(bytes, "a part of it that can only be decoded whole")
    }

    /// Fails unless `bytes` fit in the run's whole memory. `what` names their purpose in the error.
    pub fn check_usable(self, bytes: u64, what: &str) -> Result<()> {
        let least = bytes.saturating_mul(self.sharers).saturating_add(BASE_BYTES);
        if least > self.total {
            fail!(
                TooLarge,
                [Remedy::option("memory", "allow it").value(format!("{}M", least.div_ceil(1 << 20)))],
                "the run's memory is too small for {what}"
            );
        }
        Ok(())
    }
}
