//! Changing a manifest in place: adding, removing, and pulling hand edits back.
