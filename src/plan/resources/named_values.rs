//! The first contents of a resource that holds enums or `bool`s.

use crate::data::{DataFile, Fitted, Random};
use crate::model::{Column, Diagnostic, Elem, Error, Layout, Number, Result, Severity, ValueNames};
use crate::plan::Fill;
use crate::project::Name;
use std::collections::BTreeMap;
use std::sync::Arc;

/// A file is searched for wrong `bool`s at every plan, so only up to this size.
const CHECKED_BYTES: usize = 16 << 20;

/// The constants that may stand in a table of `elem`, by name. A table knows `true` and `false` by itself.
pub fn constants(elem: &Elem, names: &ValueNames) -> BTreeMap<String, Number> {
    if names.is_empty() {
        return BTreeMap::new();
    }
    let columns = elem.columns();
    let mut enums: Vec<_> = columns
        .iter()
        .filter_map(|column| names.at(column.offset))
        .collect();
    enums.sort_by_key(|values| &values.name);
    enums.dedup_by_key(|values| &values.name);
    enums.retain(|values| !values.is_closed);
    let mut constants: BTreeMap<_, _> = enums
        .iter()
        .flat_map(|values| values.constants.clone())
        .collect();
    // A header must keep its words.
    for column in &columns {
        constants.remove(&column.name);
    }
    constants
}

/// The file with numbers in place of `constants`, if it is a table that holds any.
pub fn with_numbers(
    file: &DataFile,
    constants: &BTreeMap<String, Number>,
) -> Option<Arc<DataFile>> {
    match file {
        DataFile::Table(table) if !constants.is_empty() => {
            Some(Arc::new(DataFile::Table(table.with_constants(constants)?)))
        }
        _ => None,
    }
}

/// The scalars of an element that are `bool`s. Any byte but 0 and 1 in one has no defined meaning.
pub struct BoolColumns<'a> {
    layout: &'a Layout,
    columns: Vec<Column>,
}

impl<'a> BoolColumns<'a> {
    pub fn of(layout: &'a Layout, names: &ValueNames) -> Option<Self> {
        let mut columns = (!names.is_empty()).then(|| layout.elem.columns())?;
        columns.retain(|column| {
            names
                .at(column.offset)
                .is_some_and(|values| values.is_closed)
        });
        (!columns.is_empty()).then_some(Self { layout, columns })
    }

    /// Refuses contents that are known to be wrong, and warns of those that may be.
    pub fn check(
        &self,
        name: &Name,
        fill: &mut Fill,
        file: Option<&Fitted>,
    ) -> Result<Option<Diagnostic>> {
        match fill {
            Fill::Pattern(bytes) | Fill::Bytes(bytes) => self.check_bytes(bytes)?,
            Fill::Upload(_) => {
                if let Some(file) = file.filter(|_| self.layout.size_bytes() <= CHECKED_BYTES) {
                    self.check_bytes(&file.to_array()?.bytes)?;
                }
            }
            Fill::Random(Random {
                range: range @ None,
                ..
            }) if self.columns.len() == self.layout.elem.scalars() => {
                *range = Some((0.0, 2.0));
            }
            Fill::Random(Random {
                range: Some((0.0, ..=2.0)),
                ..
            })
            | Fill::Expr(_) => {}
            Fill::Random(_) | Fill::Range => {
                let message = format!(
                    "`{}` gets numbers other than 0 and 1 in a bool, which gives undefined values",
                    **name
                );
                let warning = Diagnostic::new(Severity::Warning, message).at(&name.place);
                return Ok(Some(warning.help("fill it from a list or a file")));
            }
        }
        Ok(None)
    }

    fn check_bytes(&self, bytes: &[u8]) -> Result<()> {
        for (index, element) in bytes.chunks_exact(self.layout.elem.size()).enumerate() {
            for column in &self.columns {
                let value = column.scalar.read(&element[column.offset..]);
                if !matches!(value, Number::Int(0 | 1)) {
                    let field = if column.name.is_empty() {
                        String::new()
                    } else {
                        format!(" in `{}`", column.name)
                    };
                    let message =
                        format!("element {index} has {value}{field}, which is not a bool");
                    return Err(Error::input(message).help("use 0 and 1, or false and true"));
                }
            }
        }
        Ok(())
    }
}
