// The product comes from go.work, so it is not required here.
module github.com/crawlsight/crawlsight/test

go 1.26.0

require github.com/santhosh-tekuri/jsonschema/v6 v6.0.3
