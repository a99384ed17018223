package test

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	natsserver "github.com/nats-io/nats-server/v2/server"

	"github.com/crawlsight/crawlsight/internal/testenv"
)

// asNATS, as the first argument, makes the test binary a NATS server that can be killed.
const asNATS = "as-nats-server"

func runIfNATS() {
	if len(os.Args) < 2 || os.Args[1] != asNATS {
		return
	}
	debug.SetGCPercent(400) // its heap is small, so it would collect all the time
	options, err := natsserver.ConfigureOptions(flag.NewFlagSet("nats", flag.ExitOnError), os.Args[2:], nil, nil, nil)
	if err != nil {
		natsserver.PrintAndDie(err.Error())
	}
	server, err := natsserver.NewServer(options)
	if err != nil {
		natsserver.PrintAndDie(err.Error())
	}
	server.ConfigureLogger()
	server.Start()
	server.WaitForShutdown()
	os.Exit(0)
}

// A daemon is a process that runs until the test ends, and can be killed and started again.
type daemon struct {
	t         *testing.T
	name      string
	args, env []string
	logPath   string
	// address serves the health endpoints.
	address string

	mu     sync.Mutex
	cmd    *exec.Cmd
	exited chan struct{}
}

func (u *user) spawn(name, address string, args, env []string) *daemon {
	log, err := os.CreateTemp(u.dir, name+"-*.log")
	if err != nil {
		u.t.Fatal(err)
	}
	_ = log.Close()
	d := &daemon{t: u.t, name: name, address: address, args: args, env: env, logPath: log.Name()}
	d.start()
	u.t.Cleanup(func() {
		d.signal(syscall.SIGKILL)
		if u.t.Failed() {
			text := d.log()
			u.t.Logf("the end of the log of %s:\n%s", name, text[max(0, len(text)-1000):])
		}
	})
	return d
}

func (d *daemon) start() {
	d.mu.Lock()
	defer d.mu.Unlock()
	log, err := os.OpenFile(d.logPath, os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		d.t.Fatal(err)
	}
	defer log.Close()
	cmd := exec.CommandContext(d.t.Context(), d.args[0], d.args[1:]...)
	exited := make(chan struct{})
	cmd.Env = d.env
	cmd.Dir = filepath.Dir(d.logPath)
	cmd.Stdout = log
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		d.t.Fatal(err)
	}
	d.cmd, d.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // the exit status reports any failure
		close(exited)
	}()
}

// signal sends a signal, waits for the process to end, and returns its exit status. Signal 0 only waits.
func (d *daemon) signal(signal syscall.Signal) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	_ = d.cmd.Process.Signal(signal) // it may have ended
	<-d.exited
	return d.cmd.ProcessState.ExitCode()
}

func (d *daemon) log() string {
	text, _ := os.ReadFile(d.logPath)
	return string(text)
}

// get returns the status 0 if there is no response.
func (d *daemon) get(path string) (status int, body string) {
	request, _ := http.NewRequestWithContext(d.t.Context(), http.MethodGet, "http://"+d.address+path, nil)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func (d *daemon) await(path string, want int) *daemon {
	d.t.Helper()
	testenv.Await(d.t, fmt.Sprint(d.name, path, " to return ", want), func() bool {
		status, _ := d.get(path)
		return status == want
	})
	return d
}

// metric returns the value of the first series that matches a pattern, or "".
func (d *daemon) metric(series string) string {
	_, body := d.get("/metrics")
	if match := regexp.MustCompile(`(?m)^` + series + ` (\S+)$`).FindStringSubmatch(body); match != nil {
		return match[1]
	}
	return ""
}

var lastPort = func() *atomic.Int32 {
	var port atomic.Int32
	port.Store(20000 + rand.Int32N(10000)) //nolint:gosec // no secret
	return &port
}()

// fixedAddress returns a port below the ephemeral range, so that nothing takes it while its server is down.
func fixedAddress(t testing.TB) string {
	for {
		address := fmt.Sprint("127.0.0.1:", lastPort.Add(1))
		if listener, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", address); err == nil {
			_ = listener.Close()
			return address
		}
	}
}

// daemon starts `crawlsight service` or `serve`, without waiting for it.
func (u *user) daemon(args ...string) *daemon {
	address := fixedAddress(u.t)
	return u.spawn(filepath.Base(args[1]), address, append(append([]string{binary}, args...), "--listen", address), u.env)
}

var services = []string{"fetcher", "robots", "eligibility", "renderer", "uadiff", "discovery", "scorer"}

// replicas starts n replicas of each named service, and waits until they are ready.
func (u *user) replicas(n int, names ...string) (all []*daemon) {
	for _, name := range names {
		for range n {
			all = append(all, u.daemon("service", name))
		}
	}
	for _, d := range all {
		d.await("/readyz", http.StatusOK)
	}
	return all
}

// natsCluster starts a NATS cluster, and points the user at it.
func (u *user) natsCluster(size int) (nodes []*daemon) {
	var clients, routes []string
	for range size {
		clients = append(clients, fixedAddress(u.t))
		routes = append(routes, "nats://"+fixedAddress(u.t))
	}
	for i := range size {
		monitor := fixedAddress(u.t)
		config := fmt.Sprintf("server_name: n%d\nlisten: %q\nhttp: %q\njetstream { store_dir: %q }\n",
			i, clients[i], monitor, filepath.Join(u.dir, fmt.Sprint("nats", i)))
		if size > 1 {
			config += fmt.Sprintf("cluster { name: test, listen: %q, routes: [%s] }\n",
				strings.TrimPrefix(routes[i], "nats://"), strings.Join(routes, ","))
		}
		file := u.write(fmt.Sprint("nats", i, ".conf"), config)
		nodes = append(nodes, u.spawn("nats", monitor, []string{self(u.t), asNATS, "-c", file}, nil))
	}
	u.env = append(u.env, "CRAWLSIGHT_NATS="+strings.Join(clients, ","))
	for _, node := range nodes {
		node.await("/healthz", http.StatusOK)
	}
	return nodes
}

func self(t *testing.T) string {
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// database starts `crawlsight db`, and points the user at it.
func (u *user) database() *daemon {
	address := fixedAddress(u.t)
	_, port, _ := strings.Cut(address, ":")
	db := u.spawn("db", address, []string{binary, "db", "--port", port}, u.env)
	setting := regexp.MustCompile(`export (CRAWLSIGHT_CLICKHOUSE=\S+)\n`)
	testenv.Await(u.t, "the database to say how to connect", func() bool { return setting.MatchString(db.log()) })
	u.env = append(u.env, setting.FindStringSubmatch(db.log())[1])
	return db
}

// program finds a server or a tool that `make test` installs. Without it the test skips, or in CI fails.
func program(t *testing.T, name string) string {
	t.Helper()
	installed, _ := filepath.Glob("../.bin/servers-*/bin/" + name) // the pattern is valid
	for _, candidate := range append(installed, name, "/usr/sbin/"+name) {
		if path, err := exec.LookPath(candidate); err == nil {
			return must(filepath.Abs(path))
		}
	}
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is not installed", name)
	}
	t.Skipf("%s is not installed; docs/development.md says how `make test` installs it", name)
	return ""
}
