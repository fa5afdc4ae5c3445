//! Patch formats: a parser each, and locating their hunks. No I/O.
