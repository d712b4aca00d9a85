package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"

	"github.com/capiflags/capiflags/internal/providermetrics"
	"github.com/capiflags/capiflags/internal/providermetrics/scrape"
	"github.com/capiflags/capiflags/internal/report"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/yamledit"
)

const (
	liveInterval    = 30 * time.Second
	historyInterval = time.Hour
)

type adviseCommand struct {
	cluster          clusterFlags
	input            inputFlags
	output           *format
	provider         string
	interval         time.Duration
	serviceAccount   string
	before, after    string
	prometheus       string
	prometheusToken  string
	prometheusLabels []string
}

func newAdvise() *cobra.Command {
	var c adviseCommand
	cmd := &cobra.Command{
		Use:   "advise [PATH...]",
		Short: "Say from a provider's metrics what to set, and whether it took effect",
		Long: `Advise compares two samples of a provider's metrics. It says whether each worker
count took effect, what holds the provider back, and what to change. It changes
nothing; -o yaml prints the ProviderTuning to apply.

It reads each provider's leader by port-forward, or a Prometheus server, or two
saved scrapes. Saved scrapes need the provider's Deployment and any tuning as
PATHs; with Prometheus, PATHs take the place of the cluster.

It exits with 1 when a worker count did not take effect, and with 2 when the
metrics cannot be read. Any verdict exits with 0.`,
		Example: `  capiflags advise --service-account monitoring/metrics-reader
  capiflags advise --provider vsphere --prometheus http://localhost:9090 -o yaml | kubectl apply -f -
  capiflags advise --before a.txt --after b.txt --interval 25s deployment.yaml`,
		RunE: c.run,
	}
	flags := cmd.Flags()
	c.output = addFormat(cmd, formatText, formatJSON, formatYAML)
	flags.StringVar(&c.provider, "provider", "", "look at this provider only")
	flags.DurationVar(&c.interval, "interval", 0,
		"the time between the two samples (default 30s; 1h with --prometheus)")
	flags.StringVar(&c.serviceAccount, "service-account", "",
		"send secure endpoints a short-lived token of this ServiceAccount, as `[NAMESPACE/]NAME`")
	flags.StringVar(&c.before, "before", "", "the `FILE` with the earlier scrape")
	flags.StringVar(&c.after, "after", "", "the `FILE` with the later scrape")
	flags.StringVar(&c.prometheus, "prometheus", "", "read the history from the Prometheus server at this `URL`")
	flags.StringVar(&c.prometheusToken, "prometheus-token-file", "", "send Prometheus the bearer token in this `FILE`")
	flags.StringArrayVar(&c.prometheusLabels, "prometheus-label", nil,
		"read only series with this label, as `NAME=VALUE`; may be repeated")
	c.input.addFlags(cmd)
	c.cluster.addFlags(cmd)
	return cmd
}

func (c *adviseCommand) validate(cmd *cobra.Command, paths []string) error {
	saved, history := c.before != "" || c.after != "", cmd.Flags().Changed("prometheus")
	switch {
	case saved && history:
		return errors.New("give --prometheus or saved scrapes, not both")
	case saved && (c.before == "" || c.after == ""):
		return errors.New("give both --before and --after")
	case saved && !cmd.Flags().Changed("interval"):
		return errors.New("a scrape has no timestamp; give the time between the two with --interval, as in 25s")
	case saved && len(paths) == 0:
		return errors.New("name the file with the provider's Deployment, as `kubectl get deployment -o yaml` prints it")
	case cmd.Flags().Changed("interval") && c.interval < time.Second:
		return errors.New("--interval must be 1s or more")
	case len(paths) > 0 && !saved && !history:
		return errors.New("files need --before and --after, or --prometheus; leave them out to read a cluster's pods")
	case !history && (c.prometheusToken != "" || len(c.prometheusLabels) > 0):
		return errors.New("--prometheus-label and --prometheus-token-file need --prometheus")
	}
	return nil
}

func (c *adviseCommand) run(cmd *cobra.Command, paths []string) error {
	if err := c.validate(cmd, paths); err != nil {
		return err
	}
	providers, err := c.providers(cmd, paths)
	if err != nil {
		return err
	}
	source, err := c.source(cmd, providers)
	if err != nil {
		return err
	}
	stopCountdown := func() {}
	if _, live := source.(*scrape.Live); live {
		stopCountdown = showCountdown(cmd.ErrOrStderr(), cmp.Or(c.interval, liveInterval))
	}
	windows, failures := make([]providermetrics.Window, len(providers)), make([]error, len(providers))
	var reading sync.WaitGroup
	for i := range providers {
		reading.Go(func() { windows[i], failures[i] = source.Window(cmd.Context(), &providers[i]) })
	}
	reading.Wait()
	stopCountdown()

	// A provider that cannot be read does not prevent advice on the others.
	var all []providermetrics.Advice
	for i, p := range providers {
		if failures[i] == nil {
			all = append(all, providermetrics.Advise(p, windows[i]))
		} else if c.before == "" {
			failures[i] = fmt.Errorf("%s: %w", p.Target.Plan.Provider, failures[i])
		}
	}
	if len(all) > 0 {
		failures = append(failures, c.write(cmd, all))
	}
	ineffective := slices.ContainsFunc(all, func(a providermetrics.Advice) bool { return !a.TookEffect() })
	return cmp.Or(errors.Join(failures...), rejectIf(ineffective))
}

// source returns the source of samples that the flags select.
func (c *adviseCommand) source(cmd *cobra.Command, providers []providermetrics.Provider) (scrape.Source, error) {
	switch {
	case c.before != "" && len(providers) > 1:
		return nil, fmt.Errorf("scrapes are of one provider, but the files have %s and %s; choose with "+
			"--provider or --namespace, or name one file", providers[0].Target.Object, providers[1].Target.Object)
	case c.before != "":
		return scrape.Saved{Before: c.before, After: c.after, Interval: c.interval}, nil
	case cmd.Flags().Changed("prometheus"):
		return c.prometheusSource(cmd)
	}
	config, err := c.cluster.connection()
	if err != nil {
		return nil, err
	}
	return scrape.NewLive(config, c.serviceAccount, cmp.Or(c.interval, liveInterval))
}

func (c *adviseCommand) prometheusSource(cmd *cobra.Command) (_ scrape.Source, err error) {
	labels := model.LabelSet{}
	for _, pair := range c.prometheusLabels {
		name, value, found := strings.Cut(pair, "=")
		if !found || name == "" {
			return nil, fmt.Errorf("--prometheus-label %s: write NAME=VALUE, such as cluster=management",
				text.Quote(pair))
		}
		labels[model.LabelName(name)] = model.LabelValue(value)
	}
	var token string
	if c.prometheusToken != "" {
		if _, token, err = yamledit.ReadText(c.prometheusToken, cmd.InOrStdin()); err != nil {
			return nil, err
		}
	}
	return scrape.NewPrometheus(c.prometheus, strings.TrimSpace(token), labels, cmp.Or(c.interval, historyInterval))
}

func (c *adviseCommand) write(cmd *cobra.Command, all []providermetrics.Advice) error {
	stdout := cmd.OutOrStdout()
	if c.output.name != formatYAML {
		value := map[string][]providermetrics.Advice{"providers": all}
		return c.output.print(cmd, value, report.Advice(all, paletteFor(stdout)))
	}
	cmd.PrintErr(report.AdviceInBrief(all, paletteFor(cmd.ErrOrStderr())))
	separator := ""
	for _, a := range all {
		if a.Tuning != nil {
			if err := cmp.Or(report.Write(stdout, separator), report.WriteYAML(stdout, a.Tuning)); err != nil {
				return err
			}
			separator = "---\n"
		}
	}
	return nil
}
