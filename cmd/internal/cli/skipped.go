package cli

import (
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
)

// isToldByReport reports whether a warning of a skipped part would only repeat the report, on the same terminal or in the same file.
func isToldByReport(cmd *cobra.Command, output string) bool {
	infoOf := func(stream io.Writer) os.FileInfo {
		file, _ := stream.(*os.File)
		info, _ := file.Stat() // nil for anything else, which is then the same as nothing
		return info
	}
	return isForTerminal(output) && os.SameFile(infoOf(cmd.OutOrStdout()), infoOf(cmd.ErrOrStderr()))
}

// isForTerminal picks the formats that are plain text for people.
func isForTerminal(output string) bool {
	return slices.Contains([]string{"text", "table", "workloads"}, output)
}
