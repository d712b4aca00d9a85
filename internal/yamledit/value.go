package yamledit

import "gopkg.in/yaml.v3"

// ParseValue reads one YAML or JSON value, with its aliases resolved. It
// returns nil for empty text.
func ParseValue(name string, text []byte) (*yaml.Node, error) {
	node, _, err := ParsePlaced(name, text)
	return node, err
}

// ParsePlaced is [ParseValue], and also returns a function that gives the place
// of each of the value's nodes.
func ParsePlaced(name string, text []byte) (*yaml.Node, func(*yaml.Node) Position, error) {
	f, err := new(Reader).Parse(name, text)
	if err == nil {
		for _, d := range f.documents {
			if d.Root != nil {
				return d.Root, (&Object{Node: d.Root, document: d}).Position, nil
			}
		}
	}
	return nil, func(*yaml.Node) Position { return Position{File: name, Line: 1, Column: 1} }, err
}
