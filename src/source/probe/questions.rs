//! Asking for the sizes and offsets of the types that kernels take, and of no others.
//!
//! The tree gives the names of fields and constants. The compiler gives every number.

use super::kernel::Probe;
use super::shapes::{self, ItemShape, Obstacle, StructDepths};
use crate::model::{Elem, Program, Scalar, limits};
use crate::syntax::Span;
use crate::syntax::lex::{self, TokenKind};
use crate::syntax::symbols::{MemberType, TagBody, TagId, TypeId, TypeKind};
use crate::syntax::tree::TranslationUnit;
use std::collections::{BTreeSet, HashMap};

/// The type of a kernel's value, or of the elements of its buffer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WantedType {
    /// What the driver calls it.
    pub name: String,
    /// The declaration of a parameter called [`Self::PARAMETER`].
    pub declaration: String,
    /// Whether that parameter points to the wanted type.
    pub is_indirect: bool,
    /// What the source says of the wanted type.
    pub type_id: Option<TypeId>,
}

impl WantedType {
    pub const PARAMETER: &'static str = "clpad_parameter";

    /// The type that the driver calls `name`.
    pub fn named(name: &str) -> Self {
        Self {
            name: name.into(),
            declaration: format!("__typeof__({name}) {}", Self::PARAMETER),
            is_indirect: false,
            type_id: None,
        }
    }

    /// The same type by the driver's name alone, in case the source was misread. `None` if that is no different.
    pub fn without_source(&self) -> Option<Self> {
        // The name of a typedef for a pointer does not name the elements.
        let names_pointer = self.is_indirect && !self.declaration.contains(['*', '[']);
        Some(Self::named(&self.name)).filter(|by_name| by_name != self && !names_pointer)
    }
}

/// The position of one number among the answers.
#[derive(Clone, Copy)]
pub(super) struct AnswerSlot(pub usize);

pub(super) struct TypeQuestion {
    /// What to call it if it ends up as bytes.
    pub name: String,
    /// Of the whole, and then of an item along each array bound.
    pub sizes: Vec<AnswerSlot>,
    pub item: ItemQuestion,
    pub span: Option<Span>,
}

pub(super) enum ItemQuestion {
    Numbers(Elem),
    Integer {
        is_signed: bool,
    },
    Bool,
    /// An index into [`TypeProbe::enums`].
    Enum(usize),
    /// An index into [`TypeProbe::structs`].
    Struct(usize),
    /// The answer counts from 1 through [`Elem::builtins`], and is 0 for none of them.
    Unknown(Obstacle, AnswerSlot),
    Bytes(Obstacle),
}

pub(super) struct StructQuestion {
    pub name: String,
    pub size: AnswerSlot,
    /// Each one's name, offset and type.
    pub fields: Vec<(String, AnswerSlot, TypeQuestion)>,
}

pub(super) struct EnumQuestion {
    pub name: String,
    /// Each one's low half, its high half, and whether it is negative.
    pub constants: Vec<(String, [AnswerSlot; 3])>,
}

pub struct TypeProbe<'a> {
    unit: &'a TranslationUnit,
    typedefs: String,
    expressions: Vec<String>,
    depths: StructDepths,
    /// The index of each struct and enum that has been asked about.
    asked: HashMap<TagId, usize>,
    pub(super) roots: Vec<TypeQuestion>,
    /// Each comes after those that it holds.
    pub(super) structs: Vec<StructQuestion>,
    pub(super) enums: Vec<EnumQuestion>,
}

impl<'a> TypeProbe<'a> {
    pub fn new(unit: &'a TranslationUnit, wanted: &[WantedType]) -> Self {
        let mut probe = Self {
            unit,
            typedefs: String::new(),
            expressions: Vec::new(),
            depths: StructDepths::default(),
            asked: HashMap::new(),
            roots: Vec::new(),
            structs: Vec::new(),
            enums: Vec::new(),
        };
        for wanted in wanted {
            let root = probe.ask_root(wanted);
            probe.roots.push(root);
        }
        probe
    }

    /// The questions, put after the source of `program`.
    pub fn after(&self, program: &Program) -> Probe {
        let answers = self.expressions.join(",\n");
        let code = format!(
            "{}{}__constant unsigned clpad_answers[] = {{\n{answers}\n}};\n",
            helper_macros(),
            self.typedefs
        );
        // The source's macros have done their work, and could now rename a field or a type.
        let words = lex::tokens(&code).filter(|token| token.kind == TokenKind::Word);
        let in_the_way: BTreeSet<&str> = words
            .map(|token| token.text)
            .filter(|word| self.unit.macros.contains_key(*word))
            .collect();
        let removals: String = in_the_way
            .iter()
            .map(|name| format!("#undef {name}\n"))
            .collect();
        Probe::new(program.clone(), &(removals + &code), self.expressions.len())
    }

    fn ask(&mut self, expression: String) -> AnswerSlot {
        self.expressions.push(expression);
        AnswerSlot(self.expressions.len() - 1)
    }

    fn ask_root(&mut self, wanted: &WantedType) -> TypeQuestion {
        let typedef = format!("{}_{}", WantedType::PARAMETER, self.roots.len());
        let declaration = wanted.declaration.replace(WantedType::PARAMETER, &typedef);
        self.typedefs += &format!("typedef {declaration};\n");
        let object = format!(
            "(*({typedef}*)0){}",
            if wanted.is_indirect { "[0]" } else { "" }
        );
        let symbols = &self.unit.symbols;
        let (axes, mut item) = match wanted.type_id {
            Some(id) => shapes::shape(symbols, id),
            None => (
                0,
                shapes::builtin_shape(&wanted.name)
                    .unwrap_or(ItemShape::Unknown(Obstacle::NotInSource)),
            ),
        };
        if let ItemShape::Struct(tag) = item
            && self
                .depths
                .within(symbols, tag, limits::STRUCT_DEPTH)
                .is_none()
        {
            item = ItemShape::Bytes(Obstacle::TooDeep);
        }
        let tagged = wanted
            .type_id
            .and_then(|id| self.tag_of_items(id))
            .map(|tag| &symbols[tag]);
        let name = tagged
            .and_then(|tagged| tagged.name())
            .unwrap_or(wanted.name.clone());
        self.ask_type(object, name, axes, item, tagged.map(|tagged| tagged.span))
    }

    fn tag_of_items(&self, mut id: TypeId) -> Option<TagId> {
        for _ in 0..=limits::STRUCT_DEPTH {
            match self.unit.symbols[id].kind {
                TypeKind::Array { item, .. } => id = item,
                TypeKind::Tagged(tag) => return Some(tag),
                _ => break,
            }
        }
        None
    }

    /// `object` is an expression of the type.
    fn ask_type(
        &mut self,
        mut object: String,
        name: String,
        axes: usize,
        item: ItemShape,
        span: Option<Span>,
    ) -> TypeQuestion {
        let mut sizes = vec![self.ask(format!("CLPAD_SIZE({object})"))];
        for _ in 0..axes {
            object += "[0]";
            sizes.push(self.ask(format!("CLPAD_SIZE({object})")));
        }
        let item = match item {
            ItemShape::Numbers(elem) => ItemQuestion::Numbers(elem),
            ItemShape::Integer { is_signed } => ItemQuestion::Integer { is_signed },
            ItemShape::Bool => ItemQuestion::Bool,
            ItemShape::Enum(tag) => ItemQuestion::Enum(self.ask_enum(tag, &name)),
            ItemShape::Struct(tag) => self
                .ask_struct(tag, &object, &name)
                .map_or_else(ItemQuestion::Bytes, ItemQuestion::Struct),
            ItemShape::Unknown(obstacle) => {
                ItemQuestion::Unknown(obstacle, self.ask(format!("CLPAD_CODE({object})")))
            }
            ItemShape::Bytes(obstacle) => ItemQuestion::Bytes(obstacle),
        };
        TypeQuestion {
            name,
            sizes,
            item,
            span,
        }
    }

    fn ask_enum(&mut self, tag: TagId, name: &str) -> usize {
        if let Some(&index) = self.asked.get(&tag) {
            return index;
        }
        let symbols = &self.unit.symbols;
        let mut constants = Vec::new();
        if let TagBody::Constants(ids) = &symbols[tag].body {
            for constant in ids.iter().map(|&id| &symbols[id].name) {
                let parts = [
                    format!("(unsigned){constant}"),
                    format!("(unsigned)((long){constant} >> 32)"),
                    format!("{constant} < 0"),
                ];
                constants.push((constant.to_string(), parts.map(|part| self.ask(part))));
            }
        }
        self.asked.insert(tag, self.enums.len());
        self.enums.push(EnumQuestion {
            name: name.into(),
            constants,
        });
        self.enums.len() - 1
    }

    fn ask_struct(&mut self, tag: TagId, object: &str, name: &str) -> Result<usize, Obstacle> {
        if let Some(&index) = self.asked.get(&tag) {
            return Ok(index);
        }
        let members = shapes::fields(&self.unit.symbols, tag)?;
        let typedef = format!("clpad_struct_{}", self.expressions.len());
        self.typedefs += &format!("typedef __typeof__({object}) {typedef};\n");
        let size = self.ask(format!("CLPAD_SIZE({typedef})"));
        let fields = members
            .into_iter()
            .map(|member| self.ask_field(&typedef, member))
            .collect();
        self.asked.insert(tag, self.structs.len());
        self.structs.push(StructQuestion {
            name: name.into(),
            size,
            fields,
        });
        Ok(self.structs.len() - 1)
    }

    fn ask_field(
        &mut self,
        typedef: &str,
        member: &MemberType,
    ) -> (String, AnswerSlot, TypeQuestion) {
        let symbols = &self.unit.symbols;
        let field = member.name.as_deref().unwrap_or_default();
        let offset = self.ask(format!("__builtin_offsetof({typedef}, {field})"));
        let type_name = match self.tag_of_items(member.type_id).map(|tag| &symbols[tag]) {
            Some(tagged) => tagged
                .name()
                .unwrap_or_else(|| format!("{} {field}", tagged.kind.keyword())),
            None => "bytes".into(),
        };
        let (axes, item) = shapes::shape(symbols, member.type_id);
        let object = format!("(({typedef}*)0)->{field}");
        (
            field.into(),
            offset,
            self.ask_type(object, type_name, axes, item, Some(member.span)),
        )
    }
}

/// Defines `CLPAD_SIZE(object)` and `CLPAD_CODE(object)`. C++ for OpenCL cannot compare types in this way.
fn helper_macros() -> String {
    let tests = |is_wanted: fn(&Elem) -> bool| -> String {
        let numbered = Elem::builtins()
            .zip(1..)
            .filter(|(elem, _)| is_wanted(elem));
        numbered
            .map(|(elem, code)| format!("CLPAD_IS(x, {elem}) ? {code} : "))
            .collect()
    };
    let doubles = tests(|elem| matches!(elem, Elem::Vector(Scalar::F64, _)));
    let halves = tests(|elem| matches!(elem, Elem::Vector(Scalar::F16, _)));
    let others = tests(|elem| !matches!(elem, Elem::Vector(Scalar::F16 | Scalar::F64, _)));
    let optional = |extension: &str, name: &str, tests: &str| {
        format!(
            "#ifdef {extension}\n#pragma OPENCL EXTENSION {extension} : enable\n#define {name}(x) {tests}\n\
             #else\n#define {name}(x)\n#endif\n"
        )
    };
    format!(
        "#ifdef __cplusplus\n#define CLPAD_IS(x, T) 0\n#else\n\
         #define CLPAD_IS(x, T) __builtin_types_compatible_p(__typeof__(x), T)\n#endif\n{}{}\
         #define CLPAD_CODE(x) ({others}CLPAD_DOUBLES(x) CLPAD_HALVES(x) 0)\n\
         #define CLPAD_SIZE(x) (sizeof(x) < 0xffffffffu ? (unsigned)sizeof(x) : 0xffffffffu)\n",
        optional("cl_khr_fp64", "CLPAD_DOUBLES", &doubles),
        optional("cl_khr_fp16", "CLPAD_HALVES", &halves),
    )
}
