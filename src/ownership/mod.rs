//! Whose work each file holds, and what of it no commit of the project has. `status`, `diff`, `restore` and `promote`
//! all ask here. It only reads, and takes no lock.

mod former_names;
pub(crate) mod lineage;
mod pending;

pub(crate) use former_names::FormerNames;
pub(crate) use pending::{Pending, dropped, pending, remember_pending};
