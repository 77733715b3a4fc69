//! A crate's modules, and which module defines each name that another uses.
//!
//! It reads paths and knows no types, so it does not see a method call, nor a name that a glob brings in.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Item, UseTree, Visibility};

/// Segments of a path. A module's starts below the crate's root.
pub type Path = Vec<String>;

#[derive(Default)]
struct Module {
    defined: BTreeSet<String>,
    imported: BTreeMap<String, Path>,
    /// Every path in its code and its private imports.
    mentioned: BTreeSet<Path>,
}

#[derive(Default)]
pub struct Crate(BTreeMap<Path, Module>);

impl Crate {
    /// `source` gives the text of a module's file.
    pub fn read(source: &dyn Fn(&[String]) -> String) -> Self {
        let mut modules = Self::default();
        modules.add(Path::new(), None, source);
        modules
    }

    fn add(&mut self, at: Path, inline: Option<Vec<Item>>, source: &dyn Fn(&[String]) -> String) {
        let items = inline.unwrap_or_else(|| syn::parse_file(&source(&at)).expect("valid Rust").items);
        let mut module = Module::default();
        for item in items {
            let tokens = item.to_token_stream();
            match item {
                _ if is_for_tests(tokens.clone()) => {}
                Item::Mod(child) => {
                    self.add(joined(&at, &child.ident), child.content.map(|(_, items)| items), source);
                }
                Item::Use(import) => {
                    imports(&import.tree, &[], &mut module.imported);
                    if matches!(import.vis, Visibility::Inherited) {
                        paths(tokens, &[], &mut module.mentioned);
                    }
                }
                item => {
                    module.defined.extend(name(&item));
                    paths(tokens, &[], &mut module.mentioned);
                }
            }
        }
        self.0.insert(at, module);
    }

    /// Each module that uses an item of another, with that other and the item's name.
    pub fn uses(&self) -> impl Iterator<Item = (&Path, Path, String)> {
        self.0.iter().flat_map(move |(user, module)| {
            let items = module.mentioned.iter().filter_map(move |path| self.resolve(user, path));
            items.filter_map(move |(home, item)| (home != *user).then_some((user, home, item?)))
        })
    }

    /// The module that a path leads to, through any re-exports, and the item there unless it ends at the module.
    fn resolve(&self, from: &[String], path: &[String]) -> Option<(Path, Option<String>)> {
        let Some((first, rest)) = path.split_first() else { return Some((from.to_vec(), None)) };
        let (module, child) = (&self.0[from], joined(from, first));
        match first.as_str() {
            "crate" => self.resolve(&[], rest),
            "super" => self.resolve(from.split_last()?.1, rest),
            "self" => self.resolve(from, rest),
            // A function may have the name of a module.
            _ if !rest.is_empty() && self.0.contains_key(&child) => self.resolve(&child, rest),
            _ if module.defined.contains(first) => Some((from.to_vec(), Some(first.clone()))),
            _ => match module.imported.get(first) {
                Some(import) if import[0] != *first || self.0.contains_key(&child) => {
                    self.resolve(from, &[import, rest].concat())
                }
                _ => self.0.contains_key(&child).then_some((child, None)),
            },
        }
    }
}

fn joined(path: &[String], segment: &impl ToString) -> Path {
    [path, &[segment.to_string()]].concat()
}

fn is_for_tests(item: TokenStream) -> bool {
    let tokens = item.into_iter().map(|token| token.to_string().replace(' ', ""));
    tokens.take_while(|token| token.starts_with(['#', '['])).any(|token| token == "[cfg(test)]")
}

fn name(item: &Item) -> Option<String> {
    let name = match item {
        Item::Const(item) => &item.ident,
        Item::Enum(item) => &item.ident,
        Item::Fn(item) => &item.sig.ident,
        Item::Macro(item) => item.ident.as_ref()?,
        Item::Static(item) => &item.ident,
        Item::Struct(item) => &item.ident,
        Item::Trait(item) => &item.ident,
        Item::Type(item) => &item.ident,
        _ => return None,
    };
    Some(name.to_string())
}

fn imports(tree: &UseTree, prefix: &[String], found: &mut BTreeMap<String, Path>) {
    match tree {
        UseTree::Path(path) => imports(&path.tree, &joined(prefix, &path.ident), found),
        UseTree::Group(group) => group.items.iter().for_each(|tree| imports(tree, prefix, found)),
        UseTree::Name(name) if name.ident == "self" => {
            found.extend(prefix.last().map(|name| (name.clone(), prefix.to_vec())));
        }
        UseTree::Name(name) => drop(found.insert(name.ident.to_string(), joined(prefix, &name.ident))),
        UseTree::Rename(name) => drop(found.insert(name.rename.to_string(), joined(prefix, &name.ident))),
        UseTree::Glob(_) => {}
    }
}

/// From tokens rather than syntax, to see into macros and attributes.
fn paths(tokens: TokenStream, prefix: &[String], found: &mut BTreeSet<Path>) {
    let (mut path, mut punctuation) = (Path::new(), String::new());
    for token in tokens {
        if let TokenTree::Punct(mark) = &token {
            punctuation.push(mark.as_char());
            if mark.spacing() == Spacing::Alone {
                punctuation.push(' ');
            }
            continue;
        }
        let goes_on = punctuation == ":: ";
        let ended = if goes_on { Path::new() } else { std::mem::take(&mut path) };
        // A single colon follows the name of a field or a parameter.
        if !punctuation.starts_with(": ") {
            found.insert(ended);
        }
        match token {
            TokenTree::Ident(name) if goes_on => path.push(name.to_string()),
            TokenTree::Ident(name) if punctuation != ". " => path = joined(prefix, &name),
            TokenTree::Group(group) if goes_on && group.delimiter() == Delimiter::Brace => {
                paths(group.stream(), &std::mem::take(&mut path), found);
            }
            TokenTree::Group(group) => paths(group.stream(), &[], found),
            _ => {}
        }
        punctuation.clear();
    }
    found.insert(path);
}
