//go:build unix

package yamledit

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// copyOwner gives a file the user and group of the original.
func copyOwner(file *os.File, original fs.FileInfo) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	// Some file systems refuse even a chown that changes nothing.
	has, want := info.Sys().(*syscall.Stat_t), original.Sys().(*syscall.Stat_t)
	if (has.Uid != want.Uid || has.Gid != want.Gid) && file.Chown(int(want.Uid), int(want.Gid)) != nil {
		return errors.New("its owner and group cannot be kept, so run as its owner or leave --write out")
	}
	return nil
}
