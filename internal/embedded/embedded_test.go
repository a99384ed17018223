package embedded

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/crawlsight/crawlsight/internal/output/tabular"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/internal/testenv"
	"github.com/crawlsight/crawlsight/internal/testenv/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTheEngineIsSharedRestartedAndHandedOver(t *testing.T) {
	testdb.SkipIfShort(t)
	t.Parallel()
	folder := must(Open(filepath.Join(t.TempDir(), "a <folder> & more")))
	host := must(folder.Database(t.Context(), zap.NewNop(), testdb.Progress))
	first := host.hosted.Load()
	guest := must(folder.Database(t.Context(), zap.NewNop(), testdb.Progress))
	defer guest.Close()
	db := must(store.Open(t.Context(), guest.Writer(), testdb.Guards))
	defer db.Close()
	responds := func() bool {
		return db.Query(t.Context(), "SELECT count() FROM pages", tabular.New("tsv", io.Discard)) == nil
	}

	first.stop()
	testenv.Await(t, "the host to start the engine again", responds)
	host.Close()
	testenv.Await(t, "the guest to take the engine over", responds)
}

func TestTheBrokerRequiresItsToken(t *testing.T) {
	t.Parallel()
	broker := must(must(Open(t.TempDir())).Broker(t.Context(), zap.NewNop()))
	defer broker.Close()
	url, options := broker.Connection()
	must(nats.Connect(url, options...)).Close()
	address := broker.hosted.Load().address
	if _, err := nats.Connect(address); err == nil || !strings.HasPrefix(address, "127.0.0.1:") {
		t.Errorf("connected to %s without a token", address)
	}
}

func TestANewerFolderIsRefused(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "format"), []byte("99\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "upgrade Crawlsight") {
		t.Errorf("got %v", err)
	}
}

func TestAFullDiskIsNamed(t *testing.T) {
	folder := must(Open(t.TempDir()))
	if err := folder.needSpace(1); err != nil {
		t.Errorf("with enough space, got %v", err)
	}
	if err := folder.needSpace(1 << 62); err == nil || !strings.Contains(err.Error(), "the disk is full") {
		t.Errorf("got %v", err)
	}
}
