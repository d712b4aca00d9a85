package helm

import (
	"errors"
	"io/fs"
	"os/exec"
)

// isMachineFault reports whether helm could not be started or was killed, or its temporary files could not be written.
func isMachineFault(err error) bool {
	_, notStarted := errors.AsType[*exec.Error](err)
	_, ofFile := errors.AsType[*fs.PathError](err)
	exit, ended := errors.AsType[*exec.ExitError](err)
	return notStarted || ofFile || ended && !exit.Exited()
}
