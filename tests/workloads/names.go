// Spends its time in a Go function, on a goroutine, and some in the collector.
package main

import (
	"syscall"
	"time"
)

var kept [][]int

//go:noinline
func sweep() (sum int) {
	for i := 0; i < 1000000; i++ {
		sum += i ^ sum
	}
	kept = append(kept[:len(kept)%64], make([]int, 30000))
	return sum
}

func userTime() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano())
}

func main() {
	done := make(chan bool)
	go func() {
		for userTime() < 400*time.Millisecond {
			sweep()
		}
		done <- true
	}()
	<-done
}
