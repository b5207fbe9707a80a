//! A method, a trait's method, a generic function, and calls that a panic ends.
use std::hint::black_box;

mod shop {
    pub struct Cart(pub u64);

    pub trait Priced {
        fn price(&self) -> u64;
    }

    impl Cart {
        #[inline(never)]
        pub fn add(&mut self, cents: u64) {
            self.0 += cents;
        }
    }

    impl Priced for Cart {
        #[inline(never)]
        fn price(&self) -> u64 {
            self.0 * 3
        }
    }

    #[inline(never)]
    pub fn check<T: Into<u64>>(n: T) {
        assert!(n.into() % 5 != 0);
    }
}

fn main() {
    let mut cart = shop::Cart(0);
    let mut nr_caught = 0;

    std::panic::set_hook(Box::new(|_| {}));
    for i in 0..20u32 {
        cart.add(black_box(i).into());
        black_box(shop::Priced::price(black_box(&cart)));
        shop::check(black_box(1u8));
        nr_caught += std::panic::catch_unwind(|| shop::check(black_box(i))).is_err() as u32;
    }
    println!("caught {nr_caught}");
}
