//! What a reducer is given: elements to take in, and states to finish.

/// Rows of adjacent elements, at any alignment.
#[derive(Clone, Copy, Debug)]
pub struct Rows {
    /// The first element of the first row.
    pub data: *const u8,
    /// Bytes from one row to the next.
    pub stride: isize,
    /// Where the readable bytes end if they run on from row to row without a gap, or null.
    pub end: *const u8,
}

impl Rows {
    /// No rows: the mask of a tile whose elements are all present.
    pub const NONE: Rows = Rows { data: std::ptr::null(), stride: 0, end: std::ptr::null() };

    /// `rows` rows of `row_bytes` each.
    #[inline(always)]
    pub fn new(data: *const u8, stride: isize, rows: usize, row_bytes: usize) -> Rows {
        let gapless = stride == row_bytes as isize;
        let end = if gapless { data.wrapping_add(rows * row_bytes) } else { std::ptr::null() };
        Rows { data, stride, end }
    }

    /// The like rows that lie `bytes` further on.
    #[inline(always)]
    pub fn shifted(self, bytes: isize) -> Rows {
        let end = if self.end.is_null() { self.end } else { self.end.wrapping_offset(bytes) };
        Rows { data: self.data.wrapping_offset(bytes), end, ..self }
    }
}

/// Which of a tile's axes are reduced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Each column has a result.
    Down,
    /// Each row has a result.
    Along,
    /// The tile has one result.
    Whole,
}

/// Elements for the states to take in. It has at least one.
#[derive(Clone, Copy, Debug)]
pub struct Tile {
    /// The number of rows.
    pub rows: usize,
    /// Elements in each row.
    pub columns: usize,
    /// Elements of the reducer's input dtype.
    pub values: Rows,
    /// One byte for each element, zero where it is absent, or [`Rows::NONE`].
    pub mask: Rows,
    /// Which axes are reduced.
    pub direction: Direction,
    /// The first column's or row's states, aligned to 64 bytes.
    pub states: *mut u8,
    /// Whether the states hold nothing yet, and are to be overwritten.
    pub fresh: bool,
    /// Whether every value is known to be finite, so that none need be skipped.
    pub finite: bool,
    /// The most rows to walk side by side, if each column has a result.
    pub band: usize,
    /// How many bytes beyond each vector of values to prefetch, or 0.
    pub lead: isize,
    /// The first element's logical index.
    pub index: i64,
    /// How the index grows from row to row and from column to column. Neither is negative.
    pub index_strides: [i64; 2],
}

impl Tile {
    /// A tile without a mask or indices, for fresh states.
    #[inline(always)]
    pub fn new(
        [rows, columns]: [usize; 2],
        values: Rows,
        direction: Direction,
        states: *mut u8,
    ) -> Tile {
        let (mask, index_strides) = (Rows::NONE, [0; 2]);
        Tile {
            rows,
            columns,
            values,
            mask,
            direction,
            states,
            fresh: true,
            finite: false,
            band: usize::MAX,
            lead: 0,
            index: 0,
            index_strides,
        }
    }
}

/// States to turn into results.
#[derive(Clone, Copy, Debug)]
pub struct Finish {
    /// One lane for each result.
    pub states: *const u8,
    /// The number of results.
    pub count: usize,
    /// Takes `count` adjacent elements of the reducer's output dtype, at any alignment.
    pub target: *mut u8,
    /// What a mean divides by, unless there are `lengths`.
    pub length: f64,
    /// A divisor for each mean, or null.
    pub lengths: *const f64,
    /// What a variance takes off its divisor.
    pub correction: f64,
}

impl Finish {
    /// For one result that needs no length.
    #[inline(always)]
    pub fn one(states: *const u8, target: *mut u8) -> Finish {
        Finish { states, count: 1, target, length: 1.0, lengths: std::ptr::null(), correction: 0.0 }
    }
}
