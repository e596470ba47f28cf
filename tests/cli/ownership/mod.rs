//! Who owns what, and what follows from it, in every agent's syntax.

mod files;
mod hooks;
mod owners;
mod servers;
mod settings;

use crate::sandbox::{AGENTS, Sandbox, profiles};

/// Runs `test` for each agent, in a home of its own, with the TOML of that agent's profile.
fn for_each_agent(test: impl Fn(&Sandbox, &str, &str)) {
    for agent in AGENTS {
        println!("for {agent}");
        test(&Sandbox::new(), agent, &profiles(&[agent]));
    }
}

/// The planned changes inside profiles, as "KIND.ID action reason".
fn placed(sandbox: &Sandbox) -> Vec<String> {
    let inside = |change: &String| Some(change.strip_prefix("profile.")?.split_once('.')?.1.to_owned());
    sandbox.changes().iter().filter_map(inside).collect()
}
