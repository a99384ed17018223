// Package config fills in the flags that the command line did not set. It reads CRAWLSIGHT_* environment
// variables first, and then a YAML file whose keys are the flags' names.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/crawlsight/crawlsight/internal/base/textfile"
)

// MaxBytes is the largest configuration file that is read.
const MaxBytes = 4 << 20

// A File is a configuration file. The zero value is an empty one.
type File struct {
	Definitions
	Sites []*Site

	path   string
	values map[string]*yaml.Node // by flag name
}

// Keys says which flags may be set at the top of a file, and which for one site.
type Keys struct{ IsFileKey, IsSiteKey func(name string) bool }

// Load reads a file. An unknown key is an error.
func Load(path string, stdin io.Reader, keys Keys) (*File, error) {
	content, err := textfile.Read(path, stdin, MaxBytes)
	if err != nil {
		return nil, err
	}
	f := &File{path: path, values: map[string]*yaml.Node{}}
	if err := f.parse(content, keys); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

func (f *File) parse(content string, keys Keys) error {
	decoder := yaml.NewDecoder(strings.NewReader(content))
	var document, second yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return textfile.ExplainYAML(content, err)
	}
	err := decoder.Decode(&second)
	isEnd := errors.Is(err, io.EOF) || err == nil && isNull(second.Content[0])
	if !isEnd {
		return errors.New(`there is a second document after "---"; join the two`)
	}
	err = eachPair(document.Content[0], func(key, value *yaml.Node) error {
		name := flagName(key)
		switch {
		case f.parser(name) != nil:
			return f.parser(name)(value)
		case name == "sites":
			return f.parseSites(value, keys)
		case !keys.IsFileKey(name):
			const format = "line %d: unknown key %q; the keys are the flags' names, expect, segments, extract and sites"
			return fmt.Errorf(format, key.Line, key.Value)
		}
		f.values[name] = value
		return nil
	})
	err = cmp.Or(err, f.check(f.Definitions))
	for _, site := range f.Sites {
		err = cmp.Or(err, site.check(site.Over(f.Definitions)))
	}
	return err
}

func eachPair(mapping *yaml.Node, each func(key, value *yaml.Node) error) error {
	if mapping.Kind != yaml.MappingNode && !isNull(mapping) {
		return fmt.Errorf(`line %d: expected "key: value" lines`, mapping.Line)
	}
	seen := map[string]bool{}
	for i := 0; i < len(mapping.Content); i += 2 {
		key := mapping.Content[i]
		name := flagName(key)
		if seen[name] {
			return fmt.Errorf("line %d: the key %q is repeated", key.Line, key.Value)
		}
		seen[name] = true
		if err := each(key, resolve(mapping.Content[i+1])); err != nil {
			return err
		}
	}
	return nil
}

func flagName(key *yaml.Node) string { return strings.ReplaceAll(key.Value, "_", "-") }

func resolve(n *yaml.Node) *yaml.Node { return cmp.Or(n.Alias, n) }

func isNull(n *yaml.Node) bool { return n.Tag == "!!null" }

// ForOtherCommands is the annotation of a flag that lists values which only other commands take.
// All commands share the environment and the file, so such a value is ignored there rather than rejected.
const ForOtherCommands = "for-other-commands"

// CommandLineOnly is the annotation of a flag that the environment and the file cannot set, such as --write.
const CommandLineOnly = "command-line-only"

// Variable is the name of the environment variable for a flag.
func Variable(flag string) string {
	return "CRAWLSIGHT_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// Apply sets each flag that is not set yet, from getenv or else from the file.
func (f *File) Apply(flags *pflag.FlagSet, getenv func(string) string) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		isConfigurable := flag.Name != "help" && flag.Name != "version" && flag.Annotations[CommandLineOnly] == nil
		if err != nil || flag.Changed || !isConfigurable {
			return
		}
		if value := getenv(Variable(flag.Name)); value != "" {
			err = set(flag, strings.Split(strings.TrimSpace(value), "\n"), Variable(flag.Name))
		} else if node := f.values[flag.Name]; node != nil && !isNull(node) {
			err = setFromFile(flag, valuesOf(node, flag), fmt.Sprintf("%s: line %d: %s", f.path, node.Line, flag.Name))
		}
	})
	return err
}

// Inherit copies each value given on the command line to the flag of the same name.
func Inherit(flags, commandLine *pflag.FlagSet) {
	commandLine.Visit(func(given *pflag.Flag) {
		if flag := flags.Lookup(given.Name); flag != nil {
			values := []string{given.Value.String()}
			if list, repeats := given.Value.(pflag.SliceValue); repeats {
				values = list.GetSlice()
			}
			_ = set(flag, values, "") // the command line's flag has already accepted these values
		}
	})
}

// secretFlags are the flags whose values in a file may contain a ${VARIABLE}.
var secretFlags = []string{
	"header", "webhook", "webhook-secret", "slack", "smtp", "token", "read-token", "start-token",
}

func setFromFile(flag *pflag.Flag, values []string, origin string) (err error) {
	for i := 0; i < len(values) && slices.Contains(secretFlags, flag.Name); i++ {
		if values[i], err = expandVariables(values[i]); err != nil {
			return fmt.Errorf("%s: %w", origin, err)
		}
	}
	return set(flag, values, origin)
}

// valuesOf returns a node's scalars. YAML reads an unquoted header line as a mapping, so a mapping is joined again.
func valuesOf(node *yaml.Node, flag *pflag.Flag) []string {
	var values []string
	switch node.Kind {
	case yaml.SequenceNode:
		for _, item := range node.Content {
			values = append(values, valuesOf(resolve(item), flag)...)
		}
	case yaml.MappingNode:
		for i := 0; i < len(node.Content); i += 2 {
			values = append(values, node.Content[i].Value+": "+strings.Join(valuesOf(node.Content[i+1], flag), ", "))
		}
	default:
		value := node.Value
		if flag.Value.Type() == "bool" {
			value = cmp.Or(yamlBools[strings.ToLower(value)], value)
		}
		values = append(values, value)
	}
	return values
}

var yamlBools = map[string]string{"yes": "true", "on": "true", "no": "false", "off": "false"}

func set(flag *pflag.Flag, values []string, origin string) error {
	if _, repeats := flag.Value.(pflag.SliceValue); !repeats && len(values) != 1 {
		return fmt.Errorf("%s takes one value", origin)
	}
	for _, value := range values {
		if slices.Contains(flag.Annotations[ForOtherCommands], value) {
			return nil
		}
		if err := flag.Value.Set(strings.TrimSpace(value)); err != nil {
			return fmt.Errorf("%s cannot be %q: %w", origin, value, ExplainParseError(err))
		}
	}
	flag.Changed = true
	return nil
}

// ExplainParseError replaces a flag's parse error with a hint about what to write.
func ExplainParseError(err error) error {
	number, ok := errors.AsType[*strconv.NumError](err)
	switch {
	case strings.HasPrefix(err.Error(), "time: "):
		return errors.New("use a duration such as 30s or 2m")
	case !ok:
		return err
	case number.Func == "ParseBool":
		return errors.New("use true or false")
	case number.Func == "ParseFloat":
		return errors.New("use a number such as 2.5")
	}
	return errors.New("use a whole number, 0 or more, without separators")
}
