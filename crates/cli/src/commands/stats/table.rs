//! Statistics as a table for each file.

use super::{Report, Row};
use crate::console::Escaped;
use axiswise::Scalar;
use std::{
    io::{self, Write},
    path::PathBuf,
};
use tabwriter::TabWriter;

const HEADINGS: &str = "name\tdtype\tshape\tcount\tnan\tinf\tzeros\tmin\tmax\tmean\tstd\tnorm";
/// Columns are aligned over at most this much text, which has to be held until then.
const BLOCK_BYTES: usize = 256 << 10;

pub struct Table<W: Write> {
    out: TabWriter<W>,
    file: Option<PathBuf>,
    held_bytes: usize,
}

impl<W: Write> Table<W> {
    pub fn new(out: W) -> Self {
        Table { out: TabWriter::new(out), file: None, held_bytes: 0 }
    }
}

impl<W: Write> Report for Table<W> {
    fn row(&mut self, row: &Row<'_>) -> io::Result<()> {
        if self.file.as_deref() != Some(row.file) {
            self.finish()?;
            let gap = if self.file.replace(row.file.to_owned()).is_some() { "\n" } else { "" };
            writeln!(self.out, "{gap}{}\n{HEADINGS}", Escaped(row.file.display()))?;
        }
        let Row { name, dtype, shape, summary: s, .. } = row;
        let values = [s.min, s.max, s.mean, s.std.map(Scalar::Float), s.norm.map(Scalar::Float)];
        let counts = [s.count, s.nan, s.inf, s.zeros].map(|count| count.to_string()).join("\t");
        let values = values.map(cell).join("\t");
        let line = format!("{}\t{dtype}\t{shape:?}\t{counts}\t{values}\n", Escaped(name));
        self.out.write_all(line.as_bytes())?;
        self.held_bytes += line.len();
        if self.held_bytes > BLOCK_BYTES { self.finish() } else { Ok(()) }
    }

    fn finish(&mut self) -> io::Result<()> {
        self.held_bytes = 0;
        self.out.flush()
    }
}

fn cell(value: Option<Scalar>) -> String {
    match value {
        None => "-".to_owned(),
        Some(Scalar::Bool(value)) => u8::from(value).to_string(),
        Some(Scalar::Int(value)) => value.to_string(),
        Some(Scalar::Float(value)) => rounded(value),
        Some(Scalar::Complex(z)) => {
            let sign = if z.im.is_sign_negative() { '-' } else { '+' };
            format!("{}{sign}{}j", rounded(z.re), rounded(z.im.abs()))
        }
    }
}

/// Six significant digits at most, with an exponent only where that is easier to read.
fn rounded(value: f64) -> String {
    let value = format!("{value:.5e}").parse().unwrap_or(value);
    if value == 0.0 || (1e-4..1e6).contains(&value.abs()) {
        value.to_string()
    } else {
        format!("{value:e}")
    }
}
