// Pause sleeps until it is signalled. It is the sandbox of every pod.
package main

import (
	"math"
	"time"
)

func main() { time.Sleep(math.MaxInt64) }
