//! Orders functions so that similar ones lie close together, since gzip finds repeats only within 32 KiB.
//!
//! Each body is described by a sample of its short byte strings. The next function is always the one that shares the
//! most of those with the last few.

const STRING_BYTES: usize = 6;
const HASH_BITS: u32 = 24;
/// One string in this many is sampled.
const SAMPLE_EVERY: usize = 4;
/// A string that is in more bodies than this says little about likeness.
const MOST_BODIES_PER_STRING: usize = 200;
/// How many runners-up carry their score over to the next choice, and how much of it they keep.
const CARRIED: usize = 30;
const DECAY: f32 = 0.9;

/// The indices of `bodies`, in the order to write them. Bodies that resemble no recent one keep their given order.
pub fn by_similarity(bodies: &[&[u8]]) -> Vec<usize> {
    let samples: Vec<Vec<usize>> = bodies.iter().map(|body| sample(body)).collect();
    let mut bodies_with = vec![Vec::new(); (1 << HASH_BITS) / SAMPLE_EVERY];
    for (body, strings) in samples.iter().enumerate() {
        strings.iter().for_each(|&string| bodies_with[string].push(body));
    }
    let (mut is_placed, mut scores) = (vec![false; bodies.len()], vec![0f32; bodies.len()]);
    let (mut order, mut candidates, mut in_given_order) = (Vec::new(), Vec::<usize>::new(), 0..bodies.len());
    while let Some(next) = candidates.pop().or_else(|| in_given_order.find(|&body| !is_placed[body])) {
        order.push(next);
        is_placed[next] = true;
        for dropped in candidates.drain(..candidates.len().saturating_sub(CARRIED)) {
            scores[dropped] = 0.0;
        }
        // A score of zero marks a body that is no candidate, so a carried one must not decay to it.
        candidates
            .iter()
            .for_each(|&carried| scores[carried] = (scores[carried] * DECAY).max(f32::MIN_POSITIVE));
        let sharers = samples[next].iter().map(|&string| &bodies_with[string]);
        for &body in sharers.filter(|sharers| sharers.len() <= MOST_BODIES_PER_STRING).flatten() {
            if !is_placed[body] {
                candidates.extend((scores[body] == 0.0).then_some(body));
                // A long body shares many strings by chance.
                scores[body] += 1.0 / (samples[body].len() as f32 + 8.0).sqrt();
            }
        }
        candidates.sort_by(|&a, &b| scores[a].total_cmp(&scores[b]));
    }
    order
}

/// The distinct hashes of some of a body's strings. A string is sampled in every body that has it, or in none.
fn sample(body: &[u8]) -> Vec<usize> {
    let (mut string, mut hashes) = (0u64, Vec::new());
    for &byte in body {
        string = (string << 8 | u64::from(byte)) & ((1 << (8 * STRING_BYTES)) - 1);
        let hash = (string.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - HASH_BITS)) as usize;
        if hash.is_multiple_of(SAMPLE_EVERY) {
            hashes.push(hash / SAMPLE_EVERY);
        }
    }
    hashes.sort_unstable();
    hashes.dedup();
    hashes
}
