// As contended.c, with Rust's locks: a Mutex, then an RwLock, while a thread awaits a Condvar.
use std::sync::{Condvar, Mutex, RwLock};
use std::time::{Duration, Instant};

static TABLE_LOCK: Mutex<u64> = Mutex::new(0);
static INDEX_LOCK: RwLock<u64> = RwLock::new(0);
static HAS_ENDED: Mutex<bool> = Mutex::new(false);
static END_OF_WORK: Condvar = Condvar::new();

#[inline(always)]
fn keep(value: u64) -> u64 {
    unsafe { std::ptr::read_volatile(&value) }
}

#[inline(always)]
fn compute(milliseconds: u64) -> u64 {
    let end = Instant::now() + Duration::from_millis(milliseconds);
    let mut sum = 0;
    while Instant::now() < end {
        sum += (0..20_000).map(keep).sum::<u64>();
    }
    sum
}

#[inline(never)]
fn rebuild_table(table: &mut u64) {
    *table = compute(10);
}

#[inline(never)]
fn rebuild_index(index: &mut u64) {
    *index = compute(4) + 1;
}

#[inline(never)]
fn use_table() {
    keep(compute(1));
}

fn in_threads(update: fn()) {
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                for _ in 0..8 {
                    update();
                    use_table();
                }
            });
        }
    });
}

fn main() {
    let idler = std::thread::spawn(|| {
        drop(END_OF_WORK.wait_while(HAS_ENDED.lock().unwrap(), |has_ended| !*has_ended));
    });
    in_threads(|| rebuild_table(&mut TABLE_LOCK.lock().unwrap()));
    in_threads(|| rebuild_index(&mut INDEX_LOCK.write().unwrap()));
    *HAS_ENDED.lock().unwrap() = true;
    END_OF_WORK.notify_all();
    idler.join().unwrap();
}
