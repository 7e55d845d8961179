//! No file is lost or replaced by accident, and a failed write is an error.
