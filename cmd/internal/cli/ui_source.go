package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"

	"github.com/nodeobit/nodeobit/cmd/internal/check"
	"github.com/nodeobit/nodeobit/cmd/internal/ui"
	"github.com/nodeobit/nodeobit/enforcer"
	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
)

// source picks the most that the user may read, and returns what keeps a board current with it.
func (u *uiCommand) source(ctx context.Context, cmd *cobra.Command) (func(context.Context, *ui.Board), error) {
	config, err := u.cluster.config()
	if err != nil {
		return nil, err
	}
	records, err := u.client()
	server, serverErr := discovery.NewDiscoveryClientForConfig(config)
	if err := errors.Join(err, serverErr); err != nil {
		return nil, err
	}
	log := u.logging.start(cmd.ErrOrStderr())
	c := &ui.Cluster{
		Records: records, Log: log, Forecast: u.forecast, BringUpToDate: u.bringUpToDate,
		Installation: func(ctx context.Context) ui.Installation {
			found := u.upkeep(ctx)
			return ui.Installation{IsUp: !found.until.IsZero(), DownSince: found.downSince}
		},
		Ping: func(ctx context.Context) error { return server.RESTClient().Get().AbsPath("/version").Do(ctx).Error() },
	}
	if u.namespace != "" {
		c.Filter.Namespaces = []string{u.namespace}
	}
	adopted := u.adoptInstalledConfig(ctx, cmd.Flags())
	options := enforcer.Options{Config: config, Log: log, Translator: u.translator, Model: u.model, Settings: u.settings}
	c.Observer, c.NoObserver = enforcer.NewObserver(ctx, options)
	if c.NoObserver == nil && adopted != "" { // without an observer, the page judges nothing
		warn(cmd.ErrOrStderr(), "%s", adopted)
	}
	if !errors.Is(c.NoObserver, enforcer.ErrForbidden) {
		return c.Run, c.NoObserver
	}
	_, err = records.List(ctx, metav1.ListOptions{Limit: 1})
	switch err = explainRecords(err); {
	case errors.Is(err, errMayNotRead):
		return u.teamSource(ctx)
	case err != nil:
		return nil, errors.Join(c.NoObserver, err)
	}
	return c.Run, nil
}

func (u *uiCommand) teamSource(ctx context.Context) (func(context.Context, *ui.Board), error) {
	namespace, err := u.cluster.namespaceOr(u.namespace)
	if err != nil {
		return nil, err
	}
	team := ui.Team{Namespace: namespace, Read: func(ctx context.Context) ([]v1alpha1.WorkloadDisruption, error) {
		return u.readTeam(ctx, []string{namespace}, func(*v1alpha1.WorkloadDisruption) bool { return true })
	}}
	_, err = team.Read(ctx)
	return team.Run, err
}

func (u *uiCommand) forecast(ctx context.Context) (check.Result, error) {
	config, err := u.cluster.config()
	if err != nil {
		return check.Result{}, err
	}
	state := check.NewCluster()
	var skipped []omission
	l, err := newLister(config, state, func(o omission) { skipped = append(skipped, o) })
	if err == nil {
		err = l.listCluster(ctx, u.namespace, state)
	}
	if err != nil {
		return check.Result{}, err
	}
	u.cluster.examine(ctx, l.builtIn, &state.Installation)
	result, err := check.Run(state, check.Scope{Namespace: u.namespace}, u.settings)
	result.Skipped = sentencesOf(skipped)
	return result, err
}
