mod generate;
mod layouts;
mod properties;
mod reading;
mod refusals;
mod writing;

use super::trial::File;
use crate::model::{Map, Value};

fn map(json: &str) -> Map {
    serde_json::from_str::<Value>(json).unwrap().as_object().unwrap().clone()
}
