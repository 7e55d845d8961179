//! OpenCL C as tokens and as a tree.

pub mod lex;
