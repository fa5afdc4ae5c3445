//! The one form of editgate's own state files: a line `editgate KIND VERSION BYTES CRC`, and then that many bytes.
//!
//! So a file that is torn, damaged, or of another kind or version is never believed. A kind that is stored as JSON can
//! gain a field that has a default. Any other change of a kind needs a new version of it.

use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) trait Stored: Serialize + DeserializeOwned {
    /// With its version, as in `view 1`.
    const KIND: &str;
    /// Large kinds are in postcard's encoding, which goes by the position of each field and variant.
    const IS_BINARY: bool;
}

macro_rules! stored {
    ($type:ty, $kind:literal) => {
        $crate::base::stored::stored!($type, $kind, is_binary = false);
    };
    ($type:ty, $kind:literal, is_binary = $is_binary:literal) => {
        impl $crate::base::stored::Stored for $type {
            const KIND: &str = $kind;
            const IS_BINARY: bool = $is_binary;
        }
    };
}
pub(crate) use stored;

pub(crate) fn encode<T: Stored>(value: &T) -> Vec<u8> {
    let body = if T::IS_BINARY { postcard::to_stdvec(value).ok() } else { serde_json::to_vec(value).ok() };
    // What cannot be encoded, as a path that is not UTF-8 in JSON, reads as damaged.
    framed(T::KIND, body.unwrap_or_default())
}

pub(crate) fn framed(kind: &str, body: impl Into<Vec<u8>>) -> Vec<u8> {
    let mut bytes = body.into();
    let header = format!("editgate {kind} {} {:08x}\n", bytes.len(), crc32fast::hash(&bytes));
    bytes.splice(..0, header.bytes());
    bytes
}

/// What follows the value does not count. It may be left from a longer one that was written over.
pub(crate) fn decode<T: Stored>(bytes: &[u8]) -> Option<T> {
    Some(decode_first(bytes)?.0)
}

/// For a file with several values, which change in one step. Also gives the rest.
pub(crate) fn decode_first<T: Stored>(bytes: &[u8]) -> Option<(T, &[u8])> {
    let (body, rest) = unframed(T::KIND, bytes)?;
    Some((if T::IS_BINARY { postcard::from_bytes(body).ok()? } else { serde_json::from_slice(body).ok()? }, rest))
}

fn unframed<'a>(kind: &str, bytes: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    let (header, rest) = bytes.split_at(memchr::memchr(b'\n', bytes)? + 1);
    let numbers = str::from_utf8(header).ok()?.strip_prefix("editgate ")?.strip_prefix(kind)?.strip_prefix(' ')?;
    let (length, checksum) = numbers.trim_end().split_once(' ')?;
    let (body, rest) = rest.split_at_checked(length.parse().ok()?)?;
    (u32::from_str_radix(checksum, 16) == Ok(crc32fast::hash(body))).then_some((body, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    stored!((u8, String), "pair 1");
    stored!((u16, String), "pair 10");

    #[test]
    fn a_value_is_read_only_whole_and_as_its_own_kind_and_version() {
        let (value, bytes) = (Some((7u8, "text".to_owned())), encode(&(7u8, "text".to_owned())));
        assert_eq!(decode(&[&bytes[..], b"left over\n"].concat()), value);
        assert_eq!(decode::<(u16, String)>(&bytes), None);
        assert_eq!(decode::<(u8, String)>(&encode(&(7u16, "text".to_owned()))), None);
        for at in 0..bytes.len() {
            let mut damaged = bytes.clone();
            damaged[at] ^= 1;
            assert_eq!([&bytes[..at], &damaged].map(decode::<(u8, String)>), [None, None], "at {at}");
        }
    }
}
