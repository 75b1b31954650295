//! Finds a pull request, and fetches its two ends without moving any ref.

use serde::{Deserialize, Serialize};

use super::gh::{self, Api};
use crate::candidate::Input;
use crate::error::{Error, Result};
use crate::git::Objects;
use crate::model::ObjectId;
use crate::review::Workspace;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PullRequest {
    pub number: u64,
    pub url: String,
    pub base_ref_name: String,
    pub head_ref_name: String,
    head_ref_oid: String,
    #[serde(default)]
    is_cross_repository: bool,
    #[serde(skip)]
    named_by_url: bool,
}

#[derive(Debug)]
pub struct Fetched {
    pub pull: PullRequest,
    /// The base branch's tip as the remote has it now, and its name.
    pub base: (String, ObjectId),
    pub head: ObjectId,
    /// The name under which its findings are followed.
    pub branch: String,
}

impl Fetched {
    pub fn input(&self) -> Input {
        Input::Pull {
            base: self.base.clone(),
            head: self.head.clone(),
            branch: self.branch.clone(),
        }
    }
}

impl PullRequest {
    /// `selector` is a number, a URL or a branch; with none, this branch's.
    pub fn find(workspace: &Workspace, selector: Option<&str>) -> Result<Self> {
        let selector = selector.map(|text| text.trim_start_matches('#'));
        if selector.is_some_and(|text| text.starts_with('-')) {
            return Err(Error::new("that is not a pull request", "give its number or its URL"));
        }
        let fields = "number,url,baseRefName,headRefName,headRefOid,isCrossRepository";
        let args: Vec<_> =
            ["pr", "view"].into_iter().chain(selector).chain(["--json", fields]).collect();
        let pull: Self = gh::json(workspace, &args, b"")?;
        if pull.place().is_none() || pull.base_ref_name.is_empty() {
            return Err(Error::new(
                format!("gh did not say what {} is based on", pull.url),
                "upgrade gh, then try again",
            ));
        }
        Ok(Self { named_by_url: selector.is_some_and(|text| text.contains("://")), ..pull })
    }

    /// The host, and `owner/name`.
    fn place(&self) -> Option<(&str, &str)> {
        self.url.split_once("://")?.1.rsplit_once("/pull/")?.0.split_once('/')
    }

    pub(super) fn repository(&self) -> &str {
        self.place().unwrap_or_default().1
    }

    pub(super) fn api<'a>(&'a self, workspace: &'a Workspace) -> Api<'a> {
        Api { workspace, host: self.place().unwrap_or_default().0 }
    }

    pub(super) fn api_path(&self, rest: &str) -> String {
        format!("repos/{}/pulls/{}{rest}", self.repository(), self.number)
    }

    /// The remote that holds its base, or else that repository's URL.
    fn remote(&self, workspace: &Workspace) -> String {
        let (repo, wanted) = (&workspace.repo, self.repository().to_lowercase());
        let remotes = repo.remotes();
        let holds_it = |remote: &&String| {
            let url =
                repo.config(&format!("remote.{remote}.url")).unwrap_or_default().to_lowercase();
            let url = url.trim_end_matches('/').trim_end_matches(".git");
            url.strip_suffix(&wanted).is_some_and(|start| start.ends_with(['/', ':']))
        };
        // Given a number, gh went by our remotes too: with only one, that is it under another name.
        let only = remotes.first().filter(|_| remotes.len() == 1 && !self.named_by_url);
        let url = || self.url.rsplit_once("/pull/").unwrap_or_default().0.to_owned() + ".git";
        remotes.iter().find(holds_it).or(only).cloned().unwrap_or_else(url)
    }

    /// The diff is made here, so GitHub's limits on its size do not apply.
    pub fn fetch(self, workspace: &Workspace) -> Result<Fetched> {
        let (repo, remote, number) = (&workspace.repo, self.remote(workspace), self.number);
        let unknown = |what: &str, why: &dyn std::fmt::Display| {
            let message =
                format!("could not fetch the {what} of pull request {number} from {remote}: {why}");
            Error::new(message, format!("check that `git fetch {remote}` works, then try again"))
        };
        let base_ref = format!("refs/heads/{}", self.base_ref_name);
        let base = repo.tip_at(&remote, &base_ref).map_err(|error| unknown("base", &error))?;
        let base = base
            .ok_or_else(|| unknown("base", &format!("it has no branch {}", self.base_ref_name)))?;
        let head = ObjectId::parse(&self.head_ref_oid)
            .ok_or_else(|| unknown("head", &"gh named no commit"))?;

        let has = |commit: &ObjectId| Objects::open(repo).is_ok_and(|objects| objects.has(commit));
        let head_refs = [format!("refs/pull/{number}/head"), head.to_string()];
        for (what, commit, refs) in
            [("base", &base, &[base_ref][..]), ("head", &head, &head_refs[..])]
        {
            let mut problem = "it has moved since".to_owned();
            for name in refs {
                if !has(commit)
                    && let Err(error) = repo.fetch(&remote, name)
                {
                    problem = error.message;
                }
            }
            if !has(commit) {
                return Err(unknown(what, &problem));
            }
        }
        if repo.walk(std::slice::from_ref(&head), [&base])?.is_empty() {
            let message =
                format!("pull request {number} is already part of {}", self.base_ref_name);
            return Err(Error::new(
                message,
                "review its commits: `mmr-hooks review --base REF --head REF`",
            ));
        }
        // A stranger's `main` is not ours.
        let is_ours = !self.is_cross_repository
            || workspace.refs()?.local.get(&self.head_ref_name) == Some(&head);
        let branch = if is_ours { self.head_ref_name.clone() } else { format!("pull/{number}") };
        let name = format!("{} of pull request {number}", self.base_ref_name);
        Ok(Fetched { pull: self, base: (name, base), head, branch })
    }
}
