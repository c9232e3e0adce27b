//! Regions as users type them.

use crate::{Extent, Result, fail};

/// A rectangle of interest, and the CRS that the user gave for it.
#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    /// The edges.
    pub extent: Extent,
    /// The coordinate reference system, not yet parsed.
    pub crs: Option<String>,
}

impl Region {
    /// Checks that the edges are finite and in order.
    pub fn new(extent: Extent, crs: Option<String>) -> Result<Self> {
        let Extent { west, east, south, north } = extent;
        if !extent.edges().iter().all(|edge| edge.is_finite()) {
            fail!(InvalidRegion, "region {extent} has an edge that is not a finite number");
        }
        if west > east {
            let swapped = Extent { west: east, east: west, ..extent };
            let across = Extent { east: east + 360.0, ..extent };
            let other = match across.west < across.east && swapped.fits_degrees() {
                true => format!(", or {across} to cross the antimeridian"),
                false => String::new(),
            };
            fail!(
                InvalidRegion,
                "region {extent} is reversed: west is beyond east, and the order is west/east/south/north. \
                 Write {swapped} for the box between them{other}"
            );
        }
        if south > north {
            fail!(
                InvalidRegion,
                "region {extent} is reversed: south is beyond north, and the order is west/east/south/north"
            );
        }
        if west == east || south == north {
            fail!(InvalidRegion, "region {extent} has no area");
        }
        Ok(Self { extent, crs })
    }

    /// Splits off a trailing `@CRS` or `,EPSG:n`.
    pub fn split_crs(text: &str) -> (&str, Option<&str>) {
        let after_comma = || {
            let (edges, crs) = text.rsplit_once(',')?;
            crs.trim().to_ascii_uppercase().starts_with("EPSG").then_some((edges, crs))
        };
        match text.split_once('@').or_else(after_comma) {
            Some((edges, crs)) => (edges.trim(), Some(crs.trim())),
            None => (text.trim(), None),
        }
    }

    /// Parses `w/e/s/n`, `-Rw/e/s/n`, `--region=w/e/s/n` or `[w,e,s,n]`, each with an optional CRS.
    /// As in Fetchez, fields after the fourth of a slashed region are ignored.
    pub fn parse(text: &str) -> Result<Self> {
        let (edges, crs) = Self::split_crs(text);
        let edges = edges.strip_prefix("-R").or_else(|| edges.strip_prefix("--region=")).unwrap_or(edges);
        let fields: Vec<&str> = match edges.strip_prefix('[').and_then(|list| list.strip_suffix(']')) {
            Some(list) => list.split(',').collect(),
            None => edges.split('/').take(4).collect(),
        };
        let numbers: Option<Vec<f64>> = fields.iter().map(|field| field.trim().parse().ok()).collect();
        let Some(Ok(edges)) = numbers.map(<[f64; 4]>::try_from) else {
            fail!(InvalidRegion, "cannot read region `{text}`: write four numbers as west/east/south/north");
        };
        Self::new(edges.into(), crs.map(str::to_owned))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorCode;

    #[test]
    fn every_spelling_gives_the_same_box() {
        let extent = Extent::from([-105.0, -104.5, 39.0, 40.0]);
        for text in [
            "-105/-104.5/39/40",
            "-R-105/-104.5/39/40",
            "--region=-105/-104.5/39/40",
            "[-105, -104.5, 39, 40]",
            " -105 / -104.5 / 39 / 40 ",
            "-105/-104.5/39/40/0/100",
        ] {
            assert_eq!(Region::parse(text), Ok(Region { extent, crs: None }), "{text}");
            for suffix in ["@EPSG:4269", ",EPSG:4269"] {
                let crs = Some("EPSG:4269".to_owned());
                assert_eq!(Region::parse(&format!("{text}{suffix}")), Ok(Region { extent, crs }));
            }
        }
    }

    #[test]
    fn west_beyond_east_suggests_both_readings() {
        let message = Region::parse("170/-170/10/20").unwrap_err().message;
        assert!(message.contains("-170/170/10/20") && message.contains("170/190/10/20"), "{message}");
    }

    #[test]
    fn nonsense_is_refused() {
        for text in ["", "1/2/3", "1,2,3,4", "a/b/c/d", "0/1/2/1", "0/0/1/2", "0/nan/0/1", "[0,1,0,1,5]"] {
            assert_eq!(Region::parse(text).unwrap_err().code, ErrorCode::InvalidRegion, "{text}");
        }
    }
}
