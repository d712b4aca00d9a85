package input

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// cache computes each key's value once. It is safe for concurrent use.
type cache[T any] struct{ values sync.Map }

func (c *cache[T]) get(key string, compute func() T) T {
	value, _ := c.values.LoadOrStore(key, sync.OnceValue(compute))
	return value.(func() T)()
}

// parsed is the cached outcome of reading a file or a folder.
type parsed[T any] struct {
	value T
	err   error
}

// each calls work for every item, in parallel.
func each[T any](ctx context.Context, items []T, work func(T)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, item := range items {
		group.Go(func() error {
			if ctx.Err() == nil {
				work(item)
			}
			return nil
		})
	}
	_ = group.Wait() // No work fails.
}

// filter returns a new slice of the items to keep.
func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// unique removes repeated items in place, and keeps the order.
func unique[T comparable](items []T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}

// nearest returns the items with the highest score.
func nearest[T any](items []T, score func(T) int) (best []T) {
	highest := 0
	for _, item := range items {
		if s := score(item); s > highest {
			best, highest = []T{item}, s
		} else if s == highest {
			best = append(best, item)
		}
	}
	return best
}

func sharedPrefix[T comparable](a, b []T) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}
