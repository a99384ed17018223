// Package cli implements the command line. Each command has a file, and each shared group of flags has a
// file named *flags.go. wiring.go names the services and wires them to their dependencies.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/crawlsight/crawlsight/cmd/crawlsight/internal/heap"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/output/terminal"
)

// Exit statuses. A finished command exits 0 whatever it found, unless it was given a gate.
const (
	exitGateFailed = 1
	exitBadInput   = 2
	exitUnfinished = 3
)

// interruptGrace is how long a command has to stop by itself after Ctrl-C.
const interruptGrace = 1500 * time.Millisecond

// Run runs the command that os.Args names, and returns the status to exit with.
func Run() (exitStatus int) {
	heap.TuneGC()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	a := &app{stdin: os.Stdin, stdout: os.Stdout, status: terminal.NewStatusLine(os.Stderr)}
	context.AfterFunc(ctx, func() {
		stop() // a second Ctrl-C then ends the process at once
		time.AfterFunc(interruptGrace, a.exitIfBlocked)
	})
	return a.execute(ctx, os.Args[1:])
}

// execute runs a command line, prints its error if it fails, and returns the exit status.
func (a *app) execute(ctx context.Context, args []string) (exitStatus int) {
	root := a.rootCommand()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	a.status.Clear()
	if err == nil {
		return 0
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	if message := strings.Join(strings.Fields(err.Error()), " "); a.logsJSON {
		a.log.Error(message)
	} else {
		a.status.Note("crawlsight: %s", message)
	}
	if _, failed := errors.AsType[gateError](err); failed {
		return exitGateFailed
	}
	if _, isBadInput := errors.AsType[badInput](err); isBadInput || !a.started {
		return exitBadInput
	}
	return exitUnfinished
}

// exitIfBlocked ends a command that cannot notice Ctrl-C, for example while it reads a terminal or a pipe.
// A command that uses the broker must return its work to the queue, so it is left to end by itself.
func (a *app) exitIfBlocked() {
	if !a.usesBroker.Load() {
		a.status.Note("crawlsight: interrupted")
		os.Exit(exitUnfinished)
	}
}

// badInput marks an error as one that the user can fix, which makes the exit status 2.
type badInput struct{ error }

func badInputf(format string, args ...any) error { return badInput{fmt.Errorf(format, args...)} }

// asBadInput marks the errors of a query that the user can fix.
func asBadInput(err error) error {
	if errors.As(err, new(query.NotFound)) || errors.As(err, new(query.BadQuery)) {
		return badInput{err}
	}
	return err
}
