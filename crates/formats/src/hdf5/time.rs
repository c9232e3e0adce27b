//! A CF time coordinate, such as `days since 1850-1-1`, in any of the calendars that CF defines.

use swathe_core::{File, Result, fail};

use super::{catalog::Variable, field::Field, plan, slab::Along};

const DAY_SECONDS: f64 = 86_400.0;
/// Each unit's spellings, less any plural `s`, and its length in seconds.
const UNITS: [(&str, f64); 8] = [
    ("nanosecond n", 1e-9),
    ("microsecond usec u", 1e-6),
    ("millisecond msec m", 1e-3),
    ("second sec ", 1.0),
    ("minute min", 60.0),
    ("hour hr h", 3600.0),
    ("day d", DAY_SECONDS),
    ("week", 7.0 * DAY_SECONDS),
];
/// The first day of the Gregorian calendar, which followed the Julian 4 October.
const REFORM: Date = [1582, 10, 15];
/// A time further than this from its epoch is a fill value.
const MOST_DAYS: f64 = 1e9;

/// A year, a month and a day.
type Date = [i64; 3];

/// The axis of a variable that is time.
pub struct TimeAxis {
    field: Field,
    count: u64,
    /// How many consecutive bands have one time.
    stride: u64,
    units: String,
    calendar: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Calendar {
    /// Julian until the reform, and Gregorian from then on.
    Standard,
    Gregorian,
    Julian,
    NoLeap,
    AllLeap,
    Days360,
}

/// What the numbers of a time coordinate count, and from when.
struct Epoch {
    calendar: Calendar,
    unit_seconds: f64,
    day: i64,
    /// The seconds from the start of `day`, in UTC.
    seconds: f64,
}

impl TimeAxis {
    /// None unless `variable` counts from a date.
    pub fn new(variable: &Variable, stride: u64) -> Option<Self> {
        let text = |name| variable.attributes().text(name).map(|text| text.trim().to_lowercase());
        let units = text("units").filter(|units| units.contains(" since "))?;
        let (field, calendar) = (variable.field([Along::Columns]), text("calendar").unwrap_or_default());
        Some(Self { field, count: variable.shape()[0], stride, units, calendar })
    }

    /// The time of each of so many bands, in ISO 8601.
    pub async fn read(&self, file: &dyn File, bands: u64) -> Result<Vec<Option<String>>> {
        let Some(epoch) = Epoch::parse(&self.units, &self.calendar) else {
            let (units, calendar) =
                (&self.units, if self.calendar.is_empty() { "standard" } else { &self.calendar });
            fail!(
                Unsupported,
                "its times are in `{units:.60}` of the calendar `{calendar:.30}`, which give no dates"
            );
        };
        let values = self
            .field
            .packing
            .unpack(plan::read(file, &[&self.field], [0..1, 0..self.count]).await?.remove(0));
        Ok((0..bands).map(|band| epoch.time(values[(band / self.stride % self.count) as usize])).collect())
    }
}

impl Epoch {
    fn parse(units: &str, calendar: &str) -> Option<Self> {
        let calendar = Calendar::named(calendar)?;
        let (unit, start) = units.split_once(" since ")?;
        let unit = unit.trim().strip_suffix('s').unwrap_or(unit.trim());
        let unit_seconds = match UNITS.iter().find(|(names, _)| names.split(' ').any(|name| name == unit)) {
            Some((_, seconds)) => *seconds,
            // Only in this calendar do all months have one length.
            None if unit == "month" && calendar == Calendar::Days360 => 30.0 * DAY_SECONDS,
            None => return None,
        };
        let (date, rest) = start.trim().split_once([' ', 't']).unwrap_or((start.trim(), ""));
        let (sign, date) = date.strip_prefix('-').map_or((1, date), |date| (-1, date));
        let mut parts =
            date.trim_end_matches('z').split('-').map(|part| part.parse::<u16>().ok().map(i64::from));
        let date =
            [sign * parts.next()??, parts.next().unwrap_or(Some(1))?, parts.next().unwrap_or(Some(1))?];
        let day = calendar.day_of(date);
        let rest = rest.trim().trim_end_matches("utc").trim_end_matches("gmt").trim_end_matches('z').trim();
        let (clock, zone) = rest.split_at(rest.find(['+', '-', ' ']).unwrap_or(rest.len()));
        let seconds = clock_seconds(clock)? - zone_seconds(zone.trim())?;
        (calendar.date_of(day) == date).then_some(Self { calendar, unit_seconds, day, seconds })
    }

    fn time(&self, value: f64) -> Option<String> {
        let seconds = value * self.unit_seconds + self.seconds;
        if seconds.is_nan() || seconds.abs() > MOST_DAYS * DAY_SECONDS {
            return None;
        }
        // A fraction of a day or an hour seldom comes to a whole second exactly.
        let milliseconds =
            if self.unit_seconds > 1.0 { seconds.round() * 1e3 } else { (seconds * 1e3).round() } as i64;
        let ([year, month, day], within) = (
            self.calendar.date_of(self.day + milliseconds.div_euclid(86_400_000)),
            milliseconds.rem_euclid(86_400_000),
        );
        let [hour, minute, second] = [within / 3_600_000, within / 60_000 % 60, within / 1000 % 60];
        let fraction = if within % 1000 == 0 { String::new() } else { format!(".{:03}", within % 1000) };
        let (sign, year) = (if year < 0 { "-" } else { "" }, year.abs());
        Some(format!("{sign}{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}{fraction}Z"))
    }
}

fn clock_seconds(clock: &str) -> Option<f64> {
    let parts = clock.splitn(3, ':').filter(|part| !part.is_empty()).zip([3600.0, 60.0, 1.0]);
    let all = parts.map(|(part, seconds)| Some(part.parse::<f64>().ok()? * seconds)).sum::<Option<f64>>();
    // `120000` is no count of hours.
    all.filter(|seconds| *seconds <= DAY_SECONDS)
}

/// A zone is written like `-6`, `-06:00` or `+0530`.
fn zone_seconds(zone: &str) -> Option<f64> {
    let (sign, digits) =
        zone.strip_prefix('-').map_or((1.0, zone.trim_start_matches('+')), |digits| (-1.0, digits));
    let seconds = match digits.parse::<u16>() {
        Ok(packed) if digits.len() > 2 => f64::from(packed / 100) * 3600.0 + f64::from(packed % 100) * 60.0,
        _ => clock_seconds(digits)?,
    };
    Some(sign * seconds)
}

impl Calendar {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "" | "standard" | "gregorian" => Self::Standard,
            "proleptic_gregorian" | "utc" | "tai" => Self::Gregorian,
            "julian" => Self::Julian,
            "noleap" | "365_day" => Self::NoLeap,
            "all_leap" | "366_day" => Self::AllLeap,
            "360_day" | "360" => Self::Days360,
            _ => return None,
        })
    }

    /// The number of a year's first day. The Julian and Gregorian calendars give any one day the same number.
    fn new_year(self, year: i64) -> i64 {
        let before = |every: i64| (year - 1).div_euclid(every);
        match self {
            Self::Standard | Self::Gregorian => 365 * year + before(4) - before(100) + before(400),
            Self::Julian => 365 * year + before(4) - 2,
            Self::NoLeap => 365 * year,
            Self::AllLeap => 366 * year,
            Self::Days360 => 360 * year,
        }
    }

    fn months(self, year: i64) -> [i64; 12] {
        match self.new_year(year + 1) - self.new_year(year) {
            360 => [30; 12],
            days => [31, days - 337, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31],
        }
    }

    fn day_of(self, date @ [year, month, day]: Date) -> i64 {
        let own = if self == Self::Standard && date < REFORM { Self::Julian } else { self };
        own.new_year(year) + own.months(year).iter().take((month - 1).max(0) as usize).sum::<i64>() + day - 1
    }

    fn date_of(self, number: i64) -> Date {
        let own = if self == Self::Standard && number < self.day_of(REFORM) { Self::Julian } else { self };
        let mut year = (400 * number).div_euclid(own.new_year(400) - own.new_year(0)) + 1;
        while own.new_year(year) > number {
            year -= 1;
        }
        let (mut month, mut day) = (0, number - own.new_year(year));
        for length in own.months(year) {
            if day < length {
                break;
            }
            (month, day) = (month + 1, day - length);
        }
        [year, month + 1, day + 1]
    }
}
