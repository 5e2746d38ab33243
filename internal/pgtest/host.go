package pgtest

import (
	"errors"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// Selected reports whether STEPWELL_TEST_DATABASE asks that tests use PostgreSQL
// where they would use SQLite.
func Selected() bool { return os.Getenv("STEPWELL_TEST_DATABASE") == "postgres" }

// findPrograms returns the folder of the server's programs, which Debian keeps off the PATH.
func findPrograms() (string, error) {
	if path, err := exec.LookPath("initdb"); err == nil {
		path, err = filepath.EvalSymlinks(path)
		return filepath.Dir(path), err
	}
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // the pattern is well formed
	if len(found) == 0 {
		return "", errors.New("PostgreSQL's initdb is not on the PATH; run scripts/need postgres")
	}
	return filepath.Dir(found[len(found)-1]), nil
}

// makeFolder returns a private folder and, under root, the plain user who owns it.
func makeFolder() (dir string, owner *syscall.Credential, err error) {
	if dir, err = os.MkdirTemp("", "stepwell-postgres-"); err != nil || os.Getuid() != 0 {
		return dir, nil, err
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return "", nil, err
	}
	uid, badUID := strconv.Atoi(nobody.Uid)
	gid, badGID := strconv.Atoi(nobody.Gid)
	return dir, &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(badUID, badGID, os.Chown(dir, uid, gid))
}
