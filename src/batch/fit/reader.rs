//! Rows as slices, whatever the table's layout.

use crate::batch::vector::prefetch;
use ndarray::ArrayView2;

/// Enough loads in flight to hide the latency of memory.
const BYTES_AHEAD: usize = 4096;
const MOST_ROWS_AHEAD: usize = 16;

pub(super) struct RowReader<'a, A> {
    table: ArrayView2<'a, A>,
    /// The last row read, if its cells are not adjacent in the table.
    copy: Vec<A>,
    /// A power of two.
    ahead: usize,
}

impl<'a, A: Copy> RowReader<'a, A> {
    pub(super) fn new(table: ArrayView2<'a, A>) -> Self {
        let row_bytes = (table.ncols() * size_of::<A>()).max(1);
        let ahead = 1 << (BYTES_AHEAD / row_bytes).clamp(1, MOST_ROWS_AHEAD).ilog2();
        Self { table, copy: Vec::new(), ahead }
    }

    /// Reads `rows[place]`, and starts to fetch rows that come later. Call it for each place in turn.
    #[inline(always)]
    pub(super) fn read(&mut self, rows: &[usize], place: usize) -> &[A] {
        // In bursts, because the CPU then walks the page tables for several rows at once.
        if place & (self.ahead - 1) == 0 {
            let first = if place == 0 { 0 } else { place + self.ahead };
            for &later in rows.iter().take(place + 2 * self.ahead).skip(first) {
                if let Some(cells) = self.table.row(later).to_slice() {
                    prefetch(cells, BYTES_AHEAD);
                }
            }
        }
        let row = self.table.row(rows[place]);
        row.to_slice().unwrap_or_else(|| {
            self.copy.clear();
            self.copy.extend(row);
            &self.copy
        })
    }
}
