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

// Bytes returns the file with its edits, in the encoding that it came in.
func (f *File) Bytes() ([]byte, error) {
	var out bytes.Buffer
	if err := Write(&out, f); err != nil || f.encoding == nil {
		return out.Bytes(), err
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
	type output struct {
		documents []*stream.Document
		isJSON    bool
	}
	var outputs []output
	for _, f := range files {
		documents, err := f.editedDocuments()
		if err != nil {
			return err
		}
		if len(documents) > 0 {
			outputs = append(outputs, output{documents, f.isJSON})
		}
	}

	out := bufio.NewWriter(w) // Flush returns the first error of any write.
	joined := len(outputs) > 1
	for i, file := range outputs {
		for j, d := range file.documents {
			// Joined JSON needs markers too, or a reader would take the whole stream for JSON.
			switch opensFile := i > 0 && j == 0; {
			case opensFile && d.HasDirective():
				_, _ = out.WriteString("...\n")
			case (opensFile || joined && file.isJSON) && !d.HasMarker():
				_, _ = out.WriteString("---\n")
			}
			_, _ = out.Write(d.Text)
			if isLast := i+1 == len(outputs) && j+1 == len(file.documents); joined && !isLast && !stream.EndsLine(d.Text) {
				_ = out.WriteByte('\n')
			}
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
// It is nil for an object that is dropped itself.
func replaced(node *yaml.Node, replacements map[*yaml.Node]*yaml.Node) *yaml.Node {
	if replacement, ok := replacements[node]; ok {
		if replacement != nil {
			// The position tells the editor which item of a list this stands for.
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
