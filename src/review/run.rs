//! The loop: plan, ask in parallel, keep each reply as it arrives, and plan again.

use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use super::absorb::{self, Hearing};
use super::judge::Rules;
use super::panel::Panel;
use super::plan::{Attempt, Plan, Planner};
use super::prompt::prompt;
use super::question::Question;
use super::scene::Scene;
use super::{Event, Progress, Workspace};
use crate::model::{
    Candidate, Failure, FailureKind, Memory, PatchId, Reply, Trigger, Usage, Version,
};
use crate::reviewer::{Call, Launcher};
use crate::store::{Running, Ticket};

/// A reviewer that finds even this too long has failed.
const SMALLEST_SHARD: usize = 1_000;

/// What a run did, as opposed to what it learned.
#[derive(Debug, Default)]
pub struct Tally {
    /// By source.
    pub usage: BTreeMap<String, (Usage, Duration)>,
    pub read_now: HashSet<PatchId>,
    /// For each candidate that is over the limit, the sizes of its unread files.
    pub excess: BTreeMap<usize, Vec<(usize, u64)>>,
}

pub struct Run<'a> {
    pub workspace: &'a Workspace,
    pub candidates: &'a [Candidate],
    pub scenes: &'a [Scene<'a>],
    pub panel: &'a Panel,
    pub rules: &'a Rules<'a>,
    pub memory: Memory,
    pub attempt: Attempt,
    pub tally: Tally,
}

/// How a run goes about asking.
pub struct Asking<'a> {
    pub launcher: &'a Launcher,
    pub slots: usize,
    /// Its entry among the running reviews, less the patches.
    pub entry: Running,
    /// Whether to use the work of reviews that are in flight.
    pub may_join: bool,
    pub progress: &'a mut dyn Progress,
}

enum Message {
    Started(usize),
    Ended(Box<(Question, Call, Duration)>),
}

impl<'a> Run<'a> {
    pub fn planner(&self, index: usize) -> Planner<'_> {
        let Self { panel, rules, memory, attempt, .. } = self;
        Planner { index, scene: &self.scenes[index], panel, rules, memory, attempt }
    }

    pub fn recall(&mut self) {
        let is_unread = |readings: &[crate::model::Reading]| {
            self.panel
                .members()
                .any(|reader| !readings.iter().any(|reading| reading.reader == reader.id))
        };
        if self.panel.members().next().is_some() {
            self.memory = self.workspace.cache.recall(self.candidates, is_unread);
        }
    }

    /// The questions to ask now, marked as being asked. There are none if anything is over the limit.
    pub fn next_questions(&mut self) -> Vec<Question> {
        let mut all = Vec::new();
        for index in 0..self.scenes.len() {
            match self.planner(index).plan() {
                Plan::Ask(questions) => {
                    questions.iter().for_each(|question| self.mark(question, true));
                    all.extend(questions);
                }
                Plan::TooLarge(sizes) => drop(self.tally.excess.insert(index, sizes)),
            }
        }
        if self.tally.excess.keys().any(|&index| self.candidates[index].gates) {
            all.drain(..).for_each(|question| self.mark(&question, false));
        }
        all
    }

    fn mark(&mut self, question: &Question, asking: bool) {
        for part in &question.parts {
            let patch = self.scenes[question.scene].patch(part.file).id;
            self.attempt.count(self.panel.readers[question.reader].id, patch, asking);
        }
    }

    pub fn ask(&mut self, mut asking: Asking) {
        let first = self.next_questions();
        if first.is_empty() {
            return;
        }
        self.attempt.asking.clear();
        let (_ticket, mut joined) = self.register(&first, &mut asking);
        let patience =
            self.panel.members().map(|reader| reader.channel.timeout).max().unwrap_or_default();
        let give_up_joining = Instant::now() + 2 * patience;

        let (sender, messages) = mpsc::channel();
        let (mut queue, mut in_flight, mut must_plan) = (VecDeque::new(), 0, true);
        std::thread::scope(|scope| {
            loop {
                if std::mem::take(&mut must_plan) {
                    self.enqueue(&mut queue, asking.progress);
                }
                while in_flight < asking.slots.max(1) {
                    let Some(question) = queue.pop_front() else { break };
                    let reader = &self.panel.readers[question.reader];
                    let text = prompt(&question, &self.scenes[question.scene], self.panel, reader);
                    let (sender, launcher) = (sender.clone(), asking.launcher);
                    in_flight += 1;
                    scope.spawn(move || {
                        let (began, index) = (Instant::now(), question.reader);
                        let on_start = || drop(sender.send(Message::Started(index)));
                        let call = launcher.ask(&reader.channel, &text, &on_start);
                        drop(sender.send(Message::Ended(Box::new((
                            question,
                            call,
                            began.elapsed(),
                        )))));
                    });
                }
                if in_flight == 0 && joined.is_empty() {
                    break;
                }
                match messages.recv_timeout(Duration::from_millis(if joined.is_empty() {
                    200
                } else {
                    10
                })) {
                    Ok(Message::Started(reader)) => {
                        asking
                            .progress
                            .on(Event::Started { source: &self.panel.readers[reader].source });
                    }
                    Ok(Message::Ended(ended)) => {
                        in_flight -= 1;
                        let failed = self.end(*ended, &mut queue, asking.progress);
                        must_plan = failed || (in_flight == 0 && queue.is_empty());
                    }
                    Err(_) => asking.progress.on(Event::Tick),
                }
                let state_dir = self.workspace.repo.state_dir();
                let is_over = |other: &mut Running| {
                    !other.is_live(&state_dir) || Instant::now() > give_up_joining
                };
                for other in joined.extract_if(.., is_over).collect::<Vec<_>>() {
                    self.mark_elsewhere(&other, false);
                    self.recall();
                    must_plan = true;
                }
            }
        });
        asking.progress.on(Event::Finished);
    }

    /// Announces this run, ends the background reviews that it outdates, and finds those to wait for.
    fn register(
        &mut self,
        questions: &[Question],
        asking: &mut Asking,
    ) -> (Option<Ticket>, Vec<Running>) {
        let versions = |question: &Question| -> Vec<Version> {
            question
                .parts
                .iter()
                .map(|part| self.scenes[question.scene].version(part.file))
                .collect()
        };
        let wanted: BTreeSet<_> = questions.iter().flat_map(versions).collect();
        asking.entry.patches = wanted.iter().cloned().collect();
        // Where nothing can be written, the review goes on alone.
        let Ok((ticket, mut earlier)) = asking.entry.register(&self.workspace.repo.state_dir())
        else {
            return (None, Vec::new());
        };
        let current: HashSet<_> =
            self.candidates.iter().flat_map(Candidate::patches).map(|patch| patch.id).collect();
        earlier.retain(|other| {
            let is_outdated = [other.trigger, asking.entry.trigger] == [Trigger::Background; 2]
                && other.branch == asking.entry.branch
                && other.patches.iter().any(|version| !current.contains(&version.patch));
            if is_outdated {
                crate::unix::process::terminate(other.pid);
            }
            asking.may_join
                && !is_outdated
                && other.patches.iter().any(|version| wanted.contains(version))
        });
        for other in &earlier {
            asking.progress.on(Event::Joining { job_id: &other.job_id });
            self.mark_elsewhere(other, true);
        }
        if asking.may_join {
            // A review may have finished between the first plan and now.
            self.recall();
        }
        (Some(ticket), earlier)
    }

    fn mark_elsewhere(&mut self, other: &Running, asking: bool) {
        for (reader, version) in
            self.panel.readers.iter().flat_map(|r| other.patches.iter().map(move |v| (r, v)))
        {
            self.attempt.count(reader.id, version.patch, asking);
        }
    }

    fn enqueue(&mut self, queue: &mut VecDeque<Question>, progress: &mut dyn Progress) {
        let mut questions: Vec<_> =
            self.next_questions().into_iter().map(|question| (0, question)).collect();
        let mut calls = BTreeMap::<usize, usize>::new();
        for (turn, question) in &mut questions {
            let count = calls.entry(question.reader).or_default();
            (*turn, *count) = (*count, *count + 1);
        }
        if !questions.is_empty() {
            let files = questions.iter().flat_map(|(_, q)| {
                q.parts.iter().map(|part| self.scenes[q.scene].patch(part.file).path())
            });
            let calls = calls
                .into_iter()
                .map(|(reader, count)| (self.panel.readers[reader].source.as_str(), count));
            progress.on(Event::Queued {
                calls: calls.collect(),
                files: files.collect::<HashSet<_>>().len(),
            });
        }
        // Readers take turns, so that none waits behind all of another's shards.
        questions.sort_by_key(|(turn, _)| *turn);
        queue.extend(questions.into_iter().map(|(_, question)| question));
    }

    /// Returns whether the call failed.
    fn end(
        &mut self,
        ended: (Question, Call, Duration),
        queue: &mut VecDeque<Question>,
        progress: &mut dyn Progress,
    ) -> bool {
        let (question, call, took) = ended;
        let reader = &self.panel.readers[question.reader];
        let source = reader.source.as_str();
        self.mark(&question, false);
        let (usage, longest) = self.tally.usage.entry(source.to_owned()).or_default();
        *usage += call.usage;
        *longest = took.max(*longest);
        self.workspace.cache.spend(&call.usage);
        let failure = match call.result {
            Ok(reply) => {
                progress.on(Event::Answered { source, findings: reply.findings.len() });
                self.keep(&question, reply);
                return false;
            }
            Err(failure) => failure,
        };

        match self.shrink(&question, failure) {
            Ok(()) => progress.on(Event::Withdrawn { source }),
            Err(failure) => {
                progress.on(Event::Failed { source, failure: &failure });
                self.attempt.failures.entry(reader.id).or_insert(failure);
            }
        }
        // Its calls that have not begun would fail in the same way.
        let (dropped, kept): (VecDeque<_>, _) =
            queue.drain(..).partition(|other| other.reader == question.reader);
        *queue = kept;
        for other in &dropped {
            self.mark(other, false);
            progress.on(Event::Withdrawn { source });
        }
        true
    }

    /// Halves the reader's shards after a prompt that was too long, while that can help.
    fn shrink(&mut self, question: &Question, failure: Failure) -> Result<(), Failure> {
        if failure.kind != FailureKind::TooLong {
            return Err(failure);
        }
        let reader = self.panel.readers[question.reader].id;
        let size: usize =
            question.parts.iter().map(|part| part.bytes(&self.scenes[question.scene])).sum();
        let is_one_line = matches!(&question.parts[..], [part] if part.span.len() <= 1);
        if question.limit <= SMALLEST_SHARD || (is_one_line && question.context.is_empty()) {
            return Err(Failure { kind: FailureKind::Failed, ..failure });
        }
        let limit =
            (size.min(question.limit) / 2).max(SMALLEST_SHARD).min(self.attempt.limit(reader));
        self.attempt.limits.insert(reader, limit);
        Ok(())
    }

    fn keep(&mut self, question: &Question, reply: Reply) {
        let (scene, reader) = (&self.scenes[question.scene], &self.panel.readers[question.reader]);
        let (source, model, can_be_checked) =
            (&reader.source, reader.model(), reader.channel.is_model());
        let hearing =
            Hearing { scene, memory: &self.memory, question, source, model, can_be_checked };
        let (readings, opinions) =
            (absorb::readings(question, scene, reader), hearing.opinions(reply));
        let patches: Vec<_> = question.parts.iter().map(|part| &**scene.patch(part.file)).collect();
        self.workspace.cache.keep_reply(&patches, &readings, &opinions);
        self.tally.read_now.extend(patches.iter().map(|patch| patch.id));
        self.memory.learn(readings, opinions);
        for ask in question.asks() {
            self.attempt.objections.remove(&ask.thread.key());
        }
    }
}
