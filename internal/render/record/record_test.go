package record

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func args(text string) Line { return Line{Args: strings.Fields(text)} }

func TestRecoverFindsTheInstallersArguments(t *testing.T) {
	const base, output = "--a=1 --v 4 --generic=5 --z", "--a=1 --v 2 --z --x=5 --y=5"
	r := &Record{Base: args(base), Output: args(output)}
	for name, test := range map[string]struct {
		incoming string
		applied  bool
		want     string
		descends bool
	}{
		"our output":               {incoming: output, want: base, descends: true},
		"our output, applied":      {incoming: output, applied: true, want: output},
		"the base again":           {incoming: base, want: base},
		"a new base":               {incoming: "--a=2 --generic=8", want: "--a=2 --generic=8"},
		"a flag added by hand":     {incoming: output + " --b 7", want: base + " --b 7", descends: true},
		"a flag put first by hand": {incoming: "--b=7 " + output, want: "--b=7 " + base, descends: true},
		"a flag removed by hand": {
			incoming: "--v 2 --z --x=5 --y=5", want: "--v 4 --generic=5 --z", descends: true,
		},
		"one of ours changed by hand": {
			incoming: "--a=1 --v 2 --z --x=9 --y=5", want: base + " --x=9", descends: true,
		},
		"one of ours repeated by hand":  {incoming: output + " --x=5", want: base + " --x=5", descends: true},
		"the installer takes one over":  {incoming: base + " --x=5", want: base + " --x=5"},
		"the installer takes most over": {incoming: base + " --x=5 --y=5", want: base + " --x=5 --y=5"},
	} {
		t.Run(name, func(t *testing.T) {
			got, from := Recover(args(test.incoming), Evidence{Applied: Applied{Args: test.applied}}, r)
			if !got.Equal(args(test.want)) || (from != nil) != test.descends {
				t.Errorf("got %q from %v, want %q", got.Args, from, test.want)
			}
		})
	}
}

func TestHandEditsKeepTheInstallersArguments(t *testing.T) {
	for name, test := range map[string]struct {
		base, output, edited, want string
		byHand                     bool
	}{
		"we only removed":             {"--a --v=4", "--a", "--a --b=1", "--a --v=4 --b=1", true},
		"or the installer dropped it": {"--a --v=4", "--a", "--a --b=1", "--a --b=1", false},
		"one of our two changed": {
			"--v=4 --a", "--v=2 --a --x=50", "--v=2 --a --x=70", "--v=4 --a --x=70", true,
		},
		"the one that replaced theirs": {"--v=4 --a", "--v=2 --a --x=50", "--v=3 --a --x=50", "--v=3 --a", true},
		"all of ours rewritten":        {"--generic=5", "--x=5 --y=5", "--a", "--a", true},
		"another gate in the list": {
			"--g=A=0,B=0 --a", "--g=A=1,B=0,C=1 --a --x=5", "--g=A=1,B=1,C=1 --a --x=5", "--g=A=0,B=1 --a", true,
		},
		"a gate added to a list of our own": {"--a", "--a --g=A=1", "--a --g A=1,B=1", "--a --g B=1", true},
		"a gate, with any editor": {
			"--g=A=0,B=0", "--g=A=1,B=0 --x=5 --y=5", "--g=A=1,B=1 --x=5 --y=5", "--g=A=0,B=1", false,
		},
		"one of our two gates":              {"--g=A=0,B=0", "--g=A=1,B=1", "--g=A=1,B=0", "--g=A=0,B=0", true},
		"the installer takes our gate over": {"--g=A=0,B=0", "--g=A=1,B=0", "--g=A=1,B=1", "--g=A=1,B=1", false},
		"our only value, beside a removal":  {"--v=4 --p=1", "--v=1", "--v=6", "--p=1 --v=6", true},
		"our gate changed": {
			"--g=A=0,B=0", "--g=A=1,B=0 --x=5", "--g=A=2,B=0 --x=5", "--g=A=2,B=0", true,
		},
		"the installer's gates again": {"--g=A=0,B=0", "--g=A=1,B=0", "--g=A=0,B=1", "--g=A=0,B=1", false},
		"a list without keys":         {"--l=a", "--l=b", "--l=b,c", "--l=b,c", true},
	} {
		r := &Record{Base: args(test.base), Output: args(test.output)}
		got, _ := Recover(args(test.edited), Evidence{ByHand: test.byHand}, r)
		if !got.Equal(args(test.want)) {
			t.Errorf("%s: got %q, want %q", name, got.Args, test.want)
		}
	}
}

func TestRecoverTreatsCommandAndArgsApart(t *testing.T) {
	r := &Record{
		Base:   Line{Command: []string{"/manager", "--v=4"}},
		Output: Line{Command: []string{"/manager", "--v=2"}, Args: []string{"--x=5"}},
	}
	// An apply that has no args leaves ours in place.
	incoming := Line{Command: []string{"/manager", "--v=3"}, Args: []string{"--x=5"}}
	got, _ := Recover(incoming, Evidence{Applied: Applied{Command: true}}, r)
	if want := (Line{Command: []string{"/manager", "--v=3"}}); !got.Equal(want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAppendingByHandNeverLosesAnArgument(t *testing.T) {
	tokens := rapid.SliceOfN(rapid.SampledFrom([]string{"--a=1", "--a=2", "--b=1", "--c", "--d=x", "-v5"}), 0, 8)
	rapid.Check(t, func(t *rapid.T) {
		base := Line{Args: tokens.Draw(t, "base")}
		kept := slices.DeleteFunc(slices.Clone(base.Args), func(string) bool { return rapid.Bool().Draw(t, "drop") })
		output := Line{Args: append(kept, "--ours=1")}
		edited := Line{Args: append(slices.Clone(output.Args), "--mine=1")}
		got, _ := Recover(edited, Evidence{}, &Record{Base: base, Output: output})
		if want := (Line{Args: append(slices.Clone(base.Args), "--mine=1")}); !got.Equal(want) && !got.Reorders(want) {
			t.Fatalf("got %q, want %q", got.Args, want.Args)
		}
	})
}

func TestChangedFlagsNamesEveryDifference(t *testing.T) {
	for _, test := range []struct{ a, b, want string }{
		{"--a=1 --b=2", "--a=1 --b=2", ""},
		{"--a=1 --b=2", "--a=1 --b=3 --c", "b c"},
		{"--scope one --a", "--scope two --a", "scope"},
		{"-scope=one", "", "scope"},
		{"--a=1 --a=1 --b", "--b --a=1", "a"},
		{"--a=1 --scope=one", "--a=1 -- --scope=one", "!"},
		{"word --a=1", "--a=1", "!"},
		{"--scope=one --scope=two", "--scope=two --scope=one", "!"},
	} {
		names, onlyFlags := args(test.a).ChangedFlags(args(test.b))
		got := strings.Join(names, " ")
		if !onlyFlags {
			got = "!"
		}
		if got != test.want {
			t.Errorf("%q and %q: got %q, want %q", test.a, test.b, got, test.want)
		}
	}
	if _, onlyFlags := (Line{Command: []string{"/other"}}).ChangedFlags(Line{}); onlyFlags {
		t.Error("another program passes for a change of flags")
	}
}

func TestParseNamesTheDamage(t *testing.T) {
	for text, want := range map[string]Damage{
		`{"format":1,"container":"manager"}`:            "",
		`{"format":1,"container":"manager","new":true}`: "",
		``:             Corrupt,
		`null`:         Corrupt,
		`{"format":1}`: Corrupt,
		`{"format":1,"container":"manager","base":7}`:        Corrupt,
		`{"format":1,"container":"manager","lost":"\u001b"}`: Corrupt,
		`{"format":2}`: NewerFormat,
		`{"format":2,"container":"manager","catalog":"next"}`: NewerFormat,
		strings.Repeat("[", MaxSize):                          Corrupt,
		strings.Repeat(" ", MaxSize+1):                        Oversized,
	} {
		if _, got := Parse(text); got != want {
			t.Errorf("%.60q: got %q, want %q", text, got, want)
		}
	}
}

func TestRecordShrinksToFit(t *testing.T) {
	r := &Record{Format: Format, Container: "manager", Base: args(strings.Repeat("--flag ", 100))}
	if whole, _ := Parse(r.Encode(MaxSize)); !whole.SameRender(r) || whole.Stub() {
		t.Errorf("with room it became %+v", whole)
	}
	if stub, _ := Parse(r.Encode(100)); !stub.Stub() {
		t.Errorf("with little room it became %+v", stub)
	}
	if text := r.Encode(10); text != "" {
		t.Errorf("with no room it became %s", text)
	}
}

// FuzzAnnotation takes an annotation, and incoming arguments one a line.
func FuzzAnnotation(f *testing.F) {
	const full = `{"format":1,"container":"manager",` +
		`"base":{"command":["/manager"],"args":["--v","4","--generic=5"]},` +
		`"output":{"command":["/manager"],"args":["--v","2","--x=5"]},` +
		`"image":"capv:main","version":"v1.16.1","catalog":3,` +
		`"tuning":{"name":"t","uid":"1","generation":2,` +
		`"spec":{"provider":"p","syncPeriod":"5m","kubeAPI":{"qps":1.5},"flags":{"x":5,"y":[{}]}}}}`
	f.Add(full, "--v\n2\n--x=5\n--mine")
	f.Add(full[:90], "")
	f.Add(`{"format":1,"container":"m","base":{"args":["--g=A=0,B=0"]},"output":{"args":["--g=A=1,B=0,C=1"]}}`,
		"--g\nA=1,B=1,C=1")
	f.Add(`{"format":2,"container":"manager","base":{"args":["--a"]},"tuning":"other"}`, "--\n-\n--a")
	f.Add(`{"format":1,"container":"manager","lost":"Oversized"}`, "word")
	f.Fuzz(func(t *testing.T, text, incoming string) {
		r, damage := Parse(text)
		if r == nil {
			if damage == "" {
				t.Fatal("neither a record nor damage")
			}
			return
		}
		if base, _ := Recover(r.Output, Evidence{}, r); !base.Equal(r.Base) {
			t.Fatalf("the output leads back to %q, want %q", base, r.Base)
		}
		line := Line{Args: strings.Split(incoming, "\n")}
		base, _ := Recover(line, Evidence{ByHand: len(incoming)%2 == 0}, r)
		for _, token := range base.Args {
			// The entries of one list may come from both.
			for part := range strings.FieldsFuncSeq(token, func(c rune) bool { return c == ',' || c == '=' }) {
				hasPart := func(known string) bool { return strings.Contains(known, part) }
				if !slices.ContainsFunc(slices.Concat(line.Args, r.Base.Args), hasPart) {
					t.Fatalf("recovery made up %q", token)
				}
			}
		}
		if names, onlyFlags := r.Base.ChangedFlags(r.Output); onlyFlags && len(names) == 0 && !r.Base.Equal(r.Output) {
			t.Fatalf("no difference is seen between %q and %q", r.Base, r.Output)
		}
		if whole, err := json.Marshal(r); damage != "" || err != nil || len(whole) > MaxSize {
			return
		}
		if again, damage := Parse(r.Encode(MaxSize)); damage != "" || !again.SameRender(r) {
			t.Fatalf("encoding turned %+v into %+v (%s)", r, again, damage)
		}
	})
}
