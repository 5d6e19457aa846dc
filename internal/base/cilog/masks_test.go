package cilog_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/fatal-guard/fatal-guard/internal/base/cilog"
)

func TestMaskedValues(t *testing.T) {
	for text, want := range map[string]string{
		"::add-mask::two words\r\nnext":                        "two words",
		"a\n  ::add-mask:: one \n::add-mask::two":              "one|two",
		"+ echo '::add-mask::it is'\n":                         "it is",
		"std::add :::aDD-MasK::one\n###VSO[task.setSecret]two": "one|two",
		"##vso[task.SetVariable variable=a]public":             "",
		"::add-mask::a%0Ab":                                    "a%0Ab|a\nb",
		"##[add-mask]old]form":                                 "old]form",
		"##vso[task.setsecret]50%AZP25":                        "50%AZP25|50%",
		"##vso[task.setvariable variable=a;isSecret=true]it":   "it",
		"##vso[task.setvariable variable=a]public":             "",
		"use ::add-mask:: to hide it":                          "",
		"::add-mask::\nnext":                                   "",
		"##vso[task.setsecret":                                 "",
	} {
		if got := strings.Join(cilog.MaskedValues(text), "|"); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestMaskWatcherFindsMasksHoweverTheStreamIsCut(t *testing.T) {
	const stream = "a\n::add-mask::plum\r\nb\n##[ADD-Mask]fig\n##vso[task.setsecret]quince\n::add-mask::unfinished"
	for size := 1; size <= len(stream); size++ {
		var got []string
		w := cilog.MaskWatcher{Found: func(values []string) { got = append(got, values...) }}
		for piece := range slices.Chunk([]byte(stream), size) {
			w.Watch(piece)
		}
		if strings.Join(got, " ") != "plum fig quince" {
			t.Errorf("in pieces of %d: %q", size, got)
		}
	}
}

func TestAMaskOutlivesTheBufferThatItCameIn(t *testing.T) {
	var found []string
	watcher := cilog.MaskWatcher{Found: func(values []string) { found = append(found, values...) }}
	buffer := []byte("std::vector\n::add-mask::plumtractor\n")
	watcher.Watch(buffer)
	clear(buffer)
	if !slices.Equal(found, []string{"plumtractor"}) {
		t.Errorf("got %q", found)
	}
}
