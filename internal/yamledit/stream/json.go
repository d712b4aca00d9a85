package stream

import (
	"bytes"
	"encoding/json"
	"fmt"

	"gopkg.in/yaml.v3"
)

const jsonSpace = " \t\r\n"

// opensJSON reports whether text starts like a JSON object or array.
func opensJSON(text []byte) bool {
	text = bytes.TrimLeft(text, jsonSpace)
	return len(text) > 0 && (text[0] == '{' || text[0] == '[')
}

// splitJSON returns the values of a stream of JSON objects or arrays, each with the white space after it.
// It returns nil for any other text.
func splitJSON(text []byte) (values [][]byte) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	for start := 0; start < len(text) && len(values) <= MaxDocuments; {
		if !opensJSON(text[start:]) || decoder.Decode(new(json.RawMessage)) != nil {
			return nil
		}
		end := len(text) - len(bytes.TrimLeft(text[decoder.InputOffset():], jsonSpace))
		values, start = append(values, text[start:end]), end
	}
	return values
}

// jsonReader turns the tokens of encoding/json into YAML nodes. yaml.v3 cannot parse JSON for us, because it
// refuses some valid JSON, such as surrogate pairs.
type jsonReader struct {
	*json.Decoder

	text []byte
	// offset, line and column give the start of the latest token.
	offset, line, column int
}

// parseJSON parses valid JSON whose first byte is in the given column of line 1.
func parseJSON(text []byte, column int) (*yaml.Node, error) {
	r := jsonReader{Decoder: json.NewDecoder(bytes.NewReader(text)), text: text, line: 1, column: column}
	r.UseNumber()
	return r.value()
}

func (r *jsonReader) value() (*yaml.Node, error) {
	start := len(r.text) - len(bytes.TrimLeft(r.text[r.InputOffset():], jsonSpace+",:"))
	r.line, r.column = advance(r.text[r.offset:start], r.line, r.column)
	r.offset = start
	token, err := r.Token()
	if err != nil {
		return nil, fmt.Errorf("reading JSON: %w", err)
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line, Column: r.column}
	switch token := token.(type) {
	case json.Delim:
		node.Kind, node.Style = yaml.SequenceNode, yaml.FlowStyle
		if token == '{' {
			node.Kind = yaml.MappingNode
		}
		for r.More() {
			child, err := r.value()
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, child)
		}
		_, err = r.Token() // The closing bracket.
	case string:
		node.Style, node.Value = yaml.DoubleQuotedStyle, token
	default:
		node.Value = string(r.text[start:r.InputOffset()])
	}
	node.Tag = node.ShortTag()
	return node, err
}
