// Spends its time in a Rust method, through an inlined function.
struct Grid(u64);

impl Grid {
    #[inline(never)]
    fn sweep(&mut self) {
        for i in 0..1_000_000 {
            unsafe { std::ptr::write_volatile(&mut self.0, i) };
        }
    }
}

#[inline(always)]
fn step(grid: &mut Grid) {
    grid.sweep();
}

extern "C" {
    /// The CPU time used, in microseconds.
    fn clock() -> std::os::raw::c_long;
}

fn main() {
    let mut grid = Grid(0);
    while unsafe { clock() } < 250_000 {
        step(&mut grid);
    }
}
