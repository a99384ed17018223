package store

import (
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
)

// Each file holds one CREATE OR REPLACE VIEW statement. A view reads only tables and the sites view.
// The line "-- include NAME" stands for a file with SQL that several views share.
// Users' queries depend on the views: add columns, and never change or remove one.
//
//go:embed views
var viewFiles embed.FS

func (s *Store) setViewsDigest(ctx context.Context, digest string) error {
	return s.conn.Exec(ctx, "ALTER TABLE "+versionTable+" MODIFY COMMENT $1", digest)
}

// viewStatements returns a statement for each view, and a digest of them all.
func viewStatements() (statements []string, digest string, err error) {
	names, err := fs.Glob(viewFiles, "views/*.sql")
	if err != nil {
		return nil, "", err
	}
	const first = "views/sites.sql"
	names = append([]string{first}, slices.DeleteFunc(names, func(name string) bool { return name == first })...)
	for _, name := range names {
		statement, err := viewFiles.ReadFile(name)
		if err != nil {
			return nil, "", err
		}
		if include := includeLine.FindSubmatch(statement); include != nil {
			shared, err := viewFiles.ReadFile("views/" + string(include[1]))
			if err != nil {
				return nil, "", err
			}
			statement = includeLine.ReplaceAllLiteral(statement, shared)
		}
		statements = append(statements, string(statement))
	}
	return statements, fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(statements, "\n")))), nil
}

var includeLine = regexp.MustCompile(`(?m)^-- include (\S+)\n`)
