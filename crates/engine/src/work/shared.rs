//! A source's [`Work`], which all of its units carry.
//!
//! It is encoded once, and a worker decodes it once. Besides the time, that keeps a WebAssembly
//! engine from optimising the large encoder and decoder, which would cost more still.

use std::{
    cell::RefCell,
    ops::Deref,
    sync::{Arc, OnceLock},
};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::Work;

#[derive(Clone)]
pub struct SharedWork(Arc<(Work, OnceLock<postcard::Result<Vec<u8>>>)>);

thread_local! {
    static LATEST: RefCell<Option<SharedWork>> = const { RefCell::new(None) };
}

impl SharedWork {
    pub fn new(work: Work) -> Self {
        Self(Arc::new((work, OnceLock::new())))
    }

    fn encoded(&self) -> &postcard::Result<Vec<u8>> {
        self.0.1.get_or_init(|| postcard::to_stdvec(&self.0.0))
    }

    #[inline(never)]
    fn decode(bytes: &[u8]) -> postcard::Result<Self> {
        Ok(Self(Arc::new((postcard::from_bytes(bytes)?, Ok(bytes.to_vec()).into()))))
    }
}

impl Deref for SharedWork {
    type Target = Work;

    fn deref(&self) -> &Work {
        &self.0.0
    }
}

impl Serialize for SharedWork {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.encoded().as_ref().map_err(ser::Error::custom)?)
    }
}

impl<'a> Deserialize<'a> for SharedWork {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = <&[u8]>::deserialize(deserializer)?;
        let work = match LATEST.take().filter(|latest| latest.encoded().as_deref() == Ok(bytes)) {
            Some(work) => work,
            None => Self::decode(bytes).map_err(de::Error::custom)?,
        };
        LATEST.set(Some(work.clone()));
        Ok(work)
    }
}
