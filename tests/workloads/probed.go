// Goroutines whose stacks grow, and so move, inside the probed function.
package main

import (
	"fmt"
	"sync"
)

type Cart struct{ total int }

//go:noinline
func (cart *Cart) Add(depth int) int {
	var padding [200]int

	padding[depth] = depth
	if depth > 0 {
		cart.total += cart.Add(depth - 1)
	}
	return padding[depth/2] + 1
}

func main() {
	var group sync.WaitGroup

	for i := 0; i < 8; i++ {
		group.Add(1)
		go func() {
			defer group.Done()
			new(Cart).Add(99)
		}()
	}
	group.Wait()
	fmt.Println("done")
}
