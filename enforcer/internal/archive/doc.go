// Package archive keeps each disruption as a NodeDisruption record, and delivers its trace from there.
//
// The controllers emit spans as their steps settle. The record's next write seals them, and only what a record
// holds is sent. Each write is guarded by the record's version, so one process wins it, and every later
// attempt, by any replica or release, sends the same bytes. state.go has the life of a record.
//
// Every replica follows the records, and only the leader writes them. Where there can be none, the sealed
// spans wait in memory instead.
//
// # Writes
//
// A consolidation usually takes five writes: opened, terminating, gone, closed and sent. Spans that have settled share those
// writes. Waiting for a replacement or for volumes, a serious finding, an action, or spans that find no write to share can
// each add one. An outage adds one as it begins, one a minute while it lasts, and one when it ends. Otherwise the passing
// of time adds none, and an idle cluster sees only the leader's Lease renewed.
//
//   - One open record: 4 prompt updates, then one a minute. As many again tell that workloads are down or back.
//   - All records: 60 writes a second.
//   - Records of nodes that failed first: 4 a second after a burst of 12, since they fail together when the control plane is
//     ill.
//   - In an overload: a record with no serious finding is written as it opens and ends, and else once in 2 minutes.
//   - After a failed write: all writes pause, from 1 second up to 30. After 2 minutes of that, closed disruptions are counted
//     in the metrics, and up to 16 MiB of them wait in memory. Their spans are sent once they can be stored.
//
// # Edits by hand
//
// An open record whose labels or summary are edited, or that is deleted, is written again. A closed one is not: if you delete
// one whose trace is unsent, that trace is lost and counted. An open record that the cluster does not bear out is closed
// within a minute, as cancelled if it had no outcome, and says so under "not known".
//
// A record that nodeobit cannot read, such as a damaged one or a later release's after a rollback, is left as it is until
// retention removes it like any other. If its disruption is still under way, nodeobit follows it from memory, and still logs
// it and sends its trace.
//
// # Delivery
//
// Spans are sent from their stored record. Once the root has gone, the record is marked done. After a kill, the spans that
// the record does not yet show as sent go again, as exact copies.
//
//   - If the collector is down, hangs, or answers 429, 503, 401 or 404: tries again, about every 15 seconds at the slowest,
//     for as long as the record is kept.
//   - If it asks for a pause, with Retry-After or gRPC's RetryInfo: sends nothing for that long, up to an hour.
//   - If it answers with anything but OTLP, such as a sign-in page or a redirect to one: counts it as down.
//   - If it refuses a request as malformed or too large: halves it, and gives up only the single spans that are refused. If
//     it refuses an empty request too, as a port that wants TLS does, it counts as down.
//   - If it reports a partial success: does not send it again, as OTLP requires, and counts the trace as rejected. If no span
//     was rejected, it only logs the warning.
//
// None of these delays suppression, actions or records. The metrics show what waits and what was dropped.
//
// # Without records
//
// Without the CRD or the permissions, run says so and works from memory; it notices a CRD that is installed later. Up to 16
// MiB of traces then wait for the collector, about 4,000. An orderly stop sends them, and a kill loses them.
//
// With --leader-elect and no records, one replica cannot know what another has sent. So a trace goes whole at its close,
// unless it stalls, and a disruption that closes while neither replica leads is sent by the next leader. Without
// --leader-elect, spans go as they settle. After a restart or a change of leader, spans that had gone are sent again under
// other IDs, so that no ID has two contents.
//
// # Records of 0.1.0
//
// Release 0.1.0 stored no spans. Its records open as they are, its open ones go on, and its unsent traces are sealed and
// delivered. If it was killed after it sent spans and before it noted that, those spans arrive twice.
//
// After a rollback to 0.1.0, that release sends an open disruption's whole trace at its close, with the spans that had
// already gone. They have the same IDs, but its own version and times.
//
// The chart upgrades the CRD. Without the chart, run kubectl apply -f deploy/crds first. The old CRD has no room for spans,
// so nodeobit warns, and each trace waits for its close.
package archive
