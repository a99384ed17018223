package store

import "testing"

func TestOnlyClickHouseCloudMayAnswerFromSeveralServers(t *testing.T) {
	a, b := replica{Host: "a", ID: "1"}, replica{Host: "a", ID: "2"}
	cloud, otherCloud := replica{"c", "3", true}, replica{"d", "4", true}
	for _, c := range []struct {
		replicas []replica
		isShared bool
	}{
		{[]replica{a, a}, true},
		{[]replica{cloud, otherCloud}, true},
		{[]replica{a, a, b}, false},
		{[]replica{cloud, a}, false},
	} {
		if err := checkSharedTables(c.replicas); (err == nil) != c.isShared || err != nil && !IsPermanentOpenError(err) {
			t.Errorf("%v: got %v", c.replicas, err)
		}
	}
}
