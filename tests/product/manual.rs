//! The commands in the manual work as written.
