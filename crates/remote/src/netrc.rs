//! Logins from the user's `.netrc`.
//!
//! It is parsed here because the crates for the format read files and the environment themselves, and quote a faulty line, password and all.

use std::{
    cell::{OnceCell, RefCell},
    collections::HashMap,
};

use swathe_core::{Host, Result, out_of_line};
use url::{Origin, Url};

use crate::address;

const MAX_BYTES: u64 = 1 << 20;

/// From each lower-case host name to the value of its `Authorization` header.
type Logins = HashMap<String, String>;

/// The file is read at the first request that could use it.
#[derive(Default)]
pub struct Netrc {
    logins: OnceCell<Logins>,
    /// Other ports that hosts have redirected to. They get no login, since a port may be someone else's.
    withheld: RefCell<Vec<Origin>>,
}

impl Netrc {
    /// A password crosses a network unencrypted only to an origin that the user typed.
    pub async fn login(&self, host: &impl Host, url: &Url, is_typed: bool) -> Result<Option<String>> {
        let name = url.host_str().unwrap_or("").trim_matches(['[', ']']);
        let is_private = url.scheme() == "https" || matches!(name, "localhost" | "127.0.0.1" | "::1");
        if !is_typed && (!is_private || self.withheld.borrow().contains(&url.origin())) {
            return Ok(None);
        }
        if self.logins.get().is_none() {
            drop(self.logins.set(out_of_line(load(host)).await?));
        }
        Ok(self.logins.get().and_then(|logins| logins.get(name)).cloned())
    }

    pub fn note_redirect(&self, from: &Url, to: &Url) {
        let mut withheld = self.withheld.borrow_mut();
        if from.host() == to.host()
            && from.port() != to.port()
            && to.port().is_some()
            && !withheld.contains(&to.origin())
        {
            withheld.push(to.origin());
        }
    }
}

async fn load(host: &impl Host) -> Result<Logins> {
    let in_home = |home: String| [".netrc", "_netrc"].map(|name| format!("{home}/{name}")).to_vec();
    for path in
        host.variable("NETRC").map(|path| vec![path]).or_else(|| host.home().map(in_home)).unwrap_or_default()
    {
        // `NETRC=/dev/null` is how people turn it off, and a home folder may be closed to this user.
        if host.inspect(&path).await.is_ok()
            && let Some(bytes) = host.read_whole(&path, MAX_BYTES).await?
        {
            return Ok(parse(&String::from_utf8_lossy(&bytes)));
        }
    }
    Ok(Logins::new())
}

/// A `default` login is left out, since it would go to any server that a recipe or a redirect names.
fn parse(text: &str) -> Logins {
    let mut machines: Vec<[String; 3]> = Vec::new();
    let (mut key, mut is_in_macro) = (None, false);
    for mut line in text.trim_start_matches('\u{feff}').lines() {
        is_in_macro &= !line.trim().is_empty();
        while !is_in_macro && let Some(word) = take_word(&mut line) {
            match (key.take(), &*word) {
                (Some(field), _) => {
                    if let Some(value) = machines.last_mut().and_then(|machine| machine.get_mut(field)) {
                        *value = word;
                    }
                }
                (None, "machine" | "default") => {
                    machines.push(Default::default());
                    key = (word == "machine").then_some(0);
                }
                (None, "login" | "user") => key = Some(1),
                (None, "password") => key = Some(2),
                (None, "account") => key = Some(3),
                (None, "macdef") => is_in_macro = true,
                (None, comment) if comment.starts_with('#') => break,
                (None, _) => {}
            }
        }
    }
    let login = |[name, user, password]: [String; 3]| {
        (name.to_lowercase(), address::basic(format!("{user}:{password}").as_bytes()))
    };
    // The first entry for a host wins.
    machines.into_iter().rev().filter(|[name, ..]| !name.is_empty()).map(login).collect()
}

/// Within double quotes, a backslash protects the next character.
fn take_word(line: &mut &str) -> Option<String> {
    *line = line.trim_start();
    let Some(quoted) = line.strip_prefix('"') else {
        let word;
        (word, *line) = line.split_at(line.find(char::is_whitespace).unwrap_or(line.len()));
        return (!word.is_empty()).then(|| word.to_owned());
    };
    let (mut letters, mut word) = (quoted.chars(), String::new());
    while let Some(letter) = letters.next().filter(|letter| *letter != '"') {
        word.extend(if letter == '\\' { letters.next() } else { Some(letter) });
    }
    *line = letters.as_str();
    Some(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_machine_has_its_own_first_login() {
        let logins = parse(
            "# machine c login no\nmachine A.org account x login me\n password #machine # note\n\
             macdef init\nmachine d login no\n\nmachine b password \"a \\\"b\" login you\n\
             machine a.org login later\ndefault login anyone password secret",
        );
        let want = [("a.org", "me:#machine"), ("b", "you:a \"b")];
        assert_eq!(
            logins,
            want.map(|(name, login)| (name.to_owned(), address::basic(login.as_bytes()))).into()
        );
    }
}
