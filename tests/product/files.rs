//! The numbers of a file arrive as they are, or the message names the cause.
