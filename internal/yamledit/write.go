package yamledit

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/yamledit/rewrite"
	"github.com/capiflags/capiflags/internal/yamledit/stream"
)

// EncodeLike returns UTF-8 text in the encoding of a file's original bytes.
func EncodeLike(original, text []byte) ([]byte, error) {
	return stream.EncodingOf(original).NewEncoder().Bytes(text)
}

// Bytes returns the file with its edits, in its original encoding.
func (f *File) Bytes() ([]byte, error) {
	var out bytes.Buffer
	if err := Write(&out, f); err != nil {
		return nil, err
	}
	encoded, err := f.encoding.NewEncoder().Bytes(out.Bytes())
	if err != nil {
		return nil, fmt.Errorf("%s: encoding: %w", f.Name, err)
	}
	return encoded, nil
}

// Write writes files with their edits as one stream in UTF-8. If an edit
// fails, it writes nothing.
func Write(w io.Writer, files ...*File) error {
	edited, nonEmpty := map[*File][]*stream.Document{}, 0
	for _, f := range files {
		var err error
		if edited[f], err = f.editedDocuments(); err != nil {
			return err
		}
		nonEmpty += min(1, len(edited[f]))
	}
	// The writer keeps its first error for Flush.
	out, last := bufio.NewWriter(w), []byte(nil)
	for _, f := range files {
		for i, d := range edited[f] {
			opensFile := i == 0 && len(last) > 0
			// Joined JSON needs markers too, or a reader would parse the whole stream as JSON.
			needsMarker := opensFile || f.isJSON && nonEmpty > 1
			if needsMarker && len(last) > 0 && !stream.EndsLine(last) {
				_ = out.WriteByte('\n')
			}
			if opensFile && d.HasDirective() {
				_, _ = out.WriteString("...\n")
			} else if needsMarker && !d.HasMarker() {
				_, _ = out.WriteString("---\n")
			}
			_, _ = out.Write(d.Text)
			last = d.Text
		}
	}
	if err := out.Flush(); err != nil {
		return fmt.Errorf("writing the manifests: %w", err)
	}
	return nil
}

// editedDocuments returns the documents that are not dropped, each with its final text.
func (f *File) editedDocuments() ([]*stream.Document, error) {
	edited, replacements := map[*stream.Document]bool{}, map[*yaml.Node]*yaml.Node{}
	for _, object := range f.Objects {
		if object.edited {
			edited[object.document], replacements[object.Node] = true, object.replacement
		}
	}
	f.Reformatted = nil
	documents := make([]*stream.Document, 0, len(f.documents))
	for _, d := range f.documents {
		if !edited[d] {
			documents = append(documents, d)
		} else if want := replaced(d.Root, replacements); want != nil {
			text, reformatted, err := rewrite.Document(d, want)
			if err != nil {
				return nil, err
			}
			if documents = append(documents, &stream.Document{Text: text}); reformatted {
				f.Reformatted = append(f.Reformatted, d.Position(d.Root.Line, d.Root.Column))
			}
		}
	}
	return documents, nil
}

// replaced returns the tree under a node with its objects replaced or dropped.
// It returns nil if the node itself is dropped.
func replaced(node *yaml.Node, replacements map[*yaml.Node]*yaml.Node) *yaml.Node {
	if replacement, ok := replacements[node]; ok {
		if replacement != nil {
			// The position tells the editor which item of a list is being replaced.
			replacement = stream.Copy(replacement)
			replacement.Line, replacement.Column = node.Line, node.Column
		}
		return replacement
	}
	list := items(node)
	if list == nil {
		return node
	}
	kept := stream.Copy(list)
	kept.Content = kept.Content[:0]
	for _, item := range list.Content {
		if want := replaced(item, replacements); want != nil {
			kept.Content = append(kept.Content, want)
		}
	}
	if list == node {
		return kept
	}
	return Set(node, kept, "items")
}
