//! As much of an MCP client as it takes to shake hands and count tools.

mod events;
mod http;
mod sse;
mod stdio;
mod streamable;

use std::collections::HashSet;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use serde_json::json;

pub use http::Endpoint;
pub use sse::Sse;
pub use stdio::Pipes;
pub use streamable::Streamable;

use crate::model::Value;

const PROTOCOL: &str = "2025-06-18";
const METHOD_NOT_FOUND: i64 = -32601;
const LARGEST_MESSAGE: usize = 16 << 20;
const MOST_PAGES: usize = 1000;

/// Why a handshake failed. Every text here may be the server's own, and is masked before it is shown.
#[derive(Debug)]
pub enum Failure {
    TimedOut,
    /// The process closed its output, or the server its stream.
    Ended(Option<ExitStatus>),
    Unreachable(String),
    Status {
        code: u16,
        body: String,
        asks_for_login: bool,
    },
    Refused {
        method: &'static str,
        message: String,
    },
    NotMcp(String),
}

/// One transport. No call outlasts the deadline that it was opened with.
pub trait Channel {
    fn send(&mut self, message: &Value) -> Result<(), Failure>;
    fn receive(&mut self) -> Result<Value, Failure>;
    /// Learns the protocol version that the server chose.
    fn agree_on(&mut self, _version: &str) {}
}

#[derive(Clone, Copy)]
pub struct Deadline {
    started: Instant,
    allowed: Duration,
}

impl Deadline {
    pub fn after(allowed: Duration) -> Self {
        Self { started: Instant::now(), allowed }
    }

    pub fn elapsed(self) -> Duration {
        self.started.elapsed()
    }

    fn left(self) -> Result<Duration, Failure> {
        self.allowed.checked_sub(self.elapsed()).ok_or(Failure::TimedOut)
    }
}

/// Starts a session, and returns the names of the server's tools.
pub fn shake_hands(channel: &mut dyn Channel, deadline: Deadline) -> Result<Vec<String>, Failure> {
    let mut client = Client { channel, deadline, last_id: 0 };
    let about = json!({"name": "agent-box", "version": env!("CARGO_PKG_VERSION")});
    let hello =
        client.call("initialize", json!({"protocolVersion": PROTOCOL, "capabilities": {}, "clientInfo": about}))?;
    let version = hello.get("protocolVersion").and_then(Value::as_str);
    client.channel.agree_on(version.ok_or_else(|| not_mcp("its answer to `initialize` names no protocol version"))?);
    client.channel.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
    if hello.pointer("/capabilities/tools").is_none_or(Value::is_null) { Ok(Vec::new()) } else { client.tools() }
}

fn not_mcp(why: &str) -> Failure {
    Failure::NotMcp(why.to_owned())
}

fn too_large() -> Failure {
    Failure::NotMcp(format!("it sent a message of over {}", crate::limits::megabytes(LARGEST_MESSAGE as u64)))
}

struct Client<'a> {
    channel: &'a mut dyn Channel,
    deadline: Deadline,
    last_id: u64,
}

impl Client<'_> {
    fn tools(&mut self) -> Result<Vec<String>, Failure> {
        let (mut names, mut cursors, mut parameters) = (Vec::new(), HashSet::new(), json!({}));
        loop {
            let page = self.call("tools/list", parameters)?;
            let tools = page.get("tools").and_then(Value::as_array);
            let tools = tools.ok_or_else(|| not_mcp("its answer to `tools/list` holds no list"))?;
            names.extend(tools.iter().filter_map(|tool| tool.get("name")?.as_str()).map(str::to_owned));
            let Some(cursor) = page.get("nextCursor").and_then(Value::as_str).filter(|cursor| !cursor.is_empty())
            else {
                return Ok(names);
            };
            if !cursors.insert(cursor.to_owned()) || cursors.len() > MOST_PAGES {
                return Err(not_mcp("its list of tools never ends"));
            }
            parameters = json!({"cursor": cursor});
        }
    }

    fn call(&mut self, method: &'static str, parameters: Value) -> Result<Value, Failure> {
        self.last_id += 1;
        self.channel.send(&json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": parameters}))?;
        loop {
            self.deadline.left()?;
            let message = self.channel.receive()?;
            let Some(id) = message.get("id") else { continue };
            if let Some(asked) = message.get("method") {
                // A server may hold back its own answer until it has ours.
                self.channel.send(&match asked.as_str() {
                    Some("ping") => json!({"jsonrpc": "2.0", "id": id, "result": {}}),
                    _ => json!({"jsonrpc": "2.0", "id": id, "error": {"code": METHOD_NOT_FOUND, "message": "not supported"}}),
                })?;
            } else if let Some(error) =
                message.get("error").filter(|e| !e.is_null() && (*id == self.last_id || id.is_null()))
            {
                let message =
                    error.get("message").and_then(Value::as_str).map_or_else(|| error.to_string(), str::to_owned);
                return Err(Failure::Refused { method, message });
            } else if let Some(result) = message.get("result").filter(|_| *id == self.last_id) {
                return Ok(result.clone());
            }
        }
    }
}
