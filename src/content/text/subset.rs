//! Encodings that encoding_rs, like a browser, takes for a wider one of Microsoft's. Reading them that way does no harm.
//! Writing does: iconv refuses the extra characters, so `git add` fails under `working-tree-encoding`.

use std::ops::RangeInclusive;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Subset {
    pub name: &'static str,
    /// The name that stands for the wider encoding.
    pub wider: &'static str,
    /// Its labels, in lower case and without separators.
    keys: &'static [&'static str],
    /// The first bytes of its characters beyond ASCII.
    leads: &'static [RangeInclusive<u8>],
    least_trail: u8,
}

const SUBSETS: [Subset; 6] = [
    Subset {
        name: "Shift_JIS",
        wider: "CP932",
        keys: &["shiftjis", "sjis"],
        leads: &[0x81..=0x84, 0x88..=0xea],
        least_trail: 0,
    },
    Subset { name: "EUC-JP", wider: "CP51932", keys: &["eucjp"], leads: &[0x8e..=0xa8, 0xb0..=0xf4], least_trail: 0 },
    Subset { name: "EUC-KR", wider: "CP949", keys: &["euckr"], leads: &[0xa1..=0xfd], least_trail: 0xa1 },
    Subset { name: "GB2312", wider: "GBK", keys: &["gb2312", "euccn"], leads: &[0xa1..=0xf7], least_trail: 0xa1 },
    Subset {
        name: "ISO-8859-9",
        wider: "windows-1254",
        keys: &["iso88599", "latin5", "l5"],
        leads: &[0xa0..=0xff],
        least_trail: 0,
    },
    Subset {
        name: "TIS-620",
        wider: "windows-874",
        keys: &["tis620", "iso885911"],
        leads: &[0xa0..=0xff],
        least_trail: 0,
    },
];

impl Subset {
    pub fn for_key(key: &str) -> Option<&'static Subset> {
        SUBSETS.iter().find(|subset| subset.keys.contains(&key))
    }

    /// A name for all of `encoding`, whose own may be that of a subset.
    pub fn name_of_whole(encoding: &'static encoding_rs::Encoding) -> &'static str {
        SUBSETS.iter().find(|subset| subset.name == encoding.name()).map_or(encoding.name(), |subset| subset.wider)
    }

    /// The first character of `text` that only `wider` has.
    pub fn first_beyond(&self, wider: &'static encoding_rs::Encoding, text: &str) -> Option<char> {
        text.chars().filter(|character| !character.is_ascii()).find(|character| {
            wider.encode(character.encode_utf8(&mut [0; 4])).0.split_first().is_none_or(|(lead, trail)| {
                !self.leads.iter().any(|leads| leads.contains(lead))
                    || trail.iter().any(|byte| *byte < self.least_trail)
            })
        })
    }
}
