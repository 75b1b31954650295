//! Files whose names say that they hold secrets, which no pattern might find in them.

use super::secrets::{is_placeholder, scan};
use crate::model::RepoPath;

/// Whether the file is withheld from reviewers. Code and templates never are.
pub fn named_like_secret(path: &RepoPath) -> bool {
    Kind::of(path).is_some()
}

/// A wider net for untracked files, where withholding one costs no review of delivered code: an
/// editor's copy of `.env`, and the files in which tools keep variables and secrets.
pub fn may_be_private(path: &RepoPath) -> bool {
    let name = String::from_utf8_lossy(path.file_name()).to_lowercase();
    let name = name.trim_matches(['#', '~']);
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let is_data = ["yaml", "yml", "json", "toml", "ini", "txt", "xml"].contains(&extension);
    named_like_secret(path)
        || named_like_secret(&RepoPath::new(name.split(' ').next().unwrap_or(name)))
        || name == ".envrc"
        || ["tfvars", "tfstate"].contains(&extension)
        || (is_data && ["secret", "secrets", "credentials", "passwords"].contains(&stem))
}

/// Whether committing the file is a fault: it is named like a secret, and `text` may hold one.
pub fn is_secret_file(path: &RepoPath, text: &str) -> bool {
    let Some(kind) = Kind::of(path) else { return false };
    let text = text.trim_start_matches('\u{feff}').trim();
    if text.is_empty() {
        return false;
    }
    if !scan(text).secrets.is_empty() {
        return true;
    }
    let mut lines = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with(['#', ';']));
    let mut values = lines.clone().map(setting).filter(|(_, value)| !is_stand_in(value));
    !is_encrypted(text)
        && match kind {
            Kind::PrivateEnv => values.next().is_some(),
            Kind::SharedEnv => values.any(|(name, value)| !is_plain_setting(name, value)),
            Kind::Settings => {
                let mut settings = lines.flat_map(|line| line.split(',')).map(setting);
                settings.any(|(name, value)| names_credential(name) && !is_stand_in(value))
            }
            Kind::Key => !is_public(text),
            Kind::Credentials => lines.next().is_some(),
        }
}

#[derive(Clone, Copy)]
enum Kind {
    /// One person's variables.
    PrivateEnv,
    /// Variables for a stage, such as `.env.test`, which many frameworks expect to be committed.
    SharedEnv,
    /// A tool's settings, which may include a login.
    Settings,
    Key,
    /// A file that exists to hold credentials.
    Credentials,
}

const TEMPLATES: &str =
    "example examples sample template tmpl tpl dist default defaults schema j2 erb in";
/// What follows `.env.` in a program or a document about the environment.
const NOT_STAGES: &str = "js jsx mjs cjs ts tsx mts cts vue svelte astro py pyi rb rs go c h cc cpp cxx hpp \
    hh m mm java kt kts scala groovy gradle clj cs fs swift dart php pl pm lua r jl ex exs erl hs ml zig \
    nim nix tf sql sh bash zsh fish ps1 bat cmd mk html css scss md mdx rst gpg age enc";

impl Kind {
    fn of(path: &RepoPath) -> Option<Self> {
        let whole = path.to_str_lossy().to_ascii_lowercase();
        let name = whole.rsplit('/').next()?;
        // A backup holds what the original does.
        let name = [".bak", ".backup", ".old", ".orig", ".save", "~"]
            .iter()
            .find_map(|suffix| name.strip_suffix(suffix))
            .unwrap_or(name);
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        let is_in = |words: &str, word: &str| words.split(' ').any(|each| each == word);
        let is_at =
            |places: &[&str]| places.iter().any(|place| format!("/{whole}").ends_with(place));
        let is_env = [".env.", ".env-", ".env_"].iter().any(|start| name.starts_with(start));
        let is_ssh_key =
            ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"].iter().any(|key| name.starts_with(key));
        let is_account =
            ["client_secret", "service-account", "service_account", "serviceaccountkey"];
        let kind = match (name, extension) {
            (".env" | ".dev.vars", _) => Self::PrivateEnv,
            (_, "local") if is_env => Self::PrivateEnv,
            (_, "env") => Self::SharedEnv,
            _ if is_env && !is_in(NOT_STAGES, extension) => Self::SharedEnv,
            (_, "pem" | "key" | "ppk" | "p8") => Self::Key,
            (_, "") if is_ssh_key => Self::Key,
            _ if name == "debug.keystore" || name.contains("truststore") => return None,
            (_, "p12" | "pfx" | "jks" | "keystore" | "kdbx" | "keytab") => Self::Credentials,
            (
                ".netrc" | "_netrc" | ".pgpass" | ".git-credentials" | ".htpasswd" | ".vault-token",
                _,
            ) => Self::Credentials,
            (
                ".npmrc" | ".pypirc" | ".s3cfg" | ".dockercfg" | "kubeconfig" | "credentials.json",
                _,
            )
            | (_, "tfstate") => Self::Settings,
            ("secrets.json" | "secrets.toml", _) => Self::Settings,
            (_, "json") if is_account.iter().any(|start| name.starts_with(start)) => Self::Settings,
            _ if is_at(&["/.aws/credentials", "/.gem/credentials", "/.cargo/credentials.toml"]) => {
                Self::Settings
            }
            _ if is_at(&["/.docker/config.json", "/.kube/config", "/config/secrets.yml"]) => {
                Self::Settings
            }
            _ => return None,
        };
        (!name.split(['.', '-', '_']).any(|word| is_in(TEMPLATES, word))).then_some(kind)
    }
}

/// The name and value on a line of a dotenv, INI, YAML or JSON file. A bare line is a value.
fn setting(line: &str) -> (&str, &str) {
    let line = line.split(" #").next().unwrap_or(line);
    let colon = line.find("\":").map(|at| at + 1).or(line.find(": "));
    let separator = [line.find('='), colon].into_iter().flatten().min();
    let (name, value) = separator.map_or(("", line), |at| (&line[..at], &line[at + 1..]));
    let padding = [' ', '\t', '"', '\''];
    (name.trim_start_matches("export ").trim_matches(padding), value.trim_matches(padding))
}

fn is_stand_in(value: &str) -> bool {
    // A short value says too little for `is_placeholder`, which suspects repeated characters.
    matches!(value, "" | "{" | "[" | "null")
        || value.starts_with("encrypted:")
        || value.starts_with("op://")
        || value.len() > 2 && is_placeholder(value.as_bytes())
}

fn names_credential(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let endings =
        ["password", "passwd", "pass", "secret", "token", "key", "auth", "key_base", "key-data"];
    endings.iter().any(|ending| name.ends_with(ending)) && !name.ends_with("always-auth")
}

/// A number, a switch, an address with no login, or a variable that bundlers publish.
fn is_plain_setting(name: &str, value: &str) -> bool {
    const PUBLISHED: [&str; 8] = [
        "NEXT_PUBLIC_",
        "NUXT_PUBLIC_",
        "EXPO_PUBLIC_",
        "PUBLIC_",
        "VITE_",
        "REACT_APP_",
        "VUE_APP_",
        "GATSBY_",
    ];
    const USUAL: &str = "true false on off yes no development dev production prod staging local \
                         localhost debug info warn error postgres root password secret";
    const PLAIN_NAMES: &str =
        "ENV HOST PORT NAME VERSION PATH DIR LEVEL MODE REGION LOCALE DRIVER TZ";
    let is_number = value.chars().all(|c| c.is_ascii_digit() || c == '.');
    let address = value.split_once("://").map(|(_, rest)| rest);
    let is_local =
        |address: &str| ["localhost", "127.0.0.1"].iter().any(|host| address.contains(host));
    let is_open = |address: &str| {
        !address.contains(['@', '?']) && address.split('/').skip(1).all(|part| part.len() < 16)
    };
    PUBLISHED.iter().any(|prefix| name.starts_with(prefix))
        || USUAL.split(' ').any(|usual| value.eq_ignore_ascii_case(usual))
        || PLAIN_NAMES.split(' ').any(|ending| name.ends_with(ending))
        || is_number && !names_credential(name)
        || address.is_some_and(|address| is_local(address) || is_open(address))
}

/// Certificates, public keys and parameters, or a Keynote deck, which is a ZIP file named `.key`.
fn is_public(text: &str) -> bool {
    let starts = ["ssh-", "ecdsa-sha2-", "untrusted comment: minisign public", "PK\u{3}\u{4}"];
    text.contains("-----BEGIN ") && !text.contains("PRIVATE KEY") && !text.contains("Static key")
        || starts.iter().any(|start| text.starts_with(start))
}

/// By git-crypt, Ansible Vault or SOPS, which exist so that such files can be committed.
fn is_encrypted(text: &str) -> bool {
    text.starts_with("\0GITCRYPT")
        || text.starts_with("$ANSIBLE_VAULT;")
        || text.contains("ENC[AES256_GCM,")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_hold_secrets_are_withheld() {
        let names = ".env api/.env.local .env.production .env.eu-west .ENV .env.bak prod.env id_rsa \
                     .ssh/id_ed25519_work tls/server.key a.pem a.p12 .npmrc .netrc .aws/credentials \
                     client_secret_12.json terraform.tfstate.backup config/master.key";
        for name in names.split(' ') {
            assert!(named_like_secret(&name.into()), "{name}");
        }
    }

    #[test]
    fn code_and_templates_are_not() {
        let names = ".env.example .env.local.sample .env.dist example.env .env-template .env.js .env.d.ts \
                     .env.sh env.py id_rsa.pub id_rsa.py secrets.py credentials.go key.rs .envrc \
                     .env/lib/site.py .github/workflows/secrets.yml docs/credentials";
        for name in names.split(' ') {
            assert!(!named_like_secret(&name.into()), "{name}");
        }
    }

    #[test]
    fn a_file_that_may_hold_a_secret_is_a_fault() {
        let files = [
            (".env", "DB_LOGIN=plain-words\n"),
            (".env", "\u{feff}# local\r\nexport A=1\r\n"),
            (".env.production", "PORT=80\nDB_LOGIN='plain words'\n"),
            (".env.staging", "DB_PASSWORD=83920174\n"),
            (".npmrc", "//registry.npmjs.org/:_authToken=plain-words\n"),
            ("credentials.json", r#"{"user": "a", "client_secret": "plain-words"}"#),
            ("config/master.key", "4f1c09d27ab35e68"),
            ("store.p12", "0\u{fffd}\u{2}"),
        ];
        for (name, text) in files {
            assert!(is_secret_file(&name.into(), text), "{name}: {text}");
        }
    }

    #[test]
    fn an_evidently_harmless_one_is_not() {
        let files = [
            (".env", " \n"),
            (
                ".env",
                "\u{feff}# Fill these in\r\nTOKEN=\r\nKEY=\"\"\r\nURL=${BASE}/a\r\nPW=<password>\r\n",
            ),
            (
                ".env.development",
                "VITE_TITLE=Shop\nPORT=3000\nAPI=http://localhost:3000/v1\nNODE_ENV=ci\n",
            ),
            (".env.production", "A=ENC[AES256_GCM,data:b,type:str]\n"),
            (".npmrc", "save-exact=true\nalways-auth=true\n//a.io/:_authToken=${NPM_TOKEN}\n"),
            ("ca.pem", "Root CA\n-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----\n"),
            ("talk.key", "PK\u{3}\u{4}\u{14}"),
            (".env.example", "DB_LOGIN=plain-words\n"),
        ];
        for (name, text) in files {
            assert!(!is_secret_file(&name.into(), text), "{name}: {text}");
        }
    }
}
