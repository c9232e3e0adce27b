//! Land and water as polygons, from OpenStreetMap.

mod areas;
mod coast;
mod overpass;

use swathe_core::{Extent, Host, Result};
use swathe_raster::zone::{
    Polygons,
    rings::{Ring, shifted},
    split_by,
};
use swathe_remote::Remote;
use swathe_sources::region::sides;

use self::areas::MappedArea;
pub use self::overpass::SERVICE;

/// What is mapped besides the coastline. Waters are cut out of the land, and reefs and breakwaters are added to it.
pub struct Included {
    pub rivers: bool,
    pub lakes: bool,
    pub estuaries: bool,
    pub wetlands: bool,
    pub reefs: bool,
    pub breakwaters: bool,
    /// Smaller waters are left out.
    pub min_area_sqm: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Land,
    Reef,
    Breakwater,
    Ocean,
    Estuary,
    River,
    Lake,
    Wetland,
}

/// Polygons of longitude and latitude. The classes do not overlap, and together they fill the extent.
#[derive(Default)]
pub struct Landmask {
    classes: [Polygons; 8],
    /// One for each mapped area that is left out because its outline is broken.
    pub warnings: Vec<String>,
}

impl Included {
    fn has(&self, class: Class) -> bool {
        match class {
            Class::Land | Class::Ocean => true,
            Class::Reef => self.reefs,
            Class::Breakwater => self.breakwaters,
            Class::Estuary => self.estuaries,
            Class::River => self.rivers,
            Class::Lake => self.lakes,
            Class::Wetland => self.wetlands,
        }
    }
}

impl Class {
    pub const ALL: [Self; 8] = [
        Self::Land,
        Self::Reef,
        Self::Breakwater,
        Self::Ocean,
        Self::Estuary,
        Self::River,
        Self::Lake,
        Self::Wetland,
    ];
    /// Where mapped areas overlap, the first of these has the ground.
    const PRECEDENCE: [Self; 6] =
        [Self::Breakwater, Self::Reef, Self::Estuary, Self::Wetland, Self::Lake, Self::River];

    pub fn name(self) -> &'static str {
        ["land", "reef", "breakwater", "ocean", "estuary", "river", "lake", "wetland"][self as usize]
    }

    pub fn is_dry(self) -> bool {
        matches!(self, Self::Land | Self::Reef | Self::Breakwater)
    }
}

/// The land and water of `extent`, which is in longitude and latitude and may run past the antimeridian.
pub async fn find<H: Host>(host: &Remote<'_, H>, extent: Extent, included: &Included) -> Result<Landmask> {
    let mut mask = Landmask::default();
    for side in sides(extent.intersection(&Extent::WORLD.widened(360.0, 0.0))) {
        let elements = overpass::features(host, &side, included).await?;
        let land = coast::land(host, &side, &elements).await?;
        let areas = areas::of(&elements, &side, included, &mut mask.warnings);
        // A side that was turned to lie within 180 degrees is turned back.
        let turn = ((extent.centre()[0] - side.centre()[0]) / 360.0).round() * 360.0;
        mask.add(&side, land, &areas, turn);
    }
    Ok(mask)
}

impl Landmask {
    pub fn of(&self, class: Class) -> &Polygons {
        &self.classes[class as usize]
    }

    fn add(&mut self, side: &Extent, land: Vec<Ring>, areas: &[MappedArea], turn: f64) {
        let turned = |polygons: Polygons| {
            polygons.into_iter().map(move |rings| rings.iter().map(|ring| shifted(ring, turn)).collect())
        };
        let chosen = |is_chosen: &dyn Fn(&MappedArea) -> bool| -> Polygons {
            areas.iter().filter(|area| is_chosen(area)).flat_map(|area| area.polygons.clone()).collect()
        };
        let whole = vec![vec![outline(side)]];
        let [mut ocean, mut land] = split(&whole, &if land.is_empty() { Vec::new() } else { vec![land] });
        for class in Class::PRECEDENCE {
            let [ashore, afloat];
            [land, ashore] = split(&land, &chosen(&|area| area.class == class && !area.is_bay));
            [ocean, afloat] = split(&ocean, &chosen(&|area| area.class == class));
            self.classes[class as usize].extend(turned(ashore).chain(turned(afloat)));
        }
        self.classes[Class::Land as usize].extend(turned(land));
        self.classes[Class::Ocean as usize].extend(turned(ocean));
    }
}

/// The parts of `subject` that the rings of `cover` do not wind around, and those that they do.
fn split(subject: &Polygons, cover: &Polygons) -> [Polygons; 2] {
    if subject.is_empty() { Default::default() } else { split_by(subject, cover) }
}

/// Anticlockwise from the south-west corner.
fn outline(&Extent { west, east, south, north }: &Extent) -> Ring {
    vec![[west, south], [east, south], [east, north], [west, north], [west, south]]
}

/// Ways that share a node have the same position there, to the bit.
fn node(position: [f64; 2]) -> [u64; 2] {
    position.map(f64::to_bits)
}
