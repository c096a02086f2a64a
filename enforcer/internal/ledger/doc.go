// Package ledger keeps the live verdicts: it folds what the watches see, judges the machines that
// changed, and wakes the controllers.
//
// A machine is judged on each change, and once a second without one. From 50 machines on, the urgent work comes first:
//
//   - A change to a pod, an action of ours, or a change to the Node that states no new fact waits half a second, and shares a
//     judgement with those that follow. From the terminate call to the Node's end it does not wait, since it can release the
//     node. Any other change is judged at once.
//   - Without a change, an open disruption is judged every 5 seconds at the slowest, and one that has ended every 12.
//   - The verdict of a node that went without a finding rests, even while its instance or a workload is awaited. Between judgements
//     only its outline is kept, which is all that a scrape needs. Whoever asks for the whole verdict has it derived anew.
//
// In an overload, the half second becomes 3, and [Ledger.Postpones] has Events and the writes of records wait for up to 2 minutes.
package ledger
