//! Narrowing a kernel's PTX to one variant of it, at the marks that its code has left.

use std::collections::{BTreeMap, HashMap};

use gpu_kernels::engine::access::form::Form;

use crate::backend::Variant;

const CASE_MARK: &str = ".reg .pred case_";
/// The most that a thread can have.
const ALL_REGISTERS: u8 = 255;

/// `module` with only the cases of `variant`, and with its form.
pub(super) fn narrowed(module: &str, Variant { cases, form }: Variant) -> String {
    let in_form = with_choices(module, form.words());
    let in_form = form.registers.map(|count| with_registers(&in_form, count)).unwrap_or(in_form);
    if !module.contains(CASE_MARK) {
        return in_form;
    }
    let of_form = u32::from(form != Form::OPEN) << Form::CASE;
    reachable(&with_cases(&in_form, cases & !(1 << Form::CASE) | of_form))
}

/// `module` with no limit on its registers, if it has one.
pub(super) fn unlimited(module: &str) -> Option<String> {
    Some(with_registers(module, ALL_REGISTERS)).filter(|it| it != module)
}

/// Replaces its limit on registers, if it has one.
fn with_registers(module: &str, count: u8) -> String {
    match module.split_once(".maxnreg ") {
        Some((before, rest)) => {
            format!("{before}.maxnreg {count}{}", rest.trim_start_matches(char::is_numeric))
        }
        None => module.into(),
    }
}

/// Puts a trap at the start of each other case.
fn with_cases(module: &str, cases: u32) -> String {
    at_marks(module, CASE_MARK, |number, rest| match cases >> number & 1 {
        0 => format!("trap;{rest}"),
        _ => rest.into(),
    })
}

/// Puts its word in the move that stands for each choice of a form.
fn with_choices(module: &str, words: &[u32]) -> String {
    at_marks(module, ".reg .pred choice_", |number, rest| {
        let around = rest.split_once(',').zip(rest.split_once(';'));
        match words.get(number).zip(around) {
            Some((word, ((before, _), (_, after)))) => format!("{before},{word};{after}"),
            None => rest.into(),
        }
    })
}

/// Takes out each declaration that starts with `mark`. `edit` gets its number, and the text up to the next.
fn at_marks(module: &str, mark: &str, edit: impl Fn(usize, &str) -> String) -> String {
    let mut pieces = module.split(mark);
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |text, piece| {
        let marked =
            piece.split_once(';').and_then(|(number, rest)| Some((number.parse().ok()?, rest)));
        match marked {
            Some((number @ ..32, rest)) => text + &edit(number, rest),
            _ => text + mark + piece,
        }
    })
}

/// The blocks of a lone entry that some path reaches, each up to any trap. The driver would drop the rest too,
/// but only after a third of its time.
fn reachable(module: &str) -> String {
    let mut blocks: Vec<Vec<&str>> = vec![Vec::new()];
    let mut starts = HashMap::new();
    for line in module.trim_end().trim_end_matches('}').lines() {
        if let Some(label) = line.strip_suffix(':') {
            starts.insert(label, blocks.len());
            blocks.push(Vec::new());
        }
        blocks.last_mut().expect("there is a first block").push(line);
    }
    let (mut kept, mut due) = (BTreeMap::new(), vec![0]);
    while let Some(index) = due.pop() {
        let Some(block) = blocks.get(index).filter(|_| !kept.contains_key(&index)) else {
            continue;
        };
        let leaves = |line: &&str| {
            ["{ trap;", "trap;", "ret;", "bra.uni", "brx.idx"].iter().any(|it| line.starts_with(it))
        };
        let end = block.iter().position(leaves);
        let lines = end.map_or(&block[..], |last| &block[..=last]);
        let words = lines.iter().flat_map(|line| line.split([' ', ',', ';']));
        due.extend(words.filter_map(|word| starts.get(word)));
        due.extend(end.is_none().then_some(index + 1));
        kept.insert(index, lines.join("\n") + "\n");
    }
    kept.into_values().chain(["}\n".into()]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_other_cases_become_traps() {
        let module = "a; { .reg .pred case_0; } b; { .reg .pred case_17; } c;";
        assert_eq!(with_cases(module, 1 << 17), "a; { trap; } b; {  } c;");
    }

    #[test]
    fn only_the_choices_that_are_named_get_their_words() {
        let module = "{ .reg .pred choice_1; mov.b32 %r0, 9; } a, b; { .reg .pred choice_2; mov.b32 %r0, 9; }";
        assert_eq!(with_choices(module, &[4, 5]), "{  mov.b32 %r0,5; } a, b; {  mov.b32 %r0, 9; }");
    }

    #[test]
    fn a_script_is_kept_only_in_a_form_and_has_its_own_registers() {
        let module = format!(".maxnreg 80\n{{\n{{ {CASE_MARK}{}; }}\nret;\n}}\n", Form::CASE);
        assert_eq!(narrowed(&module, Variant::WHOLE), ".maxnreg 80\n{\n{ trap; }\n}\n");
        let mut form = Form::OPEN;
        form.fix(&mut true);
        form.registers = Some(64);
        assert_eq!(
            narrowed(&module, Variant { cases: 0, form }),
            ".maxnreg 64\n{\n{  }\nret;\n}\n"
        );
    }

    #[test]
    fn only_a_limit_that_exists_is_lifted() {
        assert_eq!(unlimited("a\n.maxnreg 64\n{}").unwrap(), "a\n.maxnreg 255\n{}");
        assert_eq!(unlimited("a\n{}"), None);
    }

    #[test]
    fn only_what_a_path_reaches_is_kept() {
        let start =
            "{\n@%p1 bra $L_2;\n$L_brx_1: .branchtargets\n$L_1,\n$L_4;\nbrx.idx %r1, $L_brx_1;\n";
        let module = format!(
            "{start}$L_1:\n{{ trap; }}\nbra.uni $L_3;\n$L_2:\nret;\n$L_3:\na;\n$L_4:\nb;\n$L_5:\nret;\n$L_6:\nc;\n}}\n"
        );
        let kept = format!("{start}$L_1:\n{{ trap; }}\n$L_2:\nret;\n$L_4:\nb;\n$L_5:\nret;\n}}\n");
        assert_eq!(reachable(&module), kept);
    }
}
