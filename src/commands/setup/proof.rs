//! Proves that a verifier sees the stage, by running it on files that it must reject.

use std::time::Duration;

use super::bait::Bait;
use super::propose::{is_sample, manifests};
use crate::base::{ProjectPath, Result, VerifierReport, VerifierStatus};
use crate::gate::Gate;
use crate::repo::project::config::Verifier;
use crate::repo::project::{Patterns, Project};
use crate::verify::stage::Stage;

/// What tools print when they do not get to all of the code.
const GAPS: [(&str, Gap); 5] = [
    ("errors prevented further checking", Gap::StopsEarly),
    ("error TS2307", Gap::MissingImports),
    ("[import-not-found]", Gap::MissingImports),
    ("(reportMissingImports)", Gap::MissingImports),
    ("could not compile `", Gap::SkipsDependents),
];

pub(super) struct Prover<'a> {
    project: &'a Project,
    pub stage: Stage<'a>,
    /// Those that are not ignored, sorted.
    pub files: Vec<ProjectPath>,
    manifests: Patterns,
}

/// What the runs of a verifier showed.
pub(crate) struct Proof {
    pub sight: Sight,
    /// The run on the project as it is.
    pub report: VerifierReport,
    /// How many findings that run has.
    pub old_findings: usize,
    pub gap: Option<Gap>,
    /// Whether any run had a finding that can be read, as `only_new` needs.
    pub is_readable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sight {
    /// It has another result on spoiled files.
    Sees,
    /// It has another result on files that hold what it searches for.
    Searches,
    Blind,
    /// It fails as things are, in a way that refuses every change.
    Fails,
    HangsOnSpoiled,
    /// It searches for a pattern for which no text could be made.
    UnknownPattern,
}

/// Why old findings may hide new ones. The worst is last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Gap {
    SkipsDependents,
    MissingImports,
    StopsEarly,
}

impl Proof {
    pub fn is_sound(&self) -> bool {
        matches!(self.sight, Sight::Sees | Sight::Searches)
    }
}

impl<'a> Prover<'a> {
    pub fn new(gate: &'a Gate) -> Result<Self> {
        let mut stage = Stage::enter(&gate.project, &gate.control)?.afresh();
        Ok(Prover { project: &gate.project, files: stage.warm()?, stage, manifests: manifests() })
    }

    /// `None` if it matches no file.
    pub fn prove(&mut self, verifier: &Verifier) -> Result<Option<Proof>> {
        let (reading, sources) = (Verifier { only_new: true, ..verifier.clone() }, self.sources(verifier));
        let Some(mut report) = self.stage.run_on_all_files(&reading)? else { return Ok(None) };
        // One that has run out of time is not waited for again.
        let spoiled = match report.status {
            VerifierStatus::Timeout => Some(report.clone()),
            _ => self.stage.run_on_spoiled_files(&reading, &sources, "")?,
        };
        let Some(spoiled) = spoiled else { return Ok(None) };
        let (old, on_spoiled) = (findings(&report), findings(&spoiled));
        let differs = |other: &VerifierReport| other.status != report.status || findings(other) != old;
        let sight = match report.status {
            VerifierStatus::Failed if !verifier.only_new || old.is_empty() => Sight::Fails,
            VerifierStatus::Timeout | VerifierStatus::Unavailable => Sight::Fails,
            _ if spoiled.status == VerifierStatus::Timeout => Sight::HangsOnSpoiled,
            _ if differs(&spoiled) => Sight::Sees,
            _ => match Bait::for_command(&verifier.run, |word| self.script(verifier, word)) {
                None => Sight::Blind,
                Some(bait) => match self.stage.run_on_spoiled_files(&reading, &sources, &bait.text)? {
                    Some(baited) if baited.status != VerifierStatus::Timeout && differs(&baited) => Sight::Searches,
                    _ if bait.is_complete => Sight::Blind,
                    _ => Sight::UnknownPattern,
                },
            },
        };
        // A tool that rejects its settings checks little or nothing.
        let in_settings = old.iter().any(|(path, ..)| self.manifests.covers(path)).then_some(Gap::StopsEarly);
        let printed = GAPS.iter().filter(|(sign, _)| report.output.contains(sign)).map(|(_, gap)| *gap);
        let gap = printed.chain(in_settings).max().filter(|_| !old.is_empty());
        let (old_findings, is_readable) = (old.len(), !old.is_empty() || !on_spoiled.is_empty());
        // In a result, these would stand for the new findings.
        report.findings = None;
        Ok(Some(Proof { sight, report, old_findings, gap, is_readable }))
    }

    /// How long it takes after a change to its largest source file.
    pub fn warm_time(&mut self, verifier: &Verifier) -> Result<Option<Duration>> {
        let bytes = |file: &ProjectPath| self.project.root.join(file.as_str()).metadata().map_or(0, |file| file.len());
        let rank = |file: &ProjectPath| (file.is_within(&verifier.dir), !is_sample(file), bytes(file));
        let mut sources = self.sources(verifier);
        sources.sort_by_cached_key(rank);
        // The largest may be over `max_file_bytes`.
        let loaded = sources.into_iter().rev().find_map(|file| Some((self.project.load(&file).ok()??, file)));
        let Some((content, file)) = loaded else { return Ok(None) };
        self.stage.run_on_all_files(verifier)?;
        let report = self.stage.run_on_files_with(verifier, &[file], [&content.bytes, &b"\n"[..]].concat())?;
        Ok(report.map(|report| Duration::from_millis(report.duration_ms)))
    }

    /// The files to spoil. A spoiled manifest fails a tool whether or not it would have read the sources.
    fn sources(&self, verifier: &Verifier) -> Vec<ProjectPath> {
        let covered = self.files.iter().filter(|file| verifier.covers(file.as_str())).cloned();
        let (manifests, sources): (Vec<_>, Vec<_>) =
            covered.partition(|file| verifier.paths.is_some() && self.manifests.covers(file.as_str()));
        if sources.is_empty() { manifests } else { sources }
    }

    /// The text of a file that a verifier's command names.
    fn script(&self, verifier: &Verifier, word: &str) -> Option<String> {
        let path =
            verifier.dir.join(word.trim_start_matches("./")).filter(|path| self.files.binary_search(path).is_ok());
        String::from_utf8(self.project.load(&path?).ok()??.bytes.to_vec()).ok()
    }
}

/// Each finding's file, line and words. Numbers in a message may be times, and parallel tools vary their order.
fn findings(report: &VerifierReport) -> Vec<(String, Option<usize>, String)> {
    let words = |message: &str| message.replace(|next: char| next.is_ascii_digit(), "");
    let found = report.findings.iter().flatten().map(|found| (found.path.clone(), found.line, words(&found.message)));
    let mut found: Vec<_> = found.collect();
    found.sort();
    found
}
