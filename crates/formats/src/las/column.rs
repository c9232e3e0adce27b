//! The columns of a point format, and how each is taken from decoded fields.

use serde::{Deserialize, Serialize};
use swathe_core::{NumberType, Values};
use swathe_laz::{Columns, Fields, RecordFormat};

const WAVE_PACKET_LENGTH: usize = 29;

/// A named attribute of every point.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub origin: Origin,
}

/// Where a column's values are.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Origin {
    Coordinate { axis: usize },
    StoredCoordinate { axis: usize },
    Intensity,
    Returns { shift: u8 },
    Flags { shift: u8, mask: u8 },
    Classification,
    ScanAngle { degrees: f32 },
    UserData,
    PointSourceId,
    GpsTime,
    Colour { channel: usize },
    Nir,
    WavePacket { at: usize, number: NumberType },
    ExtraBytes { at: usize, number: NumberType, scale_and_offset: Option<[f64; 2]>, no_data: Option<f64> },
    RecordNumber,
}

/// The columns that the specification gives a format.
pub fn standard(format: RecordFormat) -> Vec<Column> {
    let extended = format.point_format() >= 6;
    let flag = |shift| Origin::Flags { shift, mask: 1 };
    let wave = |at, number| Origin::WavePacket { at, number };
    let all = [
        ("x", Origin::Coordinate { axis: 0 }),
        ("y", Origin::Coordinate { axis: 1 }),
        ("z", Origin::Coordinate { axis: 2 }),
        ("intensity", Origin::Intensity),
        ("return_number", Origin::Returns { shift: 0 }),
        ("number_of_returns", Origin::Returns { shift: 4 }),
        ("classification", Origin::Classification),
        ("synthetic", flag(0)),
        ("key_point", flag(1)),
        ("withheld", flag(2)),
        ("overlap", flag(3)),
        ("scanner_channel", Origin::Flags { shift: 4, mask: 3 }),
        ("scan_direction_flag", flag(6)),
        ("edge_of_flight_line", flag(7)),
        ("scan_angle", Origin::ScanAngle { degrees: if extended { 0.006 } else { 1.0 } }),
        ("user_data", Origin::UserData),
        ("point_source_id", Origin::PointSourceId),
        ("gps_time", Origin::GpsTime),
        ("red", Origin::Colour { channel: 0 }),
        ("green", Origin::Colour { channel: 1 }),
        ("blue", Origin::Colour { channel: 2 }),
        ("nir", Origin::Nir),
        ("wavepacket_index", wave(0, NumberType::U8)),
        ("wavepacket_offset", wave(1, NumberType::U64)),
        ("wavepacket_size", wave(9, NumberType::U32)),
        ("return_point_wave_location", wave(13, NumberType::F32)),
        ("x_t", wave(17, NumberType::F32)),
        ("y_t", wave(21, NumberType::F32)),
        ("z_t", wave(25, NumberType::F32)),
    ];
    all.into_iter()
        .filter(|(name, _)| extended || !matches!(*name, "overlap" | "scanner_channel"))
        .filter(|(_, origin)| format.fields().contains(origin.field()))
        .map(|(name, origin)| Column { name: name.to_owned(), origin })
        .collect()
}

impl Origin {
    /// The same column before its scale and offset.
    pub fn stored(self) -> Self {
        match self {
            Self::Coordinate { axis } => Self::StoredCoordinate { axis },
            Self::ExtraBytes { at, number, .. } => {
                Self::ExtraBytes { at, number, scale_and_offset: None, no_data: None }
            }
            other => other,
        }
    }

    /// The LAZ fields that must be decoded for this column.
    pub fn field(self) -> Fields {
        match self {
            Self::Coordinate { axis: 2 } | Self::StoredCoordinate { axis: 2 } => Fields::Z,
            Self::Coordinate { .. } | Self::StoredCoordinate { .. } | Self::RecordNumber => Fields::XY,
            Self::Intensity => Fields::INTENSITY,
            Self::Returns { .. } => Fields::RETURNS,
            Self::Flags { .. } => Fields::FLAGS,
            Self::Classification => Fields::CLASSIFICATION,
            Self::ScanAngle { .. } => Fields::SCAN_ANGLE,
            Self::UserData => Fields::USER_DATA,
            Self::PointSourceId => Fields::POINT_SOURCE_ID,
            Self::GpsTime => Fields::GPS_TIME,
            Self::Colour { .. } => Fields::RGB,
            Self::Nir => Fields::NIR,
            Self::WavePacket { .. } => Fields::WAVE_PACKET,
            Self::ExtraBytes { .. } => Fields::EXTRA_BYTES,
        }
    }

    /// The type of the column's values.
    pub fn number(self) -> NumberType {
        match self {
            Self::Coordinate { .. } | Self::GpsTime | Self::ExtraBytes { scale_and_offset: Some(_), .. } => {
                NumberType::F64
            }
            Self::ExtraBytes { number, no_data: Some(_), .. } if !number.is_float() => NumberType::F64,
            Self::Returns { .. } | Self::Flags { .. } | Self::Classification | Self::UserData => {
                NumberType::U8
            }
            Self::Intensity | Self::PointSourceId | Self::Colour { .. } | Self::Nir => NumberType::U16,
            Self::StoredCoordinate { .. } => NumberType::I32,
            Self::RecordNumber => NumberType::U32,
            Self::ScanAngle { .. } => NumberType::F32,
            Self::WavePacket { number, .. } | Self::ExtraBytes { number, .. } => number,
        }
    }

    /// Extracts the column from decoded fields. `scaling` holds the scale and offset of each axis.
    pub fn values(self, raw: &Columns, format: RecordFormat, scaling: &[[f64; 2]; 3]) -> Values {
        fn each<A: Copy, B>(values: &[A], convert: impl Fn(A) -> B) -> Values
        where
            Values: From<Vec<B>>,
        {
            values.iter().map(|&value| convert(value)).collect::<Vec<B>>().into()
        }
        match self {
            Self::Coordinate { axis } => {
                let [scale, offset] = scaling[axis];
                each([&raw.x, &raw.y, &raw.z][axis], |stored| f64::from(stored) * scale + offset)
            }
            Self::StoredCoordinate { axis } => [&raw.x, &raw.y, &raw.z][axis].clone().into(),
            Self::RecordNumber => (0..raw.len() as u32).collect::<Vec<_>>().into(),
            Self::Intensity => raw.intensity.clone().into(),
            Self::Returns { shift } => each(&raw.returns, |returns| returns >> shift & 15),
            Self::Flags { shift, mask } => each(&raw.flags, |flags| flags >> shift & mask),
            Self::Classification => raw.classification.clone().into(),
            Self::ScanAngle { degrees } => each(&raw.scan_angle, |steps| f32::from(steps) * degrees),
            Self::UserData => raw.user_data.clone().into(),
            Self::PointSourceId => raw.point_source_id.clone().into(),
            Self::GpsTime => raw.gps_time.clone().into(),
            Self::Colour { channel } => [&raw.red, &raw.green, &raw.blue][channel].clone().into(),
            Self::Nir => raw.nir.clone().into(),
            Self::WavePacket { at, number } => number.gather(&raw.wave_packet, WAVE_PACKET_LENGTH, at),
            Self::ExtraBytes { at, number, scale_and_offset, no_data } => {
                let stored = number.gather(&raw.extra_bytes, format.extra_bytes(), at);
                let [scale, offset] = scale_and_offset.unwrap_or([1.0, 0.0]);
                match (&stored, scale_and_offset, no_data) {
                    (_, None, None) => stored,
                    (_, Some(_), None) => each(&stored.to_f64(), |stored| stored * scale + offset),
                    (Values::F32(values), None, Some(no_data)) => {
                        each(values, |stored| if stored == no_data as f32 { f32::NAN } else { stored })
                    }
                    (_, _, Some(no_data)) => each(&stored.to_f64(), |stored| {
                        if stored == no_data { f64::NAN } else { stored * scale + offset }
                    }),
                }
            }
        }
    }
}
