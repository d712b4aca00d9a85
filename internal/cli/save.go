package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/yamledit"
)

var errWriteStandardInput = errors.New("--write cannot edit standard input; name files, or leave --write out")

// save writes the edits of --write, and names each file that changed.
func save(cmd *cobra.Command, contents []yamledit.Content) error {
	// Catching a signal leaves the time to remove the temporary files.
	ctx, stop := catchSignals(cmd.Context())
	defer stop()
	saved, err := yamledit.SaveContents(ctx, contents)
	for _, name := range saved {
		cmd.PrintErrln("Wrote", text.Escape(name))
	}
	return err
}
