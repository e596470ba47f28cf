//! What each agent reads, and how it spells things. One file an agent, and one line in [`REGISTRY`].

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::error::{Error, Result};

const REGISTRY: &[(&str, &str)] = &[
    ("claude", "Claude Code"),
    ("codex", "Codex"),
    ("opencode", "OpenCode"),
    ("hermes", "Hermes"),
    ("gemini", "Gemini CLI"),
];

/// One of the coding agents that agent-box knows.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Agent(usize);

impl Agent {
    pub fn all() -> impl Iterator<Item = Agent> {
        (0..REGISTRY.len()).map(Agent)
    }

    pub fn find(name: &str) -> Result<Agent> {
        Self::all().find(|agent| agent.name().eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
            Error::new(format!("unknown agent `{name}`"))
                .with_field("agent")
                .with_suggestion(name, Self::all().map(Self::name))
        })
    }

    pub fn default_agent() -> Agent {
        Agent(0)
    }

    pub fn name(self) -> &'static str {
        REGISTRY[self.0].0
    }

    pub fn title(self) -> &'static str {
        REGISTRY[self.0].1
    }

    /// Its config folder inside a profile.
    pub fn folder(self) -> String {
        format!("dot-{}", self.name())
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Serialize for Agent {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Agent {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::find(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
