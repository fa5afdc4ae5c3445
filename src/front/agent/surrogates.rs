//! Half a UTF-16 pair in a JSON escape. JavaScript writes one when it cuts a string, and serde refuses it.

/// `json` with U+FFFD for each lone half, as JavaScript has it when it writes UTF-8. `None` if it has none.
pub(super) fn replaced(json: &[u8]) -> Option<Vec<u8>> {
    const ESCAPE: &[u8] = br"\ufffd";
    let unit = |at: usize| {
        let digits = json.get(at..at + ESCAPE.len())?.strip_prefix(br"\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let (mut mended, mut at) = (None, 0);
    while let Some(found) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += found;
        at += match (unit(at), unit(at + ESCAPE.len())) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => 2 * ESCAPE.len(),
            (Some(0xd800..0xe000), _) => {
                mended.get_or_insert_with(|| json.to_vec())[at..at + ESCAPE.len()].copy_from_slice(ESCAPE);
                ESCAPE.len()
            }
            _ => 2,
        };
    }
    mended
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_lone_halves_are_replaced() {
        assert_eq!(super::replaced(br#""\ud83d\ude00 \\ud83d \u00e9" \"#), None);
        assert_eq!(super::replaced(br#""\ude00\ud83d\ud83d\ude00""#).unwrap(), br#""\ufffd\ufffd\ud83d\ude00""#);
    }
}
