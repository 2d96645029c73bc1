//! Statistics as a table for each file.

use super::{Distribution, Report, Row};
use crate::text::{Escaped, complex, rounded};
use axiswise::Scalar;
use std::{
    io::{self, Write},
    path::PathBuf,
};
use tabwriter::TabWriter;

/// Histograms stand between the two, so that the extremes label their ends.
const HEADINGS: [&str; 2] =
    ["name\tdtype\tshape\tcount\tnan\tinf\tzeros\tmin", "max\tmean\tstd\tnorm"];
const BARS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
/// Columns are aligned over at most this much text, which has to be held until then.
const BLOCK_BYTES: usize = 256 << 10;

pub struct Table<W: Write> {
    out: W,
    file: Option<PathBuf>,
    held: String,
}

impl<W: Write> Table<W> {
    pub fn new(out: W) -> Self {
        Table { out, file: None, held: String::new() }
    }
}

impl<W: Write> Report for Table<W> {
    fn row(&mut self, row: &Row<'_>) -> io::Result<()> {
        let Row { name, dtype, shape, summary: s, histogram, .. } = row;
        if self.file.as_deref() != Some(row.file) {
            self.finish()?;
            let gap = if self.file.replace(row.file.to_owned()).is_some() { "\n" } else { "" };
            let headings = HEADINGS.join(if histogram.is_some() { "\thistogram\t" } else { "\t" });
            self.held += &format!("{gap}{}\n{headings}\n", Escaped(row.file.display()));
        }
        let mut cells = vec![Escaped(name).to_string(), dtype.to_string(), format!("{shape:?}")];
        cells.extend([s.count, s.nan, s.inf, s.zeros].map(|count| count.to_string()));
        cells.push(cell(s.min));
        cells.extend(histogram.as_ref().map(|found| found.as_ref().map_or(cell(None), bars)));
        cells
            .extend([s.max, s.mean, s.std.map(Scalar::Float), s.norm.map(Scalar::Float)].map(cell));
        self.held += &(cells.join("\t") + "\n");
        if self.held.len() > BLOCK_BYTES { self.finish() } else { Ok(()) }
    }

    fn finish(&mut self) -> io::Result<()> {
        let mut aligned = TabWriter::new(&mut self.out);
        aligned.write_all(std::mem::take(&mut self.held).as_bytes())?;
        // This flushes the aligner alone.
        aligned.flush()?;
        self.out.flush()
    }
}

/// Heights are rounded up, so that a lone outlier shows and only an empty bin is blank.
fn bars(Distribution { counts, .. }: &Distribution) -> String {
    let tallest = counts.iter().copied().fold(1, i64::max) as f64;
    counts.iter().map(|&count| BARS[(count as f64 / tallest * 8.0).ceil() as usize]).collect()
}

fn cell(value: Option<Scalar>) -> String {
    match value {
        None => "-".to_owned(),
        Some(Scalar::Bool(value)) => u8::from(value).to_string(),
        Some(Scalar::Int(value)) => value.to_string(),
        Some(Scalar::Float(value)) => rounded(value),
        Some(Scalar::Complex(z)) => complex(z, rounded),
    }
}
