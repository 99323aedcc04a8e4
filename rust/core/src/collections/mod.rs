//! Containers that the algorithms share.

mod counting_sort;
mod hash_rating_map;
mod heap;
mod rating_map;
mod sum_by_label;
mod union_find;

pub(crate) use counting_sort::{Buckets, KeyBlocks, KeyGroups, MAX_CHUNKS};
pub(crate) use hash_rating_map::HashRatingMap;
pub(crate) use heap::AddressableHeap;
pub(crate) use rating_map::{DenseRatingMap, Rating, RatingMap};
pub(crate) use sum_by_label::sum_by_label;
pub(crate) use union_find::{RowSet, UnionFind};
