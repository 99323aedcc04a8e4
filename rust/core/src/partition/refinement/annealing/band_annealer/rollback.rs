//! Reverts the moves of an annealing run that raised the energy (after iterative partial transcription,
//! Möbius et al., 1999), in time linear in the members and the arcs of those that moved.
//!
//! The moved members form connected components, whose effects on the cut are independent. Each component is
//! kept or reverted as a whole, so a loss in one region cannot cancel a gain in another.

use super::subgraph::{LocalArc, LocalSubgraph, get_member_weights};

/// The penalty coefficient with which components are evaluated, in multiples of
/// [`LocalSubgraph::penalty_unit`].
const ROLLBACK_PENALTY_COEFFICIENT: f32 = 0.5;

#[derive(Clone, Copy)]
enum TransferDirection {
    ToInitialParts,
    ToCurrentParts,
}

impl LocalSubgraph {
    /// Reverts each component whose cut gain is less than the balance penalty that it causes. This leaves
    /// the connections stale, so no sweep may follow.
    pub fn revert_negative_gain_components(&mut self) {
        let penalty_coefficient = self.penalty_unit * ROLLBACK_PENALTY_COEFFICIENT;
        // A vertex is pending if it has moved and its component has not been collected.
        let mut is_pending: Vec<_> = self
            .vertices
            .iter()
            .zip(&self.initial_parts)
            .map(|(vertex, &part)| vertex.part != part)
            .collect();
        let mut component = Vec::new();
        for root in 0..self.member_count {
            if !std::mem::take(&mut is_pending[root]) {
                continue;
            }
            let cut_gain = self.collect_component(root, &mut is_pending, &mut component);
            let revert_penalty = self.transfer_loads(&component, TransferDirection::ToInitialParts);
            if cut_gain + penalty_coefficient * revert_penalty < 0.0 {
                component.iter().for_each(|&v| self.vertices[v].part = self.initial_parts[v]);
            } else {
                self.transfer_loads(&component, TransferDirection::ToCurrentParts);
            }
        }
    }

    /// Replaces `component` by the moved members that are connected to `root`, and returns the amount by
    /// which their moves lowered the cut.
    fn collect_component(&self, root: usize, is_pending: &mut [bool], component: &mut Vec<usize>) -> f32 {
        component.clear();
        component.push(root);
        let (vertices, initial_parts) = (&self.vertices, &self.initial_parts);
        let (mut next_index, mut gain) = (0, 0.0);
        while let Some(&v) = component.get(next_index) {
            next_index += 1;
            for &LocalArc { head, weight } in self.get_arcs(v) {
                let u = head as usize;
                let was_cut = i32::from(initial_parts[u] != initial_parts[v]);
                let is_cut = i32::from(vertices[u].part != vertices[v].part);
                // An edge between two moved members is visited from both ends, so each visit counts one half.
                let half_count = 2 - i32::from(vertices[u].part != initial_parts[u]);
                gain += weight * ((was_cut - is_cut) * half_count) as f32 * 0.5;
                if std::mem::take(&mut is_pending[u]) {
                    component.push(u);
                }
            }
        }
        gain
    }

    /// Transfers the weights of `component` between the loads of its current and its initial parts. Returns
    /// the change in the balance penalty, for a penalty coefficient of 1.
    fn transfer_loads(&mut self, component: &[usize], direction: TransferDirection) -> f32 {
        let sign = match direction {
            TransferDirection::ToInitialParts => 1.0,
            TransferDirection::ToCurrentParts => -1.0,
        };
        let mut penalty_delta = 0.0;
        for &v in component {
            let member = &self.vertices[v];
            let weights = get_member_weights::<false>(
                &self.constraint_weights,
                self.constraint_count,
                v,
                &member.weight,
            );
            for (constraint, weight) in weights.iter().enumerate() {
                for (part, added_weight) in
                    [(self.initial_parts[v], sign * weight), (member.part, -sign * weight)]
                {
                    let load = &mut self.penalty.loads[part as usize * self.constraint_count + constraint];
                    penalty_delta += load.compute_penalty_delta(added_weight);
                    load.overload += added_weight;
                }
            }
        }
        penalty_delta
    }
}
