//! Text with its look-alikes made equal. Only hints use it: no edit is applied by similarity.

use unicode_normalization::char::decompose_compatible;

pub(super) fn is_curly_quote(character: char) -> bool {
    matches!(character, '\u{2018}'..='\u{201f}')
}

pub(super) fn is_typographic_dash(character: char) -> bool {
    matches!(character, '\u{2010}'..='\u{2015}' | '\u{2212}')
}

pub(super) fn is_invisible(character: char) -> bool {
    matches!(character, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}' | '\u{fe0f}' | '\u{feff}')
}

/// What is left of a character without white space, typography and composition. Letter case stays.
pub(super) fn simplify(character: char, mut emit: impl FnMut(char)) {
    match character {
        _ if character.is_whitespace() || is_invisible(character) => {}
        _ if character.is_ascii() => emit(character),
        _ if is_curly_quote(character) => emit(if character < '\u{201c}' { '\'' } else { '"' }),
        _ if is_typographic_dash(character) => emit('-'),
        _ => decompose_compatible(character, emit),
    }
}

fn fold_into(character: char, folded: &mut String) {
    if character.is_ascii_graphic() {
        folded.push(character.to_ascii_lowercase());
    } else {
        simplify(character, |simple| folded.extend(simple.to_lowercase()));
    }
}

pub(super) fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    text.chars().for_each(|character| fold_into(character, &mut folded));
    folded
}

/// For each of the rising `offsets` in the folded text, where the character that it came from starts in `text`.
pub(super) fn unfold(text: &str, offsets: &[usize]) -> Vec<usize> {
    let mut starts = Vec::with_capacity(offsets.len());
    let (mut piece, mut folded_bytes) = (String::new(), 0);
    for (start, character) in text.char_indices() {
        piece.clear();
        fold_into(character, &mut piece);
        folded_bytes += piece.len();
        while offsets.get(starts.len()).is_some_and(|offset| *offset < folded_bytes) {
            starts.push(start);
        }
        if starts.len() == offsets.len() {
            break;
        }
    }
    starts.resize(offsets.len(), text.len());
    starts
}
