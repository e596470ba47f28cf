//! The older HTTP transport: one stream of events carries every answer, and names the address for requests.

use ureq::http::Method;

use super::events::{self, Events};
use super::{Channel, Endpoint, Failure, not_mcp};
use crate::model::Value;

pub struct Sse {
    endpoint: Endpoint,
    events: Events,
}

impl Sse {
    pub fn connect(mut endpoint: Endpoint) -> Result<Self, Failure> {
        let body = endpoint.request(Method::GET, events::MEDIA_TYPE, None)?.into_body();
        if body.mime_type() != Some(events::MEDIA_TYPE) {
            return Err(not_mcp("its answer is not a stream of events"));
        }
        let mut events = Events::new(body.into_reader());
        loop {
            let event = events.next_event()?;
            if event.name == "endpoint" {
                endpoint.move_to(&event.data)?;
                return Ok(Self { endpoint, events });
            }
        }
    }
}

impl Channel for Sse {
    fn send(&mut self, message: &Value) -> Result<(), Failure> {
        self.endpoint.request(Method::POST, "*/*", Some(message)).map(drop)
    }

    fn receive(&mut self) -> Result<Value, Failure> {
        self.events.next_message()
    }
}
