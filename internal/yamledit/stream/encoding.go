package stream

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// EncodingOf returns the encoding that writes a file back with the same byte-order mark.
// unicode.BOMOverride does not report which mark it has read.
func EncodingOf(data []byte) encoding.Encoding {
	for mark, marked := range map[string]encoding.Encoding{
		"\xEF\xBB\xBF": unicode.UTF8BOM,
		"\xFF\xFE":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"\xFE\xFF":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		if bytes.HasPrefix(data, []byte(mark)) {
			return marked
		}
	}
	return encoding.Nop
}

// Decode returns a file's text as UTF-8, without its byte-order mark. A file without a mark is taken to be UTF-8,
// and is not copied. The error says that the text has a NUL byte, and so cannot even be searched for words.
func Decode(file string, data []byte) ([]byte, error) {
	text := data
	if EncodingOf(data) != encoding.Nop {
		// The decoder replaces invalid UTF-16, so it never fails.
		text, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if before, _, found := bytes.Cut(text, []byte{0}); found {
		const cause = "found a NUL byte, so the file is binary, UTF-32, or UTF-16 without a byte-order mark"
		return text, encodingError(file, before, cause)
	}
	return text, nil
}

// CheckUTF8 returns an [Error] for the first byte that is not UTF-8. yaml.v3 gives no position for such a byte.
func CheckUTF8(file string, text []byte) error {
	if utf8.Valid(text) {
		return nil
	}
	_, n, _ := transform.Bytes(encoding.UTF8Validator, text)
	return encodingError(file, text[:n], fmt.Sprintf("the byte 0x%02X is not UTF-8 text", text[n]))
}

func encodingError(file string, before []byte, cause string) error {
	line, column := advance(before, 1, 1)
	return &Error{Position: Position{file, line, column}, Message: cause + "; save the file as UTF-8"}
}
