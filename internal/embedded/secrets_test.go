package embedded

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/gofrs/flock"
	"go.uber.org/zap"

	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/internal/testenv/testdb"
)

// oldFolder returns a folder of format 1, with the permissions that a careless copy has.
func oldFolder(t *testing.T) string {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"format":                "1\n",
		"secrets.json":          `{"broker_token":"old","writer_password":"old","analyst_password":"old"}`,
		"clickhouse/users.xml":  "<clickhouse/>",
		"clickhouse/users.lock": "",
	} {
		path := filepath.Join(dir, name)
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestAnOldFolderGetsNewSecretsOnce(t *testing.T) {
	dir := oldFolder(t)
	first := must(Open(dir)).secrets
	if first.BrokerToken == "old" || first.WriterPassword == "old" || first.AnalystPassword == "old" {
		t.Errorf("the secrets are still %v", first)
	}
	if err := os.Chmod(filepath.Join(dir, "secrets.json"), 0o644); err != nil {
		t.Fatal(err)
	}
	if must(Open(dir)).secrets != first {
		t.Error("the secrets changed again")
	}
	for name, want := range map[string]os.FileMode{"secrets.json": 0o600, "clickhouse": 0o700} {
		if mode := must(os.Stat(filepath.Join(dir, name))).Mode().Perm(); mode != want {
			t.Errorf("%s has mode %o", name, mode)
		}
	}
	if _, err := os.Stat(filepath.Join(dir, "clickhouse/users.xml")); err == nil {
		t.Error("the old configuration is still there")
	}
}

func TestAFolderIsNotUpgradedUnderAnOlderProgram(t *testing.T) {
	dir := oldFolder(t)
	older := flock.New(filepath.Join(dir, "clickhouse/users.lock"))
	must(older.TryRLock())
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "an older Crawlsight is using it") {
		t.Errorf("got %v", err)
	}
	_ = older.Close()
	must(Open(dir))
}

func TestTheAnalystMayOnlyRead(t *testing.T) {
	testdb.SkipIfShort(t)
	t.Parallel()
	database := must(must(Open(t.TempDir())).Database(t.Context(), zap.NewNop(), testdb.Progress))
	defer database.Close()
	must(store.Open(t.Context(), database.Writer(), testdb.Guards)).Close()
	analyst := must(clickhouse.Open(new(database.Analyst())))
	defer analyst.Close()
	if err := analyst.Exec(t.Context(), "SELECT * FROM crawlsight.findings"); err != nil {
		t.Error(err)
	}
	err := analyst.Exec(t.Context(), "DROP VIEW crawlsight.findings")
	if err == nil || !strings.Contains(err.Error(), "privileges") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyAConfinedEngineIsOfferedToAnalysts(t *testing.T) {
	for _, isConfined := range []bool{true, false} {
		writer, analyst := (&Database{isConfined: isConfined}).DSNs("127.0.0.1:8123")
		if writer == "" || (analyst != "") != isConfined {
			t.Errorf("confined is %t, and the DSNs are %q and %q", isConfined, writer, analyst)
		}
	}
}
