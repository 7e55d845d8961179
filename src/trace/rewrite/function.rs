//! Functions: their heads, and what they do on entry.

use super::rewriter::{OpenFunction, Rewriter, copy_name, image_slot};
use super::statement::directives;
use crate::model::Space;
use crate::syntax::symbols::SymbolId;
use crate::syntax::tree::*;
use crate::syntax::{Span, print};
use crate::trace::memory::declared_symbol;
use crate::trace::sites::{SiteKind, VariableRole};
use crate::trace::types::Type;

pub const KERNEL_NAME: &str = "clpad_recorded";
/// It is defined last, where every variable outside the functions is in scope.
pub const ADD_GLOBALS: &str = "CLPAD_STATIC void clpad_add_globals(__private clpad_state* clpad)";

const RECORDER_PARAMETERS: &[&str] = &[
    "__global clpad_control* clpad_shared",
    "__global const clpad_extent* clpad_extents",
    "__global uint* clpad_log",
    "__global uchar* clpad_scratch",
];

const PROFILER_PARAMETERS: &[&str] = &[
    "__global clpad_control* clpad_shared",
    "__global const clpad_extent* clpad_extents",
    "__global uint* clpad_log",
    "__global const clpad_group* clpad_groups",
    "__global uint* clpad_work",
];

impl Rewriter<'_> {
    /// The original's prototype stays, since `sizeof` and `typeof` may name it.
    pub fn function(&mut self, function: &FunctionDefinition) -> String {
        let FunctionDefinition {
            specifiers,
            declarator,
            ..
        } = function;
        let prototype = print::typed(&specifiers.of_result(), declarator) + ";\n";
        if !self.graph.has(function.name()) {
            return prototype;
        }
        let is_kernel = std::ptr::eq(function, self.graph.kernel);
        let head = match is_kernel {
            true if self.is_counting() => kernel_head(function, PROFILER_PARAMETERS),
            true => kernel_head(function, RECORDER_PARAMETERS),
            false => self.copy_head(specifiers, declarator),
        };
        let body = self.scoped(|rewriter| rewriter.function_body(function, is_kernel));
        if is_kernel {
            format!("{head} {body}\n")
        } else {
            format!("{prototype}{head} {body}\n")
        }
    }

    /// A function's copy is declared wherever the function is.
    pub fn outer_declaration(&mut self, declaration: &Declaration) -> String {
        let mut declaration = declaration.clone();
        let mut copies = String::new();
        for each in &declaration.declarators {
            let declarator = &each.declarator;
            if let Some(name) = &declarator.name
                && declarator.parameter_list().is_some()
                && self.graph.has(&name.text)
                && *name.text != *self.graph.kernel.name()
            {
                copies += &(self.copy_head(&declaration.specifiers, declarator) + ";\n");
            }
        }
        let is_function = |each: &InitDeclarator| each.declarator.parameter_list().is_some();
        if declaration.declarators.iter().any(is_function) {
            declaration.specifiers = declaration.specifiers.of_result();
        }
        print::declaration(&declaration) + "\n" + &copies
    }

    pub fn globals(&mut self) -> String {
        let memory = self.memory;
        let regions = memory.globals.iter().map(|&id| self.add_region(id));
        format!("{ADD_GLOBALS} {{\n{}}}\n", regions.collect::<String>())
    }

    /// The parameters that a copy takes before its own.
    fn hidden_parameters(&self, parameters: &[TypedName]) -> Vec<String> {
        let mut hidden = vec!["__private clpad_state* clpad".to_owned()];
        for declarator in parameters.iter().map(|parameter| &parameter.declarator) {
            if self.types.declared(declarator.type_id) == Type::Image {
                let name = declarator.name.as_ref().map(|name| image_slot(&name.text));
                hidden.push(format!("uint {}", name.unwrap_or_default()));
            }
        }
        hidden
    }

    fn copy_head(&self, specifiers: &Specifiers, declarator: &Declarator) -> String {
        let mut declarator = declarator.clone();
        let hidden = self.hidden_parameters(declarator.parameters());
        declarator.add_parameters(0, &hidden);
        declarator.rename(copy_name);
        // An attribute such as `pure` would let the compiler drop the recording.
        declarator.attributes.retain(Attribute::is_overloadable);
        let head = print::typed(&specifiers.of_result(), &declarator);
        // The compiler may move a local array's address into a static function, where PoCL takes it for another array.
        match self.has_local_memory() {
            true => head,
            false => format!("CLPAD_STATIC {head}"),
        }
    }

    fn function_body(&mut self, function: &FunctionDefinition, is_kernel: bool) -> String {
        self.open(function, is_kernel);
        let closing_brace = Span {
            start: function.body.span.end,
            ..function.body.span
        };
        let end = self.step_site(closing_brace);
        let name = function.name().into();
        let start = self.site(function.declarator.span, SiteKind::Function { name, end });

        let mut entry = format!("clpad_enter(clpad, {start});\n");
        if is_kernel {
            entry += &self.add_arguments(function);
        } else if self.function.result.is_some() {
            entry += &self.result_typedef(function);
        }
        for id in parameter_symbols(function) {
            entry += &self.declare(id, VariableRole::Parameter, true);
        }
        let statements = self.statements(&function.body.statements);
        self.map.sites[end].kind = SiteKind::Step { scope: self.scope };

        // A pragma such as FP_CONTRACT must be the first thing in its block.
        let first = function.body.statements.first();
        let pragmas = first.map(directives).unwrap_or_default();
        let statements = statements.strip_prefix(&pragmas).unwrap_or(&statements);
        let setup = if is_kernel {
            self.kernel_setup()
        } else {
            String::new()
        };
        let counters = self.function.round_counters.iter();
        let counters: String = counters
            .map(|id| format!("uint clpad_round_{id} = 0;\n"))
            .collect();
        let leave = &self.function.leave;
        format!("{{\n{pragmas}{setup}{counters}{entry}{statements}{leave}\n}}")
    }

    fn open(&mut self, function: &FunctionDefinition, is_kernel: bool) {
        let mut functions = self.graph.functions.iter();
        let position = functions.position(|&each| std::ptr::eq(each, function));
        let owned = position.map(|at| self.memory.owned[at].clone());
        let mut leave = "clpad_leave(clpad);".to_owned();
        if self.is_counting() {
            leave += if is_kernel {
                " clpad_finish(clpad);"
            } else {
                ""
            };
        } else if let Some(owned) = owned.filter(|owned| !owned.is_empty() && !is_kernel) {
            leave += &format!(
                " clpad_forget_regions(clpad, {}, {});",
                owned.start, owned.end
            );
        }
        let result = self.types.result(function.declarator.type_id);
        self.function = OpenFunction {
            result: (result != Type::Void).then_some(result),
            leave,
            is_collective: self.graph.is_collective(function.name()),

            ..OpenFunction::default()
        };
    }

    /// Names the result's type at the top of the function, where no variable hides a parameter.
    fn result_typedef(&self, function: &FunctionDefinition) -> String {
        let symbols = self.types.symbols;
        let is_image = |id: &SymbolId| self.types.of_symbol(*id) == Type::Image;
        let slots = parameter_symbols(function).filter(is_image).map(|_| "0");
        let own = parameter_symbols(function).map(|id| &*symbols[id].name);
        let arguments: Vec<&str> = ["clpad"].into_iter().chain(slots).chain(own).collect();
        let call = format!("{}({})", copy_name(function.name()), arguments.join(", "));
        format!("typedef __typeof__({call}) clpad_result;\n")
    }

    fn kernel_setup(&self) -> String {
        let mut setup =
            "clpad_state clpad_own;\n__private clpad_state* clpad = &clpad_own;\n".to_owned();
        if self.is_counting() {
            return setup
                + "clpad_begin(clpad, clpad_shared, clpad_extents, clpad_log, clpad_groups, clpad_work);\n\
                   clpad_add_globals(clpad);\n";
        }
        setup += "clpad_begin(clpad, clpad_shared, clpad_extents, clpad_log, clpad_scratch);\n";
        if self.has_local_memory() {
            setup += "__local ulong16 clpad_local_scratch;\n\
                clpad->local_scratch = (__local uchar*)&clpad_local_scratch;\n";
        }
        if self.function.is_collective {
            setup += "__local uint clpad_is_group_aborted;\n\
                clpad_agree_on_abort(clpad, &clpad_is_group_aborted);\n";
        }
        setup + "clpad_add_globals(clpad);\n"
    }

    pub fn has_local_memory(&self) -> bool {
        let mut regions = self.map.regions.iter();
        regions.any(|region| region.space == Space::Local)
    }

    fn add_arguments(&mut self, kernel: &FunctionDefinition) -> String {
        let mut text = String::new();
        let regions = self.memory.regions.iter_enumerated();
        for ((id, region), parameter) in regions.zip(kernel.parameters()) {
            let name = &region.name;
            text += &match &region.held {
                Type::Image => format!("const uint {} = {id};\n", image_slot(name)),
                held @ Type::Array(_) if !self.ignores(Some(id)) => {
                    let site = self.site(parameter.span, SiteKind::Region(id));
                    let sizes = self.item_sizes(name, held);
                    format!("CLPAD_REGION({site}, {id}, {name}, clpad_extents[{id}].x, {sizes});\n")
                }
                _ => continue,
            };
        }
        text
    }
}

fn parameter_symbols(function: &FunctionDefinition) -> impl Iterator<Item = SymbolId> {
    let parameters = function.parameters().iter();
    parameters.filter_map(|parameter| declared_symbol(&parameter.declarator))
}

fn kernel_head(kernel: &FunctionDefinition, added_parameters: &[&str]) -> String {
    let mut declarator = kernel.declarator.clone();
    declarator.add_parameters(kernel.parameters().len(), added_parameters);
    declarator.rename(|_| KERNEL_NAME.into());
    let head = print::typed(&kernel.specifiers, &declarator);
    // These say how many lanes there are, or turn lanes off themselves.
    let has_own_width = ["reqd_sub_group_size", "vec_len_hint"]
        .iter()
        .any(|hint| head.contains(hint));
    if has_own_width {
        head
    } else {
        format!("CLPAD_ONE_LANE {head}")
    }
}
