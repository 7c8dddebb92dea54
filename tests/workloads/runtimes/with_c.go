// Makes goroutines.go call C, and C call Go.
package main

/*
extern void calledBack(void);
static volatile unsigned sink;
__attribute__((noipa)) static void spin_in_c(void) { for (int i = 0; i < 50000; i++) sink++; }
__attribute__((noipa)) static void in_c(void) { spin_in_c(); calledBack(); sink++; }
*/
import "C"

//export calledBack
func calledBack() { fromC() }

//go:noinline
func fromC() { spin(2) }

func init() { inC = func() { C.in_c() } }
