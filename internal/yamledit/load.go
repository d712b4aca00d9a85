package yamledit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/capiflags/capiflags/internal/yamledit/stream"
)

// StandardInput is the path that stands for standard input, and
// StandardInputName is what messages call it.
const (
	StandardInput     = "-"
	StandardInputName = "<stdin>"
)

func unreadable(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w; name a readable file or folder, or - for standard input", path, err)
}

// Read parses the file at a path, or "-". name is what messages call a file.
func (r *Reader) Read(name, path string, stdin io.Reader) (*File, error) {
	name, data, err := readBytes(name, path, stdin, MaxSize-r.size)
	if err != nil {
		return nil, err
	}
	return r.Parse(name, data)
}

// ReadText reads a file or "-" that is no manifest, such as a log, in any of
// the encodings that manifests may have. It also returns the name for messages.
func ReadText(path string, stdin io.Reader) (name, text string, err error) {
	name, data, err := readBytes(path, path, stdin, MaxSize)
	if err != nil {
		return "", "", err
	}
	return name, string(stream.UTF8(data)), nil
}

func readBytes(given, path string, stdin io.Reader, room int) (name string, data []byte, err error) {
	var content bytes.Buffer
	name, source := StandardInputName, stdin
	if path != StandardInput {
		file, err := os.Open(path)
		if err != nil {
			return "", nil, unreadable(given, err)
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil {
			if info.Size() > int64(room) {
				return "", nil, tooLarge(given)
			}
			content.Grow(int(info.Size()) + bytes.MinRead)
		}
		name, source = given, file
	}
	if _, err := content.ReadFrom(io.LimitReader(source, int64(room)+1)); err != nil {
		return "", nil, unreadable(name, err)
	}
	if content.Len() > room {
		return "", nil, tooLarge(name)
	}
	return name, content.Bytes(), nil
}

func tooLarge(name string) error {
	return fmt.Errorf("%s: the input is larger than %d MiB; split it, and run once for each part", name, MaxSize>>20)
}
