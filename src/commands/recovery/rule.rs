//! Whether a stale edit may be made on the current bytes. No I/O.

use crate::base::words::count;
use crate::content::text::{self, Document, Encoding, Merged};

/// The current bytes with the edits made, each an old text and a new one, or why the rule declines.
pub(super) fn rebase(
    read: &[u8],
    now: &[u8],
    edits: &[(&str, &str)],
    declared: Option<Encoding>,
    max_lines: usize,
) -> Result<Vec<u8>, String> {
    let (mut as_meant, mut rebased, mut changed_lines) = (read.to_vec(), now.to_vec(), 0);
    for &(old, new) in edits {
        let decode = |bytes| Document::decode("", bytes, declared).map_err(|_| "the file is not text".to_owned());
        let (then, current) = (decode(&as_meant)?, decode(&rebased)?);
        let [matched, _] = [only_match(&then, old, "what was read")?, only_match(&current, old, "the file now")?];
        let is_blank = |text: &str| text.trim().is_empty();
        if is_blank(&then.text()[..matched.start]) && is_blank(&then.text()[matched.end..]) {
            return Err("the edit replaces the whole file".into());
        }
        let line_of = |offset: usize| text::line_at(then.text().as_bytes(), offset) - 1;
        let (first, last) = (line_of(matched.start), line_of(matched.end - 1));
        if text::changed_lines(then.text(), current.text())
            .iter()
            .any(|(outside, _)| outside.start <= last && outside.end > first)
        {
            return Err("the outside change touches the edited lines".into());
        }
        let edited = |document: &Document<'_>| {
            let spliced = document.replace(old, new, false).and_then(|splices| document.apply(&splices));
            spliced.map_err(|error| error.to_string())
        };
        let (next_as_meant, next_rebased) = (edited(&then)?, edited(&current)?);
        changed_lines += text::changed_lines(then.text(), decode(&next_as_meant)?.text())
            .iter()
            .map(|(old, new)| old.len().max(new.len()))
            .sum::<usize>();
        (as_meant, rebased) = (next_as_meant, next_rebased);
    }
    if changed_lines > max_lines {
        return Err(format!("the edit changes {}, and max_lines is {max_lines}", count(changed_lines, "line")));
    }
    // Unique text may still have moved, or lie right beside the outside change. Git's merge is the judge of that.
    match text::merge(read, now, &as_meant, declared, ["", ""]) {
        Merged::Clean(merged) if merged == rebased => Ok(rebased),
        _ => Err("the outside change is too close to the edited lines to merge".into()),
    }
}

fn only_match(document: &Document<'_>, old: &str, place: &str) -> Result<std::ops::Range<usize>, String> {
    let mut matches = document.matches(old);
    match (matches.next().filter(|found| !found.is_empty()), matches.next()) {
        (Some(only), None) => Ok(only),
        (None, _) => Err(format!("the old text is not in {place}")),
        _ => Err(format!("the old text is in {place} more than once")),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed, TestRunner};

    use super::*;

    /// Where, how many lines go, and what comes.
    type LineSplice = (usize, usize, Vec<String>);

    #[test]
    fn a_recovered_edit_is_gits_merge_of_the_edit_with_the_outside_change() {
        let line = || prop_oneof![3 => (0..40u8).prop_map(|n| format!("line {n};\n")), 1 => Just("}\n".to_owned()), 1 => Just("\n".to_owned())];
        let splice = || (0..24usize, 0..3usize, prop::collection::vec(line(), 0..3));
        let cases = (prop::collection::vec(line(), 24), prop::collection::vec(splice(), 1..3), splice(), any::<bool>());
        let (scratch, recovered) = (tempfile::tempdir().unwrap(), std::cell::Cell::new(0));
        let config = Config { cases: 400, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Config::default() };
        let check = |(lines, outside, (at, length, new), crlf): (Vec<String>, Vec<LineSplice>, LineSplice, bool)| {
            let saved = |lines: &[String]| lines.concat().replace('\n', if crlf { "\r\n" } else { "\n" });
            let (mut now, mut meant) = (lines.clone(), lines.clone());
            for (at, length, new) in outside {
                now.splice(at.min(now.len())..(at + length).min(now.len()), new);
            }
            let old: String = meant.splice(at..(at + length + 1).min(lines.len()), new.clone()).collect();
            let edit = (&*old, &*new.concat());
            let Ok(rebased) = rebase(saved(&lines).as_bytes(), saved(&now).as_bytes(), &[edit], None, 100) else {
                return Ok(());
            };
            for (name, lines) in [("now", &now), ("read", &lines), ("meant", &meant)] {
                std::fs::write(scratch.path().join(name), saved(lines)).unwrap();
            }
            let git = std::process::Command::new("git")
                .args(["merge-file", "-p", "now", "read", "meant"])
                .current_dir(&scratch)
                .output()
                .unwrap();
            prop_assert!(git.status.success());
            prop_assert_eq!(git.stdout, rebased);
            recovered.set(recovered.get() + 1);
            Ok(())
        };
        TestRunner::new(config).run(&cases, check).unwrap();
        assert!(recovered.get() > 100, "only {} cases were recovered", recovered.get());
    }
}
