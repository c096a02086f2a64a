package doctor

import (
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Status is how a check ended.
type Status string

// The statuses. Unknown is never a pass. Skipped is for what is turned off, or was left out on purpose.
const (
	OK      Status = "ok"
	Failed  Status = "failed"
	Unknown Status = "unknown"
	Skipped Status = "skipped"
)

// Result is what one check found.
type Result struct {
	Check   string `json:"check"`
	Status  Status `json:"status"`
	Message string `json:"message"`
	// Fix is the change to make, or what would let the check be made.
	Fix string `json:"fix,omitempty"`
}

func passed(format string, args ...any) Result {
	return Result{Status: OK, Message: fmt.Sprintf(format, args...)}
}

func failed(format string, args ...any) Result {
	return Result{Status: Failed, Message: fmt.Sprintf(format, args...)}
}

func unknown(format string, args ...any) Result {
	return Result{Status: Unknown, Message: fmt.Sprintf(format, args...)}
}

func skipped(message string) Result { return Result{Status: Skipped, Message: message} }

func (r Result) fix(format string, args ...any) Result {
	r.Fix = fmt.Sprintf(format, args...)
	return r
}

// cannot is the result of a request to the API server that failed. It reads as "You may not <what>".
func cannot(what string, err error) Result {
	if apierrors.IsForbidden(err) {
		return unknown("You may not %s.", what).fix("Run this command as a user who may.")
	}
	return unknown("Could not %s: %s.", what, clause(err.Error())).fix("Run this command again.")
}

// clause makes another program's message fit inside a sentence.
func clause(message string) string {
	return fmt.Sprintf("%.300s", strings.TrimSuffix(strings.Join(strings.Fields(message), " "), "."))
}
