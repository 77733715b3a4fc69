//! Numbers that count up, stored as the differences between them. LZ4 finds nothing to repeat in 1, 2, 3, but packs
//! 1, 1, 1 away.

use std::num::Wrapping;
use std::ops::{Add, Sub};

#[derive(Clone, Copy)]
pub enum Deltas {
    Encode,
    Decode,
}

impl Deltas {
    /// Any numbers come back as they were, in whatever order.
    pub fn apply<'a, N>(self, numbers: impl IntoIterator<Item = &'a mut N>)
    where
        N: Copy + Default + 'a,
        Wrapping<N>: Add<Output = Wrapping<N>> + Sub<Output = Wrapping<N>>,
    {
        let mut last = Wrapping(N::default());
        for number in numbers {
            let given = Wrapping(*number);
            (Wrapping(*number), last) = match self {
                Self::Encode => (given - last, given),
                Self::Decode => (given + last, given + last),
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_that_fall_come_back_too() {
        let mut numbers = [5, 6, 7, 2, u32::MAX, 0];
        Deltas::Encode.apply(&mut numbers);
        assert_eq!(numbers[..3], [5, 1, 1]);
        Deltas::Decode.apply(&mut numbers);
        assert_eq!(numbers, [5, 6, 7, 2, u32::MAX, 0]);
    }
}
