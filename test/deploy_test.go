package test

import (
	"encoding/xml"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/json"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/crawlsight/crawlsight/internal/testenv/testbrowser"
)

// scaledObject is the part of KEDA's type that the overlay uses.
type scaledObject struct {
	metav1.TypeMeta
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Target struct {
			Name string `json:"name"`
		} `json:"scaleTargetRef"`
		Min      int `json:"minReplicaCount"`
		Max      int `json:"maxReplicaCount"`
		Triggers []struct {
			Type     string            `json:"type"`
			Metadata map[string]string `json:"metadata"`
		} `json:"triggers"`
	} `json:"spec"`
}

// manifests is a kustomization, built and decoded strictly.
type manifests []any

func buildManifests(t *testing.T, dir string) (objects manifests) {
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, resource := range built.Resources() {
		object := map[string]any{
			"v1 Namespace":                       &corev1.Namespace{},
			"v1 Service":                         &corev1.Service{},
			"v1 ConfigMap":                       &corev1.ConfigMap{},
			"apps/v1 Deployment":                 &appsv1.Deployment{},
			"apps/v1 StatefulSet":                &appsv1.StatefulSet{},
			"batch/v1 CronJob":                   &batchv1.CronJob{},
			"networking.k8s.io/v1 NetworkPolicy": &networkingv1.NetworkPolicy{},
			"policy/v1 PodDisruptionBudget":      &policyv1.PodDisruptionBudget{},
			"keda.sh/v1alpha1 ScaledObject":      &scaledObject{},
		}[resource.GetApiVersion()+" "+resource.GetKind()]
		if object == nil {
			t.Fatalf("%s is of an unknown kind", resource.CurId())
		}
		if faults, err := json.UnmarshalStrict(must(resource.MarshalJSON()), object); err != nil || faults != nil {
			t.Errorf("%s: %v %v", resource.CurId(), err, faults)
		}
		objects = append(objects, object)
	}
	return objects
}

func objectsOfType[T any](objects manifests) (matches []*T) {
	for _, object := range objects {
		if match, ok := object.(*T); ok {
			matches = append(matches, match)
		}
	}
	return matches
}

// pods returns the templates by the names of their workloads.
func (m manifests) pods() map[string]corev1.PodTemplateSpec {
	pods := map[string]corev1.PodTemplateSpec{}
	for _, object := range m {
		switch o := object.(type) {
		case *appsv1.Deployment:
			pods[o.Name] = o.Spec.Template
		case *appsv1.StatefulSet:
			pods[o.Name] = o.Spec.Template
		case *batchv1.CronJob:
			pods[o.Name] = o.Spec.JobTemplate.Spec.Template
		}
	}
	return pods
}

func selects(selector *metav1.LabelSelector, pod corev1.PodTemplateSpec) bool {
	return must(metav1.LabelSelectorAsSelector(selector)).Matches(labels.Set(pod.Labels))
}

func (m manifests) admits(from, to corev1.PodTemplateSpec, port int) bool {
	for _, policy := range objectsOfType[networkingv1.NetworkPolicy](m) {
		for _, rule := range policy.Spec.Ingress {
			toPort := selects(&policy.Spec.PodSelector, to) && rule.Ports[0].Port.IntValue() == port
			if toPort && selects(rule.From[0].PodSelector, from) {
				return true
			}
		}
	}
	return false
}

func TestEveryPodIsLockedDownAndReachesWhatItNeedsAndNoMore(t *testing.T) {
	t.Parallel()
	m := buildManifests(t, "../deploy/k8s/base")
	pods := m.pods()
	workloads := append([]string{"clickhouse", "console", "nats", "sweep", "watcher"}, services...)
	equal(t, "workloads", slices.Sorted(maps.Keys(pods)), slices.Sorted(slices.Values(workloads))...)
	for name, pod := range pods {
		c := pod.Spec.Containers[0]
		isJob := pod.Spec.RestartPolicy != ""
		budgets := objectsOfType[policyv1.PodDisruptionBudget](m)
		budgeted := slices.ContainsFunc(budgets, func(b *policyv1.PodDisruptionBudget) bool {
			return selects(b.Spec.Selector, pod)
		})
		uses := func(variable string) bool {
			return slices.ContainsFunc(c.Env, func(e corev1.EnvVar) bool { return e.Name == variable })
		}
		for what, holds := range map[string]bool{
			"runs as non-root":          *pod.Spec.SecurityContext.RunAsNonRoot && !*c.SecurityContext.AllowPrivilegeEscalation,
			"is read-only":              *c.SecurityContext.ReadOnlyRootFilesystem,
			"has resources":             !c.Resources.Requests.Cpu().IsZero() && !c.Resources.Limits.Memory().IsZero(),
			"has probes":                isJob || c.LivenessProbe != nil && c.ReadinessProbe != nil,
			"has a disruption budget":   isJob || name == "clickhouse" || budgeted,
			"NATS access matches":       m.admits(pod, pods["nats"], 4222) == uses("CRAWLSIGHT_NATS"),
			"ClickHouse access matches": m.admits(pod, pods["clickhouse"], 8123) == uses("CRAWLSIGHT_CLICKHOUSE"),
		} {
			if !holds {
				t.Errorf("%s: check failed: %s", name, what)
			}
		}
	}
}

func TestTheManifestsFitManagedClusters(t *testing.T) {
	t.Parallel()
	m := buildManifests(t, "../deploy/k8s/base")
	var resolvers []string
	for _, policy := range objectsOfType[networkingv1.NetworkPolicy](m) {
		for _, rule := range policy.Spec.Egress {
			for _, to := range rule.To {
				if to.IPBlock != nil && policy.Spec.PodSelector.Size() == 0 {
					resolvers = append(resolvers, fmt.Sprint(to.IPBlock.CIDR, " ", rule.Ports[0].Port, " ", rule.Ports[1].Port))
				}
			}
		}
	}
	equal(t, "the addresses that every pod may reach", resolvers, "169.254.169.254/32 53 53", "169.254.20.10/32 53 53")

	spread := m.pods()["nats"].Spec.TopologySpreadConstraints[0]
	if spread.NodeTaintsPolicy == nil || *spread.NodeTaintsPolicy != corev1.NodeInclusionPolicyHonor {
		t.Error("a tainted node can keep a NATS pod from being scheduled")
	}

	var config struct {
		QueryLogTTL string `xml:"query_log>ttl"`
		Sections    []struct {
			XMLName xml.Name
			Remove  string `xml:"remove,attr"`
		} `xml:",any"`
	}
	clickhouse := m.pods()["clickhouse"]
	root := filepath.Join(t.TempDir(), "clickhouse")
	r := &localCluster{user: &user{t: t, dir: filepath.Dir(root)}, manifests: m}
	for _, mount := range clickhouse.Spec.Containers[0].VolumeMounts {
		r.mount(clickhouse, mount, root, func(content string) string {
			if err := xml.Unmarshal([]byte(content), &config); err != nil || !strings.Contains(mount.MountPath, "config.d/") {
				t.Errorf("%s: %v", mount.MountPath, err)
			}
			return content
		})
	}
	contains(t, fmt.Sprint(config), "7 DAY", "text_log} remove", "trace_log} remove", " metric_log} remove")
}

// A localCluster runs containers as processes. Each has its own loopback address, and folders for its volumes.
type localCluster struct {
	*user
	manifests
	secret  corev1.Secret
	network string
	hosts   []string
	// database stands in for the ClickHouse container, since the tests have no ClickHouse server binary.
	database string
}

func (r *localCluster) ip(host string) string {
	if !slices.Contains(r.hosts, host) {
		r.hosts = append(r.hosts, host)
	}
	return fmt.Sprint(r.network, slices.Index(r.hosts, host)+1)
}

var (
	reference = regexp.MustCompile(`\$\((\w+)\)`)
	natsHost  = regexp.MustCompile(`(nats-\d)\.nats`)
)

func (r *localCluster) start(podName string, pod corev1.PodTemplateSpec) *daemon {
	c := pod.Spec.Containers[0]
	root := filepath.Join(r.dir, podName)
	ip := r.ip(podName)
	swaps := []string{"0.0.0.0", ip, "http://crawlsight:chPassword@clickhouse:8123/crawlsight", r.database}
	for _, mount := range c.VolumeMounts {
		swaps = append(swaps, mount.MountPath, root+mount.MountPath)
	}
	values := map[string]string{}
	local := func(text string) string {
		text = reference.ReplaceAllStringFunc(text, func(name string) string { return values[name[2:len(name)-1]] })
		text = natsHost.ReplaceAllStringFunc(text, func(host string) string {
			return r.ip(strings.TrimSuffix(host, ".nats"))
		})
		if strings.HasPrefix(text, ":") {
			return ip + text
		}
		return strings.NewReplacer(swaps...).Replace(text)
	}
	for _, mount := range c.VolumeMounts {
		r.mount(pod, mount, root, local)
	}
	env := []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + root + "/tmp", "CRAWLSIGHT_CHROME=" + testbrowser.Path(r.t)}
	for _, variable := range c.Env {
		switch from := variable.ValueFrom; {
		case from == nil:
			values[variable.Name] = local(variable.Value)
		case from.FieldRef != nil:
			values[variable.Name] = map[string]string{"metadata.name": podName}[from.FieldRef.FieldPath]
		case from.ResourceFieldRef != nil:
			resources := map[string]string{"limits.memory": fmt.Sprint(c.Resources.Limits.Memory().Value())}
			values[variable.Name] = resources[from.ResourceFieldRef.Resource]
		case from.SecretKeyRef.Name == r.secret.Name:
			values[variable.Name] = r.secret.StringData[from.SecretKeyRef.Key]
		}
		env = append(env, variable.Name+"="+values[variable.Name])
	}
	args := []string{binary}
	if c.Name == "nats" {
		args = []string{self(r.t), asNATS}
	}
	for _, arg := range c.Args {
		args = append(args, local(arg))
	}
	address := ""
	for _, port := range c.Ports {
		if port.Name == c.ReadinessProbe.HTTPGet.Port.String() {
			address = fmt.Sprint(ip, ":", port.ContainerPort)
		}
	}
	return r.spawn(podName, address, args, env)
}

func (r *localCluster) mount(
	pod corev1.PodTemplateSpec, mount corev1.VolumeMount, root string, local func(string) string,
) {
	if err := os.MkdirAll(root+mount.MountPath, 0o700); err != nil {
		r.t.Fatal(err)
	}
	for _, volume := range pod.Spec.Volumes {
		for _, config := range objectsOfType[corev1.ConfigMap](r.manifests) {
			if volume.Name != mount.Name || volume.ConfigMap == nil || volume.ConfigMap.Name != config.Name {
				continue
			}
			for name, content := range config.Data {
				r.write(filepath.Join(filepath.Base(root), mount.MountPath, name), local(content))
			}
		}
	}
}

func (r *localCluster) awaitProbes(d *daemon, pod corev1.PodTemplateSpec) {
	c := pod.Spec.Containers[0]
	for _, probe := range []*corev1.Probe{c.StartupProbe, c.LivenessProbe, c.ReadinessProbe} {
		if probe != nil {
			d.await(probe.HTTPGet.Path, http.StatusOK)
		}
	}
}

func TestTheKubernetesManifestsSweepASite(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, withSitemap+"-- /p/{1..3}")
	network := fmt.Sprintf("127.%d.%d.", 1+rand.IntN(250), rand.IntN(250)) //nolint:gosec // no secret
	r := &localCluster{user: u, database: u.dsn, network: network}
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", r.network+"1:0")
	if err != nil {
		t.Skipf("this system has only one loopback address: %v", err)
	}
	_ = listener.Close()
	// As an operator would, make the Secret and name a site.
	if err := os.CopyFS(filepath.Join(u.dir, "k8s"), os.DirFS("../deploy/k8s")); err != nil {
		t.Fatal(err)
	}
	if err := yaml.UnmarshalStrict(must(os.ReadFile("../deploy/k8s/passwords.example.yaml")), &r.secret); err != nil {
		t.Fatal(err)
	}
	sites := string(must(os.ReadFile("../deploy/k8s/base/sites.yaml")))
	u.write("k8s/base/sites.yaml", strings.Replace(sites, "https://example.com", s.URL, 1))
	r.manifests = buildManifests(t, filepath.Join(u.dir, "k8s/overlays/keda"))
	pods := r.pods()
	running := map[string]*daemon{}

	// Everything starts at once, and the services before their broker.
	for _, name := range append(slices.Clone(services), "console", "nats-0", "nats-1", "nats-2") {
		running[name] = r.start(name, pods[strings.TrimRight(name, "-012")])
	}
	sweep := r.start("sweep", pods["sweep"])
	for name, d := range running {
		r.awaitProbes(d, pods[strings.TrimRight(name, "-012")])
	}
	u.awaitSQL(
		"SELECT state, pages, (SELECT countIf(outcome = 'settled') FROM renders), (SELECT count() FROM probes) FROM runs",
		"done 4 4 32",
	)
	if sweep.signal(0) != 0 {
		t.Error("the sweep failed")
	}
	running["console"].call(call{path: "/", want: http.StatusUnauthorized})
	page := running["console"].call(call{
		path:   "/",
		token:  r.secret.StringData["DASHBOARD_TOKEN"],
		header: map[string]string{"Host": "console.crawlsight"},
	})
	contains(t, page, "4 URLs")

	scalers := objectsOfType[scaledObject](r.manifests)
	for _, scaler := range scalers {
		trigger, name := scaler.Spec.Triggers[0].Metadata, scaler.Spec.Target.Name
		_, body := running[name].get(strings.TrimPrefix(trigger["url"], "http://"+name+".crawlsight:9090"))
		equal(t, "what KEDA reads", []string{body}, fmt.Sprintf("{%q:0}\n", trigger["valueLocation"]))
	}
	if len(scalers) == 0 {
		t.Error("the overlay scales nothing")
	}
}
