//! An archive's members as hidden files, which take their names once all of them are whole.

use swathe_core::{
    Entry, Error, ErrorCode, File, Host, HostFile, Output, PathStyle, Remedy, Result, fail, paths,
};
use swathe_formats::archive::Event;
use swathe_job::target::Appender;
use swathe_remote::Entered;

use super::{Unzipper, check_size, names::Names};

pub struct Staging<'a, 'n, H: Host> {
    job: &'a Unzipper<'a, H>,
    names: &'a mut Names<'n>,
    folder: &'a str,
    /// `folder`, with links followed.
    real_folder: String,
    /// The subfolder that was last made.
    made: String,
    current: Option<(String, Destination<Entered<H::Output>>)>,
    staged: Vec<(String, Option<Entered<H::Output>>)>,
    size: u64,
    pub limit: u64,
    pub links: Vec<String>,
}

enum Destination<O> {
    New(Appender<O>),
    /// A file that is already at the member's path. It is kept if it is identical, and `checked`
    /// bytes have matched so far.
    Old {
        file: Entry,
        checked: u64,
        is_used: bool,
    },
}

impl<'a, 'n, H: Host> Staging<'a, 'n, H> {
    pub async fn new(
        job: &'a Unzipper<'a, H>,
        archive: &'a str,
        entry: &Entry,
        names: &'a mut Names<'n>,
        limit: u64,
    ) -> Result<Self> {
        let folder = paths::split(archive).0;
        let real = match entry.location == archive {
            true => None,
            false => job.host.inspect(&format!("{folder}.")).await?,
        };
        let real_folder = real.map_or_else(|| folder.to_owned(), |real| real.location);
        let (made, staged) = (String::new(), Vec::new());
        Ok(Self {
            job,
            names,
            folder,
            real_folder,
            made,
            current: None,
            staged,
            size: 0,
            limit,
            links: Vec::new(),
        })
    }

    pub async fn take(&mut self, events: Vec<Event>) -> Result<()> {
        for event in events {
            match event {
                Event::Bytes(bytes) => {
                    self.size += bytes.len() as u64;
                    check_size(self.size, self.limit)?;
                    self.append(&bytes).await?;
                }
                Event::Member(name) => {
                    self.end_member().await?;
                    if self.job.is_wanted(&name) {
                        let relative = self.names.path_of(&name).await?;
                        let path = format!("{}{relative}", self.folder);
                        let destination = self.begin_member(&relative, &path).await.map_err(about(&path))?;
                        self.current = Some((path, destination));
                    }
                }
                Event::Link(name) => self.links.extend(self.job.is_wanted(&name).then_some(name)),
            }
        }
        Ok(())
    }

    async fn begin_member(&mut self, relative: &str, path: &str) -> Result<Destination<Entered<H::Output>>> {
        let (host, subfolder) = (self.job.host, paths::split(relative).0);
        if !self.made.starts_with(subfolder) {
            let mut levels = subfolder.match_indices('/').map(|(end, _)| &subfolder[..end]);
            while let Some(level) = levels.next()
                && self.inspect(level).await?.is_some()
            {}
            host.create_folder(paths::split(path).0).await?;
            subfolder.clone_into(&mut self.made);
        }
        let (ledger, style) = (&host.ledger, host.path_style());
        let is_used = |old: &Entry| ledger.is_input(style, old) || ledger.is_written(style, old);
        Ok(match self.inspect(relative).await? {
            Some(old) if old.directory => fail!(OutputExists, "a folder has that name"),
            Some(old) if !self.job.overwrite || is_used(&old) || self.job.archives.contains(path) => {
                Destination::Old {
                    is_used: is_used(&old) || self.job.archives.contains(path),
                    file: old,
                    checked: 0,
                }
            }
            _ => Destination::New(Appender::new(host.create(path, self.job.overwrite).await?)),
        })
    }

    /// Finds a file in the folder, and refuses a link, since writing through one could reach any
    /// file.
    async fn inspect(&self, relative: &str) -> Result<Option<Entry>> {
        let found = self.job.host.inspect(&format!("{}{relative}", self.folder)).await?;
        // Many disks ignore letter case, whatever the host.
        let plain = |path: &str| PathStyle::Windows.key(path);
        if found
            .as_ref()
            .is_some_and(|found| plain(&found.location) != plain(&paths::join(&self.real_folder, relative)))
        {
            fail!(Denied, "`{relative}` is a link, and members are not unpacked through links");
        }
        Ok(found)
    }

    async fn append(&mut self, bytes: &[u8]) -> Result<()> {
        match &mut self.current {
            Some((path, Destination::New(file))) => file.append(bytes).await.map_err(about(path)),
            Some((path, Destination::Old { file: old, checked, is_used })) => {
                let range = *checked..*checked + bytes.len() as u64;
                *checked = range.end;
                let is_same =
                    range.end <= old.size && HostFile(self.job.host.inner(), old).read(range).await? == bytes;
                check_same(is_same, *is_used, path)
            }
            None => Ok(()),
        }
    }

    async fn end_member(&mut self) -> Result<()> {
        let Some((path, destination)) = self.current.take() else { return Ok(()) };
        let file = match destination {
            Destination::New(Appender { mut file, .. }) => {
                file.seal().await.map(|()| Some(file)).map_err(about(&path))?
            }
            Destination::Old { file, checked, is_used } => {
                check_same(checked == file.size, is_used, &path).map(|()| None)?
            }
        };
        self.staged.push((path, file));
        Ok(())
    }

    /// Puts the members in place and returns their paths. `None` if a file has appeared at one of
    /// them meanwhile.
    pub async fn commit(mut self) -> Result<Option<Vec<String>>> {
        self.end_member().await?;
        self.names.end_turn().await;
        let mut paths = Vec::new();
        for (path, file) in self.staged {
            if let Some(file) = file {
                match file.commit().await {
                    Err(error) if error.code == ErrorCode::OutputExists => return Ok(None),
                    committed => committed.map_err(about(&path))?,
                }
            }
            paths.push(path);
        }
        Ok(Some(paths))
    }
}

fn about(path: &str) -> impl Fn(Error) -> Error {
    move |error| Error { file: None, ..error }.within(path)
}

fn check_same(is_same: bool, is_used: bool, path: &str) -> Result<()> {
    if !is_same && is_used {
        fail!(
            OutputExists,
            "{path} is a file of this run, and differs from the member of that name; move it first"
        );
    }
    if !is_same {
        fail!(OutputExists, [Remedy::overwrite()], "{path} exists, and differs from the member of that name");
    }
    Ok(())
}
