package test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2"
	"go.uber.org/zap"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/embedded"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/internal/testenv/testdb"
	"github.com/crawlsight/crawlsight/internal/testenv/testlog"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// releases has an archive for each release: a data folder that the release wrote, and its output for that folder.
// docs/development.md says how to add an archive.
const releases = "testdata/releases"

// commandOutputs maps a command line to its JSON output.
type commandOutputs map[string]any

func TestTheDataFolderOfEveryReleaseOpensWithoutLoss(t *testing.T) {
	archives := must(filepath.Glob(releases + "/*.tar.gz"))
	if len(archives) == 0 {
		t.Fatal("there is no archive")
	}
	for _, archive := range archives {
		t.Run(filepath.Base(archive), func(t *testing.T) {
			u := newUser(t)
			must(exec.CommandContext(t.Context(), "tar", "-xzf", archive, "-C", u.dir).Output())
			secrets := string(must(os.ReadFile(filepath.Join(u.dir, "data", "secrets.json"))))
			d := u.serve("--no-workers") // it also keeps the database up between commands

			for command, want := range decode[commandOutputs](t, u.read("printed.json")) {
				if mismatch := firstMismatch(want, u.print(command), ""); mismatch != "" {
					t.Errorf("%s: %s", command, mismatch)
				}
			}
			if secrets == string(must(os.ReadFile(filepath.Join(u.dir, "data", "secrets.json")))) {
				t.Error("the folder has kept its secrets")
			}
			latest := u.sql("SELECT max(run_id) FROM runs WHERE state = 'done'")[0]
			for _, page := range []string{
				"",
				"/changes",
				"/crawlers",
				"/pages",
				"/url?url=/news/1",
				"/robots",
				"/traffic",
				"/readiness",
			} {
				contains(t, d.call(call{path: "/runs/" + latest + page}), "courier")
			}
			contains(t, d.call(call{path: "/"}), "open alert")
			equal(t, "the inventory's pages", u.sql("SELECT url, status FROM site_urls WHERE name = 'courier' ORDER BY url"),
				u.sql("SELECT url, if(outcome = 'walled', 0, status) FROM pages WHERE run_id = '"+latest+"' ORDER BY url")...)
			// The inventory has neither readiness nor the logs.
			const failures = "SELECT url, id FROM %s AND status = 'fail' AND NOT match(id, '^GEO|logs') ORDER BY ALL"
			equal(t, "its failures", u.sql(fmt.Sprintf(failures, "site_findings WHERE name = 'courier'")),
				u.sql(fmt.Sprintf(failures, "findings WHERE run_id = '"+latest+"'"))...)
			u.run("cancel", u.sql("SELECT run_id FROM runs WHERE state = 'interrupted'")[0])
			u.audit(newSite(t, articles).URL)
			equal(t, "runs", u.sql("SELECT state FROM runs ORDER BY run_id"), "done", "done", "cancelled", "done")
		})
	}
}

// print returns a command's JSON. Findings keep only their stored fields, since a rule's text may change.
func (u *user) print(command string) any {
	args := strings.Split(command, " | ")
	output := u.run(args...)
	if args[len(args)-1] != "jsonl" {
		return decode[any](u.t, output)
	}
	var stored []any
	for _, f := range findings(u.t, output) {
		fields := fmt.Sprint(f.ID, f.Status, f.Severity, f.Scope, f.Cause, f.Location, f.Evidence, f.FixPreview)
		stored = append(stored, fields)
	}
	return stored
}

// firstMismatch says where got differs from want, or returns "". Objects in got may have extra keys.
func firstMismatch(want, got any, at string) string {
	switch want := want.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for key, value := range want {
			if mismatch := firstMismatch(value, object[key], at+"."+key); mismatch != "" {
				return mismatch
			}
		}
		return ""
	case []any:
		list, _ := got.([]any)
		if len(list) != len(want) {
			return fmt.Sprintf("%s has %d items, and had %d", at, len(list), len(want))
		}
		for i := range want {
			if mismatch := firstMismatch(want[i], list[i], fmt.Sprintf("%s[%d]", at, i)); mismatch != "" {
				return mismatch
			}
		}
		return ""
	}
	if !reflect.DeepEqual(want, got) {
		return fmt.Sprintf("%s is %v, and was %v", at, got, want)
	}
	return ""
}

func TestWritingTheDataFolderOfARelease(t *testing.T) {
	if !*update || os.Getenv("CRAWLSIGHT_TEST_BINARY") == "" {
		t.Skip("this takes -update, and a release in CRAWLSIGHT_TEST_BINARY")
	}
	u := newUser(t).withBrowser().withProbes().withDiscovery().withRanges()
	const pages = newsroom + "~/app\n~/essay\n" + articles + `-- /gone 404
-- /busy 429
-- /photo.jpg
-- /llms.txt
# Courier
-- /essay
<html lang=en><article>{{story}}</article>
-- /app
<main></main><script>document.querySelector('main').innerHTML = '{{story}}'</script>
`
	s := newSite(t, pages)
	file := u.write("sites.yaml", "sites: [{url: '"+s.URL+"', name: courier}]")
	u.run("sweep", file)
	s.Become(pages + "-- /news/{1..6}" + nosnippet)
	u.run("gsc", u.write("Pages.csv", "Top pages,Impressions\n"+s.URL+"/news/1,30\n"))
	u.loadLog(s.URL, testlog.Lines(
		"-3h 20 Googlebot / 200",
		"-2h 5 Googlebot /news/1 403",
		"-1h 1 GPTBot /essay 200 from 198.51.100.1",
	))
	u.run("sweep", file)
	stalled, _ := newStalledSite(t)
	p := u.startStalledAudit(stalled)
	_ = p.Process.Signal(syscall.SIGINT) // the next line waits for it
	p.exitStatus()

	all := commandOutputs{"runs | --format | json": nil}
	for _, id := range u.sql("SELECT run_id FROM runs WHERE state = 'done'") {
		all["report | "+id+" | --format | json"] = nil
		all["report | "+id+" | --format | jsonl"] = nil
	}
	views := u.sql(`SELECT table, arrayStringConcat(groupArray(name), ',')
		FROM system.columns
		WHERE database = currentDatabase()
			AND table IN (SELECT name FROM system.tables WHERE database = currentDatabase() AND engine = 'View')
		GROUP BY table`)
	for _, view := range views {
		name, columns, _ := strings.Cut(view, " ")
		if u.sql("SELECT count() FROM " + name)[0] == "0" {
			t.Errorf("the view %s is empty", name)
		}
		all["query | --format | json | SELECT "+columns+" FROM "+name+" ORDER BY ALL"] = nil
	}
	for command := range all {
		all[command] = u.print(command)
	}
	u.write("printed.json", string(must(json.Marshal(all))))
	archive := must(filepath.Abs(filepath.Join(releases, filepath.Base(binary)+".tar.gz")))
	tar := exec.CommandContext(t.Context(), "tar", "-czf", archive,
		"--owner=0", "--group=0", "--exclude=engine.log", "--exclude=config.xml",
		"-C", u.dir, "data", "printed.json")
	must(tar.Output())
}

// A run that a release left unfinished has stored results, which must score as that release would have scored them.
func TestAnUnfinishedRunOfAReleaseScoresTheSameAfterMigration(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	dir := t.TempDir()
	must(exec.CommandContext(ctx, "tar", "-xzf", releases+"/a517f56.tar.gz", "-C", dir).Output())
	database := must(must(embedded.Open(filepath.Join(dir, "data"))).Database(ctx, zap.NewNop(), testdb.Progress))
	defer database.Close()

	options := database.Writer()
	options.Auth.Database = store.DefaultDatabase
	conn := must(clickhouse.Open(&options))
	defer conn.Close()
	const latest = " FROM run_log FINAL WHERE state = 'done' ORDER BY run_id DESC LIMIT 1"
	var document string
	if err := errors.Join(
		conn.QueryRow(ctx, "SELECT report"+latest).Scan(&document),
		conn.Exec(ctx, "INSERT INTO run_log SELECT * REPLACE ('interrupted' AS state, revision + 1 AS revision) "+
			"FROM (SELECT *"+latest+")"),
	); err != nil {
		t.Fatal(err)
	}
	want := decode[report.Report](t, document)

	db := must(store.Open(ctx, database.Writer(), testdb.Guards))
	defer db.Close()
	settings := must(db.RunSettings(ctx, want.Run.ID))
	settings.StartUrl, settings.NamedUrl = want.Run.StartURL, want.Run.StartURL
	settings.Render = pb.Sampling_SAMPLING_SAMPLE
	settings.UaDiff = pb.Sampling_SAMPLING_SAMPLE
	rows := db.Run(want.Run.ID, want.Run.StartedAt)
	evidence := must(rows.Evidence(ctx, settings))
	must(rows.UpdateInventory(ctx, &evidence, store.Past{}))
	isNewer := func(r *rules.Rule) bool { return !slices.Contains(want.Rules, r.ID) }
	released := rules.NewRegistry(slices.DeleteFunc(builtin.Rules().All(), isNewer))
	got := must(aggregate.Site(ctx, released, evidence, func(aggregate.PageResult) error { return nil }))

	summarize := func(r *report.Report) (lines []string) {
		for _, g := range r.Groups {
			lines = append(lines, fmt.Sprint(g.ID, g.Status, g.Severity, g.Scope, g.Pages, g.Example.Cause))
		}
		for _, row := range r.Usage.Rows {
			lines = append(lines, fmt.Sprint(row.Operator, row.Purpose, row.Stance, row.Pages))
		}
		// The limits on a site's score, and the weights of templates, are newer than the release.
		return append(lines, fmt.Sprint(r.Scores.Search.Lowest, r.Scores.AI.Lowest, r.Scores.Search.Pages))
	}
	equal(t, "the result", summarize(got), summarize(&want)...)
}
