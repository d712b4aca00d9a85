package v1alpha1

import (
	"encoding/json"
	"strconv"
	"strings"
)

// FlagValue is a flag's value as it was written: a string, a number or a
// boolean. A schema cannot say that, so any JSON decodes, lest one bad
// resource stop a whole watch; [FlagValue.Text] tells the rest apart.
//
// +kubebuilder:validation:Type=""
// +kubebuilder:validation:XPreserveUnknownFields
type FlagValue struct {
	raw string `json:"-"`
}

// NewFlagValue returns the value whose text is s.
func NewFlagValue(s string) FlagValue {
	raw, _ := json.Marshal(s) // A string always encodes.
	return FlagValue{raw: string(raw)}
}

// Text returns the value as it goes on a command line. It reports false for a
// list, an object or null.
func (v FlagValue) Text() (string, bool) {
	if v.raw == "" || strings.ContainsRune("[{n", rune(v.raw[0])) {
		return "", false
	}
	if v.raw[0] == '"' {
		if !strings.Contains(v.raw, `\`) {
			return strings.Trim(v.raw, `"`), true
		}
		var s string
		err := json.Unmarshal([]byte(v.raw), &s)
		return s, err == nil
	}
	// Encoders write large numbers with an exponent, which no integer flag takes.
	if f, err := strconv.ParseFloat(v.raw, 64); err == nil && strings.ContainsAny(v.raw, "eE") {
		return strconv.FormatFloat(f, 'f', -1, 64), true
	}
	return v.raw, true
}

// Equal reports whether both values were written alike.
func (v FlagValue) Equal(other FlagValue) bool { return v.raw == other.raw }

// MarshalJSON returns the value as it was written.
func (v FlagValue) MarshalJSON() ([]byte, error) {
	if v.raw == "" {
		return []byte("null"), nil
	}
	return []byte(v.raw), nil
}

// UnmarshalJSON keeps any JSON value.
func (v *FlagValue) UnmarshalJSON(data []byte) error {
	v.raw = strings.TrimSpace(string(data))
	return nil
}
