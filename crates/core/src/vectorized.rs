//! AVX2 for hot loops, in a program that still runs on any x86-64 processor.

/// Runs `work`, compiled a second time for the x86-64 processors that have AVX2. The results are the same.
///
/// Only what is inlined gains, so mark the closure `#[inline(always)]` and keep its loops in it.
#[inline(always)]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = fearless_simd::Level::new().as_avx2() {
        return fearless_simd::Simd::vectorize(avx2, work);
    }
    work()
}
