package parallel_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/fatal-guard/fatal-guard/internal/base/failsafe"
	"github.com/fatal-guard/fatal-guard/internal/base/parallel"
)

func TestEachPieceIsDoneOnce(t *testing.T) {
	for _, spread := range []func(int, func(int)){parallel.Compute, parallel.Write} {
		for _, n := range []int{0, 1, 2, 1000} {
			done := make([]int, n)
			spread(n, func(i int) { done[i]++ })
			if !slices.Equal(done, slices.Repeat([]int{1}, n)) {
				t.Errorf("of %d pieces: %v", n, done)
			}
		}
	}
}

func TestAPanicOfAnyWorkerReachesTheCaller(t *testing.T) {
	const workers = 4
	for failing := range workers {
		var allBusy sync.WaitGroup // so that each worker has one piece
		allBusy.Add(workers)
		err := failsafe.Do(func() {
			parallel.Write(workers, func(i int) {
				allBusy.Done()
				allBusy.Wait()
				if i == failing {
					panic("a bug")
				}
			})
		})
		if err == nil {
			t.Errorf("the panic of piece %d is lost", failing)
		}
	}
}
