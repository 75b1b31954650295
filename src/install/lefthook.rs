//! Running as a script in lefthook's uncommitted local configuration.
//!
//! lefthook replaces any other file in the place of a hook that it manages, even in the middle of
//! a commit. It skips commands when it sees no changed files, but never scripts.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::error::{Error, Result};

use super::plan::{Plan, read_text};
use super::scripts::Hook;
use super::yaml::Yaml;

const SCRIPT: &str = "mmr-hooks";
const PREFIXES: [&str; 3] = ["", ".", ".config/"];
const EXTENSIONS: [&str; 5] = ["yml", "yaml", "json", "jsonc", "toml"];

pub struct Lefthook {
    pub local_config: PathBuf,
    pub scripts: PathBuf,
    /// The project's configuration and the local one, in whatever format.
    settings: String,
}

impl Lefthook {
    pub fn of(root: &Path) -> Result<Self> {
        let find = |stem: &str| {
            let files = EXTENSIONS.iter().flat_map(|extension| {
                PREFIXES.map(|prefix| (prefix, root.join(format!("{prefix}{stem}.{extension}"))))
            });
            files.into_iter().find(|(_, file)| file.is_file())
        };
        let (main, local) = (find("lefthook"), find("lefthook-local"));
        let mut settings = String::new();
        for (_, file) in local.iter().chain(&main) {
            settings += &(read_text(file)?.unwrap_or_default() + "\n");
        }
        let prefix = main.map_or("", |(prefix, _)| prefix);
        let local_config =
            local.map_or(root.join(format!("{prefix}lefthook-local.yml")), |it| it.1);
        let scripts =
            root.join(value_of(&settings, "source_dir_local").unwrap_or(".lefthook-local"));
        Ok(Self { local_config, scripts, settings })
    }

    /// Whether `lefthook install` would take this hook's place.
    pub fn manages(&self, hook: Hook) -> bool {
        value_of(&self.settings, hook.name()).is_some()
    }

    pub fn script(&self, hook: Hook) -> PathBuf {
        self.scripts.join(hook.name()).join(SCRIPT)
    }

    fn has_scripts(&self) -> bool {
        Hook::ALL.iter().any(|hook| self.script(*hook).exists())
    }

    fn is_yaml(&self) -> bool {
        self.local_config.extension().is_some_and(|it| it == "yml" || it == "yaml")
    }

    /// Makes lefthook run us for exactly these hooks.
    pub fn wire(&self, hooks: &[Hook], plan: &mut Plan) -> Result<()> {
        let is_wired = self.settings.contains(SCRIPT) || self.has_scripts();
        if hooks.is_empty() && !(is_wired && self.is_yaml()) {
            return Ok(());
        } else if !self.is_yaml() {
            let file = self.local_config.display();
            return Err(Error::new(
                format!("mmr-hooks adds itself to lefthook in YAML, and {file} is not YAML"),
                "move its settings to lefthook-local.yml, then try again",
            ));
        }
        let mut config = Yaml::read(&self.local_config)?;
        for hook in Hook::ALL {
            let (keys, script) = ([hook.name(), "scripts", SCRIPT], self.script(hook));
            let follow = [hook.name(), "follow"];
            if hooks.contains(&hook) {
                // lefthook holds a job's output back unless it is interactive or followed, and
                // an interactive job reads the terminal in place of git's input.
                if hook.has_input() {
                    config.set(&keys, json!({"runner": "sh", "use_stdin": true}));
                    config.set(&follow, config.get(&follow).cloned().unwrap_or(true.into()));
                } else {
                    config.set(&keys, json!({"runner": "sh", "interactive": true}));
                }
                plan.write_program(&script, hook.lefthook_script())?;
            } else if config.get(&keys).is_some() || script.exists() {
                config.remove(&keys);
                if config.get(&[hook.name()]) == Some(&json!({"follow": true})) {
                    config.remove(&follow);
                }
                plan.remove(&script)?;
                plan.remove_if_empty(&self.scripts.join(hook.name()));
                plan.remove_if_empty(&self.scripts);
            }
        }
        match config.text() {
            _ if !config.is_changed() => Ok(()),
            text if text.trim().is_empty() => plan.remove(&self.local_config),
            text => plan.write(&self.local_config, text),
        }
    }
}

/// What follows a key that starts a line, in YAML, JSON or TOML.
fn value_of<'a>(settings: &'a str, key: &str) -> Option<&'a str> {
    settings.lines().find_map(|line| {
        let rest = line.trim_start_matches([' ', '\t', '[', '{', '"', '\'']).strip_prefix(key)?;
        let value = rest.trim_start_matches([' ', '"', '\'']).strip_prefix([':', '=', '.', ']'])?;
        Some(value.trim_matches([' ', '"', '\'', ',']))
    })
}
