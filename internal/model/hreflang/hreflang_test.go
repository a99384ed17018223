package hreflang_test

import (
	"strings"
	"testing"

	"github.com/crawlsight/crawlsight/internal/model/hreflang"
)

func TestOnlyTheCodesThatGoogleDocumentsAreValid(t *testing.T) {
	for code := range strings.FieldsSeq("en en-GB EN-gb x-default X-Default zh-Hant zh-Hans-US de-CH uk uk-UA no nb he") {
		if problem := hreflang.Problem(code); problem != "" {
			t.Errorf("%s %s", code, problem)
		}
	}
	const invalid = "en-UK en-EU en-UN en_GB jp gb eng es-419 en- en-GB-x en-XX zh-Abcd zh-Hant- -GB"
	for code := range strings.FieldsSeq(invalid) {
		if hreflang.Problem(code) == "" {
			t.Errorf("%s is taken for valid", code)
		}
	}
}
