//! The data modules, against stand-ins for their providers on loopback.
#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

mod built_in;
mod credentials;
mod damage;
mod datums;
#[path = "../home/mod.rs"]
mod home;
mod national_map;
mod own;
mod places;
mod routes;
mod stac;
mod stand_in;
