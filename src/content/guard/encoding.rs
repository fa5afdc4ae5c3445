//! A file that a tool saved in another encoding, or could not decode.

use super::Texts;
use super::texts::REPLACEMENT;
use crate::base::{Finding, Guard};
use crate::content::text::line_at;

pub(super) fn encoding_changed(texts: &Texts<'_>) -> Option<Finding> {
    let (before, after) = (texts.before.as_ref()?, &texts.after);
    let both_have_text = !texts.old_text().is_empty() && !texts.new_text().is_empty();
    let first_replacement = || Some(line_at(texts.new_text().as_bytes(), texts.new_text().find(REPLACEMENT)?));
    let (line, what) = match (before.bom, after.bom) {
        (Some(old), None) if both_have_text => (1, format!("lost its {} BOM", old.name())),
        (None, Some(new)) if both_have_text => (1, format!("gained a {} BOM", new.name())),
        (Some(old), Some(new)) if old != new => (1, format!("went from {} to {}", old.name(), new.name())),
        // Pure ASCII is in any encoding, so what is added to it changes none.
        _ if before.is_decodable && !after.is_decodable && !texts.old_text().is_ascii() => {
            let line = first_replacement()?;
            (line, format!("is no longer in its encoding, from line {line} on"))
        }
        _ if after.replacement_characters() > 0 && after.replacement_characters() > before.replacement_characters() => {
            let added = texts.added().find(|(_, line)| line.contains(REPLACEMENT)).map(|(number, _)| number);
            let line = added.or_else(first_replacement)?;
            (line, format!("has a new U+FFFD at line {line}, which a tool writes for bytes that it could not decode"))
        }
        _ => return None,
    };
    let (message, mend) = (format!("{} {what}", texts.name), "Save it in the encoding that it had.".into());
    Some(Finding { guard: Guard::EncodingChanged, line: Some(line), message, mend })
}
