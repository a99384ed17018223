package watcher

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zeebo/xxh3"
	"google.golang.org/protobuf/proto"

	"github.com/crawlsight/crawlsight/internal/analysis/watch"
	"github.com/crawlsight/crawlsight/internal/app/alert"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/base/retry"
	"github.com/crawlsight/crawlsight/internal/gather/crawl"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/internal/store"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// robotsFile is what the polls of robots.txt remember.
type robotsFile struct {
	// known is the last file that could be read. Pages are judged by it while robots.txt is down. It may be nil.
	known *robotspolicy.Policy
	// beforeEdit is the state's RobotsBefore, or nil.
	beforeEdit *robotspolicy.Policy
	validators crawl.Validators
	// outage is nil unless the file is down.
	outage *watch.Fault
	isBusy bool
}

// A robotsRead is a poll's confirmed result. The policy is nil if there is nothing new.
type robotsRead struct {
	policy              *robotspolicy.Policy
	validators          crawl.Validators
	isUp, isUnconfirmed bool
	// fault is set for a new outage, and for an edit.
	fault *watch.Fault
}

func (s *site) loadRobots() (err error) {
	if s.robots.beforeEdit, err = s.storedPolicy(s.state.RobotsBefore); err != nil {
		return err
	}
	s.robots.known, err = s.storedPolicy(s.state.Robots)
	s.checker.policy.Store(s.robots.known)
	return err
}

// storedPolicy returns nil if no file is stored.
func (s *site) storedPolicy(stored []byte) (*robotspolicy.Policy, error) {
	snapshot := &pb.RobotsSnapshot{}
	if err := proto.Unmarshal(stored, snapshot); err != nil || stored == nil {
		return nil, err
	}
	return s.checker.policyOf(snapshot), nil
}

func (s *site) pollRobots(ctx context.Context) {
	if s.robots.isBusy {
		return
	}
	s.robots.isBusy = true
	last := s.robots
	s.start(ctx, func() (result, error) {
		read, err := s.readRobots(ctx, last)
		return func(ctx context.Context) error {
			s.robots.isBusy = false
			return s.recordRobots(ctx, read, time.Now().UTC())
		}, err
	})
}

// readRobots runs beside the site's goroutine.
func (s *site) readRobots(ctx context.Context, last robotsFile) (read robotsRead, err error) {
	snapshot, validators, err := s.checker.RobotsIfChanged(ctx, s.checker.Start(), last.validators)
	read = robotsRead{validators: validators, isUp: snapshot == nil || robotspolicy.IsKnown(snapshot)}
	switch {
	case err != nil, snapshot == nil, !read.isUp && last.outage != nil:
		return read, err
	case last.known != nil && read.isUp && len(editsBetween(last.known.Snapshot, snapshot)) == 0:
		return read, nil
	case last.known == nil && read.isUp:
		read.policy = s.checker.policyOf(snapshot)
		return read, nil
	}

	since := time.Now().UTC()
	if isConfirmed, err := s.confirmRobots(ctx, snapshot); !isConfirmed {
		return robotsRead{isUnconfirmed: true}, err
	}
	read.policy = s.checker.policyOf(snapshot)
	read.fault, err = s.faultOf(ctx, last.known, read.policy, since)
	return read, err
}

// confirmRobots asks again, and once more if the file was not served.
func (s *site) confirmRobots(ctx context.Context, snapshot *pb.RobotsSnapshot) (bool, error) {
	pauses := watch.ConfirmPauses[:]
	if snapshot.State == pb.RobotsState_ROBOTS_STATE_READ {
		pauses = pauses[:1]
	}
	for _, pause := range pauses {
		if err := retry.Sleep(ctx, pause); err != nil {
			return false, err
		}
		again, err := s.checker.Robots(ctx, s.checker.Start())
		if err != nil || robotspolicy.IsKnown(again) != robotspolicy.IsKnown(snapshot) {
			return false, err
		}
		if robotspolicy.IsKnown(again) && len(editsBetween(snapshot, again)) > 0 {
			return false, nil
		}
	}
	return true, nil
}

// editsBetween returns at most one change. It ignores comments, which may hold the time of the request.
func editsBetween(before, after *pb.RobotsSnapshot) []diff.Change {
	files := func(s *pb.RobotsSnapshot) []store.RobotsFile { return []store.RobotsFile{store.RobotsFileOf(s)} }
	return diff.RobotsFiles(files(before), files(after), before.Origin, after.Origin)
}

// faultOf describes an outage or an edit, with the known URLs that it affects. Before may be nil for an outage.
func (s *site) faultOf(ctx context.Context, before, after *robotspolicy.Policy, since time.Time) (*watch.Fault, error) {
	f := &watch.Fault{URLs: []string{after.URL()}, Since: since}
	if after.Known() {
		edit := editsBetween(before.Snapshot, after.Snapshot)[0]
		key := fmt.Sprint(watch.RobotsEdit, " ", xxh3.Hash(after.Snapshot.Body))
		f.Subject = watch.RobotsEdit
		f.Problem = watch.Problem{Key: key, Observed: edit.Title + ":", Snippet: alert.RobotsLines(edit.Robots)}
	} else {
		before = after // an outage changes no verdict, so only the known URLs are counted
		f.Subject = watch.RobotsDown
		f.Problem = watch.Problem{Key: string(watch.RobotsDown), Observed: "It cannot be read: " + after.Snapshot.Reason}
	}
	counter := watch.NewEffectCounter(before, after)
	err := s.Store.EachKnownURL(ctx, s.entry.Name, s.checker.Settings(), counter.Add)
	f.Effect = counter.Effect()
	return f, err
}

func (s *site) recordRobots(ctx context.Context, read robotsRead, now time.Time) (err error) {
	file := &s.robots
	if read.isUnconfirmed {
		if s.checker.policy.Load() == nil {
			s.pollAt = now
		}
		return nil
	}
	file.validators = read.validators
	if read.policy != nil && (read.isUp || file.known == nil) {
		if previous := s.checker.policy.Swap(read.policy); previous == nil {
			s.pollAt = now // the pages have waited for the first robots.txt
		}
	}
	if !read.isUp {
		file.outage = cmp.Or(read.fault, file.outage)
		if file.outage != nil && s.pages.home.IsDown() {
			file.outage.Since = now // it may be back a moment after the home page
		}
		if file.outage == nil || !s.pages.isUpSince(file.outage.Since) {
			return nil
		}
		return s.raise(ctx, s.state.Report(*file.outage, now))
	}

	file.outage = nil
	notices := s.state.Close(string(watch.RobotsDown), now)
	if read.fault != nil && !s.state.HasOpenEdit() {
		file.beforeEdit, s.state.RobotsBefore = file.known, s.state.Robots
	}
	if read.policy != nil {
		file.known, s.state.RobotsAt = read.policy, now
		if s.state.Robots, err = proto.Marshal(read.policy.Snapshot); err != nil {
			return err
		}
		bringForward(&s.incidents.saveAt, now)
	}
	if read.fault != nil {
		notices = append(notices, s.reportEdit(*read.fault, now)...)
	}
	return s.raise(ctx, notices)
}

// reportEdit keeps an edit's incident open only if a search engine or an AI search crawler has lost URLs.
func (s *site) reportEdit(edit watch.Fault, now time.Time) (notices []watch.Notice) {
	for _, i := range slices.Clone(s.state.Incidents) {
		if i.Subject == watch.RobotsEdit && i.Effect.IsUndoneBy(s.robots.known) {
			notices = append(notices, s.state.Close(i.Problem.Key, now)...)
		}
	}
	s.incidents.afterEdit = true
	bringForward(&s.incidents.reportAt, now)
	if len(edit.Effect.Losses()) > 0 {
		return append(notices, s.state.Report(edit, now)...)
	} else if len(notices) > 0 {
		return notices
	}
	notices = s.state.Report(edit, now)
	s.state.Close(edit.Problem.Key, now)
	return notices
}

// expireEdits drops the incident of an edit that has stood for two days, and so is meant.
func (s *site) expireEdits(now time.Time) {
	for _, i := range slices.Clone(s.state.Incidents) {
		if i.Subject == watch.RobotsEdit && now.Sub(i.OpenedAt) > watch.MaxAge {
			s.state.Close(i.Problem.Key, now)
		}
	}
}
