package test

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/crawlsight/crawlsight/internal/testenv"
)

// A kubectl runs a command against a real API server. It has no nodes, so it validates and admits, and runs nothing.
type kubectl func(args ...string) (output string, err error)

func (u *user) apiServer() kubectl {
	t := u.t
	client, peer, address := fixedAddress(t), fixedAddress(t), fixedAddress(t)
	u.spawn("etcd", client, []string{
		program(t, "etcd"), "--data-dir=etcd", "--listen-client-urls=http://" + client,
		"--advertise-client-urls=http://" + client, "--listen-peer-urls=http://" + peer,
		"--initial-advertise-peer-urls=http://" + peer, "--initial-cluster=default=http://" + peer,
	}, []string{}).await("/health", http.StatusOK)
	cert, key := u.certificate("api")
	_, port, _ := net.SplitHostPort(address)
	u.spawn("kube-apiserver", address, []string{
		program(t, "kube-apiserver"), "--etcd-servers=http://" + client, "--bind-address=127.0.0.1",
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--secure-port=" + port,
		"--tls-cert-file=" + cert, "--tls-private-key-file=" + key, "--service-cluster-ip-range=10.96.0.0/16",
		"--token-auth-file=" + u.write("tokens.csv", "only-for-tests,admin,1,system:masters\n"),
		"--service-account-issuer=https://" + address, "--service-account-key-file=" + key,
		"--service-account-signing-key-file=" + key,
	}, []string{"GOGC=400"})
	path := program(t, "kubectl")
	run := func(args ...string) (string, error) {
		login := []string{"--server=https://" + address, "--certificate-authority=" + cert, "--token=only-for-tests"}
		command := exec.CommandContext(t.Context(), path, append(login, args...)...)
		command.Dir, command.Env = u.dir, []string{"HOME=" + u.dir}
		output, err := command.CombinedOutput()
		return string(output), err
	}
	testenv.Await(t, "the API server", func() bool {
		_, err := run("get", "--raw", "/readyz")
		return err == nil
	})
	return run
}

func TestAnAPIServerTakesTwoReleasesAndOnlyTheRendererIsNotRestricted(t *testing.T) {
	u := newUser(t)
	run := u.apiServer()
	if err := os.CopyFS(filepath.Join(u.dir, "k8s"), os.DirFS("../deploy/k8s")); err != nil {
		t.Fatal(err)
	}
	apply := func() string {
		t.Helper()
		output, err := run("apply", "--validate=strict", "-k", "k8s/base")
		if err != nil {
			t.Fatal(output)
		}
		// A warning comes before the line of its object.
		var violations []string
		warning := regexp.MustCompile(`(?m)would violate PodSecurity (\S+ \w+).*\n(\S+)`)
		for _, match := range warning.FindAllStringSubmatch(output, -1) {
			violations = append(violations, match[2]+" "+match[1])
		}
		equal(t, "the violations", violations, `deployment.apps/renderer "restricted:latest": seccompProfile`)
		if strings.Contains(output, "), ") {
			t.Errorf("the renderer has another violation: %s", output)
		}
		return output
	}
	contains(t, apply(), "cronjob.batch/sweep created", "statefulset.apps/clickhouse created")
	if output, err := run("apply", "-f", "k8s/passwords.example.yaml"); err != nil {
		t.Error(output)
	}

	for _, name := range []string{"kustomization.yaml", "sites.yaml"} {
		content := must(os.ReadFile(filepath.Join("../deploy/k8s/base", name)))
		content = regexp.MustCompile(`newTag: [\d.]+`).ReplaceAll(content, []byte("newTag: 9.0.0"))
		u.write("k8s/base/"+name, string(bytes.ReplaceAll(content, []byte("example.com"), []byte("example.org"))))
	}
	apply()
	images := must(run("get", "deployments,cronjobs", "--namespace=crawlsight", "--output=jsonpath={..image}"))
	equal(t, "the images", slices.Compact(slices.Sorted(strings.FieldsSeq(images))),
		"crawlsight-renderer:9.0.0", "crawlsight:9.0.0")
}

func TestThePrometheusRulesFireAsDescribedOnSeriesThatExist(t *testing.T) {
	u := newOperator(t)
	for _, args := range [][]string{{"check", "rules", "alerts.yaml"}, {"test", "rules", "alerts_test.yaml"}} {
		command := exec.CommandContext(t.Context(), program(t, "promtool"), args...)
		command.Dir = "../deploy/prometheus"
		if output, err := command.CombinedOutput(); err != nil {
			t.Errorf("promtool %s: %s", args, output)
		}
	}

	// A counter must exist before its first increase. Those of messages are only compared with one another.
	_, exposed := u.replicas(1, "fetcher")[0].get("/metrics")
	rules := string(must(os.ReadFile("../deploy/prometheus/alerts.yaml")))
	selectors := regexp.MustCompile(`(crawlsight_\w+)\{(.*?)\}`).FindAllStringSubmatch(rules, -1)
	for _, selector := range selectors {
		series := `(?m)^` + selector[1] + `\{`
		for _, label := range regexp.MustCompile(`(\w+)=~?"(.*?)"`).FindAllStringSubmatch(selector[2], -1) {
			series += fmt.Sprintf(`.*%s="(%s)"`, label[1], label[2])
		}
		if selector[1] != "crawlsight_messages_total" && !regexp.MustCompile(series).MatchString(exposed) {
			t.Errorf("a new replica has no series %s", selector[0])
		}
	}
	if len(selectors) < 8 {
		t.Errorf("only %d selectors were checked", len(selectors))
	}
}
