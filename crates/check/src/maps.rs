//! The page's three maps, as inline SVG with PNG inside: footprints, density and voids.

use base64::{Engine, engine::general_purpose::STANDARD};
use swathe_core::{Extent, Result};
use swathe_formats::png::{PngWriter, Rows};

use crate::{
    coverage::side,
    files::CheckedFile,
    mosaic::Mosaic,
    overlaps::Overlap,
    report::Report,
    voids::Void,
    wording::{self, escaped},
};

/// The longer side of a map, in SVG's units.
const SIZE: f64 = 400.0;
/// From sparse to dense, in even steps of lightness.
const RAMP: [[u8; 4]; 5] = [
    [250, 240, 170, 255],
    [150, 210, 160, 255],
    [60, 165, 180, 255],
    [40, 105, 165, 255],
    [35, 45, 110, 255],
];
const COVERED: [u8; 4] = [214, 222, 230, 255];
const VOID: [u8; 4] = [200, 40, 40, 255];
/// The number of a file is drawn only in a footprint at least this wide and high.
const LABEL_ROOM: f64 = 22.0;

struct Canvas<'m> {
    mosaic: &'m Mosaic<'m, 'm>,
    /// SVG's units in a metre of the cells, along x and y.
    scale: [f64; 2],
    /// SVG's units in a metre on the ground.
    per_metre: f64,
}

pub fn maps<'m>(
    mosaic: &'m Mosaic<'m, 'm>,
    files: &[CheckedFile<'m>],
    overlaps: &[Overlap],
    report: &Report,
) -> Result<String> {
    let (frame, [across, up]) = (mosaic.frame, mosaic.files[0].scale);
    let per_metre = SIZE / ((frame.east - frame.west) * across).max((frame.north - frame.south) * up);
    let canvas = Canvas { mosaic, scale: [per_metre * across, per_metre * up], per_metre };
    let first = mosaic.files[0];
    let [west, east, south, north] =
        first.unscaled(&frame).edges().map(|edge| wording::coordinate(edge, first.is_geographic()));
    let others = match files.iter().filter(|file| !file.shares_plane(first)).count() {
        0 => "",
        _ => " Files in another CRS are not drawn.",
    };
    Ok(format!(
        "<div class=maps>{}{}{}</div><p class=aside>North is up. x runs from {west} to {east}, and y from {south} to \
         {north}. A pixel is {} m.{others}</p>",
        canvas.footprints(files, overlaps, report),
        canvas.density()?,
        canvas.voids()?,
        (side(mosaic.level) * up * 10.0).round() / 10.0,
    ))
}

impl<'m> Canvas<'m> {
    fn footprints(&self, files: &[CheckedFile<'m>], overlaps: &[Overlap], report: &Report) -> String {
        let (mut shapes, mut labels, folder) = (String::new(), String::new(), report.folder().len());
        for (number, (file, entry)) in (1..).zip(files.iter().zip(&report.files)) {
            let extent = file.measured.extent.intersection(&self.mosaic.frame);
            if extent.is_empty() || !file.shares_plane(self.mosaic.files[0]) {
                continue;
            }
            let (place, name) = (self.attributes(&extent), escaped(&entry.file[folder..]));
            shapes += &format!("<rect class=\"file {}\" {place}><title>{name}</title></rect>", entry.status);
            let [x, y, width, height] = self.rectangle(&extent);
            if width.min(height) >= LABEL_ROOM {
                let [x, y] = [x + width / 2.0, y + height / 2.0 + 4.0];
                labels += &format!("<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"middle\">{number}</text>");
            }
        }
        for overlap in overlaps.iter().filter(|overlap| self.mosaic.shows(overlap, files)) {
            shapes += &format!("<rect class=\"overlap\" {}/>", self.attributes(&overlap.extent));
        }
        let keys =
            [("#dcebf7", "No faults"), ("#fbe7bd", "Warning"), ("#f6cfcb", "Error"), ("#a884d6", "Overlap")];
        self.figure("Footprints", &(shapes + &labels), &keys.map(|(color, name)| key(color, name)).concat())
    }

    fn density(&self) -> Result<String> {
        let densities: Vec<_> = self.mosaic.pixels.iter().map(|&pixel| self.mosaic.density(pixel)).collect();
        let mut sorted: Vec<_> = densities.iter().flatten().copied().collect();
        sorted.sort_by(f64::total_cmp);
        // A few very dense pixels would otherwise leave all the rest pale.
        let top = sorted.get(sorted.len() * 98 / 100).copied().unwrap_or(1.0);
        let pixels: Vec<_> = densities.iter().map(|own| own.map_or([0; 4], |own| shade(own / top))).collect();
        let stops = RAMP.map(css).join(",");
        let legend = format!(
            "0<i class=ramp style=\"background:linear-gradient(90deg,{stops})\"></i>{} points/m²",
            wording::density(Some(top))
        );
        Ok(self.figure("Density", &self.image(&pixels)?, &legend))
    }

    fn voids(&self) -> Result<String> {
        let mosaic = self.mosaic;
        let mut pixels: Vec<_> =
            mosaic.pixels.iter().map(|&pixel| mosaic.density(pixel).map_or([0; 4], |_| COVERED)).collect();
        mosaic.voids.iter().flat_map(Void::keys).for_each(|key| pixels[mosaic.place(key)] = VOID);
        let mut shapes = self.image(&pixels)?;
        // A void may be smaller than a pixel, so each file's largest is ringed.
        for (_, extent) in mosaic.files.iter().filter_map(|file| file.measured.largest_voids.first()) {
            let [x, y, width, height] = self.rectangle(extent);
            let [x, y, radius] = [x + width / 2.0, y + height / 2.0, width.max(height) * 0.7 + 3.0];
            shapes += &format!("<circle class=\"void\" cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"{radius:.1}\"/>");
        }
        let legend =
            key(&css(COVERED), "Covered") + &key(&css(VOID), "Void, with each file's largest ringed");
        Ok(self.figure("Voids", &shapes, &legend))
    }

    /// The left, top, width and height.
    fn rectangle(&self, extent: &Extent) -> [f64; 4] {
        let (frame, [across, down]) = (self.mosaic.frame, self.scale);
        let [left, top] = [(extent.west - frame.west) * across, (frame.north - extent.north) * down];
        [left, top, (extent.east - extent.west) * across, (extent.north - extent.south) * down]
    }

    fn attributes(&self, extent: &Extent) -> String {
        let [x, y, width, height] = self.rectangle(extent);
        format!("x=\"{x:.2}\" y=\"{y:.2}\" width=\"{width:.2}\" height=\"{height:.2}\"")
    }

    fn image(&self, pixels: &[[u8; 4]]) -> Result<String> {
        let Mosaic { rows, columns, .. } = *self.mosaic;
        let band = |band: usize| pixels.rchunks(columns).flatten().map(|pixel| pixel[band]).collect();
        let (mut writer, mut png) = PngWriter::new([columns as u32, rows as u32], true);
        png.extend(writer.append(Rows::compress((0..4).map(band).collect(), columns)?));
        png.extend(writer.finish());
        let (place, data) = (self.attributes(&self.mosaic.extent()), STANDARD.encode(png));
        Ok(format!("<image {place} preserveAspectRatio=\"none\" href=\"data:image/png;base64,{data}\"/>"))
    }

    fn figure(&self, title: &str, shapes: &str, legend: &str) -> String {
        let [.., width, height] = self.rectangle(&self.mosaic.frame);
        let rounds = std::iter::successors(Some(1.0), |length| Some(length * 10.0)).take(16);
        let lengths = rounds.flat_map(|length| [length, 2.0 * length, 5.0 * length]);
        let metres = lengths.take_while(|metres| metres * self.per_metre <= SIZE / 3.0).last().unwrap_or(1.0);
        let label = if metres < 1000.0 { format!("{metres} m") } else { format!("{} km", metres / 1000.0) };
        let (bar, base) = (metres * self.per_metre, height + 18.0);
        format!(
            "<figure><h3>{title}</h3><svg role=\"img\" aria-label=\"{title}\" viewBox=\"-1 -1 {} {:.1}\">{shapes}\
             <rect class=\"frame\" width=\"{width:.1}\" height=\"{height:.1}\"/>\
             <path class=\"frame\" d=\"M0 {:.1}v6h{bar:.1}v-6\"/><text x=\"{:.1}\" y=\"{base:.1}\">{label}</text></svg>\
             <figcaption>{legend}</figcaption></figure>",
            SIZE + 2.0,
            height + 24.0,
            base - 6.0,
            bar + 6.0,
        )
    }
}

/// The colour at a place from 0 to 1 along the ramp.
fn shade(place: f64) -> [u8; 4] {
    let position = place.clamp(0.0, 1.0) * (RAMP.len() - 1) as f64;
    let below = (position as usize).min(RAMP.len() - 2);
    [0, 1, 2, 3].map(|band| {
        let [from, to] = [below, below + 1].map(|stop| f64::from(RAMP[stop][band]));
        (from + (to - from) * (position - below as f64)).round() as u8
    })
}

fn css([red, green, blue, _]: [u8; 4]) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

fn key(color: &str, name: &str) -> String {
    format!("<span><i style=\"background:{color}\"></i>{name}</span>")
}
