#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| agent_box::fuzzing::json(text));
