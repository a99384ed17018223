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

// A View is one of the views that users query.
type View struct {
	Name    string
	Columns []ViewColumn
}

// A ViewColumn is a column with its description.
type ViewColumn struct {
	View    string `ch:"table"`
	Name    string `ch:"name"`
	Type    string `ch:"type"`
	Comment string `ch:"comment"`
}

// Summary says what the view has a row for, if one of its columns does.
func (v View) Summary() string {
	for _, c := range v.Columns {
		if _, rest, found := strings.Cut(strings.ToLower(c.Comment), "one row "); found {
			return c.Comment[len(c.Comment)-len(rest)-len("one row "):]
		}
	}
	return "Has " + strings.Join(column(v.Columns, func(c ViewColumn) string { return c.Name }), ", ")
}

// Views returns the views by name.
func (s *Store) Views(ctx context.Context) (views []View, err error) {
	err = scan(ctx, s.conn, func(c *ViewColumn) error {
		if len(views) == 0 || views[len(views)-1].Name != c.View {
			views = append(views, View{Name: c.View})
		}
		views[len(views)-1].Columns = append(views[len(views)-1].Columns, *c)
		return nil
	}, `
		SELECT table, name, type, comment
		FROM system.columns
		WHERE database = currentDatabase()
			AND table IN (SELECT name FROM system.tables WHERE database = currentDatabase() AND engine = 'View')
		ORDER BY table, position`)
	return views, err
}
