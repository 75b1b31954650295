//! A clone and its remote in a temporary directory, sealed off from the user's git settings.
//!
//! HOME and the rest of the environment stay, since the reviewers' logins are there.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};
use std::time::Duration;

use super::shop::{self, Files};
use crate::context::Context;
use crate::error::{OnFile, Result};
use crate::git::Git;
use crate::model::Report;
use crate::store::{Cache, Running};
use crate::unix::interrupt::Interrupts;
use crate::unix::process::{self, ScratchDir};

const SHELL: &str = "/bin/sh";

/// Git reads the user's ignore and attributes files even without their config.
const GIT_CONFIG: &str = "\
[user]
name = Demo
email = demo@example.com
[core]
excludesFile = /dev/null
attributesFile = /dev/null
[maintenance]
auto = false
[advice]
pushUpdateRejected = false
";

pub struct Scratch {
    pub cx: Context,
    interrupts: Interrupts,
    directory: ScratchDir,
}

impl Scratch {
    /// On a branch whose one commit holds the faults, with no hooks yet.
    pub fn new(outer: &Context) -> Result<Self> {
        let parent = outer.var_os("TMPDIR").map(Path::new).filter(|it| it.is_dir());
        let parent = parent.unwrap_or(Path::new("/tmp"));
        let directory = ScratchDir::new_in(parent).on("make a directory in", parent)?;
        let root = directory.path();
        let (clone, bin, config) = (root.join("shop"), root.join("bin"), root.join("gitconfig"));
        fs::create_dir(&clone).and_then(|()| fs::create_dir(&bin)).on("write in", root)?;
        crate::unix::symlink(&outer.exe, &bin.join("mmr-hooks")).on("write in", &bin)?;
        fs::write(&config, GIT_CONFIG).on("write", &config)?;

        let mut cx = Context { cwd: clone, ..outer.clone() };
        cx.env.retain(|name, _| {
            let name = name.to_string_lossy();
            (!name.starts_with("GIT_") || name == "GIT_EXEC_PATH") && name != "MMR_BYPASS"
        });
        let mut path = bin.into_os_string();
        path.extend([":".as_ref(), outer.var_os("PATH").unwrap_or("/usr/bin:/bin".as_ref())]);
        cx.env.insert("PATH".into(), path);
        cx.env.insert("GIT_CONFIG_GLOBAL".into(), config.into());
        cx.env.insert("GIT_CONFIG_NOSYSTEM".into(), "1".into());
        cx.env
            .extend(outer.mmr_home().map(|home| ("MMR_HOME".into(), outer.cwd.join(home).into())));

        let interrupts = Interrupts::new().on("watch for signals in", root)?;
        let scratch = Self { cx, interrupts, directory };
        scratch.furnish()?;
        Ok(scratch)
    }

    fn furnish(&self) -> Result<()> {
        self.git(&["init", "--template=", "--initial-branch=main", "--bare", "../origin.git"])?;
        self.git(&["init", "--template=", "--initial-branch=main"])?;
        self.git(&["remote", "add", "origin", "../origin.git"])?;
        self.write(shop::first())?;
        self.git(&["add", "."])?;
        self.git(&["commit", "-m", "Open the shop"])?;
        self.git(&["push", "origin", "main"])?;
        self.git(&["switch", "-c", shop::BRANCH])?;
        self.write(shop::faulty())?;
        self.git(&["commit", "-am", "Give members a discount"]).map(drop)
    }

    pub fn root(&self) -> &Path {
        self.directory.path()
    }

    pub fn state_dir(&self) -> PathBuf {
        self.cx.cwd.join(".git/mmr")
    }

    fn git(&self, words: &[&str]) -> Result<String> {
        Git::as_user(&self.cx).args(words).text()
    }

    pub fn write(&self, files: Files) -> Result<()> {
        files.into_iter().try_for_each(|(name, text)| {
            let file = self.cx.cwd.join(name);
            fs::write(&file, text).on("write", &file)
        })
    }

    /// Whether the remote has the branch just as it is in the working tree.
    pub fn is_delivered(&self) -> Result<bool> {
        let theirs = self.git(&["ls-remote", "origin", shop::BRANCH])?;
        Ok(theirs.starts_with(&self.git(&["rev-parse", "HEAD"])?)
            && self.git(&["diff", "--name-only", "HEAD"])?.is_empty())
    }

    pub fn has_left(&self) -> Result<bool> {
        Ok(!self.git(&["ls-remote", "origin", shop::BRANCH])?.is_empty())
    }

    pub fn last_review(&self) -> Option<Report> {
        Cache::new(Some(&self.state_dir())).find_run(Some(shop::BRANCH), |_| true)
    }

    /// Runs this program, unseen.
    pub fn ask(&self, words: &[&str]) -> Result<Output> {
        self.cx.command(&self.cx.exe).args(words).output().on("run", &self.cx.exe)
    }

    /// Runs a line as if the user had typed it, with all of its output on our stdout. What it did
    /// is read from the repository afterwards, since a closed stdout changes git's exit status.
    pub fn run(&self, line: &str) -> Result<()> {
        let mut shell = self.cx.command(SHELL);
        shell.args(["-c", &format!("exec 2>&1; {line}")]).stdin(Stdio::null());
        self.interrupts.hold();
        let ended = shell.spawn().and_then(|mut child| {
            while child.try_wait()?.is_none() {
                // A signal to us alone would leave the review running in a directory that is gone.
                if self.interrupts.is_pending() {
                    let running = Running::all(&self.state_dir());
                    running.iter().for_each(|review| process::terminate(review.pid));
                }
                std::thread::sleep(Duration::from_millis(10));
            }
            Ok(())
        });
        self.interrupts.release();
        ended.on("run", SHELL.as_ref())
    }
}
