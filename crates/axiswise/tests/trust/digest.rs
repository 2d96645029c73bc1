//! One committed digest of results, for every instruction set and thread count.

use crate::array::Layout::{self, *};
use crate::bits::{Values, Values::*, mix};
use crate::families::{FAMILIES, Family};
use crate::trial::{Case, Trial};
use crate::{pages::Flush, support::CONTEXTS};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/trust/digest.txt");

const CASES: [(&[usize], Layout, Values); 18] = [
    (&[7], RowMajor, Special),
    (&[531], RowMajor, Wide),
    (&[8, 8], RowMajor, Everyday),
    (&[13, 37], RowMajor, Special),
    (&[19, 21], ColumnMajor, Everyday),
    (&[70, 3], Reversed, Wide),
    (&[5, 67], Padded, Everyday),
    (&[3, 5, 9], Stepped, Special),
    (&[4, 33], Swapped, Wide),
    // From here on, threads share the work.
    (&[70_001], RowMajor, Everyday),
    (&[300_007], Reversed, Everyday),
    (&[301, 263], RowMajor, Everyday),
    (&[211, 150], ColumnMajor, Special),
    (&[20_011, 3], RowMajor, Everyday),
    (&[3, 40_009], Fenced, Wide),
    (&[2003, 19], Padded, Everyday),
    (&[9, 31, 170], RowMajor, Wide),
    (&[40, 7, 90], Stepped, Everyday),
];

fn line(family: &Family) -> String {
    let contexts: Vec<_> = CONTEXTS.iter().collect();
    let (mut calls, mut hash) = (0, 0);
    for (shape, layout, values) in CASES {
        let case = Case { shape: shape.to_vec(), layout, values, flush: Flush::End };
        let thinning = shape.iter().product::<usize>().div_ceil(family.affordable);
        let trial = Trial::new(&case, &contexts, thinning);
        family.run(&trial);
        (calls, hash) = (calls + trial.digest().calls, mix(hash, trial.digest().hash));
    }
    format!("{hash:016x} {}, {calls} calls\n", family.name)
}

#[test]
fn results_have_the_committed_bits() {
    let fresh: String = FAMILIES.iter().map(line).collect();
    if std::env::var_os("AXISWISE_UPDATE_DIGEST").is_some() {
        return std::fs::write(FILE, fresh).unwrap();
    }
    let committed = std::fs::read_to_string(FILE).unwrap();
    assert!(
        fresh == committed,
        "this CPU's instruction sets agree on\n{fresh}but {FILE} has\n{committed}\
         If results were meant to change, run this test with AXISWISE_UPDATE_DIGEST=1."
    );
}
