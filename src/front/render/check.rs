//! What `check` found, as a result, as GitHub annotations and as SARIF. No I/O.

use std::fmt::Write;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Block, Frontend, Outcome, Render, Tone};
use crate::base::words::{count, one_line, printable};
use crate::base::{Code, Error, Guard, Notice, name_of};
use crate::commands::check::{Finding, Report, Severity};
use crate::commands::promote::ALLOW_VARIABLE;
use crate::gate::Answer;
use crate::repo::history::quoted;

const SARIF_SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

const NOT_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

impl Render for Report {
    fn render(&self, to: Frontend<'_>) -> Outcome {
        let mut outcome = match (self.errors().next(), &self.unfinished) {
            (Some(first), _) => Outcome::new(Code::Findings, self.summary()).next(self.next_action(first)),
            (None, Some(error)) => error.render(to),
            (None, None) => Outcome::ok(self.summary()),
        };
        for finding in &self.findings {
            let line = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
            let tone = if finding.severity == Severity::Error { Tone::Removed } else { Tone::Id };
            outcome.body.push(Block::Line(vec![
                (Tone::Strong, format!("{}{line}: ", one_line(finding.path.as_str()))),
                (tone, format!("{} ({}): ", name_of(finding.severity), finding.guard)),
                (Tone::Plain, finding.message.clone()),
            ]));
            outcome.body.push(Block::Text(finding.detail.clone()));
        }
        (outcome.verifiers, outcome.warnings) = (self.verifiers.clone(), self.warnings.clone());
        if let Some(error) = self.unfinished.as_ref().filter(|_| outcome.code == Code::Findings) {
            outcome = outcome.warn(error.code().name(), error.to_string());
        }
        let entry = |Finding { guard, path, line, severity, message, .. }: &Finding| json!({"code": guard, "path": path, "line": line, "severity": severity, "message": message});
        outcome.field("findings", self.findings.iter().map(entry).collect::<Vec<_>>())
    }
}

impl Report {
    fn summary(&self) -> String {
        let errors = self.errors().count();
        let found = if errors == 0 { "no errors".into() } else { count(errors, "error") };
        let mut summary = format!("checked {}: {found}", count(self.files, "changed file"));
        if self.findings.len() > errors {
            let _ = write!(summary, ", {}", count(self.findings.len() - errors, "warning"));
        }
        if self.lifted > 0 {
            let _ = write!(summary, ", {} overridden", count(self.lifted, "finding"));
        }
        if !self.verifiers.is_empty() {
            let _ = write!(summary, "; ran {}", count(self.verifiers.len(), "verifier"));
        }
        summary
    }

    fn next_action(&self, example: &Finding) -> String {
        let (rule, path) = (example.guard, quoted(example.path.as_str()));
        match rule {
            Guard::VerifyFailed => "Fix these errors, stage or commit that, and check again.".into(),
            _ if self.never_allowed.contains(&rule) => "Fix the files, stage or commit that, and check again.".into(),
            Guard::Ungated => {
                "Take the change back and make it through editgate. If it is meant, pass --allow ungated.".into()
            }
            _ => format!(
                "Fix the files, stage or commit that, and check again. To override a finding that is meant, pass --allow \
                 {rule} to `check` or `promote`, or set {ALLOW_VARIABLE}={rule} for `git commit`; for a range, a commit \
                 in it may carry the trailer `Editgate-Allow: {rule} {path}`."
            ),
        }
    }
}

fn full_message(finding: &Finding) -> String {
    format!("{}\n{}", finding.message, finding.detail).trim_end().to_owned()
}

/// What kept the check from running to its end.
fn failure(checked: &Answer<Report>) -> Option<&Error> {
    checked.result.as_ref().map_or_else(Some, |report| report.unfinished.as_ref())
}

fn warnings(checked: &Answer<Report>) -> impl Iterator<Item = &Notice> {
    checked.result.iter().flat_map(|report| &report.warnings).chain(&checked.warnings)
}

/// Workflow commands, one a line. All text from files is escaped into them, so none can start a command of its own.
pub(crate) fn github(checked: &Answer<Report>) -> String {
    let data = |text: &str| printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")).into_owned();
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let mut page = String::new();
    if let Some(error) = failure(checked) {
        let content = error.render(Frontend::Shell).content();
        let _ = writeln!(page, "::error title=editgate {}::{}", error.code(), data(content.trim_end()));
    }
    let Ok(report) = &checked.result else { return page };
    for finding in &report.findings {
        let (level, file) = (name_of(finding.severity), property(finding.path.as_str()));
        let line = finding.line.map(|line| format!(",line={line}")).unwrap_or_default();
        let _ = writeln!(
            page,
            "::{level} file={file}{line},title=editgate {}::{}",
            finding.guard,
            data(&full_message(finding))
        );
    }
    for warning in warnings(checked) {
        let _ = writeln!(page, "::warning title=editgate {}::{}", warning.code(), data(&warning.to_string()));
    }
    page + &report.summary() + "\n"
}

/// A SARIF 2.1.0 log. A check that could not run has no `results`, which differs from having none.
pub(crate) fn sarif(checked: &Answer<Report>) -> Value {
    let rules = Guard::of_check()
        .map(|guard| json!({"id": guard, "shortDescription": {"text": guard.definition().summary.trim()}}));
    let note = |level: &str, text: &str| json!({"level": level, "message": sarif_message(text)});
    let warnings = warnings(checked).map(|warning| note("warning", &warning.to_string()));
    let error = failure(checked).map(|error| note("error", &error.render(Frontend::Shell).content()));
    let notes: Vec<_> = warnings.chain(error).collect();
    let mut run = json!({
        "tool": {"driver": {"name": "editgate", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Vec<_>>()}},
        "invocations": [{"executionSuccessful": failure(checked).is_none(), "toolExecutionNotifications": notes}],
    });
    if let Ok(report) = &checked.result {
        run["results"] = report.findings.iter().map(sarif_result).collect();
    }
    json!({"$schema": SARIF_SCHEMA, "version": "2.1.0", "runs": [run]})
}

fn sarif_result(finding: &Finding) -> Value {
    json!({
        "ruleId": finding.guard,
        "level": finding.severity,
        "message": sarif_message(&full_message(finding)),
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": utf8_percent_encode(finding.path.as_str(), NOT_IN_A_PATH).to_string(), "uriBaseId": "%SRCROOT%"},
            "region": {"startLine": finding.line.unwrap_or(1)},
        }}],
    })
}

/// In a SARIF message `[text](target)` is a link, unless its brackets are escaped, and `{0}` a placeholder.
fn sarif_message(text: &str) -> Value {
    let text = text.replace('{', "{{").replace('}', "}}");
    json!({"text": if text.contains("](") { text.replace('[', "\\[").replace(']', "\\]") } else { text }})
}
