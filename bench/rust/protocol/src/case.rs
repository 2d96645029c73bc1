//! A case as the scoreboard sends it: see `scoreboard/cases.py`.

use crate::Result;
use serde::Deserialize;
use std::{collections::HashMap, fs, path::PathBuf};

/// One call to time.
#[derive(Deserialize)]
pub struct Case {
    pub family: String,
    pub op: String,
    pub size: String,
    pub dtype: String,
    pub shape: Vec<usize>,
    pub axes: Vec<usize>,
    pub operands: Vec<Operand>,
    pub result_dtype: String,
    pub result_shape: Vec<usize>,
    pub params: HashMap<String, f64>,
    /// The bytes in the operands' buffers.
    pub read: usize,
    /// The bytes in the result.
    pub written: usize,
}

impl Case {
    /// The number of elements along the axes.
    pub fn lane(&self) -> usize {
        self.axes.iter().map(|&axis| self.shape[axis]).product()
    }

    /// Whether the case works along every axis.
    pub fn is_whole(&self) -> bool {
        self.axes.len() == self.shape.len()
    }
}

/// Asks for huge pages under a large buffer, as NumPy does for its arrays.
pub fn advise_huge_pages<T>(buffer: &mut [T]) {
    const PAGE: usize = 4096;
    const MADV_HUGEPAGE: i32 = 14;
    unsafe extern "C" {
        fn madvise(start: *mut u8, len: usize, advice: i32) -> i32;
    }
    let (start, len) = (buffer.as_mut_ptr().cast::<u8>(), size_of_val(buffer));
    let skip = start.align_offset(PAGE);
    if len >= 4 << 20 {
        // SAFETY: the range lies in the buffer, and the advice changes none of its bytes.
        unsafe { madvise(start.add(skip), len - skip, MADV_HUGEPAGE) };
    }
}

/// A view of a row-major buffer. Strides and offset count elements.
#[derive(Deserialize)]
pub struct Operand {
    pub dtype: String,
    pub shape: Vec<usize>,
    pub layout: String,
    pub base_shape: Vec<usize>,
    pub strides: Vec<isize>,
    pub offset: usize,
    nbytes: usize,
    file: PathBuf,
    #[serde(skip)]
    words: Vec<u64>,
}

impl Operand {
    /// Fills a new allocation by repeating the file's values.
    pub(crate) fn load(&mut self) -> Result {
        let period = fs::read(&self.file)?;
        self.words = vec![0; self.nbytes.div_ceil(8)];
        advise_huge_pages(&mut self.words);
        for chunk in bytemuck::cast_slice_mut::<_, u8>(&mut self.words).chunks_mut(period.len()) {
            chunk.copy_from_slice(&period[..chunk.len()]);
        }
        Ok(())
    }

    /// The whole buffer, aligned for every dtype.
    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.nbytes]
    }

    /// The bytes in one element.
    pub fn itemsize(&self) -> usize {
        self.nbytes / self.base_shape.iter().product::<usize>()
    }
}
