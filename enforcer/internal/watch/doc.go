// Package watch follows the cluster and passes every change on, keeping nothing.
//
// An informer would hold each object, and on a server without streaming lists the whole first list at
// once. It would also hide what the model needs: where a list ended, and whether a watch has hung.
// A RetryWatcher would hide the last of these too: it swallows bookmarks, and resumes after a break of any length.
//
// # Reading
//
// NodeClaims and NodePools are picked up within 5 seconds of their CRD. Lists are read 250 objects at a time, and each object
// is reduced to a few fields and dropped. Built-in kinds come as protobuf, of which only the fields in fields.go are decoded.
// Pods are decoded one after another into the same memory.
//
// Each watch has an HTTP/1.1 connection of its own, and queues its changes while a disruption is judged. A busy one is read
// every 10 ms, or 100 ms for Leases, so that one read takes many changes. If every read of one connection fills its buffer for
// a quarter of a second, nodeobit is overloaded, and puts off what can wait.
//
// # When a watch is current
//
// A hung watch looks like a quiet one, so the API server is asked to end each watch, but that of Events, after 15 seconds. A
// watch is current if it ends on time and, if it was still delivering hundreds of changes, with the server's closing
// bookmark. If one has not been current for 35 seconds, nodeobit stops judging, suppressing and acting, and reports itself
// not ready. Once it has caught up, that time is marked as a gap. After a new list, whatever it lacked is taken as gone, at a
// time that is not known.
//
// An API server whose own cache lags behind etcd still ends its watches on time. So after each watch of the Leases, nodeobit
// lists a few of them, which is a consistent read. If the next watch does not deliver what that list showed, it is not
// current either.
package watch
