package yamledit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/yamledit/stream"
)

// StandardInput is the path that means standard input, and StandardInputName is its name in messages.
const (
	StandardInput     = "-"
	StandardInputName = "<stdin>"
)

// ParseValue reads one YAML or JSON value, with its aliases resolved. It returns nil for empty text.
func ParseValue(name string, text []byte) (*yaml.Node, error) {
	first, err := ParseFirst(name, text)
	return first.Node, err
}

// ParseFirst is like [ParseValue], but returns the value as an object, which knows the positions of its nodes.
// The object is never nil.
func ParseFirst(name string, text []byte) (*Object, error) {
	f, err := new(Reader).Parse(name, text)
	if err != nil {
		f = &File{Name: name}
	}
	return f.First(), err
}

// Read parses the file at a path, or standard input for "-". Messages refer to the file by name.
func (r *Reader) Read(name, path string, stdin io.Reader) (*File, error) {
	name, data, err := readBytes(name, path, stdin)
	if err != nil {
		return nil, err
	}
	return r.Parse(name, data)
}

// ReadText reads a text file, such as a log, or standard input for "-". It accepts the same encodings as
// [Reader.Read], and also returns the name to use in messages.
func ReadText(path string, stdin io.Reader) (name, text string, err error) {
	name, data, err := readBytes(path, path, stdin)
	if err == nil {
		data, err = stream.Decode(name, data)
	}
	return name, string(data), err
}

func readBytes(name, path string, source io.Reader) (string, []byte, error) {
	var data bytes.Buffer
	if path == StandardInput {
		name = StandardInputName
	} else {
		file, err := os.Open(path)
		if err != nil {
			return name, nil, unreadable(name, err)
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil {
			data.Grow(int(min(info.Size(), MaxSize)) + bytes.MinRead)
		}
		source = file
	}
	_, err := data.ReadFrom(io.LimitReader(source, MaxSize+1))
	switch {
	case err != nil:
		return name, nil, unreadable(name, err)
	case data.Len() > MaxSize:
		return name, nil, tooLarge(name)
	}
	return name, data.Bytes(), nil
}

// Cause returns an error of the file system without its absolute path.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func unreadable(name string, err error) error {
	return fmt.Errorf("%s: %w; name a readable file or folder, or - for standard input", name, Cause(err))
}

func tooLarge(name string) error {
	return fmt.Errorf("%s: the input is larger than %d MiB; split it, and run once for each part", name, MaxSize>>20)
}
