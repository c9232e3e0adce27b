//! Choosing the instruction set for the loops over points.

/// Evaluates `$work` with `$simd` bound to the best instruction set that the processor has.
macro_rules! with_simd {
    ($simd:ident => $work:expr) => {{
        use fearless_simd::Level;
        // Vectors wider than AVX2's gain nothing here, so x86 needs only two copies of the code.
        #[cfg(target_arch = "x86_64")]
        let result = match (Level::new().as_avx2(), Level::baseline().as_sse2()) {
            (Some($simd), _) => $work,
            (None, Some($simd)) => $work,
            (None, None) => unreachable!("SSE2 is part of x86-64"),
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = fearless_simd::dispatch!(Level::new(), $simd => $work);
        result
    }};
}
pub(crate) use with_simd;
