//! The bytes that the project's own repository can give back, so that they need no copy.
//!
//! A file that git calls clean need not have the bytes that a checkout would give. So the bytes decide, not git.

use std::path::PathBuf;

use gix::bstr::ByteSlice;
use sha2::{Digest, Sha256};

use super::{SavedFile, Source};
use crate::base::words::hex;
use crate::base::{Content, Version};
use crate::repo::project::{Commits, Project};

/// How to get `content` from HEAD's `blob` for its path, if there is a way.
pub(super) fn source(project: &Project, content: &Content, blob: Version) -> Option<Source> {
    if content.version == blob {
        return Some(Source::Blob);
    }
    let bytes = content.bytes.as_slice();
    if bytes.contains_str("\r\n") {
        let with_lf = bytes.replace("\r\n", "\n");
        if Version::of(project.hash, &with_lf) == blob && with_crlf(&with_lf) == bytes {
            return Some(Source::BlobWithLf(blob));
        }
    }
    let objects = lfs_objects(project).filter(|objects| objects.is_dir())?;
    let id = hex(&Sha256::digest(bytes));
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{id}\nsize {}\n", bytes.len());
    let is_stored = || {
        lfs_file(objects, &id)
            .and_then(|file| file.metadata().ok())
            .is_some_and(|stored| stored.len() == bytes.len() as u64)
    };
    (Version::of(project.hash, pointer.as_bytes()) == blob && is_stored()).then_some(Source::Lfs(blob))
}

/// The caller checks them against the file's version.
pub(super) fn bytes(project: &Project, commits: &Commits<'_>, file: &SavedFile) -> Option<Vec<u8>> {
    let blob = commits.blob(file.blob()?)?;
    match file.source {
        Source::Copy | Source::Blob => Some(blob),
        Source::BlobWithLf(_) => Some(with_crlf(&blob)),
        Source::Lfs(_) => std::fs::read(lfs_file_of(project, &blob)?).ok(),
    }
}

/// Whether the blob is a Git LFS pointer to an object that has not been downloaded.
pub(crate) fn lacks_lfs_object(project: &Project, commits: &Commits<'_>, blob: Version) -> bool {
    commits.blob(blob).and_then(|pointer| lfs_file_of(project, &pointer)).is_some_and(|file| !file.exists())
}

fn lfs_file_of(project: &Project, pointer: &[u8]) -> Option<PathBuf> {
    let id = pointer.lines().take(8).find_map(|line| line.strip_prefix(b"oid sha256:"))?;
    lfs_file(lfs_objects(project)?, id.to_str().ok()?)
}

fn with_crlf(with_lf: &[u8]) -> Vec<u8> {
    with_lf.replace("\n", "\r\n")
}

fn lfs_objects(project: &Project) -> Option<PathBuf> {
    Some(project.git.as_ref()?.common.join("lfs/objects"))
}

fn lfs_file(objects: PathBuf, id: &str) -> Option<PathBuf> {
    Some(objects.join(id.get(..2)?).join(id.get(2..4)?).join(id))
}
