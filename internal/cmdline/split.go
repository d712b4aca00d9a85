package cmdline

import "strings"

// Item is a token, or a flag with the token after it.
type Item struct {
	// Head is the first token, and Next the second if Paired.
	Head, Next string
	Paired     bool
}

// Split parses the tokens of a program whose flags are not known. It assumes that a flag without = takes the next token
// as its value, unless that token starts with a dash.
func Split(tokens []string) []Item {
	items := make([]Item, 0, len(tokens))
	for i := 0; i < len(tokens); i++ {
		item := Item{Head: tokens[i]}
		if item.Flag() != "" && !strings.Contains(item.Head, "=") && valueFollows(tokens, i) {
			i++
			item.Next, item.Paired = tokens[i], true
		}
		items = append(items, item)
	}
	return items
}

func valueFollows(tokens []string, i int) bool {
	return i+1 < len(tokens) && !strings.HasPrefix(tokens[i+1], "-")
}

// FlagName returns the name in a token that looks like a flag, or "".
func FlagName(token string) string {
	if !strings.HasPrefix(token, "-") {
		return ""
	}
	name, _, _ := strings.Cut(strings.TrimLeft(token, "-"), "=")
	return name
}

// Flag returns the name of the flag that the item sets, or "".
func (item Item) Flag() string { return FlagName(item.Head) }

// Value returns the item's value, which is empty for a bare switch.
func (item Item) Value() string {
	if item.Paired {
		return item.Next
	}
	_, value, _ := strings.Cut(item.Head, "=")
	return value
}

// WithValue returns the item with another value, in the same spelling.
func (item Item) WithValue(value string) Item {
	if item.Paired {
		item.Next = value
	} else {
		name, _, _ := strings.Cut(item.Head, "=")
		item.Head = name + "=" + value
	}
	return item
}

// Join is the inverse of [Split].
func Join(items []Item) []string {
	var tokens []string
	for _, item := range items {
		tokens = append(tokens, item.Head)
		if item.Paired {
			tokens = append(tokens, item.Next)
		}
	}
	return tokens
}
