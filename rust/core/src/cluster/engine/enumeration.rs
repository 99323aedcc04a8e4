//! The enumeration of all clusterings of a few vertices.

/// Yields each clustering of `n` vertices once, as a restricted growth string: each label is at most one
/// above the largest label before it. Their count is the Bell number of `n`.
pub fn enumerate_clusterings(n: usize) -> impl Iterator<Item = Vec<u32>> {
    std::iter::successors(Some(vec![0; n]), move |labels: &Vec<u32>| {
        // A label can be incremented unless it is the first occurrence of its value.
        let last_incrementable = (1..n).rfind(|&v| labels[..v].contains(&labels[v]))?;
        let mut next_labels = labels.clone();
        next_labels[last_incrementable] += 1;
        next_labels[last_incrementable + 1..].fill(0);
        Some(next_labels)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_counts_are_the_bell_numbers() {
        let counts: Vec<_> = (0..8).map(|n| enumerate_clusterings(n).count()).collect();
        assert_eq!(counts, [1, 1, 2, 5, 15, 52, 203, 877]);
    }
}
