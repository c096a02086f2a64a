// Informer is the benchmarks' baseline for memory: client-go's informers on Pods and Nodes, with every object stripped to what a
// disruption needs. It takes a kubeconfig, and an address on which it answers once it has listed them.
package main

import (
	"log"
	"net/http"
	"os"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

func main() {
	config, err := clientcmd.BuildConfigFromFlags("", os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	config.ContentType = runtime.ContentTypeProtobuf
	factory := informers.NewSharedInformerFactoryWithOptions(kubernetes.NewForConfigOrDie(config), 0, informers.WithTransform(strip))
	factory.Core().V1().Pods().Informer()
	factory.Core().V1().Nodes().Informer()
	factory.Start(nil)
	factory.WaitForCacheSync(nil)
	log.Fatal(http.ListenAndServe(os.Args[2], http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})))
}

func strip(object any) (any, error) {
	switch o := object.(type) {
	case *corev1.Pod:
		pod := &corev1.Pod{ObjectMeta: stripMeta(o.ObjectMeta)}
		pod.Spec.NodeName, pod.Spec.TerminationGracePeriodSeconds = o.Spec.NodeName, o.Spec.TerminationGracePeriodSeconds
		pod.Status.Phase = o.Status.Phase
		for _, c := range o.Status.Conditions {
			if c.Type == corev1.PodReady || c.Type == corev1.DisruptionTarget {
				pod.Status.Conditions = append(pod.Status.Conditions, c)
			}
		}
		return pod, nil
	case *corev1.Node:
		return &corev1.Node{ObjectMeta: stripMeta(o.ObjectMeta), Spec: o.Spec, Status: corev1.NodeStatus{Conditions: o.Status.Conditions}}, nil
	}
	return object, nil
}

func stripMeta(m metav1.ObjectMeta) metav1.ObjectMeta {
	m.ManagedFields, m.Annotations, m.GenerateName = nil, nil, ""
	return m
}
