//! Values that a user may give by name: an enum's constants, and `true` and `false`.

use super::{Number, suggest};

use std::ops::Range;
use std::sync::Arc;

/// An enum, or `bool`. In an [`Elem`](super::Elem) it is the integer that stores it.
#[derive(Clone, Debug, PartialEq)]
pub struct EnumType {
    pub name: String,
    pub constants: Vec<(String, Number)>,
    /// An enum may hold other numbers too, such as two flags together. A `bool` may not.
    pub is_closed: bool,
}

impl EnumType {
    pub fn boolean() -> Self {
        Self {
            name: "bool".into(),
            constants: vec![
                ("false".into(), Number::Int(0)),
                ("true".into(), Number::Int(1)),
            ],
            is_closed: true,
        }
    }

    pub fn value(&self, name: &str) -> Option<Number> {
        let (_, value) = self
            .constants
            .iter()
            .find(|(constant, _)| constant == name)?;
        Some(*value)
    }

    pub fn admits(&self, number: Number) -> bool {
        !self.is_closed
            || self
                .constants
                .iter()
                .any(|(_, value)| value.whole() == number.whole())
    }

    /// The next step, for a word or a number that is none of its values.
    pub fn help(&self, given: &str) -> Option<String> {
        suggest(given, self.constants.iter().map(|(name, _)| name))
    }
}

/// Which scalars of one element are enums or `bool`. It has the element's shape, so an array costs no more than its item.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ValueNames(Option<Arc<NamedPart>>);

#[derive(Debug, PartialEq)]
enum NamedPart {
    Scalar(Arc<EnumType>),
    Array {
        stride: usize,
        item: ValueNames,
    },
    /// The bytes of each field that has any names, in order.
    Fields(Vec<(Range<usize>, ValueNames)>),
}

impl ValueNames {
    pub fn of_scalar(values: Arc<EnumType>) -> Self {
        Self(Some(Arc::new(NamedPart::Scalar(values))))
    }

    /// From each field's bytes and names, in order.
    pub fn of_fields(mut fields: Vec<(Range<usize>, Self)>) -> Self {
        fields.retain(|(_, names)| !names.is_empty());
        Self((!fields.is_empty()).then(|| Arc::new(NamedPart::Fields(fields))))
    }

    /// The names of an array whose items are `stride` bytes apart.
    pub fn repeated(&self, stride: usize) -> Self {
        let array = || {
            Arc::new(NamedPart::Array {
                stride,
                item: self.clone(),
            })
        };
        Self((!self.is_empty()).then(array))
    }

    /// The enum of the scalar that starts at this byte.
    pub fn at(&self, offset: usize) -> Option<&EnumType> {
        match self.0.as_deref()? {
            NamedPart::Scalar(values) => (offset == 0).then_some(values),
            NamedPart::Array { stride, item } => item.at(offset % stride),
            NamedPart::Fields(fields) => {
                let (bytes, names) =
                    fields.get(fields.partition_point(|(bytes, _)| bytes.end <= offset))?;
                names.at(offset.checked_sub(bytes.start)?)
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn enumeration(names: &[&str]) -> EnumType {
        let names = names.iter().map(|name| name.to_string());
        EnumType {
            name: "Mode".into(),
            constants: names.zip((0..).map(Number::Int)).collect(),
            is_closed: false,
        }
    }

    #[test]
    fn names_are_found_in_arrays_inside_structs() {
        let mode = ValueNames::of_scalar(Arc::new(enumeration(&["ADD"])));
        let names = ValueNames::of_fields(vec![
            (0..4, ValueNames::default()),
            (4..12, mode.repeated(4)),
        ]);
        let named: Vec<usize> = (0..16)
            .filter(|&offset| names.at(offset).is_some())
            .collect();
        assert_eq!(named, [4, 8]);
    }

    #[test]
    fn an_enum_holds_any_number_and_a_bool_only_two() {
        assert!(enumeration(&["ADD"]).admits(Number::Int(7)));
        assert!(EnumType::boolean().admits(Number::Float(1.0)));
        assert!(!EnumType::boolean().admits(Number::Int(2)));
    }
}
