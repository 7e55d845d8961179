//! Every argument type has its meaning.
