//! Random numbers as a function of (seed, phase, item), so that they cannot depend on the thread schedule.
//!
//! The hash function is the finalizer of SplitMix64 (Steele, Lea and Flood, 2014).

/// The increment of SplitMix64, which is 2⁶⁴ divided by the golden ratio.
const GOLDEN_GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;

/// Applies a bijection on 64 bits in which every input bit affects every output bit.
#[inline(always)]
pub fn mix_bits(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// A node in a tree of seeds. Every phase, round and task derives its own seed from that of its caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seed(u64);

impl Seed {
    /// Creates the root of the tree for a user's seed.
    pub fn new(seed: u64) -> Self {
        Self(mix_bits(seed.wrapping_add(GOLDEN_GAMMA)))
    }

    /// Derives the seed of the phase, round or task with this `index`.
    #[inline]
    pub fn child(self, index: usize) -> Self {
        Self(self.hash(index))
    }

    /// Returns 64 pseudo-random bits that depend only on this seed and `item`.
    #[inline(always)]
    pub fn hash(self, item: usize) -> u64 {
        mix_bits(self.0.wrapping_add((item as u64 + 1).wrapping_mul(GOLDEN_GAMMA)))
    }

    /// Creates a generator for one sequential task.
    pub fn to_rng(self) -> Rng {
        Rng(mix_bits(!self.0))
    }
}

/// A SplitMix64 generator.
#[derive(Clone, Debug)]
pub struct Rng(u64);

impl Rng {
    /// Returns the next 64 bits.
    #[inline(always)]
    pub fn next_u64(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(GOLDEN_GAMMA);
        mix_bits(self.0)
    }

    /// Returns a uniform integer in `0..bound`, or 0 if `bound` is 0.
    #[inline(always)]
    pub fn next_below(&mut self, bound: usize) -> usize {
        ((u128::from(self.next_u64()) * bound as u128) >> 64) as usize
    }

    /// Permutes `items` uniformly at random.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.next_below(last + 1));
        }
    }
}

/// A generator of approximately exponential noise for annealing. Accepting a move if
/// `gain + temperature * sample() > 0` is the Metropolis rule, with acceptance probability
/// 2^(gain / temperature). A linear congruential generator is good enough for this, and faster than [`Rng`].
#[derive(Clone, Copy)]
pub(crate) struct ExponentialRng(u64);

impl ExponentialRng {
    pub fn new(seed: Seed) -> Self {
        Self(seed.hash(0))
    }

    /// Returns approximately −log₂(u) for a uniform u in (0, 1), which is at most 24. The bit pattern of a float
    /// is a fixed-point logarithm that is exact at powers of two and linear between them.
    #[inline(always)]
    pub fn sample(&mut self) -> f32 {
        // This is the bit pattern of the float 2²⁴, the upper bound of `uniform`.
        const UPPER_BOUND_BITS: i32 = (127 + 24) << 23;
        self.0 = self.0.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
        let uniform = ((self.0 >> 40) as i32 | 1) as f32;
        (UPPER_BOUND_BITS - uniform.to_bits() as i32) as f32 * (1.0 / (1 << 23) as f32)
    }

    /// Returns pseudo-random bits that change with every call of [`Self::sample`].
    #[inline(always)]
    pub fn tie_break_bits(self) -> u32 {
        (self.0 >> 24) as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_generator_matches_the_splitmix64_reference_values() {
        let mut rng = Rng(0);
        assert_eq!([rng.next_u64(), rng.next_u64()], [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]);
    }

    #[test]
    fn exponential_noise_exceeds_t_with_probability_two_to_the_minus_t() {
        let mut rng = ExponentialRng::new(Seed::new(0));
        let samples: Vec<_> = (0..100_000).map(|_| rng.sample()).collect();
        for threshold in [0, 1, 2, 4] {
            let count = samples.iter().filter(|&&noise| noise > threshold as f32).count();
            assert!((count as f64 / 1e5 - 0.5_f64.powi(threshold)).abs() < 0.01);
        }
    }
}
