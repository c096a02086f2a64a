// Package tracing turns an obituary into spans, and delivers them over OTLP.
//
// A [Trace] names spans of an obituary, which can still change. Sealing it gives each [Span] its final form,
// and only those are stored and sent.
//
// # When a span has settled
//
// A span can never be changed, so it goes only when its step has settled. That can be later than its end: a drain that has
// finished begins again if another pod arrives.
//
//   - A mark: the cause is certain.
//   - taint: the drain has begun.
//   - evict: the pod's containers have stopped.
//   - drain, detach volumes: the terminate call is made or the node is gone, and no pod that the drain waits for is left.
//   - terminate: the Node and its NodeClaim are gone.
//   - NotReady, Unknown: the Node and its NodeClaim are gone, since only then is it certain whether the symptom was expected.
//     On a node that failed first, as soon as it has ended.
//   - lease GC, recover, the root: the disruption closes. An old kubelet can make its Lease again until then.
//
// An action that was taken goes with its step. All that is left goes at the close, withheld actions too.
//
// Spans that have settled share the record's next write. drain and terminate wait at most 10 seconds for one, and the others
// a minute. Past 2,000 spans, the rest of a trace waits for the close.
//
// # IDs and links
//
// The trace ID is a hash of the Node's UID, or else the NodeClaim's, and an anchor that every observer reads the same: the
// time of DisruptionReason, else the resourceVersion at which the taint appeared, else the deletion; for a drain under a
// cordon, the first eviction; for a failed node, the time of its Ready condition. Span IDs follow from the trace ID. So a
// restart, a second replica, or an audit of a recording gives the same IDs, and the stored record pins them. Logs hold no
// UID, so an audit of logs alone gives other IDs.
//
// Span links, with nodeobit.relation, join the nodes of one command (same-command) and a node and its replacement (replaces,
// replaced-by). Only Karpenter's log names a command, and nothing names a replacement. So a command is otherwise the nodes
// that Karpenter took for one cause within a second, and a replacement is the NodeClaim that it launched for that cause
// within the next 5.
//
// A birth's trace ID is a hash of the NodeClaim's UID, or else the Node's.
package tracing
