//! Files that are left out by their names.

use globset::{GlobBuilder, GlobSet};

use crate::checks::named_like_secret;
use crate::error::{Error, Result};
use crate::model::RepoPath;

pub const WITHHELD: &str = "named like a secret, so withheld";

const LOCK_FILES: &str = "Cargo.lock Gemfile.lock Package.resolved Pipfile.lock Podfile.lock \
    bun.lock bun.lockb composer.lock conan.lock deno.lock flake.lock go.sum go.work.sum \
    gradle.lockfile mix.lock npm-shrinkwrap.json package-lock.json packages.lock.json pdm.lock \
    pixi.lock pnpm-lock.yaml poetry.lock pubspec.lock uv.lock yarn.lock .terraform.lock.hcl";

const BUILT_ENDINGS: &[&str] =
    &[".min.js", ".min.mjs", ".min.css", ".js.map", ".mjs.map", ".css.map"];

pub struct Exclusions<'a> {
    patterns: &'a [String],
    globs: GlobSet,
}

impl<'a> Exclusions<'a> {
    pub fn new(patterns: &'a [String]) -> Result<Self> {
        let globs = patterns.iter().flat_map(|pattern| {
            let pattern = anchored(pattern);
            [glob(&pattern), glob(&format!("{pattern}/**"))]
        });
        let globs =
            globs.collect::<Result<Vec<_>, _>>().and_then(GlobSet::new).map_err(|error| {
                Error::new(format!("review.exclude: {error}"), "list paths or globs there")
            })?;
        Ok(Self { patterns, globs })
    }

    pub fn reason(&self, path: &RepoPath) -> Option<String> {
        let name = path.file_name();
        if named_like_secret(path) {
            Some(WITHHELD.to_owned())
        } else if path.is_within(&super::ACKS_DIRECTORY.into()) && path.extension() == "json" {
            Some("an ack, which is yours to approve".to_owned())
        } else if path.as_bytes() == super::AUDIT_REPORT.as_bytes() {
            Some("the audit's report".to_owned())
        } else if LOCK_FILES.split(' ').any(|lock| lock.as_bytes() == name) {
            Some("lock file".to_owned())
        } else if BUILT_ENDINGS.iter().any(|ending| name.ends_with(ending.as_bytes())) {
            Some("minified or a source map".to_owned())
        } else {
            let matched = self.globs.matches(crate::unix::path_from_bytes(path.as_bytes()));
            Some(format!("review.exclude has `{}`", self.patterns[matched.first()? / 2]))
        }
    }
}

/// As in `.gitignore`, a pattern with no slash inside it matches at any depth.
pub fn anchored(pattern: &str) -> String {
    let pattern = pattern.trim_end_matches('/');
    if pattern.contains('/') {
        pattern.trim_start_matches("./").trim_start_matches('/').to_owned()
    } else {
        format!("**/{pattern}")
    }
}

pub fn glob(pattern: &str) -> Result<globset::Glob, globset::Error> {
    GlobBuilder::new(pattern).literal_separator(true).build()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_read_as_in_gitignore() {
        let patterns = ["vendor/", "*.snap", "/docs/*.md", "gen/**"].map(String::from);
        let exclusions = Exclusions::new(&patterns).unwrap();
        let is_out = |path: &str| exclusions.reason(&path.into()).is_some();
        assert!(["a/vendor/b/c.js", "t/x.snap", "docs/a.md", "gen/a/b.rs"].into_iter().all(is_out));
        assert!(
            !["vendor.js", "docs/a/b.md", "src/gen/a.rs", "my.lock.py"].into_iter().any(is_out)
        );
    }
}
