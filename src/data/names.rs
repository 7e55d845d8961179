//! Matching a file's columns or record fields to the scalars of an element, by name.

use crate::model::{Column, Elem, Error, Result, units};
use std::collections::HashMap;

/// How many of a file's names a message lists.
const NAMES_SHOWN: usize = 20;

/// The positions of a file's names.
pub struct NameIndex<'a> {
    names: &'a [String],
    exact: HashMap<&'a str, Vec<usize>>,
    lowercase: HashMap<String, Vec<usize>>,
}

impl<'a> NameIndex<'a> {
    pub fn new(names: &'a [String]) -> Self {
        let mut exact: HashMap<_, Vec<_>> = HashMap::new();
        let mut lowercase: HashMap<_, Vec<_>> = HashMap::new();
        for (position, name) in names.iter().enumerate() {
            exact.entry(name.as_str()).or_default().push(position);
            lowercase
                .entry(name.to_lowercase())
                .or_default()
                .push(position);
        }
        Self {
            names,
            exact,
            lowercase,
        }
    }

    /// For each scalar of `elem`, the position of the one name that stands for it.
    pub fn match_all(&self, elem: &Elem) -> Result<Vec<usize>> {
        let columns = elem.columns();
        let mut taken_by: HashMap<usize, &Column> = HashMap::new();
        let mut positions = Vec::new();
        for column in &columns {
            let position = self.match_one(column, elem)?;
            if let Some(other) = taken_by.insert(position, column) {
                let name = &self.names[position];
                return Err(Error::input(format!(
                    "the file's `{name}` could be `{}` or `{}` of {elem}",
                    other.name, column.name
                ))
                .help("give each a column with its exact name"));
            }
            positions.push(position);
        }
        Ok(positions)
    }

    fn match_one(&self, column: &Column, elem: &Elem) -> Result<usize> {
        match self.positions(&column.name) {
            [only] => Ok(*only),
            [] => {
                let message = format!("the file has nothing for `{}` of {elem}", column.name);
                let shown = units::join(self.names.iter().take(NAMES_SHOWN), ", ");
                Err(Error::input(message).help(format!("it has {shown}")))
            }
            [first, second, ..] => {
                let name = &self.names[*first];
                let message = format!("the file has two columns named `{name}`");
                let help = format!("rename or delete column {} or {}", first + 1, second + 1);
                Err(Error::input(message).help(help))
            }
        }
    }

    /// Where `name` stands: spelled exactly, or else in another case, or else as another name for the same lane.
    pub fn positions(&self, name: &str) -> &[usize] {
        let find = |name: &str| {
            let exact = self.exact.get(name);
            exact.or_else(|| self.lowercase.get(&name.to_lowercase()))
        };
        let found = find(name).or_else(|| lane_aliases(name).iter().find_map(|alias| find(alias)));
        found.map_or(&[], Vec::as_slice)
    }
}

/// Which lane of a vector, or which part of a complex number, a member's name stands for.
pub fn lane_number(member: &str) -> Option<usize> {
    match member.to_lowercase().as_str() {
        "x" | "re" | "real" => Some(0),
        "y" | "im" | "imag" => Some(1),
        "z" => Some(2),
        "w" => Some(3),
        other => {
            let digit = other.strip_prefix('s').filter(|digit| digit.len() == 1)?;
            usize::from_str_radix(digit, 16).ok()
        }
    }
}

/// The other ways in which files name a lane such as `pos.y`: as NumPy's `pos[1]`, and as PyOpenCL's `pos.s1`.
/// The imaginary part `wave.im` is also `wave.y`, since a complex field is read as a 2-vector.
fn lane_aliases(name: &str) -> Vec<String> {
    let Some((vector, member)) = name.rsplit_once('.') else {
        return Vec::from_iter(lane_number(name).map(|lane| format!("s{lane}")));
    };
    let Some(lane) = lane_number(member) else {
        return Vec::new();
    };
    let mut aliases = vec![format!("{vector}[{lane}]"), format!("{vector}.s{lane}")];
    aliases.extend(
        "xy".chars()
            .nth(lane)
            .map(|letter| format!("{vector}.{letter}")),
    );
    aliases
}
