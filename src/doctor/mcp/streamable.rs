//! The streamable HTTP transport: each request is a POST, answered with JSON or with a stream of events.

use std::time::Duration;

use ureq::http::Method;

use super::events::{self, Events};
use super::{Channel, Deadline, Endpoint, Failure, LARGEST_MESSAGE, not_mcp};
use crate::model::Value;

const ACCEPT: &str = "application/json, text/event-stream";
const SESSION: &str = "mcp-session-id";
const FAREWELL: Duration = Duration::from_secs(1);

pub struct Streamable {
    endpoint: Endpoint,
    answer: Option<Answer>,
}

enum Answer {
    Message(Value),
    Stream(Events),
}

impl Streamable {
    pub fn new(endpoint: Endpoint) -> Self {
        Self { endpoint, answer: None }
    }
}

impl Channel for Streamable {
    fn send(&mut self, message: &Value) -> Result<(), Failure> {
        let (head, body) = self.endpoint.request(Method::POST, ACCEPT, Some(message))?.into_parts();
        if let Some(session) = head.headers.get(SESSION) {
            self.endpoint.headers.insert(SESSION, session.clone());
        }
        if message.get("method").is_none() || message.get("id").is_none() {
            return Ok(());
        }
        self.answer = Some(if body.mime_type() == Some(events::MEDIA_TYPE) {
            Answer::Stream(Events::new(body.into_reader()))
        } else {
            let bytes = body.into_with_config().limit(LARGEST_MESSAGE as u64).read_to_vec()?;
            Answer::Message(serde_json::from_slice(&bytes).map_err(|_| not_mcp("its answer is not JSON"))?)
        });
        Ok(())
    }

    fn receive(&mut self) -> Result<Value, Failure> {
        if let Some(Answer::Stream(events)) = &mut self.answer {
            return events.next_message();
        }
        match self.answer.take() {
            Some(Answer::Message(message)) => Ok(message),
            _ => Err(not_mcp("its JSON is no answer to the request")),
        }
    }

    fn agree_on(&mut self, version: &str) {
        self.endpoint.set_header("mcp-protocol-version", version);
    }
}

/// Lets the server free the session.
impl Drop for Streamable {
    fn drop(&mut self) {
        self.answer = None;
        if self.endpoint.headers.contains_key(SESSION) {
            self.endpoint.deadline = Deadline::after(FAREWELL);
            let _ = self.endpoint.request(Method::DELETE, ACCEPT, None);
        }
    }
}
