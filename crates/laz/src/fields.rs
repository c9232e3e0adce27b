//! Which attributes of a point to decode.

use serde::{Deserialize, Serialize};

bitflags::bitflags! {
    /// A set of point attributes. Each names one or more of the [`Columns`](crate::Columns).
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct Fields: u16 {
        /// `x` and `y`.
        const XY = 1;
        /// `z`.
        const Z = 1 << 1;
        /// `intensity`.
        const INTENSITY = 1 << 2;
        /// `returns`.
        const RETURNS = 1 << 3;
        /// `flags`.
        const FLAGS = 1 << 4;
        /// `classification`.
        const CLASSIFICATION = 1 << 5;
        /// `scan_angle`.
        const SCAN_ANGLE = 1 << 6;
        /// `user_data`.
        const USER_DATA = 1 << 7;
        /// `point_source_id`.
        const POINT_SOURCE_ID = 1 << 8;
        /// `gps_time`.
        const GPS_TIME = 1 << 9;
        /// `red`, `green` and `blue`.
        const RGB = 1 << 10;
        /// `nir`.
        const NIR = 1 << 11;
        /// `wave_packet`.
        const WAVE_PACKET = 1 << 12;
        /// `extra_bytes`.
        const EXTRA_BYTES = 1 << 13;
    }
}
