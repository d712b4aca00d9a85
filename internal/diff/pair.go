package diff

// pairing is one thing in both states. It is nil in a state that lacks it.
type pairing[T any] struct{ before, after *T }

// pair matches the things of two states by each key in turn, the strictest
// first, so that one that was moved or renamed still finds its counterpart.
func pair[T any](before, after []*T, keys ...func(*T) string) []pairing[T] {
	pairs := make([]pairing[T], len(after))
	taken := map[*T]bool{}
	for _, key := range keys {
		waiting := map[string][]*T{}
		for _, old := range before {
			if !taken[old] {
				waiting[key(old)] = append(waiting[key(old)], old)
			}
		}
		for i, next := range after {
			pairs[i].after = next
			if olds := waiting[key(next)]; pairs[i].before == nil && len(olds) > 0 {
				pairs[i].before, taken[olds[0]], waiting[key(next)] = olds[0], true, olds[1:]
			}
		}
	}
	for _, old := range before {
		if !taken[old] {
			pairs = append(pairs, pairing[T]{before: old})
		}
	}
	return pairs
}
