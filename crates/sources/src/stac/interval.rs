//! Dates as people write them, and as STAC wants them.

use regex_lite::Regex;
use swathe_core::{ErrorCode, Result, fail};

const TIME: &str =
    r"^(\d{4})(?:-(\d\d)(?:-(\d\d)(?:[Tt ](\d\d:\d\d:\d\d(?:\.\d+)?)([Zz]|[+-]\d\d:\d\d)?)?)?)?$";

/// Converts a date `A` or a range `A/B` to RFC 3339. A year, month or day stands for all of it, and `..` or nothing for
/// an open end.
pub fn interval(text: &str) -> Result<String> {
    let pattern = Regex::new(TIME).map_err(|cause| ErrorCode::Internal.error(cause.to_string()))?;
    let (first, last) = text.split_once('/').unwrap_or((text, text));
    let (Some([start, _]), Some([_, end])) = (span(&pattern, first.trim()), span(&pattern, last.trim()))
    else {
        fail!(InvalidArgument, "cannot read the date `{text}`: write 2024, 2024-06-30 or 2024-01/2024-06")
    };
    match (start.as_str(), end.as_str()) {
        ("..", "..") => fail!(InvalidArgument, "the dates `{text}` have neither a start nor an end"),
        _ if start == end => Ok(start),
        _ if end != ".." && start.get(..10) > end.get(..10) => {
            fail!(InvalidArgument, "the dates `{text}` are reversed")
        }
        _ => Ok(format!("{start}/{end}")),
    }
}

/// The first and last instants of one date.
fn span(pattern: &Regex, text: &str) -> Option<[String; 2]> {
    if matches!(text, "" | "..") {
        return Some(["..", ".."].map(String::from));
    }
    let parts = pattern.captures(text)?;
    let [year, month, day] = [1, 2, 3].map(|place| parts.get(place)?.as_str().parse::<u32>().ok());
    let (year, last_month) = (year?, month.unwrap_or(12));
    let days = match last_month {
        2 if year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) => 29,
        2 => 28,
        4 | 6 | 9 | 11 => 30,
        1..=12 => 31,
        _ => return None,
    };
    let last_day = Some(day.unwrap_or(days)).filter(|day| (1..=days).contains(day))?;
    let [time, zone] = [4, 5].map(|place| parts.get(place).map(|part| part.as_str()));
    let instant = |month: u32, day: u32, edge: &str| {
        format!("{year:04}-{month:02}-{day:02}T{}{}", time.unwrap_or(edge), zone.unwrap_or("Z"))
    };
    Some([
        instant(month.unwrap_or(1), day.unwrap_or(1), "00:00:00"),
        instant(last_month, last_day, "23:59:59.999999"),
    ])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_stands_for_all_of_it() {
        for (text, want) in [
            ("1969", "1969-01-01T00:00:00Z/1969-12-31T23:59:59.999999Z"),
            ("2023-12-30/2024-02", "2023-12-30T00:00:00Z/2024-02-29T23:59:59.999999Z"),
            ("/2100-02", "../2100-02-28T23:59:59.999999Z"),
            ("2024-06-01T12:00:00/..", "2024-06-01T12:00:00Z/.."),
            ("2024-06-01T12:00:00-07:00", "2024-06-01T12:00:00-07:00"),
        ] {
            assert_eq!(interval(text).unwrap(), want);
        }
        for text in ["", "../..", "June", "2024-13", "2023-02-29", "2024/2023", "2024/06/01"] {
            assert!(interval(text).is_err(), "{text}");
        }
    }
}
