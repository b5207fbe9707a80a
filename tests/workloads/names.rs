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

fn main() {
    let start = std::time::Instant::now();
    let mut grid = Grid(0);
    while start.elapsed().as_millis() < 250 {
        step(&mut grid);
    }
}
