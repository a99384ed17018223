package bus

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/crawlsight/crawlsight/internal/base/retry"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// This file fits the streams and consumers to the limits of the broker's account.

const (
	sharedStreams = 4
	// minConsumers allows for a site's host, its twin with www, and one other that the start URL redirects to.
	minConsumers = 3
	// firstMaxBytes is the size of a new stream, where the account requires one. It holds several of the largest message.
	firstMaxBytes = 4 << 20
)

// streamsPerRun adds the run's lease and its bucket.
var streamsPerRun = len(streams) + 2

// The broker's error codes that the client has no constant for.
const (
	codeAccountResources jetstream.ErrorCode = 10002
	codeMaxStreams       jetstream.ErrorCode = 10027
	codeStorageResources jetstream.ErrorCode = 10047
	codeStoreFailed      jetstream.ErrorCode = 10077
	codeNoTier           jetstream.ErrorCode = 10120
	codeMaxAckPending    jetstream.ErrorCode = 10121
	codeMaxStreamBytes   jetstream.ErrorCode = 10122
)

func codeOf(err error) jetstream.ErrorCode {
	if api, ok := errors.AsType[*jetstream.APIError](err); ok {
		return api.ErrorCode
	}
	return 0
}

// A limitError names the limit of the account that leaves no room.
type limitError string

func (e limitError) Error() string { return string(e) }

// IsLimitError reports whether the broker's account has no room for what was asked.
func IsLimitError(err error) bool {
	_, ok := errors.AsType[limitError](err)
	return ok
}

// tierOf returns the usage and the limits of streams with some number of replicas. Only a positive limit applies.
func tierOf(account *jetstream.AccountInfo, replicas int) jetstream.Tier {
	if tier, ok := account.Tiers[fmt.Sprint("R", max(1, replicas))]; ok {
		return tier
	}
	return account.Tier
}

// checkAccount fails if the limits allow no run at all.
func checkAccount(limits jetstream.AccountLimits) error {
	if need := sharedStreams + streamsPerRun; 0 < limits.MaxStreams && limits.MaxStreams < need {
		return limitError(fmt.Sprintf("the account's max_streams is %d, and one run needs %d", limits.MaxStreams, need))
	}
	if 0 < limits.MaxConsumers && limits.MaxConsumers < minConsumers {
		const format = "the account's max_consumers is %d, and a run needs %d"
		return limitError(fmt.Sprintf(format, limits.MaxConsumers, minConsumers))
	}
	return nil
}

// nameLimit replaces the broker's error with a limitError, if a limit has caused it.
func (b *Bus) nameLimit(err error) error {
	switch codeOf(err) {
	case codeMaxStreams:
		const format = "the account's max_streams of %d is reached; each run needs %d, until it is scored or cancelled"
		return limitError(fmt.Sprintf(format, b.account.MaxStreams, streamsPerRun))
	case codeAccountResources, codeStorageResources:
		const problem = "the account's max_file, or the server's max_file_store, is used up"
		if b.account.MaxBytesRequired {
			return limitError(fmt.Sprintf("%s; each copy of a run reserves %d MiB", problem, streamsPerRun*firstMaxBytes>>20))
		}
		return limitError(problem)
	case codeMaxStreamBytes:
		return limitError("a stream has reached the account's disk_max_stream_bytes")
	case codeNoTier:
		return limitError(fmt.Sprintf("the account has no tier R%d; see --nats-replicas", max(1, b.replicas)))
	default:
		return err
	}
}

// finalIfLimit keeps an operation from waiting for room that may never come.
func (b *Bus) finalIfLimit(err error) error {
	if err = b.nameLimit(err); IsLimitError(err) {
		return retry.Final(err)
	}
	return err
}

// MaxRuns returns how many runs the account allows at once, up to wanted.
func (b *Bus) MaxRuns(wanted int) int {
	if b.account.MaxStreams > 0 {
		wanted = min(wanted, (b.account.MaxStreams-sharedStreams)/streamsPerRun)
	}
	if b.account.MaxBytesRequired && b.account.MaxStore > 0 {
		// Half is left for the streams to grow.
		newStreams := int(b.account.MaxStore / 2 / int64(max(1, b.replicas)) / firstMaxBytes)
		wanted = min(wanted, max(1, (newStreams-sharedStreams)/streamsPerRun))
	}
	return wanted
}

// checkStreams fails if the account has no room for a run that has not been begun.
func (b *Bus) checkStreams(ctx context.Context, runID string) error {
	if _, err := b.record(ctx, runID); !errors.Is(err, ErrNoRun) {
		return err
	}
	return b.withTimeout(ctx, "creating the run", func(ctx context.Context) error {
		account, err := b.js.AccountInfo(ctx)
		if err != nil {
			return err
		}
		tier := tierOf(account, b.replicas)
		if 0 < tier.Limits.MaxStreams && tier.Limits.MaxStreams < tier.Streams+streamsPerRun {
			return b.finalIfLimit(&jetstream.APIError{ErrorCode: codeMaxStreams})
		}
		return nil
	})
}

// checkHosts fails if the account would leave some of a run's hosts without a queue.
func (b *Bus) checkHosts(settings *pb.Settings) error {
	limit := b.account.MaxConsumers
	if limit > 0 && settings.IncludeSubdomains && int(settings.Limits.Hosts) > limit {
		const format = "the account's max_consumers is %d, and each host needs one; lower --max-hosts to %[1]d"
		return limitError(fmt.Sprintf(format, limit))
	}
	return nil
}

// withinLimits adapts a new stream to the account.
func (b *Bus) withinLimits(config jetstream.StreamConfig) jetstream.StreamConfig {
	if b.account.MaxConsumers > 0 {
		config.MaxConsumers = min(config.MaxConsumers, b.account.MaxConsumers)
	}
	if b.account.MaxBytesRequired {
		config.MaxBytes = b.allowedBytes(firstMaxBytes)
	}
	return config
}

func (b *Bus) allowedBytes(wanted int64) int64 {
	if b.account.StoreMaxStreamBytes > 0 {
		return min(wanted, b.account.StoreMaxStreamBytes)
	}
	return wanted
}

func isOutOfBytes(err error) bool {
	return codeOf(err) == codeStoreFailed && strings.Contains(err.Error(), "maximum bytes exceeded")
}

// growIfFull doubles the size of a subject's stream if a write has failed for lack of it. The account reserves that
// size, so starting large would leave room for few runs. It still returns an error, so that the write is retried.
func (b *Bus) growIfFull(ctx context.Context, subject string, writeErr error) error {
	if !isOutOfBytes(writeErr) {
		return writeErr
	}
	name, err := b.js.StreamNameBySubject(ctx, subject)
	if err != nil {
		return err
	}
	s, err := b.js.Stream(ctx, name)
	if err != nil {
		return err
	}
	config, used := s.CachedInfo().Config, int64(s.CachedInfo().State.Bytes)
	if config.MaxBytes-used > b.conn.MaxPayload() {
		return writeErr // another writer has grown it
	}
	if b.allowedBytes(2*config.MaxBytes) == config.MaxBytes {
		return &jetstream.APIError{ErrorCode: codeMaxStreamBytes}
	}
	config.MaxBytes = b.allowedBytes(2 * config.MaxBytes)
	if _, err := b.js.UpdateStream(ctx, config); err != nil {
		return err
	}
	return writeErr
}

// createConsumer settles for fewer messages in flight, if the account or the server allows no more.
func (b *Bus) createConsumer(
	ctx context.Context, stream string, config jetstream.ConsumerConfig,
) (jetstream.Consumer, error) {
	created, err := b.js.CreateOrUpdateConsumer(ctx, stream, config)
	if codeOf(err) == codeMaxAckPending {
		config.MaxAckPending = 0 // the server's default is within the limits
		return b.js.CreateOrUpdateConsumer(ctx, stream, config)
	}
	return created, err
}
