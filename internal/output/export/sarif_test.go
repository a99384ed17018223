package export

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"testing"

	"github.com/crawlsight/crawlsight/pkg/finding"
)

func TestSARIFHasAResultForEachProblemButNotForAPass(t *testing.T) {
	r := sampleReport()
	problem := r.Groups[0].Example
	problem.Location.URL = "https://a.test:81/a|b%20c%zz?q"
	pass := problem
	pass.Status = finding.Pass

	var out bytes.Buffer
	stream := func(each func(finding.Finding) error) error {
		return errors.Join(each(problem), each(pass), each(problem))
	}
	if err := writeSARIF(&out, r, stream, nil); err != nil {
		t.Fatal(err)
	}
	var log struct {
		Runs []struct{ Results []struct{ Level string } }
	}
	if err := json.Unmarshal(out.Bytes(), &log); err != nil {
		t.Fatal(err)
	}
	if results := log.Runs[0].Results; len(results) != 2 || results[0].Level != "error" {
		t.Errorf("got %+v", results)
	}
	if !bytes.Contains(out.Bytes(), []byte(`"uri":"a.test%3A81/a%7Cb%20c%25zz%3Fq"`)) {
		t.Errorf("the location is not a relative path: %s", &out)
	}
}

func streamOf(pagesByCause ...int) findingStream {
	return func(each func(finding.Finding) error) (err error) {
		f := sampleReport().Groups[0].Example
		for cause, pages := range pagesByCause {
			for n := range pages {
				f.Cause, f.Location.URL = fmt.Sprint(cause), fmt.Sprint("https://a.test/", n)
				err = errors.Join(err, each(f))
			}
		}
		return err
	}
}

func TestSARIFStaysWithinGitHubsLimitAndKeepsEveryIssue(t *testing.T) {
	var out bytes.Buffer
	baseline := func(each func(uint64, finding.Status)) error {
		return streamOf(2, 0, 1)(func(f finding.Finding) error {
			each(fingerprintOf(f, sampleReport().Run.Site), f.Status)
			return nil
		})
	}
	if err := writeSARIF(&out, sampleReport(), streamOf(30_000, 20_000, 2), baseline); err != nil {
		t.Fatal(err)
	}
	var log struct {
		Runs []struct {
			Results []struct {
				BaselineState       string
				PartialFingerprints struct{ PrimaryLocationLineHash string }
				Properties          struct {
					Cause          string
					ResultsOfIssue int
				}
			}
		}
	}
	if err := json.Unmarshal(out.Bytes(), &log); err != nil {
		t.Fatal(err)
	}
	got, hashes := map[string]int{}, map[string]bool{}
	for _, r := range log.Runs[0].Results {
		got[fmt.Sprint(r.Properties, r.BaselineState)]++
		hashes[r.PartialFingerprints.PrimaryLocationLineHash] = true
	}
	want := map[string]int{
		"{0 30000}unchanged": 2, "{0 30000}new": 12_497, "{1 20000}new": 12_499, "{2 0}unchanged": 1, "{2 0}new": 1,
	}
	if !maps.Equal(got, want) || len(hashes) != maxSARIFResults {
		t.Errorf("got %v, with %d fingerprints", got, len(hashes))
	}
}
