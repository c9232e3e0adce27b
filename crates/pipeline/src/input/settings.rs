//! An input's reader arguments, checked, with its profile filled in.

use swathe_core::{Host, Result, fail, unknown_name};
use swathe_crs::{Crs, Declared, Heights, Unit};
use swathe_formats::datalist::Listed;

use super::profiles::{self, Profile};
use crate::{
    Arguments,
    options::{ReaderArgs, Spelling},
    registry::{Choice, Readers},
};

const LIST_NAMES: [&str; 3] = ["datalist", "datalist-point-reader", "-1"];
/// Types that say less than a file's own signature does. So do the numeric codes of older lists.
const LOOSE_TYPES: [&str; 6] = ["lidar", "points", "raster", "gdal", "rio", "auto"];

pub struct Settings {
    /// As the user wrote them.
    pub given: Arguments,
    pub args: ReaderArgs,
    /// Those that belong to single formats.
    pub format_args: Arguments,
    /// The reader, if one is named.
    pub format: Option<Choice>,
    pub is_list: bool,
    crs: Option<Crs>,
    heights: Heights,
}

impl Settings {
    pub async fn new(host: &impl Host, readers: &Readers, given: Arguments) -> Result<Self> {
        readers.check_names("reader argument", &given, Vec::new)?;
        let (mut args, mut format_args) = ReaderArgs::split(given.clone())?;
        let data_type = args.data_type.as_ref().map(|name| name.to_string().to_lowercase());
        let is_list =
            [&data_type, &args.reader].into_iter().flatten().any(|name| LIST_NAMES.contains(&name.as_str()));
        let profile = match (&args.profile, &data_type) {
            (Some(name), _) => Some(profiles::named(host, name).await?),
            (None, Some(name)) if !is_list => profile_for(host, readers, name).await?,
            _ => None,
        };
        if let Some(Profile { arguments, origin, .. }) = profile {
            let split = readers
                .check_names("reader argument", &arguments, Vec::new)
                .and_then(|()| ReaderArgs::split(arguments.clone()));
            let (own, _) = split.map_err(|error| error.in_file(&origin))?;
            own.reader
                .map(|name| readers.named(&name).map_err(|error| error.in_file(&origin)))
                .transpose()?;
            (args, format_args) = ReaderArgs::split(arguments.into_iter().chain(given.clone()).collect())?;
        }
        if args.weight.is_some_and(|weight| !(1e-12..=1e12).contains(&weight)) {
            fail!(InvalidArgument, "`weight` must be above zero: from 1e-12 to 1e12");
        }
        if args.uncertainty.is_some_and(|uncertainty| !(0.0..=1e12).contains(&uncertainty)) {
            fail!(InvalidArgument, "`uncertainty` must be from 0 to 1e12");
        }
        let format = match (&args.reader, &data_type) {
            _ if is_list => None,
            (Some(name), _) => Some(readers.named(name)?),
            (None, name) => name.as_ref().and_then(|name| readers.named(name).ok()).filter(Choice::is_custom),
        };
        let parse = |text: &str, name: &str| Crs::parse(text).map_err(|error| error.within(name));
        let crs = args.src_srs.as_ref().map(|crs| parse(&crs.to_string(), "src_srs")).transpose()?;
        let mut heights = crs.as_ref().map(Crs::heights).unwrap_or_default();
        if let Some(vertical) = args.vert_srs.as_ref().map(Spelling::to_string) {
            // The horizontal part is there only to make a compound CRS.
            heights = parse(&format!("EPSG:4326+{}", vertical.rsplit(':').next().unwrap_or("")), "vert_srs")?
                .heights();
        }
        if let Some(unit) = &args.z_unit {
            heights.unit = Some(Unit::parse(unit).map_err(|error| error.within("z_unit"))?);
        }
        Ok(Self { given, args, format_args, format, is_list, crs, heights })
    }

    /// What a file declares, with the user's word in place of its own.
    pub fn correct(&self, mut declared: Declared) -> Declared {
        if let Some(crs) = &self.crs {
            (declared.crs, declared.horizontal_unit) = (Some(crs.clone()), crs.linear_unit());
        }
        declared.heights.datum = self.heights.datum.clone().or(declared.heights.datum);
        declared.heights.unit = self.heights.unit.clone().or(declared.heights.unit);
        declared
    }

    /// The arguments of a line in a list that has these.
    pub fn for_listed(&self, listed: &Listed) -> Arguments {
        let mut arguments = self.given.clone();
        if self.is_list {
            arguments.retain(|name, _| !matches!(name.as_str(), "reader" | "data_type"));
        }
        arguments.extend(listed.data_type.clone().map(|name| ("data_type".to_owned(), name.into())));
        // A number that JSON cannot hold becomes text, and is refused as any other bad value is.
        let number = |value: f64| {
            serde_json::Number::from_f64(value).map_or_else(|| value.to_string().into(), Into::into)
        };
        let uncertainty =
            listed.uncertainty.hypot(self.args.uncertainty.unwrap_or(0.0)).copysign(listed.uncertainty);
        arguments.insert("weight".into(), number(listed.weight * self.args.weight.unwrap_or(1.0)));
        arguments.insert("uncertainty".into(), number(uncertainty));
        arguments
    }
}

/// The profile of a data type, or none for a type that leaves the choice to the file.
async fn profile_for(host: &impl Host, readers: &Readers, data_type: &str) -> Result<Option<Profile>> {
    let mut all = profiles::all(host).await?;
    if let Some(place) = all.find(data_type)? {
        return Ok(Some(place));
    }
    if LOOSE_TYPES.contains(&data_type) || data_type.parse::<i32>().is_ok() || readers.knows(data_type) {
        return Ok(None);
    }
    let known =
        std::mem::take(&mut all.profiles).into_iter().map(|profile| profile.name).chain(readers.names());
    Err(unknown_name("data type", data_type, known.collect::<Vec<_>>().iter().map(String::as_str)))
}
