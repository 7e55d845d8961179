//! A wrong answer never passes: every command that judges a kernel applies its checks.
