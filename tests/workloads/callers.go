// Spends time in C and on the runtime's own stack. Functions are named as in callers.c.
package main

// __attribute__((noinline)) void burn(void) { for (volatile long i = 0; i < 1000000; i++); }
import "C"

var kept []byte

//go:noinline
func cgo_from_main() {
	for i := 0; i < 150; i++ {
		C.burn()
	}
}

// Large blocks are allocated on the system stack.
//
//go:noinline
func allocate_from_main() {
	for i := 0; i < 30000; i++ {
		kept = make([]byte, 40000)
	}
}

func main() {
	cgo_from_main()
	allocate_from_main()
}
