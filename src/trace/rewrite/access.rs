//! Reading and changing variables and memory.
//!
//! An access to memory takes its address through the recorder, which gives a harmless one in place of a bad one. So
//! the access stays an lvalue in its own expression, and the order of evaluation is the compiler's as before.

use super::expression::Modification;
use super::rewriter::{Detail, Rewriter, region_text};
use crate::model::Space;
use crate::syntax::symbols::{SymbolId, SymbolKind};
use crate::syntax::tree::*;
use crate::syntax::{Span, print};
use crate::trace::memory::symbol_of;
use crate::trace::numbers::swizzle;
use crate::trace::sites::{Lanes, RegionId, SiteId, SiteKind};
use crate::trace::types::Type;

/// An object in memory.
struct Object {
    /// Rewritten, but for the access itself.
    rewritten: String,
    /// As the source has it, for where it is not evaluated.
    written: String,
    held: Type,
    region: Option<RegionId>,
    span: Span,
}

/// An lvalue, parted into what has an address and the lanes of it that are meant.
struct Lvalue<'e> {
    whole: Whole<'e>,
    /// Rewritten, as in `.xy`. It is empty for all of the object.
    selection: String,
    /// `None` also where only the run tells which lanes.
    lanes: Option<Lanes>,
}

#[derive(Clone, Copy)]
enum Whole<'e> {
    Named(&'e Expression),
    /// What this points to, as in `p->x` for a pointer to a vector.
    Pointee(&'e Expression),
}

impl Rewriter<'_> {
    /// Whether it has an address, or is lanes of something that has.
    pub fn is_lvalue(&self, expression: &Expression) -> bool {
        match &expression.without_parentheses().kind {
            ExpressionKind::Name(name) => name.symbol.is_some_and(|id| {
                let kind = self.types.symbols[id].kind;
                matches!(kind, SymbolKind::Variable | SymbolKind::Parameter)
            }),
            ExpressionKind::Member {
                object, is_arrow, ..
            } => *is_arrow || self.is_lvalue(object),
            ExpressionKind::Index { array, .. } => {
                matches!(self.types.of(array), Type::Pointer(_)) || self.is_lvalue(array)
            }
            ExpressionKind::Prefix(PrefixOperator::Dereference, _) => true,
            _ => false,
        }
    }

    /// Whether reading it goes through an index or a pointer, or sees what other work-items wrote.
    fn is_checked_read(&self, lvalue: &Expression) -> bool {
        match &lvalue.without_parentheses().kind {
            ExpressionKind::Name(name) => name.symbol.is_some_and(|id| {
                let is_shared = matches!(self.memory.space_of(id), Space::Local | Space::Global);
                is_shared && self.memory.region_of(id).is_some()
            }),
            ExpressionKind::Member {
                object,
                is_arrow: false,
                ..
            } => self.is_checked_read(object),
            _ => true,
        }
    }

    /// An lvalue with all that leads to it rewritten, and no access of its own.
    pub fn place(&mut self, lvalue: &Expression) -> String {
        match &lvalue.kind {
            ExpressionKind::Name(name) => name.text.to_string(),
            ExpressionKind::Parenthesized(inner) => format!("({})", self.place(inner)),
            ExpressionKind::Prefix(PrefixOperator::Dereference, pointer) => {
                format!("(*{})", self.value(pointer))
            }
            ExpressionKind::Index { array, index } => {
                let array = match self.types.of(array) {
                    Type::Other => self.place(array),
                    _ => self.value(array),
                };
                format!("{array}[{}]", self.value(index))
            }
            ExpressionKind::Member {
                object,
                is_arrow: true,
                name,
            } => format!("{}->{}", self.value(object), name.text),
            ExpressionKind::Member { object, name, .. } => {
                format!("{} .{}", self.place(object), name.text)
            }
            _ => self.value(lvalue),
        }
    }

    fn part<'e>(&mut self, lvalue: &'e Expression) -> Lvalue<'e> {
        match &lvalue.without_parentheses().kind {
            ExpressionKind::Member {
                object,
                is_arrow,
                name,
            } if self.types.object_of(object, *is_arrow).is_number() => {
                let vector = self.types.object_of(object, *is_arrow);
                let outer = match is_arrow {
                    true => Lvalue::all_of(Whole::Pointee(object)),
                    false => self.part(object),
                };
                let count = vector.elem().map(|elem| elem.scalars());
                outer.narrowed(
                    &name.text,
                    count.and_then(|count| swizzle(&name.text, count)),
                )
            }
            ExpressionKind::Index { array, index }
                if self.types.of(array).is_number() && self.types.of(index).is_number() =>
            {
                let outer = self.part(array);
                Lvalue {
                    selection: format!("{}[{}]", outer.selection, self.value(index)),
                    lanes: None,
                    ..outer
                }
            }
            _ => Lvalue::all_of(Whole::Named(lvalue)),
        }
    }

    fn object(&mut self, whole: Whole<'_>) -> Object {
        match whole {
            Whole::Named(lvalue) => Object {
                rewritten: self.place(lvalue),
                written: print::expression(lvalue),
                held: self.types.of(lvalue),
                region: self.memory.home_of(lvalue),
                span: lvalue.span,
            },
            Whole::Pointee(pointer) => Object {
                rewritten: format!("(*{})", self.value(pointer)),
                written: format!("*{}", print::expression(pointer)),
                held: self.types.object_of(pointer, true),
                region: self.memory.target_of(pointer),
                span: pointer.span,
            },
        }
    }

    /// Reads a name, an element, a member or what a pointer points to.
    pub fn read(&mut self, expression: &Expression) -> String {
        let Lvalue {
            whole,
            selection,
            lanes,
        } = self.part(expression);
        if let Whole::Named(named) = whole {
            let is_data = is_data(&self.types.of(named));
            if !(is_data && self.is_lvalue(named) && self.is_checked_read(named)) {
                return self.place(named) + &selection;
            }
        }
        let object = self.object(whole);
        if self.ignores(object.region) {
            return object.rewritten + &selection;
        }

        // The debugger shows the whole vector.
        let lanes = lanes.filter(|_| self.is_counting());
        let spared = spared_bytes(&object.held, lanes.as_ref()).unwrap_or_default();
        let site = self.access_site(&object, lanes);
        self.map.regions_read.insert(object.region);
        let checked = self.checked(&object, site, &format!("CLPAD_READS{spared}"));
        format!("(*{checked}){selection}")
    }

    fn access_site(&mut self, object: &Object, lanes: Option<Lanes>) -> SiteId {
        let kind = SiteKind::Access {
            accessed: object.held.clone(),
            text: object.written.clone(),
            lanes,
        };
        self.site(object.span, kind)
    }

    fn pointer_type(&self, object: &Object) -> String {
        let written = &object.written;
        if !self.has_packed_structs {
            return format!("__typeof__(&({written}))");
        }
        format!(
            "__typeof__(({{ typedef __typeof__({written}) __attribute__((aligned(1))) clpad_packed; \
             (clpad_packed*)0; }}))"
        )
    }

    /// The object's address, once the recorder has seen it.
    fn checked(&self, object: &Object, site: SiteId, access: &str) -> String {
        format!(
            "({})clpad_access(clpad, {site}, {}, {access}, &({}), sizeof({}))",
            self.pointer_type(object),
            region_text(object.region),
            object.rewritten,
            object.written,
        )
    }

    pub fn modify(&mut self, target: &Expression, change: Modification) -> String {
        let lvalue = self.part(target);
        if let Whole::Named(named) = lvalue.whole {
            let held = self.types.of(named);
            let variable = symbol_of(named).filter(|id| self.variables.contains_key(id));
            if let Some(id) = variable.filter(|_| !held.is_aggregate()) {
                return self.modify_variable(id, lvalue, &change, target);
            }
            let has_no_address =
                symbol_of(named).is_some_and(|id| self.memory.region_of(id).is_none());
            if !is_data(&held) || has_no_address || self.ignores(self.memory.home_of(named)) {
                let place = self.place(named) + &lvalue.selection;
                return format!("({})", change.applied_to(&place));
            }
        }
        self.modify_memory(lvalue, &change, target)
    }

    fn modify_variable(
        &mut self,
        id: SymbolId,
        lvalue: Lvalue<'_>,
        change: &Modification,
        target: &Expression,
    ) -> String {
        let name = &self.types.symbols[id].name;
        let changed = format!("{name}{}", lvalue.selection);
        let is_whole = lvalue.selection.is_empty();
        let old_value = match lvalue.lanes {
            Some(_) => self.old_value(&changed, change, target),
            None => self.old_value(name, change, target),
        };
        let kept = format!("clpad_value_{}", self.map.sites.next_key());
        let kind = SiteKind::Assign {
            variable: self.variables[&id],
            lanes: lvalue.lanes,
            is_shown: true,
        };
        let record = self.record_variable(id, kind, is_whole);
        let result = self.lanes_result(&kept, is_whole, target.span);
        let change = change.applied_to(&changed);
        format!("({{ __auto_type {kept} = ({old_value}{change}); {record}; {result}{kept}; }})")
    }

    fn modify_memory(
        &mut self,
        lvalue: Lvalue<'_>,
        change: &Modification,
        target: &Expression,
    ) -> String {
        let object = self.object(lvalue.whole);
        let spared = spared_bytes(&object.held, lvalue.lanes.as_ref()).unwrap_or_default();
        let site = self.access_site(&object, lvalue.lanes);
        let kept = format!("clpad_value_{site}");
        let pointer = format!("clpad_address_{site}");
        let access = match change.reads_target() {
            true => "CLPAD_READS | CLPAD_WRITES",
            false => "CLPAD_WRITES",
        };
        let checked = self.checked(&object, site, &format!("{access}{spared}"));
        if change.reads_target() {
            self.map.regions_read.insert(object.region);
        }
        if self.is_counting() {
            let changed = format!("(*{checked}){}", lvalue.selection);
            return format!("({})", change.applied_to(&changed));
        }
        let old_value = self.old_value(&format!("*{pointer}"), change, target);
        let changed = format!(
            "(*({pointer} = {checked}, {old_value}{pointer})){}",
            lvalue.selection
        );
        let is_whole = lvalue.selection.is_empty();
        let gives_new_value = is_whole && !matches!(change, Modification::After(_));
        let record = if gives_new_value && object.held.is_number() {
            format!("clpad_number(clpad, {site}, CLPAD_RESULT, {kept})")
        } else {
            format!("clpad_copy(clpad, {site}, CLPAD_VALUE, {pointer}, sizeof(*{pointer}))")
        };
        let result = self.lanes_result(&kept, is_whole, target.span);
        format!(
            "({{ {} {pointer}; __auto_type {kept} = ({}); {record}; {result}{kept}; }})",
            self.pointer_type(&object),
            change.applied_to(&changed),
        )
    }

    /// The target of `+=` is an operand too. This ends in a comma, unless it is empty.
    fn old_value(&mut self, text: &str, change: &Modification, target: &Expression) -> String {
        let is_operand = change.reads_target() && self.types.of(target).is_number();
        match self.detail == Detail::Operands && is_operand {
            true => self.operand(text, target) + ", ",
            false => String::new(),
        }
    }

    /// The other lanes of a vector may hold an older NaN, so those that were set are looked at alone.
    fn lanes_result(&mut self, value: &str, is_whole: bool, span: Span) -> String {
        if is_whole || self.detail != Detail::Operands {
            return String::new();
        }
        let site = self.site(span, SiteKind::Result);
        format!("clpad_number(clpad, {site}, CLPAD_RESULT, {value}); ")
    }
}

/// Tells the recorder which bytes of a vector a write to these lanes leaves alone.
fn spared_bytes(vector: &Type, lanes: Option<&Lanes>) -> Option<String> {
    let elem = vector.elem()?;
    let size = elem.vector()?.0.size();
    let picked = &lanes?.picked;
    let before = picked.iter().min()? * size;
    let after = elem.size().checked_sub((picked.iter().max()? + 1) * size)?;
    Some(format!(" | CLPAD_SPARES({before}, {after})"))
}

/// Whether it is a value that is read and written whole.
fn is_data(held: &Type) -> bool {
    matches!(held, Type::Number(_) | Type::Pointer(_) | Type::Struct(_))
}

impl<'e> Lvalue<'e> {
    fn all_of(whole: Whole<'e>) -> Self {
        Self {
            whole,
            selection: String::new(),
            lanes: None,
        }
    }

    /// The lanes that `name` picks from these.
    fn narrowed(self, name: &str, picked: Option<Vec<usize>>) -> Self {
        let lanes = match (self.lanes, picked) {
            (Some(outer), Some(picked)) => {
                let picked = picked.iter().map(|&lane| outer.picked.get(lane).copied());
                picked.collect::<Option<_>>().map(|picked| Lanes {
                    text: format!("{}.{name}", outer.text),
                    picked,
                })
            }
            (None, Some(picked)) if self.selection.is_empty() => Some(Lanes {
                text: format!(".{name}"),
                picked,
            }),
            _ => None,
        };
        Self {
            whole: self.whole,
            selection: format!("{} .{name}", self.selection),
            lanes,
        }
    }
}
