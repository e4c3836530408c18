//! Checking that each layer of a crate imports only from those before it, by real paths.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::root;

/// The source folder of each layered crate, and its layers in order.
const CRATES: &[(&str, &[&str])] = &[
    (
        "crates/gpu-core/src",
        &["types", "plan", "backend", "runtime", "mat", "launch", "expr", "ops", "interop"],
    ),
    (
        "crates/gpu-image/src",
        &["operands", "border", "frame", "colour", "geometry", "filter", "analysis"],
    ),
    (
        "crates/gpu-python/src",
        &["error", "memory", "streams", "exchange", "arguments", "call", "functions", "classes"],
    ),
    (
        "kernels-rs/src",
        &["arch", "types", "math", "device", "engine::access", "engine::run", "families", "custom"],
    ),
];

pub(crate) fn check() -> Result<()> {
    let mut faults = Vec::new();
    for &(folder, layers) in CRATES {
        let sources = root().join(folder);
        for file in rust_files(&sources)? {
            let path = file.strip_prefix(&sources)?;
            let module = path.with_extension("");
            let parts = module.iter().filter_map(|part| part.to_str());
            let module: Vec<_> = parts.filter(|&part| part != "mod" && part != "lib").collect();
            let found = faults_in(&fs::read_to_string(&file)?, &module, layers).into_iter();
            faults.extend(found.map(|fault| format!("{folder}/{}:{fault}", path.display())));
        }
    }
    ensure!(faults.is_empty(), faults.join("\n"));
    println!("Every import follows the layers.");
    Ok(())
}

fn rust_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        match entry?.path() {
            path if path.is_dir() => files.extend(rust_files(&path)?),
            path if path.extension().is_some_and(|extension| extension == "rs") => files.push(path),
            _ => {}
        }
    }
    Ok(files)
}

/// The number of the layer that holds `path`.
fn layer_of(path: &[&str], layers: &[&str]) -> Option<usize> {
    layers.iter().position(|layer| path.starts_with(&layer.split("::").collect::<Vec<_>>()))
}

/// Each fault in the `source` of `module`, after its line number.
fn faults_in(source: &str, module: &[&str], layers: &[&str]) -> Vec<String> {
    let Some(own) = layer_of(module, layers) else {
        let holds_layers = module.is_empty()
            || layers.iter().any(|it| it.starts_with(&(module.join("::") + "::")));
        return if holds_layers { Vec::new() } else { vec!["1: it is in no layer".into()] };
    };
    let (mut faults, mut module, mut previous) = (Vec::new(), module.to_vec(), "");
    let depth = module.len();
    for (number, line) in (1..).zip(source.lines()) {
        let code = line.split("//").next().unwrap_or_default();
        if code.starts_with("mod ") && code.ends_with('{') {
            module.push("inline");
        } else if code == "}" {
            module.truncate(depth);
        }
        // Only the choice between two targets' twins is worth a second path to an item.
        let is_reexport = code.starts_with("pub") && code.contains(" use ") && code.contains("::");
        if is_reexport && !previous.starts_with("#[cfg(") && module[0] != "arch" {
            faults.push(format!("{number}: only the crate's root re-exports"));
        }
        for word in code.split(|c: char| !c.is_alphanumeric() && !"_:$".contains(c)) {
            match resolve(word, &module).map(|path| layer_of(&path, layers)) {
                Some(Some(layer)) if layer > own => {
                    faults.push(format!("{number}: `{}` comes before `{word}`", layers[own]));
                }
                // Exported macros live in the root, and what they expand to needs public paths.
                Some(None) if !word.starts_with('$') && !word.starts_with("crate::__") => {
                    faults.push(format!("{number}: `{word}` is not a path into one layer"));
                }
                _ => {}
            }
        }
        previous = code;
    }
    faults
}

/// The path from the crate's root that `word` names in `module`, if it starts with `crate` or `super`.
fn resolve<'a>(word: &'a str, module: &[&'a str]) -> Option<Vec<&'a str>> {
    let (first, rest) = word.trim_start_matches('$').split_once("::")?;
    let mut path = match first {
        "crate" => Vec::new(),
        "super" => module[..module.len() - 1].to_vec(),
        _ => return None,
    };
    for part in rest.split("::") {
        if part == "super" { _ = path.pop() } else { path.push(part) }
    }
    Some(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    const LAYERS: &[&str] = &["low", "engine::middle", "high"];

    fn faults(source: &str) -> Vec<String> {
        faults_in(source, &["engine", "middle", "file"], LAYERS)
    }

    #[test]
    fn earlier_layers_and_its_own_may_be_imported() {
        let source = "use crate::low::a::{B, C};\nuse super::other::D; // crate::high::E\n\
                      mod tests {\n    use super::super::other::D;\n}";
        assert_eq!(faults(source), [""; 0]);
    }

    #[test]
    fn later_layers_the_root_and_reexports_are_faults() {
        for source in [
            "use crate::high::a::B;",
            "fn f() { crate::high::g() }",
            "use super::super::super::high::B;",
            "$crate::high::B",
            "use crate::Error;",
            "use crate::{low::A, high::B};",
            "pub(crate) use self::inner::A;",
        ] {
            assert_eq!(faults(source).len(), 1, "{source}");
        }
        assert_eq!(faults_in("", &["stray"], LAYERS), ["1: it is in no layer"]);
    }
}
