//! Holds the workspace's public items against `api.txt`, which lists those that are released.
//!
//! With the path of a checkout, it prints that checkout's list instead, to record a release.

use std::collections::BTreeSet;
use std::env;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use regex::{Captures, Regex};
use serde_json::Value;

/// The packages whose items are promised. gpu-sys is internal.
const LIBRARIES: [&str; 3] = ["gpu-build", "gpu-core", "gpu-kernels"];
const FEATURES: &str = "gpu-core/cuda,gpu-core/image,gpu-core/ndarray";

fn main() -> Result<()> {
    let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let target = own.join("target/release-check");
    if let Some(checkout) = env::args_os().nth(1) {
        items(checkout.as_ref(), &target)?.iter().for_each(|item| println!("{item}"));
        return Ok(());
    }
    let released: BTreeSet<_> = include_str!("../api.txt").lines().map(str::to_owned).collect();
    let breaks = breaks(&released, &items(&own, &target)?);
    ensure!(breaks.is_empty(), "this would break released programs:\n{}", breaks.join("\n"));
    println!("All {} released items are unchanged.", released.len());
    Ok(())
}

/// A line for each documented public item and each cargo feature.
fn items(checkout: &Path, target: &Path) -> Result<BTreeSet<String>> {
    let cargo = |arguments: &[&str]| {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        cargo.current_dir(checkout).env("CARGO_TARGET_DIR", target).args(arguments);
        // rustdoc's JSON is unstable, though a stable compiler has it.
        cargo
            .env("RUSTC_BOOTSTRAP", "1")
            .env("RUSTDOCFLAGS", "-Zunstable-options --output-format=json");
        let output = cargo.output().context("cannot run cargo")?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(output.stdout)
    };
    let packages = LIBRARIES.map(|name| format!("--package={name}"));
    let mut doc = vec!["doc", "--no-deps", "--features", FEATURES];
    doc.extend(packages.iter().map(String::as_str));
    cargo(&doc)?;

    let mut lines = BTreeSet::new();
    for name in LIBRARIES {
        let json = target.join("doc").join(name.replace('-', "_")).with_extension("json");
        let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;
        let items = api.items().map(|item| without_private_modules(&item.to_string()));
        // No program can rely on an auto trait's absence, or on an unstable one.
        lines.extend(items.filter(|item| {
            ![" !core::", "::Freeze ", "::UnsafeUnpin "].iter().any(|it| item.contains(it))
        }));
    }
    let metadata: Value =
        serde_json::from_slice(&cargo(&["metadata", "--no-deps", "--format-version=1"])?)?;
    for package in metadata["packages"].as_array().context("cargo lists no packages")? {
        let name = package["name"].as_str().unwrap_or_default();
        if LIBRARIES.contains(&name) || name == "gpu-cli" {
            let features = package["features"].as_object().into_iter().flat_map(|it| it.keys());
            lines.extend(features.map(|feature| format!("feature {name}/{feature}")));
        }
    }
    Ok(lines)
}

/// A signature names a type by the module that defines it, which is free to change. The line that
/// declares the type keeps its public path.
fn without_private_modules(item: &str) -> String {
    static PATH: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"((?:struct|enum|trait|type) )?(gpu_\w+)((?:::[a-z_]+)+)(::[A-Z])")
            .expect("the pattern is valid")
    });
    let shorten = |found: &Captures<'_>| match found.get(1) {
        Some(_) => found[0].to_owned(),
        None => format!("{}{}", &found[2], &found[4]),
    };
    PATH.replace_all(item, shorten).into_owned()
}

/// The released items that are gone, and the new fields and variants of exhaustive released types.
fn breaks(released: &BTreeSet<String>, now: &BTreeSet<String>) -> Vec<String> {
    let is_exhaustive = |path: &str| {
        let declares = |line: &&String| {
            let name = line.split_once("pub struct ").or(line.split_once("pub enum "));
            name.and_then(|(_, rest)| rest.split(['<', '(', ' ']).next()) == Some(path)
        };
        released.iter().find(declares).is_some_and(|line| !line.contains("#[non_exhaustive]"))
    };
    let gone = released.difference(now).map(|line| format!("gone or changed: {line}"));
    let added =
        now.difference(released).filter(|line| owner_of_member(line).is_some_and(is_exhaustive));
    gone.chain(added.map(|line| format!("added to an exhaustive type: {line}"))).collect()
}

/// The type that `line` gives a field or a variant of, if it does.
fn owner_of_member(line: &str) -> Option<&str> {
    let path = line.strip_prefix("pub ").filter(|rest| rest.starts_with("gpu_"))?;
    Some(path.split([' ', '(']).next()?.rsplit_once("::")?.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_declaration_keeps_its_module() {
        let method =
            "pub fn gpu_core::Stream::f(gpu_core::types::geometry::Size) -> gpu_core::a::B";
        assert_eq!(
            without_private_modules(method),
            "pub fn gpu_core::Stream::f(gpu_core::Size) -> gpu_core::B"
        );
        for kept in ["pub struct gpu_core::storage::Owned", "pub fn gpu_kernels::math::floor()"] {
            assert_eq!(without_private_modules(kept), kept);
        }
    }

    #[test]
    fn removals_changes_and_new_members_of_exhaustive_types_are_breaks() {
        let released = [
            "#[repr(C)] pub struct gpu_core::Size<T>",
            "pub gpu_core::Size::width: usize",
            "#[non_exhaustive] pub enum gpu_core::Norm",
            "pub gpu_core::Norm::L1",
            "pub fn gpu_core::f(u8)",
        ];
        let count = |kept: usize, added: &str| {
            let now = released[..kept].iter().chain([&added]).map(|&line| line.to_owned());
            breaks(&released.map(str::to_owned).into(), &now.collect()).len()
        };
        assert_eq!(count(5, "pub fn gpu_core::Size::area()"), 0);
        assert_eq!(count(5, "pub gpu_core::Norm::L2"), 0);
        assert_eq!(count(5, "pub gpu_core::Size::depth: usize"), 1);
        assert_eq!(count(4, "pub fn gpu_core::f(u16)"), 1);
    }
}
