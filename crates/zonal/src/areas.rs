//! Reading the areas of interest, with their labels and their CRS.

use serde_json::Value;
use swathe_core::{Error, ErrorCode, Extent, Host, HostFile, Result, fail, unknown_name};
use swathe_crs::Crs;
use swathe_formats::features::{Feature, Features};
use swathe_job::secrets::shown;
use swathe_sources::region::Area;
use swathe_spill::budget::Budget;
use swathe_vectors::{Selection, is_read_in_parts, is_zipped, read_features};

use crate::{
    kept::KeptProperties,
    naming::{AUTO, is_name, naming_property},
    options::ZonalRules,
    zone::Zone,
};

const MAX_FILE_BYTES: u64 = 1 << 30;

pub struct Areas {
    pub features: Vec<Feature>,
    pub labels: Vec<Value>,
    pub kept: KeptProperties,
    /// The name of the areas' file, for messages.
    pub name: String,
    /// Whether a JavaScript caller gave the areas as values, and not as a file.
    pub is_packed: bool,
    /// The CRS that the file or the user states.
    pub declared: Option<Crs>,
    /// The CRS assumed for undeclared coordinates that fit degrees. None if most areas do not fit, since the rest then
    /// fit by chance.
    assumed: Option<Crs>,
}

impl Areas {
    pub async fn read(host: &impl Host, path: &str, rules: &ZonalRules) -> Result<Self> {
        let Some(entry) = host.inspect(path).await?.filter(|entry| !entry.directory) else {
            return Err(ErrorCode::NotFound.error("no such file").in_file(&shown(path)));
        };
        let name = entry.name.trim_end_matches(".packed");
        let read = async {
            let budget = Budget::of(host);
            let limit = if is_read_in_parts(&entry.name) {
                budget.held().min(MAX_FILE_BYTES)
            } else {
                // Parsing text peaks at four times its size, and the budget allows for twice what is held.
                let held =
                    if entry.name.ends_with(".packed") || entry.name.ends_with(".shp") { 1 } else { 2 };
                budget.check_held(held * entry.size.min(MAX_FILE_BYTES), "so large a file of areas")?;
                if is_zipped(&entry.name) { budget.held() / 2 } else { MAX_FILE_BYTES }
            };
            let (layer, filter) = (rules.given.aoi_layer.as_ref(), rules.given.aoi_where.as_ref());
            let selection = Selection::new(layer, filter, rules.origin.aoi_layer());
            let file = read_features(&HostFile(host, &entry), &selection, limit).await?;
            Ok(Self { is_packed: name != entry.name, ..Self::new(file, name.to_owned(), rules)? })
        };
        read.await.map_err(|error: Error| error.in_file(name))
    }

    fn new(Features { mut features, crs }: Features, name: String, rules: &ZonalRules) -> Result<Self> {
        let kept = KeptProperties::new(&features, rules.given.measuring.keep.as_ref())?;
        let given = rules.given.measuring.label.as_ref();
        let is_auto = given.is_some_and(|name| name == AUTO)
            && !features.iter().any(|feature| feature.properties.contains_key(AUTO));
        let found = is_auto.then(|| naming_property(&features)).flatten();
        let property = given.filter(|_| !is_auto);
        if let (Some(name), Some(first)) = (property, features.first())
            && !features.iter().any(|feature| feature.properties.contains_key(name))
        {
            if first.properties.is_empty() {
                fail!(InvalidArgument, "`label` names `{name}`, but the areas have no properties");
            }
            return Err(unknown_name("property", name, first.properties.keys().map(String::as_str)));
        }
        let label = |(position, feature): (usize, &mut Feature)| {
            let (mut properties, id) = (std::mem::take(&mut feature.properties), feature.id.take());
            let name = found.as_ref().and_then(|found| properties.remove(found)).filter(is_name);
            let id = name.unwrap_or(id);
            match property {
                Some(name) => properties.remove(name).unwrap_or_default(),
                None if id.is_null() => position.into(),
                None => id,
            }
        };
        let labels = features.iter_mut().enumerate().map(label).collect();
        let declared = match &rules.crs {
            Some(given) => Some(given.clone()),
            None => crs.as_deref().map(Crs::parse).transpose()?,
        };
        let beyond = features.iter().filter(|feature| !feature.extent.nearly_fits_degrees()).count();
        let placed = features.iter().filter(|feature| !feature.extent.is_empty()).count();
        let assumed = (2 * beyond <= placed).then(Crs::wgs84);
        Ok(Self { features, labels, kept, name, is_packed: false, declared, assumed })
    }

    /// An area's CRS, or None if it is taken to be in each raster's CRS.
    pub fn crs_of(&self, index: usize) -> Option<&Crs> {
        self.declared
            .as_ref()
            .or(self.assumed.as_ref().filter(|_| self.features[index].extent.nearly_fits_degrees()))
    }

    /// The longitude and latitude extent of the valid areas. None if that depends on a raster's CRS.
    pub fn degrees(&self, rules: &ZonalRules) -> Option<Extent> {
        let mut all = Extent::EMPTY;
        for (index, feature) in self.features.iter().enumerate() {
            if feature.extent.is_empty() {
                continue;
            }
            let crs = self.crs_of(index)?;
            if let Ok(zone) = Zone::new(feature, crs, rules) {
                all = all.union(&Area { extent: zone.extent, crs: Some(crs.clone()) }.in_degrees().ok()?);
            }
        }
        // A lone point would make a box that some servers refuse.
        let all = all.widened(1e-6, 1e-6);
        (!all.is_empty()).then(|| Extent { south: all.south.max(-90.0), north: all.north.min(90.0), ..all })
    }
}
