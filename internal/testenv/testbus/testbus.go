// Package testbus gives tests a real NATS server on loopback.
package testbus

import (
	"crypto/rand"
	"fmt"
	"testing"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"go.uber.org/zap"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/testenv"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// Broker runs a NATS server with JetStream until the test ends.
func Broker(t testing.TB) *natsserver.Server {
	t.Helper()
	return start(t, &natsserver.Options{})
}

func start(t testing.TB, options *natsserver.Options) *natsserver.Server {
	t.Helper()
	options.Host, options.Port, options.NoSigs = "127.0.0.1", natsserver.RANDOM_PORT, true
	options.JetStream, options.StoreDir = true, testenv.ScratchDir(t)
	server, err := natsserver.NewServer(options)
	if err != nil {
		t.Fatal(err)
	}
	server.Start()
	t.Cleanup(server.Shutdown)
	if !server.ReadyForConnections(testenv.Timeout) {
		t.Fatal("the broker did not start")
	}
	return server
}

// LimitedBroker is like Broker, for an account with some JetStream limits in the server's own notation.
func LimitedBroker(t testing.TB, limits string) *natsserver.Server {
	t.Helper()
	options := &natsserver.Options{}
	const config = `no_auth_user: u, accounts { A { users: [{user: u, password: p}], jetstream { %s } } }`
	if err := options.ProcessConfigString(fmt.Sprintf(config, limits)); err != nil {
		t.Fatal(err)
	}
	return start(t, options)
}

// Connect connects to a broker until the test ends.
func Connect(t testing.TB, broker *natsserver.Server) *bus.Bus {
	t.Helper()
	options := bus.Options{URL: broker.ClientURL(), RetryTimeout: time.Second, Log: zap.NewNop()}
	connected, err := bus.Connect(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(connected.Close)
	return connected
}

// Run creates an empty run.
func Run(t testing.TB, b *bus.Bus, settings *pb.Settings) *bus.Run {
	t.Helper()
	run, err := b.CreateRun(t.Context(), &pb.Run{Id: rand.Text(), StartedAt: timestamppb.Now(), Settings: settings})
	if err != nil {
		t.Fatal(err)
	}
	return run
}
