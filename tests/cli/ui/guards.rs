//! Who gets an answer, and how the server starts.

use std::net::{TcpListener, TcpStream};
use std::path::Path;

use super::Served;
use crate::sandbox::{Sandbox, files};

const OWN: &str = "Host: 127.0.0.1:PORT\r\n";

#[test]
fn nothing_is_served_without_the_token() {
    let sandbox = Sandbox::new();
    let (served, other) = (Served::start(&sandbox), Served::start(&sandbox));
    assert_eq!(served.get("/?token=TOKEN").status, 200);
    let (stale, short) = (&other.token, &served.token[1..]);
    let guesses = [format!("/?token={stale}"), format!("/{stale}/app.js"), format!("/?token={short}")];
    let bare = ["/", "/?token=", "/?token=TOKEN0", "/app.js", "//app.js", "/favicon.ico", "/api/read", "*"];
    for target in bare.into_iter().chain(guesses.iter().map(String::as_str)) {
        let reply = served.get(target);
        assert_eq!(reply.status, 403, "{target}");
        assert!(!reply.body.contains(&served.token));
    }
    assert_eq!(served.raw(&format!("POST /api/read HTTP/1.1\r\n{OWN}Content-Length: 2\r\n\r\n{{}}")).status, 403);
}

#[test]
fn only_its_own_host_and_origin_are_answered() {
    let sandbox = Sandbox::new();
    let served = Served::start(&sandbox);
    for (headers, status) in [
        ("Host: 127.0.0.1:PORT\r\nOrigin: http://127.0.0.1:PORT\r\n", 200),
        ("host: localhost:PORT\r\norigin: http://localhost:PORT\r\n", 200),
        ("", 403),
        ("Host: elsewhere.example:PORT\r\n", 403),
        ("Host: 127.0.0.1.example:PORT\r\n", 403),
        ("Host: 127.0.0.1\r\n", 403),
        ("Host: 127.0.0.1:PORT\r\nHost: elsewhere.example\r\n", 400),
        ("Host: 127.0.0.1:PORT\r\nOrigin: null\r\n", 403),
        ("Host: 127.0.0.1:PORT\r\nOrigin: http://127.0.0.1:1\r\n", 403),
        ("Host: 127.0.0.1:PORT\r\nOrigin: http://127.0.0.1:PORT.example\r\n", 403),
    ] {
        let body = r#"{"about":"setup"}"#;
        let post = format!("POST /TOKEN/api/read HTTP/1.1\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len());
        for request in [format!("GET /?token=TOKEN HTTP/1.1\r\n{headers}\r\n"), post] {
            assert_eq!(served.raw(&request).status, status, "{request}");
        }
    }
}

#[test]
fn every_answer_carries_the_policy() {
    let sandbox = Sandbox::new();
    let served = Served::start(&sandbox);
    for target in ["/?token=TOKEN", "/TOKEN/app.js", "/TOKEN/missing", "/"] {
        let head = served.get(target).head;
        for words in ["default-src 'none'", "script-src 'self';", "frame-ancestors 'none'", "nosniff", "no-store"] {
            assert!(head.contains(words), "{head}");
        }
        assert!(!head.contains("unsafe") && !head.contains("Access-Control"), "{head}");
    }
}

#[test]
fn every_file_of_the_page_is_served_and_no_other() {
    let sandbox = Sandbox::new();
    let served = Served::start(&sandbox);
    let mut assets = files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/ui/assets"));
    assets.retain(|name, _| name != "index.html" && name != "types.d.ts");
    assert!(assets.contains_key("app.js"));
    for (name, (bytes, _)) in assets {
        assert!(served.get(&format!("/TOKEN/{name}")).body.as_bytes() == bytes, "{name}");
    }
    for target in ["/TOKEN/../mod.rs", "/TOKEN/style/../app.js", "/TOKEN/api/apply"] {
        assert_eq!(served.get(target).status, 404, "{target}");
    }
    assert_eq!(served.raw(&format!("HEAD /TOKEN/app.js HTTP/1.1\r\n{OWN}\r\n")).body, "");
}

#[test]
fn bad_requests_are_refused_and_hold_up_no_other() {
    let sandbox = Sandbox::new();
    let served = Served::start(&sandbox);
    let _silent = TcpStream::connect(("127.0.0.1", served.port)).unwrap();
    let post = |rest: &str| format!("POST /TOKEN/api/apply HTTP/1.1\r\n{OWN}{rest}");
    let sized = |body: &str| post(&format!("Content-Length: {}\r\n\r\n{body}", body.len()));
    for (request, status) in [
        ("\u{16}\u{3}\u{1}not http\r\n\r\n".into(), 400),
        ("GET /?token=TOKEN HTTP/1.1\r\nHost".into(), 400),
        (post(&format!("Filler: {}\r\n\r\n", "x".repeat(100_000))), 431),
        (post("\r\n"), 411),
        (post("Transfer-Encoding: chunked\r\nContent-Length: 0\r\n\r\n"), 411),
        (post("Content-Length: -1\r\n\r\n"), 400),
        (post("Content-Length: 9000000\r\n\r\n"), 413),
        (post("Content-Length: 10\r\n\r\n{}"), 400),
        (sized(&"[".repeat(100_000)), 400),
        (sized(r#"{"change": {"do": "create-profile", "name": "no-fingerprint", "agent": "claude"}}"#), 400),
    ] {
        assert_eq!(served.raw(&request).status, status, "{:.120}", request);
    }
    assert_eq!(served.get("/?token=TOKEN").status, 200);
    assert!(!sandbox.home.exists());
}

#[cfg(all(target_os = "linux", target_endian = "little"))]
#[test]
fn it_listens_on_loopback_alone() {
    let sandbox = Sandbox::new();
    let served = Served::start(&sandbox);
    let sockets = std::fs::read_to_string("/proc/net/tcp").unwrap();
    assert!(sockets.contains(&format!(" 0100007F:{:04X} 00000000:0000 0A ", served.port)));
}

#[test]
fn a_port_in_use_is_named() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    Sandbox::new().run(&format!("ui --no-open --port {port}")).exits(2).says(&port.to_string()).says("--port");
}

#[test]
fn the_browser_is_given_the_printed_url() {
    let sandbox = Sandbox::new();
    let pipe = sandbox.repo.join("opened");
    assert!(std::process::Command::new("sh").args(["-c", "mkfifo \"$0\""]).arg(&pipe).status().unwrap().success());
    let served = Served::of(sandbox.command("ui").env("BROWSER", r#"sh -c 'printf %s "$0" >opened'"#));
    assert_eq!(sandbox.read(pipe), served.url);
}
