package syncer

import (
	"slices"
	"testing"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

func TestDueProviders(t *testing.T) {
	const complete, progressing, failed = v1alpha1.RolloutComplete, v1alpha1.RolloutProgressing, v1alpha1.RolloutFailed
	var (
		waiting  = progress{step: restart}
		quiet    = progress{step: updateRecord}
		applied  = progress{tuned: true, pods: complete}
		rolling  = progress{tuned: true, pods: progressing}
		crashing = progress{tuned: true, pods: failed}
		excluded = progress{step: restart, restores: true, pods: complete}
		refused  = progress{step: restart, refused: true}
		resting  = progress{step: restart, refused: true, backingOff: true}
	)
	restored := func(rollout v1alpha1.RolloutState, down bool) progress {
		return progress{step: finishRestore, restores: true, pods: rollout, down: down}
	}
	outdated := func(rollout v1alpha1.RolloutState) progress { return progress{step: restart, pods: rollout} }

	for name, tc := range map[string]struct {
		providers []progress
		want      []int
	}{
		"nothing is left to do":             {[]progress{applied, {}}, nil},
		"the first waiting provider goes":   {[]progress{applied, waiting, waiting}, []int{1}},
		"records are updated together":      {[]progress{waiting, quiet, quiet}, []int{1, 2}},
		"records do not wait for a rollout": {[]progress{rolling, crashing, quiet}, []int{2}},
		"a rollout blocks the rest":         {[]progress{waiting, rolling}, nil},
		"a rollout holds a restore":         {[]progress{rolling, excluded}, nil},
		"a failure stops the rest":          {[]progress{crashing, waiting, refused}, nil},
		"a failure does not stop a restore": {[]progress{crashing, waiting, excluded}, []int{2}},
		"an edit reaches a failure first":   {[]progress{waiting, outdated(failed)}, []int{1}},
		"an edit reaches a rollout first":   {[]progress{outdated(failed), outdated(progressing)}, []int{1}},
		"an edit waits for another rollout": {[]progress{outdated(progressing), rolling}, nil},
		"a paused provider holds nobody":    {[]progress{{tuned: true}, waiting}, []int{1}},
		"an unrelated failure holds nobody": {[]progress{{pods: failed}, waiting}, []int{1}},
		"a restore blocks the rest":         {[]progress{restored(progressing, false), excluded, waiting}, nil},
		"a complete restore is finished":    {[]progress{restored(complete, false), excluded}, []int{0}},
		"a failed restore is finished":      {[]progress{restored(failed, false), waiting}, []int{0}},
		"a restore with no pod is finished": {[]progress{restored(progressing, true), waiting}, []int{0}},
		"a refused provider is skipped":     {[]progress{refused, waiting}, []int{1}},
		"a refused provider is tried last":  {[]progress{resting, refused, applied}, []int{1}},
		"a refused provider also waits":     {[]progress{refused, rolling}, nil},
		"one failed patch keeps its place":  {[]progress{{step: restart, backingOff: true}, waiting}, []int{0}},
		"a refused record holds nobody":     {[]progress{{step: updateRecord, refused: true}, waiting}, []int{1}},
		"a tuned provider with no pod holds": {
			[]progress{{tuned: true, pods: progressing, down: true}, waiting}, nil,
		},
		"a refused provider's open rollout blocks the rest": {
			[]progress{{step: restart, refused: true, backingOff: true, pods: progressing}, waiting}, nil,
		},
		"a refused and excluded failure holds nobody": {
			[]progress{{step: restart, restores: true, refused: true, pods: failed}, waiting}, []int{1},
		},
		"a failure whose record is refused still stops the rest": {
			[]progress{{step: updateRecord, tuned: true, refused: true, pods: failed}, waiting}, []int{0},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := dueProviders(tc.providers); !slices.Equal(got, tc.want) {
				t.Errorf("the providers %v are due, want %v", got, tc.want)
			}
		})
	}
}
