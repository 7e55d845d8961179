//! Rearranging elements: one mechanism for casts, padding, struct fields and colour channels.

use crate::model::{Column, Elem, Number, Scalar};

#[derive(Clone, Debug, PartialEq)]
enum Input {
    At(usize, Scalar),
    /// The grey of the red, green and blue at these offsets.
    Luma([usize; 3], Scalar),
    Constant(f64),
}

#[derive(Clone, Debug, PartialEq)]
struct Move {
    from: Input,
    offset: usize,
    scalar: Scalar,
}

/// How each scalar of an output element is made from an input element.
#[derive(Clone, Debug, PartialEq)]
pub struct Mapping {
    pub from_size: usize,
    pub to_size: usize,
    moves: Vec<Move>,
    /// For colours: the factor between the two scales. Results are rounded.
    rescale: Option<f64>,
    clamps: bool,
}

/// One side of a mapping between pixels.
#[derive(Clone, Copy)]
pub struct Pixel<'a> {
    pub scalar: Scalar,
    /// As in [`crate::model::ChannelOrder::lanes`]; `_` is padding.
    pub lanes: &'a str,
    pub white: f64,
}

impl Pixel<'_> {
    fn offset(&self, lane: char) -> Option<usize> {
        self.lanes
            .find(lane)
            .map(|index| index * self.scalar.size())
    }
}

impl Mapping {
    /// Moves each column of `from` into the column of `to` at the same position.
    pub fn columns(from: &[Column], from_size: usize, to: &[Column], to_size: usize) -> Self {
        let pair = |(from, to): (&Column, &Column)| Move {
            from: Input::At(from.offset, from.scalar),
            offset: to.offset,
            scalar: to.scalar,
        };
        Self {
            from_size,
            to_size,
            moves: from.iter().zip(to).map(pair).collect(),
            rescale: None,
            clamps: true,
        }
    }

    /// From `lanes` packed scalars to one vector.
    pub fn group(from: Scalar, to: Scalar, lanes: usize) -> Self {
        let (from_columns, to) = (Elem::Vector(from, lanes).columns(), Elem::Vector(to, lanes));
        Self::columns(&from_columns, from.size() * lanes, &to.columns(), to.size())
    }

    /// From a vector to its packed scalars, which drops a 3-vector's padding.
    pub fn strip(scalar: Scalar, lanes: usize) -> Self {
        let elem = Elem::Vector(scalar, lanes);
        Self::columns(
            &elem.columns(),
            elem.size(),
            &elem.columns(),
            scalar.size() * lanes,
        )
    }

    pub(super) fn pixels(from: Pixel<'_>, to: Pixel<'_>) -> Self {
        let input = |lane: char| {
            let grey = from.offset('l').filter(|_| lane != 'a');
            let colour = ['r', 'g', 'b'].map(|lane| from.offset(lane));
            match (from.offset(lane).or(grey), lane, colour) {
                (Some(offset), ..) => Input::At(offset, from.scalar),
                (None, 'l', [Some(r), Some(g), Some(b)]) => Input::Luma([r, g, b], from.scalar),
                (None, 'l', [Some(r), ..]) => Input::At(r, from.scalar),
                (None, 'a', _) => Input::Constant(from.white),
                _ => Input::Constant(0.0),
            }
        };
        let lanes = to.lanes.char_indices().filter(|(_, lane)| *lane != '_');
        let moves = lanes.map(|(at, lane)| Move {
            from: input(lane),
            offset: at * to.scalar.size(),
            scalar: to.scalar,
        });
        Self {
            from_size: from.lanes.len() * from.scalar.size(),
            to_size: to.lanes.len() * to.scalar.size(),
            moves: moves.collect(),
            rescale: Some(to.white / from.white),
            clamps: true,
        }
    }

    /// Between two arrangements of the same channel type, such as `l` and `rgba`. `one` is an opaque alpha.
    pub fn channels(scalar: Scalar, from: &str, to: &str, one: f64) -> Self {
        Self::pixels(
            Pixel {
                scalar,
                lanes: from,
                white: one,
            },
            Pixel {
                scalar,
                lanes: to,
                white: one,
            },
        )
    }

    pub(super) fn rescaled(self, factor: f64) -> Self {
        Self {
            rescale: Some(factor),
            ..self
        }
    }

    /// For pixels that keep their numbers: one that does not fit is an error. A grey made from colours is rounded.
    pub(super) fn unscaled(self, rounds: bool) -> Self {
        Self {
            rescale: rounds.then_some(1.0),
            clamps: false,
            ..self
        }
    }

    fn copies(&self, step: &Move) -> Option<usize> {
        match step.from {
            Input::At(offset, scalar)
                if scalar == step.scalar && self.rescale.unwrap_or(1.0) == 1.0 =>
            {
                Some(offset)
            }
            _ => None,
        }
    }

    pub fn is_identity(&self) -> bool {
        self.from_size == self.to_size
            && self
                .moves
                .iter()
                .all(|step| self.copies(step) == Some(step.offset))
    }

    /// Converts whole elements. A failure gives the element's index in `from`, and the reason.
    pub fn apply(&self, from: &[u8]) -> Result<Vec<u8>, (usize, String)> {
        let mut out = vec![0; from.len() / self.from_size * self.to_size];
        for step in &self.moves {
            let pairs = from
                .chunks_exact(self.from_size)
                .zip(out.chunks_exact_mut(self.to_size));
            match (self.copies(step), step.scalar.size()) {
                (Some(at), 1) => pairs.for_each(|(from, to)| to[step.offset] = from[at]),
                (Some(at), size) => pairs.for_each(|(from, to)| {
                    to[step.offset..][..size].copy_from_slice(&from[at..][..size]);
                }),
                (None, _) => {
                    for (index, (from, to)) in pairs.enumerate() {
                        let value = self.value(step, from);
                        step.scalar
                            .write(value, &mut to[step.offset..])
                            .map_err(|why| (index, why))?;
                    }
                }
            }
        }
        Ok(out)
    }

    #[inline]
    fn value(&self, step: &Move, from: &[u8]) -> Number {
        let value = match step.from {
            Input::At(offset, scalar) => scalar.read(&from[offset..]),
            Input::Constant(value) => Number::Float(value),
            Input::Luma(offsets, scalar) => {
                let [r, g, b] = offsets.map(|offset| scalar.read(&from[offset..]).to_f64());
                // Rec. 709 weights; a grey pixel keeps its exact value.
                Number::Float(if r == g && g == b {
                    r
                } else {
                    0.2126 * r + 0.7152 * g + 0.0722 * b
                })
            }
        };
        match self.rescale.map(|factor| value.to_f64() * factor) {
            None => value,
            Some(scaled) if step.scalar.is_float() => Number::Float(scaled),
            // An alpha that the file lacks is as opaque as the type allows.
            Some(scaled) if !self.clamps && !matches!(step.from, Input::Constant(_)) => {
                Number::Float(scaled.round())
            }
            Some(scaled) => {
                let (min, max) = step.scalar.int_range();
                Number::Int(
                    (scaled.round() as i64).clamp(min as i64, max.min(i64::MAX.into()) as i64),
                )
            }
        }
    }
}
