//! Rearranging elements: one mechanism for casts, padding, struct fields and colour channels.

use crate::model::{Column, Elem, Number, Scalar};

/// Rec. 709's weights of red, green and blue in grey, as parts of [`LUMA_TOTAL`].
const LUMA_WEIGHTS: [i32; 3] = [2126, 7152, 722];
const LUMA_TOTAL: i32 = 10_000;

/// Where one scalar of an output element comes from.
#[derive(Clone, Debug, PartialEq)]
enum ScalarOrigin {
    At(usize, Scalar),
    /// White, less the value at this offset.
    Inverted(usize, Scalar, f64),
    /// The grey of the red, green and blue at these offsets.
    Luma([usize; 3], Scalar),
    /// The output's own value, which is not scaled.
    Constant(f64),
}

#[derive(Clone, Debug, PartialEq)]
struct ScalarMove {
    from: ScalarOrigin,
    offset: usize,
    scalar: Scalar,
}

/// How each scalar of an output element is made from an input element.
#[derive(Clone, Debug, PartialEq)]
pub struct Mapping {
    pub from_size: usize,
    pub to_size: usize,
    moves: Vec<ScalarMove>,
    /// With a factor, values are scaled, and integers then rounded and clamped. Without one, values keep their
    /// numbers, and one that does not fit is an error.
    factor: Option<f64>,
}

/// An element that a mapping could not convert.
#[derive(Debug)]
pub struct Unconvertible {
    pub index: usize,
    pub reason: String,
}

/// One side of a mapping between pixels.
#[derive(Clone, Copy)]
pub struct Pixel<'a> {
    pub scalar: Scalar,
    /// A letter for each lane, as in [`crate::model::ChannelOrder::lanes`]; `_` is padding.
    pub lanes: &'a str,
    /// The stored value of white, and of an opaque alpha.
    pub white: f64,
}

impl Pixel<'_> {
    fn size(&self) -> usize {
        self.lanes.len() * self.scalar.size()
    }

    fn offset(&self, lane: char) -> Option<usize> {
        let index = self.lanes.find(lane)?;
        Some(index * self.scalar.size())
    }

    /// Where an output's `lane` comes from, if this pixel has anything for it.
    fn origin(&self, lane: char) -> Option<ScalarOrigin> {
        let at = |lane| Some(ScalarOrigin::At(self.offset(lane)?, self.scalar));
        let luma = || {
            let offsets = [self.offset('r')?, self.offset('g')?, self.offset('b')?];
            Some(ScalarOrigin::Luma(offsets, self.scalar))
        };
        match lane {
            'a' => at('a'),
            'l' => at('l').or_else(luma).or_else(|| at('r')),
            colour => at(colour).or_else(|| at('l')),
        }
    }
}

impl Mapping {
    /// Moves each column of `from` into the column of `to` at the same position.
    pub fn columns(from: &[Column], from_size: usize, to: &[Column], to_size: usize) -> Self {
        let moves = from.iter().zip(to).map(|(from, to)| ScalarMove {
            from: ScalarOrigin::At(from.offset, from.scalar),
            offset: to.offset,
            scalar: to.scalar,
        });
        Self {
            from_size,
            to_size,
            moves: moves.collect(),
            factor: None,
        }
    }

    /// Leaves elements of `size` bytes as they are.
    pub fn identity(size: usize) -> Self {
        Self::columns(&[], size, &[], size)
    }

    /// From `lanes` packed scalars to one vector.
    pub fn group(from: Scalar, to: Scalar, lanes: usize) -> Self {
        let packed = Elem::Vector(from, lanes).columns();
        let vector = Elem::Vector(to, lanes);
        Self::columns(
            &packed,
            from.size() * lanes,
            &vector.columns(),
            vector.size(),
        )
    }

    /// From a vector to its packed scalars, which drops a 3-vector's padding.
    pub fn strip(scalar: Scalar, lanes: usize) -> Self {
        let vector = Elem::Vector(scalar, lanes);
        let columns = vector.columns();
        Self::columns(&columns, vector.size(), &columns, scalar.size() * lanes)
    }

    /// Scales one white to the other. A colour that `from` lacks is 0, and an alpha that it lacks is opaque.
    pub(super) fn pixels(from: Pixel<'_>, to: Pixel<'_>) -> Self {
        let missing = |lane| ScalarOrigin::Constant(if lane == 'a' { to.white } else { 0.0 });
        let lanes = to.lanes.char_indices().filter(|(_, lane)| *lane != '_');
        let moves = lanes.map(|(index, lane)| ScalarMove {
            from: from.origin(lane).unwrap_or_else(|| missing(lane)),
            offset: index * to.scalar.size(),
            scalar: to.scalar,
        });
        Self {
            from_size: from.size(),
            to_size: to.size(),
            moves: moves.collect(),
            factor: Some(to.white / from.white),
        }
    }

    /// Between two arrangements of the same channel type, such as `l` and `rgba`. `one` is an opaque alpha.
    pub fn channels(scalar: Scalar, from: &str, to: &str, one: f64) -> Self {
        let pixel = |lanes| Pixel {
            scalar,
            lanes,
            white: one,
        };
        Self::pixels(pixel(from), pixel(to))
    }

    pub(super) fn scaled_by(self, factor: f64) -> Self {
        let factor = Some(factor);
        Self { factor, ..self }
    }

    /// Makes values keep their numbers, so that one that does not fit is an error.
    pub(super) fn unscaled(self) -> Self {
        let factor = None;
        Self { factor, ..self }
    }

    /// For grey pixels whose first lane counts down from `white`.
    pub(super) fn with_grey_inverted(mut self, white: f64) -> Self {
        for step in &mut self.moves {
            if let ScalarOrigin::At(0, scalar) = step.from {
                step.from = ScalarOrigin::Inverted(0, scalar, white);
            }
        }
        self
    }

    pub fn is_identity(&self) -> bool {
        let stays = |step: &ScalarMove| self.copied_from(step) == Some(step.offset);
        self.from_size == self.to_size && self.moves.iter().all(stays)
    }

    /// The offset of the input's bytes, if a move is a plain copy of them.
    fn copied_from(&self, step: &ScalarMove) -> Option<usize> {
        let ScalarOrigin::At(offset, scalar) = step.from else {
            return None;
        };
        let keeps_value = self.factor.is_none_or(|factor| factor == 1.0);
        (scalar == step.scalar && keeps_value).then_some(offset)
    }

    /// Converts whole elements.
    pub fn apply(&self, from: &[u8]) -> Result<Vec<u8>, Unconvertible> {
        let mut out = vec![0; from.len() / self.from_size * self.to_size];
        for step in &self.moves {
            match (self.copied_from(step), &step.from) {
                (Some(offset), _) => self.copy_scalar(step, offset, from, &mut out),
                (None, ScalarOrigin::Constant(_)) => self.repeat_scalar(step, &mut out)?,
                (None, _) => self.convert_scalar(step, from, &mut out)?,
            }
        }
        Ok(out)
    }

    fn copy_scalar(&self, step: &ScalarMove, offset: usize, from: &[u8], out: &mut [u8]) {
        let inputs = from.chunks_exact(self.from_size);
        let pairs = inputs.zip(out.chunks_exact_mut(self.to_size));
        match step.scalar.size() {
            1 => pairs.for_each(|(from, to)| to[step.offset] = from[offset]),
            size => pairs.for_each(|(from, to)| {
                to[step.offset..][..size].copy_from_slice(&from[offset..][..size]);
            }),
        }
    }

    /// A constant is worked out once, since the alpha of every RGB picture is one.
    fn repeat_scalar(&self, step: &ScalarMove, out: &mut [u8]) -> Result<(), Unconvertible> {
        let mut bytes = [0; 8];
        step.scalar
            .write(self.value(step, &[]), &mut bytes)
            .map_err(|reason| Unconvertible { index: 0, reason })?;
        for (place, &byte) in (step.offset..).zip(&bytes[..step.scalar.size()]) {
            for element in out.chunks_exact_mut(self.to_size) {
                element[place] = byte;
            }
        }
        Ok(())
    }

    fn convert_scalar(
        &self,
        step: &ScalarMove,
        from: &[u8],
        out: &mut [u8],
    ) -> Result<(), Unconvertible> {
        let inputs = from.chunks_exact(self.from_size);
        for (index, (from, to)) in inputs.zip(out.chunks_exact_mut(self.to_size)).enumerate() {
            step.scalar
                .write(self.value(step, from), &mut to[step.offset..])
                .map_err(|reason| Unconvertible { index, reason })?;
        }
        Ok(())
    }

    #[inline]
    fn value(&self, step: &ScalarMove, from: &[u8]) -> Number {
        let value = match step.from {
            ScalarOrigin::At(offset, scalar) => scalar.read(&from[offset..]),
            ScalarOrigin::Inverted(offset, scalar, white) => {
                Number::Float(white - scalar.read(&from[offset..]).to_f64())
            }
            ScalarOrigin::Luma(offsets, scalar) => {
                let rgb = offsets.map(|offset| scalar.read(&from[offset..]));
                let stays_integer =
                    self.factor.is_none() && !scalar.is_float() && !step.scalar.is_float();
                let exact = stays_integer.then(|| integer_luma(rgb)).flatten();
                exact.unwrap_or_else(|| float_luma(rgb))
            }
            ScalarOrigin::Constant(value) => return scale(Number::Float(value), 1.0, step.scalar),
        };
        match self.factor {
            Some(factor) => scale(value, factor, step.scalar),
            None => value,
        }
    }
}

/// Multiplies by `factor`. For an integer type, the result is rounded and clamped.
#[inline]
fn scale(value: Number, factor: f64, to: Scalar) -> Number {
    let scaled = value.to_f64() * factor;
    if to.is_float() {
        return Number::Float(scaled);
    }
    let (min, max) = to.int_range();
    let max = max.min(i64::MAX.into());
    Number::Int((scaled.round() as i64).clamp(min as i64, max as i64))
}

#[inline]
fn float_luma(rgb: [Number; 3]) -> Number {
    let [red, green, blue] = rgb.map(Number::to_f64);
    // A grey pixel keeps its exact value.
    if red == green && green == blue {
        return rgb[0];
    }
    let weights = LUMA_WEIGHTS.map(|weight| f64::from(weight) / f64::from(LUMA_TOTAL));
    Number::Float(weights[0] * red + weights[1] * green + weights[2] * blue)
}

/// The nearest integer to the grey, without the rounding that a double would give 64-bit samples.
fn integer_luma(rgb: [Number; 3]) -> Option<Number> {
    let total = i128::from(LUMA_TOTAL);
    let mut sum = total / 2;
    for (value, weight) in rgb.into_iter().zip(LUMA_WEIGHTS) {
        sum += value.whole()? * i128::from(weight);
    }
    Number::from_whole(sum.div_euclid(total))
}
