//! Runs the binary in scratch homes, as a user would.
#![allow(clippy::unwrap_used, clippy::expect_used)]

mod ownership;
mod sandbox;
