//! Work that mostly waits, on more threads than there are cores.

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

/// `work` on each of `items`, at most `limit` at a time. The results keep the order.
pub fn map<T: Sync, R: Send>(items: &[T], limit: usize, work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let pool = (items.len() > 1).then(|| ThreadPoolBuilder::new().num_threads(limit.min(items.len())).build());
    match pool {
        Some(Ok(pool)) => pool.install(|| items.par_iter().with_max_len(1).map(&work).collect()),
        _ => items.iter().map(work).collect(),
    }
}
