package pageclass_test

import (
	"reflect"
	"testing"

	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/score"
)

// changeEachField calls check after changing each string, number and bool within a value, one at a time.
func changeEachField(v reflect.Value, path string, check func(path string)) {
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			changeEachField(v.Field(i), path+"."+v.Type().Field(i).Name, check)
		}
		return
	case reflect.Slice:
		changeEachField(v.Index(0), path, check)
		return
	case reflect.String:
		v.SetString("changed")
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int:
		v.SetInt(1)
	default:
		v.SetUint(1)
	}
	check(path)
	v.SetZero()
}

// If the key left out a field, pages that differ in it would be stored as one class.
func TestTheKeyCoversEveryField(t *testing.T) {
	class := pageclass.Class{
		Traits:    make([]rules.Trait, 1),
		Seen:      make([]pageclass.CheckKind, 1),
		Findings:  make([]pageclass.FindingRef, 1),
		Access:    []pageclass.Verdict{{Crawlers: make([]string, 1)}},
		Readiness: make([]pageclass.FindingRef, 1),
		Refused:   make([]string, 1),
		Segments:  make([]string, 1),
		Scored:    make([]score.Finding, 1),
	}
	// A finding about agent readiness has no check, and its rule and status imply its severity.
	notInKey := map[string]bool{
		".Readiness.Grade.Severity": true,
		".Readiness.Check":          true,
		".Readiness.Agent":          true,
		".Readiness.AlsoNeeds":      true,
		".Readiness.ByRobots":       true,
	}
	original := string(class.AppendKey(nil))
	changeEachField(reflect.ValueOf(&class).Elem(), "", func(path string) {
		if string(class.AppendKey(nil)) == original && !notInKey[path] {
			t.Errorf("the key leaves out %s", path)
		}
	})
}
