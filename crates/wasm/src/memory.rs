//! Growing the instance's memory in few steps.

/// Pages that are never written take no real memory.
const HEADROOM_BYTES: usize = 32 << 20;

/// Leaves the allocator a large free block. By itself it grows the memory 64 KiB at a time, and V8 takes each step for
/// a new buffer of the whole size, which soon sets off a full garbage collection.
pub fn keep_headroom() {
    let mut block = Vec::<u8>::new();
    // Near the limit of 4 GiB, what is really needed may still fit.
    let _ = block.try_reserve_exact(HEADROOM_BYTES);
    std::hint::black_box(block);
}
