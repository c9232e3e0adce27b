//! An input's reader arguments, checked, with its profile filled in.

use swathe_core::{Host, Result, fail};
use swathe_crs::{Crs, Declared, Heights, Unit};
use swathe_formats::datalist::Listed;

use super::profiles;
use crate::{
    Arguments, HookCall,
    options::{ReaderArgs, Spelling},
    registry::{Choice, Readers},
};

const LIST_NAMES: [&str; 3] = ["datalist", "datalist-point-reader", "-1"];

pub struct Settings {
    /// As the user wrote them.
    pub given: Arguments,
    pub args: ReaderArgs,
    /// Those that belong to single formats.
    pub format_args: Arguments,
    /// The reader, if one is named.
    pub format: Option<Choice>,
    pub is_list: bool,
    /// Stream hooks for this input alone.
    pub maps: Vec<HookCall>,
    /// The number of the module that has those, or 0 if there are none.
    pub owner: usize,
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
            (Some(name), _) => profiles::named(host, readers, name).await?,
            (None, Some(name)) if !is_list => profiles::of_type(host, readers, name).await?,
            _ => Arguments::new(),
        };
        if !profile.is_empty() {
            (args, format_args) = ReaderArgs::split(profile.into_iter().chain(given.clone()).collect())?;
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
        Ok(Self { given, args, format_args, format, is_list, maps: Vec::new(), owner: 0, crs, heights })
    }

    pub fn with_maps(self, maps: &[HookCall], owner: usize) -> Self {
        Self { maps: maps.to_vec(), owner: if maps.is_empty() { 0 } else { owner }, ..self }
    }

    /// Whether the sources of both go through their own maps together, as those of one module do.
    pub fn shares_maps(&self, other: &Self) -> bool {
        (self.owner, &self.maps) == (other.owner, &other.maps)
    }

    /// The linear unit of `src_srs`.
    pub fn xy_unit(&self) -> Option<Unit> {
        self.crs.as_ref()?.linear_unit()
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
