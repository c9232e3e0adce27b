//! What `swathe info` prints for a person, from what `--json` prints.

use serde_json::Value;
use swathe_core::Grouped;

use crate::terminal::printable;

#[derive(Default)]
struct Page(String);

pub fn describe(info: &Value) -> String {
    let mut page = Page::default();
    page.row("Files", info["files"].as_u64().filter(|files| *files > 1).map(Grouped));
    page.row("Format", info["format"].as_str());
    if info["kind"] == "raster" {
        page.raster(info);
    } else {
        page.points(info);
    }
    page.0
}

/// Formats with enough decimals for any survey, and without the noise of binary fractions.
fn number(value: f64) -> String {
    if value != 0.0 && !(1e-5..1e12).contains(&value.abs()) {
        return format!("{value:.7e}");
    }
    format!("{value:.7}").trim_end_matches('0').trim_end_matches('.').to_owned()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn numbers(list: &Value) -> Vec<f64> {
    items(list).map(|value| value.as_f64().unwrap_or(f64::NAN)).collect()
}

fn range_and_mean(stats: &Value) -> [String; 3] {
    ["min", "max", "mean"].map(|name| stats[name].as_f64().map_or("-".into(), number))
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

    fn bounds_and_crs(&mut self, bounds: &Value, info: &Value) {
        for (axis, range) in ["x", "y", "z"].iter().zip(numbers(bounds).as_chunks::<2>().0) {
            self.row(axis, Some(range.map(number).join(" to ")));
        }
        let code = info["epsg"].as_u64().map(|code| format!(" (EPSG:{code})")).unwrap_or_default();
        self.row("CRS", Some(format!("{}{code}", info["crs_name"].as_str().unwrap_or("none"))));
        self.row("Unit of x, y", info["xy_unit"].as_str());
        self.row("Unit of z", info["z_unit"].as_str());
        self.row("Vertical datum", info["vertical_datum"].as_str());
    }

    fn points(&mut self, info: &Value) {
        self.row("Point format", info["point_format"].as_u64());
        self.row("Points", info["count"].as_u64().map(Grouped));
        self.bounds_and_crs(&info["bounds"], info);
        let names: Vec<_> = items(&info["column_names"]).filter_map(Value::as_str).collect();
        let columns = info["columns"].as_object();
        self.row("Columns", columns.is_none().then(|| names.join(", ")));
        for (class, count) in info["classes"].as_object().into_iter().flatten() {
            self.row(&format!("Class {class}"), count.as_u64().map(Grouped));
        }
        if let Some(columns) = columns {
            self.0.push('\n');
            self.table_row("Column", &["Min", "Max", "Mean"]);
            for (name, stats) in names.iter().filter_map(|&name| columns.get_key_value(name)) {
                self.table_row(name, &range_and_mean(stats));
            }
        }
    }

    fn raster(&mut self, info: &Value) {
        if let [width, height] = numbers(&info["size"])[..] {
            self.row("Size", Some(format!("{width} x {height} cells")));
        }
        self.row("Bands", info["bands"].as_u64());
        self.row("Type", info["dtype"].as_str());
        if let [_, a, b, _, c, d] = numbers(&info["geotransform"])[..] {
            self.row("Cell size", Some([a.hypot(c), b.hypot(d)].map(number).join(" x ")));
            let is_rotated = b != 0.0 || c != 0.0;
            self.row("Rotation", is_rotated.then(|| number(c.atan2(a).to_degrees()) + " degrees"));
        }
        self.bounds_and_crs(&info["extent"], info);
        let times = info["times"].as_array().map_or(&[][..], Vec::as_slice);
        self.row(
            "Time",
            match times {
                [] => None,
                [only] => only.as_str().map(String::from),
                [first, .., last] => {
                    Some([first, last].map(|time| time.as_str().unwrap_or("unknown")).join(" to "))
                }
            },
        );
        // The bands of a time series are all alike.
        for band in items(&info["band_info"]).take(if times.is_empty() { usize::MAX } else { 1 }) {
            self.row(
                &format!("Band {}", band["band"]),
                Some(band_notes(band)).filter(|notes| !notes.is_empty()),
            );
        }
        if let Some(bands) = info["band_stats"].as_array() {
            self.0.push('\n');
            self.table_row("Band", &["Valid cells", "Min", "Max", "Mean"]);
            for (band, stats) in (1..).zip(bands) {
                let valid = Grouped(stats["valid"].as_u64().unwrap_or(0)).to_string();
                let [min, max, mean] = range_and_mean(stats);
                self.table_row(&band.to_string(), &[valid, min, max, mean]);
            }
        }
    }
}

fn band_notes(band: &Value) -> String {
    let nodata = band["nodata"].as_f64().map(number).or_else(|| band["nodata"].as_str().map(String::from));
    let unless = |name: &str, usual: f64| {
        band[name].as_f64().filter(|value| *value != usual).map(|value| format!("{name} {value}"))
    };
    let notes = [
        band["name"].as_str().map(String::from),
        band["unit"].as_str().map(|unit| format!("in {unit}")),
        nodata.map(|nodata| format!("nodata {nodata}")),
        unless("scale", 1.0),
        unless("offset", 0.0),
    ];
    notes.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
