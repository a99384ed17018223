// Package metrics declares everything that a process reports to Prometheus.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Registry holds the metrics below, plus the Go runtime and process metrics. No label holds a
// run, a host or a URL, so an audited site cannot increase the number of time series.
var Registry = func() *prometheus.Registry {
	r := prometheus.NewRegistry()
	r.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return r
}()

func counter(name, help string, labels ...string) *prometheus.CounterVec {
	opts := prometheus.CounterOpts{Namespace: "crawlsight", Name: name, Help: help}
	return promauto.With(Registry).NewCounterVec(opts, labels)
}

func seconds(name, help string, labels ...string) *prometheus.HistogramVec {
	return promauto.With(Registry).NewHistogramVec(prometheus.HistogramOpts{
		Namespace: "crawlsight",
		Name:      name,
		Help:      help,
		Buckets:   prometheus.ExponentialBuckets(0.001, 3, 11),
	}, labels)
}

// The metrics.
var (
	Messages = counter("messages_total",
		"Messages handled, by result: done, retried or given_up.", "service", "queue", "result")
	Redeliveries = counter("redeliveries_total",
		"Messages received that had been delivered before.", "service", "queue")
	Handling = seconds("handling_seconds",
		"Time to handle a message or a batch, including rate-limit waits.", "service", "queue")
	Outcomes = counter("outcomes_total",
		"Outcomes of pages, renders, probes, runs and loads of logs.", "of", "outcome")
	FirstByte = seconds("first_byte_seconds",
		"Time to the first byte of a site's response, by status class, or none.", "status")
	Backoffs = counter("backoffs_total",
		"Times that requests to a host were slowed or paused, by cause.", "step", "cause")
	Alerts = counter("alerts_total",
		"Alerts and delivery attempts, by result: raised, delivered, failed or abandoned.", "result")
	Ticks = counter("scheduled_total",
		"Scheduled times that this replica acted on, by result: started, failed, overlapped or missed.", "result")
)

// QueueDepth is collected from the broker on each scrape.
var QueueDepth = prometheus.NewDesc("crawlsight_queue_depth",
	"Messages waiting or being processed, over all runs. Every replica reports the same figure.",
	[]string{"service", "queue"}, nil)

// A counter that first appears with the value 1 has not increased, as Prometheus sees it. These are alerted on.
func init() {
	for _, outcome := range [][]string{{"run", "done"}, {"run", "failed"}, {"render", "no_browser"}, {"logs", "failed"}} {
		Outcomes.WithLabelValues(outcome...)
	}
	for _, result := range []string{"failed", "abandoned"} {
		Alerts.WithLabelValues(result)
	}
	for _, result := range []string{"failed", "overlapped", "missed"} {
		Ticks.WithLabelValues(result)
	}
}
