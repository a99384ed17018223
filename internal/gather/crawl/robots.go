package crawl

import (
	"context"
	"net/http"

	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/gather/httpclient"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	"github.com/crawlsight/crawlsight/internal/model/httpstatus"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// robotsRedirects is how many redirects Google follows before it treats robots.txt as missing.
const robotsRedirects = 5

// Robots fetches the robots.txt of u's origin.
func (c *Crawler) Robots(ctx context.Context, u weburl.URL) (*pb.RobotsSnapshot, error) {
	snapshot, _, err := c.RobotsIfChanged(ctx, u, Validators{})
	return snapshot, err
}

// RobotsIfChanged is Robots with a conditional request. It returns no snapshot if the file is unchanged.
func (c *Crawler) RobotsIfChanged(
	ctx context.Context, u weburl.URL, earlier Validators,
) (*pb.RobotsSnapshot, Validators, error) {
	resp, err := c.IfChanged(earlier).getRobots(ctx, u)
	switch {
	case err != nil && siteFailure(err) == nil:
		return nil, earlier, err
	case earlier.IsUnchanged(resp):
		return nil, earlier, nil
	}
	return c.snapshotOf(u, resp, err), ValidatorsOf(resp), nil
}

// robots is Robots, but it also returns the failure if the site did not respond.
func (c *Crawler) robots(ctx context.Context, u weburl.URL) (*pb.RobotsSnapshot, error) {
	resp, err := c.getRobots(ctx, u)
	return c.snapshotOf(u, resp, err), err
}

func (c *Crawler) getRobots(ctx context.Context, u weburl.URL) (*httpclient.Response, error) {
	get := func(hop weburl.URL) (*httpclient.Response, error) {
		req := c.request(hop, nil)
		req.RetryFor = c.settings.RetryFor.AsDuration()
		req.Header.Set("Accept", "text/plain,*/*;q=0.8")
		return c.client.Get(ctx, req, int(c.settings.Limits.RobotsBytes)+robotspolicy.Overread)
	}
	return follow(u.WithPath("/robots.txt"), robotsRedirects, get)
}

func (c *Crawler) snapshotOf(u weburl.URL, resp *httpclient.Response, err error) *pb.RobotsSnapshot {
	unread := func(state pb.RobotsState, reason string) *pb.RobotsSnapshot {
		return &pb.RobotsSnapshot{Origin: u.Origin(), State: state, Reason: text.Clip(reason, crawlresult.MaxQuoteBytes)}
	}
	if err != nil {
		return unread(pb.RobotsState_ROBOTS_STATE_NO_RESPONSE, err.Error())
	}
	returned := "it returned " + httpstatus.Line(resp.Status)
	switch {
	case resp.Challenge != nil && resp.Challenge.Kind != pb.WallKind_WALL_KIND_RATE_LIMIT:
		return unread(pb.RobotsState_ROBOTS_STATE_HIDDEN, challengeReason(resp.Challenge))
	case resp.OK():
		return robotspolicy.Snapshot(u.Origin(), resp.Body, int(c.settings.Limits.RobotsBytes))
	case resp.Status == http.StatusTooManyRequests || resp.Status >= http.StatusInternalServerError:
		return unread(pb.RobotsState_ROBOTS_STATE_SERVER_ERROR, returned)
	case httpstatus.IsDenial(resp.Status):
		return unread(pb.RobotsState_ROBOTS_STATE_HIDDEN, returned)
	case resp.Location() != "":
		return unread(pb.RobotsState_ROBOTS_STATE_MISSING, "its redirects did not end at a file")
	}
	return unread(pb.RobotsState_ROBOTS_STATE_MISSING, returned)
}
