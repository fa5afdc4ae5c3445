//! Writing a variable into a shell script so that it stays one word, however many shells read it first. No I/O.

#[derive(Clone, Copy, PartialEq, Eq)]
enum Open {
    Single,
    Double,
    Parenthesis,
    Backquote,
}

/// How to write `word`, which has no single quote, after the text `before`. Quoted text is taken for the script of
/// another shell, as after `sh -c`, and it is the innermost shell that gets `word`.
pub(super) fn protect(before: &str, word: &str) -> String {
    let open = still_open(before);
    let word = match open.last() {
        Some(&(Open::Single, start)) => protect(&before[start..], word),
        Some(&(Open::Double, start)) => escaped(&protect(&unescaped(&before[start..]), word), &['\\', '"', '$', '`']),
        _ => word.to_owned(),
    };
    open.iter().filter(|(kind, _)| *kind == Open::Backquote).fold(word, |word, _| escaped(&word, &['\\']))
}

/// What is open at the end of `text`, outermost first, each with the offset of its content.
fn still_open(text: &str) -> Vec<(Open, usize)> {
    let (mut open, mut bytes) = (Vec::new(), text.bytes().enumerate());
    while let Some((at, byte)) = bytes.next() {
        let follows = |any: &[u8]| text.as_bytes()[..at].last().is_none_or(|last| any.contains(last));
        match (open.last().map(|(kind, _)| *kind), byte) {
            (Some(Open::Single), b'\'')
            | (Some(Open::Double), b'"')
            | (Some(Open::Parenthesis), b')')
            | (Some(Open::Backquote), b'`') => drop(open.pop()),
            (Some(Open::Single), _) => {}
            (_, b'\\') => drop(bytes.next()),
            (_, b'`') => open.push((Open::Backquote, at + 1)),
            (Some(Open::Double), b'(') if follows(b"$") => open.push((Open::Parenthesis, at + 1)),
            (Some(Open::Double), _) => {}
            (_, b'(') => open.push((Open::Parenthesis, at + 1)),
            (_, b'\'') => open.push((Open::Single, at + 1)),
            (_, b'"') => open.push((Open::Double, at + 1)),
            (_, b'#') if follows(b" \t\n;") => drop(bytes.find(|(_, byte)| *byte == b'\n')),
            _ => {}
        }
    }
    open
}

fn escaped(text: &str, special: &[char]) -> String {
    text.chars().flat_map(|next| special.contains(&next).then_some('\\').into_iter().chain([next])).collect()
}

/// What a shell makes of `text` between double quotes, short of expanding it.
fn unescaped(text: &str) -> String {
    let (mut plain, mut rest) = (String::new(), text.chars().peekable());
    while let Some(next) = rest.next() {
        plain.push(rest.next_if(|after| next == '\\' && "\\\"$`".contains(*after)).unwrap_or(next));
    }
    plain
}
