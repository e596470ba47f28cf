//! Makes one item of those that several agents have alike.

use super::findings::{Destination, Findings, Found};
use crate::agent::Agent;
use crate::model::{Hook, Map, Metadata, Native, Part, Remote, Server, Transport};

pub fn all(findings: &mut Findings) {
    let destination = findings.destination();
    merge(&mut findings.servers, |kept, next| {
        let server = (kept.name == next.name).then(|| joined_server(destination, kept, next)).flatten();
        let Some(server) = server else { return false };
        let described = if kept.item.1 == Metadata::default() { &next.item.1 } else { &kept.item.1 };
        kept.item = (server, described.clone());
        true
    });
    merge(&mut findings.skills, |kept, next| {
        kept.name == next.name && kept.item.skill.content_hash() == next.item.skill.content_hash()
    });
    merge(&mut findings.providers, |kept, next| kept.name == next.name && kept.item == next.item);
    merge(&mut findings.instructions, |kept, next| {
        // One that was read from a file is named after its agent, and one from a store has a name of its own.
        let is_same = kept.item.text == next.item.text && (kept.item.file.is_some() || kept.name == next.name);
        if is_same && kept.name != next.name {
            kept.name = if next.item.file.is_some() { "shared".into() } else { next.name.clone() };
        }
        is_same
    });
    hooks(&mut findings.hooks);
}

/// `absorbs` tells whether the first item can stand for the second too, and changes it so that it does.
fn merge<T>(items: &mut Vec<Found<T>>, absorbs: impl Fn(&mut Found<T>, &Found<T>) -> bool) {
    for next in std::mem::take(items) {
        match items.iter_mut().find_map(|kept| absorbs(kept, &next).then_some(kept)) {
            Some(kept) => take_over(kept, next),
            None => items.push(next),
        }
    }
}

fn take_over<T>(kept: &mut Found<T>, other: Found<T>) {
    kept.agents.extend(other.agents);
    kept.holders.extend(other.holders);
    kept.in_place.extend(other.in_place);
    kept.comment = kept.comment.take().or(other.comment);
}

/// A hook joins no earlier one than the last of its own profile and event, since their order can matter.
fn hooks(hooks: &mut Vec<Found<Hook>>) {
    let plain = |hook: &Hook| Hook { native: Native::new(), ..hook.clone() };
    for next in std::mem::take(hooks) {
        let precedes =
            |kept: &Found<Hook>| kept.item.event == next.item.event && !kept.holders.is_disjoint(&next.holders);
        let is_alike = |kept: &&mut Found<Hook>| {
            let mut shared = kept.agents.intersection(&next.agents).map(|agent| agent.name());
            plain(&kept.item) == plain(&next.item)
                && shared.all(|agent| kept.item.native.get(agent) == next.item.native.get(agent))
        };
        let start = hooks.iter().rposition(precedes).unwrap_or(0);
        match hooks.iter_mut().skip(start).find(is_alike) {
            Some(kept) => {
                kept.item.native.extend(next.item.native.clone());
                take_over(kept, next);
            }
            None => hooks.push(next),
        }
    }
}

/// One server that gives each agent the entry that it had, with what only some of them say under `native`.
fn joined_server(
    destination: Destination,
    a: &Found<(Server, Metadata)>,
    b: &Found<(Server, Metadata)>,
) -> Option<Server> {
    fn common<T: PartialEq + Clone + Default>(a: &T, b: &T) -> T {
        if a == b { a.clone() } else { T::default() }
    }
    let (x, y) = (&a.item.0, &b.item.0);
    if x == y {
        return Some(x.clone());
    }
    let reaches_the_same = match (&x.transport, &y.transport) {
        // An agent that tries both kinds doesn't say which one it is.
        (Transport::Remote(x), Transport::Remote(y)) => *x == Remote { kind: x.kind, ..y.clone() },
        (x, y) => x == y,
    };
    if !reaches_the_same || x.install_as != y.install_as || a.agents.is_empty() || b.agents.is_empty() {
        return None;
    }
    let members = || a.agents.iter().map(|agent| (*agent, x)).chain(b.agents.iter().map(|agent| (*agent, y)));
    let parts = |agent: Agent, server: &Server| destination.server(agent, &a.name, server).ok();
    let entry = |agent: Agent, server: &Server| match parts(agent, &Server { native: Native::new(), ..server.clone() })?
        .first()
    {
        Some(Part::Entry { fields, .. }) => Some(fields.clone()),
        _ => Some(Map::new()),
    };
    [x, y].into_iter().find_map(|model| {
        let mut joined = Server {
            install_as: x.install_as.clone(),
            enabled: x.enabled || y.enabled,
            startup_timeout: common(&x.startup_timeout, &y.startup_timeout),
            tool_timeout: common(&x.tool_timeout, &y.tool_timeout),
            allow_tools: common(&x.allow_tools, &y.allow_tools),
            deny_tools: common(&x.deny_tools, &y.deny_tools),
            ..Server::new(model.transport.clone())
        };
        for (agent, own) in members() {
            let shared = entry(agent, &joined)?;
            let mut native = entry(agent, &Server { transport: model.transport.clone(), ..own.clone() })?;
            native.retain(|key, field| shared.get(key) != Some(field));
            crate::model::value::overlay(&mut native, own.native.get(agent.name()).unwrap_or(&Map::new()));
            joined.native.extend((!native.is_empty()).then(|| (agent.to_string(), native)));
        }
        members()
            .all(|(agent, own)| parts(agent, &joined).is_some_and(|joined| Some(joined) == parts(agent, own)))
            .then_some(joined)
    })
}
