package stream

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

const byteOrderMark = "\uFEFF"

// Encoding tells a file's encoding from its first bytes, as YAML specifies. It
// returns nil for plain UTF-8.
func Encoding(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte(byteOrderMark)):
		return unicode.UTF8BOM
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case len(data) > 3 && data[0] != 0 && data[1] == 0 && data[3] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case len(data) > 3 && data[0] == 0 && data[1] != 0 && data[2] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// UTF8 returns a file's content as UTF-8 without byte-order marks.
func UTF8(data []byte) []byte {
	if e := Encoding(data); e != nil && e != unicode.UTF8BOM {
		data, _ = e.NewDecoder().Bytes(data) // It replaces what it cannot read, and never fails.
	}
	// Files joined by cat keep their marks, which YAML would take for part of a key.
	if mark := []byte("\n" + byteOrderMark); bytes.Contains(data, mark) {
		data = bytes.ReplaceAll(data, mark, []byte("\n"))
	}
	return bytes.TrimPrefix(data, []byte(byteOrderMark))
}

// CheckText returns an [Error] for the first byte that is NUL or not UTF-8.
func CheckText(file string, text []byte) error {
	if bytes.IndexByte(text, 0) < 0 && utf8.Valid(text) {
		return nil
	}
	for i := 0; ; {
		c, size := utf8.DecodeRune(text[i:])
		if c == 0 || c == utf8.RuneError && size == 1 {
			line, column := advance(text[:i], 1, 1)
			return &Error{Position{file, line, column}, fmt.Sprintf("the byte 0x%02X is not UTF-8 text; save the file as UTF-8", text[i])}
		}
		i += size
	}
}
