package trace

import (
	"bytes"
	"cmp"
	"math/bits"
	"slices"
	"strings"
)

// Sizes, in bytes, of what a Recorder holds.
const (
	minTail      = 16 << 10  // captured even when fewer lines are wanted, so that most reports are whole
	bytesPerLine = 640       // the most that the tail allows for each line wanted, on average
	maxTail      = 64 << 20  // whatever the number of lines
	minBatch     = 192 << 10 // gathered beyond the tail before the oldest output is dropped
	pageSize     = 2 << 10   // the unit in which departing output is searched and kept
	pageContext  = 3 << 10   // kept on both sides of such a page
	longReport   = 384 << 10 // kept from the first fatal report on, which may open a list of failed tests
	longLine     = 16 << 10  // how far a kept page grows to hold its first and last lines whole
)

// A Recorder keeps the end of a stream, and the error reports that came
// before it, in bounded memory. It is for one goroutine at a time.
type Recorder struct {
	lines      int
	tailLimit  int
	buf        []byte // the newest output
	offset     int64  // of buf in the stream
	searched   int    // how much of buf has been searched for reports
	kept       [tierCount]keptExcerpts
	masked     maskedValues
	uncoloured []byte // room for one page without its colours
}

// A Capture is what a Recorder held at one moment. Its text is raw.
type Capture struct {
	// Earlier holds parts of reports that have left the tail, oldest first.
	Earlier []string
	// Tail is the end of the stream and may hold more than Lines lines. When cut,
	// it starts at a line or, inside a huge one, a word: never inside a token.
	Tail      string
	Truncated bool // there was output before Tail
	Lines     int  // how many lines the tombstone keeps
	// Masked holds the secrets that output before Tail asked a CI runner to hide.
	Masked []string
}

// NewRecorder returns a Recorder for a tombstone that keeps so many lines.
func NewRecorder(lines int) *Recorder {
	lines = max(lines, 0)
	return &Recorder{lines: lines, tailLimit: max(minTail, min(lines, maxTail/bytesPerLine)*bytesPerLine)}
}

// Write records p. It never fails.
func (r *Recorder) Write(p []byte) (int, error) {
	n := len(p)
	limit := longLine + r.tailLimit + max(minBatch, r.tailLimit)
	if size := len(r.buf) + len(p); size > cap(r.buf) && size > minTail && cap(r.buf) < limit {
		r.buf = append(make([]byte, 0, limit), r.buf...) // the output is long, so grow once
	}
	for len(r.buf)+len(p) > limit {
		room := limit - len(r.buf)
		r.buf, p = append(r.buf, p[:room]...), p[room:]
		r.search(limit - r.tailLimit)
		gone := limit - r.tailLimit - longLine
		r.buf = r.buf[:copy(r.buf, r.buf[gone:])]
		r.offset += int64(gone)
		r.searched -= gone
	}
	r.buf = append(r.buf, p...)
	return n, nil
}

// Capture returns what is held now. Recording may go on afterwards.
func (r *Recorder) Capture() *Capture {
	start := r.tailStart()
	if start == 0 && r.offset == 0 {
		return &Capture{Tail: string(r.buf), Lines: r.lines}
	}
	// A report whose clue is just inside the tail may begin outside it.
	r.search(min(start+pageContext, len(r.buf)))
	parts := []excerpt{{r.offset + int64(start), r.buf[start:]}}
	for i := range r.kept {
		parts = append(append(parts, r.kept[i].first), r.kept[i].latest...)
	}
	slices.SortFunc(parts, func(a, b excerpt) int { return cmp.Compare(a.offset, b.offset) })

	var texts []string
	var text strings.Builder
	var from, end int64
	for _, part := range parts {
		if len(part.text) == 0 && part.offset != r.offset+int64(start) {
			continue
		}
		if part.offset > end {
			if strings.TrimSpace(text.String()) != "" {
				texts = append(texts, text.String())
			}
			text.Reset()
			from, end = part.offset, part.offset
		}
		if overlap := end - part.offset; overlap < int64(len(part.text)) {
			text.Write(part.text[overlap:])
			end = part.offset + int64(len(part.text))
		}
	}
	return &Capture{Earlier: texts, Tail: text.String(), Truncated: from > 0, Lines: r.lines, Masked: slices.Clone(r.masked.values)}
}

// tailStart returns where in buf the tail begins.
func (r *Recorder) tailStart() int {
	earliest := max(len(r.buf)-r.tailLimit, 0)
	start := len(r.buf)
	for n := 0; n <= r.lines && start > earliest; n++ {
		start = earliest + max(bytes.LastIndexByte(r.buf[earliest:start], '\n'), 0)
	}
	start = min(start, max(len(r.buf)-minTail, 0))
	if start == 0 {
		return 0
	}
	// The last newline may end one huge line, whose words are better than nothing.
	if at := bytes.IndexByte(r.buf[start:len(r.buf)-1], '\n'); at >= 0 {
		return start + at + 1
	}
	return wordStart(r.buf, start, len(r.buf))
}

// wordBreaks are the bytes after which a cut splits no token.
const wordBreaks = " \t\r\n"

// wordStart returns the first place in buf[from:to] that follows a break, or to.
func wordStart(buf []byte, from, to int) int {
	if at := bytes.IndexAny(buf[from:to], wordBreaks); at >= 0 {
		return from + at + 1
	}
	return to
}

// search keeps excerpts around the pages of buf before end that hold a clue.
func (r *Recorder) search(end int) {
	if end <= r.searched {
		return
	}
	index, from := keptClues(), r.searched
	r.searched = end
	// Newest first: once a tier has enough pages, its clues are no longer looked
	// for, so a flood of errors is recorded as quickly as any other output.
	var pages [tierCount][]int
	var storage [tierCount][maxLatest]int
	var first [tierCount]int
	for t := range pages {
		pages[t], first[t] = storage[t][:0], -1
	}
	wanted := allTiers | tierMask
	for page := from + (end-from-1)/pageSize*pageSize; page >= from; page -= pageSize {
		found := r.tiersInPage(index, page, min(page+pageSize, end), wanted)
		if found&tierMask != 0 {
			r.masked.addPage(r.buf, page)
			found &^= tierMask
		}
		for t := 0; found != 0; t, found = t+1, found>>1 {
			if found&1 == 0 {
				continue
			}
			first[t] = page
			if len(pages[t]) < latestKept(t) {
				pages[t] = append(pages[t], page)
			}
			if len(pages[t]) == latestKept(t) && r.kept[t].first.text != nil {
				wanted &^= 1 << t
			}
		}
	}
	for t := range pages {
		s := &r.kept[t]
		if first[t] >= 0 && s.first.text == nil {
			s.first = r.excerptAround(first[t], []byte{})
		}
		for _, page := range slices.Backward(pages[t]) {
			var reuse []byte
			if len(s.latest) == latestKept(t) {
				reuse = s.latest[0].text
				s.latest = slices.Delete(s.latest, 0, 1)
			}
			s.latest = append(s.latest, r.excerptAround(page, reuse))
		}
	}
	r.extend(&r.kept[bits.TrailingZeros8(uint8(tierFatal))].first, end)
}

// extend adds to an excerpt the whole lines that follow it, as far as end in buf
// and until it is a long report. Once output after it is gone, it stays as it is.
func (r *Recorder) extend(e *excerpt, end int) {
	from := e.offset + int64(len(e.text)) - r.offset
	if len(e.text) == 0 || from < 0 || from >= int64(end) || len(e.text) >= longReport {
		return
	}
	more := r.buf[from:min(end, int(from)+longReport-len(e.text))]
	if cap(e.text) < longReport {
		e.text = append(make([]byte, 0, longReport), e.text...)
	}
	e.text = append(e.text, more[:bytes.LastIndexByte(more, '\n')+1]...)
}

// keptExcerpts holds the excerpts of one tier: the first, which is the one that
// counts in a compiler's or test runner's list, and the latest few.
type keptExcerpts struct {
	first  excerpt
	latest []excerpt
}

// An excerpt is a part of the stream.
type excerpt struct {
	offset int64
	text   []byte
}

// excerptAround copies a page and its context, in whole lines, into storage.
func (r *Recorder) excerptAround(page int, storage []byte) excerpt {
	buf, pageEnd := r.buf, min(page+pageSize, len(r.buf))

	start, far := max(page-pageContext, 0), max(page-longLine, 0)
	switch inside, outside := bytes.IndexByte(buf[start:page], '\n'), bytes.LastIndexByte(buf[far:start], '\n'); {
	case start == 0 && r.offset == 0:
	case inside >= 0:
		start += inside + 1
	case outside >= 0:
		start = far + outside + 1
	case far == 0 && r.offset == 0:
		start = 0
	default:
		at := bytes.IndexAny(buf[start:pageEnd], wordBreaks)
		if at < 0 { // The page lies inside one word, of which no part may be kept.
			return excerpt{r.offset + int64(pageEnd), storage[:0]}
		}
		start += at + 1
	}

	end, far := min(pageEnd+pageContext, len(buf)), min(pageEnd+longLine, len(buf))
	if at := bytes.IndexByte(buf[end:far], '\n'); at >= 0 && (at < pageSize || bytes.IndexByte(buf[pageEnd:end], '\n') < 0) {
		end += at + 1
	} else {
		end = start + bytes.LastIndexAny(buf[start:end], wordBreaks) + 1
	}
	return excerpt{r.offset + int64(start), append(storage[:0], buf[start:end]...)}
}
