//! A day on a branch, under our hooks and under hooks with no memory and no overhead.

use serde_json::json;

use crate::support::Sandbox;
use crate::{Random, time};

/// A reviewer takes 20 s and half a second a kilobyte, and a developer a minute between commits.
const SPEED_UP: f64 = 40.0;

type Commit = Vec<(String, String)>;

/// Eight commits, each of which adds a function to three modules and edits another. Some functions
/// call one in another module, so that there is context to send.
fn history(seed: u64) -> Vec<Commit> {
    let mut random = Random(seed);
    let mut names = vec!["start".to_owned()];
    let mut function = |random: &mut Random| {
        let (name, callee) =
            (format!("step_{}", random.below(1_000_000)), &names[random.below(names.len())]);
        let body: String = (0..6 + random.below(20))
            .map(|_| format!("    total = round(total * {}, places)\n", random.below(999)))
            .collect();
        let text =
            format!("def {name}(total, places):\n{body}    return {callee}(total, places)\n\n\n");
        names.push(name);
        text
    };
    let mut modules: Vec<Vec<String>> =
        (0..10).map(|_| (0..12).map(|_| function(&mut random)).collect()).collect();
    let file =
        |modules: &[Vec<String>], at: usize| (format!("src/module{at}.py"), modules[at].concat());
    let mut commits = vec![(0..10).map(|at| file(&modules, at)).collect()];
    for _ in 0..8 {
        let first = random.below(10);
        let touched =
            [first, (first + 1 + random.below(4)) % 10, (first + 5 + random.below(4)) % 10];
        for at in touched {
            let new = function(&mut random);
            modules[at].insert(random.below(12), new);
            let edited = &mut modules[at][random.below(12)];
            *edited = edited.replacen(
                "    return",
                &format!("    total += {}\n    return", random.below(99)),
                1,
            );
        }
        commits.push(touched.iter().map(|&at| file(&modules, at)).collect());
    }
    commits
}

fn install_forgetful_hooks(s: &Sandbox) {
    let script = s.root.join("script").display().to_string();
    for (hook, range) in [("pre-commit", "--cached"), ("pre-push", "origin/main...HEAD")] {
        let ask = |name| {
            format!(
                "{{ printf '%1300s\\n'; git diff {range}; }} | scripted-reviewer {name} {script} >/dev/null &\n"
            )
        };
        s.write_program(
            format!(".git/hooks/{hook}"),
            &format!(
                "#!/bin/sh\ngit diff --quiet {range} && exit\n{}{}wait\n",
                ask("alpha"),
                ask("beta")
            ),
        );
    }
}

/// The wait at pushes, the whole wait, and the bytes sent.
fn play(mode: Option<&str>, history: &[Commit]) -> [f64; 3] {
    let s = Sandbox::new();
    s.both_behave(json!({"delay": 20.0 / SPEED_UP, "delay_per_kb": 0.5 / SPEED_UP}));
    history[0].iter().for_each(|(path, text)| s.stage(path, text));
    s.git(&["commit", "-qm", "Start"]);
    s.git(&["push", "-q", "origin", "HEAD:main"]);
    mode.map_or_else(|| install_forgetful_hooks(&s), |mode| drop(s.install(&["--commit", mode])));

    let push = || time(|| s.git(&["push", "--force", "origin", "feature"]));
    let (mut commits, mut pushes) = (0.0, 0.0);
    for (number, files) in history.iter().enumerate().skip(1) {
        files.iter().for_each(|(path, text)| s.stage(path, text));
        commits += time(|| s.git(&["commit", "-m", "Step"]));
        std::thread::sleep(std::time::Duration::from_secs_f64(60.0 / SPEED_UP));
        pushes += if [3, 6, 8].contains(&number) { push() } else { 0.0 };
    }
    commits += time(|| s.git(&["commit", "--amend", "-m", "Reworded"]));
    pushes += push();
    s.land_on_main("NEWS.md", "News\n");
    s.git(&["rebase", "origin/main"]);
    pushes += push();
    [pushes, commits + pushes, s.sent().len() as f64]
}

pub fn run() {
    println!("seed  mode        push wait  total wait  bytes sent");
    for seed in 1..=3 {
        let history = &history(seed);
        let modes = [None, Some("wait"), Some("background")];
        let [baseline, results @ ..] = std::thread::scope(|scope| {
            modes
                .map(|mode| scope.spawn(move || play(mode, history)))
                .map(|each| each.join().unwrap())
        });
        for (mode, result) in modes.iter().flatten().zip(results) {
            let [push, total, bytes] = [0, 1, 2].map(|at| result[at] / baseline[at]);
            println!("{seed:<6}{mode:<12}{push:9.3}{total:12.3}{bytes:12.3}");
        }
    }
}
