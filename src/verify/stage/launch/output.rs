//! A command's output in bounded memory: its head and its tail, and the whole while that is not too long.

use crate::base::words::{EXCERPT_BYTES, excerpt};

/// Leaves room for the line that says what was left out.
const END_BYTES: usize = EXCERPT_BYTES / 2 - 50;
const WHOLE_BYTES: usize = 16 << 20;

#[derive(Default)]
pub(super) struct Output {
    head: Vec<u8>,
    tail: Vec<u8>,
    left_out_bytes: u64,
    whole: Vec<u8>,
}

impl Output {
    pub fn push(&mut self, bytes: &[u8]) {
        if self.whole.len() <= WHOLE_BYTES {
            self.whole.extend_from_slice(bytes);
        }
        let (head, tail) = bytes.split_at(bytes.len().min(END_BYTES - self.head.len()));
        self.head.extend_from_slice(head);
        self.tail.extend_from_slice(tail);
        let excess = self.tail.len().saturating_sub(END_BYTES);
        self.tail.drain(..excess);
        self.left_out_bytes += excess as u64;
    }

    pub fn whole(&self) -> Option<String> {
        (self.whole.len() <= WHOLE_BYTES).then(|| String::from_utf8_lossy(&self.whole).into_owned())
    }

    pub fn into_text(mut self) -> String {
        if self.left_out_bytes > 0 {
            self.head.extend(format!("\n[... {} bytes left out ...]\n", self.left_out_bytes).bytes());
        }
        self.head.extend(self.tail);
        // Bytes that are not UTF-8 grow threefold.
        excerpt(&String::from_utf8_lossy(&self.head))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_output_keeps_both_ends_and_counts_the_rest() {
        let mut output = Output::default();
        output.push(b"first");
        (0..1000).for_each(|_| output.push(&[b'.'; 1000]));
        output.push(b"last");
        let text = output.into_text();
        assert!(text.starts_with("first") && text.ends_with("last") && text.len() <= EXCERPT_BYTES);
        assert!(text.contains(&format!("[... {} bytes left out ...]", 1_000_009 - 2 * END_BYTES)));
    }
}
