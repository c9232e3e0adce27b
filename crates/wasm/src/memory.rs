//! Growing the instance's memory in few steps.

/// Pages that are never written take no real memory.
const MOST_HEADROOM_BYTES: usize = 32 << 20;
/// V8 counts those pages all the same, and would collect garbage for a small job.
const LEAST_HEADROOM_BYTES: usize = 8 << 20;

/// Leaves the allocator a large free block. By itself it grows the memory 64 KiB at a time, and V8 takes each step for
/// a new buffer of the whole size, which soon sets off a full garbage collection.
pub fn keep_headroom() {
    let mut block = Vec::<u8>::new();
    // Near the limit of 4 GiB, what is really needed may still fit.
    let _ = block.try_reserve_exact((memory_bytes() / 2).clamp(LEAST_HEADROOM_BYTES, MOST_HEADROOM_BYTES));
    std::hint::black_box(block);
}

fn memory_bytes() -> usize {
    #[cfg(target_arch = "wasm32")]
    return std::arch::wasm32::memory_size::<0>().saturating_mul(64 << 10);
    #[cfg(not(target_arch = "wasm32"))]
    0
}
