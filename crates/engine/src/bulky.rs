//! Large values that the work of many sources shares, such as a reference raster. A digest of that work hashes each
//! only once.

use std::{cell::RefCell, collections::HashMap, sync::Arc};

use serde::{Serialize, Serializer, ser::Error};
use swathe_job::fingerprint::fingerprint;

use crate::portable::encode;

/// The digests of values, by their addresses. The values must outlive it.
pub type Known = HashMap<*const (), String>;

thread_local! {
    /// Set only within [`by_digest`].
    static KNOWN: RefCell<Option<Known>> = const { RefCell::new(None) };
}

/// Calls `encoding`, in which each bulky value is serialised as its digest.
pub fn by_digest<T>(known: &mut Known, encoding: impl FnOnce() -> T) -> T {
    KNOWN.set(Some(std::mem::take(known)));
    let encoded = encoding();
    *known = KNOWN.take().unwrap_or_default();
    encoded
}

/// For `#[serde(serialize_with)]` on a field that holds a bulky value.
pub fn serialize<T: Serialize, S: Serializer>(value: &Arc<T>, serializer: S) -> Result<S::Ok, S::Error> {
    let Some(mut known) = KNOWN.take() else { return value.serialize(serializer) };
    let address = Arc::as_ptr(value).cast();
    let digest = match known.get(&address) {
        Some(digest) => digest.clone(),
        None => fingerprint(&encode(value).map_err(S::Error::custom)?),
    };
    known.insert(address, digest.clone());
    KNOWN.set(Some(known));
    digest.serialize(serializer)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

    use super::*;

    struct Counted(u8, AtomicU32);

    impl Serialize for Counted {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            self.1.fetch_add(1, Relaxed);
            self.0.serialize(serializer)
        }
    }

    #[derive(Serialize)]
    struct Holder(#[serde(serialize_with = "serialize")] Arc<Counted>);

    #[test]
    fn a_shared_value_is_hashed_once_and_by_its_contents() {
        let (values, mut known) =
            ([7, 7, 8].map(|own| Arc::new(Counted(own, AtomicU32::new(0)))), Known::new());
        let digests =
            [0, 0, 1, 2].map(|at| by_digest(&mut known, || encode(&Holder(values[at].clone())).unwrap()));
        assert_eq!(digests.each_ref().map(|digest| *digest == digests[0]), [true, true, true, false]);
        assert_eq!(values[0].1.load(Relaxed), 1);
        assert_eq!(encode(&Holder(values[2].clone())).unwrap(), [8]);
    }
}
