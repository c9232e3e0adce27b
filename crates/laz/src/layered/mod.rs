//! Chunks of formats 6 to 10: the first record as it is, then a separate stream, or layer, for each field.
//!
//! A field that never changes has an empty layer. Each of the four scanner channels has its own models.

mod channel;
mod channels;
mod decoder;
mod encoder;
mod head;
mod tail;

pub(crate) use decoder::LayeredDecoder;
pub(crate) use encoder::LayeredEncoder;
