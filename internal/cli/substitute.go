package cli

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/yamlprocessor"

	"github.com/capiflags/capiflags/internal/yamledit"
)

// substitute fills in variables from the environment, as clusterctl does. Its
// error points at the first one that has no value.
func substitute(name string, content []byte) ([]byte, error) {
	processor := yamlprocessor.NewSimpleProcessor()
	filled, err := processor.Process(content, func(variable string) (string, error) {
		if value, ok := os.LookupEnv(variable); ok {
			return value, nil
		}
		return "", errors.New("not set")
	})
	if err == nil {
		return filled, nil
	}
	var missing []string
	defaults, _ := processor.GetVariableMap(content) // It fails only as Process did.
	for _, variable := range slices.Sorted(maps.Keys(defaults)) {
		if _, ok := os.LookupEnv(variable); !ok && defaults[variable] == nil {
			missing = append(missing, variable)
		}
	}
	position, cause := yamledit.Position{File: name, Line: 1, Column: 1}, err.Error()
	if len(missing) > 0 {
		cause = "value for variables [" + strings.Join(missing, ", ") + "] is not set"
	}
	for _, use := range regexp.MustCompile(`\$\{ *(\w+) *\}`).FindAllSubmatchIndex(content, -1) {
		if slices.Contains(missing, string(content[use[2]:use[3]])) {
			before := content[:use[0]]
			position.Line, position.Column = 1+bytes.Count(before, []byte("\n")), len(before)-bytes.LastIndexByte(before, '\n')
			break
		}
	}
	return nil, &yamledit.Error{Position: position, Message: cause + "; export each variable, give it a default as in ${VAR:=x}, or leave --substitute out"}
}
