//! A host's hook event: which of the gate's steps it calls for, and in which projects.

mod around;
mod event;
mod reply;
mod subject;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::base::{Code, Control, Error, IoContext, OrLog, Result};
use crate::commands::promote::autocommit;
use crate::commands::read::note_hosts_read;
use crate::commands::setup::hosts::configured_timeout;
use crate::front::render::{Frontend, Render, Way};
use crate::gate::{Caller, Gate};
use crate::record::hooks::announced::{Announced, Call};
use crate::record::hooks::host::{Host, Scope};
use crate::record::{hooks, turn};
use crate::repo::history::Record;
use crate::repo::project::{Config, Project};
use crate::verify::stage;
use event::{Event, Moment};
use reply::News;
use subject::Subject;

pub(crate) use reply::Reply;

/// What is kept of the host's timeout, at most, for ending a verifier and answering.
const MARGIN: Duration = Duration::from_secs(10);

struct Handler<'a> {
    event: &'a Event,
    /// The host whose settings hold the hook, and which of them.
    through: (Host, Scope),
    caller: Caller,
    began: Instant,
    directory: PathBuf,
    projects: Vec<Project>,
    news: News,
}

/// The caller's directory and session stand in for what the event leaves out.
pub(crate) fn answer(caller: &Caller, through: (Host, Scope), event: &[u8]) -> Reply {
    let began = Instant::now();
    let event = match Event::parse(through.0, event) {
        Ok(event) => event,
        Err(error) => return Reply::complain(through.0, &error.into()),
    };
    let Some(step) = event.step() else { return Reply::default() };
    let caller = Caller { session: event.session.clone().unwrap_or_else(|| caller.session.clone()), ..caller.clone() };
    let (directory, projects, news) = Default::default();
    let mut handler = Handler { event: &event, through, caller, began, directory, projects, news };
    let result = catch_unwind(AssertUnwindSafe(|| handler.handle(step)))
        .unwrap_or_else(|_| Err(Error::io("answer the hook", std::io::Error::other("editgate has a bug"))));
    handler.reply(step, result)
}

impl Handler<'_> {
    fn handle(&mut self, step: Moment) -> Result<()> {
        let directory = self.caller.directory.join(self.event.directory.as_deref().unwrap_or(Path::new(".")));
        self.directory = std::path::absolute(directory).cannot("find the current directory")?;
        self.projects = projects_around(self.event.host, &self.directory)?;
        if self.projects.is_empty() || !self.announce(step) {
            return Ok(());
        }
        if self.event.host == Host::Codex {
            self.record_unreported_edits(matches!(step, Moment::Prompt | Moment::Stop));
        }
        if matches!(step, Moment::BeforeEdit | Moment::AfterEdit | Moment::FailedEdit | Moment::AfterRead) {
            self.add_worktrees(Subject::of(self.event, step, &self.directory).0);
        }
        if matches!(step, Moment::BeforeEdit | Moment::BeforeCommand | Moment::BeforeOwnTool) {
            self.carry_turn().or_log("carry the turn into another work tree");
        }
        match step {
            Moment::BeforeOwnTool => {}
            Moment::BeforeCommand | Moment::AfterCommand | Moment::Prompt => self.around(step),
            Moment::Stop => self.in_each_project(step, Subject::default(), true)?,
            _ => match (Subject::of(self.event, step, &self.directory), step) {
                ((_, true), Moment::FailedEdit) | ((_, false), Moment::AfterRead) => {}
                ((subject, true), _) => self.in_each_project(step, subject, true)?,
                // What cannot be made out passes, and is recorded as a command is.
                ((named, false), Moment::BeforeEdit) => {
                    self.in_each_project(step, named, false)?;
                    self.around(Moment::BeforeCommand);
                }
                ((_, false), _) => self.around(Moment::AfterCommand),
            },
        }
        Ok(())
    }

    /// Says whether the event is still to be handled: a host sends it to each hook that it has been given.
    fn announce(&self, step: Moment) -> bool {
        let (event, session, project) = (self.event, &self.caller.session, &self.projects[0]);
        let call = || Call::new(event.host, session, &project.root, event.call_id.as_deref(), event.what());
        let note = |announced: &mut Announced| {
            let may_recur = matches!(step, Moment::Prompt | Moment::Stop);
            let is_new = announced.note_event((event.host, session), event.digest(), self.through, may_recur);
            match step {
                _ if !is_new => {}
                Moment::BeforeCommand | Moment::BeforeOwnTool => announced.begin(call()),
                Moment::AfterCommand => announced.end(&call()),
                Moment::Prompt | Moment::Stop => announced.end_all(session),
                _ => {}
            }
            is_new
        };
        let mut places = self.projects.iter().filter(|project| !stage::is_inside(project)).collect::<Vec<_>>();
        places.dedup_by_key(|project| Announced::path(project));
        let verdicts = places.into_iter().map(|project| Announced::update(project, note).or_log("announce the call"));
        verdicts.collect::<Vec<_>>().first().is_none_or(|is_new| *is_new != Some(false))
    }

    /// A file in another work tree of the repository is that one's, even if it lies inside this one.
    fn add_worktrees(&mut self, mut subject: Subject) {
        let common = |project: &Project| project.git.as_ref().map(|git| git.common.clone());
        for path in subject.paths_mut() {
            let root = Path::new(path).ancestors().find(|above| above.join(".git").exists());
            let other = root.filter(|root| self.projects.iter().all(|project| project.root != *root));
            if let Some(Ok(other)) = other.map(|root| Project::discover_with(root, |_| Ok(Config::default())))
                && self.projects.iter().all(|project| project.root != other.root)
                && self.projects.iter().any(|project| common(project) == common(&other))
            {
                self.projects.insert(0, other);
            }
        }
    }

    /// The prompt came where the host was started.
    fn carry_turn(&self) -> Result<()> {
        let [others @ .., first] = &self.projects[..] else { return Ok(()) };
        others.iter().try_for_each(|other| {
            let current = self.caller.ask_in(hooks::project_at(&first.cwd, false), turn::current).result?;
            let join = |turn| self.caller.ask_in(hooks::project_at(&other.cwd, false), |gate| turn::join(gate, turn));
            current.map_or(Ok(()), |turn| join(turn).result)
        })
    }

    fn record_unreported_edits(&mut self, is_last: bool) {
        for project in &self.projects {
            let answer = self.caller.ask_in(hooks::project_at(&project.cwd, false), |gate| {
                hooks::record_unreported(gate, is_last, commit_edit)
            });
            self.news.for_user.extend(answer.warnings);
            answer.result.or_log("record an edit that the host has not reported");
        }
    }

    fn in_each_project(&mut self, step: Moment, mut rest: Subject, is_understood: bool) -> Result<()> {
        let event = self.event;
        for project in &self.projects {
            let mut subject = rest.take_within(project);
            let paths: Vec<_> = subject.paths_mut().map(|path| path.clone()).collect();
            if step != Moment::Stop && paths.is_empty() {
                continue;
            }
            if step == Moment::BeforeEdit && event.host == Host::Claude {
                subject.edit_as_claude_does(project);
            }
            let tool = Some(event.tool.as_str()).filter(|tool| !tool.is_empty());
            let timeout = configured_timeout(&project.root, self.through, &event.name, tool)
                .unwrap_or(event.host.conventions().default_timeout);
            let deadline = self.began.checked_add(timeout - MARGIN.min(timeout / 3));
            let caller = Caller { control: Control { deadline, ..self.caller.control.clone() }, ..self.caller.clone() };
            let (call_id, is_reported) = (event.call_id.as_deref(), event.patch_in_command().is_none());
            let answer = caller.ask_in(hooks::project_at(&project.cwd, step == Moment::BeforeEdit), |gate| {
                match (step, &subject.read) {
                    (Moment::Stop, _) => hooks::verify_edits(gate),
                    (_, Some(read)) => note_hosts_read(gate, read),
                    _ if !is_understood => hooks::judge_paths(gate, &paths),
                    (Moment::BeforeEdit, _) => {
                        hooks::judge_edit(gate, &subject.operations, &subject.opaque, call_id, is_reported)
                    }
                    _ => hooks::record_edit(gate, &paths, call_id, commit_edit)
                        .map(|warnings| self.news.for_agent.extend(warnings)),
                }
            });
            self.news.for_user.extend(answer.warnings);
            answer.result?;
        }
        Ok(())
    }

    fn reply(mut self, step: Moment, result: Result<()>) -> Reply {
        let (Err(error), host) = (result, self.event.host) else { return Reply::pass(self.event, &self.news) };
        // Codex's sandbox keeps `editgate` in the shell from writing.
        let (way, to) = match host {
            Host::Codex => (Way::Tools, Frontend::Json),
            _ => (Way::Shell(&self.caller.session), Frontend::Shell),
        };
        let reason = match (step, error.code()) {
            (Moment::BeforeEdit, _) => error.render(Frontend::Hook(way)),
            (Moment::Stop, code @ (Code::VerifyFailed | Code::VerifyTimeout | Code::VerifyUnavailable)) => {
                let outcome = error.render(to).text("This session's edits are on disk.");
                if code == Code::VerifyFailed {
                    outcome.next("Mend what the output reports before you finish.")
                } else {
                    outcome
                }
            }
            (Moment::Stop, Code::TxOpen) => error.render(to),
            (Moment::BeforeCommand | Moment::AfterCommand | Moment::BeforeOwnTool | Moment::Prompt, _) => {
                self.news.for_user.extend(around::failure(&self.caller, &self.directory, &error));
                return Reply::pass(self.event, &self.news);
            }
            // The gate need not be able to read all that the host can.
            (Moment::AfterRead, code) if !code.is_failure() => return Reply::pass(self.event, &self.news),
            _ => return Reply::complain(host, &error.render(Frontend::Shell).with_reports(&[], &self.news.for_user)),
        };
        Reply::block(host, step, &reason.with_reports(&[], &self.news.for_user))
    }
}

/// The project that the agent is in now, and the one that its host was started in, since a shell's `cd` lasts.
/// They only tell which files are whose, so a config that does not parse stops no edit elsewhere.
fn projects_around(host: Host, cwd: &Path) -> Result<Vec<Project>> {
    let started_in = host.conventions().project_variable.and_then(std::env::var_os).map(PathBuf::from);
    let mut projects: Vec<Project> = Vec::new();
    for dir in [cwd.to_owned()].into_iter().chain(started_in).filter(|dir| dir.is_dir()) {
        match Project::discover_with(&dir, |_| Ok(Config::default())) {
            Err(error) if error.code() == Code::NoProject => {}
            found => projects.push(found?),
        }
    }
    projects.dedup_by(|left, right| left.root == right.root);
    Ok(projects)
}

fn commit_edit(gate: &Gate, record: &Record) {
    autocommit(gate, record).transpose().or_log("commit the host's edit");
}
