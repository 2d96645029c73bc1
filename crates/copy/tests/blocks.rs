//! Every loop on every instruction set, against a copy of one element at a time.
#![allow(unsafe_code)]

use axiswise_copy::{Block, swap_bytes};
use axiswise_simd::Isa;

/// Strides in elements that pick each of the loops.
fn layouts(rows: isize, columns: isize) -> Vec<[isize; 2]> {
    let row_major = [1, -1, 2, -2, 3, 5].map(|step| [columns * isize::abs(step), step]);
    let others = [[columns + 1, 1], [-columns, 1], [-columns, -1], [2 * columns + 3, 2]];
    let column_major =
        [[1, rows], [1, rows + 1], [-1, rows], [1, -rows], [2, 2 * rows], [2, -2 * rows - 3]];
    [&row_major[..], &others, &column_major].concat()
}

/// The byte offset of the first element, and the bytes that the block spans.
fn reach(extents: [usize; 2], strides: [isize; 2], size: usize) -> (usize, usize) {
    let spans = [0, 1].map(|axis| (extents[axis] as isize - 1) * strides[axis]);
    let before = spans.iter().map(|&span| span.min(0).unsigned_abs()).sum();
    (before, spans.iter().map(|span| span.unsigned_abs()).sum::<usize>() + size)
}

fn check(isa: Isa, size: usize, extents: [usize; 2], strides: [[isize; 2]; 2], noise: &[u8]) {
    let [rows, columns] = extents;
    let [source_strides, target_strides] = strides.map(|pair| pair.map(|n| n * size as isize));
    let (source_start, source_bytes) = reach(extents, source_strides, size);
    let (target_start, target_bytes) = reach(extents, target_strides, size);
    let (source, margin) = (&noise[..source_bytes], 65 + rows % 3);
    let mut target = vec![0xAA; target_bytes + 2 * margin];
    let mut expected = target.clone();
    for (row, column) in
        (0..rows * columns).map(|n| ((n / columns) as isize, (n % columns) as isize))
    {
        let at = |start: usize, [down, across]: [isize; 2]| {
            start.wrapping_add_signed(row * down + column * across)
        };
        expected[at(margin + target_start, target_strides)..][..size]
            .copy_from_slice(&source[at(source_start, source_strides)..][..size]);
    }
    let source = source.as_ptr().wrapping_add(source_start);
    let first = target.as_mut_ptr().wrapping_add(margin + target_start);
    let block = Block { rows, columns, source, source_strides, target: first, target_strides };
    // SAFETY: both buffers span their blocks.
    unsafe { block.copy(isa, size) };
    assert!(target == expected, "{extents:?} of {size} bytes at {strides:?} on {isa}");
}

#[test]
fn blocks_copy_their_elements_and_nothing_else() {
    let noise: Vec<u8> =
        (0..1u32 << 21).map(|n| (n.wrapping_mul(2654435761) >> 23) as u8).collect();
    let extents = [1, 2, 3, 4, 5, 8, 13, 16, 33, 64, 131];
    for (rows, columns) in
        extents.into_iter().flat_map(|rows| extents.map(|columns| (rows, columns)))
    {
        let (r, c) = (rows as isize, columns as isize);
        let sources =
            [layouts(r, c), vec![[0, 0], [0, 1], [0, -1], [1, 0], [-1, 0], [3, 0], [1, 1]]];
        let pairs =
            sources.concat().into_iter().flat_map(|from| [[from, [c, 1]], [from, [c + 2, 1]]]);
        for strides in pairs.chain(layouts(r, c).into_iter().map(|to| [[c, 1], to])) {
            for isa in Isa::available() {
                for size in [1, 2, 4, 8, 16] {
                    check(isa, size, [rows, columns], strides, &noise);
                }
            }
        }
    }
}

#[test]
fn swaps_reverse_each_word() {
    for (isa, width) in Isa::available().flat_map(|isa| [1, 2, 4, 8].map(|width| (isa, width))) {
        for words in 0..30 {
            let mut bytes: Vec<u8> = (0..=255).collect();
            let mut expected = bytes.clone();
            expected[3..][..words * width].chunks_mut(width).for_each(<[u8]>::reverse);
            // SAFETY: the run is within the bytes.
            unsafe { swap_bytes(isa, bytes[3..].as_mut_ptr(), words * width, width) };
            assert_eq!(bytes, expected, "{words} words of {width} on {isa}");
        }
    }
}
