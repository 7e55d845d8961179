//! Each message names the real cause.
