//! Stable sorts that share one copy of the algorithm. Each use of the standard library's adds about 2 kB to the gzipped
//! WebAssembly module. These are slower, so they are for lists of files, hooks or nodes, and not of points.

use std::cmp::Ordering;

/// Sorts by a key, which is computed once for each item.
pub fn by_key<T, K: Ord>(items: &mut [T], key: impl FnMut(&T) -> K) {
    let keys: Vec<K> = items.iter().map(key).collect();
    let order = sorted_positions(keys.len(), &|a, b| keys[a].cmp(&keys[b]));
    permute(order, &mut |a, b| items.swap(a, b));
}

/// Sorts by a comparison.
pub fn by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    let order = sorted_positions(items.len(), &|a, b| compare(&items[a], &items[b]));
    permute(order, &mut |a, b| items.swap(a, b));
}

#[inline(never)]
fn sorted_positions(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_by(|&a, &b| compare(a, b));
    order
}

/// Brings the item at `order[n]` to `n`, by going round each cycle of the permutation.
#[inline(never)]
fn permute(mut order: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..order.len() {
        let mut position = start;
        loop {
            let source = std::mem::replace(&mut order[position], position);
            if source == start {
                break;
            }
            swap(position, source);
            position = source;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_standard_stable_sort() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in 0..100 {
            let mut expected: Vec<(u8, usize)> = (0..length).map(|tag| (random.u8(..10), tag)).collect();
            let (mut keyed, mut compared) = (expected.clone(), expected.clone());
            expected.sort_by_key(|item| item.0);
            by_key(&mut keyed, |item| item.0);
            by(&mut compared, |a, b| a.0.cmp(&b.0));
            assert_eq!([keyed, compared], [expected.clone(), expected]);
        }
    }
}
