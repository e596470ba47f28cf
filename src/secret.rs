//! Recognises literal credentials, so that they can be masked, warned about or turned into references.

use std::borrow::Cow;
use std::ops::Range;

use crate::model::Value;

pub const MASK: &str = "********";

const TOKEN_PREFIXES: &[&str] = &[
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "sk-",
    "sk_live_",
    "sk_test_",
    "rk_live_",
    "xoxb-",
    "xoxp-",
    "xoxa-",
    "xoxc-",
    "xoxd-",
    "xapp-",
    "AKIA",
    "ASIA",
    "AIza",
    "ya29.",
    "hf_",
    "npm_",
    "pypi-",
    "lin_api_",
    "ntn_",
    "sbp_",
    "figd_",
    "tvly-",
    "pplx-",
    "gsk_",
    "xai-",
    "ctx7sk-",
    "dop_v1_",
    "sntrys_",
    "sntryu_",
    "eyJ",
];
const SHORTEST_TOKEN_BODY: usize = 12;
const SECRET_WORDS: &[&str] = &[
    "token",
    "secret",
    "password",
    "passwd",
    "pass",
    "passphrase",
    "apikey",
    "key",
    "credential",
    "credentials",
    "auth",
    "authorization",
    "pat",
    "cookie",
    "bearer",
    "signature",
    "sig",
];
const SCHEMES: &[&str] = &["Bearer ", "bearer ", "Basic "];

/// Whether a variable, header, flag or key of this name usually holds a credential.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.trim_end_matches(|c: char| !c.is_ascii_alphabetic());
    let word = name.rsplit(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or(name);
    let camel_hump = word.rfind(|c: char| c.is_ascii_uppercase()).map_or(word, |at| &word[at..]);
    let lower = word.to_ascii_lowercase();
    SECRET_WORDS.iter().any(|known| *known == lower || known.eq_ignore_ascii_case(camel_hump))
        || ["token", "secret", "password", "apikey"].iter().any(|ending| lower.ends_with(ending))
}

/// Whether values below this key are hidden unless we wrote them: variables, headers and auth settings.
pub fn guards_values(key: &str) -> bool {
    matches!(key, "env" | "environment" | "oauth" | "oauthAccount") || key.ends_with("headers") || is_secret_name(key)
}

/// The sorted, disjoint places in `text` that look like credentials. `name` is the key or flag that it belongs to.
pub fn find(name: Option<&str>, text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    if name.is_some_and(is_secret_name) && !text.contains("://") {
        let scheme = SCHEMES.iter().chain(&["token ", "Token "]).find(|scheme| text.starts_with(**scheme));
        let start = scheme.map_or(0, |scheme| scheme.len());
        if could_be_secret(&text[start..]) {
            found.push(start..text.len());
        }
    }
    found.extend(tokens(text));
    found.extend(after_schemes(text));
    found.extend(in_urls(text));
    found.extend(assignments(text));
    found.extend(private_keys(text));
    found.sort_by_key(|range| range.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.start <= kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    found
}

/// Whether free text, such as a script, holds a token of a well-known shape or a private key.
pub fn holds_token(text: &str) -> bool {
    tokens(text).any(|range| !is_placeholder(&text[range])) || private_keys(text).next().is_some()
}

pub fn mask<'a>(name: Option<&str>, text: &'a str) -> Cow<'a, str> {
    let mut masked = Cow::Borrowed(text);
    for range in find(name, text).into_iter().rev() {
        masked.to_mut().replace_range(range, MASK);
    }
    masked
}

/// The flag that an argument follows, which names it as a key names its value.
pub fn flag_name(previous: &str) -> Option<&str> {
    (previous.starts_with('-') && !previous.contains(['=', ' '])).then_some(previous)
}

/// `value` with every credential in it masked. `name` is its key.
pub fn mask_value(name: Option<&str>, value: &Value) -> Value {
    match value {
        Value::String(text) => mask(name, text).as_ref().into(),
        Value::Array(items) => {
            let flags = std::iter::once(None).chain(items.iter().map(|item| item.as_str().and_then(flag_name)));
            items.iter().zip(flags).map(|(item, flag)| mask_value(flag, item)).collect()
        }
        Value::Object(map) => map.iter().map(|(key, item)| (key.clone(), mask_value(Some(key), item))).collect(),
        other => other.clone(),
    }
}

/// Whether `text` takes its value from the environment or a file, in any agent's spelling.
pub fn has_reference(text: &str) -> bool {
    let bare = |name: &str| name.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_');
    ["${", "$(", "{env:", "{file:"].iter().any(|opening| text.contains(opening))
        || text.strip_prefix('$').is_some_and(bare)
}

fn could_be_secret(text: &str) -> bool {
    const SHORTEST: usize = 4;
    const SETTINGS: &[&str] =
        &["true", "false", "none", "null", "oauth", "oauth2", "basic", "auto", "required", "allow", "deny"];
    text.len() >= SHORTEST
        && !has_reference(text)
        && !text.starts_with(['-', '~', '<', '*', '{', '[', '`'])
        && !text.starts_with("./")
        && !is_absolute_path(text)
        && !SETTINGS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// Base64 can start with a slash too, but mixes letter cases and digits as paths seldom do.
fn is_absolute_path(text: &str) -> bool {
    text.starts_with('/') && (text.contains('.') || !text.split('/').any(is_random))
}

fn is_placeholder(token: &str) -> bool {
    let lower = token.to_ascii_lowercase();
    ["xxxx", "your", "example", "123456", "0000"].iter().any(|filler| lower.contains(filler))
}

fn is_token_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-')
}

fn ends_value(c: char) -> bool {
    c.is_whitespace() || matches!(c, '"' | '\'' | '&' | ';' | ',' | '`' | '\\')
}

fn run_from(text: &str, start: usize, ends: impl Fn(char) -> bool) -> Range<usize> {
    start..text[start..].find(ends).map_or(text.len(), |length| start + length)
}

/// Long, with digits among letters of both cases, as generated keys are and names, versions and hashes are not.
fn is_random(word: &str) -> bool {
    let changes = word.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit());
    word.len() >= 24
        && changes.count() >= 4
        && word.bytes().filter(u8::is_ascii_uppercase).count() >= 4
        && word.bytes().filter(u8::is_ascii_lowercase).count() >= 4
}

fn tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    let words = text.split(|c| !is_token_char(c) && c != '.').filter(|word| word.len() > SHORTEST_TOKEN_BODY);
    words.filter_map(move |word| {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        let word = word.trim_end_matches('.');
        let body = TOKEN_PREFIXES.iter().find_map(|prefix| word.strip_prefix(prefix))?;
        let generated = body.bytes().any(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase())
            || body.bytes().all(|byte| byte.is_ascii_lowercase());
        (body.len() >= SHORTEST_TOKEN_BODY && generated).then_some(start..start + word.len())
    })
}

fn after_schemes(text: &str) -> impl Iterator<Item = Range<usize>> {
    SCHEMES
        .iter()
        .flat_map(move |scheme| text.match_indices(scheme))
        .map(move |(at, scheme)| run_from(text, at + scheme.len(), ends_value))
        .filter(move |range| {
            let value = &text[range.clone()];
            could_be_secret(value) && !value.trim_end_matches('.').chars().all(char::is_lowercase)
        })
}

/// A URL's password, a token that stands as its user, and a generated key in its path.
fn in_urls(text: &str) -> impl Iterator<Item = Range<usize>> {
    const LONGEST_USER_NAME: usize = 16;
    text.match_indices("://").flat_map(move |(at, separator)| {
        let start = at + separator.len();
        let authority = run_from(text, start, |c| c.is_whitespace() || matches!(c, '/' | '"' | '\''));
        // A colon that no port follows starts a password, and people leave slashes in those unescaped.
        let is_port = |after: &str| after.bytes().all(|byte| byte.is_ascii_digit()) || after.contains(['@', ']', '$']);
        let is_cut = text[authority.clone()].split_once(':').is_some_and(|(_, after)| !is_port(after));
        let with_login = if is_cut { run_from(text, start, ends_value) } else { authority.clone() };
        let login = text[with_login].rfind('@').and_then(|end| match text[start..start + end].find(':') {
            Some(colon) => Some(start + colon + 1..start + end),
            None => (end > LONGEST_USER_NAME).then_some(start..start + end),
        });
        let mut found = Vec::from_iter(login.filter(|range| !range.is_empty() && !has_reference(&text[range.clone()])));
        let mut offset = authority.end;
        for segment in text[run_from(text, offset, |c| ends_value(c) || matches!(c, '?' | ':'))].split('/') {
            if is_random(segment) && !has_reference(segment) {
                found.push(offset..offset + segment.len());
            }
            offset += segment.len() + 1;
        }
        found
    })
}

/// `NAME=value`, `--name value`, `"name": "value"` and `Some-Header: value`, where the name is a secret one.
fn assignments(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.split(|c| !is_token_char(c)).filter(|word| word.len() > 2 && is_secret_name(word)).filter_map(move |name| {
        let after = &text[name.as_ptr().addr() - text.as_ptr().addr() + name.len()..];
        let rest = after.strip_prefix(['"', '\'']).unwrap_or(after).trim_start_matches(' ');
        let (separator, rest) = rest.split_at(usize::from(rest.starts_with(['=', ':'])));
        let rest = rest.trim_start_matches(' ');
        let quote = rest.chars().next().filter(|c| matches!(c, '"' | '\''));
        // Prose has "token: see below" and `key "name"` too, so loose forms need a name that no sentence would hold.
        let technical = name.contains(['_', '-']) || name.bytes().all(|byte| byte.is_ascii_uppercase());
        let is_assignment = match separator {
            "=" => true,
            ":" => technical || quote.is_some() || name == "password",
            _ => after.starts_with(' ') && (name.starts_with("--") || technical && quote.is_some()),
        };
        let start = text.len() - rest.len() + usize::from(quote.is_some());
        let start = start + SCHEMES.iter().find(|scheme| text[start..].starts_with(**scheme)).map_or(0, |s| s.len());
        let range = run_from(text, start, |c| quote.map_or_else(|| ends_value(c), |quote| c == quote || c == '\n'));
        let value = &text[range.clone()];
        (is_assignment && could_be_secret(value) && !value.contains("://")).then_some(range)
    })
}

fn private_keys(text: &str) -> impl Iterator<Item = Range<usize>> {
    const MARK: &str = "PRIVATE KEY-----";
    text.match_indices("-----BEGIN ").filter_map(move |(at, _)| {
        let body = at + text[at..text.floor_char_boundary(at + 64)].find(MARK)? + MARK.len();
        Some(at..text[body..].find(MARK).map_or(text.len(), |end| body + end + MARK.len()))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn credentials_are_masked_where_they_stand() {
        for (name, text, masked) in [
            (None, "use ghp_a1B2c3D4e5F6g7H8 here", "use ******** here"),
            (Some("DB_PASSWORD"), "hunter2", "********"),
            (Some("apiKey"), "hunter2", "********"),
            (Some("Authorization"), "Bearer abcdef", "Bearer ********"),
            (None, "postgres://me:pw@host/db", "postgres://me:********@host/db"),
            (None, "https://me:p/w@host/repo", "https://me:********@host/repo"),
            (None, "https://host/mcp?team=a&api_key=abc123&b=c", "https://host/mcp?team=a&api_key=********&b=c"),
            (None, "https://host/s/Zk3jA9xQ7mB2nC8vD4wE6rT1yU/mcp", "https://host/s/********/mcp"),
            (None, "srv --api-key abc123 --port 1", "srv --api-key ******** --port 1"),
            (None, "X-Api-Key: abc123", "X-Api-Key: ********"),
            (None, "  API_TOKEN \"two words\"", "  API_TOKEN \"********\""),
            (None, "{\"password\": \"abc123\"}", "{\"password\": \"********\"}"),
        ] {
            assert_eq!(mask(name, text), masked);
        }
    }

    #[test]
    fn ordinary_values_and_references_stay() {
        for (name, text) in [
            (Some("GITHUB_TOKEN"), "${GITHUB_TOKEN}"),
            (Some("Authorization"), "Bearer {env:TOKEN}"),
            (Some("bearer_token_env_var"), "DOCS_TOKEN"),
            (Some("MAX_TOKENS"), "20000"),
            (Some("SSH_KEY"), "/home/me/.ssh/id"),
            (Some("auth"), "oauth"),
            (None, "ssh://git@host/repo"),
            (None, "unknown key `argz`"),
            (None, "--key=${SECRET}"),
            (None, "sk-learn-is-not-a-token"),
        ] {
            assert_eq!(mask(name, text), text);
        }
    }

    #[test]
    fn an_argument_is_named_by_the_flag_before_it() {
        let masked = mask_value(Some("args"), &json!(["--token", "abc123", "--root", "data"]));
        assert_eq!(masked, json!(["--token", MASK, "--root", "data"]));
    }
}
