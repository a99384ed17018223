// Package textfile reads users' text files, however their editor saved them.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/transform"
)

// Raw returns up to limit bytes of a file, or of standard input if path is "-".
func Raw(path string, stdin io.Reader, limit int64) ([]byte, error) {
	source := stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, describe(path, err)
		}
		defer file.Close()
		source = file
	}
	content, err := io.ReadAll(io.LimitReader(source, limit))
	if err != nil {
		return nil, describe(path, err)
	}
	return content, nil
}

func describe(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot read %s: %w", path, err)
}

// Read returns a text file as UTF-8 with LF line ends. A file larger than limit bytes is an error.
// The file may be UTF-8, UTF-16 with a byte order mark, or Windows-1252.
func Read(path string, stdin io.Reader, limit int64) (string, error) {
	content, err := Whole(path, stdin, limit)
	if err != nil {
		return "", err
	}
	return Decode(path, content)
}

// Whole is like Raw, but a file larger than limit bytes is an error.
func Whole(path string, stdin io.Reader, limit int64) ([]byte, error) {
	content, err := Raw(path, stdin, limit+1)
	if err == nil && int64(len(content)) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, limit>>20)
	}
	return content, err
}

// Decode is Read for a file that has been read already.
func Decode(path string, content []byte) (string, error) {
	text, err := toText(content)
	if err != nil {
		return "", fmt.Errorf("%s %w", path, err)
	}
	return text, nil
}

var notText = map[string]string{
	"PK\x03\x04":       "is a workbook or a zip archive, not text; export it as CSV",
	"\xd0\xcf\x11\xe0": "is an Excel workbook, not text; export it as CSV",
	"\x1f\x8b":         "is gzipped; unpack it first",
	`{\rtf`:            "is rich text; save it as plain text",
}

func toText(content []byte) (string, error) {
	for magic, problem := range notText {
		if bytes.HasPrefix(content, []byte(magic)) {
			return "", errors.New(problem)
		}
	}
	// Excel on Windows saves CSV as Windows-1252, which has no byte order mark.
	isUTF8 := utf8.Valid(content)
	var unmarked transform.Transformer = transform.Nop
	if !isUTF8 {
		unmarked = charmap.Windows1252.NewDecoder()
	}
	text := normalise.Replace(string(decode(content, unmarked)))
	if strings.ContainsRune(text, 0) {
		return "", errors.New("is not a text file, or is UTF-16 without a byte order mark; save it as UTF-8")
	}
	if at := strings.IndexRune(text, utf8.RuneError); at >= 0 && !isUTF8 {
		line := 1 + strings.Count(text[:at], "\n")
		return "", fmt.Errorf("has a character on line %d that cannot be decoded; save it as UTF-8", line)
	}
	return text, nil
}

// Files joined with cat keep their byte order marks, and DOS ends a file with Ctrl-Z.
var normalise = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\uFEFF", "", "\x1a", "")
