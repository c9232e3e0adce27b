//! Keeping each source to the ground that its entry has been given, in whole cells of the DEM.

use swathe_core::{Extent, Increment, Lattice, Result};
use swathe_crs::Crs;
use swathe_engine::{
    pipeline::Pipeline,
    polygons::Polygons as Outlines,
    steps::{Always, PolygonClip, Verdict, Within},
};
use swathe_raster::{
    mask::CellMask,
    zone::{Pixels, Polygons},
};
use swathe_sources::region::Area;

use crate::{frame::Frame, mask::Mask};

/// The ground that an entry keeps and loses, in `crs`.
pub struct Claim<'a> {
    pub accepted: Polygons,
    pub excluded: Polygons,
    pub crs: &'a Crs,
}

impl Claim<'_> {
    /// Removes the points outside the accepted ground, and in each cell over `region` that has any of the excluded.
    pub fn enforce(self, increments: [Increment; 2], region: &Area, pipeline: &mut Pipeline) -> Result<()> {
        if self.accepted.is_empty() {
            pipeline.filter(Always(false), &Verdict::default());
            return Ok(());
        }
        let extent = Extent::around(self.accepted.iter().flatten().flatten());
        let area = Area { extent, crs: Some(self.crs.clone()) }.beside_crs(pipeline.crs())?;
        let clip =
            PolygonClip { polygons: Outlines::new(self.accepted).into(), leeway: pipeline.leeway_in(&area) };
        pipeline.filter(
            Within { placement: pipeline.placement_in(&area), clip: Some(clip) },
            &Verdict::default(),
        );
        if !self.excluded.is_empty() {
            let frame = Frame::new(increments, region, pipeline)?;
            let (lattice, window) = Lattice::over(&frame.area.extent, frame.size)?;
            let excluded = frame.take(&self.excluded, Some(self.crs))?;
            let cells = CellMask::of_polygons(lattice, window.size, &excluded, Pixels::Touched)?.into();
            let outside = Verdict { invert: true, ..Verdict::default() };
            pipeline.filter(Mask { area: frame.area, cells }.test_for(pipeline), &outside);
        }
        Ok(())
    }
}
