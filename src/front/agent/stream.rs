//! Cutting a stream into JSON requests, one a line or pretty-printed, so that a bad one spoils no other.

use std::io::{self, BufRead};

use serde_json::Value;

use super::{Input, json};
use crate::base::{ChangeError, IoContext, Result, Tick};
use crate::content::request::MAX_REQUEST_BYTES;

/// Where serde_json gives up too.
const MAX_DEPTH: usize = 128;

/// Yields each request as soon as its last byte has come, and parses no more than one at a time.
pub(crate) struct Requests<R> {
    input: R,
    max_bytes: usize,
    /// An oversized request that was refused before its end came.
    refused: Option<Frame>,
    broken: bool,
}

#[derive(Default)]
struct Frame {
    /// The brackets that are open.
    open: Vec<u8>,
    started: bool,
    /// It is no JSON, and ends with its line.
    spoilt: bool,
    in_string: bool,
    escaped: bool,
    line_breaks: usize,
    at_line_start: bool,
    /// The last byte outside strings that is not white space.
    last: u8,
}

#[derive(PartialEq)]
enum Step {
    /// The byte is white space before the request.
    Skip,
    More,
    /// The request's first line ends here, with brackets open.
    FirstBreak,
    End,
    /// The byte starts the next request.
    EndBefore,
}

impl Frame {
    fn step(&mut self, byte: u8) -> Step {
        if !self.started {
            // The three are a BOM's bytes, which Windows tools write before each piece of their output.
            if byte.is_ascii_whitespace() || matches!(byte, 0xef | 0xbb | 0xbf) {
                return Step::Skip;
            }
            (self.started, self.spoilt) = (true, !matches!(byte, b'{' | b'['));
        }
        if byte == b'\n' {
            self.line_breaks += 1;
            (self.at_line_start, self.in_string, self.escaped) = (true, false, false);
            return match self.line_breaks {
                _ if self.spoilt => Step::End,
                1 => Step::FirstBreak,
                _ => Step::More,
            };
        }
        let at_line_start = std::mem::take(&mut self.at_line_start);
        let awaits_item = self.open.last() == Some(&b'[') && matches!(self.last, b'[' | b',');
        match byte {
            _ if self.spoilt || std::mem::take(&mut self.escaped) => return Step::More,
            b'"' => self.in_string = !self.in_string,
            _ if self.in_string => self.escaped = byte == b'\\',
            b'{' if at_line_start && !awaits_item => return Step::EndBefore,
            b'{' | b'[' if self.open.len() == MAX_DEPTH => self.spoilt = true,
            b'{' | b'[' => self.open.push(byte),
            b'}' if self.open.last() == Some(&b'{') => drop(self.open.pop()),
            b']' if self.open.last() == Some(&b'[') => drop(self.open.pop()),
            b'}' | b']' => self.spoilt = true,
            b' ' | b'\t' | b'\r' => return Step::More,
            _ => {}
        }
        self.last = byte;
        if self.open.is_empty() { Step::End } else { Step::More }
    }
}

enum Scanned {
    Ended,
    TooLarge,
}

impl<R: BufRead> Requests<R> {
    pub fn new(input: R) -> Requests<R> {
        Requests { input, max_bytes: MAX_REQUEST_BYTES as usize, refused: None, broken: false }
    }

    fn skip_refused(&mut self) -> io::Result<()> {
        self.refused.take().map_or(Ok(()), |mut refused| self.scan(&mut refused, None).map(drop))
    }

    fn read(&mut self) -> Result<Option<Value>> {
        self.skip_refused().cannot("read the requests")?;
        let (mut frame, mut bytes) = (Frame::default(), Vec::new());
        match self.scan(&mut frame, Some(&mut bytes)).cannot("read the requests")? {
            Scanned::TooLarge => {
                self.refused = Some(frame);
                Err(ChangeError::TooLarge.into())
            }
            Scanned::Ended if bytes.is_empty() => Ok(None),
            Scanned::Ended => json::parse(&bytes).map(Some),
        }
    }

    /// Takes input up to the frame's end, into `kept` if there is one.
    fn scan(&mut self, frame: &mut Frame, mut kept: Option<&mut Vec<u8>>) -> io::Result<Scanned> {
        loop {
            let available = match self.input.fill_buf() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Ok([]) => return Ok(Scanned::Ended),
                other => other.inspect_err(|_| self.broken = true)?,
            };
            let room = kept.as_ref().map_or(usize::MAX, |kept| self.max_bytes - kept.len());
            if room == 0 {
                return Ok(Scanned::TooLarge);
            }
            let piece = &available[..available.len().min(room)];
            let mut steps = piece.iter().map(|byte| frame.step(*byte)).enumerate();
            let (at, step) = steps.find(|(_, step)| *step != Step::More).unwrap_or((piece.len() - 1, Step::More));
            let length = at + usize::from(step != Step::EndBefore);
            if let Some(kept) = kept.as_mut().filter(|_| step != Step::Skip) {
                kept.extend_from_slice(&piece[..length]);
            }
            self.input.consume(length);
            // A caller who sent one bad line waits for its answer, and will send nothing that could mend it.
            let is_hopeless = |kept: &&mut Vec<u8>| {
                serde_json::from_slice::<serde::de::IgnoredAny>(kept).is_err_and(|cause| !cause.is_eof())
            };
            match step {
                Step::End | Step::EndBefore => return Ok(Scanned::Ended),
                Step::FirstBreak if kept.as_ref().is_some_and(is_hopeless) => return Ok(Scanned::Ended),
                _ => {}
            }
        }
    }
}

impl Requests<Input> {
    /// The next request, and when its first byte came.
    pub fn next_with_arrival(&mut self) -> Option<Result<(Value, Tick)>> {
        let arrived = self.skip_refused().and_then(|()| self.input.next_arrival());
        match arrived.cannot("read the requests") {
            Ok(arrived) => Some(self.next()?.map(|request| (request, arrived))),
            Err(error) => Some(Err(error)),
        }
    }
}

impl<R: BufRead> Iterator for Requests<R> {
    type Item = Result<Value>;

    fn next(&mut self) -> Option<Result<Value>> {
        if self.broken { None } else { self.read().transpose() }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn answers(input: &[u8], max_bytes: usize) -> Vec<String> {
        let requests = Requests { max_bytes, ..Requests::new(io::BufReader::with_capacity(7, input)) };
        requests
            .map(|request| request.map_or_else(|error| error.code().to_string(), |value| value.to_string()))
            .collect()
    }

    #[test]
    fn a_bad_request_spoils_only_itself() {
        let deep = "[".repeat(1_000);
        let bad = ["words", "{\"a\": 1", "{\"a\":", "{\"a\": \"cut", "{a}", "{\"a\": [}", "{\n \"a\": \"cut\n}", &deep];
        for bad in bad {
            let input = format!("\u{feff}{{\"n\":1}}\r\n\n{bad}\n{{\"n\":2}}");
            assert_eq!(answers(input.as_bytes(), 10_000), [r#"{"n":1}"#, "bad_request", r#"{"n":2}"#], "{bad}");
        }
    }

    #[test]
    fn an_oversized_request_is_refused_and_the_next_is_read() {
        let input = format!("{:#}\n{{\"n\":2}}\n", json!({"text": "}{".repeat(100), "more": [{"a": 1}]}));
        assert_eq!(answers(input.as_bytes(), 50), ["too_large", r#"{"n":2}"#]);
    }

    proptest! {
        #![proptest_config(crate::content::patch::seeded())]

        #[test]
        fn requests_come_out_as_they_went_in(texts in prop::collection::vec((r#"[a{}\[\]"\\,\n]{0,8}"#, any::<bool>()), 0..5)) {
            let value = |text: &str| json!({"text": text, "list": [{"text": text}, []]});
            let written = |(text, pretty): &(String, bool)| if *pretty { format!("{:#}\n", value(text)) } else { format!("{}\n", value(text)) };
            let input: String = texts.iter().map(written).collect();
            let expected: Vec<_> = texts.iter().map(|(text, _)| value(text).to_string()).collect();
            prop_assert_eq!(answers(input.as_bytes(), 10_000), expected);
        }
    }
}
