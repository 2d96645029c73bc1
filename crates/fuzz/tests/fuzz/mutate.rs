//! Small seeded changes to bytes.

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let product = u128::from(self.0) * u128::from(self.0 ^ 0xD1B5_4A32_D192_ED03);
        ((product ^ product >> 64) as u64 % bound as u64) as usize
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

const NUMBERS: [u64; 12] =
    [0, 0, 1, 2, 65, 0xFFFF, 1 << 31, u32::MAX as u64, 1 << 50, (1 << 63) - 1, 1 << 63, u64::MAX];

const TOKENS: [&str; 22] = [
    "'", "\"", ",", ":", "(", ")", "[", "]", "{", "}", "-", "0,", "1,", "L", "é", "\\u0000",
    "\\ud800", "../", "/", "True", "null", "1e999",
];

pub fn mutate(bytes: &mut Vec<u8>, donor: &[u8], random: &mut Random) {
    for _ in 0..random.pick(&[1, 1, 1, 2, 3, 8]) {
        let start = random.below(bytes.len() + 1);
        let (number, span) = (random.pick(&NUMBERS), random.pick(&[1, 2, 4, 8]));
        let from = random.below(donor.len() + 1);
        let borrowed = &donor[from..donor.len().min(from + random.pick(&[2, 8, 40]))];
        let (start, removed, added): (usize, usize, Vec<u8>) = match random.below(10) {
            0 | 1 => (start, 1, vec![random.below(256) as u8]),
            2 => (start, 1, vec![bytes.get(start).unwrap_or(&0) ^ 1 << random.below(8)]),
            3 => (start, span, number.to_le_bytes()[..span].into()),
            4 => (start, random.pick(&[1, span, usize::MAX]), vec![]),
            5 => (start, random.pick(&[0, borrowed.len()]), borrowed.into()),
            6 => (start, random.below(2), random.pick(&TOKENS).into()),
            7 => (start, 0, borrowed.repeat(random.pick(&[2, 70]))),
            _ => {
                let digits = |bytes: &[u8], are| {
                    bytes.iter().take_while(|byte| byte.is_ascii_digit() == are).count()
                };
                let start = start + digits(&bytes[start..], false);
                (start, digits(&bytes[start..], true), number.to_string().into())
            }
        };
        bytes.splice(start..bytes.len().min(start.saturating_add(removed)), added);
    }
    bytes.truncate(4096);
}
