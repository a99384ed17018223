package probe

import (
	"context"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/crawlsight/crawlsight/internal/crawl"
	"github.com/crawlsight/crawlsight/internal/text"
	"github.com/crawlsight/crawlsight/internal/weburl"
	"github.com/crawlsight/crawlsight/pkg/bots"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// The orders in which the agent (true) and the baseline ask again. No short cycle matches
// either, so neither a limit on every third request nor servers that take turns can pass for a policy.
var (
	refusalTest = []bool{true, true, false, false, true, false, false, false}
	// A page that tosses a coin between two versions passes this once in 4,096 times.
	differenceTest = slices.Repeat([]bool{true, true, false, false}, 3)
)

// Browsers' user agents, which are sent with our own at the end.
const (
	phone   = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Mobile Safari/537.36 "
	desktop = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36 "
)

// A trial is the probing of one page.
type trial struct {
	*Prober
	url     weburl.URL
	tallies *pb.ProbeTallies
	// first and second are the baselines before and after the agents.
	first, second *pb.PageFetched
	// tested holds what has been found of each set of differences, so that agents which share one test it once.
	tested map[string][]*pb.Difference
	// err is our own first failure. Nothing is asked after it.
	err error
}

// An attempt is one agent's answer, and the result that is being made of it.
type attempt struct {
	agent bots.Bot
	page  *pb.PageFetched
	probe *pb.Probe
}

func (a *attempt) conclude(outcome pb.ProbeOutcome, reason string) {
	proto.Merge(a.probe, describe(a.page, a.agent.Token, outcome))
	a.probe.Reason = reason
}

func (t *trial) ask(ctx context.Context, userAgent string) *pb.PageFetched {
	found := &pb.UrlDiscovered{Url: t.url.String()}
	if t.err == nil {
		var visit crawl.Visit
		if visit, t.err = t.crawler.As(userAgent).Visit(ctx, found, t.policies); t.err == nil {
			return visit.Page
		}
	}
	return crawl.Unvisited(found, pb.Outcome_OUTCOME_NOT_REACHED, t.err.Error())
}

func (t *trial) askBaseline(ctx context.Context) *pb.PageFetched {
	page := t.ask(ctx, t.settings.UserAgent)
	t.noteIfTransient(page)
	return page
}

// noteIfTransient is for an answer that is known not to follow from an agent's name.
func (t *trial) noteIfTransient(page *pb.PageFetched) {
	if isTransient(page) {
		t.tally(Baseline).Refused++
	}
}

func (t *trial) judge(ctx context.Context, a *attempt) {
	const inconclusive = pb.ProbeOutcome_PROBE_OUTCOME_INCONCLUSIVE
	if t.second.Facts == nil {
		a.conclude(inconclusive, "Crawlsight itself was not served after the imitations: "+crawl.Answer(t.second))
		return
	}
	if t.refusal(a.page) != nil && (isTransient(a.page) || t.tally(a.agent.Token).Refused == 0) {
		if doubt := t.testRefusal(ctx, a); doubt != "" {
			a.conclude(inconclusive, doubt)
			return
		}
	}
	switch refusal := t.refusal(a.page); {
	case a.page.Outcome == pb.Outcome_OUTCOME_NOT_REACHED:
		a.conclude(inconclusive, a.page.Reason)
	case refusal != nil:
		a.conclude(pb.ProbeOutcome_PROBE_OUTCOME_REFUSED, "")
		a.probe.Wall = refusal
	default:
		t.compare(ctx, a)
	}
}

// refusal returns the wall that an agent's answer amounts to beside the baselines, or nil.
func (t *trial) refusal(page *pb.PageFetched) *pb.Wall {
	return refusal(page, min(t.first.Facts.Words, t.second.Facts.Words))
}

// testRefusal asks again, and says what makes the refusal doubtful. If the agent is
// served after all, that answer takes the place of the first.
func (t *trial) testRefusal(ctx context.Context, a *attempt) (doubt string) {
	const anyone = "the site throttles or fails Crawlsight's own requests too"
	for _, asAgent := range refusalTest {
		switch {
		case isTransient(a.page) && t.tally(Baseline).Refused > 0:
			return anyone
		case asAgent:
			refused := a.page
			if a.page = t.ask(ctx, a.agent.UserAgent); t.refusal(a.page) == nil {
				t.noteIfTransient(refused)
				return ""
			}
		default:
			if baseline := t.askBaseline(ctx); baseline.Facts == nil || t.refusal(baseline) != nil {
				return anyone
			}
		}
	}
	return ""
}

func (t *trial) compare(ctx context.Context, a *attempt) {
	token := a.agent.Token
	differences, restless := differ(t.first, a.page, token), differ(t.first, t.second, token)
	outcome := pb.ProbeOutcome_PROBE_OUTCOME_SAME
	if isPrerendered(t.first.Facts, a.page.Facts) && isPrerendered(t.second.Facts, a.page.Facts) {
		// A shell has no title, text or canonical of its own to compare with.
		outcome, differences = pb.ProbeOutcome_PROBE_OUTCOME_PRERENDERED, slices.DeleteFunc(differences, func(d *pb.Difference) bool { return d.Aspect != directives })
	}
	held := t.testDifferences(ctx, a, without(differences, restless))
	if len(held) > 0 && outcome == pb.ProbeOutcome_PROBE_OUTCOME_SAME {
		outcome = pb.ProbeOutcome_PROBE_OUTCOME_DIFFERENT
	}
	reason := ""
	if dropped := aspectsOf(without(differences, held)); len(dropped) > 0 {
		reason = "not compared, since it changes by itself or with the device: " + text.List(dropped)
	}
	// An agent that was sent elsewhere has not been seen to get the page.
	if a.page.Facts == nil && len(held) == 0 {
		outcome = pb.ProbeOutcome_PROBE_OUTCOME_INCONCLUSIVE
	}
	a.conclude(outcome, reason)
	a.probe.Differences = held
}

// testDifferences returns the differences that follow the agent's name, and not chance or its device.
func (t *trial) testDifferences(ctx context.Context, a *attempt, differences []*pb.Difference) []*pb.Difference {
	if len(differences) == 0 {
		return nil
	}
	device := desktop
	if strings.Contains(a.agent.UserAgent, "Mobile") {
		device = phone
	}
	key := device
	for _, d := range differences {
		key += d.Aspect + "\x00" + d.Agent + "\x00"
	}
	if held, done := t.tested[key]; done {
		return held
	}
	token := a.agent.Token
	held := differences
	if control := t.ask(ctx, device+t.settings.UserAgent); t.refusal(control) == nil {
		held = without(held, without(held, differ(control, a.page, token)))
	}
	for _, asAgent := range differenceTest {
		switch {
		case len(held) == 0:
		case asAgent:
			held = stillAs(held, a.page, t.ask(ctx, a.agent.UserAgent), token)
		default:
			held = stillAs(held, t.first, t.askBaseline(ctx), token)
		}
	}
	if t.tested == nil {
		t.tested = map[string][]*pb.Difference{}
	}
	t.tested[key] = held
	return held
}

// stillAs keeps the differences in whose aspects an answer is as it was before.
func stillAs(held []*pb.Difference, before, again *pb.PageFetched, token string) []*pb.Difference {
	changes := differ(before, again, token)
	if slices.Contains(aspectsOf(changes), status) {
		return nil
	}
	return without(held, changes)
}
