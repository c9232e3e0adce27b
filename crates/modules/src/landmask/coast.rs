//! From ways of the coastline, which have the land on their left, to rings that wind around a box's land.

use std::collections::HashMap;

use swathe_core::{Error, ErrorCode, Extent, Host, Result};
use swathe_raster::zone::rings::Ring;
use swathe_remote::Remote;

use super::{
    node, outline,
    overpass::{self, Element},
};

/// OpenStreetMap's positions are whole multiples of this many degrees.
const STEP: f64 = 1e-7;
/// How many degrees north the first search for a coast outside the box goes.
const NEARBY: f64 = 2.0;

type Line = Vec<[f64; 2]>;

/// A box whose edges lie between the steps, so that every node is either inside it or outside.
struct Frame(Extent);

/// A stretch of a way within the frame.
struct Piece {
    line: Line,
    /// Where it enters and where it leaves the frame, if it does, as by [`Frame::place`].
    enters: Option<f64>,
    leaves: Option<f64>,
}

/// Rings whose winding number is not zero on the land of `extent`. They may reach a little beyond it.
pub async fn land<H: Host>(host: &Remote<'_, H>, extent: &Extent, elements: &[Element]) -> Result<Vec<Ring>> {
    let frame = Frame::around(extent);
    let pieces: Vec<_> = ways(elements).flat_map(|way| frame.pieces(&way)).collect();
    let mut rings = frame.rings(&pieces)?;
    if pieces.iter().all(|piece| piece.enters.is_none())
        && is_land(host, [frame.0.west, frame.0.north]).await?
    {
        rings.push(outline(&frame.0));
    }
    // The frame stops just short of the antimeridian, where the coastline is cut.
    for [x, _] in rings.iter_mut().flatten() {
        if *x == frame.0.west {
            *x = x.min(extent.west);
        } else if *x == frame.0.east {
            *x = x.max(extent.east);
        }
    }
    Ok(rings)
}

fn ways(elements: &[Element]) -> impl Iterator<Item = Line> {
    elements.iter().filter(|element| element.tag("natural") == "coastline").map(Element::line)
}

/// Decides by the first coast to the north of a place. The North Pole is at sea.
async fn is_land<H: Host>(host: &Remote<'_, H>, [x, y]: [f64; 2]) -> Result<bool> {
    for north in [(y + NEARBY).min(90.0), 90.0] {
        let found = overpass::coastline(host, &[x, x, y.min(north), north].into()).await?;
        // Each crossing's latitude, and whether the land is to its south.
        let mut crossings = Vec::new();
        for way in ways(&found) {
            for edge in way.windows(2).filter(|edge| (edge[0][0] < x) != (edge[1][0] < x)) {
                let ([ax, ay], [bx, by]) = (edge[0], edge[1]);
                crossings.push((ay + (x - ax) / (bx - ax) * (by - ay), bx < ax));
            }
        }
        crossings.retain(|&(latitude, _)| y < latitude && latitude <= north);
        crossings.sort_by(|a, b| a.0.total_cmp(&b.0));
        crossings.extend((north == 90.0).then_some((90.0, false)));
        match crossings[..] {
            [(latitude, first), (_, second), ..] if first == second => return Err(broken([x, latitude])),
            [(_, first), ..] => return Ok(first),
            [] => {}
        }
    }
    Ok(false)
}

fn broken([x, y]: [f64; 2]) -> Error {
    ErrorCode::Damaged.error(format!(
        "OpenStreetMap's coastline has a gap or runs the wrong way near {x:.5}, {y:.5}, so land cannot be told from \
         sea; such faults are usually mended within a day, or a file of land polygons can be the barrier"
    ))
}

impl Frame {
    fn around(extent: &Extent) -> Self {
        // The fractions are unrelated, so that no edge between two nodes passes through a corner.
        let off = |edge: f64, steps: f64| ((edge / STEP).round() + steps) * STEP;
        Self(Extent {
            west: off(extent.west, -1.3719).max(off(-180.0, 2.3719)),
            east: off(extent.east, 1.4241).min(off(180.0, -2.4241)),
            south: off(extent.south, -1.5813),
            north: off(extent.north, 1.6577),
        })
    }

    /// How far around the frame a position on its `side` is, from 0 to 4, anticlockwise from the south-west corner.
    fn place(&self, side: usize, [x, y]: [f64; 2]) -> f64 {
        let Extent { west, east, south, north } = self.0;
        let [across, up] = [(x - west) / (east - west), (y - south) / (north - south)];
        [across, 1.0 + up, 3.0 - across, 4.0 - up][side]
    }

    /// Where an edge crosses the frame, with each crossing's place, in the order that it does so.
    fn crossings(&self, from: [f64; 2], to: [f64; 2]) -> Vec<([f64; 2], f64)> {
        let Extent { west, east, south, north } = self.0;
        let mut found = Vec::new();
        for (side, (axis, limit)) in [(1, south), (0, east), (1, north), (0, west)].into_iter().enumerate() {
            if (from[axis] < limit) != (to[axis] < limit) {
                let (along, mut at) = ((limit - from[axis]) / (to[axis] - from[axis]), [limit; 2]);
                at[1 - axis] = from[1 - axis] + along * (to[1 - axis] - from[1 - axis]);
                found.extend(self.0.contains(at[0], at[1]).then(|| (along, at, self.place(side, at))));
            }
        }
        found.sort_by(|a, b| a.0.total_cmp(&b.0));
        found.into_iter().map(|(_, at, place)| (at, place)).collect()
    }

    fn pieces(&self, way: &[[f64; 2]]) -> Vec<Piece> {
        let start = |at, enters| Piece { line: vec![at], enters, leaves: None };
        let mut open = way.first().filter(|&&[x, y]| self.0.contains(x, y)).map(|&at| start(at, None));
        let mut pieces = Vec::new();
        for edge in way.windows(2) {
            for (at, place) in self.crossings(edge[0], edge[1]) {
                match open.take() {
                    None => open = Some(start(at, Some(place))),
                    Some(mut piece) => {
                        piece.line.push(at);
                        pieces.push(Piece { leaves: Some(place), ..piece });
                    }
                }
            }
            open.iter_mut().for_each(|piece| piece.line.push(edge[1]));
        }
        pieces.extend(open);
        pieces
    }

    /// Joins each piece to the one that starts where it ends, or else along the frame to the next that enters.
    fn rings(&self, pieces: &[Piece]) -> Result<Vec<Ring>> {
        let (mut starts, mut entries) = (HashMap::<_, Vec<usize>>::new(), Vec::new());
        for (index, piece) in pieces.iter().enumerate() {
            match piece.enters {
                Some(place) => entries.push((place, index)),
                None => starts.entry(node(piece.line[0])).or_default().push(index),
            }
        }
        entries.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (corners, mut is_used, mut rings) = (outline(&self.0), vec![false; pieces.len()], Vec::new());
        for first in 0..pieces.len() {
            let (mut ring, mut index) = (Ring::new(), first);
            while !std::mem::replace(&mut is_used[index], true) {
                let Piece { line, leaves, .. } = &pieces[index];
                let end = line[line.len() - 1];
                ring.extend(line);
                let next = match *leaves {
                    None => starts.get_mut(&node(end)).and_then(Vec::pop),
                    Some(exit) => {
                        let ahead = entries.get(entries.partition_point(|entry| entry.0 < exit)).copied();
                        ahead.or(entries.first().map(|&(place, next)| (place + 4.0, next))).map(
                            |(place, next)| {
                                ring.extend(
                                    (exit as usize + 1..=place as usize).map(|corner| corners[corner % 4]),
                                );
                                next
                            },
                        )
                    }
                };
                index = next.filter(|&next| next == first || !is_used[next]).ok_or_else(|| broken(end))?;
            }
            if let Some(&start) = ring.first() {
                ring.push(start);
                rings.push(ring);
            }
        }
        Ok(rings)
    }
}
