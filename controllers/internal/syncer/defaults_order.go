package syncer

import (
	"slices"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// step is what the next patch would do to a provider.
type step int

const (
	// noStep means that the Deployment has the current defaults.
	noStep step = iota
	// updateRecord changes the record and leaves the arguments as they are.
	updateRecord
	// restart changes the arguments, and so starts a rollout.
	restart
	// finishRestore removes the empty defaults that mark a restoring rollout in the record.
	finishRestore
)

// progress holds the facts about one provider that decide the order of the rollouts.
// Only refused and backingOff are not stored in the cluster. A new leader rediscovers them by trying a patch.
type progress struct {
	step step
	// restores is true if no DefaultTuning has settings for the provider.
	restores bool
	// tuned is true if the Deployment has the wanted arguments, and the defaults set some of them.
	tuned bool
	// pods is the state of the rollout. It is empty if the defaults never reached the Deployment or it starts no pods.
	pods v1alpha1.RolloutState
	// down is true if the Deployment is unavailable, and a rollout cannot be the cause.
	down bool
	// refused is true if several patches in a row have failed. backingOff is true until the retry is due.
	refused, backingOff bool
}

func (s progress) waits() bool { return s.step == updateRecord || s.step == restart }

// rollsOut reports whether the other providers must wait for this provider's new pods.
// A provider that is down without the current defaults may never get a pod, so nobody waits for it.
func (s progress) rollsOut() bool {
	return s.pods == v1alpha1.RolloutProgressing && (s.tuned || !s.down)
}

// failed reports whether the provider's pods fail with the current defaults.
func (s progress) failed() bool { return s.pods == v1alpha1.RolloutFailed && s.tuned }

// dueProviders returns the indexes of the providers to patch now: every provider whose patch restarts nothing, or
// else the one provider that restarts next. A refused provider is retried only when no other provider is due.
func dueProviders(providers []progress) []int {
	if due := dueAmong(providers, func(s progress) bool { return !s.refused }); len(due) > 0 {
		return due
	}
	return dueAmong(providers, func(s progress) bool { return s.refused && !s.backingOff })
}

func dueAmong(providers []progress, eligible func(progress) bool) (due []int) {
	for i, s := range providers {
		if eligible(s) && (s.step == updateRecord || s.step == finishRestore && !s.rollsOut()) {
			due = append(due, i)
		}
	}
	blocks := func(s progress) bool { return s.rollsOut() && s.step != restart }
	if len(due) > 0 || slices.ContainsFunc(providers, blocks) {
		return due
	}
	// A failure stops the defaults from spreading. Removing defaults must always work.
	stopped := slices.ContainsFunc(providers, progress.failed)
	first := func(preferred func(progress) bool) []int {
		for i, s := range providers {
			if s.step == restart && eligible(s) && (s.restores || !stopped) && preferred(s) {
				return []int{i}
			}
		}
		return nil
	}
	// The newest edit is probably the fix for a rollout that earlier defaults left unfinished or failed.
	if slices.ContainsFunc(providers, progress.rollsOut) {
		return first(progress.rollsOut)
	}
	unfinished := func(s progress) bool { return s.pods != "" && s.pods != v1alpha1.RolloutComplete }
	if due := first(unfinished); due != nil {
		return due
	}
	return first(func(progress) bool { return true })
}
