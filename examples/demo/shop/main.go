// Command shop is the program that `make demo` breaks and mends.
package main

import (
	"fmt"
	"os"
	"time"
)

var stock = map[string]int{"tea": 3}

func average(prices []int) int {
	if len(prices) == 0 {
		return 0
	}
	total := 0
	for _, price := range prices {
		total += price
	}
	return total / len(prices)
}

func waitForStock(item string) {
	for stock[item] == 0 {
		time.Sleep(time.Minute)
	}
}

func main() {
	for _, item := range os.Args[1:] {
		waitForStock(item)
	}
	for _, cart := range [][]int{{450, 120}, {}} {
		fmt.Println("average price:", average(cart))
	}
}
