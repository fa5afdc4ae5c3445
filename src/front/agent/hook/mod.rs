//! A host's hook event: which of the gate's steps it calls for, and in which work trees.

mod around;
mod event;
mod places;
mod reply;
mod subject;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::base::{Code, Control, Error, Note, Notice, OrLog, Result, TO_MEND};
use crate::commands::change;
use crate::commands::promote::autocommit;
use crate::commands::read::note_hosts_read;
use crate::commands::setup::hosts::configured_timeout;
use crate::content::command::{How, Paths};
use crate::front::agent::once;
use crate::front::render::{Frontend, Render, Way};
use crate::gate::{Caller, Gate};
use crate::record::calls::{Call, Calls, Command};
use crate::record::host::{Host, Scope};
use crate::record::{hooks, irreversible, shell};
use crate::repo::history::Record;
use crate::repo::history::SessionNames;
use crate::repo::project::Project;
use crate::repo::project::config::OnFail;
use crate::repo::project::trust::Obeys;
use crate::verify::stage;
use event::{Event, Moment};
use places::Places;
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
    /// The one that the event is about, as if it began now.
    call: Call,
    command: Command,
    /// Some work tree has known the command that has ended.
    has_found_call: bool,
    /// None has.
    is_unannounced: bool,
    /// The event has not come through another hook before.
    is_news: bool,
    /// What the command names could not be saved.
    denial: Option<Error>,
    news: News,
}

/// The caller's directory and session stand in for what the event leaves out.
pub(crate) fn answer(caller: &Caller, through: (Host, Scope), event: &[u8]) -> Reply {
    let began = Instant::now();
    let event = match Event::parse(through.0, event) {
        Ok(event) => event,
        Err(error) => return Reply::complain(through.0, &error.into()),
    };
    let Some(moment) = event.moment() else { return Reply::default() };
    let caller = Caller { session: event.session.clone().unwrap_or_else(|| caller.session.clone()), ..caller.clone() };
    let directory = caller.directory.join(event.directory.as_deref().unwrap_or(Path::new(".")));
    let directory = std::path::absolute(&directory).unwrap_or(directory);
    let call = Call::new(&caller.session, event.call_id.as_deref(), event.what(), Some(event.host), &directory);
    let mut handler = Handler {
        event: &event,
        through,
        caller,
        began,
        directory,
        call,
        command: Command::default(),
        has_found_call: false,
        is_unannounced: false,
        is_news: false,
        denial: None,
        news: News::default(),
    };
    let result = catch_unwind(AssertUnwindSafe(|| handler.handle(moment)))
        .unwrap_or_else(|_| Err(Error::io("answer the hook", std::io::Error::other("editgate has a bug"))));
    handler.reply(moment, result)
}

impl Handler<'_> {
    fn handle(&mut self, moment: Moment) -> Result<()> {
        let is_command = matches!(moment, Moment::BeforeCommand | Moment::AfterCommand);
        let is_about_files =
            matches!(moment, Moment::BeforeEdit | Moment::AfterEdit | Moment::FailedEdit | Moment::AfterRead);
        let (mut subject, is_understood) =
            if is_about_files { Subject::of(self.event, moment, &self.directory) } else { (Subject::default(), true) };
        if is_command || !is_understood {
            self.command = self.event.command(&self.directory);
        }
        let only_reads = moment == Moment::BeforeRead || is_command && !self.command.reading.may_write;
        let shown = match moment {
            Moment::BeforeRead => self.event.files_to_read(&self.directory),
            Moment::BeforeCommand => Vec::from_iter(self.command.reading.prints.iter().cloned()),
            _ => Vec::new(),
        };
        if only_reads && shown.is_empty() {
            return Ok(());
        }
        let mut places = Places::around(self.event.host, &self.directory, &self.caller.directory)?;
        self.caller.obeys = Obeys::Trusted(places.started_in.clone().filter(|_| self.through.1 == Scope::Project));
        if let Some(home) = places.drop_untrusted_home(&self.caller.obeys) {
            let is_news = !only_reads && once::is_news(&self.caller.session, &home, "home");
            self.news.for_user.extend(is_news.then_some(Notice::UntrustedHome(home)));
        }
        places.add_work_trees(shown.iter().map(|paths| paths.base.clone()));
        places
            .each()
            .take_while(|_| !shown.is_empty())
            .try_for_each(|(project, _)| self.show(project, &shown, moment))?;
        if only_reads {
            return Ok(());
        }
        let reading = &self.command.reading;
        places.add_work_trees(subject.paths_mut().map(|path| PathBuf::from(&*path)));
        places
            .add_work_trees(reading.directories.iter().chain(reading.targets.iter().map(|it| &it.paths.base)).cloned());
        self.call.root = places.agents_root().unwrap_or(&self.directory).into();
        if matches!(moment, Moment::BeforeEdit | Moment::BeforeCommand | Moment::BeforeOwnTool) {
            places.carry_turn(&self.caller).or_log("carry the turn into another work tree");
        } else if !is_about_files {
            places.add_visited(&self.caller);
        }
        // What cannot be made out passes, and is recorded as a command is.
        let as_command = match moment {
            Moment::BeforeEdit if !is_understood => Some(Moment::BeforeCommand),
            Moment::AfterEdit | Moment::FailedEdit if !is_understood => Some(Moment::AfterCommand),
            Moment::AfterRead if !is_understood => return Ok(()),
            _ => None,
        };
        let mut outcome = if moment == Moment::BeforeCommand { self.guard(&places) } else { Ok(()) };
        for (project, is_visited) in places.each() {
            let own = subject.take_within(project);
            outcome = match outcome {
                Ok(()) => self.in_project(project, (moment, as_command), own, is_visited),
                Err(first) if moment == Moment::Stop => match self.in_project(project, (moment, None), own, is_visited)
                {
                    Ok(()) => Err(first),
                    Err(next) => Err(first.noting(Note::AlsoFailed(next))),
                },
                denied => denied,
            };
        }
        if moment == Moment::BeforeCommand && outcome.is_err() {
            places.each().for_each(|(project, _)| self.withdraw(project));
        } else if moment == Moment::BeforeCommand && !self.command.reading.allowed.is_empty() && self.is_news {
            let codes = Vec::from_iter(self.command.reading.allowed.iter().cloned());
            self.news.for_user.push(Notice::Overridden { codes, command: self.event.text() });
        }
        if as_command.unwrap_or(moment) == Moment::AfterCommand && !self.has_found_call {
            self.is_unannounced = true;
            for (project, _) in places.each().filter(|(_, is_visited)| !is_visited) {
                self.record(project, Moment::AfterCommand, false, false);
            }
        }
        if matches!(moment, Moment::AfterEdit | Moment::AfterCommand) {
            places.each().for_each(|(project, _)| self.land_held(project));
        }
        outcome
    }

    fn in_project(
        &mut self,
        project: &Project,
        (moment, as_command): (Moment, Option<Moment>),
        mut subject: Subject,
        is_visited: bool,
    ) -> Result<()> {
        let (event, paths) = (self.event, Vec::from_iter(subject.paths_mut().map(|path| path.clone())));
        if as_command == Some(Moment::BeforeCommand) {
            let answer = self
                .caller
                .ask_in(hooks::project_at(&self.caller, &project.cwd, true), |gate| hooks::judge_paths(gate, &paths));
            answer.result?;
        }
        let is_new = self.record(project, as_command.unwrap_or(moment), is_visited, true);
        self.is_news |= is_new;
        self.denial.take().map_or(Ok(()), Err)?;
        let has_files = !paths.is_empty() && as_command.is_none() && moment != Moment::FailedEdit;
        let is_committing = moment == Moment::BeforeCommand && !self.command.reading.git.is_empty();
        if !is_new || moment != Moment::Stop && !has_files && !is_committing {
            return Ok(());
        }
        if moment == Moment::BeforeEdit && event.host == Host::Claude {
            subject.edit_as_claude_does(project);
        }
        let caller = self.in_time(project);
        let answer =
            caller.ask_in(hooks::project_at(&self.caller, &project.cwd, moment == Moment::BeforeEdit), |gate| {
                let result = match (moment, &subject.read) {
                    (Moment::Stop, _) => hooks::verify_work(gate),
                    (Moment::BeforeCommand, _) => hooks::judge_commits(gate, &self.command.reading),
                    (_, Some(read)) => note_hosts_read(gate, read),
                    (Moment::BeforeEdit, _) => {
                        hooks::judge_edit(gate, &subject.operations, &subject.opaque, &self.call)
                    }
                    _ => hooks::record_edit(gate, &self.call, &paths, commit_edit)
                        .map(|warnings| self.news.for_agent.extend(warnings)),
                };
                let is_failing = result.as_ref().is_err_and(|error| error.code() == Code::VerifyFailed)
                    || self.news.for_agent.iter().any(|it| it.code() == TO_MEND);
                if is_failing && moment != Moment::Stop {
                    gate.history()
                        .and_then(|history| hooks::Told::note_failure(gate, &history))
                        .or_log("note that a failure was reported");
                }
                result
            });
        self.news.for_user.extend(answer.warnings);
        // A commit is never denied because the settings cannot be read.
        if is_committing {
            answer.result.or_else(|error| if error.code() == Code::VerifyFailed { Err(error) } else { Ok(()) })
        } else {
            answer.result
        }
    }

    /// The other half of a change that is held may just have been made.
    fn land_held(&mut self, project: &Project) {
        let holds = |it: &Project| it.config.verify.iter().any(|verifier| verifier.on_fail == OnFail::Hold);
        if let Some(found) = self.caller.project(&project.cwd).ok().filter(holds) {
            let answer = self.in_time(project).ask_in(Ok(found), |gate| Ok(change::land_held(gate)));
            if let Ok(Some(paths)) = answer.result {
                self.news.for_agent.retain(|notice| notice.code() != TO_MEND);
                self.news.for_agent.push(Notice::HeldLanded(paths));
            }
        }
    }

    /// Refuses a command that would destroy what nothing can save.
    fn guard(&self, places: &Places) -> Result<()> {
        let (reading, home) = (&self.command.reading, places.each().filter(|(_, is_visited)| !is_visited).last());
        for (project, _) in places.each().filter(|_| reading.targets.iter().any(|target| target.how == How::Removed)) {
            let judge =
                |gate: &Gate| irreversible::judge(gate, reading, home.is_some_and(|(it, _)| it.root == project.root));
            let found =
                Project::discover_with(&project.cwd, |root| Ok(self.caller.obeys.load(root).unwrap_or_default()));
            self.caller.ask_in(found, judge).result?;
        }
        Ok(())
    }

    /// A caller whose verifiers end before the host gives up on the hook.
    fn in_time(&self, project: &Project) -> Caller {
        let (event, tool) = (self.event, Some(self.event.tool.as_str()).filter(|tool| !tool.is_empty()));
        let timeout = configured_timeout(&project.root, self.through, &event.name, tool)
            .unwrap_or(event.host.conventions().default_timeout);
        let deadline = self.began.checked_add(timeout - MARGIN.min(timeout / 3));
        Caller { control: Control { deadline, ..self.caller.control.clone() }, ..self.caller.clone() }
    }

    /// A command that has been denied counts again only if its end is reported all the same.
    fn withdraw(&self, project: &Project) {
        let finish =
            |calls: &mut Calls| calls.commands_of(|call| call.is(&self.call)).for_each(|it| it.is_dormant = true);
        let withdraw = |gate: &Gate| Calls::update(&gate.history()?, finish);
        self.caller.ask_in(self.caller.project(&project.cwd), withdraw).result.or_log("note a command as denied");
    }

    /// Brings the table of calls and the timeline up to date, which never keeps the agent from going on. Says whether the
    /// event is still to be handled: a host sends it to each hook that it has been given.
    fn record(&mut self, project: &Project, moment: Moment, is_visited: bool, may_be_repeated: bool) -> bool {
        let is_in_timeline = matches!(
            moment,
            Moment::BeforeCommand | Moment::AfterCommand | Moment::TaskEnded | Moment::Prompt | Moment::Stop
        );
        if stage::is_inside(project) {
            return true;
        }

        let (caller, mut is_new) = (self.caller.clone(), true);
        // A command is recorded by the settings that it began with.
        let found =
            if moment == Moment::AfterCommand { caller.project(&project.cwd) } else { caller.settled(&project.cwd) };
        let answer = caller.ask_in(found, |gate| {
            once::untrusted(&gate.project, &gate.session).into_iter().for_each(|notice| gate.warn(notice));
            let history = gate.history()?;
            let is_unheeded = gate.project.is_unheeded();
            let calls = Calls::update(&history, |calls| {
                is_new = !may_be_repeated || self.announce(calls, moment, is_unheeded);
                calls.clone()
            })?;
            if !is_new {
                self.has_found_call = true;
                return Ok(Vec::new());
            }
            if SessionNames::lacks(&gate.project, gate.session.as_str()) {
                let host = self.event.host.conventions().name;
                SessionNames::give(&gate.project, &gate.lock(&history)?, host, gate.session.as_str())?;
            }
            let is_other_own =
                |call: &Call| call.session == gate.session && !(moment == Moment::AfterEdit && call.id == self.call.id);
            let mut warnings = hooks::record_written(gate, &history, &calls, is_other_own, commit_edit)?;
            if is_in_timeline {
                warnings.extend(self.around(gate, &history, moment, is_visited)?);
            }
            Ok(warnings)
        });
        self.news.for_user.extend(answer.warnings);
        // A disk that fills up again is news again.
        if moment == Moment::Stop && answer.result.is_ok() {
            once::forget(&caller.session, &project.root, Code::Io.name());
        }
        match answer.result {
            // Most hosts take nothing for the agent at a stop.
            Ok(warnings) if moment == Moment::Stop => self.news.for_user.extend(warnings),
            Ok(warnings) => self.news.for_agent.extend(warnings),
            Err(error) if error.code() == Code::Irreversible => self.denial = Some(error),
            Err(error) if is_in_timeline => {
                self.has_found_call = true;
                self.news.for_user.extend(around::failure(&caller, &project.root, &error))
            }
            Err(_) => {}
        }
        is_new
    }

    /// Says whether the event is new. It still is for a hook that obeys the settings, if one that does not has had it.
    fn announce(&self, calls: &mut Calls, moment: Moment, is_untrusted: bool) -> bool {
        let (event, call) = (self.event, &self.call);
        let may_recur = matches!(moment, Moment::Prompt | Moment::Stop);
        let digest = event.digest() + if is_untrusted { " untrusted" } else { "" };
        let is_new = calls.note_event((event.host, &call.session), digest, self.through, may_recur);
        calls.commands_of(|other| other.session == call.session).for_each(Command::hear);
        match moment {
            _ if !is_new => {}
            Moment::BeforeOwnTool => drop(calls.begin(call.clone())),
            Moment::FailedEdit => calls.find(call).into_iter().for_each(Call::finish),
            // The event has no id, and Gemini CLI's names no tool.
            Moment::Asking => {
                let is_it =
                    |other: &Call| other.session == call.session && (event.tool.is_empty() || other.what == call.what);
                calls
                    .commands_of(is_it)
                    .filter(|command| command.is_awaited())
                    .last()
                    .into_iter()
                    .for_each(|it| it.is_asked = true);
            }
            _ => {}
        }
        is_new
    }

    /// Denies the call if it would show a hidden file. Otherwise the session will know what a command prints.
    fn show(&self, project: &Project, shown: &[Paths], moment: Moment) -> Result<()> {
        let Ok(project) = self.caller.settled(&project.cwd) else { return Ok(()) };
        hooks::refuse_hidden(&project, shown)?;
        if moment == Moment::BeforeCommand {
            let note = |gate: &Gate| {
                gate.refuse_inside_the_stage().and_then(|()| shell::note_prints(gate, &self.command.reading))
            };
            self.caller.ask_in(Ok(project), note).result.or_log("note the files that a command prints");
        }
        Ok(())
    }

    fn reply(mut self, moment: Moment, result: Result<()>) -> Reply {
        let (Err(error), host) = (result, self.event.host) else { return Reply::pass(self.event, &self.news) };
        // Codex's sandbox keeps `editgate` in the shell from writing.
        let (way, to) = match host {
            Host::Codex => (Way::Tools, Frontend::Json),
            _ => (Way::Shell(&self.caller.session), Frontend::Shell),
        };
        let reason = match (moment, error.code()) {
            (Moment::BeforeEdit, _)
            | (Moment::BeforeCommand | Moment::BeforeRead, Code::VerifyFailed | Code::Irreversible | Code::Protected) => {
                error.render(Frontend::Hook(way))
            }
            (Moment::Stop, code @ (Code::VerifyFailed | Code::VerifyTimeout | Code::VerifyUnavailable)) => {
                let outcome = error.render(to);
                if code == Code::VerifyFailed {
                    outcome.next("Your changes are on disk. Fix these errors before you finish.")
                } else {
                    outcome
                }
            }
            (Moment::Stop, Code::TxOpen) => error.render(to),
            (
                Moment::BeforeCommand
                | Moment::AfterCommand
                | Moment::BeforeOwnTool
                | Moment::Asking
                | Moment::TaskEnded
                | Moment::Prompt,
                _,
            ) => {
                self.news.for_user.extend(around::failure(&self.caller, &self.directory, &error));
                return Reply::pass(self.event, &self.news);
            }
            // The gate need not be able to read all that the host can.
            (Moment::BeforeRead, _) => return Reply::default(),
            (Moment::AfterRead, code) if !code.is_failure() => return Reply::pass(self.event, &self.news),
            _ => return Reply::complain(host, &error.render(Frontend::Shell).with_reports(&[], &self.news.for_user)),
        };
        Reply::block(host, moment, &reason.with_reports(&[], &self.news.for_user))
    }
}

fn commit_edit(gate: &Gate, record: &Record) {
    autocommit(gate, record).transpose().or_log("commit the host's edit");
}
