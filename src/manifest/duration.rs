//! Durations as people write them.

use std::time::Duration;

use crate::error::{Error, Result};

/// Each with its length in milliseconds, longest first.
const UNITS: [(&str, u32); 4] = [("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1)];

/// To the nearest millisecond. A bare number is seconds.
pub fn parse(text: &str) -> Result<Duration> {
    const LONGEST_MS: f64 = u32::MAX as f64 * 1000.0;
    let text = text.trim().to_ascii_lowercase();
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = Some(&text[number.len()..]).filter(|unit| !unit.is_empty()).unwrap_or("s");
    let length = UNITS.iter().find(|(name, _)| *name == unit).map(|(_, length)| f64::from(*length));
    let milliseconds = number.trim().parse::<f64>().ok().zip(length).map(|(count, length)| (count * length).round());
    let message = match milliseconds {
        Some(milliseconds @ 1.0..=LONGEST_MS) => return Ok(Duration::from_millis(milliseconds as u64)),
        Some(..1.0) => "a duration must be at least a millisecond",
        Some(_) => "this duration is too long",
        None => "this is not a duration",
    };
    Err(Error::new(message).with_help("write \"500ms\", \"30s\", \"2m\" or \"1h\", or a number of seconds"))
}

/// In the longest unit that loses nothing.
pub fn spell(duration: Duration) -> String {
    let milliseconds = duration.as_millis();
    let mut units = UNITS.iter().map(|(name, length)| (*name, u128::from(*length)));
    let (name, length) = units.find(|(_, length)| milliseconds.is_multiple_of(*length)).unwrap_or(("ms", 1));
    format!("{}{name}", milliseconds / length)
}
