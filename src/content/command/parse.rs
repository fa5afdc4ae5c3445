//! Gives the parser only what it can finish: it recurses on nesting and on lists, and its time is cubic in nested
//! substitutions and exponential in nested backquotes. The bounds count quoted text too, since only a parser could
//! tell what is quoted.

use rable::Node;

/// Enough for the parser's own limit of 1,000 levels and for the limits here, in a debug build. Few pages are touched.
pub(super) const STACK_BYTES: usize = 256 << 20;
const MAX_BYTES: usize = 64 << 10;
const MAX_SEPARATORS: usize = 5_000;
/// For all the scripts of one command: the bytes of each, times the cube of its number of substitutions.
const MAX_WORK: usize = 100_000_000;
/// What it costs in those units to read a byte once.
const WORK_PER_PASS: usize = 40;
/// With a number, it stands in for the body of a here-document.
const ASIDE: char = '\u{10}';

#[derive(Default)]
pub(super) struct Parser {
    work: usize,
    bodies: Vec<String>,
}

impl Parser {
    pub fn parse(&mut self, text: &str) -> Option<Vec<Node>> {
        self.bounded(text).or_else(|| {
            let rest = self.set_bodies_aside(text).filter(|rest| rest.len() < text.len())?;
            self.bounded(&rest)
        })
    }

    /// Whether here-documents were found by their looks, which is too weak a ground to say that nothing is written.
    pub fn has_guessed(&self) -> bool {
        !self.bodies.is_empty()
    }

    /// The body of a here-document, given what the parser took for it.
    pub fn body<'a>(&'a self, content: &'a str) -> &'a str {
        let number = content.strip_prefix(ASIDE).and_then(|number| number.trim().parse::<usize>().ok());
        number.and_then(|number| self.bodies.get(number)).map_or(content, String::as_str)
    }

    fn bounded(&mut self, text: &str) -> Option<Vec<Node>> {
        if text.len() > MAX_BYTES || text.bytes().filter(|byte| b";&|\n".contains(byte)).count() > MAX_SEPARATORS {
            return None;
        }
        let joined = text.replace("\\\n", "");
        let count = |starts: &[&str]| starts.iter().map(|start| joined.matches(start).count()).sum::<usize>();
        // Each `((` is read as arithmetic first, and again if it is not. Each `{` is searched for its end.
        let rereading = WORK_PER_PASS * (1 + count(&["(("])) + 4 * count(&["{"]);
        let per_byte = (count(&["$(", "<(", ">("]) + 1).saturating_pow(3).saturating_add(rereading);
        let work = per_byte.saturating_mul(text.len()).saturating_mul(1 << open_backquotes(&joined).min(30));
        self.work = self.work.checked_add(work).filter(|total| *total <= MAX_WORK)?;
        rable::parse(text, false).ok()
    }

    /// Takes out the bodies of here-documents, which is where a long command has its length.
    fn set_bodies_aside(&mut self, text: &str) -> Option<String> {
        let (mut rest, mut lines) = (String::new(), text.split_inclusive('\n'));
        while let Some(line) = lines.next() {
            rest.push_str(line);
            let Some((_, after)) = line.split_once("<<").filter(|(_, after)| !after.starts_with('<')) else { continue };
            let name = after.trim_start_matches(['-', ' ', '\'', '"', '\\']);
            let delimiter = name.split(|c: char| c.is_whitespace() || "'\";&|<>)".contains(c)).next()?;
            let indent: &[char] = if after.starts_with('-') { &['\t'] } else { &[] };
            let is_body = |line: &&str| line.trim_start_matches(indent).trim_end_matches('\n') != delimiter;
            rest.push_str(&format!("{ASIDE}{}\n{delimiter}\n", self.bodies.len()));
            self.bodies.push(lines.by_ref().take_while(is_body).collect());
        }
        Some(rest)
    }
}

/// How many backquotes could have another inside them, which takes a quote or a bracket before the next one.
fn open_backquotes(text: &str) -> usize {
    let text = text.replace("\\\\", "").replace("\\`", "");
    text.split('`').skip(1).filter(|after| after.contains(['"', '\'', '(', '[', '{', '#', '<'])).count()
}
