//! The encodings in which files can be read and written.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Encoding(&'static encoding_rs::Encoding);

impl Encoding {
    /// The error says which names there are.
    pub fn for_label(label: &str) -> Result<Encoding, String> {
        encoding_rs::Encoding::for_label(label.as_bytes())
            .map(Encoding)
            .ok_or_else(|| format!("unknown encoding `{label}`"))
    }

    pub fn name(self) -> &'static str {
        self.0.name()
    }
}
