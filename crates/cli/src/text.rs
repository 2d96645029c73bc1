//! Names and numbers as the subcommands print them.

use axiswise::Complex;
use serde::Serialize;
use serde_json::{Serializer, ser::Formatter};
use std::fmt::{self, Display, Write as _};
use std::io::{self, Write};

/// Displays text from outside so that it cannot drive the terminal or forge a line.
pub struct Escaped<T>(pub T);

impl<T: Display> Display for Escaped<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.to_string().chars().try_for_each(|c| {
            if is_unsafe_to_print(c) { c.escape_default().fmt(f) } else { f.write_char(c) }
        })
    }
}

/// Control characters, and those that break or reorder a line.
fn is_unsafe_to_print(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Writes JSON on one line, with nothing in it that is unsafe to print.
pub fn write_json(out: impl Write, value: &impl Serialize) -> io::Result<()> {
    Ok(value.serialize(&mut Serializer::with_formatter(out, Printable))?)
}

/// Also escapes the control characters that JSON allows in a string.
struct Printable;

impl Formatter for Printable {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        text.chars().try_for_each(|c| match is_unsafe_to_print(c) {
            true => write!(out, "\\u{:04x}", u32::from(c)),
            false => out.write_all(c.encode_utf8(&mut [0; 4]).as_bytes()),
        })
    }
}

/// Six significant digits at most, with an exponent only where that is easier to read.
pub fn rounded(value: f64) -> String {
    let value = format!("{value:.5e}").parse().unwrap_or(value);
    if value == 0.0 || (1e-4..1e6).contains(&value.abs()) {
        value.to_string()
    } else {
        format!("{value:e}")
    }
}

/// As Python writes it, with `digits` for each part.
pub fn complex(z: Complex<f64>, digits: impl Fn(f64) -> String) -> String {
    let sign = if z.im.is_sign_negative() { '-' } else { '+' };
    format!("{}{sign}{}j", digits(z.re), digits(z.im.abs()))
}
