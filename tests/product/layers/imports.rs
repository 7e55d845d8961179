//! Which of the crate's files uses which, read from the paths in their text.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::Peekable;

/// The names from the crate's root, as in `["plan", "bind"]`.
pub type ModulePath = Vec<String>;

pub type ImportGraph = BTreeMap<ModulePath, BTreeSet<ModulePath>>;

/// For each module, the others whose items it names. A re-export counts as the module that defines the item.
///
/// A module's uses of its own submodules are left out: they are its parts.
pub fn graph(texts: &BTreeMap<ModulePath, String>) -> ImportGraph {
    let paths: BTreeMap<_, _> = texts
        .iter()
        .map(|(module, text)| (module.clone(), paths_in(text)))
        .collect();
    let uses = |module: &ModulePath| {
        let used = paths[module]
            .iter()
            .filter_map(|path| defining_module(&paths, module, path));
        used.filter(|used| !used.starts_with(module)).collect()
    };
    paths
        .keys()
        .map(|module| (module.clone(), uses(module)))
        .collect()
}

/// Each group of modules that all lead to each other.
pub fn circles(graph: &ImportGraph) -> BTreeSet<Vec<String>> {
    let reach: ImportGraph = graph
        .keys()
        .map(|module| (module.clone(), reachable(graph, module)))
        .collect();
    let circle_of = |module| {
        let members = reach[module]
            .iter()
            .filter(|other| reach[*other].contains(module));
        members.map(|member| member.join("::")).collect::<Vec<_>>()
    };
    graph
        .keys()
        .map(circle_of)
        .filter(|circle| !circle.is_empty())
        .collect()
}

fn reachable(graph: &ImportGraph, start: &ModulePath) -> BTreeSet<ModulePath> {
    let mut found = BTreeSet::new();
    let mut waiting = vec![start];
    while let Some(module) = waiting.pop() {
        waiting.extend(
            graph[module]
                .iter()
                .filter(|&used| found.insert(used.clone())),
        );
    }
    found
}

/// `None` for a path that leaves the crate.
fn defining_module(
    paths: &BTreeMap<ModulePath, Vec<Vec<String>>>,
    from: &ModulePath,
    path: &[String],
) -> Option<ModulePath> {
    let mut module = from.clone();
    for (index, name) in path.iter().enumerate() {
        let child = [&module[..], std::slice::from_ref(name)].concat();
        match name.as_str() {
            "crate" => module.clear(),
            "super" => _ = module.pop(),
            "self" => {}
            _ if paths.contains_key(&child) => module = child,
            _ if index == 0 => return None,
            _ if module == *from => break,
            _ => {
                // Only a re-export from a submodule is followed, so the search always ends.
                let is_from_submodule = |import: &&Vec<String>| {
                    paths.contains_key(&[&module[..], &import[..1]].concat())
                };
                let import = paths[&module]
                    .iter()
                    .filter(is_from_submodule)
                    .find(|import| import.last() == Some(name));
                return import
                    .and_then(|import| defining_module(paths, &module, import))
                    .or(Some(module));
            }
        }
    }
    Some(module)
}

/// Every path of two names or more outside comments and tests, with the braces of a `use` multiplied out.
fn paths_in(text: &str) -> Vec<Vec<String>> {
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let lines = code.lines().map(|line| line.split("//").next().unwrap());
    let is_mark = |c: char| !c.is_alphanumeric() && c != '_';
    let pieces = lines
        .flat_map(|line| line.split_inclusive(is_mark))
        .flat_map(|piece| {
            let (word, mark) = piece.split_at(piece.trim_end_matches(is_mark).len());
            [word, mark]
        });
    let mut tokens = pieces.filter(|token| !token.trim().is_empty()).peekable();
    let mut paths = Vec::new();
    while tokens.peek().is_some() {
        read_path(&mut tokens, Vec::new(), &mut paths);
    }
    paths.retain(|path| path.len() > 1);
    paths
}

fn read_path<'a>(
    tokens: &mut Peekable<impl Iterator<Item = &'a str>>,
    mut path: Vec<String>,
    paths: &mut Vec<Vec<String>>,
) {
    while let Some(token) = tokens.next() {
        if token == "{" && !path.is_empty() {
            while tokens.peek().is_some() && tokens.next_if_eq(&"}").is_none() {
                if tokens.next_if_eq(&",").is_none() {
                    read_path(tokens, path.clone(), paths);
                }
            }
            return;
        }
        path.push(token.into());
        if tokens.next_if_eq(&":").is_none() || tokens.next_if_eq(&":").is_none() {
            break;
        }
    }
    paths.push(path);
}
