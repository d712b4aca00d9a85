package source

import (
	"fmt"
	"go/constant"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

var standardConstants = map[symbol]int64{
	{"time", "Nanosecond"}:  int64(time.Nanosecond),
	{"time", "Microsecond"}: int64(time.Microsecond),
	{"time", "Millisecond"}: int64(time.Millisecond),
	{"time", "Second"}:      int64(time.Second),
	{"time", "Minute"}:      int64(time.Minute),
	{"time", "Hour"}:        int64(time.Hour),
	{"math", "MaxInt"}:      math.MaxInt64,
	{"math", "MaxInt32"}:    math.MaxInt32,
	{"math", "MaxInt64"}:    math.MaxInt64,
}

func (in *interpreter) callStandard(callee symbol, args tuple) (value, bool) {
	switch callee.String() {
	case "os.Exit", "log.Fatal", "log.Fatalf", "log.Fatalln":
		return neverReturns{}, true
	case "errors.New", "fmt.Errorf":
		return nonNilError{}, true
	case "time.Duration", "slices.Clone", "maps.Clone":
		if list, ok := args.at(0).(*collection); ok {
			clone := in.appended(list, nil)
			clone.isMap, clone.keys = list.isMap, slices.Clone(list.keys)
			return clone, true
		}
		return args.at(0), true
	case "fmt.Sprintf":
		return sprintf(args), true
	case "strconv.Itoa":
		if number, ok := asInt(args.at(0)); ok {
			return constant.MakeString(strconv.FormatInt(number, 10)), true
		}
	case "time.ParseDuration":
		if text, ok := asString(args.at(0)); ok {
			if duration, err := time.ParseDuration(text); err == nil {
				return tuple{constant.MakeInt64(int64(duration)), zero{}}, true
			}
		}
	}
	// The functions of fmt do not modify their arguments, except for the Scan family.
	return nil, callee.pkg == "fmt" && !strings.Contains(callee.name, "can")
}

// sprintf returns an unknown value if a verb does not match its operand, as with %s and a numeric Stringer.
func sprintf(args tuple) value {
	format, ok := asString(args.at(0))
	if !ok {
		return nil
	}
	var operands []any
	for _, arg := range args[1:] {
		c, ok := arg.(constant.Value)
		if !ok {
			return nil
		}
		operands = append(operands, constant.Val(c))
	}
	if text := fmt.Sprintf(format, operands...); !strings.Contains(text, "%!") {
		return known(constant.MakeString(text))
	}
	return nil
}

var (
	stringEdits = map[string]func(string) string{
		"ToLower": strings.ToLower, "ToUpper": strings.ToUpper, "TrimSpace": strings.TrimSpace,
	}
	stringTrims = map[string]func(string, string) string{
		"TrimPrefix": strings.TrimPrefix, "TrimSuffix": strings.TrimSuffix, "Trim": strings.Trim,
	}
	stringTests = map[string]func(string, string) bool{
		"Contains": strings.Contains, "HasPrefix": strings.HasPrefix, "HasSuffix": strings.HasSuffix,
	}
)

func callStrings(name string, args tuple) value {
	if items, ok := asStrings(args.at(0)); ok && name == "Join" {
		if separator, ok := asString(args.at(1)); ok {
			return known(constant.MakeString(strings.Join(items, separator)))
		}
	}
	if count, ok := asInt(args.at(3)); ok && name == "Replace" && count < 0 {
		name, args = "ReplaceAll", args[:3]
	}
	texts, ok := asStrings(listOf(args...))
	if !ok {
		return nil
	}
	switch {
	case len(texts) == 1 && stringEdits[name] != nil:
		return constant.MakeString(stringEdits[name](texts[0]))
	case len(texts) == 2 && stringTrims[name] != nil:
		return constant.MakeString(stringTrims[name](texts[0], texts[1]))
	case len(texts) == 2 && stringTests[name] != nil:
		return constant.MakeBool(stringTests[name](texts[0], texts[1]))
	case len(texts) == 3 && name == "ReplaceAll" && len(texts[0])*len(texts[2]) <= maxStringSize:
		return constant.MakeString(strings.ReplaceAll(texts[0], texts[1], texts[2]))
	case len(texts) == 2 && name == "Split":
		parts := listOf()
		for part := range strings.SplitSeq(texts[0], texts[1]) {
			parts.items = append(parts.items, &cell{value: constant.MakeString(part)})
		}
		return parts
	}
	return nil
}
