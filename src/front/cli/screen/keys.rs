//! From the bytes that a terminal sends to the keys of a review. No I/O.
//!
//! crossterm's reader is not used: it spins for good once the terminal is closed, and blocks in the middle of an escape
//! sequence, where no signal reaches it.

const ESCAPE: u8 = 0x1b;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Key {
    Keep,
    Reject,
    Skip,
    Mine,
    Undo,
    Up,
    Down,
    PageUp,
    PageDown,
    Top,
    Bottom,
    PreviousHunk,
    NextHunk,
    PreviousFile,
    NextFile,
    Apply,
    Cancel,
    Suspend,
}

#[derive(Default)]
pub(super) struct KeyParser {
    /// The bytes of a key that has not all arrived.
    sequence: Vec<u8>,
    /// Pasted text is ignored, since every `n` in it would reject a hunk.
    is_in_paste: bool,
}

impl KeyParser {
    pub fn parse(&mut self, bytes: &[u8]) -> Vec<Key> {
        bytes.iter().filter_map(|byte| self.push(*byte)).collect()
    }

    /// Nothing has come for a while, so an escape by itself was the Esc key.
    pub fn pause(&mut self) {
        if self.sequence == [ESCAPE] && !self.is_in_paste {
            self.sequence.clear();
        }
    }

    fn push(&mut self, byte: u8) -> Option<Key> {
        if byte.is_ascii_control() {
            self.sequence.clear();
        }
        self.sequence.push(byte);
        if let [ESCAPE] | [ESCAPE, b'[' | b'O'] | [ESCAPE, b'[', b'['] | [ESCAPE, b'[', .., b' '..=b'?'] =
            self.sequence[..]
        {
            return None;
        }
        match &std::mem::take(&mut self.sequence)[..] {
            b"\x1b[200~" => self.is_in_paste = true,
            b"\x1b[201~" => self.is_in_paste = false,
            sequence => return key(sequence).filter(|key| !self.is_in_paste || *key == Key::Cancel),
        }
        None
    }
}

fn key(sequence: &[u8]) -> Option<Key> {
    Some(match sequence {
        b"y" => Key::Keep,
        b"n" => Key::Reject,
        b"s" => Key::Skip,
        b"m" => Key::Mine,
        b"u" | b"\x7f" | b"\x08" => Key::Undo,
        b"\x1b[A" | b"\x1bOA" | b"k" => Key::Up,
        b"\x1b[B" | b"\x1bOB" | b"j" => Key::Down,
        b"\x1b[5~" | b"b" => Key::PageUp,
        b"\x1b[6~" | b" " => Key::PageDown,
        b"\x1b[H" | b"\x1bOH" | b"\x1b[1~" | b"\x1b[7~" | b"g" => Key::Top,
        b"\x1b[F" | b"\x1bOF" | b"\x1b[4~" | b"\x1b[8~" | b"G" => Key::Bottom,
        b"\x1b[D" | b"\x1bOD" | b"h" => Key::PreviousHunk,
        b"\x1b[C" | b"\x1bOC" | b"l" => Key::NextHunk,
        b"\x1b[Z" => Key::PreviousFile,
        b"\t" => Key::NextFile,
        b"q" => Key::Apply,
        b"\x03" => Key::Cancel,
        b"\x1a" => Key::Suspend,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::{Key, KeyParser};

    #[test]
    fn keys_are_the_same_wherever_the_input_is_cut() {
        // An arrow, Alt-n, a sequence that ends in `n`, a paste, Page Down, and Ctrl-C inside a sequence.
        let input = b"y\x1b[A\x1bn\x1b[0n\x1b[200~no\x1b[Bq\x1b[201~\x1b[6~\x1b[1\x03";
        for cut in 0..input.len() {
            let mut parser = KeyParser::default();
            let keys = [parser.parse(&input[..cut]), parser.parse(&input[cut..])].concat();
            assert_eq!(keys, [Key::Keep, Key::Up, Key::PageDown, Key::Cancel]);
        }
    }

    #[test]
    fn esc_does_not_swallow_a_key_that_comes_later() {
        let mut parser = KeyParser::default();
        parser.parse(b"\x1b");
        parser.pause();
        assert_eq!(parser.parse(b"n"), [Key::Reject]);
    }
}
