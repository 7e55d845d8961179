//! The text that the terminal shows to people.
