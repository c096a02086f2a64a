package check

import (
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"

	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/rules"
)

// Installation is what is known of the cluster's own nodeobit.
type Installation struct {
	// Namespace has its leader's Lease and its pause switch. It is empty if that is not known.
	Namespace string
	// IsWorking is true if it is known to have a leader, and nobody has paused it.
	IsWorking bool
	// Halt, if set, says why its actions protect nobody now, and Remedy is the command that shows or ends that.
	Halt, Remedy string

	// actions are those whose webhooks are registered.
	actions map[rules.ActionName]bool
	// isHidden is true if the reader may not see those.
	isHidden bool
}

// hasActions reports whether any action that protects workloads can be on.
func (i *Installation) hasActions() bool { return len(i.actions) > 0 }

func (i *Installation) addWebhooks(configuration *registrationv1.MutatingWebhookConfiguration) {
	for _, hook := range configuration.Webhooks {
		action, isOurs := strings.CutSuffix(hook.Name, ".nodeobit.dev")
		if !isOurs {
			continue
		}
		i.actions[rules.ActionName(action)] = true
		i.Namespace = configuration.Annotations[kube.NamespaceAnnotation]
		if service := hook.ClientConfig.Service; service != nil {
			i.Namespace = service.Namespace
		}
	}
}

// protects reports whether the action is on and at work, and the namespace has opted in.
func (c *Cluster) protects(action rules.Action, namespace string) bool {
	return c.Installation.actions[action.Name] && c.Installation.Halt == "" && c.isProtected[namespace]
}

// howToProtect names, as a command, what is still missing for the action to protect the namespace.
func (s *survey) howToProtect(namespace string, action rules.Action) string {
	installed, name := &s.cluster.Installation, string(action.Name)
	isOn, isProtected := installed.actions[action.Name], s.cluster.isProtected[namespace]
	switch {
	case isProtected && installed.isHidden:
		return "rely on " + name + ", if the cluster's owner has turned it on: its namespace has the label " + kube.ProtectLabel
	case isProtected && isOn && installed.Halt != "":
		return "get " + name + " to work again, since " + installed.Halt + ": " + installed.Remedy
	case isProtected:
		return "enforce " + name
	case installed.isHidden:
		return "ask the cluster's owner whether " + name + " is on, and to " + rules.HowToProtect(namespace)
	case isOn:
		return "let " + name + " " + rules.HowToProtect(namespace)
	}
	return rules.HowToProtect(namespace, action.Name)
}

// doubts says what is not known of the actions that are taken to protect workloads.
func (i *Installation) doubts() []rules.NotKnown {
	switch {
	case !i.hasActions() || i.Halt != "":
		return nil
	case i.IsWorking:
		return []rules.NotKnown{{
			Question: "whether nodeobit has paused its actions by itself, as it does when many nodes are lost",
			Collect:  "its metric nodeobit_enforcement_paused",
		}}
	}
	return []rules.NotKnown{{
		Question: "whether nodeobit is running and not paused, which is assumed for the workloads that it protects",
		Collect:  "`nodeobit doctor`",
	}}
}

// warning is for the reader of any result, since a workload with no finding may rely on the actions too.
func (i *Installation) warning() string {
	if i.Halt == "" {
		return ""
	}
	return "No workload is protected now, since " + i.Halt + ". Run " + i.Remedy + "."
}
