use super::loopback::Loopback;
use super::{SECRET, assert_finds, doctor};
use crate::sandbox::{AGENTS, Sandbox, profiles};

const AUTHORIZED: &str = "headers = { Authorization = 'Bearer ${GIVEN}' }\n";

fn remote(server: &Loopback, id: &str, path: &str) -> String {
    format!("[mcp-server.{id}]\nurl = '{}{path}'\n", server.url)
}

#[test]
fn every_transport_shakes_hands_with_the_declared_headers_under_every_agent() {
    let server = Loopback::start();
    for agent in AGENTS {
        let sandbox = Sandbox::new();
        let mut manifest = vec![remote(&server, "a", "/json"), remote(&server, "b", "/moved?to=/stream")];
        manifest.extend((agent != "codex").then(|| remote(&server, "c", "/sse") + "type = 'sse'\n"));
        sandbox.apply(&(manifest.join(AUTHORIZED) + AUTHORIZED + &profiles(&[agent])));
        let report = assert_finds(&sandbox, &[]);
        for (index, transport) in ["http", "http", "sse"].iter().enumerate().take(manifest.len()) {
            let found = &report["profiles"][0]["servers"][index];
            assert!(found["transport"] == *transport && found["tools"] == 2, "{report:#}");
        }
    }
    let heads = server.heads.lock().unwrap();
    assert!(heads.iter().all(|head| head.contains(&format!("authorization: bearer {SECRET}\r\n"))), "{heads:#?}");
    let farewell = heads.iter().find(|head| head.starts_with("delete /json")).unwrap();
    assert!(farewell.contains("mcp-session-id: one") && farewell.contains("mcp-protocol-version: 2025-03-26"));
}

#[test]
fn each_way_for_a_remote_server_to_fail_is_named() {
    let (sandbox, server, other) = (Sandbox::new(), Loopback::start(), Loopback::start());
    let manifest = [
        remote(&server, "denied", "/denied") + AUTHORIZED,
        remote(&server, "login", "/login"),
        remote(&server, "page", "/page"),
        remote(&server, "old", "/sse"),
        remote(&server, "mute", "/mute") + "startup-timeout = '300ms'\n",
        remote(&server, "mute-sse", "/mute") + "type = 'sse'\nstartup-timeout = '300ms'\n",
        remote(&server, "moved", &format!("/moved?to={}/json", other.url)) + AUTHORIZED,
        remote(&server, "unset", "/json") + "headers = { X-Team = '${NEVER_SET}' }\n",
        profiles(&["claude"]),
    ];
    sandbox.apply(&manifest.concat());
    assert_finds(
        &sandbox,
        &[
            ("problem", "denied", "status 403"),
            ("warning", "login", "asks for a login"),
            ("problem", "page", "not JSON"),
            ("problem", "old", "status 405"),
            ("problem", "mute", "within 300ms"),
            ("problem", "mute-sse", "within 300ms"),
            ("problem", "moved", "another host"),
            ("problem", "unset", "NEVER_SET"),
        ],
    );
    doctor(&sandbox, "").says("| bad: bearer ********").never_says(SECRET);
    assert!(other.heads.lock().unwrap().is_empty());
}

#[test]
fn a_server_that_hangs_up_is_unreachable_and_its_url_keeps_its_secret() {
    let (sandbox, listener) = (Sandbox::new(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://{}/${{WORD}}", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().for_each(drop));
    sandbox.apply(&format!("[mcp-server.gone]\nurl = '{url}'\n{}", profiles(&["claude"])));
    let ran = crate::sandbox::Ran::of(sandbox.command("doctor").env("WORD", "opensesame"), None);
    ran.exits(1).says("cannot reach it").never_says("opensesame");
}
