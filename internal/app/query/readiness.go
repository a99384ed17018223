package query

import (
	"context"
	"fmt"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
)

// Readiness is a site's readiness for AI agents, with the issues behind it.
type Readiness struct {
	Run report.Run `json:"run"`
	*report.Readiness
	// Causes holds the issues of the GEO codes, M21 and the Search Console import, worst first.
	Causes []report.Cause `json:"causes"`
}

// Readiness returns a scored run's agent readiness.
func (r Reader) Readiness(ctx context.Context, query OfRun) (*Readiness, error) {
	stored, err := r.Scored(ctx, query.Run)
	if err != nil {
		return nil, err
	}
	if stored.Readiness == nil {
		return nil, NotFound(fmt.Sprintf("run %s was scored by a version that did not assess agent readiness", query.Run))
	}
	return ReadinessOf(stored), nil
}

// ReadinessOf returns a report's agent readiness, or nil if it has none.
func ReadinessOf(stored *report.Report) *Readiness {
	if stored.Readiness == nil {
		return nil
	}
	return &Readiness{stored.Run, stored.Readiness, stored.Sections().Readiness}
}

// Of returns the issues of one rule.
func (r *Readiness) Of(id string) []report.Cause {
	return slices.DeleteFunc(slices.Clone(r.Causes), func(c report.Cause) bool { return c.ID != id })
}

// Tasks returns the faults to fix, in order.
func (r *Readiness) Tasks() []report.Task {
	tasks, _ := r.ToDo(r.Causes)
	return tasks
}

// Uncoded returns the issues that belong to no GEO code and repeat none, without the passes.
func (r *Readiness) Uncoded() []report.Cause {
	_, others := r.ToDo(r.Causes)
	return others
}
