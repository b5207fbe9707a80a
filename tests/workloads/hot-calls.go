// hot-calls: two hot calls of functions that are too large for Go to inline without a profile, one
// of them from an inlined function, and a cold call of each.
package main

//go:noinline
func rare(x uint64) uint64 { return x + 1 }

func mix(x uint64) uint64 {
	if x == 1 {
		return rare(rare(x))
	}
	return x*x/(x|7) + x<<5
}

func stir(x uint64) uint64 {
	if x == 2 {
		return rare(rare(x))
	}
	return x*x/(x|9) + x<<7
}

func small(x uint64) uint64 {
	return stir(x) // hot
}

func main() {
	x := mix(rare(2)) // cold
	for i := uint64(0); i < 10_000_000; i++ {
		x = mix(x + i) // hot
		x = small(x)
	}
	if stir(x) == 0 { // cold
		println("zero")
	}
}
