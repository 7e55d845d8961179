//! OpenCL C's rules for which scalar or vector an expression gives.

use super::builtins::{Builtin, lane_count};
use crate::model::{Elem, Scalar};
use crate::syntax::integer_value;
use crate::syntax::tree::{BinaryOperator, Precedence};

fn integer(size: usize, is_signed: bool) -> Option<Scalar> {
    let mut integers = Scalar::ALL.into_iter().filter(|scalar| !scalar.is_float());
    integers.find(|scalar| scalar.size() == size && scalar.is_signed() == is_signed)
}

/// The integer type of another size, for types whose size depends on the device.
pub fn resized(elem: &Elem, size: usize) -> Option<Elem> {
    match elem.vector()? {
        (scalar, 1) if !scalar.is_float() => Some(integer(size, scalar.is_signed())?.into()),
        _ => None,
    }
}

pub fn with_lanes(elem: &Elem, lanes: usize) -> Option<Elem> {
    Some(Elem::Vector(elem.vector()?.0, lanes))
}

pub fn of_literal(text: &str) -> Option<Elem> {
    if text.ends_with('\'') {
        return Some(Scalar::I32.into());
    }
    let Some(value) = integer_value(text) else {
        return Some(match text.chars().last()?.to_ascii_lowercase() {
            'f' => Scalar::F32.into(),
            'h' => Scalar::F16.into(),
            _ => Scalar::F64.into(),
        });
    };
    let is_unsigned = text.contains(['u', 'U']);
    let may_be_unsigned = is_unsigned || text.starts_with('0');
    let least_size = if text.contains(['l', 'L']) { 8 } else { 4 };
    let fits = |scalar: &Scalar| {
        let has_fitting_sign = if scalar.is_signed() {
            !is_unsigned
        } else {
            may_be_unsigned
        };
        has_fitting_sign && scalar.size() >= least_size && i128::from(value) <= scalar.int_range().1
    };
    let candidates = [Scalar::I32, Scalar::U32, Scalar::I64, Scalar::U64];
    candidates.into_iter().find(fits).map(Elem::from)
}

/// Of one of the compiler's macros.
pub fn of_constant(name: &str) -> Option<Elem> {
    let scalar = match name {
        "true" | "false" | "INT_MAX" | "INT_MIN" => Scalar::I32,
        "UINT_MAX" => Scalar::U32,
        "INFINITY" | "NAN" | "MAXFLOAT" | "HUGE_VALF" | "FLT_MAX" | "FLT_MIN" | "FLT_EPSILON" => {
            Scalar::F32
        }
        "HUGE_VAL" | "DBL_MAX" | "DBL_MIN" | "DBL_EPSILON" => Scalar::F64,
        _ if name.starts_with("M_") && name.ends_with("_F") => Scalar::F32,
        _ if name.starts_with("M_") => Scalar::F64,
        _ => return None,
    };
    Some(scalar.into())
}

/// Scalars narrower than `int` are widened. Vectors are not.
pub fn promoted(elem: &Elem) -> Elem {
    match elem.vector() {
        Some((scalar, 1)) if !scalar.is_float() && scalar.size() < 4 => Scalar::I32.into(),
        _ => elem.clone(),
    }
}

/// The type to which two operands are converted.
pub fn common(left: &Elem, right: &Elem) -> Option<Elem> {
    let rank = |elem: &Elem| {
        let (scalar, lanes) = elem.vector()?;
        Some((lanes, scalar.is_float(), scalar.size(), !scalar.is_signed()))
    };
    [promoted(left), promoted(right)]
        .into_iter()
        .max_by_key(rank)
}

/// The type of a comparison of such operands.
pub fn truth(operand: Option<&Elem>) -> Option<Elem> {
    match operand?.vector()? {
        (_, 1) => Some(Scalar::I32.into()),
        (scalar, lanes) => Some(Elem::Vector(integer(scalar.size(), true)?, lanes)),
    }
}

pub fn of_binary(left: &Elem, operator: BinaryOperator, right: &Elem) -> Option<Elem> {
    match operator.precedence() {
        Precedence::Shift => Some(promoted(left)),
        Precedence::Comparison | Precedence::Equality | Precedence::And | Precedence::Or => {
            truth(common(left, right).as_ref())
        }
        _ => common(left, right),
    }
}

/// The lanes that a name such as `xy`, `s0a` or `hi` picks from a vector.
pub fn swizzle(name: &str, lanes: usize) -> Option<Vec<usize>> {
    let padded = lanes.next_power_of_two();
    let lane = |letter: char| "xyzw".find(letter).or("rgba".find(letter));
    match name {
        "lo" => Some((0..padded / 2).collect()),
        "hi" => Some((padded / 2..padded).collect()),
        "even" => Some((0..padded).step_by(2).collect()),
        "odd" => Some((1..padded).step_by(2).collect()),
        _ => match name.strip_prefix(['s', 'S']) {
            Some(digits) => digits
                .chars()
                .map(|digit| Some(digit.to_digit(16)? as usize))
                .collect(),
            None => name.chars().map(lane).collect(),
        },
    }
}

/// What a built-in function returns. Most return the type of their widest argument.
pub fn of_builtin(name: &str, arguments: &[Option<Elem>]) -> Option<Elem> {
    let first = arguments.first().and_then(Option::as_ref);
    if let Some(named) = name.strip_prefix("convert_").or(name.strip_prefix("as_")) {
        return Elem::parse(named.split('_').next()?);
    }
    match Builtin::named(name) {
        Some(Builtin::ReadImage) => return Some(Elem::Vector(pixel_scalar(name), 4)),
        Some(Builtin::VectorLoad { .. }) if name.contains("half") => {
            return Some(Elem::Vector(Scalar::F32, lane_count(name)));
        }
        Some(Builtin::VectorLoad { lanes, .. }) => {
            return with_lanes(arguments.get(1)?.as_ref()?, lanes);
        }
        Some(Builtin::Atomic { .. }) => return first.cloned(),
        _ => {}
    }
    match name.strip_prefix("fast_").unwrap_or(name) {
        "get_work_dim" => Some(Scalar::U32.into()),
        "get_image_dim" => Some(Elem::Vector(Scalar::I32, 2)),
        "any" | "all" | "vec_step" => Some(Scalar::I32.into()),
        _ if name.starts_with("get_image_") => Some(Scalar::I32.into()),
        _ if name.contains("sub_group") && name.starts_with("get_") => Some(Scalar::U32.into()),
        _ if name.starts_with("get_") => Some(Scalar::U64.into()),
        _ if name.starts_with("is") || name == "signbit" => truth(first),
        "dot" | "length" | "distance" => with_lanes(first?, 1),
        "ilogb" => Some(Elem::Vector(Scalar::I32, first?.vector()?.1)),
        "abs" | "abs_diff" => {
            let (scalar, lanes) = first?.vector()?;
            Some(Elem::Vector(integer(scalar.size(), false)?, lanes))
        }
        _ => {
            let lanes = arguments.iter().flatten().map(Elem::scalars).max()?;
            with_lanes(first?, lanes)
        }
    }
}

fn pixel_scalar(read_function: &str) -> Scalar {
    match read_function.trim_start_matches("read_image") {
        "i" => Scalar::I32,
        "ui" => Scalar::U32,
        "h" => Scalar::F16,
        _ => Scalar::F32,
    }
}
