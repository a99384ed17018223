package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/model/extract"
	"github.com/crawlsight/crawlsight/internal/model/segment"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// This file reads the keys that are not flags, but for sites: expect, segments and extract.

// Definitions is what the top of a file, or one of its sites, has under those keys.
type Definitions struct {
	Expect   []*pb.Expectation
	Segments []*pb.Segment
	Extract  []*pb.Extraction
	// checks holds what can be checked only together with the top of the file.
	checks []func(Definitions) error
}

// parser returns nil for any other key.
func (d *Definitions) parser(key string) func(*yaml.Node) error {
	return map[string]func(*yaml.Node) error{
		"expect": d.parseExpect, "segments": d.parseSegments, "extract": d.parseExtract,
	}[key]
}

// Over returns a site's definitions together with those at the top of its file. Of two with one name, the site's wins.
func (d Definitions) Over(top Definitions) Definitions {
	return Definitions{
		Expect:   slices.Concat(d.Expect, top.Expect),
		Segments: overriding(d.Segments, top.Segments),
		Extract:  overriding(d.Extract, top.Extract),
	}
}

func overriding[T interface{ GetName() string }](own, others []T) []T {
	isOverridden := func(other T) bool {
		return slices.ContainsFunc(own, func(item T) bool { return item.GetName() == other.GetName() })
	}
	return slices.Concat(own, slices.DeleteFunc(slices.Clone(others), isOverridden))
}

// ApplyTo puts the definitions in a run's settings.
func (d Definitions) ApplyTo(settings *pb.Settings) {
	settings.Expect, settings.Segments, settings.Extract = d.Expect, d.Segments, d.Extract
}

// check takes all the definitions that apply together with these.
func (d Definitions) check(all Definitions) error {
	if len(all.Segments) > segment.Max || len(all.Extract) > extract.Max {
		return fmt.Errorf("a site can have at most %d segments and %d extractions", segment.Max, extract.Max)
	}
	for _, check := range d.checks {
		if err := check(all); err != nil {
			return err
		}
	}
	return nil
}

func (d *Definitions) requireSegment(line int, name string) {
	d.checks = append(d.checks, func(all Definitions) error {
		if !segment.Has(all.Segments, name) {
			return fmt.Errorf("line %d: there is no segment %q under segments", line, name)
		}
		return nil
	})
}

func (d *Definitions) parseExpect(list *yaml.Node) error {
	if list.Kind != yaml.SequenceNode && !isNull(list) {
		return fmt.Errorf(`line %d: expect is a list, with "- " before each entry`, list.Line)
	}
	for _, entry := range list.Content {
		e := &pb.Expectation{}
		fields := map[string]*string{"rule": &e.Rule, "url": &e.Url, "segment": &e.Segment, "reason": &e.Reason}
		err := eachPair(resolve(entry), func(key, value *yaml.Node) error {
			if fields[key.Value] == nil {
				return fmt.Errorf("line %d: unknown key %q; an expect entry has rule, url, segment and reason", key.Line, key.Value)
			} else if value.Kind != yaml.ScalarNode {
				return fmt.Errorf("line %d: %s takes one value; write an entry for each", key.Line, key.Value)
			}
			*fields[key.Value] = value.Value
			return nil
		})
		if err != nil {
			return err
		}
		if err := aggregate.ValidateExpectation(builtin.Rules(), e); err != nil {
			return fmt.Errorf("line %d: expect: %w", entry.Line, err)
		}
		if e.Segment != "" {
			d.requireSegment(entry.Line, e.Segment)
		}
		d.Expect = append(d.Expect, e)
	}
	return nil
}

var plainName = regexp.MustCompile(`^[\pL\d][\pL\pM\d _.-]{0,59}$`)

// eachDefinition is eachPair for keys that are the user's own names.
func eachDefinition(mapping *yaml.Node, what string, each func(name string, value *yaml.Node) error) error {
	if mapping.Kind != yaml.MappingNode && !isNull(mapping) {
		return fmt.Errorf(`line %d: expected a line "NAME: ..." for each %s`, mapping.Line, what)
	}
	return eachPair(mapping, func(key, value *yaml.Node) error {
		if !plainName.MatchString(key.Value) {
			const format = `line %d: a name has up to 60 letters, digits, spaces, "_", "." and "-", and %q does not`
			return fmt.Errorf(format, key.Line, key.Value)
		}
		return each(key.Value, value)
	})
}

// scalarsOf returns a value, or the values of a list.
func scalarsOf(node *yaml.Node) (scalars []*yaml.Node, err error) {
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		items = node.Content
	}
	for _, item := range items {
		if item = resolve(item); item.Kind != yaml.ScalarNode {
			return nil, fmt.Errorf("line %d: expected a value or a list of values", item.Line)
		} else if !isNull(item) {
			scalars = append(scalars, item)
		}
	}
	return scalars, nil
}

func (d *Definitions) parseSegments(mapping *yaml.Node) error {
	return eachDefinition(mapping, "segment", func(name string, value *yaml.Node) error {
		patterns, err := scalarsOf(value)
		if err != nil {
			return fmt.Errorf("%w, such as [/sport/, lang=de]", err)
		} else if patterns == nil {
			return fmt.Errorf("line %d: the segment %s has no pattern", value.Line, name)
		}
		s := &pb.Segment{Name: name}
		for _, node := range patterns {
			pattern := strings.TrimSpace(node.Value)
			s.Patterns = append(s.Patterns, pattern)
			d.checks = append(d.checks, func(all Definitions) error {
				if err := segment.Validate(pattern, all.Extract); err != nil {
					return fmt.Errorf("line %d: segment %s: %w", node.Line, name, err)
				}
				return nil
			})
		}
		d.Segments = append(d.Segments, s)
		return nil
	})
}

func (d *Definitions) parseExtract(mapping *yaml.Node) error {
	return eachDefinition(mapping, "extraction", func(name string, value *yaml.Node) (err error) {
		e := &pb.Extraction{Name: name}
		switch value.Kind {
		case yaml.ScalarNode:
			setShortForm(e, value.Value)
		case yaml.SequenceNode:
			return fmt.Errorf(`line %d: extract %s takes one selector; put one that starts with "[" in quotes`, value.Line, name)
		default:
			if err := eachPair(value, func(key, value *yaml.Node) error { return d.set(e, key, value) }); err != nil {
				return err
			}
		}
		if _, err = extract.New(e); isNull(value) {
			err = errors.New(`it has no selector; put one that starts with "#" in quotes`)
		}
		if err != nil {
			return fmt.Errorf("line %d: extract %s: %w", value.Line, name, err)
		}
		d.Extract = append(d.Extract, e)
		return nil
	})
}

var attributeSuffix = regexp.MustCompile(`^(.*?)\s*@([\w:.-]+)$`)

// setShortForm reads "SELECTOR", "SELECTOR@ATTRIBUTE" or "$.PATH".
func setShortForm(e *pb.Extraction, written string) {
	written = strings.TrimSpace(written)
	if path, isPath := strings.CutPrefix(written, "$."); isPath {
		e.JsonLd = path
	} else if match := attributeSuffix.FindStringSubmatch(written); match != nil {
		e.Selector, e.Attribute = match[1], match[2]
	} else {
		e.Selector = written
	}
}

// set reads one key of an extraction's long form.
func (d *Definitions) set(e *pb.Extraction, key, value *yaml.Node) error {
	values, err := scalarsOf(value)
	name := flagName(key)
	switch {
	case err != nil:
		return err
	case name == "required" && value.Decode(&e.Required) != nil:
		for _, segment := range values {
			e.RequiredIn = append(e.RequiredIn, segment.Value)
			d.requireSegment(segment.Line, segment.Value)
		}
	case name == "required":
	case len(values) != 1 || value.Kind != yaml.ScalarNode:
		return fmt.Errorf("line %d: %s takes one value", key.Line, key.Value)
	case name == "selector":
		setShortForm(e, value.Value)
	case name == "attribute":
		e.Attribute = strings.TrimSpace(value.Value)
	case name == "json-ld":
		e.JsonLd = strings.TrimPrefix(strings.TrimSpace(value.Value), "$.")
	case name == "all":
		if value.Decode(&e.All) != nil {
			return fmt.Errorf("line %d: all is true or false", key.Line)
		}
	default:
		const format = "line %d: unknown key %q; an extraction has selector, attribute, json_ld, all and required"
		return fmt.Errorf(format, key.Line, key.Value)
	}
	return nil
}
