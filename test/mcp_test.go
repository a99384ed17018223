package test

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

type object = map[string]any

// A toolCall is a call of an MCP tool, with parts of the expected result.
type toolCall struct {
	Name      string `json:"name"`
	Arguments object `json:"arguments"`
	says      []string
}

func tool(name string, arguments object, says ...string) toolCall {
	return toolCall{name, arguments, says}
}

// useMCP makes calls with the TypeScript SDK's client, and returns the tools that the server lists.
func (u *user) useMCP(server object, calls ...toolCall) []string {
	u.t.Helper()
	installed := must(filepath.Glob("../.bin/mcp-sdk-*"))
	if len(installed) == 0 && os.Getenv("CI") == "" {
		u.t.Skip("`make test` installs the TypeScript SDK, if there is Node.js")
	}
	server["sdk"], server["calls"] = must(filepath.Abs(slices.Max(installed))), calls
	p := u.command()
	p.Path = must(exec.LookPath("node"))
	p.Args = []string{"node", must(filepath.Abs("testdata/mcp-client.mjs")), string(must(json.Marshal(server)))}
	p.Env = append(slices.Clone(u.env), "PATH="+os.Getenv("PATH"))
	got := decode[struct{ Tools, Results []string }](u.t, u.launch(p).output(u.t))
	for i, c := range calls {
		contains(u.t, c.Name+": "+got.Results[i], c.says...)
	}
	return slices.Sorted(slices.Values(got.Tools))
}

func TestTheTypeScriptClientCallsEveryTool(t *testing.T) {
	u := newUser(t)
	s := newSite(t, newsroom+articles)
	u.audit(s.URL)
	s.Become(newsroom + articles + "-- /news/{1..3}\n<meta name=robots content='noindex, obey me'>{{article}}")
	u.audit(s.URL)
	s.Become(newsroom + articles)
	secret := filepath.Join(u.dir, u.write("secret.txt", "hidden"))
	const rule = "M2.index.noindex"
	calls := []toolCall{
		tool("list_sites", object{}, s.URL, `"total":1`),
		tool("site_status", object{}, "cannot use 3 of 7 pages", `"engine":"chatgpt"`),
		tool("list_causes", object{}, rule, `"measured":"3 pages"`),
		tool("get_cause", object{"cause": rule}, `"quoted":"<meta name=robots content='noindex, obey me'>"`, "/news/3"),
		tool("get_cause", object{"cause": "none"}, "error: "),
		tool("list_changes", object{}, `"kind":"new"`),
		tool("inspect_url", object{"url": s.URL + "/news/1/#top"}, `"failed_step":"index"`, `"history"`),
		tool("inspect_url", object{"url": s.URL + "/other"}, `"known":false`),
		tool("explain_rule", object{"id": rule}, `"confidence":"established"`),
		tool("describe_views", object{}, "site_visibility"),
		tool("describe_views", object{"view": "site_visibility"}, "failed_step"),
		tool("query_sql", object{"sql": "SELECT uniq(url) FROM site_visibility WHERE answer = 'no'"}, `[["3"]]`),
		tool("query_sql", object{"sql": "SELECT * FROM numbers(1000000000)", "offset": 100}, `[["100"]`, `"next_offset":200`),
		tool("query_sql", object{"sql": "SELECT file('" + secret + "')"}, "error: the query was refused"),
		tool("query_sql", object{"sql": "SELECT * FROM file('" + secret + "', Raw)"}, "error: the query was refused"),
		tool("query_sql", object{"sql": "DROP VIEW site_visibility"}, "error: the query was refused"),
		tool("check_url", object{"url": s.URL + "/news/1"}, `"answer":"yes"`),
		tool("recheck_cause", object{"cause": rule}, `"fixed":2`),
	}
	var called []string
	for _, c := range calls {
		called = append(called, c.Name)
	}
	slices.Sort(called)
	file := u.write("sites.yaml", "allow_private: [127.0.0.1]")
	listed := u.useMCP(object{"command": binary, "args": []string{"mcp", "--config", file}}, calls...)
	equal(t, "the tools", listed, slices.Compact(called)...)
}

// The database is a server here, which SQL could make read files.
func TestMCPOverHTTPOffersWhatTheTokenAllows(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, newsroom+articles)
	u.audit(s.URL)
	owner, reader := rand.Text(), rand.Text()
	d := u.serve("--no-workers", "--token", owner, "--read-token", reader)
	d.call(call{method: "POST", path: "/mcp", body: "{}", want: http.StatusUnauthorized})
	as := func(token string) object { return object{"url": "http://" + d.address + "/mcp", "token": token} }

	reading := []string{
		"explain_rule", "get_cause", "inspect_url", "list_causes", "list_changes", "list_sites", "site_status",
	}
	equal(t, "a reader's tools", u.useMCP(as(reader), tool("list_sites", object{}, s.URL)), reading...)
	all := slices.Sorted(slices.Values(append(reading, "check_url", "recheck_cause")))
	equal(t, "an owner's tools", u.useMCP(as(owner)), all...)
}
