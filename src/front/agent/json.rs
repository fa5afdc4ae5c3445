//! Parsing a request, with a bound on its number of values. Each takes some 70 bytes once parsed, though it may take two as text.

use serde_json::Value;

use crate::base::{ChangeError, Error, Result};
use crate::content::request::MAX_REQUEST_VALUES;

pub(super) fn parse(json: &[u8]) -> Result<Value> {
    check_size(json)?;
    serde_json::from_slice(json).map_err(|cause| {
        Error::bad_request(
            format!("the request is not valid JSON: {cause}"),
            "Send each request as one JSON object in UTF-8, with line breaks in strings written as \\n.",
        )
    })
}

/// Counts the commas and opening brackets outside strings, without parsing.
pub(super) fn check_size(json: &[u8]) -> Result<()> {
    let (mut values, mut in_string, mut escaped) = (0, false, false);
    for byte in json.iter().take_while(|_| json.len() > MAX_REQUEST_VALUES) {
        match byte {
            b'\n' => (in_string, escaped) = (false, false),
            _ if std::mem::take(&mut escaped) => {}
            b'"' => in_string = !in_string,
            _ if in_string => escaped = *byte == b'\\',
            b',' | b'[' | b'{' => values += 1,
            _ => {}
        }
    }
    if values > MAX_REQUEST_VALUES { Err(ChangeError::TooManyValues.into()) } else { Ok(()) }
}
