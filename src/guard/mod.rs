//! Content guards: what a change must not do to a text. No I/O.
