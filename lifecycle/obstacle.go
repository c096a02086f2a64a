package lifecycle

import "time"

// ObstacleReason is why a workload's new pod is not Ready.
type ObstacleReason string

// The reasons, in the order in which a pod meets them.
const (
	NoNewPod        ObstacleReason = "no-new-pod"
	QuotaFull       ObstacleReason = "quota"
	CreateRefused   ObstacleReason = "create-refused"
	PoolAtLimit     ObstacleReason = "pool-limit"
	Unschedulable   ObstacleReason = "unschedulable"
	VolumeAttached  ObstacleReason = "volume-attached"
	VolumeFails     ObstacleReason = "volume"
	ImageNotPulled  ObstacleReason = "image"
	CannotStart     ObstacleReason = "cannot-start"
	StillStarting   ObstacleReason = "starting"
	CrashLoops      ObstacleReason = "crash-loop"
	NotTurningReady ObstacleReason = "not-ready"
	PodFailed       ObstacleReason = "failed"
)

// Obstacle keeps a workload from having a ready pod.
type Obstacle struct {
	Reason ObstacleReason `json:"reason"`
	// Pod is the new pod, if there is one.
	Pod string `json:"pod,omitempty"`
	// Detail is what the scheduler, Karpenter or the kubelet said, where that cannot quote the pod's spec.
	Detail string `json:"detail,omitempty"`
}

// Shortfall is a workload that lacks a ready pod, and why.
type Shortfall struct {
	Workload
	Obstacle Obstacle `json:"obstacle"`
}

// Startup is the state of a replica that is not Ready, and has not been told to stop or never got a node.
type Startup struct {
	Workload
	Pod, UID string
	Created  time.Time
	// Unschedulable, Bound and Running say how far it has come. Dropped is true if it was deleted before it got a node.
	Unschedulable, Bound, Running, Dropped bool
	Obstacle                               Obstacle
}

// Complaint is an Event that names an obstacle of a pod, or of the controller that should create one.
type Complaint struct {
	About    Workload
	At       time.Time
	Obstacle Obstacle
}

// Scale is how many replicas a workload's spec asks for. It is not Known once the workload is deleted, since its pods may stay.
type Scale struct {
	Workload
	Replicas int32
	Known    bool
	Strategy Strategy
}

// Strategy is a Deployment's, if it rules out a pod beyond its replicas. It is empty otherwise, and while it is not known.
type Strategy string

// The strategies.
const (
	StrategyRecreate Strategy = "recreate"
	StrategyNoSurge  Strategy = "max-surge-0"
)

// FailedJob is a Job that will not be retried.
type FailedJob struct {
	Workload
	At time.Time `json:"at"`
	// Reason is BackoffLimitExceeded or PodFailurePolicy.
	Reason string `json:"reason"`
	Source Source `json:"-"`
}
