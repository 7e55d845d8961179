//! From a type probe's answers to elements. A compiler's numbers are checked like any other input.

use super::questions::{
    AnswerSlot, EnumQuestion, ItemQuestion, StructQuestion, TypeProbe, TypeQuestion,
};
use super::shapes::Obstacle;
use crate::model::{Elem, EnumType, Field, Number, Scalar, StructType, ValueNames, limits};
use crate::syntax::Span;
use std::sync::Arc;

/// How many of one type's parts are warned about.
const MOST_OPAQUE_PARTS: usize = 5;

#[derive(Clone, Debug)]
pub struct ResolvedType {
    /// `None` if not even its bytes can be listed.
    pub elem: Option<Elem>,
    pub names: ValueNames,
    pub opaque_parts: Vec<OpaquePart>,
}

/// A type, or a field of it, that is not understood.
#[derive(Clone, Debug)]
pub struct OpaquePart {
    /// As in `.inner.either`; empty for the whole.
    pub path: String,
    pub obstacle: Obstacle,
    pub span: Option<Span>,
}

impl ResolvedType {
    pub fn unanswered() -> Self {
        Self::without_elem(Obstacle::NoAnswer, None)
    }

    fn without_elem(obstacle: Obstacle, span: Option<Span>) -> Self {
        let whole = OpaquePart {
            path: String::new(),
            obstacle,
            span,
        };
        Self {
            elem: None,
            names: ValueNames::default(),
            opaque_parts: vec![whole],
        }
    }
}

/// A type with all that is known of it.
#[derive(Clone)]
struct MeasuredType {
    item: Elem,
    dims: Vec<usize>,
    /// Kept here, as counting them in structs that share structs can take exponential time.
    scalars: usize,
    names: ValueNames,
    opaque_parts: Vec<OpaquePart>,
}

impl MeasuredType {
    fn plain(item: Elem, names: ValueNames) -> Self {
        Self {
            scalars: item.scalars(),
            item,
            dims: Vec::new(),
            names,
            opaque_parts: Vec::new(),
        }
    }

    fn bytes(question: &TypeQuestion, size: usize, obstacle: Obstacle) -> Self {
        let whole = OpaquePart {
            path: String::new(),
            obstacle,
            span: question.span,
        };
        Self {
            opaque_parts: vec![whole],
            ..Self::plain(Elem::opaque(&question.name, size), ValueNames::default())
        }
    }
}

struct AnswerReader<'a> {
    answers: &'a [u32],
    enums: Vec<Arc<EnumType>>,
    /// The structs that have been read so far.
    structs: Vec<Result<MeasuredType, Obstacle>>,
}

impl TypeProbe<'_> {
    /// One for each wanted type, in order.
    pub fn read(&self, answers: &[u32]) -> Vec<ResolvedType> {
        let mut reader = AnswerReader {
            answers,
            enums: Vec::new(),
            structs: Vec::new(),
        };
        reader.enums = self
            .enums
            .iter()
            .map(|question| Arc::new(reader.read_enum(question)))
            .collect();
        for question in &self.structs {
            let measured = reader.read_struct(question);
            reader.structs.push(measured);
        }
        self.roots
            .iter()
            .map(|question| reader.read_root(question))
            .collect()
    }
}

impl AnswerReader<'_> {
    fn number(&self, slot: AnswerSlot) -> usize {
        self.answers
            .get(slot.0)
            .map_or(0, |&answer| answer as usize)
    }

    fn read_root(&self, question: &TypeQuestion) -> ResolvedType {
        let Some(MeasuredType {
            item,
            dims,
            scalars,
            names,
            opaque_parts,
        }) = self.read_type(question)
        else {
            return ResolvedType::without_elem(Obstacle::NoFields, question.span);
        };
        if scalars > limits::STRUCT_SCALARS {
            return ResolvedType::without_elem(Obstacle::TooLarge, question.span);
        }
        let elem = if dims.is_empty() {
            item
        } else {
            Elem::array(item, dims)
        };
        ResolvedType {
            elem: Some(elem),
            names,
            opaque_parts,
        }
    }

    /// `None` for a type that takes no room.
    fn read_type(&self, question: &TypeQuestion) -> Option<MeasuredType> {
        let sizes: Vec<usize> = question
            .sizes
            .iter()
            .map(|&slot| self.number(slot))
            .collect();
        if sizes.contains(&0) {
            return None;
        }
        if sizes
            .windows(2)
            .any(|pair| !pair[0].is_multiple_of(pair[1]))
        {
            return Some(MeasuredType::bytes(
                question,
                sizes[0],
                Obstacle::Disagreement,
            ));
        }
        let item_size = *sizes.last()?;
        let item = self
            .read_item(&question.item, item_size)
            .and_then(|item| {
                if item.item.size() == item_size {
                    Ok(item)
                } else {
                    Err(Obstacle::Disagreement)
                }
            })
            .unwrap_or_else(|obstacle| MeasuredType::bytes(question, item_size, obstacle));
        let count = sizes[0] / item_size;
        Some(MeasuredType {
            dims: sizes.windows(2).map(|pair| pair[0] / pair[1]).collect(),
            scalars: item.scalars.saturating_mul(count),
            names: item.names.repeated(item_size),
            ..item
        })
    }

    fn read_item(&self, question: &ItemQuestion, size: usize) -> Result<MeasuredType, Obstacle> {
        let integer = |is_signed| integer_of(size, is_signed).ok_or(Obstacle::Disagreement);
        let unnamed = |elem| MeasuredType::plain(elem, ValueNames::default());
        let named = |scalar: Scalar, values| {
            MeasuredType::plain(scalar.into(), ValueNames::of_scalar(values))
        };
        match question {
            ItemQuestion::Numbers(elem) => Ok(unnamed(elem.clone())),
            ItemQuestion::Integer { is_signed } => Ok(unnamed(integer(*is_signed)?.into())),
            ItemQuestion::Bool => Ok(named(integer(false)?, Arc::new(EnumType::boolean()))),
            ItemQuestion::Enum(index) => {
                // Compilers make an enum unsigned where they can, but people write it as an `int`.
                let values = &self.enums[*index];
                let limit = 1 << (8 * size.min(8) - 1);
                let is_signed = values
                    .constants
                    .iter()
                    .all(|(_, value)| value.whole() < Some(limit));
                Ok(named(integer(is_signed)?, values.clone()))
            }
            ItemQuestion::Struct(index) => self.structs[*index].clone(),
            ItemQuestion::Unknown(obstacle, code) => {
                let builtin = self
                    .number(*code)
                    .checked_sub(1)
                    .and_then(|index| Elem::builtins().nth(index));
                builtin.map(unnamed).ok_or(obstacle.clone())
            }
            ItemQuestion::Bytes(obstacle) => Err(obstacle.clone()),
        }
    }

    fn read_enum(&self, question: &EnumQuestion) -> EnumType {
        let constant = |(name, slots): &(String, [AnswerSlot; 3])| {
            let [low, high, is_negative] = slots.map(|slot| self.number(slot) as u64);
            let bits = high << 32 | low;
            let value = if is_negative == 0 && (bits as i64) < 0 {
                Number::Big(bits)
            } else {
                Number::Int(bits as i64)
            };
            (name.clone(), value)
        };
        EnumType {
            name: question.name.clone(),
            constants: question.constants.iter().map(constant).collect(),
            is_closed: false,
        }
    }

    fn read_struct(&self, question: &StructQuestion) -> Result<MeasuredType, Obstacle> {
        let size = self.number(question.size);
        let mut fields: Vec<Field> = Vec::new();
        let mut names = Vec::new();
        let mut opaque_parts = Vec::new();
        let mut scalars: usize = 0;
        for (name, offset, of_field) in &question.fields {
            let Some(measured) = self.read_type(of_field) else {
                continue;
            };
            let field = Field {
                name: name.clone(),
                offset: self.number(*offset),
                elem: measured.item,
                dims: measured.dims,
            };
            let taken = fields.last().map_or(0, |last| last.offset + last.size());
            if field.offset < taken || field.offset + field.size() > size {
                return Err(Obstacle::Disagreement);
            }
            scalars = scalars.saturating_add(measured.scalars);
            names.push((field.offset..field.offset + field.size(), measured.names));
            opaque_parts.extend(measured.opaque_parts.into_iter().map(|part| OpaquePart {
                path: format!(".{name}{}", part.path),
                ..part
            }));
            fields.push(field);
        }
        if fields.is_empty() {
            return Err(Obstacle::NoFields);
        }
        opaque_parts.truncate(MOST_OPAQUE_PARTS);
        Ok(MeasuredType {
            item: Elem::Struct(Arc::new(StructType {
                name: question.name.clone(),
                size,
                fields,
            })),
            dims: Vec::new(),
            scalars,
            names: ValueNames::of_fields(names),
            opaque_parts,
        })
    }
}

fn integer_of(size: usize, is_signed: bool) -> Option<Scalar> {
    let fits = |scalar: &Scalar| {
        !scalar.is_float() && scalar.size() == size && scalar.is_signed() == is_signed
    };
    Scalar::ALL.into_iter().find(fits)
}
