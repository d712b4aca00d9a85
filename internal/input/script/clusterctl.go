package script

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// providerType is one of clusterctl's flags that name providers.
type providerType struct {
	flag, shorthand, kind string
	// implied is the provider that the first clusterctl init installs when the flag is absent.
	implied string
}

var providerTypes = []providerType{
	{"--core", "", "CoreProvider", catalog.CoreProvider},
	{"--bootstrap", "-b", "BootstrapProvider", "kubeadm"},
	{"--control-plane", "-c", "ControlPlaneProvider", "kubeadm"},
	{"--infrastructure", "-i", "InfrastructureProvider", ""},
	{"--ipam", "", "IPAMProvider", ""},
	{"--addon", "", "AddonProvider", ""},
	{"--runtime-extension", "", "RuntimeExtensionProvider", ""},
}

// prefix returns what the label of a provider of this type starts with.
func (t providerType) prefix() string {
	if t.implied == catalog.CoreProvider {
		return ""
	}
	return t.flag[2:] + "-"
}

// switches are clusterctl's flags that take no value.
var switches = []string{"--wait-providers", "--validate", "--help", "-h", "--list-images"}

func mentionsClusterctl(text string) bool {
	return strings.Contains(strings.ToLower(text), "clusterctl")
}

// isClusterctl reports whether a word is the program, or an unknown value that is named after the program.
func isClusterctl(word traced) bool {
	name := path.Base(word.text)
	return strings.HasPrefix(name, "clusterctl") || strings.Contains(name, unknownMark) && mentionsClusterctl(name)
}

// keepProgram returns a variable's value. $CLUSTERCTL stands for the program even if its file has another name.
func keepProgram(name string, value traced) traced {
	if strings.EqualFold(name, "clusterctl") && value.text != "" && !mentionsClusterctl(value.text) {
		return unknown(name)
	}
	return value
}

// commandLine is the arguments of clusterctl.
type commandLine struct {
	subcommand string
	flags      map[string][]traced
	// isOpen says that an unknown argument may hold more flags.
	isOpen bool
}

func parseCommandLine(args []traced) commandLine {
	c := commandLine{flags: map[string][]traced{}}
	for i := 0; i < len(args); i++ {
		name, value, hasValue := args[i].cut("=")
		switch isShort := len(name.text) > 2 && name.text[0] == '-' && name.text[1] != '-'; {
		case strings.HasPrefix(name.text, unknownMark):
			c.isOpen = true
			continue
		case !strings.HasPrefix(name.text, "-"):
			c.subcommand = strings.TrimSpace(c.subcommand + " " + args[i].text)
			continue
		case isShort:
			name, value = name.slice(0, 2), args[i].from(2)
		case !hasValue && !slices.Contains(switches, name.text) && i+1 < len(args):
			i++
			value = args[i]
		}
		c.flags[name.text] = append(c.flags[name.text], value)
	}
	return c
}

// readCommand records the providers of a command, and reports whether it is clusterctl init or upgrade apply.
// Wrappers such as sudo, env or docker run may come first.
func (r *reader) readCommand(args []traced, environment variables) bool {
	for i, arg := range args {
		if !isClusterctl(arg) {
			continue
		}
		c := parseCommandLine(args[i+1:])
		onlyPrints := len(c.flags["--help"])+len(c.flags["-h"])+len(c.flags["--list-images"]) > 0
		if onlyPrints || c.subcommand != "init" && c.subcommand != "upgrade apply" {
			continue
		}
		environment = maps.Clone(environment)
		if start := slices.IndexFunc(args[:i], setsEnvironment); start >= 0 {
			r.exportArguments(args[start:i], environment)
		}
		// The program's name is often a variable, so the subcommand stands for the command.
		isSubcommand := func(arg traced) bool { return strings.HasPrefix(c.subcommand, arg.text) }
		subcommand, number := args[i+slices.IndexFunc(args[i:], isSubcommand)], r.sourced
		if number != 0 { // A sourced function may only wrap the program.
			r.sourced = subcommand.file()
		}
		r.commands++
		r.addCommand(c, r.position(subcommand), environment)
		r.sourced = number
		return true
	}
	return false
}

func setsEnvironment(arg traced) bool {
	return path.Base(arg.text) == "env" || strings.Contains(arg.text, "=")
}

func (r *reader) addCommand(c commandLine, at yamledit.Position, environment variables) {
	var named, implied []*Provider
	for _, t := range providerTypes {
		values := slices.Concat(c.flags[t.flag], c.flags[t.shorthand])
		if len(values) == 0 && t.implied != "" && c.subcommand == "init" && !c.isOpen {
			implied = append(implied, &Provider{providerType: t, name: t.implied, at: at})
		}
		for _, item := range join(",", values...).split(",") {
			if p := r.provider(t, item, at); p != nil {
				named = append(named, p)
			}
		}
	}
	if c.isOpen {
		r.report(at, "an argument of clusterctl %s is not set in this file, and may name providers", c.subcommand)
	}
	all := slices.Concat(implied, named)
	shared := manifest.Command{Name: "clusterctl " + c.subcommand, Variables: map[string]string{}}
	if paths := c.flags["--config"]; len(paths) > 0 {
		configure(r.open(paths[len(paths)-1], environment), all, shared.Variables)
	}
	if _, ok := environment[unknownFile]; ok {
		delete(environment, unknownFile)
		r.reportUnknownFile(at)
	}
	environment.exportTo(&shared)
	for _, p := range all {
		p.command = shared
	}
	if r.sourced != 0 {
		r.addSourced(all, environment)
		return
	}
	r.providers = append(r.providers, all...)
	// Only the first init in a cluster installs the implied providers.
	differs := func(p *Provider) bool { return r.lacks(p) || r.changesArguments(p) }
	if r.conflicts(named) || slices.ContainsFunc(named, r.changesArguments) ||
		r.isApart && slices.ContainsFunc(implied, differs) {
		r.installations, named = append(r.installations, nil), all
	}
	r.isApart = false
	for _, p := range named {
		r.add(p)
	}
}

// provider reads [NAMESPACE/]NAME[:VERSION]. It returns nil for "-", with which a command opts out of a type.
func (r *reader) provider(t providerType, item traced, at yamledit.Position) *Provider {
	name, version, _ := item.cut(":")
	p := &Provider{providerType: t, name: strings.ToLower(name.text[strings.LastIndex(name.text, "/")+1:]), at: at}
	switch {
	case p.name == "" || p.name == "-":
		return nil
	case strings.Contains(p.name, unknownMark):
		r.report(at, "the provider of %s is not set in this file", t.flag)
		return nil
	case len(validation.IsDNS1123Subdomain(p.name)) > 0 || strings.HasPrefix(version.text, "//"):
		// The text is not quoted, because a URL in this place may hold credentials.
		r.report(at, "the value of %s is not a provider's name with an optional version", t.flag)
		return nil
	// A version from another file has no position at which upgrade could edit it, so it needs a marker.
	case version.isKnown() && (r.sourced != 0 || !version.isForeign()) && imageref.CoreVersion(version.text) != "":
		p.pin(r.source, version)
	default:
		p.isUnresolved = version.text != "" && version.text != "latest"
	}
	return p
}

// versionInURL matches the version in the URL or the path of a provider's components.
var versionInURL = regexp.MustCompile(`/(v?\d+\.\d+\.\d+[^/]*)/[^/]*$`)

// configure applies clusterctl's configuration file: its variables, and the versions in its providers' URLs.
func configure(file otherFile, providers []*Provider, values map[string]string) {
	s := newSource(file.name, file.data)
	config, err := manifest.Parse(file.name, []byte(s.text))
	if file.name == "" || err != nil {
		// Like a configSecret, the file is often kept out of the repository. That matters if it may pin a version.
		for _, p := range providers {
			p.lacksConfig = p.version == "" && !p.isUnresolved
		}
		return
	}
	for key, value := range config.Entries() {
		values[strings.ToUpper(key)] = value.Text()
	}
	for _, entry := range config.Items("providers") {
		for _, p := range providers {
			isEntry := entry.Text("name") == p.name && entry.Text("type") == p.kind && entry.Text("url") != ""
			if !isEntry || p.version != "" || p.isUnresolved {
				continue
			}
			url := s.scalar(entry.Get("url").Node)
			if match := versionInURL.FindStringSubmatchIndex(url.text); match != nil {
				p.pin(s, url.group(match, 1))
			} else {
				p.isUnresolved = strings.Contains(path.Base(path.Dir(url.text)), "$")
			}
		}
	}
}
