package bus

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// This file reads the records of runs.

// records returns the record of one run, if it exists. With an empty id it returns all records.
func (b *Bus) records(ctx context.Context, id string) (records map[string]*pb.Run, err error) {
	ids := []string{id}
	if id == "" {
		if ids, err = b.keys(ctx, runsBucket, ""); err != nil {
			return nil, err
		}
	}
	records = map[string]*pb.Run{}
	for _, id := range ids {
		if record, err := b.record(ctx, id); err == nil {
			records[id] = record
		} else if !errors.Is(err, ErrNoRun) {
			return nil, err
		}
	}
	return records, nil
}

var validID = regexp.MustCompile(`^[\w-]+$`)

func (b *Bus) record(ctx context.Context, id string) (*pb.Run, error) {
	if !validID.MatchString(id) {
		return nil, ErrNoRun
	}
	stored, err := b.get(ctx, b.runs, id)
	if err == nil && stored == nil {
		err = ErrNoRun
	}
	record := &pb.Run{}
	return record, cmp.Or(err, proto.Unmarshal(stored, record))
}

// A recordCache holds the results of records since the last change to any record.
type recordCache struct {
	mu      sync.Mutex
	version bucketVersion
	byID    map[string]map[string]*pb.Run
}

// A bucketVersion changes with every write and every removal, and when the bucket is created again.
type bucketVersion struct {
	created       time.Time
	lastSeq, keys uint64
}

// cachedRecords is records for callers that poll, and is as up to date. They must not modify the result.
// A record holds the run's settings, and so takes much longer to read than the bucket's version.
func (b *Bus) cachedRecords(ctx context.Context, id string) (map[string]*pb.Run, error) {
	var version bucketVersion
	err := b.withTimeout(ctx, "reading the runs", func(ctx context.Context) error {
		s, err := b.streamFromLeader(ctx, runsBucket.config().Name)
		if err == nil {
			info := s.CachedInfo()
			version = bucketVersion{info.Created.UTC(), info.State.LastSeq, info.State.Msgs}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if records, isCached := b.recordCache.get(version, id); isCached {
		return records, nil
	}
	records, err := b.records(ctx, id)
	if err == nil {
		b.recordCache.put(version, id, records)
	}
	return records, err
}

func (c *recordCache) get(version bucketVersion, id string) (records map[string]*pb.Run, isCached bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	records, isCached = c.byID[id]
	return records, isCached && c.version == version
}

func (c *recordCache) put(version bucketVersion, id string, records map[string]*pb.Run) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.version != version {
		c.version, c.byID = version, map[string]map[string]*pb.Run{}
	}
	c.byID[id] = records
}
