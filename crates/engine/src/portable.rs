//! How units, and trait objects within them, cross to a WebAssembly worker.
//!
//! A trait object is serialised with the name of its type, which the worker looks up in a list of [`WorkerType`]s.
//! Threads share the object itself, so natively nothing here runs.

use std::{
    any::{Any, type_name},
    cell::RefCell,
    ops::Deref,
    sync::{Arc, OnceLock},
};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, de::DeserializeOwned, ser};
use swathe_core::{Chunk, Error, ErrorCode, Result, Unit, deferred_in_unit};

/// Finds a type by name. The crate that knows every type installs it.
pub type Lookup = fn(&str) -> Option<&'static WorkerType>;

static LOOKUP: OnceLock<Lookup> = OnceLock::new();

thread_local! {
    /// The latest [`Shared`] of each type that this worker decoded.
    static LATEST: RefCell<Vec<Box<dyn Any>>> = const { RefCell::new(Vec::new()) };
}

/// The supertrait that lets a trait's objects be [`Portable`]. Every serialisable type has it.
pub trait Encode: Any + Send + Sync {
    fn type_name(&self) -> &'static str;
    fn encode(&self) -> postcard::Result<Vec<u8>>;
}

impl<T: Serialize + Any + Send + Sync> Encode for T {
    fn type_name(&self) -> &'static str {
        type_name::<T>()
    }

    fn encode(&self) -> postcard::Result<Vec<u8>> {
        postcard::to_stdvec(self)
    }
}

/// A trait object that can be serialised, such as `Portable<dyn Step>`.
pub struct Portable<T: ?Sized>(Arc<T>);

/// A value that many units carry. It is encoded once, and each worker decodes it once. That also
/// spares a WebAssembly engine from optimising the large encoder and decoder, which would cost more
/// than the calls.
pub struct Shared<T>(Arc<(T, OnceLock<postcard::Result<Vec<u8>>>)>);

/// A unit, or the type of a [`Portable`] object, that a worker can decode.
pub struct WorkerType {
    pub name: fn() -> &'static str,
    pub load: fn(&[u8]) -> Result<Box<dyn Any>>,
}

/// A decoded unit. It takes its input, and gives its encoded result and any chunk for the user.
type Runnable = Box<dyn FnOnce(Vec<u8>) -> Result<(Vec<u8>, Option<Chunk>)>>;

/// The [`WorkerType`] of `Type as dyn Trait`. Its code stays out of the main module, unless `common` comes first.
#[macro_export]
macro_rules! worker_type {
    (common $type:ty as $object:ty) => {
        $crate::portable::WorkerType {
            name: ::std::any::type_name::<$type>,
            load: |bytes| {
                let object: ::std::sync::Arc<$object> =
                    ::std::sync::Arc::new($crate::portable::decode::<$type>(bytes)?);
                Ok(Box::new(object))
            },
        }
    };
    ($type:ty as $object:ty) => {
        $crate::portable::WorkerType {
            name: ::std::any::type_name::<$type>,
            load: |bytes| {
                ::swathe_core::deferred_in_unit(|| ($crate::worker_type!(common $type as $object).load)(bytes))
            },
        }
    };
}

impl WorkerType {
    /// A unit that a DEM from a LAS file needs, whose code is in the main module.
    pub const fn common_unit<U: Unit>() -> Self {
        Self { name: || U::KIND, load: load_unit::<U> }
    }

    /// A unit whose code stays out of the main module.
    pub const fn unit<U: Unit>() -> Self {
        Self { name: || U::KIND, load: |bytes| deferred_in_unit(|| load_unit::<U>(bytes)) }
    }
}

/// Runs an encoded unit in a worker. Gives the encoding of its `Result<Report>`, and any chunk for the user.
pub fn run_unit(lookup: Lookup, kind: &str, unit: &[u8], input: Vec<u8>) -> Result<(Vec<u8>, Option<Chunk>)> {
    LOOKUP.get_or_init(|| lookup);
    load::<Runnable>(kind, unit)?(input)
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(internal)
}

pub fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_stdvec(value).map_err(internal)
}

fn internal(cause: postcard::Error) -> Error {
    ErrorCode::Internal.error(format!("a unit of work cannot be passed on: {cause}"))
}

fn load<T: Any>(name: &str, bytes: &[u8]) -> Result<T> {
    let unknown = || ErrorCode::Internal.error(format!("`{name}` is missing from the workers' types"));
    let found = LOOKUP.get().and_then(|lookup| lookup(name)).ok_or_else(unknown)?;
    (found.load)(bytes)?.downcast().map(|value| *value).map_err(|_| unknown())
}

#[inline(never)]
fn load_unit<U: Unit>(bytes: &[u8]) -> Result<Box<dyn Any>> {
    let unit: U = decode(bytes)?;
    let run: Runnable = Box::new(|input| {
        let (report, chunk) = match unit.run(input) {
            Ok((report, chunk)) => (Ok(report), chunk),
            Err(error) => (Err(error), None),
        };
        Ok((encode(&report)?, chunk))
    });
    Ok(Box::new(run))
}

impl<T: ?Sized> Portable<T> {
    pub fn new(object: Arc<T>) -> Self {
        Self(object)
    }
}

impl<T: ?Sized> Clone for Portable<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: ?Sized> Deref for Portable<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Encode + ?Sized> Serialize for Portable<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let bytes = T::encode(self).map_err(ser::Error::custom)?;
        (T::type_name(self), serde_bytes::Bytes::new(&bytes)).serialize(serializer)
    }
}

impl<'a, T: Any + ?Sized> Deserialize<'a> for Portable<T> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        let (name, bytes) = <(&str, &[u8])>::deserialize(deserializer)?;
        load(name, bytes).map(Self).map_err(de::Error::custom)
    }
}

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new((value, OnceLock::new())))
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.0
    }
}

impl<T: Serialize> Serialize for Shared<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (value, encoded) = &*self.0;
        let bytes = encoded.get_or_init(|| postcard::to_stdvec(value));
        serializer.serialize_bytes(bytes.as_ref().map_err(ser::Error::custom)?)
    }
}

impl<'a, T: DeserializeOwned + Any> Deserialize<'a> for Shared<T> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = <&[u8]>::deserialize(deserializer)?;
        let known =
            LATEST.with_borrow(|latest| latest.iter().find_map(|any| any.downcast_ref::<Self>()).cloned());
        match known.filter(|known| known.0.1.get().is_some_and(|own| own.as_deref() == Ok(bytes))) {
            Some(known) => Ok(known),
            None => Self::decode_and_keep(bytes).map_err(de::Error::custom),
        }
    }
}

impl<T: DeserializeOwned + Any> Shared<T> {
    #[inline(never)]
    fn decode_and_keep(bytes: &[u8]) -> Result<Self> {
        LATEST.with_borrow_mut(|latest| latest.retain(|any| !any.is::<Self>()));
        let shared = Self(Arc::new((decode(bytes)?, Ok(bytes.to_vec()).into())));
        LATEST.with_borrow_mut(|latest| latest.push(Box::new(shared.clone())));
        Ok(shared)
    }
}
