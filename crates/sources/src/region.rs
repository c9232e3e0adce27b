//! Finding out what the user's region is, and in which CRS.

use swathe_core::{Extent, Host, HostFile, Region, Remedy, Result, Spelling, deferred, fail, is_url};
use swathe_crs::{Crs, Reprojection, Transform};
use swathe_formats::features::{Feature, Features, Ring};
use swathe_job::{options::RunOptions, secrets::shown};
use swathe_raster::zone::unwrap_polygon;
use swathe_vectors::{Selection, is_vector_file};

pub use crate::turns::with_turns;
use crate::{geocoder, source::Source};

/// A margin that exceeds the difference between any two shifts for the same pair of datums.
const SHIFT_METRES: f64 = 30.0;
const MAX_FILE_BYTES: u64 = 64 << 20;

/// A region, and its CRS if anything states one.
#[derive(Clone)]
pub struct Area {
    pub extent: Extent,
    pub crs: Option<Crs>,
}

impl Area {
    pub async fn from_options(host: &impl Host, options: &RunOptions) -> Result<Option<Self>> {
        let given = options.region_srs.as_ref().map(Spelling::to_string);
        let region = match &options.region {
            None if options.region_layer.is_some() || options.region_where.is_some() => {
                fail!(InvalidArgument, "the region's features are chosen, but no region is given")
            }
            None if given.is_some() => fail!(InvalidArgument, "the region's CRS is given, but no region"),
            None => return Ok(None),
            Some(spelling) => only(boxes(host, spelling, options).await?, spelling)?,
        };
        let parse = |crs: Option<String>| {
            crs.map(|crs| Crs::parse(&crs).map_err(|error| error.within("region"))).transpose()
        };
        let (stated, given) = (parse(region.crs)?, parse(given)?);
        if let (Some(stated), Some(given)) = (&stated, &given)
            && !stated.same_horizontal(given)
        {
            fail!(InvalidRegion, "the region states its CRS as {stated}, but {given} is given for it");
        }
        let (extent, crs) = (region.extent, stated.or(given));
        // An antimeridian region may start as late as 360.
        let turned = extent.shifted(-360.0);
        if crs.as_ref().is_some_and(Crs::is_geographic) && !extent.fits_degrees() && !turned.fits_degrees() {
            fail!(
                InvalidRegion,
                "region {extent} is not longitude and latitude; the order is west/east/south/north"
            );
        }
        Ok(Some(Self { extent, crs }))
    }

    /// Gives a region that states no CRS its default one, given the `first` source. If it states one, checks that the
    /// source has a CRS too.
    pub fn beside(&self, first: &Source) -> Result<Self> {
        self.beside_crs(first.crs()).map_err(|error| error.in_file(first.name()))
    }

    /// Like [`beside`](Self::beside), for points in the CRS `own`.
    pub fn beside_crs(&self, own: Option<&Crs>) -> Result<Self> {
        let crs = match (&self.crs, own) {
            (Some(crs), None) => {
                fail!(Crs, [Remedy::source_crs()], "it has no CRS, so a region in {crs} cannot be applied")
            }
            (None, Some(_)) if self.extent.fits_degrees() => Some(Crs::wgs84()),
            (stated, own) => stated.as_ref().or(own).cloned(),
        };
        Ok(Self { extent: self.extent, crs })
    }

    /// Rectangles in `target` that together contain the region. None if it cannot be converted.
    pub fn footprint(&self, target: Option<&Crs>) -> Option<Vec<Extent>> {
        let mut extent = self.envelope(target).ok()?;
        let is_geographic = target.is_some_and(Crs::is_geographic);
        if extent != self.extent {
            // Points are later transformed in the other direction, perhaps by a different datum shift, so add a margin.
            let metres =
                target?.linear_unit().filter(|_| !is_geographic).map_or(111_000.0, |unit| unit.metres);
            let dy = SHIFT_METRES / metres;
            let latitude =
                if is_geographic { extent.north.abs().max(extent.south.abs()).min(89.9) } else { 0.0 };
            let dx = dy / latitude.to_radians().cos();
            extent = extent.widened(dx, dy);
        }
        // Data may run past the map's edge, so look on both sides, unless the region is in the map's own coordinates.
        let period = target.filter(|_| is_geographic || extent != self.extent).and_then(Crs::period);
        Some(with_turns(extent, period))
    }

    /// A sentence that shows both extents, for a region that misses all the `data`.
    pub fn compared_with(&self, data: &Self) -> String {
        let converted = data.envelope(self.crs.as_ref()).ok().filter(|converted| *converted != data.extent);
        let converted =
            converted.map(|extent| format!(", which is {}", Self { extent, crs: self.crs.clone() }));
        format!("The region is {self}, and the data spans {data}{}", converted.unwrap_or_default())
    }

    /// The region in longitude and latitude, as providers want it.
    pub fn in_degrees(&self) -> Result<Extent> {
        if self.crs.is_none() && !self.extent.fits_degrees() {
            fail!(InvalidRegion, "region {} is not longitude and latitude, so it needs its CRS", self.extent);
        }
        self.envelope(Some(&Crs::wgs84()))
    }

    /// The region's bounding box in `target`.
    pub fn envelope(&self, target: Option<&Crs>) -> Result<Extent> {
        match self.transform(target)? {
            Some(transform) => Ok(transform.envelope(self.extent.edges())?.into()),
            None => Ok(self.extent),
        }
    }

    /// Like [`envelope`](Self::envelope), but fails if the region straddles the edge of the target's map, where its
    /// bounding box would span the whole map.
    pub fn unbroken_envelope(&self, target: Option<&Crs>) -> Result<Extent> {
        let Some((transform, target)) = self.transform(target)?.zip(target) else { return Ok(self.extent) };
        let extent = transform.rounded(transform.envelope(self.extent.edges())?).into();
        if transform.straddles_map_edge(self.extent.edges()) {
            fail!(
                InvalidRegion,
                "it crosses the edge of the map in {target}; grid each side apart, or choose a CRS that is unbroken \
                 there, such as EPSG:4326 or the Pacific's Mercator, EPSG:3832"
            );
        }
        Ok(extent)
    }

    /// The transform to `target`, or None if the region's coordinates are valid there as they are.
    fn transform(&self, target: Option<&Crs>) -> Result<Option<Transform>> {
        let [x, y] = self.extent.centre();
        let differing = self.crs.as_ref().zip(target).filter(|(from, to)| !from.same_horizontal(to));
        differing.map(|(from, to)| Reprojection::new(from, to)?.near(x, y)).transpose()
    }
}

impl std::fmt::Display for Area {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.crs {
            Some(crs) => write!(f, "{} ({crs})", self.extent),
            None => self.extent.fmt(f),
        }
    }
}

/// A box of longitude and latitude as one or two within -180 to 180, cut at the antimeridian.
pub fn sides(extent: Extent) -> Vec<Extent> {
    // Adding 360 puts noise in the last digits, which would show in file names.
    let turned = |edge: f64, turn: f64| (((edge + turn) * 1e9).round() / 1e9).clamp(-180.0, 180.0);
    if extent.east - extent.west >= 360.0 {
        return vec![Extent { west: -180.0, east: 180.0, ..extent }];
    }
    let side = |turn| Extent { west: turned(extent.west, turn), east: turned(extent.east, turn), ..extent };
    [360.0, 0.0, -360.0].map(side).into_iter().filter(|side| side.west < side.east).collect()
}

/// The boxes of a region: one for each item of a list, or feature of a file. There is at least one.
pub async fn boxes(host: &impl Host, spelling: &Spelling, options: &RunOptions) -> Result<Vec<Region>> {
    let is_number = |item: &Spelling| item.to_string().trim().parse::<f64>().is_ok();
    if let Spelling::List(items) = spelling
        && !items.iter().any(is_number)
        && !items.is_empty()
    {
        let mut all = Vec::new();
        let mut has_asked = false;
        for item in items {
            if geocoder::name_in(&item.to_string()).is_some() && std::mem::replace(&mut has_asked, true) {
                host.sleep(geocoder::PAUSE).await;
            }
            all.extend(Box::pin(boxes(host, item, options)).await?);
        }
        return Ok(all);
    }
    if matches!(spelling, Spelling::List(items) if items.len() != 4) {
        fail!(InvalidRegion, "a region is [west, east, south, north], not `{spelling}`");
    }
    let text = spelling.to_string();
    if let Some(name) = geocoder::name_in(&text) {
        return Ok(vec![geocoder::find(host, name).await?.region]);
    }
    let setting = Remedy::option("regionLayer", "");
    let selection = Selection::new(options.region_layer.as_ref(), options.region_where.as_ref(), setting);
    // Try the whole text first, since a path may itself contain an `@`.
    for (path, crs) in [(text.as_str(), None), Region::split_crs(&text)] {
        if is_geojson_text(path) || is_vector_file(&shown(path)) {
            let of_file = async || {
                let file = read_features(host, path, &selection).await?.unwrap_or_default();
                boxes_around(file, crs).map_err(|error| error.in_file(&shown(path)))
            };
            return deferred(of_file).await;
        }
    }
    Ok(vec![Region::parse(&if is_url(&text) { shown(&text) } else { text })?])
}

fn boxes_around(mut file: Features, crs: Option<&str>) -> Result<Vec<Region>> {
    let crs = crs.map(str::to_owned).or(file.crs);
    // A CRS that cannot be parsed is reported where the region is used.
    if let Ok(parsed) = crs.as_deref().map(Crs::parse).transpose() {
        unwrap_longitudes(&mut file.features, parsed.as_ref())?;
    }
    match &file.features[..] {
        [] => fail!(InvalidRegion, "it holds no feature with a geometry"),
        features => features.iter().map(|feature| Region::new(feature.extent, crs.clone())).collect(),
    }
}

fn only(mut boxes: Vec<Region>, spelling: &Spelling) -> Result<Region> {
    if boxes.len() > 1 {
        let all = boxes.iter().fold(Extent::EMPTY, |all, region| all.union(&region.extent));
        fail!(
            InvalidRegion,
            "the region {} has {} boxes, and only a recipe runs once for each; together they span {all}",
            shown(&spelling.to_string()),
            boxes.len()
        );
    }
    Ok(boxes.remove(0))
}

/// The features that have a geometry. `None` if `path` does not name a vector file.
pub async fn read_features(host: &impl Host, path: &str, selection: &Selection) -> Result<Option<Features>> {
    if is_geojson_text(path) {
        let text = path.as_bytes().to_vec();
        return swathe_vectors::read_features(&text, selection, MAX_FILE_BYTES).await?.checked().map(Some);
    }
    let name = shown(path);
    if !is_vector_file(&name) {
        return Ok(None);
    }
    let read = async {
        let Some(entry) = host.inspect(path).await? else { fail!(NotFound, "no such file") };
        swathe_vectors::read_features(&HostFile(host, &entry), selection, MAX_FILE_BYTES).await?.checked()
    };
    read.await.map(Some).map_err(|error| error.in_file(&name))
}

/// If `features` are in degrees, lets those that cross the antimeridian run on past it. Returns whether any does.
pub fn unwrap_longitudes(features: &mut [Feature], crs: Option<&Crs>) -> Result<bool> {
    let fit = |fits: fn(&Extent) -> bool| features.iter().all(|feature| fits(&feature.extent));
    if !crs.map_or(fit(Extent::fits_degrees), |crs| crs.is_geographic() && fit(Extent::nearly_fits_degrees)) {
        return Ok(false);
    }
    let mut any_crosses = false;
    for feature in features {
        let mut crosses = false;
        for polygon in &mut feature.polygons {
            crosses |= unwrap_polygon(polygon)?;
        }
        if crosses {
            // Move the feature's other polygons past the antimeridian too, so that it stays in one piece.
            let is_western = |polygon: &&mut Vec<Ring>| polygon[0].iter().all(|[x, _]| *x < 0.0);
            let western = feature.polygons.iter_mut().filter(is_western);
            western.flatten().flatten().for_each(|[x, _]| *x += 360.0);
            feature.extent = Extent::around(feature.polygons.iter().flatten().flatten());
        }
        any_crosses |= crosses;
    }
    Ok(any_crosses)
}

/// Whether `path` is really GeoJSON text, which lets a recipe carry its own features.
pub fn is_geojson_text(path: &str) -> bool {
    path.trim().strip_prefix('{').is_some_and(|rest| rest.ends_with('}'))
}
