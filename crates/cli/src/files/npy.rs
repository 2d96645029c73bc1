//! The .npy format: a header and its data, repeated if `np.save` was called again on the open file.

use super::{
    Entry, Source, Visit,
    npy_header::{Header, has_magic},
    truncated,
};
use anyhow::{Result, ensure};

pub fn for_each_entry<'a>(mut rest: &'a [u8], stem: &'a str, visit: Visit<'_, 'a>) -> Result<()> {
    let mut count = 0u64;
    while !rest.is_empty() {
        let header = Header::read(&mut rest)?;
        let needed = header.data_bytes;
        ensure!(needed <= rest.len() as u64, truncated("the data", needed, rest.len()));
        let data;
        (data, rest) = rest.split_at(needed as usize);
        ensure!(
            rest.is_empty() || has_magic(rest),
            "the header is wrong: it describes {needed} bytes of data and {} are there",
            data.len() + rest.len()
        );
        count += 1;
        let name = if count == 1 { stem.into() } else { format!("{stem}#{count}").into() };
        visit(Entry { name, source: Source::Npy(header, data) })?;
    }
    Ok(())
}
