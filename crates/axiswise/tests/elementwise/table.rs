//! The manual's table of operations and dtypes is the kernels' own.

use axiswise::{Context, DType, Op, Operand, View};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/elementwise.md");
const START: &str = "| operation | meaning |";

fn cell(op: Op, dtype: DType) -> &'static str {
    let x = View::from_bytes(&[0; 16], dtype, &[], &[], 0).unwrap();
    match Context::global().unwrap().map_output(op, &vec![Operand::from(&x); op.arity()]) {
        Ok((result, _)) if result == dtype => "=",
        Ok((result, _)) => result.name(),
        Err(_) => "",
    }
}

/// Dtypes that every operation treats alike share a column.
fn table() -> String {
    let mut columns: Vec<(String, Vec<&str>)> = Vec::new();
    for dtype in DType::ALL {
        let cells: Vec<_> = Op::all().map(|op| cell(op, dtype)).collect();
        match columns.iter_mut().find(|(_, others)| *others == cells) {
            Some((names, _)) => *names += &format!(" {dtype}"),
            None => columns.push((dtype.to_string(), cells)),
        }
    }
    let mut table = START.to_owned();
    table.extend(columns.iter().map(|(names, _)| format!(" {names} |")));
    table += &format!("\n|{}\n", " --- |".repeat(columns.len() + 2));
    for (row, op) in Op::all().enumerate() {
        table += &format!("| `{}` | {} |", op.name(), op.description().replace('|', "\\|"));
        table.extend(columns.iter().map(|(_, cells)| format!(" {} |", cells[row])));
        table += "\n";
    }
    table
}

#[test]
fn the_manual_lists_every_operation_and_dtype() {
    let page = std::fs::read_to_string(PAGE).unwrap();
    let fresh = page[..page.find(START).unwrap()].to_owned() + &table();
    if std::env::var_os("AXISWISE_UPDATE_DOCS").is_some() {
        std::fs::write(PAGE, &fresh).unwrap();
    } else {
        assert!(page == fresh, "{PAGE} is stale; run this test with AXISWISE_UPDATE_DOCS=1");
    }
}
