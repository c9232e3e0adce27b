//! What `swathe info` prints for a person.

use swathe_native::{BandInfo, Dataset, Grouped, Info, Nodata, PointInfo, RasterInfo};

use crate::report::printable;

#[derive(Default)]
struct Page(String);

pub fn info(info: &Info) -> String {
    let (mut page, dataset) = (Page::default(), info.dataset());
    page.row("Files", (dataset.files > 1).then_some(Grouped(dataset.files)));
    page.row("Format", dataset.format.as_ref());
    match info {
        Info::Points(info) => page.points(info),
        Info::Raster(info) => page.raster(info),
    }
    page.0
}

/// Enough decimals for any survey, without the noise of binary fractions.
fn number(value: f64) -> String {
    if value != 0.0 && !(1e-5..1e12).contains(&value.abs()) {
        return format!("{value:.7e}");
    }
    format!("{value:.7}").trim_end_matches('0').trim_end_matches('.').to_owned()
}

impl Page {
    fn row(&mut self, label: &str, value: Option<impl std::fmt::Display>) {
        self.0.extend(value.map(|value| printable(&format!("{label:16}{value}")) + "\n"));
    }

    fn table_row(&mut self, label: &str, cells: &[impl std::fmt::Display]) {
        self.0 += &format!("{:28}", printable(label));
        self.0.extend(cells.iter().map(|cell| format!("{cell:>20}")));
        self.0.push('\n');
    }

    fn place(&mut self, bounds: &[f64], dataset: &Dataset) {
        for (axis, range) in ["x", "y", "z"].iter().zip(bounds.as_chunks::<2>().0) {
            self.row(axis, Some(range.map(number).join(" to ")));
        }
        let code = dataset.epsg.map(|code| format!(" (EPSG:{code})")).unwrap_or_default();
        self.row("CRS", Some(format!("{}{code}", dataset.crs_name.as_deref().unwrap_or("none"))));
        self.row("Unit of x, y", dataset.xy_unit.as_ref());
        self.row("Unit of z", dataset.z_unit.as_ref());
        self.row("Vertical datum", dataset.vertical_datum.as_ref());
    }

    fn points(&mut self, info: &PointInfo) {
        self.row("Point format", info.point_format);
        self.row("Points", Some(Grouped(info.count)));
        self.place(info.bounds.as_slice().as_flattened(), info);
        self.row("Columns", info.columns.is_none().then(|| info.column_names.join(", ")));
        for (class, count) in info.classes.iter().flatten() {
            self.row(&format!("Class {class}"), Some(Grouped(*count)));
        }
        if let Some(columns) = &info.columns {
            self.0.push('\n');
            self.table_row("Column", &["Min", "Max", "Mean"]);
            for (name, stats) in info.column_names.iter().filter_map(|name| columns.get_key_value(name)) {
                self.table_row(name, &[stats.min, stats.max, stats.mean].map(number));
            }
        }
    }

    fn raster(&mut self, info: &RasterInfo) {
        self.row("Size", info.size.map(|[width, height]| format!("{width} x {height} cells")));
        self.row("Bands", info.bands);
        self.row("Type", info.dtype);
        if let Some([_, a, b, _, c, d]) = info.geotransform {
            self.row("Cell size", Some([a.hypot(c), b.hypot(d)].map(number).join(" x ")));
            let is_rotated = b != 0.0 || c != 0.0;
            self.row("Rotation", is_rotated.then(|| number(c.atan2(a).to_degrees()) + " degrees"));
        }
        self.place(info.extent.as_slice().as_flattened(), info);
        for band in info.band_info.iter().flatten() {
            self.row(
                &format!("Band {}", band.band),
                Some(band_notes(band)).filter(|notes| !notes.is_empty()),
            );
        }
        if let Some(bands) = &info.band_stats {
            self.0.push('\n');
            self.table_row("Band", &["Valid cells", "Min", "Max", "Mean"]);
            for (band, stats) in (1..).zip(bands) {
                let [min, max, mean] =
                    [stats.min, stats.max, stats.mean].map(|value| value.map_or("-".into(), number));
                self.table_row(&band.to_string(), &[Grouped(stats.valid).to_string(), min, max, mean]);
            }
        }
    }
}

fn band_notes(band: &BandInfo) -> String {
    let notes = [
        band.name.clone(),
        band.unit.as_ref().map(|unit| format!("in {unit}")),
        band.nodata.map(|Nodata(nodata)| format!("nodata {}", number(nodata))),
        (band.scale != 1.0).then(|| format!("scale {}", band.scale)),
        (band.offset != 0.0).then(|| format!("offset {}", band.offset)),
    ];
    notes.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
