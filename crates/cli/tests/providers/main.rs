//! The data modules, against stand-ins for their providers on loopback.
#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

mod built_in;
mod damage;
#[path = "../home/mod.rs"]
mod home;
mod own;
mod places;
mod stac;
mod stand_in;
