package store

import (
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"path"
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
		statements = append(statements, sqlFile(path.Base(name)))
	}
	return statements, fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(statements, "\n")))), nil
}

var includeLine = regexp.MustCompile(`(?m)^-- include (\S+)\n`)

// sqlFile returns a file of the views folder with all that it includes. The file must exist.
func sqlFile(name string) string {
	source, err := viewFiles.ReadFile("views/" + name)
	if err != nil {
		panic(err)
	}
	return includeLine.ReplaceAllStringFunc(string(source), func(line string) string {
		return sqlFile(includeLine.FindStringSubmatch(line)[1])
	})
}
