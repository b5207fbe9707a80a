// Spends its time two inlined calls deep. Each line that matters says what is on it.
package main

import "time"

var total int

func inner(sum, i int) int { return (sum*31 + i) % 1000003 % 10007 % 1009 } // inner's body

func middle(sum, i int) int {
	return inner(sum, i) ^ 1 // calls inner
}

//go:noinline
func outer() {
	sum := total
	for i := 0; i < 1000000; i++ {
		sum = middle(sum, i) // calls middle
	}
	total = sum
}

func main() {
	for start := time.Now(); time.Since(start) < 300*time.Millisecond; {
		outer() // calls outer
	}
}
