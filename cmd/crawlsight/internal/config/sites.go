package config

import (
	"fmt"
	"os"
	"regexp"

	"go.yaml.in/yaml/v3"
)

// A Site is one entry under "sites". Its other keys are flags, which override the same keys at the top of the file.
type Site struct {
	File
	URL, Name string
	// Where is the file and the line, for errors.
	Where string
}

func (f *File) parseSites(list *yaml.Node, keys Keys) error {
	if list.Kind != yaml.SequenceNode && !isNull(list) {
		return fmt.Errorf(`line %d: sites is a list, with "- " before each entry`, list.Line)
	}
	for _, entry := range list.Content {
		entry = resolve(entry)
		site := &Site{
			File:  File{path: f.path, values: map[string]*yaml.Node{}},
			Where: fmt.Sprintf("%s: line %d", f.path, entry.Line),
		}
		setKey := func(key, value *yaml.Node) error { return site.set(key, value, keys) }
		if entry.Kind == yaml.ScalarNode {
			site.URL = entry.Value
		} else if err := eachPair(entry, setKey); err != nil {
			return err
		}
		if site.URL == "" {
			return fmt.Errorf("line %d: a site needs a url", entry.Line)
		}
		f.Sites = append(f.Sites, site)
	}
	return nil
}

func (s *Site) set(key, value *yaml.Node, keys Keys) error {
	name := flagName(key)
	switch field := map[string]*string{"url": &s.URL, "name": &s.Name}[name]; {
	case field != nil && value.Kind != yaml.ScalarNode:
		return fmt.Errorf("line %d: %s takes one value; write an entry for each site", key.Line, name)
	case field != nil:
		*field = value.Value
	case s.parser(name) != nil:
		return s.parser(name)(value)
	case keys.IsSiteKey(name):
		s.values[name] = value
	case keys.IsFileKey(name):
		return fmt.Errorf("line %d: %s cannot be set for one site", key.Line, key.Value)
	default:
		return fmt.Errorf("line %d: unknown key %q; a site has url, name, schedule, timezone, watch, feed, summary, logs, "+
			"logs_every, expect, segments, extract, and the names of the flags for alerts, logs and audit", key.Line, key.Value)
	}
	return nil
}

var variable = regexp.MustCompile(`\$\{(\w+)\}`)

// expandVariables fills in each ${NAME} from the environment, so that a file can be shared without its secrets.
func expandVariables(value string) (filled string, err error) {
	filled = variable.ReplaceAllStringFunc(value, func(reference string) string {
		name := variable.FindStringSubmatch(reference)[1]
		secret := os.Getenv(name)
		if secret == "" {
			err = fmt.Errorf("the variable %s is not set", name)
		}
		return secret
	})
	return filled, err
}
