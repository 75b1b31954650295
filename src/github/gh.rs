//! Spawning `gh`.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{Error, Result};
use crate::review::Workspace;
use crate::unix::process::run_bounded;

const DEADLINE: Duration = Duration::from_secs(60);
const PAGE: usize = 100;

/// gh's own code for "log in first".
const LOGGED_OUT: i32 = 4;

pub fn json<T: DeserializeOwned>(workspace: &Workspace, args: &[&str], input: &[u8]) -> Result<T> {
    let cx = workspace.cx.outside_repository();
    let program = which::which_in("gh", cx.var_os("PATH"), &cx.cwd).map_err(|_| {
        Error::new(
            "pull requests need the GitHub CLI, and `gh` is not on PATH",
            "install it from https://cli.github.com, then run `gh auth login`",
        )
    })?;
    let mut command = cx.command(program);
    command
        .args(args)
        .env("GH_PROMPT_DISABLED", "1")
        .env("GH_NO_UPDATE_NOTIFIER", "1")
        .env("NO_COLOR", "1");
    command.env_remove("CLICOLOR_FORCE").env_remove("GH_FORCE_TTY");
    let failed = |why: &dyn std::fmt::Display| {
        Error::new(
            format!("`gh {}` failed: {why}", args[..2].join(" ")),
            "check `gh auth status` and the network, then try again",
        )
    };
    let finished = run_bounded(command, input, DEADLINE).map_err(|error| failed(&error))?;
    let said = String::from_utf8_lossy(&finished.stderr);
    match finished.status.map(|status| status.code()) {
        Some(Some(0)) => serde_json::from_slice(&finished.stdout)
            .map_err(|error| failed(&format!("its answer cannot be read: {error}"))),
        Some(code) if code == Some(LOGGED_OUT) || said.contains("HTTP 401") => {
            Err(Error::new("gh is not logged in", "run `gh auth login`"))
        }
        Some(_)
            if said.contains("no pull requests found")
                || said.contains("Could not resolve to a PullRequest") =>
        {
            Err(Error::new(
                said.trim(),
                "find its number with `gh pr list`, or make one with `gh pr create`",
            ))
        }
        Some(_) => Err(failed(&said.trim())),
        None => Err(failed(&"it gave no answer in a minute")),
    }
}

/// GitHub's API on one host. Bodies go by standard input, so no text is ever an argument.
pub struct Api<'a> {
    pub workspace: &'a Workspace,
    pub host: &'a str,
}

impl Api<'_> {
    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        json(self.workspace, &["api", path, "--hostname", self.host], b"")
    }

    pub fn send<T: DeserializeOwned>(&self, method: &str, path: &str, body: &Value) -> Result<T> {
        let args = ["api", path, "--hostname", self.host, "--method", method, "--input", "-"];
        json(self.workspace, &args, body.to_string().as_bytes())
    }

    pub fn all_pages<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        let mut all = Vec::new();
        for page in 1.. {
            let items: Vec<T> = self.get(&format!("{path}?per_page={PAGE}&page={page}"))?;
            let is_last = items.len() != PAGE;
            all.extend(items);
            if is_last {
                break;
            }
        }
        Ok(all)
    }
}

/// A review, or a comment in one.
#[derive(Debug, serde::Deserialize)]
pub struct Post {
    pub id: u64,
    pub body: Option<String>,
    /// `None` for a deleted account.
    pub user: Option<User>,
    #[serde(default)]
    pub author_association: String,
}

#[derive(Debug, Clone, Default, serde::Deserialize)]
pub struct User {
    #[serde(default)]
    pub login: String,
}

impl Post {
    pub fn text(&self) -> &str {
        self.body.as_deref().unwrap_or_default()
    }

    pub fn is_by(&self, login: &str) -> bool {
        self.user.as_ref().is_some_and(|user| user.login == login)
    }
}

/// Who posts when a workflow's token is used, which cannot look itself up.
pub const ACTIONS: &str = "github-actions[bot]";
