//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"syscall"
)

const blockSize = 64 << 10

// emit is the command that floods: `emit KIND WRITE-SIZE TOTAL`.
func emit(args []string) {
	size, total := must(strconv.Atoi(args[1])), must(strconv.Atoi(args[2]))
	data := []byte(content(args[0], blockSize))
	for at := 0; total > 0; total -= size {
		if at+size > len(data) {
			at = 0
		}
		for piece := data[at : at+size]; len(piece) > 0; {
			piece = piece[must(syscall.Write(syscall.Stdout, piece)):]
		}
		at += size
	}
}

// content returns size bytes of one kind of output.
func content(kind string, size int) string {
	random := rand.New(rand.NewPCG(uint64(os.Getpid()), 0)) // Not the same input twice.
	var text strings.Builder
	for text.Len() < size {
		n := random.IntN(1e6)
		level := []string{"INFO", "INFO", "INFO", "DEBUG", "WARN"}[n%5]
		switch kind {
		case "data":
			fmt.Fprintf(&text, "%016x", random.Uint64())
		case "lines":
			fmt.Fprintf(&text, "%-79s\n", fmt.Sprintf("%s worker %d finished batch %d", level, n%16, n))
		case "json":
			fmt.Fprintf(&text, `{"level":%q,"pid":%d,"timestamp":"2027-01-02T07:%02d:%02dZ","msg":"served /orders/%d in %d ms"}`+"\n",
				level, 4000+n%9, n%60, n%59, n, n%900)
		default:
			fmt.Fprintf(&text, "2027-01-02T07:%02d:%02d.%03dZ %s GET /api/orders/%d status=200 took=%dms%s\n",
				n%60, n%59, n%1000, level, n, n%900, strings.Repeat(" tag=a", n%7))
		}
	}
	return text.String()[:size]
}

// nodeCrash returns what Node prints for an uncaught error in the named function.
func nodeCrash(function string) string {
	return fmt.Sprintf(`/srv/shop/cart.js:14
  return cart.items.reduce((sum, item) => sum + item.price, 0);
              ^

TypeError: Cannot read properties of undefined (reading 'items')
    at %s (/srv/shop/cart.js:14:15)
    at checkout (/srv/shop/app.js:31:10)
    at Object.<anonymous> (/srv/shop/app.js:40:1)
    at Module._compile (node:internal/modules/cjs/loader:1521:14)
    at Module._extensions..js (node:internal/modules/cjs/loader:1623:10)
    at Module.load (node:internal/modules/cjs/loader:1266:32)
    at Module._load (node:internal/modules/cjs/loader:1091:12)
    at node:internal/main/run_main_module:28:49

Node.js v20.20.2
`, function)
}
