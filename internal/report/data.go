package report

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v2"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/capiflags/capiflags/internal/text"
)

// WriteJSON writes a value as indented JSON, without the credentials of its URLs.
func WriteJSON(w io.Writer, value any) error {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Errorf("encoding the report: %w", err)
	}
	return Write(w, text.WithoutCredentials(out.String()))
}

// WriteYAML writes a value as kubectl does: with its JSON field names, in alphabetical order.
func WriteYAML(w io.Writer, value any) error {
	// sigs.k8s.io/yaml would read the JSON with a YAML parser, which rejects control characters such as DEL.
	var fields any
	data, err := kubejson.Marshal(value)
	if err == nil {
		err = kubejson.Unmarshal(data, &fields)
	}
	if err == nil {
		data, err = yaml.Marshal(fields)
	}
	if err != nil {
		return fmt.Errorf("encoding the report: %w", err)
	}
	return Write(w, string(data))
}
