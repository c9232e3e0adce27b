//! LASzip's entropy coding: an arithmetic decoder, its adaptive models and the integer code on top.

mod coder;
mod integer;
mod model;

pub(crate) use coder::Coder;
pub(crate) use integer::{Integer16, Integer32, IntegerModel};
pub(crate) use model::{ByteModel, Model};
