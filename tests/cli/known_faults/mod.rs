//! Faults that users of similar tools have met, each with its right result.
//!
//! Torn files, a running agent's writes and undo are in `recovery` and `undo`.

mod configs;
mod guards;
mod skills;
mod translation;
