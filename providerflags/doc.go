// Package providerflags knows the flags of each Cluster API provider release
// and turns generic settings into them.
//
// A [Registry] holds the releases: the embedded catalog from [Builtin], with
// flag sets laid on top by [Registry.With]. [Registry.Assign] finds the
// managers among a namespace's Deployments and pairs them with tunings.
// [Registry.Translate] then gives a [Plan] for one manager: its arguments, the
// source of each value, and the findings. It works in four steps:
//
//   - read takes from the tuning what is well-formed and allowed;
//   - override maps generic flags, and then the tuning, onto the release's flags;
//   - check finds what would stop the manager from starting;
//   - advise warns of what starts, but perhaps not as meant.
//
// The package takes values and returns values. It has no client, clock or
// logger, never changes its input, and is safe for concurrent use.
package providerflags
