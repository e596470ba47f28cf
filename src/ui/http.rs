//! As much HTTP as one page needs: one request a connection, bounded in size and in time.

use std::borrow::Cow;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::time::{Duration, Instant};

use crate::limits;

const HEAD_BYTES: usize = 64 * 1024;
const MOST_HEADERS: usize = 100;
/// For a whole request to arrive, and for each write.
const PATIENCE: Duration = Duration::from_secs(30);
const FAREWELL: Duration = Duration::from_secs(2);

const PROTECTIONS: &str = "\
    Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'\r\n\
    Cross-Origin-Opener-Policy: same-origin\r\n\
    Cross-Origin-Resource-Policy: same-origin\r\n\
    Referrer-Policy: same-origin\r\n\
    X-Content-Type-Options: nosniff\r\n\
    X-Frame-Options: DENY\r\n\
    Cache-Control: no-store\r\n";

pub struct Head {
    pub method: String,
    pub target: String,
    headers: Vec<(String, String)>,
}

impl Head {
    /// A header that is given twice could mean either, so it is refused.
    pub fn header(&self, name: &str) -> Result<Option<&str>, Refusal> {
        let mut found = self.headers.iter().filter(|(other, _)| other.eq_ignore_ascii_case(name));
        match (found.next(), found.next()) {
            (first, None) => Ok(first.map(|(_, value)| value.as_str())),
            _ => Err(Refusal::Malformed),
        }
    }
}

pub struct Response {
    pub status: &'static str,
    pub media_type: &'static str,
    pub body: Cow<'static, str>,
}

impl Response {
    pub fn ok(media_type: &'static str, body: impl Into<Cow<'static, str>>) -> Self {
        Self { status: "200 OK", media_type, body: body.into() }
    }
}

/// Why a request gets no answer. It repeats nothing that the request held.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    Malformed,
    Foreign,
    NoToken,
    NotFound,
    NoLength,
    HeadTooLarge,
    BodyTooLarge,
}

impl From<Refusal> for Response {
    fn from(refusal: Refusal) -> Self {
        let (status, body) = match refusal {
            Refusal::Malformed => ("400 Bad Request", "The request is malformed or incomplete.".into()),
            Refusal::Foreign => ("403 Forbidden", "agent-box answers only its own page, at 127.0.0.1.".into()),
            Refusal::NoToken => {
                ("403 Forbidden", "Open the whole URL that `agent-box ui` printed. It changes at every start.".into())
            }
            Refusal::NotFound => ("404 Not Found", "There is no such page.".into()),
            Refusal::NoLength => ("411 Length Required", "The request needs a Content-Length.".into()),
            Refusal::HeadTooLarge => ("431 Request Header Fields Too Large", "The headers are too large.".into()),
            Refusal::BodyTooLarge => (
                "413 Content Too Large",
                format!("This is larger than the limit of {}.", limits::megabytes(limits::INPUT_BYTES)).into(),
            ),
        };
        Self { status, media_type: "text/plain", body }
    }
}

pub struct Connection {
    stream: TcpStream,
    deadline: Instant,
    /// Read, and not yet handed out.
    buffered: Vec<u8>,
    wants_body: bool,
}

impl Connection {
    pub fn new(stream: TcpStream) -> Self {
        Self { stream, deadline: Instant::now() + PATIENCE, buffered: Vec::new(), wants_body: true }
    }

    /// `None` where nothing was sent, as on a connection that a browser opened in advance.
    pub fn head(&mut self) -> Result<Option<Head>, Refusal> {
        loop {
            if self.read_more().is_err() {
                return if self.buffered.is_empty() { Ok(None) } else { Err(Refusal::Malformed) };
            }
            if let Some((head, length)) = parse_head(&self.buffered)? {
                self.buffered.drain(..length);
                self.wants_body = head.method != "HEAD";
                return Ok(Some(head));
            }
        }
    }

    pub fn body(&mut self, head: &Head) -> Result<Vec<u8>, Refusal> {
        let (Some(length), None) = (head.header("Content-Length")?, head.header("Transfer-Encoding")?) else {
            return Err(Refusal::NoLength);
        };
        let length: usize = length.parse().map_err(|_| Refusal::Malformed)?;
        if length as u64 > limits::INPUT_BYTES {
            return Err(Refusal::BodyTooLarge);
        }
        while self.buffered.len() < length {
            self.read_more().map_err(|_| Refusal::Malformed)?;
        }
        Ok(self.buffered.drain(..length).collect())
    }

    /// A client that has gone away is its own affair, so failures are passed over.
    pub fn finish(mut self, Response { status, media_type, body }: &Response) {
        let message = format!(
            "HTTP/1.1 {status}\r\nContent-Type: {media_type}; charset=utf-8\r\nContent-Length: {}\r\n\
             Connection: close\r\n{PROTECTIONS}\r\n{}",
            body.len(),
            if self.wants_body { body } else { "" }
        );
        let _ = self.stream.set_write_timeout(Some(PATIENCE));
        let _ = self.stream.write_all(message.as_bytes());
        let _ = self.stream.shutdown(Shutdown::Write);
        // Closing with input unread resets the connection, and the client may then lose the answer.
        self.deadline = Instant::now() + FAREWELL;
        while self.read_more().is_ok() {
            self.buffered.clear();
        }
    }

    /// Fails at the end of the input, and at the deadline.
    fn read_more(&mut self) -> io::Result<()> {
        let mut chunk = [0; 16 * 1024];
        // No time left is an error here too.
        self.stream.set_read_timeout(Some(self.deadline.saturating_duration_since(Instant::now())))?;
        match self.stream.read(&mut chunk) {
            Ok(0) => Err(io::ErrorKind::UnexpectedEof.into()),
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => self.read_more(),
            read => read.map(|count| self.buffered.extend(chunk.iter().take(count))),
        }
    }
}

/// The head and its length, once all of it is there.
fn parse_head(bytes: &[u8]) -> Result<Option<(Head, usize)>, Refusal> {
    let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
    let mut request = httparse::Request::new(&mut headers);
    let length = match request.parse(bytes) {
        Ok(httparse::Status::Complete(length)) => length,
        Ok(httparse::Status::Partial) if bytes.len() < HEAD_BYTES => return Ok(None),
        Ok(httparse::Status::Partial) | Err(httparse::Error::TooManyHeaders) => return Err(Refusal::HeadTooLarge),
        Err(_) => return Err(Refusal::Malformed),
    };
    let (method, target) = request.method.zip(request.path).ok_or(Refusal::Malformed)?;
    let owned = |header: &httparse::Header| (header.name.to_owned(), String::from_utf8_lossy(header.value).into());
    let headers = request.headers.iter().map(owned).collect();
    Ok(Some((Head { method: method.into(), target: target.into(), headers }, length)))
}
