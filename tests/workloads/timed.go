// Eight goroutines make calls that park, grow their stacks, panic, or are sometimes slow.
package main

import (
	"fmt"
	"sync"
	"time"
)

const depth = 300

//go:noinline
func park() {
	time.Sleep(2 * time.Millisecond)
}

//go:noinline
func descend(left int) int {
	var padding [64]byte
	padding[left%64] = 1
	if left > 1 {
		left = descend(left - 1)
	} else {
		park()
	}
	return left + int(padding[left%64])
}

//go:noinline
func fail(does bool) {
	if does {
		panic("as planned")
	}
}

func try(fails bool) {
	defer func() { _ = recover() }()
	fail(fails)
}

//go:noinline
func spin(rounds int) (sum int) {
	for i := 0; i < rounds; i++ {
		sum += i ^ sum>>3
	}
	return
}

//go:noinline
func rebuild() int { return spin(30_000_000) + 1 }

//go:noinline
func bystander() int { return spin(5_000_000) + 1 }

//go:noinline
func handle(isSlow bool) (sum int) {
	if isSlow {
		sum = rebuild()
	}
	return
}

func main() {
	var group sync.WaitGroup
	for id := 0; id < 8; id++ {
		group.Add(1)
		go func(id int) {
			defer group.Done()
			descend(depth)
			for i := 0; i < 10; i++ {
				park()
				try(i%2 == 0)
				handle(id == 0 && i == 0)
			}
			bystander()
		}(id)
	}
	group.Wait()
	fmt.Println("done")
}
