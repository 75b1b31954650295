//! What the gate adds to a push that is already reviewed, beside prek running `true`.

use crate::support::{Sandbox, code};
use crate::{median, time};

const PREK: &str = "repos:\n- repo: local\n  hooks:\n  - {id: none, name: none, entry: 'true', language: system, stages: [pre-push]}\n";

fn branch(files: usize) -> Sandbox {
    let s = Sandbox::new();
    (0..files)
        .for_each(|n| s.write(format!("part{}/file{n}.py", n / 100), code(&format!("file{n}"), 5)));
    s.write(".pre-commit-config.yaml", PREK);
    s.git(&["add", "-A"]);
    s.git(&["commit", "-qm", "Grow"]);
    s.git(&["push", "-q", "origin", "HEAD:main"]);
    (0..5).for_each(|n| s.commit(&format!("part0/file{n}.py"), code(&format!("file{n}"), 9)));
    s
}

pub fn run() {
    let Ok(program) = which::which("prek") else { return println!("prek is not on PATH") };
    println!("files   no hook   ours adds   prek adds   ratio");
    for files in [200, 20_000] {
        let (ours, prek) = (branch(files), branch(files));
        prek.link("prek", &program);
        prek.run(&["prek", "install", "-t", "pre-push"]).exits(0);
        ours.install(&[]);
        let push = ["push", "--dry-run", "origin", "feature"];
        let rounds: Vec<_> = (0..31)
            .map(|_| {
                [time(|| ours.unhooked(&push)), time(|| ours.git(&push)), time(|| prek.git(&push))]
            })
            .collect();
        let [bare, with_ours, with_prek] =
            [0, 1, 2].map(|at| median(rounds.iter().map(|round| round[at]).collect()));
        let (ours, prek) = (with_ours - bare, with_prek - bare);
        println!("{files:<6}{bare:6.1} ms{ours:9.1} ms{prek:9.1} ms{:8.2}", ours / prek);
    }
}
