//! Keeping interpolated heights below the water's surface, where a barrier's polygons say that there is water.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use swathe_core::{Axis, Increment, Result, Window};
use swathe_crs::Crs;
use swathe_engine::{placement::Placement, polygons::Polygons, tally::Tally};
use swathe_formats::raster::place;

use crate::{
    dem::{Dem, geotransform_of},
    step_down::StepDown,
};

const SEA: &str = "ocean";
/// The distance from the sea is measured on a lattice with this many steps to the reach.
const REACH_STEPS: f64 = 32.0;

#[derive(Serialize, Deserialize)]
pub struct WaterCaps {
    geotransform: [f64; 6],
    /// From the DEM's coordinates to the polygons'.
    placement: Placement,
    /// Where classes overlap, the later one counts.
    classes: Vec<Class>,
    /// The cap outside every polygon.
    elsewhere: Option<f32>,
    /// How far from the sea the other classes are capped, along x and y. `None` for all the way.
    reach: Option<[f64; 2]>,
}

#[derive(Serialize, Deserialize)]
struct Class {
    polygons: Polygons,
    cap: Option<f32>,
    is_sea: bool,
}

impl WaterCaps {
    /// The caps for `dem`, if it has a barrier and the settings have a cap.
    pub fn new(dem: &Dem, settings: &StepDown) -> Result<Option<Self>> {
        let Some(shapes) = dem.polygons.filter(|_| !settings.caps.is_empty()) else { return Ok(None) };
        let cap = |class: &str| settings.caps.iter().rfind(|(name, _)| name == class).map(|(_, cap)| *cap);
        let (crs, placement) = (dem.source.crs(), Placement::between(None, None));
        let (geotransform, elsewhere) = (geotransform_of(dem.layout)?, cap(SEA).or(cap("water")));
        let mut caps = Self { geotransform, placement, classes: Vec::new(), elsewhere, reach: None };
        if shapes.is_empty() {
            return Ok(Some(caps));
        }
        let (area, classes) = shapes.classes_beside(crs.is_some(), "class")?;
        let area = area.beside_crs(crs)?;
        caps.placement = Placement::between(crs, area.crs.as_ref()).within(&area);
        for (name, polygons) in classes {
            let name = if name.is_empty() { "land" } else { &name };
            caps.classes.push(Class { polygons, cap: cap(name), is_sea: name == SEA });
        }
        caps.reach = settings.inland_reach.map(|metres| match &area.crs {
            Some(crs) if crs.is_geographic() => {
                let [x, y] = [Axis::X, Axis::Y].map(|axis| Increment::Metres(metres).in_degrees(axis));
                [x / libm::cos(area.extent.centre()[1].to_radians()).max(0.01), y]
            }
            crs => [metres / crs.as_ref().and_then(Crs::linear_unit).map_or(1.0, |unit| unit.metres); 2],
        });
        let has_sea = caps.classes.iter().any(|class| class.is_sea);
        if caps.reach.is_some() && !has_sea && caps.classes.iter().any(|class| class.cap.is_some()) {
            let warning = "it has no polygon of the class `ocean`, so its other waters count as inland and are not \
                           capped; `inland_decay_dist=0` caps them";
            dem.notes.borrow_mut().warn("barrier", warning);
        }
        Ok(Some(caps))
    }

    /// Lowers to its cap each of the `heights` of `core` that may be water.
    pub fn apply(&self, core: Window, heights: &mut [f32], may_be_water: &[bool]) -> Result<()> {
        let all = self.classes.iter().filter_map(|class| class.cap).chain(self.elsewhere);
        let (lowest, width) = (all.fold(f32::MAX, f32::min), core.size[0] as usize);
        let high =
            Vec::from_iter((0..may_be_water.len()).filter(|&at| may_be_water[at] && heights[at] > lowest));
        if high.is_empty() {
            return Ok(());
        }
        let centre = |&at: &usize| {
            let [column, row] = [core.first[0] + (at % width) as i64, core.first[1] + (at / width) as i64];
            <(f64, f64)>::from(place(&self.geotransform, [column as f64 + 0.5, row as f64 + 0.5]))
        };
        let (mut x, mut y): (Vec<f64>, Vec<f64>) = high.iter().map(centre).unzip();
        let placed = self.placement.apply([&mut x, &mut y], &mut Tally::default())?;
        let mut is_unclaimed = placed.unwrap_or_else(|| vec![true; high.len()]);
        let mut caps = vec![self.elsewhere; high.len()];
        for class in self.classes.iter().rev() {
            let mut is_inside = is_unclaimed.clone();
            class.polygons.narrow([&x, &y], [0.0; 2], &mut is_inside);
            let mut inside = Vec::from_iter((0..high.len()).filter(|&at| is_inside[at]));
            inside.iter().for_each(|&at| (caps[at], is_unclaimed[at]) = (None, false));
            if let Some(reach) = self.reach.filter(|_| class.cap.is_some() && !class.is_sea) {
                self.keep_near_sea(&mut inside, [&x, &y], reach);
            }
            inside.iter().for_each(|&at| caps[at] = class.cap);
        }
        for (&at, cap) in high.iter().zip(caps) {
            heights[at] = heights[at].min(cap.unwrap_or(f32::MAX));
        }
        Ok(())
    }

    /// Keeps the `points` that are within `reach` of the sea. Those in one step of a lattice share an answer.
    fn keep_near_sea(&self, points: &mut Vec<usize>, coordinates: [&[f64]; 2], reach: [f64; 2]) {
        let Some(sea) = self.classes.iter().find(|class| class.is_sea) else { return points.clear() };
        let step = reach.map(|reach| reach / REACH_STEPS);
        let node = |at: usize| [0, 1].map(|axis| (coordinates[axis][at] / step[axis]).round() as i64);
        let mut nodes = BTreeMap::from_iter(points.iter().map(|&at| (node(at), true)));
        let [x, y] =
            [0, 1].map(|axis| Vec::from_iter(nodes.keys().map(|node| node[axis] as f64 * step[axis])));
        let mut is_near = vec![true; nodes.len()];
        sea.polygons.narrow([&x, &y], reach, &mut is_near);
        nodes.values_mut().zip(is_near).for_each(|(answer, is_near)| *answer = is_near);
        points.retain(|&at| nodes[&node(at)]);
    }
}
