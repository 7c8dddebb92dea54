// Goroutines that compute, allocate, grow their stacks, wait for each other and take signals.
package main

import (
	"os"
	"strconv"
	"syscall"
	"time"
)

var sink []byte
var inC = func() {}

//go:noinline
func spin(x int) int {
	for i := 0; i < 100000; i++ {
		x = x*1664525 + 1013904223
	}
	return x
}

//go:noinline
func descend(depth int) int {
	var room [300]int
	if depth == 0 {
		return spin(1)
	}
	room[depth] = descend(depth - 1)
	return room[depth/2]
}

func work(done chan int) {
	for i := 0; i < 20; i++ {
		sink = make([]byte, 4000)
		syscall.Kill(os.Getpid(), syscall.SIGURG)
		time.Now()
	}
	inC()
	done <- descend(3)
}

func main() {
	milliseconds, _ := strconv.Atoi(os.Args[1])
	done := make(chan int)
	for usage := (syscall.Rusage{}); usage.Utime.Nano() < int64(milliseconds)*1e6; {
		go work(done)
		go work(done)
		spin(<-done + <-done)
		syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	}
}
