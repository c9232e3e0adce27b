//! Finding grids: in the folders that the user names, in PROJ's own, and then on their publishers' servers.

mod host;
mod stored;
mod vdatum;

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use swathe_core::{Entry, Error, ErrorCode, Extent, File, Remedy, Result, fail, is_url, paths, sort};
use swathe_job::{options::RunOptions, secrets::shown};

pub use self::host::GridHost;
use self::{
    stored::{Stored, StoredFile},
    vdatum::{Package, package_name},
};
use crate::{
    grid::Grid,
    grid_id::GridId,
    points::AreaOfUse,
    registry,
    window::{PatchKey, Window, Windows},
};

const CDN: &str = "https://cdn.proj.org";
const SEA_SURFACE: &str = "https://api.figshare.com/v2/file/download/55747802";
const SYSTEM_FOLDERS: [&str; 3] = ["/usr/local/share/proj", "/usr/share/proj", "/opt/homebrew/share/proj"];

/// The grids that a run has opened, and where it looks for more.
pub struct Grids {
    given: Vec<String>,
    may_fetch: Option<bool>,
    /// The folders that exist, once they have been looked up.
    folders: RefCell<Option<Rc<Vec<String>>>>,
    /// A failure is kept too, so that a server which is down is not tried again for every piece.
    opened: RefCell<BTreeMap<GridId, Result<Rc<Opened>>>>,
}

enum Opened {
    Found(Rc<Grid>, Stored),
    /// One of several packages cannot serve, for this reason. It then has no values, and the next is tried.
    PassedOver(String),
}

impl Grids {
    pub fn new(options: &RunOptions) -> Self {
        let given = options.grids.iter().flat_map(|folders| folders.parted_at(&[])).collect();
        Self {
            given,
            may_fetch: options.fetch_grids,
            folders: RefCell::default(),
            opened: RefCell::default(),
        }
    }

    async fn folders(&self, host: &dyn GridHost) -> Result<Rc<Vec<String>>> {
        if let Some(folders) = &*self.folders.borrow() {
            return Ok(folders.clone());
        }
        let listed = |name| match host.variable(name) {
            Some(url) if is_url(&url) => vec![url],
            list => {
                list.iter().flat_map(|list| list.split(host.list_separator())).map(String::from).collect()
            }
        };
        let mut folders = [self.given.clone(), listed("SWATHE_GRIDS")].concat();
        folders.retain(|folder| !folder.is_empty());
        for folder in folders.iter().filter(|folder| !is_url(folder)) {
            if !host.inspect(folder).await?.is_some_and(|found| found.directory) {
                fail!(InvalidArgument, "the folder of grids `{folder}` does not exist, or is not a folder");
            }
        }
        let below = |folder: Option<String>, rest: &str| folder.map(|folder| format!("{folder}/{rest}"));
        let of_proj = [
            host.variable("PROJ_USER_WRITABLE_DIRECTORY"),
            below(host.variable("XDG_DATA_HOME").or_else(|| host.variable("LOCALAPPDATA")), "proj"),
            below(host.home(), ".local/share/proj"),
            below(host.home(), "Library/Application Support/proj"),
        ];
        let mut installed = [listed("PROJ_DATA"), listed("PROJ_LIB")].concat();
        // As in PROJ, these variables take the place of the usual folders.
        if installed.is_empty() && host.home().is_some() {
            installed.extend(below(host.variable("CONDA_PREFIX"), "share/proj"));
            installed.extend(SYSTEM_FOLDERS.map(String::from));
        }
        for folder in of_proj.into_iter().flatten().chain(installed).filter(|folder| !is_url(folder)) {
            let exists = matches!(host.inspect(&folder).await, Ok(Some(found)) if found.directory);
            folders.extend(exists.then_some(folder));
        }
        Ok(self.folders.borrow_mut().insert(folders.into()).clone())
    }

    /// The first of `names` in the first folder that has one.
    async fn find_named(&self, host: &dyn GridHost, names: &[String]) -> Result<Option<Entry>> {
        for folder in self.folders(host).await?.iter() {
            for name in names {
                let (path, query) =
                    folder.split_at(folder.find('?').filter(|_| is_url(folder)).unwrap_or(folder.len()));
                let path = format!("{}/{name}{query}", path.trim_end_matches('/'));
                if let Some(found) = host.inspect(&path).await? {
                    return Ok(Some(found));
                }
            }
        }
        Ok(None)
    }

    /// The file of one of PROJ's grids, or the folder or zip of a VDatum package, if it is in the folders.
    pub(crate) async fn find(&self, host: &dyn GridHost, id: &GridId) -> Result<Option<Entry>> {
        match id {
            GridId::Published { names, .. } => self.find_named(host, names).await,
            GridId::Tidal { package, .. } => {
                let names = [package.clone(), format!("vdatum/{package}"), format!("{package}.zip")];
                self.find_named(host, &names).await
            }
            GridId::SeaSurface => self.find_named(host, &[id.to_string()]).await,
            GridId::Own(path) => host.inspect(path).await,
        }
    }

    /// The VDatum packages in the folders, in the order that they are tried. One that is newer than the table of
    /// packages comes first, and may be for anywhere.
    pub(crate) async fn tidal_packages(&self, host: &dyn GridHost) -> Result<Vec<(String, AreaOfUse)>> {
        let mut names = BTreeSet::new();
        for folder in self.folders(host).await?.iter().filter(|folder| !is_url(folder)) {
            for path in [folder.clone(), format!("{folder}/vdatum")] {
                if let Some(found) = host.inspect(&path).await?.filter(|found| found.directory) {
                    let listed = host.list(&found).await?;
                    names.extend(listed.iter().filter_map(|name| package_name(name)).map(String::from));
                }
            }
        }
        let known = |name: &str| registry::tidal_packages().enumerate().find(|(_, (own, _))| *own == name);
        let mut names = Vec::from_iter(names);
        sort::by_key(&mut names, |name| known(name).map(|(place, _)| place));
        let area = |name: &str| known(name).map_or(AreaOfUse(Extent::WORLD), |(_, (_, area))| area);
        Ok(names.into_iter().map(|name| (name.clone(), area(&name))).collect())
    }

    /// A published file that is not in the folders. `None` if its server does not have it.
    async fn fetch(&self, host: &dyn GridHost, url: &str) -> Result<Option<Stored>> {
        let is_barred = |value: String| matches!(&*value.to_lowercase(), "false" | "0" | "no" | "off");
        if !self.may_fetch.unwrap_or_else(|| !host.variable("SWATHE_FETCH_GRIDS").is_some_and(is_barred)) {
            let fetch = Remedy::option("fetchGrids", "fetch the parts of it that are needed");
            let mut error = missing(url, "fetching grids is not allowed");
            error.remedies.insert(0, fetch);
            return Err(error);
        }
        Stored::published(host, url).await.map_err(|error| match error.code {
            ErrorCode::Cancelled => error,
            _ => missing(url, &error.message),
        })
    }

    async fn open_new(&self, host: &dyn GridHost, id: &GridId) -> Result<Opened> {
        let stored = match (self.find(host, id).await?, id) {
            (found, GridId::Tidal { package, surface }) => {
                match self.open_tidal(host, found, package, surface).await? {
                    Ok(stored) => stored,
                    Err(reason) => return Ok(Opened::PassedOver(format!("VDatum's {package} {reason}"))),
                }
            }
            (Some(file), _) if !file.directory => Stored::Plain(file),
            (_, GridId::Own(path)) => {
                fail!(InvalidArgument, "the separation raster {} does not exist", shown(path))
            }
            (_, GridId::Published { .. } | GridId::SeaSurface) => {
                let url = if *id == GridId::SeaSurface { SEA_SURFACE.into() } else { format!("{CDN}/{id}") };
                let fetched = self.fetch(host, &url).await?;
                fetched.ok_or_else(|| missing(&url, "the server does not have it; its maker may"))?
            }
        };
        let file = StoredFile(host, &stored);
        let grid = Grid::open(&file, file.name(), id).await.map_err(|error| naming(error, &stored))?;
        Ok(Opened::Found(grid.into(), stored))
    }

    /// A surface of a package, or else the reason why the package cannot give it.
    async fn open_tidal(
        &self,
        host: &dyn GridHost,
        found: Option<Entry>,
        package: &str,
        surface: &str,
    ) -> Result<Result<Stored, String>> {
        let outer = Rc::new(match found {
            Some(found) => Stored::Plain(found),
            None => match self.fetch(host, &format!("{}/{package}.zip", vdatum::SERVER)).await? {
                Some(zip) => zip,
                None => return Ok(Err("is no longer on NOAA's server".into())),
            },
        });
        let open = async {
            let package = match &*outer {
                Stored::Plain(folder) if folder.directory => Package::in_folder(host, folder).await?,
                _ => Package::in_zip(host, outer.clone()).await?,
            };
            if let Some(frame) = package.other_frame(host).await?.filter(|_| surface == "tss") {
                return Ok(Err(format!(
                    "is tied to an experimental geoid in {frame}, and Swathe cannot link that to NAVD88; export a \
                     separation raster from VDatum, and give it as `vert_grid`"
                )));
            }
            match package.into_surface(surface) {
                Some(stored) => Ok(Ok(stored)),
                None => fail!(Damaged, "it has no {surface}.gtx"),
            }
        };
        open.await.map_err(|error| naming(error, &outer))
    }

    async fn opened(&self, host: &dyn GridHost, id: &GridId) -> Result<Rc<Opened>> {
        if let Some(opened) = self.opened.borrow().get(id) {
            return opened.clone();
        }
        let opened = self.open_new(host, id).await.map(Rc::new);
        self.opened.borrow_mut().entry(id.clone()).or_insert(opened).clone()
    }

    pub(crate) async fn open(&self, host: &dyn GridHost, id: &GridId) -> Result<Rc<Grid>> {
        Ok(match &*self.opened(host, id).await? {
            Opened::Found(grid, _) => grid.clone(),
            Opened::PassedOver(_) => Rc::default(),
        })
    }

    /// Adds a grid's pages and `patches` to `windows`.
    pub(crate) async fn read(
        &self,
        host: &dyn GridHost,
        id: GridId,
        patches: BTreeSet<PatchKey>,
        windows: &mut Windows,
    ) -> Result<()> {
        let opened = self.opened(host, &id).await?;
        let empty = Window { pages: Default::default(), remark: None, patches: BTreeMap::new() };
        let window = windows.0.entry(id).or_insert(empty);
        match &*opened {
            Opened::PassedOver(reason) => window.remark = Some(reason.clone()),
            Opened::Found(grid, stored) => {
                window.pages = grid.pages.clone();
                for key in patches {
                    let nodes = grid.patch(&StoredFile(host, stored), key).await;
                    window.patches.insert(key, nodes.map_err(|error| naming(error, stored))?);
                }
            }
        }
        Ok(())
    }
}

fn missing(url: &str, reason: &str) -> Error {
    let name = if url == SEA_SURFACE { GridId::SeaSurface.to_string() } else { paths::split(url).1.into() };
    ErrorCode::Crs
        .error(format!("the grid {name} is in no folder of grids, and cannot be read from {url} ({reason})"))
        .with(Remedy::option("grids", "name a folder that you have saved it in").choose("DIR"))
}

/// Says which grid is at fault. The error's own file is left for the source, whose points are being shifted, and its
/// code is one for which `ignoreFailures` does not skip that source.
fn naming(mut error: Error, stored: &Stored) -> Error {
    if let Some(cache) = stored.cache().filter(|_| error.code == ErrorCode::Damaged) {
        error.message += &format!("; to fetch it again, remove {cache}");
    }
    let code = if error.code == ErrorCode::Cancelled { error.code } else { ErrorCode::Crs };
    Error { file: None, code, ..error }.within(format_args!("the grid {}", stored.name()))
}
