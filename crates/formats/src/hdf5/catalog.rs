//! The HDF5 groups that have been loaded so far, and the variables in them.

use std::{collections::HashSet, rc::Rc};

use swathe_core::{Error, ErrorCode, File, Grouped, Remedy, Result, fail};

use super::{
    classic,
    field::Field,
    library::{Attributes, Dataset, Group, MAX_OBJECTS, Member, MetadataReader},
    slab::Along,
};

/// Tables of three columns by these names hold x, y and z.
const XYZ_TABLES: [&str; 4] = ["xyz", "points", "coords", "coordinates"];
/// How NetCDF-4 marks the dataset of a dimension that has no coordinates.
const BARE_DIMENSION: &str = "This is a netCDF dimension but not";
const MAX_LISTED: usize = 40;

pub struct GroupCatalog<'a> {
    pub file: &'a dyn File,
    /// None for classic NetCDF, which has only a root group.
    container: Option<MetadataReader<'a>>,
    /// The loaded groups, starting with the root.
    pub groups: Vec<Group>,
    tried: HashSet<String>,
}

/// An array of plain numbers: a dataset, a field of a compound one, or one column of a table.
#[derive(Clone)]
pub struct Variable {
    pub path: String,
    pub name: String,
    pub dataset: Rc<Dataset>,
    member: Member,
    column: Option<u64>,
}

impl<'a> GroupCatalog<'a> {
    pub async fn hdf5(file: &'a dyn File) -> Result<Self> {
        let container = Some(MetadataReader::new(file));
        let mut catalog = Self { file, container, groups: Vec::new(), tried: HashSet::new() };
        catalog.load(vec![String::new()]).await?;
        if catalog.groups.is_empty() {
            fail!(Damaged, "damaged HDF5: it has no root group");
        }
        Ok(catalog)
    }

    pub async fn classic(file: &'a dyn File) -> Result<Self> {
        Ok(Self { file, container: None, groups: vec![classic::read(file).await?], tried: HashSet::new() })
    }

    pub fn root(&self) -> &Group {
        &self.groups[0]
    }

    pub fn format(&self) -> &'static str {
        let is_scale = |dataset: &Rc<Dataset>| dataset.attributes.text("CLASS") == Some("DIMENSION_SCALE");
        match self.container {
            None => "NetCDF-3",
            Some(_) if self.root().attributes.text("_NCProperties").is_some() => "NetCDF-4",
            Some(_) if self.file.name().contains(".nc") && self.root().datasets.iter().any(is_scale) => {
                "NetCDF-4"
            }
            Some(_) => "HDF5",
        }
    }

    /// Loads those of `paths` that are groups, sharing the round trips.
    pub async fn load(&mut self, mut paths: Vec<String>) -> Result<()> {
        paths.retain(|path| self.tried.insert(path.clone()));
        let Some(container) = self.container.as_ref().filter(|_| !paths.is_empty()) else { return Ok(()) };
        let members = self.groups.iter().map(|group| group.datasets.len()).sum::<usize>();
        if self.tried.len() + members > MAX_OBJECTS {
            let limit = Grouped(MAX_OBJECTS as u64);
            fail!(TooLarge, [Remedy::dataset_paths()], "it has over {limit} groups and datasets");
        }
        self.groups.extend(container.groups(&paths).await?);
        Ok(())
    }

    /// Loads the groups that may hold these variables, and their ancestors.
    pub async fn load_around(&mut self, paths: impl IntoIterator<Item = &str>) -> Result<()> {
        self.load(paths.into_iter().flat_map(above).map(String::from).collect()).await
    }

    /// Loads one more level of groups. Returns false if there is none.
    pub async fn deepen(&mut self) -> Result<bool> {
        // Links can make a group its own descendant.
        let mut seen = HashSet::new();
        let distinct = self.groups.iter().filter(|group| seen.insert(group.address));
        let below = distinct.flat_map(|group| &group.groups).filter(|path| !self.tried.contains(*path));
        let below: Vec<_> = below.cloned().collect();
        let has_more = !below.is_empty();
        self.load(below).await.map(|()| has_more)
    }

    pub fn group(&self, path: &str) -> Option<&Group> {
        self.groups.iter().find(|group| group.path == path)
    }

    /// The groups that hold `path`, from the nearest to the root.
    pub fn holders<'b>(&'b self, path: &'b str) -> impl Iterator<Item = &'b Group> {
        above(path).filter_map(|path| self.group(path))
    }

    /// The dataset at `path`. None if there is none, and an error if it exists but cannot be read.
    pub fn dataset(&self, path: &str) -> Result<Option<&Rc<Dataset>>> {
        let Some(group) = self.group(split(path).0) else { return Ok(None) };
        match group.unreadable.iter().find(|(own, _)| own == path) {
            Some((_, error)) => Err(error.clone()),
            None => Ok(group.datasets.iter().find(|dataset| dataset.path == path)),
        }
    }

    /// The variable at `path`: a dataset's path, optionally followed by a field's name or a column's number.
    pub fn variable(&self, path: &str) -> Result<Option<Variable>> {
        for own in [path].into_iter().chain(above(path)) {
            let Some(dataset) = self.dataset(own)? else { continue };
            let column = || Variable::column(dataset, path.get(own.len() + 1..)?.parse().ok()?);
            let whole = Variable::members(dataset).find(|variable| variable.path == path);
            if own == path && dataset.members.is_empty() {
                fail!(Unsupported, "`{path}` does not hold numbers");
            }
            return Ok(whole.or_else(column));
        }
        Ok(None)
    }

    pub async fn require(&mut self, path: &str) -> Result<Variable> {
        self.load_around([path]).await?;
        match self.variable(path)? {
            Some(variable) => Ok(variable),
            None => {
                while self.variables().len() < MAX_LISTED && self.deepen().await? {}
                let mut all = self.variables();
                all.sort_by_key(|variable| !variable.path.starts_with(split(path).0));
                Err(listing(&format!("it has no dataset `{path}`; it has"), &all))
            }
        }
    }

    /// The variables of every loaded group, except scalars.
    pub fn variables(&self) -> Vec<Variable> {
        let (mut all, mut seen) = (Vec::new(), HashSet::new());
        let groups = self.groups.iter().filter(|group| seen.insert(group.address));
        for dataset in groups.flat_map(|group| &group.datasets) {
            let is_bare =
                dataset.attributes.text("NAME").is_some_and(|name| name.starts_with(BARE_DIMENSION));
            let is_xyz = XYZ_TABLES.contains(&split(&dataset.path).1.to_lowercase().as_str());
            match dataset.array.shape.as_slice() {
                [] => {}
                _ if is_bare => {}
                [_, 3] if is_xyz => {
                    all.extend(["x", "y", "z"].into_iter().zip(0..).filter_map(|(name, index)| {
                        Some(Variable { name: name.to_owned(), ..Variable::column(dataset, index)? })
                    }))
                }
                _ => all.extend(Variable::members(dataset)),
            }
        }
        all
    }
}

impl Variable {
    pub fn members(dataset: &Rc<Dataset>) -> impl Iterator<Item = Self> {
        dataset.members.iter().map(|(name, member)| {
            let path =
                if name.is_empty() { dataset.path.clone() } else { format!("{}/{name}", dataset.path) };
            let name = split(&path).1.to_owned();
            Self { path, name, dataset: dataset.clone(), member: *member, column: None }
        })
    }

    /// The numbers at `index` of the dataset's last axis.
    pub fn column(dataset: &Rc<Dataset>, index: u64) -> Option<Self> {
        let ([(_, member)], [_, .., width]) = (dataset.members.as_slice(), dataset.array.shape.as_slice())
        else {
            return None;
        };
        let (path, name) = (format!("{}/{index}", dataset.path), index.to_string());
        (index < *width).then(|| Self {
            path,
            name,
            dataset: dataset.clone(),
            member: *member,
            column: Some(index),
        })
    }

    pub fn shape(&self) -> &[u64] {
        let shape = &self.dataset.array.shape;
        &shape[..shape.len() - usize::from(self.column.is_some())]
    }

    pub fn attributes(&self) -> &Attributes {
        &self.dataset.attributes
    }

    /// The path of the group, or the compound dataset, that contains the variable.
    pub fn folder(&self) -> &str {
        split(&self.path).0
    }

    /// The variable as a field. `axes` has one item for each of its dimensions.
    pub fn field(&self, axes: impl IntoIterator<Item = Along>) -> Field {
        Field::new(&self.dataset, self.member, axes.into_iter().chain(self.column.map(Along::At)).collect())
    }
}

/// A path's folder and its last part.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// The ancestors of `path`, from its folder up to the root.
pub fn above(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| (!path.is_empty()).then(|| split(path).0)).skip(1)
}

/// An error whose message is `start` followed by the paths and shapes of `variables`.
pub fn listing(start: &str, variables: &[Variable]) -> Error {
    let shown = |variable: &Variable| format!("{} {:?}", variable.path, variable.shape());
    let list = variables.iter().take(MAX_LISTED).map(shown).collect::<Vec<_>>().join(", ");
    ErrorCode::InvalidArgument.error(match variables.len() {
        0 => format!("{start} no arrays of numbers"),
        1..=MAX_LISTED => format!("{start} {list}"),
        _ => format!("{start} {list} and more"),
    })
}
