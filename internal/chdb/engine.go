package chdb

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/crawlsight/crawlsight/internal/text"
)

const (
	startTimeout = 2 * time.Minute
	stopTimeout  = 10 * time.Second
	// keepAlive holds the engine open, since it exits after its last statement. Killing this query stops it cleanly.
	keepAlive = "SELECT sum(sleepEachRow(0.1)) FROM system.numbers SETTINGS max_block_size=1 FORMAT Null"
)

// Options configures an Engine.
type Options struct {
	Library string
	// Dir holds the data, the configuration and the log. The engine locks it against a second one.
	Dir                             string
	WriterPassword, AnalystPassword string
	// Native also opens the native protocol's port. That is for tests: a wrong password
	// or a killed client there aborts the engine.
	Native bool
}

// An Engine is a running ClickHouse that listens on loopback.
type Engine struct {
	// Address is the host and port for HTTP, and NativeAddress the one for the native protocol.
	Address, NativeAddress string
	// Exited is closed when the process has ended.
	Exited <-chan struct{}

	options  Options
	process  *os.Process
	lifeline io.Closer
	client   http.Client
}

// Start returns once the engine answers.
func Start(ctx context.Context, options Options) (*Engine, error) {
	config, err := writeConfig(options)
	if err != nil {
		return nil, err
	}
	e := &Engine{options: options, client: http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: stopTimeout}}
	ports, err := freePorts(2)
	if err != nil {
		return nil, err
	}
	e.Address = net.JoinHostPort("127.0.0.1", ports[0])
	args := []string{"--path=" + filepath.Join(options.Dir, "data"), "--config-file=" + config, "--listen_host=127.0.0.1", "--http_port=" + ports[0]}
	statements := "SYSTEM START LISTEN HTTP; " + keepAlive
	if options.Native {
		e.NativeAddress = net.JoinHostPort("127.0.0.1", ports[1])
		args, statements = append(args, "--tcp_port="+ports[1]), "SYSTEM START LISTEN TCP; "+statements
	}
	if err := e.spawn(append(args, "--query", statements)); err != nil {
		return nil, err
	}
	if err := e.awaitReady(ctx); err != nil {
		e.Kill()
		return nil, err
	}
	return e, nil
}

func freePorts(n int) ([]string, error) {
	var ports []string
	for range n {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return nil, err
		}
		defer listener.Close() // held until the end, so that the ports differ
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports, nil
}

func (e *Engine) logPath() string { return filepath.Join(e.options.Dir, "engine.log") }

func (e *Engine) spawn(args []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	log, err := os.Create(e.logPath())
	if err != nil {
		return err
	}
	defer log.Close()
	child := exec.Command(self, append([]string{childArgument, e.options.Library}, args...)...) //nolint:noctx // Stop ends it, cleanly
	child.Dir, child.Stdout, child.Stderr = e.options.Dir, log, log
	// In a group of its own it misses Ctrl-C, and is still there while we wind down.
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if e.lifeline, err = child.StdinPipe(); err != nil {
		return err
	}
	if err := child.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	e.process, e.Exited = child.Process, exited
	go func() {
		_ = child.Wait() // the log says why
		close(exited)
	}()
	return nil
}

func (e *Engine) awaitReady(ctx context.Context) error {
	for deadline := time.After(startTimeout); e.execute(ctx, "SELECT 1") != nil; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-deadline:
			return fmt.Errorf("it did not answer within %s; see %s", startTimeout, e.logPath())
		case <-e.Exited:
			log, _ := os.ReadFile(e.logPath())
			firstLine, _, _ := bytes.Cut(bytes.TrimSpace(log), []byte("\n"))
			return fmt.Errorf("it exited: %s", text.Clip(string(firstLine), 400))
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}

func (e *Engine) execute(ctx context.Context, sql string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+e.Address, strings.NewReader(sql))
	if err != nil {
		return err
	}
	request.SetBasicAuth(Writer, e.options.WriterPassword)
	response, err := e.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return nil
}

// Stop ends the engine, cleanly if it will.
func (e *Engine) Stop() {
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	defer e.Kill()
	// It answers a moment before the keep-alive query starts, so one KILL may miss.
	for e.execute(ctx, "KILL QUERY WHERE user = '' AND query LIKE 'SELECT sum(sleepEachRow%'") == nil {
		select {
		case <-e.Exited:
			return
		case <-time.After(200 * time.Millisecond):
		}
	}
	select {
	case <-e.Exited:
	case <-ctx.Done():
	}
}

// Kill ends the engine at once.
func (e *Engine) Kill() {
	_ = e.process.Kill() // it may be gone already
	<-e.Exited
}
