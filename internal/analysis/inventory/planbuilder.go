package inventory

import (
	"slices"

	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A planBuilder lists URLs, each once.
type planBuilder struct {
	urls    []*pb.UrlDiscovered
	planned map[string]bool
	// known counts the planned URLs that were offered to the Planner.
	known   int
	accepts func(candidate) bool
}

func newPlanBuilder() *planBuilder {
	return &planBuilder{planned: map[string]bool{}, accepts: acceptAll}
}

func acceptAll(candidate) bool { return true }

// open returns the candidates that the plan can still take, in order.
func (b *planBuilder) open(list *shortlist) []candidate {
	return slices.DeleteFunc(slices.Clone(list.sorted()), func(c candidate) bool { return !b.canTake(c) })
}

func (b *planBuilder) canTake(c candidate) bool { return !b.planned[c.url] && b.accepts(c) }

// add takes candidates until the plan has a size.
func (b *planBuilder) add(candidates []candidate, reason pb.PlanReason, size int) {
	for _, c := range candidates {
		if len(b.urls) >= size {
			return
		}
		if !b.canTake(c) {
			continue
		}
		b.planned[c.url] = true
		b.urls = append(b.urls, &pb.UrlDiscovered{Url: c.url, Source: c.source, Referrer: c.referrer, PlannedFor: reason})
		if c.isKnown {
			b.known++
		}
	}
}
