//! A sandbox whose origin is acme/app on a running `fixtures/mock_github.py`.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};

use serde_json::Value;

use crate::programs::tool;
use crate::support::Sandbox;

pub const ORIGIN: &str = "http://github.localhost/acme/app.git";
pub const PULL: &str = "repos/acme/app/pulls/1";

/// It ends when dropped.
pub struct Hub(Child);

impl Drop for Hub {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Logged in as `dev`. The fork stranger/app is `fork.git`.
pub fn start() -> (Sandbox, Hub) {
    let s = Sandbox::new();
    s.at("").git(&["clone", "-q", "--bare", "remote.git", "fork.git"]);
    let (remote, fork) = (s.root.join("remote.git"), s.root.join("fork.git"));
    let mut command = s.command(&[tool("python3").to_str().unwrap()]);
    command.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/mock_github.py"));
    command.arg("--git").arg(&remote).arg("--fork").arg(fork);
    let mut hub = Hub(command.stdout(Stdio::piped()).spawn().unwrap());
    let mut line = String::new();
    BufReader::new(hub.0.stdout.take().unwrap()).read_line(&mut line).unwrap();
    let address = line.trim().strip_prefix("listening ").expect("the stand-in did not start");

    s.link("gh", &tool("gh"));
    s.git(&["remote", "set-url", "origin", ORIGIN]);
    s.git(&["config", &format!("url.{}.pushInsteadOf", remote.display()), ORIGIN]);
    let s = s.with("GH_HOST", "github.localhost").with("GH_TOKEN", "dev");
    (s.with("GH_TELEMETRY", "0").with("http_proxy", &format!("http://{address}")), hub)
}

pub fn push(s: &Sandbox) {
    s.unhooked(&["push", "-qfu", "origin", "HEAD"]);
}

/// Pushes the branch, and makes pull request 1 of it.
pub fn open(s: &Sandbox, flags: &[&str]) {
    push(s);
    s.run(&[&["gh", "pr", "create", "-t", "Change", "-b", "Why"], flags].concat()).exits(0);
}

/// Its `reviews` or `comments`.
pub fn posts(s: &Sandbox, kind: &str) -> Vec<Value> {
    let pages = s.run(&["gh", "api", &format!("{PULL}/{kind}?per_page=100")]).exits(0).json();
    pages.as_array().unwrap().clone()
}

pub fn bodies(s: &Sandbox, kind: &str) -> Vec<String> {
    posts(s, kind).iter().map(|post| post["body"].as_str().unwrap().to_owned()).collect()
}

pub fn post_as(s: &Sandbox, login: &str, path: &str, body: Value) {
    s.with("GH_TOKEN", login).feed(&["gh", "api", path, "--input", "-"], body.to_string()).exits(0);
}
