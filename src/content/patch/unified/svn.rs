//! What `svn diff` adds to a unified diff: `Index:` lines, and blocks about properties.

use crate::base::Result;
use crate::content::patch::source::{Line, bad_patch};
use crate::content::patch::{Action, Body, FileKind, FilePatch};

/// What is left when a diff's hunks are taken out.
#[derive(Default)]
pub(super) struct Extras {
    /// The files that gain or lose `svn:executable`.
    kinds: Vec<(String, FileKind)>,
    left_out: Vec<String>,
}

/// Gives the lines that are an ordinary diff.
pub(super) fn split<'a>(lines: &[Line<'a>]) -> Result<(Vec<Line<'a>>, Extras)> {
    let is_ruled = |at: usize, sign: &str| lines.get(at + 1).is_some_and(|next| next.starts_with(&sign.repeat(60)));
    let starts = (0..lines.len()).filter(|at| lines[*at].starts_with("Index: ") && is_ruled(*at, "="));
    let starts: Vec<_> = starts.chain([lines.len()]).collect();
    let (mut plain, mut extras) = (lines[..starts[0]].to_vec(), Extras::default());
    for &[start, end] in starts.array_windows() {
        let index = &lines[start];
        let name = index.path(index.after("Index: ").unwrap_or_default())?;
        if let Some(line) = lines[start..end].iter().find(|line| line.starts_with("Cannot display: ")) {
            return Err(bad_patch(line, "the diff leaves out the bytes of a binary file", "Copy that file by itself."));
        }
        let opens_properties = |at: &usize| lines[*at].starts_with("Property changes on: ") && is_ruled(*at, "_");
        let block = (start..end).find(opens_properties).unwrap_or(end);
        let close = (block..end).find(|at| lines[*at].starts_with("```")).unwrap_or(end);
        let has_hunks =
            lines[start..block].iter().any(|line| line.starts_with("@@") || line.starts_with("diff --git "));
        if has_hunks || block == end && lines[start + 2..end].iter().any(|line| line.starts_with("--- ")) {
            plain.extend(&lines[start..block]);
        } else if block == end {
            // That may be the new name of a file that the diff deletes.
            if lines.iter().any(|line| line.starts_with("+++ ") && line.text().ends_with(b"(nonexistent)")) {
                let mend =
                    "Make the diff again with `svn diff --patch-compatible`, and handle an empty file by itself.";
                return Err(bad_patch(
                    index,
                    "the diff has no text for this file, which was moved, copied or is empty",
                    mend,
                ));
            }
            extras.left_out.push(format!("Index: {name} (`svn diff --patch-compatible` has a copy's text)"));
            plain.extend(&lines[start + 2..end]);
        }
        for line in lines[block..close].iter().map(|line| String::from_utf8_lossy(line.text())) {
            match line.split_once(": ") {
                Some((_, "svn:special")) => {
                    return Err(bad_patch(
                        index,
                        "Subversion's form of a link is not read",
                        "Leave it out, and use `ln -s`.",
                    ));
                }
                Some(("Added", "svn:executable")) => extras.kinds.push((name.clone(), FileKind::Executable)),
                Some(("Deleted", "svn:executable")) => extras.kinds.push((name.clone(), FileKind::Plain)),
                Some(("Added" | "Deleted" | "Modified", property)) => {
                    extras.left_out.push(format!("{property} of {name}"))
                }
                _ => {}
            }
        }
        plain.extend(&lines[close..end]);
    }
    Ok((plain, extras))
}

impl Extras {
    pub fn add_to(self, files: &mut Vec<FilePatch>) {
        for (name, kind) in self.kinds {
            match files.iter_mut().find(|file| file.path == name) {
                Some(file) => file.new_kind = Some(kind),
                None => files.push(FilePatch {
                    new_kind: Some(kind),
                    ..FilePatch::new(name, Action::Update, Body::Unified(Vec::new()))
                }),
            }
        }
        files.iter_mut().take(1).for_each(|first| first.left_out.extend(self.left_out.clone()));
    }
}
