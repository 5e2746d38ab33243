package resources

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/file"
)

// Read checks files and folders without a server, and returns their resources
// with each after those that it uses. The path "-" is stdin. If there are
// problems it returns them all, in order of place, and no resources.
func Read(paths []string, stdin io.Reader) ([]*Resource, file.Problems) {
	s := &set{open: func(name string) (io.ReadCloser, error) {
		if name == "-" {
			return io.NopCloser(stdin), nil
		}
		return os.Open(name)
	}}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			s.folder(os.DirFS(path), path)
		} else {
			s.file(filepath.Clean(path))
		}
	}
	return s.finish(strings.Join(paths, ", "))
}

// ReadFS is Read for all of a file system.
func ReadFS(files fs.FS) ([]*Resource, file.Problems) {
	s := &set{open: func(name string) (io.ReadCloser, error) { return files.Open(filepath.ToSlash(name)) }}
	s.folder(files, ".")
	return s.finish(".")
}

// A set collects the resources of several files.
type set struct {
	open      func(name string) (io.ReadCloser, error)
	seen      map[string]bool
	resources []*Resource
	problems  file.Problems
}

// folder reads every YAML and JSON file below a folder, except the hidden ones.
func (s *set) folder(files fs.FS, root string) {
	_ = fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error { // it fails only if this function does
		switch name := filepath.Join(root, path); {
		case err != nil:
			s.refuse(name, "cannot be read: "+cause(err))
		case path != "." && strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
			s.file(name)
		}
		return nil
	})
}

func (s *set) file(name string) {
	if s.seen[name] {
		return
	} else if s.seen == nil {
		s.seen = map[string]bool{}
	}
	s.seen[name] = true
	data, err := s.read(name, file.MaxBytes)
	if err != nil {
		s.refuse(name, "cannot be read: "+cause(err))
		return
	}
	documents, problems := file.Parse(name, data)
	beside := func(other string, limit int) ([]byte, error) {
		if !filepath.IsAbs(other) {
			other = filepath.Join(filepath.Dir(name), other)
		}
		return s.read(other, limit)
	}
	for _, document := range documents {
		if len(problems) >= flows.MaxProblems {
			break
		}
		r, found := decode(document, beside)
		if problems = append(problems, found...); r != nil && r.Name != "" {
			s.resources = append(s.resources, r)
		}
	}
	s.problems = append(s.problems, problems...)
}

func (s *set) read(name string, limit int) ([]byte, error) {
	f, err := s.open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, int64(limit)+1))
}

func (s *set) refuse(name, message string) {
	s.problems = append(s.problems, file.Problem{Place: file.Place{File: name}, Problem: flows.Problem{Message: message}})
}

func (s *set) finish(source string) ([]*Resource, file.Problems) {
	if s.resources == nil && s.problems == nil {
		s.refuse(source, "holds no resources")
	}
	ordered, problems := order(s.resources)
	if problems = append(s.problems, problems...); problems == nil {
		return ordered, nil
	}
	slices.SortStableFunc(problems, func(a, b file.Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return nil, problems
}

// cause drops the operation and the path, which the place gives already.
func cause(err error) string {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return err.Error()
}
