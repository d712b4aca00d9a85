// Package providermetrics reads a provider's own metrics to say whether its
// worker counts took effect, what holds it back, and what to change.
//
// It is pure: [Advise] takes two samples and a planned provider, and returns a
// verdict with its evidence. Package scrape gets the samples.
package providermetrics
