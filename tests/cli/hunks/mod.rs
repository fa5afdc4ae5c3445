//! Pending work by the hunk: who owns it, rejecting it, and committing it.

mod model;
