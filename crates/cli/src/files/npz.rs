//! The .npz format: a zip archive of .npy arrays, stored or deflated.

use super::{
    Entry, PICKLE, Source, Visit,
    array::{Array, Bytes},
    descr::RawDType,
    mapping,
    npy_header::Header,
};
use anyhow::{Context as _, Result, bail, ensure};
use flate2::{CrcReader, bufread::DeflateDecoder};
use rawzip::{CompressionMethod, ZipArchive};
use std::{
    borrow::Cow,
    env,
    io::{Read, Write},
};

/// Larger members are inflated into a temporary file, which the system can page out.
const MAX_INFLATED_IN_MEMORY: u64 = 16 << 20;
/// Deflate spends at least 2 bits on a run of at most 258 bytes.
const MAX_DEFLATE_RATIO: u64 = 1032;
const CHUNK_BYTES: usize = 256 << 10;

const DAMAGED: &str = "a truncated or damaged zip archive (save or download it again)";

pub struct Member<'a> {
    pub stored: &'a [u8],
    method: CompressionMethod,
    encrypted: bool,
    size: u64,
    crc: u32,
}

pub fn for_each_entry<'a>(file: &'a [u8], visit: Visit<'_, 'a>) -> Result<()> {
    let archive = ZipArchive::from_slice(file).context(DAMAGED)?;
    let mut stored_bytes = 0u64;
    for record in archive.entries() {
        let record = record.context(DAMAGED)?;
        ensure!(!record.file_path().as_bytes().ends_with(b"/data.pkl"), PICKLE);
        stored_bytes = stored_bytes.saturating_add(record.compressed_size_hint());
    }
    // Members that share their bytes would multiply the work without limit.
    let present = file.len() as u64;
    ensure!(stored_bytes <= present, "{DAMAGED}: it lists {stored_bytes} bytes and has {present}");

    for record in archive.entries() {
        let record = record.context(DAMAGED)?;
        if record.is_dir() {
            continue;
        }
        let entry = archive.get_entry(record.wayfinder()).context(DAMAGED)?;
        let (start, end) = entry.compressed_data_range();
        let member = Member {
            stored: file.get(start as usize..end as usize).context(DAMAGED)?,
            method: record.compression_method(),
            encrypted: record.flags().is_encrypted(),
            size: record.uncompressed_size_hint(),
            crc: record.crc32(),
        };
        let path = record.file_path().as_bytes();
        let name = String::from_utf8_lossy(path.strip_suffix(b".npy").unwrap_or(path));
        visit(Entry { name: Cow::Owned(name.into_owned()), source: Source::Npz(member) })?;
    }
    Ok(())
}

impl<'a> Member<'a> {
    pub fn load(&self, raw_dtype: &RawDType, progress: &dyn Fn(u64)) -> Result<Array<'a>> {
        ensure!(!self.encrypted, "the member is encrypted; unzip the archive first");
        match self.method {
            CompressionMethod::STORE => self.load_stored(raw_dtype),
            CompressionMethod::DEFLATE => self.load_deflated(raw_dtype, progress),
            other => bail!("compression method {other} is not supported; unzip the archive first"),
        }
    }

    fn load_stored(&self, raw_dtype: &RawDType) -> Result<Array<'a>> {
        let mut data = self.stored;
        let header = Header::read(&mut data)?;
        check_size(&header, self.stored.len() as u64)?;
        let layout = header.layout(raw_dtype)?;
        self.check_crc(crc32fast::hash(self.stored))?;
        Ok(Array::new(layout, Bytes::Borrowed(data)))
    }

    fn load_deflated(&self, raw_dtype: &RawDType, progress: &dyn Fn(u64)) -> Result<Array<'a>> {
        let (size, stored) = (self.size, self.stored.len() as u64);
        ensure!(
            size / MAX_DEFLATE_RATIO <= stored,
            "the archive is wrong: {stored} compressed bytes cannot hold the {size} that it claims"
        );
        let mut source = CrcReader::new(DeflateDecoder::new(self.stored));
        let header = Header::read(&mut source)?;
        check_size(&header, size)?;
        let layout = header.layout(raw_dtype)?;

        let bytes = if header.data_bytes <= MAX_INFLATED_IN_MEMORY {
            let mut bytes = Vec::with_capacity(header.data_bytes as usize);
            inflate(&mut source, header.data_bytes, progress, |chunk| {
                bytes.extend_from_slice(chunk);
                Ok(())
            })?;
            Bytes::Owned(bytes)
        } else {
            let no_room = || {
                let folder = env::temp_dir();
                format!("cannot inflate {size} bytes into {} (TMPDIR moves it)", folder.display())
            };
            let mut file = tempfile::tempfile().with_context(no_room)?;
            inflate(&mut source, header.data_bytes, progress, |chunk| {
                file.write_all(chunk).with_context(no_room)
            })?;
            Bytes::Mapped(mapping::map(&file)?)
        };
        self.check_crc(source.crc().sum())?;
        Ok(Array::new(layout, bytes))
    }

    fn check_crc(&self, crc: u32) -> Result<()> {
        ensure!(crc == self.crc, "{DAMAGED}: the checksum does not match");
        Ok(())
    }
}

fn check_size(header: &Header, member_bytes: u64) -> Result<()> {
    let (needed, present) = (header.data_bytes, member_bytes.saturating_sub(header.header_bytes));
    ensure!(
        needed == present,
        "the header is wrong: it describes {needed} bytes of data and the archive lists {present}"
    );
    Ok(())
}

/// Hands exactly `claimed` bytes to `sink`, and stops at the first byte beyond them.
fn inflate(
    source: &mut CrcReader<DeflateDecoder<&[u8]>>,
    claimed: u64,
    progress: &dyn Fn(u64),
    mut sink: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let mut chunk = vec![0; (claimed + 1).min(CHUNK_BYTES as u64) as usize];
    let mut inflated = 0;
    while let count @ 1.. = source.read(&mut chunk).context(DAMAGED)? {
        inflated += count as u64;
        ensure!(
            inflated <= claimed,
            "the archive is wrong: the data inflates past the {claimed} bytes that it claims"
        );
        sink(&chunk[..count])?;
        progress(source.get_ref().total_in());
    }
    ensure!(inflated == claimed, "{DAMAGED}: the data ends after {inflated} of {claimed} bytes");
    Ok(())
}
