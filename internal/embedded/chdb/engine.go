package chdb

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/crawlsight/crawlsight/internal/base/text"
)

const (
	startTimeout = 2 * time.Minute
	// keepAlive holds the engine open, since it exits after its last statement. No user is allowed to kill this query.
	keepAlive = "SELECT sum(sleepEachRow(1)) FROM system.numbers " +
		"SETTINGS max_block_size=1, interactive_delay=10000000 FORMAT Null"
	// portsFile is where the engine writes the ports that the system gave it. If we chose them,
	// another local user could take one first, and would be sent our passwords.
	portsFile = "ports"
)

// Options configures an Engine.
type Options struct {
	Library string
	// Dir holds the data and the log. The engine locks it against a second one.
	Dir                             string
	WriterPassword, AnalystPassword string
	// Native also opens the native protocol's port. That is for tests: a wrong password
	// or a killed client there aborts the engine.
	Native bool
	// StrictAnalyst gives the analyst readonly=1, as some servers do. That is for tests.
	StrictAnalyst bool
	// Unconfined turns off the sandbox, so that a test can check a system that has none.
	Unconfined bool
}

// An Engine is a running ClickHouse that listens on loopback.
type Engine struct {
	// Address is the host and port for HTTP, and NativeAddress the one for the native protocol.
	Address, NativeAddress string
	// Exited is closed when the process has ended.
	Exited <-chan struct{}

	options Options
	process *os.Process
	stdin   io.Closer
}

// Start returns once the engine listens.
func Start(ctx context.Context, options Options) (*Engine, error) {
	e := &Engine{options: options}
	if err := e.launch(); err != nil {
		return nil, err
	}
	// Removing the working directory takes the password hashes off the disk. It also disables the SQL
	// function file(), which no grant covers: it resolves that directory first, whatever path it is given.
	if err := errors.Join(e.awaitPorts(ctx), os.RemoveAll(e.workDir())); err != nil {
		e.Stop()
		return nil, err
	}
	return e, nil
}

func (e *Engine) workDir() string { return filepath.Join(e.options.Dir, "startup") }
func (e *Engine) dataDir() string { return filepath.Join(e.options.Dir, "data") }
func (e *Engine) logPath() string { return filepath.Join(e.options.Dir, "engine.log") }

func (e *Engine) launch() error {
	err := errors.Join(os.RemoveAll(e.workDir()), os.MkdirAll(e.workDir(), 0o700), os.MkdirAll(e.dataDir(), 0o700))
	if err != nil {
		return err
	}
	config, err := writeConfig(e.workDir(), e.options)
	if err != nil {
		return err
	}
	return e.spawn(e.arguments(config))
}

func (e *Engine) arguments(config string) []string {
	args := []string{"--path=" + e.dataDir(), "--config-file=" + config, "--listen_host=127.0.0.1", "--http_port=0"}
	listen := "SYSTEM START LISTEN HTTP"
	ports := "getServerPort('http_port')"
	if e.options.Native {
		args = append(args, "--tcp_port=0")
		listen += "; SYSTEM START LISTEN TCP"
		ports += ", getServerPort('tcp_port')"
	}
	query := fmt.Sprintf("%s; SELECT %s INTO OUTFILE '%s' FORMAT TSV; %s", listen, ports, portsFile, keepAlive)
	return append(args, "--query", query)
}

// environment passes on only a few variables, because the rest can hold secrets.
func (e *Engine) environment() []string {
	// By default the allocator keeps freed memory for five seconds, which doubles the engine's peak.
	env := []string{"JE_MALLOC_CONF=dirty_decay_ms:200"}
	for _, name := range []string{"TZ", "TZDIR", "LD_LIBRARY_PATH"} {
		if value, isSet := os.LookupEnv(name); isSet {
			env = append(env, name+"="+value)
		}
	}
	if !e.options.Unconfined && CanConfine() {
		env = append(env, confineVariable+"="+e.dataDir())
	}
	return env
}

func (e *Engine) spawn(args []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	log, err := os.OpenFile(e.logPath(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	args = append([]string{childArgument, e.options.Library}, args...)
	child := exec.Command(self, args...) //nolint:noctx // Stop ends it
	child.Dir = e.workDir()
	child.Stdout, child.Stderr = log, log
	child.Env = e.environment()
	// In its own process group the engine does not receive Ctrl-C, so it stays up while we shut down.
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if e.stdin, err = child.StdinPipe(); err != nil {
		return err
	}
	if err := child.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	e.process = child.Process
	e.Exited = exited
	go func() {
		_ = child.Wait() // the log says why
		close(exited)
	}()
	return nil
}

func (e *Engine) awaitPorts(ctx context.Context) error {
	for deadline := time.After(startTimeout); !e.readPorts(); {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-deadline:
			return fmt.Errorf("it did not start within %s; see %s", startTimeout, e.logPath())
		case <-e.Exited:
			log, _ := os.ReadFile(e.logPath())
			firstLine, _, _ := bytes.Cut(bytes.TrimSpace(log), []byte("\n"))
			return fmt.Errorf("it exited: %s", text.Clip(string(firstLine), 400))
		case <-time.After(5 * time.Millisecond):
		}
	}
	return nil
}

// readPorts sets the addresses, if the engine has finished writing its ports.
func (e *Engine) readPorts() bool {
	written, _ := os.ReadFile(filepath.Join(e.workDir(), portsFile))
	line, isWhole := strings.CutSuffix(string(written), "\n")
	if !isWhole {
		return false
	}
	httpPort, nativePort, hasNative := strings.Cut(line, "\t")
	e.Address = net.JoinHostPort("127.0.0.1", httpPort)
	if hasNative {
		e.NativeAddress = net.JoinHostPort("127.0.0.1", nativePort)
	}
	return true
}

// Stop kills the engine, whose files stay intact. An orderly shutdown would free the start-up
// user's session while the listener is still open, and a frozen engine would never finish one.
func (e *Engine) Stop() {
	_ = e.process.Kill() // it may be gone already
	<-e.Exited
}
