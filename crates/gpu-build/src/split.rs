//! Splitting a crate's PTX into a module for each entry.
//!
//! The driver compiles all of a module when it loads it. With one entry in each, a program pays
//! only for the kernels that it runs.

use std::collections::{BTreeSet, HashMap};

use crate::numbering::renumber;
use crate::{Error, Module, Target};

/// The functions that the driver itself links into a module.
const SYSTEM_CALLS: [&str; 4] = ["vprintf", "malloc", "free", "__assertfail"];

/// What inline assembly writes for the name of its entry, with which each parameter's name starts.
const OWN_NAME: &str = "$entry";

/// What it writes before a directive that belongs in its entry's header, where it cannot reach.
const TO_HEADER: &str = "$header ";

/// The same for a declaration that belongs before its entry.
const TO_MODULE: &str = "$module ";

/// A top-level declaration or definition.
struct Item {
    text: String,
}

impl Item {
    /// The first identifier outside a return type: all that precedes it is directives and numbers.
    fn name(&self) -> &str {
        let signature = match self.text.split_once(".func") {
            Some((_, rest)) if rest.trim_start().starts_with('(') => {
                rest.split_once(')').map_or(rest, |(_, after)| after)
            }
            _ => &self.text,
        };
        identifiers(signature).next().unwrap_or_default()
    }

    fn has_directive(&self, directive: &str) -> bool {
        self.text
            .split_whitespace()
            .take_while(|word| word.starts_with('.'))
            .any(|word| word == directive)
    }
}

/// The words that can name a symbol: not directives, registers or numbers.
fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !(c.is_ascii_alphanumeric() || "_$.%".contains(c)))
        .filter(|word| word.starts_with(|c: char| c.is_ascii_alphabetic() || "_$".contains(c)))
}

/// Drops comments and layout, and the function's number from labels: it changes whenever a kernel
/// is added, and labels are local anyway.
fn normalise(line: &str) -> String {
    let code = line.split_once("//").map_or(line, |(code, _)| code);
    let code = code.split_whitespace().collect::<Vec<_>>().join(" ");
    match code.split_once("$L__BB") {
        Some((before, label)) => {
            format!("{before}$L{}", label.trim_start_matches(|c: char| c.is_ascii_digit()))
        }
        None => code,
    }
}

fn parse(ptx: &str) -> (String, Vec<Item>) {
    let (mut header, mut items, mut text) = (String::new(), Vec::new(), String::new());
    let mut depth = 0;
    for line in ptx.lines().map(normalise).filter(|line| !line.is_empty()) {
        if [".version", ".target", ".address_size"].iter().any(|start| line.starts_with(start)) {
            header.extend([&line, "\n"]);
            continue;
        }
        if let Some(directive) = line.strip_prefix(TO_HEADER) {
            text = text.replacen("\n{\n", &format!("\n{directive}\n{{\n"), 1);
            continue;
        }
        if let Some(declaration) = line.strip_prefix(TO_MODULE) {
            let text = format!("{declaration}\n");
            if !items.iter().any(|item: &Item| item.text == text) {
                items.push(Item { text });
            }
            continue;
        }
        text.extend([&line, "\n"]);
        depth += line.matches('{').count();
        depth -= line.matches('}').count();
        if depth == 0 && line.ends_with([';', '}']) {
            items.push(Item { text: renumber(&std::mem::take(&mut text)) });
        }
    }
    (header, items)
}

/// A module for each entry of `ptx`, holding all that the entry uses and nothing else.
pub(crate) fn split(ptx: &str, target: Target) -> Result<Vec<Module>, Error> {
    let (header, items) = parse(ptx);
    let mut by_name = HashMap::<_, Vec<_>>::new();
    for (index, item) in items.iter().enumerate() {
        by_name.entry(item.name()).or_default().push(index);
    }

    let module_of = |entry: usize| {
        let kernel = items[entry].name().to_owned();
        let (mut used, mut unread) = (BTreeSet::from([entry]), vec![entry]);
        while let Some(index) = unread.pop() {
            let item = &items[index];
            if item.has_directive(".extern")
                && !item.has_directive(".shared")
                && !SYSTEM_CALLS.contains(&item.name())
            {
                return Err(Error::UnresolvedSymbol { kernel, symbol: item.name().to_owned() });
            }
            let mentioned = identifiers(&item.text).filter_map(|name| by_name.get(name)).flatten();
            unread.extend(mentioned.filter(|&&other| used.insert(other)));
        }
        let mut ptx = header.clone();
        ptx.extend(used.into_iter().map(|index| items[index].text.as_str()));
        Ok(Module { ptx: ptx.replace(OWN_NAME, &kernel), kernel, target })
    };
    (0..items.len()).filter(|&index| items[index].has_directive(".entry")).map(module_of).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const PTX: &str = "
        // Generated
        .version 7.0
        .target sm_70
        .address_size 64
        .extern .func (.param .b32 func_retval0) fmodf
        (
            .param .b32 fmodf_param_0
        )
        ;
        .global .align 1 .b8 table[2] = {1, 2};
        .func (.param .b32 func_retval0) helper()
        {
            mov.u64 %rd1, table;
        }
        .visible .entry first()   // a comment with a {
        {
            { call.uni (retval0), helper, (); }
        $L__BB7_2:
            bra.uni $L__BB7_2;
        }
        .visible .entry second()
        {
            ret;
        }";

    #[test]
    fn each_module_holds_what_its_entry_reaches() {
        let modules = split(PTX, Target::ALL[0]).unwrap();
        let [first, second] = &modules[..] else { panic!("expected two modules") };
        assert_eq!(first.kernel, "first");
        for needed in ["table[2]", "helper()", "$L_1:\nbra.uni $L_1;"] {
            assert!(first.ptx.contains(needed), "{needed} is missing from\n{}", first.ptx);
        }
        assert!(!first.ptx.contains("second") && !first.ptx.contains("fmodf"));
        assert_eq!(
            second.ptx,
            ".version 7.0\n.target sm_70\n.address_size 64\n.visible .entry second()\n{\nret;\n}\n"
        );
    }

    #[test]
    fn inline_assembly_reaches_its_entrys_name_and_header() {
        let ptx = PTX.replace("ret;", "mov.b64 %rd1, $entry_param_1;\n$header .maxnreg 80\nret;");
        let second = &split(&ptx, Target::ALL[0]).unwrap()[1].ptx;
        let expected = "second()\n.maxnreg 80\n{\nmov.b64 %rd1, second_param_1;\nret;\n}\n";
        assert!(second.ends_with(expected), "{second}");
    }

    #[test]
    fn inline_assembly_declares_once_and_only_for_the_entries_that_use_it() {
        let code = "$module .extern .shared .b8 room[];\nmov.b32 %r1, room;\n";
        let modules = split(&PTX.replace("ret;", &code.repeat(2)), Target::ALL[0]).unwrap();
        assert!(modules[1].ptx.contains("64\n.extern .shared .b8 room[];\n.visible .entry second"));
        assert!(!modules[0].ptx.contains("room"));
    }

    #[test]
    fn an_undefined_function_is_an_error_even_through_a_helper() {
        let ptx = PTX.replace("mov.u64 %rd1, table;", "call.uni (retval0), fmodf, (param0);");
        let error = split(&ptx, Target::ALL[0]).unwrap_err().to_string();
        assert!(error.starts_with("the kernel `first` uses `fmodf`"), "{error}");
    }
}
