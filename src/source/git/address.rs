//! A git source as the manifest gives it, checked before git sees any of it.

use std::ffi::OsString;
use std::path::Path;

use crate::error::{Error, Result};
use crate::model::{Repo, Spans};
use crate::source::{SKILL_FILE, stays_below};
use crate::{secret, text};

const SCHEMES: [&str; 6] = ["https", "http", "ssh", "git+ssh", "git", "file"];
const GITHUB: &str = "https://github.com/";

/// Has no `Debug`, since the location may hold a token.
#[derive(Clone)]
pub struct Address {
    /// With no credential, for the lock and for messages.
    pub url: String,
    pub reference: Option<String>,
    /// Below the repository's root; empty for the root itself.
    pub path: String,
    /// What git is given.
    pub(super) location: OsString,
    credentials: Vec<String>,
}

impl Address {
    pub fn new(url: &str, reference: Option<&str>, path: Option<&str>, spans: &Spans) -> Result<Self> {
        let place = spans.of("git");
        let url = expand(url.trim()).map_err(|error| error.at(place))?;
        let reference = reference.map(check_reference).transpose().map_err(|error| error.at(spans.of("ref")))?;
        let path = tidy_path(path.unwrap_or_default()).map_err(|error| error.at(spans.of("path")))?;
        let is_path = url.find(':').is_none_or(|colon| url[..colon].contains('/'));
        let folder = place.file.path.parent().unwrap_or(Path::new("."));
        let location = if is_path { folder.join(&url).into() } else { OsString::from(&url) };
        let (url, credentials) = split_credentials(&url);
        Ok(Self { url, reference, path, location, credentials })
    }

    pub(super) fn has_credentials(&self) -> bool {
        !self.credentials.is_empty()
    }

    /// Git's own words, without this source's credentials.
    pub(super) fn scrub(&self, said: &str) -> String {
        let said = said.replace(&*self.location.to_string_lossy(), &self.url);
        self.credentials.iter().fold(said, |said, credential| said.replace(credential, secret::MASK))
    }

    /// The library's fields for the skill in `folder` at `commit`.
    pub fn repo(&self, commit: &str, folder: &str) -> Repo {
        let url = self.url.trim_end_matches('/').trim_end_matches(".git").trim_end_matches('/');
        let mut names = url.rsplit(['/', ':']).map(str::to_owned);
        let (name, owner) = (names.next().unwrap_or_default(), names.next().unwrap_or_default());
        let on_github = [GITHUB, "git@github.com:", "ssh://git@github.com/"].iter().any(|start| url.starts_with(start));
        let file = Path::new(folder).join(SKILL_FILE).to_string_lossy().replace(' ', "%20");
        let readme_url = on_github.then(|| format!("{GITHUB}{owner}/{name}/blob/{commit}/{file}"));
        Repo { owner, name, branch: self.reference.clone(), readme_url }
    }
}

fn expand(url: &str) -> Result<String> {
    let scheme = url.split_once("://").map(|(scheme, _)| scheme);
    let is_helper = url.split_once("::").is_some_and(|(helper, _)| !helper.contains(['/', '[']));
    let host_is_option = url.contains("://-") || url.split('/').take(3).any(|part| part.contains("@-"));
    if url.is_empty()
        || url.starts_with('-')
        || url.contains(text::drives_terminal)
        || host_is_option
        || is_helper
        || scheme.is_some_and(|scheme| !SCHEMES.contains(&scheme))
    {
        return Err(Error::new("this is not the address of a git repository").with_help(
            "write an https, ssh, git or file URL, `user@host:path`, `./folder`, or `owner/repo` for GitHub",
        ));
    }
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    let is_short =
        url.split_once('/').is_some_and(|(owner, repo)| is_name(owner) && !owner.contains('.') && is_name(repo));
    Ok(if is_short { format!("{GITHUB}{url}") } else { url.to_owned() })
}

/// The URL without its login and query, and the pieces of those that must never be shown.
fn split_credentials(url: &str) -> (String, Vec<String>) {
    let Some((scheme, rest)) = url.split_once("://").filter(|(scheme, _)| *scheme != "file") else {
        return (url.to_owned(), Vec::new());
    };
    // A password with a slash in it is a mistake that people make, so a colon before the last `@` marks a login too.
    let is_login = |login: &str| login.split('/').next().is_some_and(|first| first == login || is_password(first));
    let (login, rest) = rest.rsplit_once('@').filter(|(login, _)| is_login(login)).unwrap_or(("", rest));
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    // Over HTTP the user's name is often the token; over SSH it says whom to log in as.
    let (kept, hidden) =
        if scheme.starts_with("http") || user.is_empty() { (String::new(), user) } else { (format!("{user}@"), "") };
    let bare = format!("{scheme}://{kept}{rest}");
    let in_path = secret::find(None, &bare).into_iter().filter_map(|range| bare.get(range));
    let pieces = [password, hidden, query].into_iter().chain(password.split('/')).chain(in_path);
    let credentials = pieces.filter(|piece| piece.len() > 3).map(str::to_owned).collect();
    (secret::mask(None, &bare).into_owned(), credentials)
}

/// `user:password`, as against `host:port`.
fn is_password(text: &str) -> bool {
    text.split_once(':').is_some_and(|(_, after)| after.parse::<u16>().is_err())
}

fn check_reference(reference: &str) -> Result<String> {
    let odd = |c: char| c.is_whitespace() || c.is_control() || "~^:?*[\\".contains(c);
    if reference.is_empty() || reference.starts_with(['-', '+']) || reference.contains(odd) || reference.contains("@{")
    {
        return Err(Error::new(format!("`{reference}` is not a branch, a tag or a commit"))
            .with_help("name one, or leave `ref` out for the default branch"));
    }
    Ok(reference.to_owned())
}

fn tidy_path(path: &str) -> Result<String> {
    let tidied = path.split('/').filter(|name| !matches!(*name, "" | ".")).collect::<Vec<_>>().join("/");
    if path.starts_with('/') || path.contains(char::is_control) || !(tidied.is_empty() || stays_below(&tidied)) {
        return Err(Error::new(format!("`{path}` is not a folder inside the repository"))
            .with_help("write it from the repository's root, with no `..` and no leading `/`"));
    }
    Ok(tidied)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_addresses_pass() {
        for url in ["", "--upload-pack=x", "ext::sh -c x", "fd::3", "ssh://-oX=y/r", "a@-h:r", "ftp://h/r", "h\n:r"] {
            assert!(expand(url).is_err(), "{url}");
        }
        for url in ["git@host:o/r.git", "https://host/o/r", "ssh://[::1]/r", "../r", "./o/r", "/srv/r", "file:///r"] {
            assert_eq!(expand(url).unwrap(), url);
        }
        assert_eq!(expand("owner/my.repo").unwrap(), "https://github.com/owner/my.repo");
    }

    #[test]
    fn credentials_leave_the_url() {
        for (url, bare) in [
            ("https://user:hunter2@host/r", "https://host/r"),
            ("https://hunter2@host/r", "https://host/r"),
            ("https://user:a@b/hunter2@host/r", "https://host/r"),
            ("https://host:8443/r?private_token=hunter2", "https://host:8443/r"),
            ("ssh://git:hunter2@host/r", "ssh://git@host/r"),
        ] {
            let (shown, credentials) = split_credentials(url);
            assert_eq!(shown, bare);
            assert!(credentials.iter().any(|credential| credential.contains("hunter2")), "{url}");
        }
        for url in ["https://host:8443/@team/r", "ssh://git@host/r", "git@host:o/r", "file:///a@b/r"] {
            assert_eq!(split_credentials(url), (url.to_owned(), Vec::new()));
        }
    }

    #[test]
    fn refs_and_paths_stay_data() {
        assert!(["-x", "a:b", "+a", "a b", "a^", "*", ""].into_iter().all(|text| check_reference(text).is_err()));
        assert!(["../a", "a/../..", "/a"].into_iter().all(|text| tidy_path(text).is_err()));
        assert_eq!(["./a//b/", "."].map(|text| tidy_path(text).unwrap()), ["a/b", ""]);
    }
}
