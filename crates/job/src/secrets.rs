//! Keeping the credentials in URLs out of messages and files, however the URLs were typed.

use base64::{Engine, engine::general_purpose::STANDARD};
use percent_encoding::percent_decode_str;
use serde_json::Value;
use swathe_core::{Error, is_in_bucket, is_url};
use url::{Host, Position, Url};

/// Parts of the names of parameters that grant access.
const SECRET_NAMES: [&str; 11] =
    ["token", "key", "secret", "pass", "pwd", "auth", "signature", "credential", "session", "jwt", "hmac"];
/// An unbroken run of letters and digits this long is taken for a token, whatever its name.
const TOKEN_CHARACTERS: usize = 20;
/// Hiding anything shorter would hide ordinary words.
const SHORTEST_SECRET: usize = 4;

/// A path as it appears in messages: without a URL's login and query, which can carry credentials.
pub fn shown(path: &str) -> String {
    if let Some((_, name)) = path.split_once('/').filter(|_| swathe_core::is_in_memory(path)) {
        return name.to_owned();
    }
    if let Some(Mistyped { start, rest }) = mistyped(path) {
        return format!("{start}{}", public_part(rest));
    }
    let Some((scheme, rest)) = path.split_once("://") else { return path.to_owned() };
    // A key may hold `?` and `@`, and a bucket's name has no colon.
    if is_in_bucket(path) && !first_part(rest).contains(':') {
        return path.to_owned();
    }
    match Url::parse(if is_url(path) { path.to_owned() } else { format!("http://{rest}") }.as_str()) {
        Ok(url)
            if !is_in_bucket(path)
                && !has_split_login(rest, &url)
                && (url.has_host() || scheme == "file") =>
        {
            format!("{scheme}://{}", &url[Position::BeforeHost..Position::AfterPath])
        }
        _ => format!("{scheme}://{}", public_part(rest)),
    }
}

/// Free text, such as a message or a command, with each URL that holds a credential as [`shown`] gives it.
pub fn redacted(text: &str) -> String {
    let word = |word: &str| {
        let bare = word.trim_end_matches(is_between_words);
        if is_secret(bare) { shown(bare) + &word[bare.len()..] } else { word.to_owned() }
    };
    text.split_inclusive(is_between_words).map(word).collect()
}

/// Removes credentials from an error as it leaves a run, since any message may quote a URL that the user typed.
pub fn redacted_error(mut error: Error) -> Error {
    for remedy in &mut error.remedies {
        let texts = [remedy.file.as_mut(), remedy.value.as_mut(), Some(&mut remedy.purpose)];
        texts.into_iter().flatten().for_each(|text| *text = redacted(text));
    }
    Error { message: redacted(&error.message), file: error.file.as_deref().map(redacted), ..error }
}

/// The first URL among the keys and texts of `value` that holds a login, a signature or a token.
pub fn first_secret_url(value: &Value) -> Option<&str> {
    match value {
        Value::String(text) => secret_url(text),
        Value::Array(items) => items.iter().find_map(first_secret_url),
        Value::Object(members) => {
            members.iter().find_map(|(key, item)| secret_url(key).or_else(|| first_secret_url(item)))
        }
        _ => None,
    }
}

fn secret_url(text: &str) -> Option<&str> {
    let whole = Some(text).filter(|text| is_url(text) || is_mistyped(text));
    whole.into_iter().chain(text.split(is_between_words)).find(|word| is_secret(word))
}

/// Whether a path was probably meant for a URL.
pub fn is_mistyped(path: &str) -> bool {
    mistyped(path).is_some()
}

/// Whether `url` was misread because its password holds a `/`, `?` or `#`. `rest` is what was typed after `://`.
pub fn has_split_login(rest: &str, url: &Url) -> bool {
    let rest = rest.trim_start_matches('/');
    let authority = first_part(rest);
    let is_name = matches!(url.host(), Some(Host::Domain(name)) if name != "localhost");
    let later = rest[authority.len()..].rsplit_once('@');
    is_name && authority.contains(':') && later.is_some_and(|(_, after)| starts_with_host(after))
}

/// The credentials of a request, in each form in which a server might repeat them. The longest comes first.
pub fn sent(url: &str, headers: &[(String, String)]) -> Vec<String> {
    let mut all = Vec::new();
    for value in secret_values(url) {
        all.extend([value.to_owned(), percent_decode_str(value).decode_utf8_lossy().into_owned()]);
    }
    let is_own = |name: &str| matches!(name, "range" | "if-range" | "accept-encoding" | "content-type");
    for (_, value) in headers.iter().filter(|(name, _)| !is_own(name)) {
        all.extend(value.rsplit([' ', '=']).find(|part| !part.is_empty()).map(String::from));
        all.push(value.clone());
        let login = value.strip_prefix("Basic ").and_then(|login| STANDARD.decode(login).ok());
        all.extend(String::from_utf8_lossy(&login.unwrap_or_default()).splitn(2, ':').map(String::from));
    }
    all.retain(|secret| secret.len() >= SHORTEST_SECRET);
    swathe_core::sort::by_key(&mut all, |secret| usize::MAX - secret.len());
    all
}

fn is_between_words(character: char) -> bool {
    character.is_whitespace() || "\"'`<>".contains(character)
}

fn is_secret(word: &str) -> bool {
    if !word.contains(['@', '?']) || shown(word) == word {
        return false;
    }
    let parse =
        |(_, rest)| Url::parse(&format!("http://{rest}")).ok().filter(|url| !has_split_login(rest, url));
    let has_login = match word.split_once("://").filter(|_| !is_mistyped(word)).and_then(parse) {
        Some(url) => !url.username().is_empty() || url.password().is_some(),
        None => word.contains('@'),
    };
    has_login || secret_values(word).next().is_some()
}

fn secret_values(url: &str) -> impl Iterator<Item = &str> {
    let query = url.split_once('?').map_or("", |(_, query)| query.split('#').next().unwrap_or(""));
    let is_token = |run: &str| {
        run.len() >= TOKEN_CHARACTERS
            && run.contains(|c: char| c.is_ascii_digit())
            && run.contains(|c: char| c.is_ascii_alphabetic())
    };
    query.split('&').filter_map(move |pair| {
        let (name, value) = pair.split_once('=').unwrap_or(("", pair));
        let name = name.to_lowercase();
        let is_named = name == "sig" || SECRET_NAMES.iter().any(|part| name.contains(part));
        (is_named || value.split(|c: char| !c.is_ascii_alphanumeric()).any(is_token)).then_some(value)
    })
}

struct Mistyped<'a> {
    /// What stands for the scheme, such as `http:/`.
    start: &'a str,
    rest: &'a str,
}

fn mistyped(path: &str) -> Option<Mistyped<'_>> {
    if is_url(path) {
        return None;
    }
    let after_word = path.trim_start().trim_start_matches(|c: char| c.is_ascii_alphanumeric());
    let word = path[..path.len() - after_word.len()].trim_start().to_lowercase();
    let after_marks = after_word.trim_start_matches([':', ';', '/', '\\']);
    let marks = &after_word[..after_word.len() - after_marks.len()];
    let is_web = matches!(&*word, "http" | "https" | "s3" | "gs") && !matches!(marks, "" | "/" | "\\");
    // One letter is a drive.
    let has_scheme = is_web || word.len() != 1 && (marks.contains(":/") || marks.contains("//"));
    let rest = if has_scheme || word.starts_with("http") && marks == "/" { after_marks } else { path };
    let has_login = first_part(rest)
        .get(1..)
        .is_some_and(|part| part.contains(':') && part != ":" || has_scheme && part.contains('@'))
        && !rest.contains(":\\")
        && (has_scheme || !first_part(rest).contains('=') || !rest.contains("://"))
        && rest.rsplit_once('@').is_some_and(|(_, after)| has_scheme || starts_with_host(after));
    let has_query =
        starts_with_host(rest) && rest.split_once('?').is_some_and(|(_, query)| query.contains('='));
    (is_web || has_login || has_query).then(|| Mistyped { start: &path[..path.len() - rest.len()], rest })
}

/// The part of an unparsable address that is surely neither its login nor its query.
fn public_part(rest: &str) -> String {
    let (login, after) = rest.rsplit_once('@').unwrap_or(("", rest));
    if login.split_once('?').is_some_and(|(_, query)| query.contains('=')) {
        return "…".to_owned();
    }
    let after = after.split(['?', '#']).next().unwrap_or("");
    match first_part(after).rsplit_once(':') {
        // A login whose `@` was left out.
        Some((_, port)) if port.parse::<u16>().is_err() => format!("…{}", &after[first_part(after).len()..]),
        _ => after.to_owned(),
    }
}

fn first_part(text: &str) -> &str {
    text.split(['/', '\\', '?', '#']).next().unwrap_or("")
}

/// Whether `text` begins with a domain name, an address or a port, and then a slash.
fn starts_with_host(text: &str) -> bool {
    let Some((authority, _)) = text.split_once('/') else { return false };
    let has_port = authority.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    let is_domain = authority.rsplit_once('.').is_some_and(|(name, top)| {
        !name.is_empty() && top.len() > 1 && top.bytes().all(|byte| byte.is_ascii_alphabetic())
    });
    let is_address = authority == "localhost" || authority.parse::<std::net::Ipv4Addr>().is_ok();
    !authority.contains(['&', '=', '?']) && (has_port || is_domain || is_address)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_credential_is_shown_however_a_url_is_typed() {
        let starts = "http:// HTTPS:// htp:// http:/ htps:/ http: http/ http// http:/// https:\\\\ http;// :// // s3://";
        let passwords =
            "SECRET a@SECRET SECRET@a SECRET/a 12/SECRET /SECRET 1#SECRET SECRET?a a@b.c/SECRET a:SECRET";
        for start in starts.split(' ').chain(["", " https://", "stac:url=https://"]) {
            let logins = passwords.split(' ').map(|password| format!("me:{password}@"));
            for (login, host) in
                logins.flat_map(|login| ["example.org", "127.0.0.1:9"].map(|host| (login.clone(), host)))
            {
                let url = format!("{start}{login}{host}/a.laz");
                let seen =
                    [shown(&url), shown(&format!("{url}?sig=SECRET")), redacted(&format!("not `{url}`"))];
                assert!(
                    seen.iter().all(|text| !text.contains("SECRET") && text.contains("a.laz")),
                    "{url}: {seen:?}"
                );
                assert!(secret_url(&url).is_some(), "{url}");
            }
            let signed = format!("{start}example.org/a.laz?by=me@example.org&sig=SECRET");
            assert!(start == "s3://" || !shown(&signed).contains("SECRET"), "{signed}");
        }
        assert_eq!(shown("http://me:SECRET.example.org/a.laz"), "http://…/a.laz");
    }

    #[test]
    fn a_remedy_shows_no_more_of_a_url_than_its_error() {
        let error =
            swathe_core::ErrorCode::Crs.error("it has no CRS").with(swathe_core::Remedy::source_crs());
        let error = redacted_error(error.in_file("https://me:SECRET@example.org/a.xyz"));
        assert_eq!(error.remedies[0].file.as_deref(), Some("https://example.org/a.xyz"));
    }

    #[test]
    fn other_text_is_left_alone() {
        for text in [
            "s3://lidar/me@2020?.laz",
            "abfss://lidar@account.dfs.core.windows.net/a.laz",
            "http://example.org:8080/tiles/a@2x.tif",
            "https://example.org/me@example.org/a.laz",
            "C:\\data\\me@example.org/a.laz",
            "C:/data/me@example.org/a.laz",
            "/data/12:30/me@example.org/a.laz",
            "http/a.laz",
            "tiles.old/a?.laz",
            "zones.shp@EPSG:4326",
            "loc:denver@EPSG:4326",
            "file:///data/me@example.org/a.laz",
        ] {
            assert_eq!((&*shown(text), &*redacted(text), secret_url(text)), (text, text, None));
        }
        assert_eq!(secret_url("https://example.org/wcs?format=tif&bbox=1,2,3,4&by=me@example.org"), None);
    }
}
