//go:build linux

package inspect

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fatal-guard/fatal-guard/guard/internal/stacks/target"
	"github.com/fatal-guard/fatal-guard/tombstone"
)

const (
	// A thread that runs is looked at until it has been seen enoughSamples times
	// outside the kernel, or for samplingTime if that is sooner.
	enoughSamples  = 1000
	samplingTime   = 800 * time.Millisecond
	sampleInterval = 100 * time.Microsecond
	// maxSampled bounds the threads that are sampled, so that each gets enough looks.
	maxSampled = 8
	// A frame is taken to return if it is missing from minMissing samples, and from one in missingOneIn
	// of those outside the kernel. Real loops were seen to leave their busiest callee far more often, or
	// never. The kernel is left out because a page fault may take one microsecond or a thousand.
	minMissing, missingOneIn = 2, 150
	// callbackPercent of the samples must be in the program's callbacks for one of them to be the place.
	callbackPercent = 5
	// runningPercent of the samples make a thread a running one. Threads that share a lock take turns.
	runningPercent = 20
)

// sample replaces the stack of each thread in ids with the part that stays.
// One look would find a loop in another of the functions that it calls each time.
func (in *inspection) sample(process target.Live, threads reader, ids []int, stacks []tombstone.Stack) []tombstone.Stack {
	samples := make(map[int][]tombstone.Stack)
	end := time.Now().Add(samplingTime)
	before, outsideKernel := process.PausesInKernel(), 0
	for looks := 1; outsideKernel < enoughSamples && time.Now().Before(end) && !in.outOfTime(); looks++ {
		rest := unix.NsecToTimespec(int64(sampleInterval))
		_ = unix.Nanosleep(&rest, nil) // time.Sleep takes a whole millisecond.
		for _, stack := range threads.stacks(ids) {
			if len(stack.Frames) > 0 {
				samples[stack.IDs[0]] = append(samples[stack.IDs[0]], stack)
			}
		}
		outsideKernel = looks - (process.PausesInKernel()-before)/len(ids)
	}
	for _, id := range ids {
		at := slices.IndexFunc(stacks, func(s tombstone.Stack) bool { return s.IDs[0] == id })
		switch {
		case len(samples[id]) == 0:
		case at >= 0:
			stacks[at] = steady(samples[id], outsideKernel)
		default: // The first look can miss a goroutine that is between two states.
			stacks = append(stacks, steady(samples[id], outsideKernel))
		}
	}
	return stacks
}

// threadsToSample returns the threads that run. In a busy process it looks a few
// times, since those that take turns or rest between rounds may be missed at first.
func (in *inspection) threadsToSample(threads reader, stacks []tombstone.Stack) (ids []int) {
	const maxLooks, lookInterval, fewThreads = 8, 3 * time.Millisecond, 64
	for look := 1; ; look++ {
		for _, stack := range stacks {
			if stack.State == tombstone.ThreadRunning && len(ids) < maxSampled && !slices.Contains(ids, stack.IDs[0]) {
				ids = append(ids, stack.IDs[0])
			}
		}
		if !in.Busy || look == maxLooks || len(stacks) > fewThreads || len(ids) == len(stacks) || time.Until(in.Deadline) < samplingTime {
			return ids
		}
		time.Sleep(lookInterval)
		stacks = threads.stacks(nil)
	}
}

// steady returns the stack that stands for all samples of a thread.
func steady(samples []tombstone.Stack, outsideKernel int) tombstone.Stack {
	running := slices.DeleteFunc(slices.Clone(samples), func(s tombstone.Stack) bool { return s.State != tombstone.ThreadRunning })
	isRunning := 100*len(running) >= runningPercent*len(samples)
	if !isRunning {
		samples = slices.DeleteFunc(samples, func(s tombstone.Stack) bool { return s.State == tombstone.ThreadRunning })
	}
	result := shared(samples, outsideKernel)
	// An event loop that never rests is itself the only frame that stays. The place is its busiest callback.
	if _, found := result.OwnFrame(); !found {
		if callbacks := fromOwnCode(samples); 100*len(callbacks) >= callbackPercent*len(samples) {
			result = shared(callbacks, outsideKernel)
		}
	}
	if isRunning {
		result.State = tombstone.ThreadRunning
	}
	return result
}

// fromOwnCode returns the samples that have own frames, without the frames outside those.
func fromOwnCode(samples []tombstone.Stack) (cut []tombstone.Stack) {
	for _, s := range samples {
		for len(s.Frames) > 0 && !s.Frames[len(s.Frames)-1].Own {
			s.Frames = s.Frames[:len(s.Frames)-1]
		}
		if len(s.Frames) > 0 {
			cut = append(cut, s)
		}
	}
	return cut
}

// shared returns the outer frames that nearly all samples have, each at its most frequent line.
func shared(samples []tombstone.Stack, outsideKernel int) tombstone.Stack {
	frameAt := func(depth int) func(tombstone.Stack) (tombstone.Frame, bool) {
		return func(s tombstone.Stack) (tombstone.Frame, bool) {
			if depth >= len(s.Frames) {
				return tombstone.Frame{}, false
			}
			return s.Frames[len(s.Frames)-1-depth], true
		}
	}
	// A walk that failed half way has another outermost frame, and is not counted.
	samples = commonest(samples, frameAt(0), functionOf)
	result, total := samples[0], len(samples)
	result.Frames = nil
	for depth := 0; ; depth++ {
		samples = commonest(samples, frameAt(depth), functionOf)
		if len(samples) == 0 || total-len(samples) >= max(minMissing, min(total, outsideKernel)/missingOneIn) {
			break
		}
		f, _ := frameAt(depth)(commonest(samples, frameAt(depth), lineOf)[0])
		result.Frames = append(result.Frames, f)
	}
	slices.Reverse(result.Frames)
	return result
}

// commonest returns the largest group of samples whose frames have one key.
func commonest(samples []tombstone.Stack, frameOf func(tombstone.Stack) (tombstone.Frame, bool), key func(tombstone.Frame) tombstone.Frame) (largest []tombstone.Stack) {
	groups := make(map[tombstone.Frame][]tombstone.Stack)
	for _, s := range samples {
		if f, ok := frameOf(s); ok {
			groups[key(f)] = append(groups[key(f)], s)
			if group := groups[key(f)]; len(group) > len(largest) {
				largest = group
			}
		}
	}
	return largest
}

// functionOf is equal for all frames of one function.
func functionOf(f tombstone.Frame) tombstone.Frame {
	if f.Module != "" {
		f.File = "" // A line may come from a macro or an included file.
	}
	return tombstone.Frame{Function: f.Function, File: f.File, Module: f.Module, Entry: f.Entry}
}

func lineOf(f tombstone.Frame) tombstone.Frame {
	if f.Line != 0 {
		f.Offset = 0
	}
	return f
}
