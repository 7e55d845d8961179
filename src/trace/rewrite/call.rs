//! Calls: of the source's own functions, and of the built-ins that touch memory.

use super::expression::recorded;
use super::rewriter::{Rewriter, copy_name, image_slot, region_text};
use crate::model::Elem;
use crate::syntax::tree::*;
use crate::syntax::{Span, print};
use crate::trace::builtins::Builtin;
use crate::trace::call_graph::call_of;
use crate::trace::sites::{SiteId, SiteKind};
use crate::trace::types::Type;

/// A pointer argument, which is worked out once and kept in a variable.
struct PointerArgument {
    site: SiteId,
    /// Declares the variable.
    setup: String,
    variable: String,
    region: String,
}

impl PointerArgument {
    /// The statement that sends the pointer through the recorder, for an access to `count` items.
    fn check(&self, access: &str, count: usize) -> String {
        let Self {
            site,
            variable,
            region,
            ..
        } = self;
        format!(
            "{variable} = (__typeof__({variable}))clpad_access(clpad, {site}, {region}, {access}, {variable}, {});",
            self.bytes(count)
        )
    }

    /// The statement that records what a built-in wrote.
    fn read_back(&self, count: usize) -> String {
        let Self { site, variable, .. } = self;
        let bytes = self.bytes(count);
        format!("clpad_copy(clpad, {site}, CLPAD_VALUE, {variable}, {bytes});")
    }

    fn bytes(&self, count: impl std::fmt::Display) -> String {
        // Without the extension for halves, `*pointer` is refused even here.
        let variable = &self.variable;
        format!("{count} * (clpad_address({variable} + 1) - clpad_address({variable}))")
    }
}

impl Rewriter<'_> {
    pub fn call(
        &mut self,
        callee: &Expression,
        arguments: &[Expression],
        whole: &Expression,
    ) -> String {
        let Some((name, _)) = call_of(whole) else {
            return format!("{}({})", self.value(callee), self.values(arguments));
        };
        if !self.graph.definitions(name).is_empty() {
            let arguments = self.own_arguments(arguments);
            return format!("{}({arguments})", copy_name(&name.text));
        }
        let function = &*name.text;
        if is_unevaluated(function) {
            return print::expression(whole);
        }
        if self.is_launch_query(name) {
            return format!("clpad_{function}({})", self.own_arguments(arguments));
        }
        let builtin = Builtin::named(function).filter(|_| name.symbol.is_none());
        if builtin.is_none_or(Builtin::may_read) {
            self.note_reads(arguments);
        }
        let special =
            builtin.and_then(|builtin| self.builtin(builtin, function, arguments, whole.span));
        special.unwrap_or_else(|| format!("{function}({})", self.values(arguments)))
    }

    /// The hidden arguments, and then these.
    fn own_arguments(&mut self, arguments: &[Expression]) -> String {
        let mut all = vec!["clpad".to_owned()];
        all.extend(arguments.iter().filter_map(|each| self.slot_of(each)));
        all.extend(arguments.iter().map(|each| self.value(each)));
        all.join(", ")
    }

    /// For a built-in that may read through any of these.
    fn note_reads(&mut self, arguments: &[Expression]) {
        for argument in arguments {
            if self.types.of(argument).item().is_some() {
                let region = self.memory.target_of(argument);
                self.map.regions_read.insert(region);
            }
        }
    }

    /// `None` for what is no image.
    fn slot_of(&self, image: &Expression) -> Option<String> {
        match &image.without_parentheses().kind {
            ExpressionKind::Name(name) if self.types.of(image) == Type::Image => {
                Some(image_slot(&name.text))
            }
            _ => None,
        }
    }

    /// `None` where the arguments are not the usual ones, and the call stays as it is.
    fn builtin(
        &mut self,
        builtin: Builtin,
        function: &str,
        arguments: &[Expression],
        span: Span,
    ) -> Option<String> {
        match (builtin, arguments) {
            (Builtin::ReadImage, [image, at]) => self.read_image(function, image, None, at),
            (Builtin::ReadImage, [image, sampler, at]) => {
                self.read_image(function, image, Some(sampler), at)
            }
            (Builtin::WriteImage, [image, at, pixel]) => {
                self.write_image(function, image, at, pixel)
            }
            (Builtin::VectorLoad { lanes, stride }, [offset, pointer]) => {
                let pointer = self.vector_pointer(pointer, offset, lanes, stride)?;
                let check = pointer.check("CLPAD_READS", lanes);
                let PointerArgument {
                    setup, variable, ..
                } = pointer;
                Some(format!(
                    "({{ {setup} {check} {function}(0, {variable}); }})"
                ))
            }
            (Builtin::VectorStore { lanes, stride }, [data, offset, pointer]) => {
                let pointer = self.vector_pointer(pointer, offset, lanes, stride)?;
                Some(self.vector_store(function, data, &pointer, lanes))
            }
            (
                Builtin::Atomic {
                    writes,
                    gives_old_value,
                },
                [pointer, rest @ ..],
            ) => self.atomic(function, pointer, rest, writes, gives_old_value),
            (Builtin::CompareExchange, [_, _, ..]) => self.with_output(function, arguments, 1),
            (Builtin::SecondResult, [_, .., _]) => {
                self.with_output(function, arguments, arguments.len() - 1)
            }
            (Builtin::AsyncCopy, [to, from, count, event]) => {
                self.async_copy(to, from, count, event)
            }
            (Builtin::StridedCopy, [to, from, rest @ ..]) if self.is_counting() => {
                self.strided_copy(to, from, rest)
            }
            (Builtin::Barrier, _) => Some(self.barrier(function, arguments, span)),
            _ => None,
        }
    }

    fn read_image(
        &mut self,
        function: &str,
        image: &Expression,
        sampler: Option<&Expression>,
        at: &Expression,
    ) -> Option<String> {
        let slot = self.slot_of(image)?;
        let site = self.site(image.span, SiteKind::Transfer { writes: false });
        let coordinates = format!("clpad_at_{site}");
        let (access, sampler) = match sampler {
            Some(sampler) => ("CLPAD_SAMPLES", self.value(sampler) + ", "),
            None => ("CLPAD_READS", String::new()),
        };
        let read = format!(
            "{function}({}, {sampler}{coordinates})",
            print::expression(image)
        );
        Some(format!(
            "({{ __auto_type {coordinates} = ({}); \
             if (!clpad_pixel(clpad, {site}, {slot}, {access}, {coordinates})) {coordinates} = 0; {}; }})",
            self.value(at),
            recorded(&read, site, "CLPAD_OPERAND"),
        ))
    }

    fn write_image(
        &mut self,
        function: &str,
        image: &Expression,
        at: &Expression,
        pixel: &Expression,
    ) -> Option<String> {
        let slot = self.slot_of(image)?;
        let site = self.site(image.span, SiteKind::Transfer { writes: true });
        let coordinates = format!("clpad_at_{site}");
        let kept = format!("clpad_value_{site}");
        Some(format!(
            "({{ __auto_type {coordinates} = ({}); __auto_type {kept} = ({}); \
             if (clpad_pixel(clpad, {site}, {slot}, CLPAD_WRITES, {coordinates})) \
             {function}({}, {coordinates}, {kept}); clpad_number(clpad, {site}, CLPAD_RESULT, {kept}); }})",
            self.value(at),
            self.value(pixel),
            print::expression(image),
        ))
    }

    /// `kind` makes the site from the type that is pointed to, and the argument's text.
    fn pointer_argument(
        &mut self,
        pointer: &Expression,
        kind: impl FnOnce(Type, String) -> SiteKind,
    ) -> Option<PointerArgument> {
        let item = self.types.of(pointer).item()?.clone();
        if matches!(item, Type::Void | Type::Other) {
            return None;
        }
        let text = format!("*({})", print::expression(pointer));
        let site = self.site(pointer.span, kind(item, text));
        let variable = format!("clpad_address_{site}");
        Some(PointerArgument {
            site,
            setup: format!("__auto_type {variable} = ({}) + 0;", self.value(pointer)),
            region: region_text(self.memory.target_of(pointer)),
            variable,
        })
    }

    fn vector_pointer(
        &mut self,
        pointer: &Expression,
        offset: &Expression,
        lanes: usize,
        stride: usize,
    ) -> Option<PointerArgument> {
        let mut pointer = self.pointer_argument(pointer, |item, text| {
            let scalar = item.elem().and_then(Elem::vector);
            let vector = scalar.map(|(scalar, _)| Elem::Vector(scalar, lanes));
            access_of(Type::Number(vector), text)
        })?;
        let offset = self.value(offset);
        pointer.setup += &format!(" {} += (size_t)({offset}) * {stride};", pointer.variable);
        Some(pointer)
    }

    fn vector_store(
        &mut self,
        function: &str,
        data: &Expression,
        pointer: &PointerArgument,
        lanes: usize,
    ) -> String {
        let kept = format!("clpad_value_{}", pointer.site);
        format!(
            "({{ __auto_type {kept} = ({}); {} {} {function}({kept}, 0, {}); {} }})",
            self.result(data),
            pointer.setup,
            pointer.check("CLPAD_WRITES", lanes),
            pointer.variable,
            pointer.read_back(lanes),
        )
    }

    /// Only the old value is recorded. By the time that the new one could be read, others may have changed it.
    fn atomic(
        &mut self,
        function: &str,
        pointer: &Expression,
        rest: &[Expression],
        writes: bool,
        gives_old_value: bool,
    ) -> Option<String> {
        let pointer =
            self.pointer_argument(pointer, |_, _| SiteKind::Transfer { writes: false })?;
        let check = pointer.check(if writes { "CLPAD_WRITES" } else { "0" }, 1);
        let mut arguments = vec![pointer.variable.clone()];
        arguments.extend(rest.iter().map(|each| self.value(each)));
        let mut call = format!("{function}({})", arguments.join(", "));
        if gives_old_value {
            call = recorded(&call, pointer.site, "CLPAD_OPERAND");
        }
        Some(format!("({{ {} {check} {call}; }})", pointer.setup))
    }

    /// A built-in that writes through the argument at `output`. Any pointer before that is atomic.
    fn with_output(
        &mut self,
        function: &str,
        arguments: &[Expression],
        output: usize,
    ) -> Option<String> {
        let pointer = self.pointer_argument(&arguments[output], access_of)?;
        let mut setup = format!("{} {}", pointer.setup, pointer.check("CLPAD_WRITES", 1));
        let mut texts = Vec::new();
        for (position, argument) in arguments.iter().enumerate() {
            let as_atomic = |_, _| SiteKind::Transfer { writes: false };
            if position == output {
                texts.push(pointer.variable.clone());
            } else if let Some(atomic) = self.pointer_argument(argument, as_atomic) {
                setup += &format!(" {} {}", atomic.setup, atomic.check("CLPAD_WRITES", 1));
                texts.push(atomic.variable);
            } else {
                texts.push(self.value(argument));
            }
        }
        let kept = format!("clpad_value_{}", pointer.site);
        Some(format!(
            "({{ {setup} __auto_type {kept} = {function}({}); {} {kept}; }})",
            texts.join(", "),
            pointer.read_back(1),
        ))
    }

    /// A copy that would leave its memory copies nothing.
    fn async_copy(
        &mut self,
        to: &Expression,
        from: &Expression,
        count: &Expression,
        event: &Expression,
    ) -> Option<String> {
        let to = self.pointer_argument(to, access_of)?;
        let from = self.pointer_argument(from, access_of)?;
        let counted = format!("clpad_count_{}", to.site);
        let allows = |pointer: &PointerArgument, access: &str| {
            let PointerArgument {
                site,
                region,
                variable,
                ..
            } = pointer;
            let bytes = pointer.bytes(&counted);
            format!("CLPAD_ALLOWS({site}, {region}, {access}, {variable}, {bytes})")
        };
        Some(format!(
            "({{ {} {} size_t {counted} = ({}); {counted} *= {} & {}; \
             async_work_group_copy({}, {}, {counted}, {}); }})",
            to.setup,
            from.setup,
            self.value(count),
            allows(&from, "CLPAD_READS"),
            allows(&to, "CLPAD_WRITES"),
            to.variable,
            from.variable,
            self.value(event),
        ))
    }

    /// Each element is an access of its own. The stride is that of the side in global memory.
    fn strided_copy(
        &mut self,
        to: &Expression,
        from: &Expression,
        rest: &[Expression],
    ) -> Option<String> {
        let [count, stride, event] = rest else {
            return None;
        };
        let to = self.pointer_argument(to, access_of)?;
        let from = self.pointer_argument(from, access_of)?;
        let allows = |pointer: &PointerArgument, access: &str| {
            let PointerArgument {
                site,
                region,
                variable,
                ..
            } = pointer;
            let step = format!("(clpad_space({variable}) == CLPAD_GLOBAL ? clpad_stride : 1)");
            format!(
                "CLPAD_ALLOWS({site}, {region}, {access}, {variable} + clpad_at * {step}, {})",
                pointer.bytes(1)
            )
        };
        Some(format!(
            "({{ {} {} size_t clpad_items = ({}), clpad_stride = ({}); bool clpad_fits = true; \
             for (size_t clpad_at = 0; clpad_at < clpad_items; clpad_at++) clpad_fits &= {} & {}; \
             async_work_group_strided_copy({}, {}, clpad_fits * clpad_items, clpad_stride, {}); }})",
            to.setup,
            from.setup,
            self.value(count),
            self.value(stride),
            allows(&from, "CLPAD_READS"),
            allows(&to, "CLPAD_WRITES"),
            to.variable,
            from.variable,
            self.value(event),
        ))
    }

    fn barrier(&mut self, function: &str, arguments: &[Expression], span: Span) -> String {
        let site = self.site(span, SiteKind::Barrier);
        let hold = if self.has_local_memory() && !self.is_counting() {
            ", clpad_hold_group()"
        } else {
            ""
        };
        let arguments = self.values(arguments);
        format!("({function}({arguments}), clpad_after_barrier(clpad, {site}){hold})")
    }
}

fn access_of(accessed: Type, text: String) -> SiteKind {
    SiteKind::Access {
        accessed,
        text,
        lanes: None,
    }
}

/// Whether the compiler only looks at the arguments.
fn is_unevaluated(function: &str) -> bool {
    matches!(
        function,
        "vec_step"
            | "_Alignof"
            | "__alignof"
            | "__alignof__"
            | "__builtin_offsetof"
            | "__builtin_constant_p"
            | "__builtin_types_compatible_p"
    )
}
