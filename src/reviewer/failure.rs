//! Why a call failed, and what to do about it.

use crate::checks::redact;
use crate::config::Channel;
use crate::context::Context;
use crate::model::{Failure, FailureKind};

const TOO_LONG: &[&str] = &[
    "prompt is too long",
    "prompt too long",
    "input is too long",
    "input too long",
    "context length",
    "context_length",
    "context window",
    "context size",
    "contextoverflow",
    "input token count",
    "input exceeds",
    "input_too_large",
    "prompt budget",
    "request too large",
    "request_too_large",
];
const RATE_LIMITED: &[&str] = &[
    "rate limit",
    "rate_limit",
    "rate-limit",
    "too many requests",
    "quota",
    "usage limit",
    "hit your limit",
    "resource_exhausted",
    "credit balance",
];
const AUTH_FAILED: &[&str] = &[
    "not logged in",
    "unauthorized",
    "unauthenticated",
    "authenticat",
    "api key",
    "api_key",
    "auth method",
    "autherror",
    "/login",
    "log in",
    "sign in",
    "token expired",
    "token has expired",
];
const REJECTED_FLAG: &[&str] = &[
    "unknown option",
    "unknown argument",
    "unknown flag",
    "unknown feature",
    "unexpected argument",
    "unrecognized option",
    "unrecognized argument",
    "flag provided but not defined",
];

fn mentions(line: &str, phrases: &[&str], statuses: &[&str]) -> bool {
    let line = line.to_lowercase();
    // Whole words only: stack traces are full of numbers.
    let mut words =
        line.split_whitespace().map(|w| w.trim_matches(|c: char| c.is_ascii_punctuation()));
    phrases.iter().any(|phrase| line.contains(phrase)) || words.any(|word| statuses.contains(&word))
}

/// The kind of failure that these lines tell of, and the line that tells it.
pub fn classify<'a>(lines: &[&'a str]) -> Option<(FailureKind, &'a str)> {
    let kinds: [(_, _, &[&str]); 3] = [
        (FailureKind::TooLong, TOO_LONG, &["413"]),
        (FailureKind::RateLimited, RATE_LIMITED, &["429", "402"]),
        (FailureKind::AuthFailed, AUTH_FAILED, &["401", "403"]),
    ];
    kinds.into_iter().find_map(|(kind, phrases, statuses)| {
        Some((kind, *lines.iter().find(|line| mentions(line, phrases, statuses))?))
    })
}

/// The line in which a program refuses one of its arguments.
pub fn rejected_flag<'a>(lines: &[&'a str]) -> Option<&'a str> {
    lines.iter().copied().find(|line| mentions(line, REJECTED_FLAG, &[]))
}

/// Words one channel's failures.
pub struct Failures<'a> {
    pub channel: &'a Channel,
    pub cx: &'a Context,
}

impl Failures<'_> {
    /// Takes out the keys that this channel has been given, which servers and programs print back.
    pub fn without_keys(&self, text: &str) -> String {
        use crate::config::Transport::{Http, Program};
        let (named, written) = match &self.channel.transport {
            Http(endpoint) => (endpoint.key_variable.as_deref(), &endpoint.headers),
            Program(program) => (None, &program.env),
        };
        let is_key = |name: &str| {
            let name = name.to_ascii_uppercase();
            ["KEY", "TOKEN", "SECRET", "PASSWORD", "AUTHORIZATION"]
                .iter()
                .any(|end| name.ends_with(end))
        };
        let inherited = self.cx.env.iter().filter_map(|(k, v)| Some((k.to_str()?, v.to_str()?)));
        let all =
            inherited.chain(written.iter().map(|(name, value)| (name.as_str(), value.as_str())));
        let keys = all.filter(|(name, _)| is_key(name) || Some(*name) == named);
        // A shorter value is a stand-in such as "ollama", which may well be a word in the reply.
        let keys = keys
            .filter_map(|(_, value)| value.split_whitespace().last())
            .filter(|key| key.len() >= 8);
        keys.fold(text.to_owned(), |text, key| text.replace(key, "[redacted key]"))
    }

    pub fn with_recovery(
        &self,
        kind: FailureKind,
        error: &str,
        recovery: impl Into<String>,
    ) -> Failure {
        const SHOWN: usize = 500;
        // Cut only after redacting, or half a secret would go unrecognised.
        let error = redact(self.without_keys(error).trim());
        let error = error.slice(0..error.floor_char_boundary(SHOWN));
        Failure { kind, error, recovery: redact(&recovery.into()).to_string() }
    }

    pub fn of(&self, kind: FailureKind, error: &str) -> Failure {
        self.with_recovery(kind, error, self.recovery(kind))
    }

    /// A failure whose kind is told by its message.
    pub fn told(&self, error: &str) -> Failure {
        self.of(classify(&[error]).map_or(FailureKind::Failed, |(kind, _)| kind), error)
    }

    pub fn timeout(&self, after: std::time::Duration) -> Failure {
        self.of(FailureKind::Timeout, &format!("no reply within {} s", after.as_secs_f64()))
    }

    pub fn overflow(&self) -> Failure {
        self.of(FailureKind::Failed, "its reply is over 10 MB")
    }

    /// Codex runs its agent's commands, and so our hooks, without a network unless told otherwise.
    pub fn no_network(&self) -> Option<Failure> {
        self.cx.var("CODEX_SANDBOX_NETWORK_DISABLED").filter(|value| *value != "0").map(|_| {
            self.with_recovery(
                FailureKind::Failed,
                "Codex's sandbox has no network, so the model cannot be reached",
                "run the same command again outside the sandbox (ask for escalated permissions)",
            )
        })
    }

    pub fn recovery(&self, kind: FailureKind) -> String {
        use crate::config::Transport::{Http, Program};
        let name = &self.channel.name;
        match (kind, &self.channel.transport) {
            (FailureKind::NotInstalled, Program(program)) => {
                program.install.clone().unwrap_or_else(|| {
                    format!("install `{}`, or correct the command of `{name}`", program.start[0])
                })
            }
            (FailureKind::AuthFailed, _) if let Some(login) = &self.channel.login => login.clone(),
            (FailureKind::AuthFailed, Http(endpoint)) => match &endpoint.key_variable {
                Some(variable) => format!("export {variable} with a valid key"),
                None => {
                    format!("set `channels.{name}.api_key_env` to the variable that holds your key")
                }
            },
            (FailureKind::AuthFailed, Program(program)) => {
                format!("log in to `{}`, then try again", program.start[0])
            }
            (FailureKind::RateLimited, _) => {
                "wait for the limit to reset, then try again".to_owned()
            }
            (FailureKind::Timeout, _) => {
                format!("try again, or raise `channels.{name}.timeout` in ~/.mmr/config.yaml")
            }
            (FailureKind::TooLong, _) => format!("give `{name}` a model with a larger context"),
            (FailureKind::Failed | FailureKind::NotInstalled, _) => {
                "try again; if it keeps failing, run `mmr-hooks doctor --live`".to_owned()
            }
        }
    }
}
