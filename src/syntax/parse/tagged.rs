//! Structs, unions and enums.

use super::stream::{CParser, Parsed};
use crate::syntax::lexeme::Span;
use crate::syntax::symbols::*;
use crate::syntax::tree::*;

impl CParser<'_> {
    pub fn tag_specifier(&mut self) -> Parsed<TagSpecifier> {
        let keyword = self.take()?;
        let kind = match &*keyword.text {
            "struct" => TagKind::Struct,
            "union" => TagKind::Union,
            _ => TagKind::Enum,
        };
        let attributes = self.attributes()?;
        let mut tag = if self.is_at("{") {
            None
        } else {
            Some(self.identifier()?)
        };
        let tag_id = self.resolve_tag(kind, tag.as_mut(), keyword.span);
        let mut body = None;
        if self.accept("{") {
            // An error inside leaves it so.
            self.names.table[tag_id].body = TagBody::Unreadable;
            self.names.table[tag_id].span = keyword.span;
            body = Some(match kind {
                TagKind::Enum => self.enum_body(tag_id)?,
                TagKind::Struct | TagKind::Union => self.record_body(tag_id)?,
            });
        }
        Ok(TagSpecifier {
            kind,
            attributes,
            tag,
            body,
            tag_id,
            span: self.since(keyword.span),
        })
    }

    /// The type that the tag already names, else a new one.
    fn resolve_tag(&mut self, kind: TagKind, tag: Option<&mut Identifier>, span: Span) -> TagId {
        let mut new = TaggedType {
            kind,
            tag: None,
            alias: None,
            span,
            body: TagBody::Missing,
        };
        let Some(tag) = tag else {
            return self.names.table.add_tag(new);
        };
        let hides_outer = self.is_at("{") || self.is_at(";");
        let known = self.names.lookup_tag(&tag.text);
        tag.symbol = known.filter(|&symbol| !hides_outer || self.names.is_in_current_scope(symbol));
        let table = &self.names.table;
        if let Some(symbol) = tag.symbol
            && let TypeKind::Tagged(id) = table[table[symbol].type_id].kind
            && table[id].kind == kind
        {
            return id;
        }
        new.tag = Some(tag.text.clone());
        let id = self.names.table.add_tag(new);
        let type_id = self.names.plain_type(TypeKind::Tagged(id));
        self.names.declare(tag, SymbolKind::Tag, type_id);
        id
    }

    fn enum_body(&mut self, id: TagId) -> Parsed<Vec<TagItem>> {
        let type_id = self.names.plain_type(TypeKind::Tagged(id));
        let mut constants = Vec::new();
        let items = self.list_until("}", |parser| {
            let mut name = parser.identifier()?;
            let attributes = parser.attributes()?;
            let value = parser
                .accept("=")
                .then(|| parser.conditional())
                .transpose()?;
            constants.push(
                parser
                    .names
                    .declare(&mut name, SymbolKind::EnumConstant, type_id),
            );
            Ok(TagItem::Constant {
                name,
                attributes,
                value,
            })
        })?;
        self.names.table[id].body = TagBody::Constants(constants);
        Ok(items)
    }

    fn record_body(&mut self, id: TagId) -> Parsed<Vec<TagItem>> {
        let mut items = Vec::new();
        let mut members = Vec::new();
        while !self.accept("}") {
            if let Some(lexemes) = self.verbatim()? {
                items.push(TagItem::Verbatim(lexemes));
                continue;
            }
            let declaration = self.member_declaration()?;
            members.extend(member_types(&declaration));
            items.push(TagItem::Members(declaration));
        }
        self.names.table[id].body = TagBody::Members(members);
        Ok(items)
    }

    fn member_declaration(&mut self) -> Parsed<Declaration> {
        let specifiers = self.specifiers()?;
        let mut declarators = Vec::new();
        // Compilers forgive a last member without its `;`.
        while !self.is_at("}") && !self.accept(";") {
            if !declarators.is_empty() && !self.accept(",") {
                return Err(self.expected("`;`"));
            }
            let declarator = self.declarator(&specifiers)?;
            let bit_width = self.accept(":").then(|| self.conditional()).transpose()?;
            if declarator.name.is_none() && bit_width.is_none() {
                return Err(self.expected("a name"));
            }
            declarators.push(InitDeclarator {
                declarator,
                bit_width,
                initializer: None,
            });
        }
        Ok(Declaration {
            span: self.since(specifiers.span),
            specifiers,
            declarators,
        })
    }
}

fn member_types(declaration: &Declaration) -> Vec<MemberType> {
    let Declaration {
        specifiers,
        declarators,
        span,
    } = declaration;
    let lends_members = |specifier: &Specifier| matches!(specifier, Specifier::Tagged(inner) if inner.tag.is_none() && inner.kind != TagKind::Enum);
    if declarators.is_empty() && specifiers.list.iter().any(lends_members) {
        return vec![MemberType {
            name: None,
            type_id: specifiers.type_id,
            is_bit_field: false,
            span: *span,
        }];
    }
    let member = |each: &InitDeclarator| MemberType {
        name: each.declarator.name.as_ref().map(|name| name.text.clone()),
        type_id: each.declarator.type_id,
        is_bit_field: each.bit_width.is_some(),
        span: each.declarator.span,
    };
    declarators.iter().map(member).collect()
}
