//! The imports of the source go one way between modules.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::{Item, UseTree};

/// Each imports only from those before it.
const LAYERS: &str = "error words machine math data learner experiment backend engine model bounds results report store run online";

type ModulePath = Vec<String>;

#[derive(Default)]
struct Source {
    /// What each imported name stands for.
    imports: BTreeMap<String, ModulePath>,
    /// The paths that are written out in its code.
    paths: Vec<ModulePath>,
}

fn flatten(tree: &UseTree, mut path: ModulePath, imports: &mut BTreeMap<String, ModulePath>) {
    match tree {
        UseTree::Path(inner) => flatten(&inner.tree, [path, vec![inner.ident.to_string()]].concat(), imports),
        UseTree::Group(group) => group.items.iter().for_each(|tree| flatten(tree, path.clone(), imports)),
        UseTree::Name(name) => {
            path.extend((name.ident != "self").then(|| name.ident.to_string()));
            imports.insert(path.last().unwrap().clone(), path);
        }
        UseTree::Rename(_) | UseTree::Glob(_) => {}
    }
}

fn read(folder: &Path, module: &ModulePath, sources: &mut BTreeMap<ModulePath, Source>) {
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let own = [&module[..], &Vec::from_iter((name != "mod" && name != "lib").then_some(name))].concat();
        if path.is_dir() {
            read(&path, &own, sources);
        } else if path.extension().is_some_and(|ending| ending == "rs") {
            let (text, source) = (std::fs::read_to_string(&path).unwrap(), sources.entry(own).or_default());
            for item in syn::parse_file(&text).unwrap().items {
                match item {
                    Item::Use(import) => flatten(&import.tree, Vec::new(), &mut source.imports),
                    Item::Mod(_) => {}
                    _ => assert!(!path.ends_with("mod.rs"), "{path:?} should only name its parts"),
                }
            }
            let code =
                text.lines().take_while(|line| *line != "mod tests {").filter(|line| !line.contains("//"));
            let words = code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"_:".contains(c)));
            source.paths.extend(
                words
                    .filter(|word| word.contains("::"))
                    .map(|word| word.split("::").map(String::from).collect()),
            );
        }
    }
}

/// The file that defines what a path names, unless that is in another crate.
fn resolve(sources: &BTreeMap<ModulePath, Source>, from: &ModulePath, path: &[String]) -> Option<ModulePath> {
    let mut module = from.clone();
    for (at, name) in path.iter().enumerate() {
        let child = [&module[..], std::slice::from_ref(name)].concat();
        match (name.as_str(), sources[&module].imports.get(name)) {
            ("crate", _) => module.clear(),
            ("super", _) => drop(module.pop()),
            ("self", _) => {}
            _ if sources.contains_key(&child) => module = child,
            (_, Some(import)) if import[0] != *name => {
                return resolve(sources, &module, &[import, &path[at + 1..]].concat());
            }
            _ => return (at > 0).then_some(module),
        }
    }
    Some(module)
}

/// For each file, those that it uses.
fn graph() -> BTreeMap<ModulePath, BTreeSet<ModulePath>> {
    let mut sources = BTreeMap::new();
    read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &Vec::new(), &mut sources);
    let is_folder = |module: &ModulePath| {
        sources.keys().any(|other| other.len() > module.len() && other.starts_with(module))
    };
    let uses = |(module, source): (&ModulePath, &Source)| {
        let used =
            source.imports.values().chain(&source.paths).filter_map(|path| resolve(&sources, module, path));
        (module.clone(), used.filter(|used| used != module && !is_folder(used)).collect())
    };
    sources.iter().filter(|(module, _)| !is_folder(module)).map(uses).collect()
}

#[test]
fn a_module_imports_only_from_those_before_it() {
    let layer = |module: &ModulePath| {
        LAYERS.split(' ').chain(["cli", "main"]).position(|layer| layer == module[0]).unwrap()
    };
    let graph = graph();
    assert!(graph.values().map(BTreeSet::len).sum::<usize>() > 3 * graph.len());
    for (file, used) in graph {
        used.iter().for_each(|used| assert!(layer(used) <= layer(&file), "{file:?} imports {used:?}"));
    }
}
