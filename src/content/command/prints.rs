//! Which files a command plainly shows. Output that is captured, redirected or only counted shows nothing.

use rable::{Node, NodeKind};

use super::among;
use super::arguments::Arguments;
use super::walk::Walk;

/// Programs; their options with a value; those that give the script or pattern, if they take one; and those with
/// which they show no contents.
const PRINTERS: &[(&str, &str, Option<&str>, &str)] = &[
    ("cat nl tac rev less more bat od xxd hexdump strings base64 uniq column paste", "", None, ""),
    ("head tail", "-n -c --lines --bytes", None, ""),
    ("cut sort", "-d -f -k -t -o", None, "-o"),
    ("diff", "-U", None, "-q --brief"),
    (
        "grep egrep fgrep rg",
        "-e -f -A -B -C -m -g -t --regexp --file --glob --include --exclude --exclude-dir",
        Some("-e -f --regexp --file"),
        "-c -l -L -q --count --quiet --files-with-matches --files-without-match",
    ),
    ("sed gsed", "-e -f --expression --file", Some("-e -f --expression --file"), "-i --in-place"),
    ("awk gawk jq yq", "-F -v -f", Some("-f"), "-i"),
];

impl Walk {
    pub fn print(&mut self, name: &str, words: &[String]) {
        self.shows_input = name == "tee";
        let Some((_, valued, script, silent)) = PRINTERS.iter().find(|(names, ..)| among(name, names)) else { return };
        let arguments = Arguments::new(words, valued);
        self.shows_input = !arguments.has(silent);
        let files = script.map_or(&arguments.operands[..], |options| arguments.files(options));
        files.iter().for_each(|file| self.show(file));
    }

    /// After the program has been read: `cat < file`.
    pub fn print_input(&mut self, redirects: &[Node]) {
        for redirect in redirects {
            if let NodeKind::Redirect { op, target, .. } = &redirect.kind
                && op == "<"
                && matches!(&target.kind, NodeKind::Word { value, .. } if !value.contains(['(', '`']))
            {
                self.words(std::slice::from_ref(target)).iter().for_each(|file| self.show(file));
            }
        }
    }

    fn show(&mut self, file: &str) {
        let paths = self.paths(file).filter(|_| self.shows_input && file != "-" && !file.starts_with("/dev/"));
        self.reading.prints.extend(paths);
    }
}
