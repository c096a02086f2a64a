// Package derive turns the evidence about one machine into its disruptions. It changes nothing that it is given,
// so the same [Input] always gives the same result.
//
//	Input ─> lives (a name can be reused) ─> drafts (a life can be disrupted many times) ─> stages ─> Disruption
//
// # When a disruption opens and closes
//
// Names are reused, and one node can be disrupted many times. A disruption opens when one of these happens:
//
//   - A disruptor taints the node, or Karpenter asks for its reboot.
//   - Its Node or NodeClaim is deleted.
//   - A cordoned node starts losing pods to evictions, has an eviction held by surge, or is emptied by deletions.
//   - A node that was Ready stops being so.
//   - In files with no watch: a disruptor logs its drain, or the kubelet says that the machine has rebooted.
//
// Consolidatable, Drifted or a cordon alone opens nothing. Nor does a new node's first NotReady, or the end of a Fargate node
// with its pod. A NodeClaim that never had a Node counts only if it timed out.
//
// It closes a settling time after its outcome is known and its NodeClaim is gone, since the shutdown, the Lease and pod
// garbage collection can all follow the Node's deletion. It also stays open while a displaced workload is awaited.
//
// # Evidence
//
//   - Order does not matter. The tracker only collects a set of facts for each Node and NodeClaim, and derives disruptions
//     from it anew. Duplicates, and whether the Node or its NodeClaim came first, change nothing.
//   - State is the evidence. Events are lossy. Beside a watch they add to a disruption but never open one.
//   - Our own writes are never evidence of a cause.
//   - A finding needs proof. What the evidence cannot show is listed as not known, with what to collect.
//   - Evidence ends. In an audit, nothing is known to last beyond the end of the files that tell of the node. A drain that is
//     still open there was "last seen at" that time, whatever later files say about other nodes.
//   - Clusters do not mix. Files that share an object's UID are one cluster's. Recordings that share none are judged apart.
//     So are recordings that were joined into one file. Any other file goes with the recording that shares the most node
//     names with it.
//
// # Time
//
//   - The order of the watch beats the stamps. Most stamps are whole seconds, so two stamps prove an order only if they are
//     over 2 seconds apart. The changes of one object arrive in their true order, and that order holds within a second too. A
//     time that is only a bound is marked as inferred.
//   - A kubelet's clock can be wrong. Each renewal of its Lease has the kubelet's stamp and the time at which the API server
//     stored it. The difference corrects every stamp that the kubelet writes. An obituary mentions an offset of over 5
//     seconds. A recording that lacks the server's time has the arrival instead; the smallest delay then counts, so a late
//     watch is not taken for a slow clock.
//   - A stamp can be old. A kubelet that comes back reports its pods as Ready since before it left. So a change is dated no
//     earlier than the state that the watch showed before it.
//   - The Lease says whether a kubelet lives. A kubelet that has not renewed its Lease for 25 seconds is silent, even while
//     its Node reads as Ready. Nothing is suppressed or released for it. A node whose renewals keep arriving is not lost,
//     even while it reads as Unknown. (The 25 seconds are five eighths of the Lease's duration, which is 40 seconds by
//     default.)
//   - Silence proves nothing while no renewal could arrive. When the renewals of all living nodes stop at once, the API
//     server or our watch may be away. The 25 seconds then count from the first renewal that arrives again, or from the write
//     of Unknown.
package derive
