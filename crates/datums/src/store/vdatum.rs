//! NOAA's VDatum packages: folders or zips with a GTX file for each surface of one stretch of coast.

use std::rc::Rc;

use swathe_core::{Entry, File, Result, fail, paths};
use swathe_formats::archive::Kind;

use super::{
    host::GridHost,
    stored::{Stored, StoredFile},
};

pub const SERVER: &str = "https://vdatum.noaa.gov/download/data";
const MAX_METADATA_BYTES: u64 = 1 << 20;

/// A package's files, by their names without any folder, in lower case.
pub struct Package(Vec<(String, Stored)>);

/// The name of the package that a folder or zip is, such as `DEdelbay33_8301`.
pub fn package_name(name: &str) -> Option<&str> {
    let name = name.strip_suffix(".zip").unwrap_or(name);
    let (place, number) = name.rsplit_once('_')?;
    let is_number = number.len() == 4 && number.bytes().all(|byte| byte.is_ascii_digit());
    (is_number
        && place.ends_with(|last: char| last.is_ascii_digit())
        && place.starts_with(char::is_uppercase))
    .then_some(name)
}

fn is_wanted(name: &str) -> bool {
    matches!(&*paths::extension(name), "gtx" | "met") && !paths::split(name).1.starts_with('.')
}

impl Package {
    pub async fn in_folder(host: &dyn GridHost, folder: &Entry) -> Result<Self> {
        let mut files = Vec::new();
        for name in host.list(folder).await?.into_iter().filter(|name| is_wanted(name)) {
            let found = host.inspect(&paths::join(&folder.name, &name)).await?;
            files.extend(found.map(|file| (name.to_lowercase(), Stored::Plain(file))));
        }
        Ok(Self(files))
    }

    pub async fn in_zip(host: &dyn GridHost, zip: Rc<Stored>) -> Result<Self> {
        let contents = Kind::Zip.contents(&StoredFile(host, &zip), "", false, &is_wanted).await?;
        let files = contents.sections.into_iter().map(|section| {
            let name = paths::split(section.name.as_deref().unwrap_or_default()).1.to_lowercase();
            (name, Stored::member(&zip, section))
        });
        Ok(Self(files.collect()))
    }

    /// The frame that the package's metadata names, unless it is NAD83. Its sea surface is then measured from one of
    /// NOAA's experimental geoids, and not from NAVD88.
    pub async fn other_frame(&self, host: &dyn GridHost) -> Result<Option<String>> {
        for (name, stored) in self.0.iter().filter(|(name, _)| name.ends_with(".met")) {
            let file = StoredFile(host, stored);
            if file.size() > MAX_METADATA_BYTES {
                fail!(TooLarge, "{name} has {} bytes, and the limit for metadata is 1 MiB", file.size());
            }
            let text = String::from_utf8_lossy(&file.read(0..file.size()).await?).to_uppercase();
            let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
            let frames =
                lines.filter_map(|line| line.split_once('=')).filter(|(key, _)| key.trim().ends_with("HORZ"));
            if let Some(frame) =
                frames.map(|(_, value)| value.trim()).find(|frame| !frame.starts_with("NAD83"))
            {
                return Ok(Some(frame.chars().take(20).collect()));
            }
        }
        Ok(None)
    }

    /// The file of a surface. Older packages call it `mllw.gtx`, and newer ones put their own name before that.
    pub fn into_surface(self, surface: &str) -> Option<Stored> {
        let wanted = format!("{surface}.gtx");
        self.0
            .into_iter()
            .find(|(name, _)| name.rsplit('_').next() == Some(&wanted))
            .map(|(_, stored)| stored)
    }
}
