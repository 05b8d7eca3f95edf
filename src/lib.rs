//! Fork-join parallelism on a cache- and NUMA-aware work-stealing pool.
