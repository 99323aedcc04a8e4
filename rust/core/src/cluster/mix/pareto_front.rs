//! The rank of a candidate among the baselines, and a Pareto front that is sorted by it.

use super::candidate::{MixCandidate, MixLosses};

/// The front keeps at most this many candidates, since each holds a label for every vertex.
const MAX_FRONT_SIZE: usize = 32;
/// Two losses that differ by this fraction of their sum are considered to differ by more than chance.
const SIGNIFICANT_DIFFERENCE: f64 = 0.02;

/// The rank of a candidate among the baselines. Ranks compare lexicographically, and lower is better.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct MixRank {
    /// The mean over the measures of 1 + the number of better baselines + half the number of equal ones.
    pub mean_rank: f64,
    /// This breaks ties. It is the sum of `x / √(1 + x²)` over all baselines and measures, where `x` is the
    /// relative difference of the losses in units of [`SIGNIFICANT_DIFFERENCE`].
    smooth_rank: f64,
}

pub fn compute_rank(losses: MixLosses, baselines: &[MixLosses]) -> MixRank {
    let (mut better_count, mut smooth_rank) = (0.0, 0.0);
    for (loss, baseline_loss) in baselines.iter().flat_map(|&baseline| losses.zip(baseline)) {
        let difference = if loss == baseline_loss {
            0.0
        } else {
            (loss - baseline_loss) / (loss.abs() + baseline_loss.abs()) / SIGNIFICANT_DIFFERENCE
        };
        better_count += 0.5 * (f64::from(baseline_loss < loss) + f64::from(baseline_loss <= loss));
        smooth_rank += difference / (1.0 + difference * difference).sqrt();
    }
    MixRank { mean_rank: 1.0 + better_count / MixLosses::MEASURE_COUNT as f64, smooth_rank }
}

/// Inserts each feasible candidate that no member of `front` weakly dominates, and removes the members that
/// it dominates. The front stays sorted by rank, and is then reduced to [`MAX_FRONT_SIZE`] members.
pub fn extend_pareto_front(
    front: &mut Vec<MixCandidate>,
    candidates: impl IntoIterator<Item = MixCandidate>,
    baselines: &[MixLosses],
) {
    let get_rank = |candidate: &MixCandidate| compute_rank(candidate.get_losses(), baselines);
    for candidate in candidates {
        let losses = candidate.get_losses();
        if !candidate.is_feasible() || front.iter().any(|member| member.get_losses().weakly_dominates(losses))
        {
            continue;
        }
        front.retain(|member| !losses.weakly_dominates(member.get_losses()));
        let rank = get_rank(&candidate);
        front.insert(front.partition_point(|member| get_rank(member) <= rank), candidate);
    }
    if front.len() > MAX_FRONT_SIZE {
        // The members that follow the best one are nearly copies of it, whereas the later ones differ.
        front.drain(1..=front.len() - MAX_FRONT_SIZE);
    }
    debug_assert!(front.is_sorted_by_key(get_rank));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn make_candidate(performance: f64, conductance: f64) -> MixCandidate {
        let measures = [performance, 0.5, conductance, 1.0];
        MixCandidate { labels: Vec::new(), measures, coverage: 0.5, mirror_coverage: 0.5 }
    }

    #[test]
    fn a_tie_counts_as_half_a_rank() {
        let baselines = [make_candidate(0.5, 0.5).get_losses()];
        let get_mean_rank =
            |candidate: MixCandidate| compute_rank(candidate.get_losses(), &baselines).mean_rank;
        assert_eq!(get_mean_rank(make_candidate(0.5, 0.5)), 1.5);
        assert_eq!(get_mean_rank(make_candidate(0.6, 0.4)), 1.25);
        assert_eq!(get_mean_rank(make_candidate(0.4, 0.6)), 1.75);
    }

    #[test]
    fn the_front_keeps_the_feasible_non_dominated_candidates_by_rank() {
        let (mut front, baselines) = (Vec::new(), [make_candidate(0.5, 0.5).get_losses()]);
        let (dominated, trade_off, best) =
            (make_candidate(0.5, 0.5), make_candidate(0.9, 0.9), make_candidate(0.6, 0.4));
        let infeasible = MixCandidate { mirror_coverage: 0.49, ..make_candidate(1.0, 0.0) };
        extend_pareto_front(
            &mut front,
            [dominated, trade_off.clone(), best.clone(), best.clone(), infeasible],
            &baselines,
        );
        assert_eq!(
            front.iter().map(|member| member.measures).collect::<Vec<_>>(),
            [best.measures, trade_off.measures]
        );

        let further_trade_offs = (1..100).map(|index| f64::from(index) / 1000.0);
        extend_pareto_front(
            &mut front,
            further_trade_offs.map(|step| make_candidate(0.7 + step, 0.6 + step)),
            &baselines,
        );
        assert_eq!((front.len(), front[0].measures), (MAX_FRONT_SIZE, best.measures));
    }
}
