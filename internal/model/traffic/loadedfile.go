package traffic

import (
	"time"
)

// A BadLine is a sample of the lines that could not be read.
type BadLine struct {
	Line   uint64 `json:"line"` // from 1, as an editor counts
	Reason string `json:"reason"`
	Text   string `json:"text"` // clipped, and with addresses masked
}

// A LoadedFile is the result of reading one log file.
type LoadedFile struct {
	Load
	BadLines []BadLine `json:"bad_lines"`
	// Error says why the file was rejected, or only partly read.
	Error string `json:"error,omitempty"`
}

// A RangeListUsed says how current the list of addresses was that verified a crawler's hits.
type RangeListUsed struct {
	Bot string `json:"bot"`
	// Either Age or Error is set.
	Age     string    `json:"age,omitempty"`
	Fetched time.Time `json:"fetched,omitzero"`
	Error   string    `json:"error,omitempty"`
}

// NewLogs sums up a load of the files that have appeared in a site's folders and buckets.
type NewLogs struct {
	// Files counts the files that had usable requests.
	Files int    `json:"files"`
	Lines uint64 `json:"lines"`
	Bad   uint64 `json:"bad"`
	Hits  uint64 `json:"hits"`
	// Rejected says why the first such files were rejected, or only partly read.
	Rejected []string `json:"rejected,omitempty"`
	Notes    []string `json:"notes,omitempty"`
}
