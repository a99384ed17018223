// Package test runs the real binary against sites on loopback, as a user would.
package test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/embedded/chdb"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/internal/testenv"
	"github.com/crawlsight/crawlsight/internal/testenv/testbrowser"
	"github.com/crawlsight/crawlsight/internal/testenv/testbus"
	"github.com/crawlsight/crawlsight/internal/testenv/testdb"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

var binary string

func TestMain(m *testing.M) {
	chdb.RunIfChild()
	runIfNATS()
	binary = os.Getenv("CRAWLSIGHT_TEST_BINARY")
	if binary != "" {
		testdb.Main(m)
		return
	}
	dir, err := os.MkdirTemp("", "crawlsight-e2e-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "crawlsight")
	build := exec.CommandContext(context.Background(), "go", "build", "-ldflags=-s", "-o", binary, "./cmd/crawlsight")
	build.Dir = ".."
	build.Env = append(os.Environ(), "GOWORK=off", "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		panic(string(output))
	}
	testdb.Main(m)
}

// A user runs commands with a separate data folder and environment.
type user struct {
	t   *testing.T
	dir string
	env []string
	dsn string
	// db is the database that dsn names, once a test has queried it.
	db *store.Store
	// limit is the longest that a command may take.
	limit time.Duration
}

// newUser returns a user of the embedded broker and database, and runs the test in parallel.
func newUser(t *testing.T) *user {
	t.Parallel()
	library, err := chdb.Library(t.Context(), testdb.Progress)
	if err != nil {
		t.Fatal(err)
	}
	dir := testenv.ScratchDir(t)
	env := []string{
		"CRAWLSIGHT_DATA=" + filepath.Join(dir, "data"),
		chdb.LibraryVariable + "=" + library,
		"CRAWLSIGHT_RATE=0",
		"CRAWLSIGHT_RENDER=off",
		"CRAWLSIGHT_UA_DIFF=off",
		"CRAWLSIGHT_DISCOVERY=off",
		"CRAWLSIGHT_RETRY_FOR=0",
	}
	return &user{t: t, dir: dir, limit: 3 * time.Minute, env: env}
}

// newOperator returns a user of an external broker and database, which avoids starting an engine.
func newOperator(t *testing.T) *user {
	u := newUser(t)
	u.env = append(u.env, "CRAWLSIGHT_NATS="+testbus.Broker(t).ClientURL())
	u.useEmptyDatabase()
	return u
}

func (u *user) useEmptyDatabase() {
	u.dsn, u.db = testdb.EmptyDatabase(u.t), nil
	u.env = append(u.env, "CRAWLSIGHT_CLICKHOUSE="+u.dsn)
}

// withBrowser turns rendering on, and keeps the browser's profile in the user's own folder.
func (u *user) withBrowser() *user {
	u.env = append(u.env,
		"CRAWLSIGHT_RENDER=sample",
		"CRAWLSIGHT_CHROME="+testbrowser.Path(u.t),
		"PATH="+os.Getenv("PATH"),
		"TMPDIR="+u.dir,
	)
	return u
}

func (u *user) withProbes() *user {
	u.env = append(u.env, "CRAWLSIGHT_UA_DIFF=sample")
	return u
}

func (u *user) withDiscovery() *user {
	u.env = append(u.env, "CRAWLSIGHT_DISCOVERY=on")
	return u
}

// process is a running command.
type process struct {
	*exec.Cmd
	stdout, stderr syncBuffer
}

// A syncBuffer can be read while a process writes to it.
type syncBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func (u *user) start(args ...string) *process {
	u.t.Helper()
	return u.launch(u.command(args...))
}

func (u *user) command(args ...string) *process {
	ctx, cancel := context.WithTimeout(u.t.Context(), u.limit)
	u.t.Cleanup(cancel)
	p := &process{Cmd: exec.CommandContext(ctx, binary, args...)}
	p.Dir = u.dir
	p.Env = u.env
	p.Stdout = &p.stdout
	p.Stderr = &p.stderr
	p.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return p
}

func (u *user) launch(p *process) *process {
	u.t.Helper()
	if err := p.Start(); err != nil {
		u.t.Fatal(err)
	}
	return p
}

func (p *process) exitStatus() int {
	_ = p.Wait() // the exit status reports any failure
	return p.ProcessState.ExitCode()
}

// output waits for a command that must succeed.
func (p *process) output(t *testing.T) string {
	t.Helper()
	if status := p.exitStatus(); status != 0 {
		t.Fatalf("%q exited with %d:\n%s", p.Args[1:], status, &p.stderr)
	}
	return p.stdout.String()
}

func (u *user) run(args ...string) string {
	u.t.Helper()
	return u.start(args...).output(u.t)
}

// shell runs a command line that starts with "crawlsight".
func (u *user) shell(line string) string {
	u.t.Helper()
	p := u.command()
	p.Path = "/bin/sh"
	p.Args = []string{"sh", "-c", `"$0"` + strings.TrimPrefix(line, "crawlsight"), binary}
	return u.launch(p).output(u.t)
}

func (u *user) write(name, content string) string {
	u.t.Helper()
	path := filepath.Join(u.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		u.t.Fatal(err)
	}
	return name
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func decode[T any](t testing.TB, document string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(document), &value); err != nil {
		t.Fatalf("%v in %s", err, document)
	}
	return value
}

func (u *user) audit(url string, args ...string) report.Report {
	u.t.Helper()
	return decode[report.Report](u.t, u.run(append([]string{"audit", url, "--format", "json"}, args...)...))
}

func (u *user) check(url string, args ...string) report.PageCheck {
	u.t.Helper()
	return decode[report.PageCheck](u.t, u.run(append([]string{"check", url, "--format", "json"}, args...)...))
}

// sql returns a query's rows, with a space between their values.
func (u *user) sql(query string) []string {
	u.t.Helper()
	var rows string
	if u.dsn == "" {
		rows = u.run("query", "--format", "tsv", query)
	} else {
		rows = testdb.SQL(u.t, u.store(), query)
	}
	return strings.Split(strings.ReplaceAll(strings.TrimSpace(rows), "\t", " "), "\n")
}

// store opens an operator's database.
func (u *user) store() *store.Store {
	if u.db == nil {
		u.db = testdb.Store(u.t, u.dsn)
	}
	return u.db
}

var findingSchema = sync.OnceValue(func() *jsonschema.Schema {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(finding.Schema))
	if err != nil || compiler.AddResource("finding.json", document) != nil {
		panic("the schema is not JSON")
	}
	return compiler.MustCompile("finding.json")
})

// findings reads the jsonl format, and validates every line against the published schema.
func findings(t *testing.T, lines string) []finding.Finding {
	t.Helper()
	var all []finding.Finding
	for line := range strings.Lines(lines) {
		if err := findingSchema().Validate(decode[any](t, line)); err != nil {
			t.Errorf("%v in %s", err, line)
		}
		all = append(all, decode[finding.Finding](t, line))
	}
	return all
}

// problems lists a report's failures and warnings as "id status severity scope pages".
// It leaves out expected findings and agent readiness.
func problems(r report.Report) []string {
	var rows []string
	for _, g := range r.Groups {
		if g.Status.IsProblem() && g.Example.Intended == "" && !builtin.Rules().IsReadiness(g.ID) {
			rows = append(rows, fmt.Sprintf("%s %s %d %s %d", g.ID, g.Status, g.Severity, g.Scope, g.Pages))
		}
	}
	return rows
}

func equal(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n  %s\nwant:\n  %s", what, strings.Join(got, "\n  "), strings.Join(want, "\n  "))
	}
}

// contains checks that text has each part. Every run of whitespace in text counts as one space.
func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
