//! The user's options for `srun`, as words that can be nothing but options.

use crate::model::{Error, Result};

/// Joins each value to its option, since srun would run a word that stands alone as a program.
pub fn srun_options(text: &str) -> Result<Vec<String>> {
    let words = shlex::split(text).ok_or_else(|| {
        Error::input("the options for srun have a quote that is not closed").help("close it")
    })?;
    let mut options: Vec<String> = Vec::new();
    for word in words {
        if is_option(&word) {
            options.push(word);
            continue;
        }
        match options.last_mut() {
            Some(long) if long.starts_with("--") && !long.contains('=') => {
                *long += &format!("={word}")
            }
            Some(short) if short.len() == 2 && !word.is_empty() => *short += &word,
            _ => {
                return Err(
                    Error::input(format!("`{word}` is not an option of srun")).help(
                        "give options only, as in '-p gpu --gres=gpu:1'; clpad adds the command",
                    ),
                );
            }
        }
    }
    Ok(options)
}

fn is_option(word: &str) -> bool {
    let name = word.strip_prefix("--").or(word.strip_prefix('-'));
    name.is_some_and(|name| name.starts_with(|first: char| first.is_ascii_alphabetic()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_joined_to_their_options() {
        let options = srun_options("-p gpu --time 5 -n2 --comment='a; $(b)' --nice -5").unwrap();
        assert_eq!(
            options,
            ["-pgpu", "--time=5", "-n2", "--comment=a; $(b)", "--nice=-5"]
        );
    }

    #[test]
    fn no_word_can_become_the_command() {
        for text in [
            "touch x",
            "-p gpu; touch x",
            "-n2 -- touch",
            "-n2 :",
            "--mem=1G touch",
            "-p ''",
            "'-p",
        ] {
            assert!(srun_options(text).is_err(), "{text}");
        }
    }
}
