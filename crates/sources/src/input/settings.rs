//! An input's reader arguments, checked, with its profile filled in.

use std::{any::Any, sync::Arc};

use serde_json::Value;
use swathe_core::{Arguments, Host, Result, deferred, fail};
use swathe_crs::{Crs, Declared, Direction, Heights, Unit, VerticalDatum};
use swathe_formats::{Correction, datalist::Listed};
use swathe_job::{
    job::HookCall,
    options::{Positive, ReaderArgs, text_of},
};

use super::profiles;
use crate::registry::{Choice, Readers};

const LIST_NAMES: [&str; 3] = ["datalist", "datalist-point-reader", "-1"];
const CORRECTIONS: [&str; 3] = ["z_offset", "z_scale", "nodata"];

pub struct Settings {
    /// The reader arguments as the user wrote them.
    pub given: Arguments,
    pub args: ReaderArgs,
    /// The arguments that belong to particular formats.
    pub format_args: Arguments,
    /// The reader, if one is named.
    pub format: Option<Choice>,
    pub is_list: bool,
    /// Stream hooks for this input alone.
    pub maps: Vec<HookCall>,
    /// The number of the module that owns `maps`, or 0 if there are none.
    pub owner: usize,
    /// The number of the module that the file came from.
    pub input: usize,
    /// What a recipe's stages hand to the stream hooks.
    pub handed: Option<Arc<dyn Any + Send + Sync>>,
    /// The names of the arguments that `readerArgsFor` gave.
    pub set_per_file: Vec<String>,
    /// `z_offset`, `z_scale` and `nodata`, where they are set. A reader that takes one of them applies it itself.
    pub corrections: Arguments,
    /// The CRS that `src_srs` gives.
    pub crs: Option<Crs>,
    /// The datum and unit that `vert_srs` gives.
    pub vertical: Heights,
    pub z_unit: Option<Unit>,
    /// The datum that `vert_grid_to` gives.
    pub separated_to: Option<VerticalDatum>,
}

impl Settings {
    pub async fn new(host: &impl Host, readers: &Readers, given: Arguments) -> Result<Self> {
        readers.check_given("reader argument", &given, Vec::new).await?;
        let (mut args, mut format_args) = ReaderArgs::split(given.clone())?;
        let data_type = args.data_type.as_ref().map(|name| name.to_string().to_lowercase());
        let is_list =
            [&data_type, &args.reader].into_iter().flatten().any(|name| LIST_NAMES.contains(&name.as_str()));
        let profile = match (&args.profile, &data_type) {
            (Some(name), _) => deferred(|| profiles::named(host, readers, name)).await?,
            (None, Some(name)) if !is_list => deferred(|| profiles::of_type(host, readers, name)).await?,
            _ => Arguments::new(),
        };
        let set =
            |name: &str| given.get(name).or(profile.get(name)).filter(|value| !value.is_null()).cloned();
        let corrections =
            CORRECTIONS.iter().filter_map(|&name| Some((name.to_owned(), set(name)?))).collect();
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
        let crs = args.src_srs.as_ref().map(|crs| Crs::parse(&crs.to_string()));
        let crs = crs.transpose().map_err(|error| error.within("src_srs"))?;
        let vertical = args.vert_srs.as_ref().map(|text| Heights::parse(&text.to_string(), None));
        let vertical = vertical.transpose().map_err(|error| error.within("vert_srs"))?.unwrap_or_default();
        let z_unit =
            args.z_unit.as_deref().map(Unit::parse).transpose().map_err(|error| error.within("z_unit"))?;
        let separated_to = args.vert_grid_to.as_ref().map(|text| Heights::parse(&text.to_string(), None));
        let separated_to = separated_to.transpose().map_err(|error| error.within("vert_grid_to"))?;
        if separated_to.is_some() && args.vert_grid.is_none() {
            fail!(InvalidArgument, "`vert_grid_to` describes `vert_grid`, which was not given");
        }
        let (maps, owner, set_per_file) = (Vec::new(), 0, Vec::new());
        let settings = Self {
            given,
            args,
            format_args,
            format,
            is_list,
            maps,
            owner,
            input: 0,
            handed: None,
            set_per_file,
            corrections,
            crs,
            vertical,
            z_unit,
            separated_to: separated_to.and_then(|heights| Some(heights.datum?.as_depth(false))),
        };
        settings.correction(&Arguments::new()).map(|_| settings)
    }

    /// These settings with `changes` applied. A null removes an argument.
    pub async fn changed(&self, host: &impl Host, readers: &Readers, changes: Arguments) -> Result<Self> {
        let set_per_file = self.set_per_file.iter().chain(changes.keys()).cloned().collect();
        let settings =
            Self::new(host, readers, self.given.clone().into_iter().chain(changes).collect()).await?;
        Ok(Self { set_per_file, ..settings.with_maps_of(self) })
    }

    pub fn with_maps(self, maps: &[HookCall], input: usize) -> Self {
        Self { maps: maps.to_vec(), owner: if maps.is_empty() { 0 } else { input }, input, ..self }
    }

    pub fn with_maps_of(self, other: &Self) -> Self {
        Self { handed: other.handed.clone(), ..self.with_maps(&other.maps, other.input) }
    }

    /// Whether the sources of both settings share their stream hooks, as the sources of one module do.
    pub fn shares_maps(&self, other: &Self) -> bool {
        (self.owner, &self.maps) == (other.owner, &other.maps)
    }

    /// Whether the reader is named as Fetchez's and Globato's are that read whatever GDAL does.
    pub fn takes_any_raster(&self) -> bool {
        self.args
            .reader
            .as_ref()
            .is_some_and(|name| name.starts_with("rasterio") || name.starts_with("gdal-"))
            && self.format.as_ref().is_some_and(|format| !format.is_custom())
    }

    /// The linear unit of `src_srs`.
    pub fn xy_unit(&self) -> Option<Unit> {
        self.crs.as_ref()?.linear_unit()
    }

    /// The correction that is left to apply to heights, after the reader has applied the `taken` arguments.
    pub fn correction(&self, taken: &Arguments) -> Result<Correction> {
        let number = |name: &str| {
            let Some(value) = self.corrections.get(name).filter(|_| !taken.contains_key(name)) else {
                return Ok(None);
            };
            match number_in(value) {
                // NaN and infinities are treated as empty anyway.
                Some(number) if name == "nodata" => Ok(Some(number).filter(|number| number.is_finite())),
                Some(0.0) if name == "z_scale" => fail!(InvalidArgument, "`z_scale` may not be zero"),
                Some(number) if number.is_finite() => Ok(Some(number)),
                _ => fail!(InvalidArgument, "`{name}` needs a number, not `{}`", text_of(value)),
            }
        };
        let [offset, scale, nodata] = CORRECTIONS.map(number);
        Ok(Correction { offset: offset?.unwrap_or(0.0), scale: scale?.unwrap_or(1.0), nodata: nodata? })
    }

    /// The value of an argument that changes what numbers mean, whether the user or the profile gave it.
    pub fn value_of(&self, name: &str) -> Option<String> {
        match name {
            "src_srs" => self.args.src_srs.as_ref().map(ToString::to_string),
            "vert_srs" => self.args.vert_srs.as_ref().map(ToString::to_string),
            "vert_grid" => self.args.vert_grid.as_ref().map(ToString::to_string),
            "z_unit" => self.args.z_unit.clone(),
            "z_positive" => self.args.z_positive.map(|way| format!("{way:?}").to_lowercase()),
            _ => self.corrections.get(name).map(text_of),
        }
    }

    pub fn z_scale(&self) -> Option<f64> {
        number_in(self.corrections.get("z_scale")?)
    }

    /// What a file declares, with the user's arguments overriding it. The result describes z after `z_scale`.
    pub fn correct(&self, mut declared: Declared) -> Result<Declared> {
        // A z unit that came from the file's CRS is dropped if `src_srs` replaces that CRS and has a z unit too.
        let unit_in = |crs: &Option<Crs>| crs.as_ref().and_then(|crs| crs.heights().unit);
        let is_replaced = unit_in(&self.crs).is_some() && unit_in(&declared.crs) == declared.heights.unit;
        let has_own_unit = declared.heights.unit.is_some() && !is_replaced;
        if let Some(crs) = &self.crs {
            (declared.crs, declared.horizontal_unit) = (Some(crs.clone()), crs.linear_unit());
        }
        let scale = self.z_scale();
        if let Some(scale) = scale.filter(|scale| scale.abs() != 1.0) {
            declared.heights.unit = declared.z_unit().after_scaling(scale).or(declared.heights.unit);
        }
        let mut stated = self.crs.as_ref().map(Crs::heights).unwrap_or_default();
        if let Some(text) = &self.args.vert_srs {
            let is_ellipsoid = self.vertical.datum.as_ref().is_some_and(|datum| datum.is_ellipsoid());
            stated = match is_ellipsoid {
                true => Heights::parse(&text.to_string(), declared.crs.as_ref())?,
                false => self.vertical.clone(),
            };
        }
        // A datum's bare name comes with no unit, and says nothing of direction either.
        let is_depth = stated.are_depths() || stated.unit.is_none() && declared.heights.are_depths();
        let own = declared.heights.unit.as_ref().filter(|_| has_own_unit);
        let implied = stated.unit.filter(|unit| own.is_none_or(|own| own.is_about(unit)));
        declared.heights = Heights {
            datum: stated.datum.map(|datum| datum.as_depth(is_depth)).or(declared.heights.datum),
            unit: self.z_unit.clone().or(implied).or(declared.heights.unit),
        };
        if let (None, Some(name)) = (&declared.heights.datum, &self.args.default_vert_srs) {
            let usual = Heights::parse(name, declared.crs.as_ref())
                .map_err(|error| error.within("default_vert_srs"))?;
            declared.heights.datum = usual.datum;
        }
        declared.positive = match self.args.z_positive {
            Some(Positive::Up) => Direction::Up,
            Some(Positive::Down) => Direction::Down,
            None => declared.positive,
        };
        if declared.positive == Direction::Up || scale.is_some_and(|scale| scale < 0.0) {
            declared.point_up();
        }
        Ok(declared)
    }

    /// A warning if the file's own z unit, which `corrected` has, overrode the unit of a vertical code that the user
    /// gave.
    pub fn unheeded_unit(&self, corrected: &Declared) -> Option<String> {
        let implied = self.vertical.unit.clone().or_else(|| self.crs.as_ref()?.heights().unit)?;
        let own =
            corrected.heights.unit.as_ref().filter(|own| self.z_unit.is_none() && !own.same_as(&implied))?;
        Some(format!(
            "z keeps the file's unit, the {own}, not the {implied} of the CRS given; `z_unit` overrides it"
        ))
    }

    /// The reader arguments for one line of a datalist that has these settings.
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

fn number_in(value: &Value) -> Option<f64> {
    text_of(value).trim().parse().ok()
}
