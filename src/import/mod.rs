//! Turning an existing set-up into a manifest.
