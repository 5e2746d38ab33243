// Package assets serves embedded files, compressed and with validators.
package assets

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"math/bits"
	"mime"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/danielgtaylor/huma/v2/negotiation"
)

// Values for Cache-Control.
const (
	Revalidate = "no-cache"
	Immutable  = "public, max-age=31536000, immutable"
)

// Files is a set of files by path. One stored as X.br is served as X.
type Files struct {
	byName map[string]*file
}

// file makes each of its forms at most once, when it is first asked for.
type file struct {
	digest func() (string, error)
	forms  map[string]func() ([]byte, error) // by content coding
}

// New indexes the files of fsys.
func New(fsys fs.FS) (*Files, error) {
	files := &Files{byName: map[string]*file{}}
	return files, fs.WalkDir(fsys, ".", func(stored string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			name, packed := strings.CutSuffix(stored, ".br")
			files.byName[name] = newFile(sync.OnceValues(func() ([]byte, error) { return fs.ReadFile(fsys, stored) }), packed)
		}
		return err
	})
}

func newFile(stored func() ([]byte, error), packed bool) *file {
	plain, br := stored, derive(stored, toBrotli)
	if packed {
		plain, br = derive(stored, fromBrotli), stored
	}
	return &file{
		digest: derive(stored, func(data []byte) (string, error) { return fmt.Sprintf("%.8x", sha256.Sum256(data)), nil }),
		forms:  map[string]func() ([]byte, error){"": plain, "br": br, "gzip": derive(plain, toGzip)},
	}
}

func derive[T any](source func() ([]byte, error), convert func([]byte) (T, error)) func() (T, error) {
	return sync.OnceValues(func() (zero T, err error) {
		data, err := source()
		if err != nil {
			return zero, err
		}
		return convert(data)
	})
}

func fromBrotli(data []byte) ([]byte, error) {
	return io.ReadAll(brotli.NewReader(bytes.NewReader(data)))
}

func toBrotli(data []byte) ([]byte, error) {
	level := brotli.BestCompression
	if len(data) > 64<<10 {
		level = brotli.DefaultCompression // the best level would keep the first visitor waiting
	}
	// The best level takes eight bytes for each byte of its window, so that is no larger than the file needs.
	window := min(max(bits.Len(uint(len(data))), 10), 22)
	var out bytes.Buffer
	return finish(&out, brotli.NewWriterOptions(&out, brotli.WriterOptions{Quality: level, LGWin: window}), data)
}

func toGzip(data []byte) ([]byte, error) {
	var out bytes.Buffer
	return finish(&out, gzip.NewWriter(&out), data)
}

func finish(out *bytes.Buffer, w io.WriteCloser, data []byte) ([]byte, error) {
	if _, err := w.Write(data); err != nil {
		return nil, err
	}
	err := w.Close()
	return out.Bytes(), err
}

// Version returns a digest of a file's content, or "" if there is no such file.
func (f *Files) Version(name string) string {
	if file := f.byName[name]; file != nil {
		digest, _ := file.digest() // Serve reports a file that cannot be read
		return digest
	}
	return ""
}

// Serve answers with the named file in the best coding that the client takes.
func (f *Files) Serve(w http.ResponseWriter, r *http.Request, name, cacheControl string) {
	file := f.byName[name]
	if file == nil {
		http.NotFound(w, r)
		return
	}
	coding := negotiation.SelectQValue(r.Header.Get("Accept-Encoding"), []string{"br", "gzip"})
	data, err := file.forms[coding]()
	if err != nil {
		http.Error(w, fmt.Sprintf("%s is damaged: %v", name, err), http.StatusInternalServerError)
		return
	}
	header := w.Header()
	header.Set("Content-Type", mime.TypeByExtension(path.Ext(name)))
	header.Set("Cache-Control", cacheControl)
	header.Set("Vary", "Accept-Encoding")
	header.Set("ETag", `"`+f.Version(name)+coding+`"`)
	if coding != "" {
		header.Set("Content-Encoding", coding)
	}
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
}
