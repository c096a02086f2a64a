// Package evidence reads the files that people have into observations. It goes by content, never by name.
//
//	file ─> frame ─> entries ─> format ─> collect ─> observations
//
// These are in internal. frame finds the entries, whatever wraps them. format knows what an entry means. collect settles what needs
// several entries or files. format imports the other two, which do not know each other. Below all three, stamp reads times and skip
// counts what was not used.
//
// # Ages
//
// kubectl prints 14m, and not when it ran. The ages are counted back from the first of these that the evidence has:
//
//   - The Lease of a living node, in describe node: its last renewal, which can be 10 seconds early.
//   - A date for a step that the Events show too, such as a deletion, or the only time that the node went down: that date,
//     plus the step's age.
//   - The heartbeat of a living node, in describe node: that heartbeat, which can be 5 minutes old.
//   - No date for that node: the times are relative.
//   - Dates for that node, but none of the above: its Events are skipped.
//
// Relative times give order and durations, as exactly as kubectl prints them: to the minute from 10 minutes on. Rows of one
// age keep their order.
//
// Pastes that show some of the same Events are placed beside one another by those, and share a date if one of them has it.
// Others are taken as printed at one moment. An Event that repeats while a drain waits gives no date. Beside a recording of
// the same nodes, ages are skipped.
//
// The Events of describe without its line Name: are taken as those of one node, called unnamed. If other evidence names any
// node, they are skipped.
//
// # Stray times
//
// One Event from 2037 must not make a drain last for years. These are skipped, and the report says so:
//
//   - A few records, or one stamp of an object, more than a day ahead of both this machine's clock and the rest of the
//     evidence.
//   - One line of a recording that is more than a day after all its other lines.
//   - One log line or Event that tells of no disruption, and is more than a week after the rest of its file.
//
// In the last two cases the gap must also be longer than the rest of the file lasts.
//
// # Two dumps of one object
//
// The state with the higher resourceVersion is the newer. If that does not decide, the one with the later stamp is. If
// neither decides and the two differ, the report says so, and --fail-on exits 2. The names and the order of the files decide
// nothing. In the output of kubectl get -w, the later state is the newer.
//
// YAML has no closing mark. A list counts as cut off if it lacks the kind: List that kubectl writes last. So does the last
// object of a file if it lacks a field that the API server always writes, such as a pod's status.phase.
//
// # What is inferred
//
//   - A pod's name, when nothing gives its owner: web-7d5bc796c-xr9jz, db-0 and report-29814544-2zfxq are workloads.
//     agent-x2x4z is a DaemonSet's only if it arrived during the shutdown. No rule counts any other as a workload.
//   - A kubelet stops a pod within 30 seconds of a cordon, or under a cordon in the 10 minutes before the node went down and
//     was removed: the node is being drained.
//   - A dump shows a pod that Karpenter's drain awaits, and its Node still Ready: the pod was there at the Node's last
//     heartbeat.
//   - Karpenter's log chooses a node again, or nothing follows a choice for an hour: the first command was cancelled by a
//     restart.
//   - A pod is deleted for a deadline that only one node has: it ran on that node.
//   - A NodeClaim goes 15 to 25 minutes after its creation, and never registered: a registration timeout.
//   - Karpenter takes one NodeClaim and one node within 5 seconds, and nothing names both: they are one machine. If it takes
//     several for one cause, the nodes get that cause.
//   - Karpenter takes a NodeClaim, and no node without one goes within 10 minutes: it is reported under the NodeClaim's name.
//   - The kubelet's Rebooted Event, with nothing before it: the node went down and is back, for a cause that is not known.
//   - A deadline that leaves no time: node repair.
//   - A journal's short host name, or an instance ID that is a node's name: the same machine.
//   - One line calls a node by a masked name and a plain one: the two are joined. Otherwise all that bears one masked name is
//     taken as one node, and standard error says so.
package evidence
