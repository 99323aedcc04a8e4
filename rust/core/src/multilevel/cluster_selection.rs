//! The two rules by which a vertex chooses a cluster in label propagation.
//!
//! The *connection* of a vertex to a cluster is the total weight of its edges into the cluster. Both rules
//! maximize a 64-bit key whose upper half is the score, and whose lower half is the label XOR a random salt.
//! One integer comparison thus breaks ties at random, and the key also identifies the cluster.

use std::hint::select_unpredictable;

use crate::collections::{DenseRatingMap, RatingMap};

/// A vertex whose best cluster is full joins another one only if it has more than this fraction of the best
/// connection. Otherwise it would merge parts of different natural clusters.
const MIN_FALLBACK_CONNECTION: f32 = 0.3;

/// The parameters of the choice of one vertex.
pub struct ClusterSelector {
    pub current_cluster: u32,
    pub salt: u32,
    /// The maximum weight that a cluster may have before the vertex joins it.
    pub max_target_weight: u32,
}

impl ClusterSelector {
    /// Drains `connections`, and returns the cluster with the largest
    /// `connection / (cluster weight + weight_offset)`. This rule makes clusters grow evenly.
    #[inline(always)]
    pub fn select_by_relative_connection(
        self,
        connections: &mut DenseRatingMap,
        get_cluster_weight: impl Fn(u32) -> u32,
        weight_offset: f32,
    ) -> u32 {
        let Self { current_cluster, salt, max_target_weight } = self;
        // The signed conversion is faster. It misreads only the sentinel's weight, whose key is discarded.
        let compute_score =
            |connection: u32, weight: u32| connection as f32 / (weight as i32 as f32 + weight_offset);
        let (max_connection, best_key) =
            connections.drain().fold((0, 0), |(max_connection, best_key), (cluster, connection)| {
                let weight = get_cluster_weight(cluster);
                let key =
                    u64::from(compute_score(connection, weight).to_bits()) << 32 | u64::from(cluster ^ salt);
                (
                    connection.max(max_connection),
                    select_unpredictable(weight <= max_target_weight, key, 0).max(best_key),
                )
            });
        let (best_cluster, score) = (best_key as u32 ^ salt, f32::from_bits((best_key >> 32) as u32));
        let is_acceptable = score > 0.0
            && score
                > MIN_FALLBACK_CONNECTION * compute_score(max_connection, get_cluster_weight(best_cluster));
        if is_acceptable { best_cluster } else { current_cluster }
    }

    /// Drains `connections`, and returns the cluster with the largest connection. This rule reads the weight
    /// of a cluster only if it is the best so far, which avoids most cache misses.
    #[inline(always)]
    pub fn select_by_connection(
        self,
        connections: &mut DenseRatingMap,
        get_cluster_weight: impl Fn(u32) -> u32,
    ) -> u32 {
        let Self { current_cluster, salt, max_target_weight } = self;
        let make_key =
            |cluster: u32, connection: u32| u64::from(connection) << 32 | u64::from(cluster ^ salt);
        // The lower bound excludes all clusters with a connection of 0.
        let mut best_key = make_key(current_cluster, connections.take(current_cluster)).max(u32::MAX.into());
        let mut max_full_connection = 0;
        for (cluster, connection) in connections.drain() {
            if make_key(cluster, connection) > best_key {
                if get_cluster_weight(cluster) <= max_target_weight {
                    best_key = make_key(cluster, connection);
                } else {
                    max_full_connection = connection.max(max_full_connection);
                }
            }
        }
        let is_acceptable = (best_key >> 32) as f32 > MIN_FALLBACK_CONNECTION * max_full_connection as f32;
        if is_acceptable { best_key as u32 ^ salt } else { current_cluster }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the choices of both rules for a vertex of cluster 0 with these connections to clusters 1 to 3.
    fn select_clusters(connections: [u32; 3]) -> [u32; 2] {
        let get_cluster_weight = |cluster: u32| [1, 1, 8, 20][cluster as usize];
        let create_selector = || ClusterSelector { current_cluster: 0, salt: 77, max_target_weight: 10 };
        let create_ratings = || {
            let mut ratings = DenseRatingMap::new(4);
            ratings.add_arcs((&[1, 2, 3], Some(&connections)), |u| u as u32);
            ratings
        };
        [
            create_selector().select_by_connection(&mut create_ratings(), get_cluster_weight),
            create_selector().select_by_relative_connection(&mut create_ratings(), get_cluster_weight, 4.0),
        ]
    }

    #[test]
    fn only_the_relative_rule_prefers_a_light_cluster() {
        assert_eq!(select_clusters([4, 5, 6]), [2, 1]);
    }

    #[test]
    fn a_vertex_stays_if_only_a_full_cluster_is_well_connected() {
        assert_eq!(select_clusters([1, 2, 50]), [0, 0]);
    }
}
