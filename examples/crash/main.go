// Command crash has a bug, for `make demo` to catch.
package main

import (
	"fmt"
	"os"
)

type item struct {
	name  string
	cents int
}

func cheapest(cart []item) item {
	best := cart[0]
	for _, candidate := range cart[1:] {
		if candidate.cents < best.cents {
			best = candidate
		}
	}
	return best
}

func main() {
	fmt.Fprintln(os.Stderr, "connecting to postgres://shop:not-a-real-password@db.example.com/orders")
	for _, cart := range [][]item{{{"tea", 450}, {"milk", 120}}, {}} {
		fmt.Println("free with this order:", cheapest(cart).name)
	}
}
