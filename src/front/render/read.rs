//! A read in words: the files' text, and what was left out.

use base64::Engine;

use super::{FileReport, Frontend, Layout, Outcome, Render};
use crate::base::words::count;
use crate::commands::read::{Body, Shown};

impl Render for Shown {
    fn render(&self, _: Frontend<'_>) -> Outcome {
        let what = match self.files.as_slice() {
            [(one, _)] => one.to_string(),
            several => count(several.len(), "file"),
        };
        let mut outcome =
            Outcome { layout: Layout::BodyOnly, raw: self.raw.clone(), ..Outcome::ok(format!("read {what}")) };
        for (path, body) in &self.files {
            let (version, text, cut) = match body {
                Body::Raw(version) => (Some(*version), "", String::new()),
                Body::NoRoom => (None, "", "[not shown, since the output is full: read this file by itself]\n".into()),
                Body::Directory { entries, is_cut } => {
                    let cut = if *is_cut { "[the list is cut here: read a directory further down]\n" } else { "" };
                    (None, entries.as_str(), cut.into())
                }
                Body::Lines { version, listing, line_count } => {
                    let long = (listing.cut_lines > 0).then(|| {
                        let lines = count(listing.cut_lines, "long line");
                        format!("[{lines} cut short: `edit` matches in the whole line, and --raw prints it]\n")
                    });
                    let rest = listing.next_line.map(|next| {
                        format!(
                            "[output stops before line {next} of {line_count}: go on with --lines {next}: (in JSON, \
                             \"lines\": \"{next}:\")]\n"
                        )
                    });
                    (Some(*version), listing.text.as_str(), long.into_iter().chain(rest).collect())
                }
            };
            let heading = if self.files.len() > 1 { format!("==> {path} <==\n") } else { String::new() };
            let file = FileReport { truncated: Some(!cut.is_empty()), ..FileReport::new(path, version) };
            outcome = outcome.text(heading + text + &cut).with_files([file]);
        }
        if let Some(raw) = self.raw.as_ref().filter(|raw| str::from_utf8(raw).is_err()) {
            outcome = outcome.field("content_base64", base64::engine::general_purpose::STANDARD.encode(raw));
        }
        outcome.with_reports(&[], &self.warnings)
    }
}
