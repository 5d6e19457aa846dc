package trace

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

// Task runners put a task's name before each line of its output, and interleave
// the lines of tasks that run at once:
//
//	web:build: text             turbo
//	@shop/web: text             nx, lerna
//	packages/web build: text    pnpm
//	[web] text                  concurrently, npm-run-all, Yarn, Ant
//	web:build | text            moon, foreman

// cutTask splits a line at what has the shape of a task's prefix.
func cutTask(line string) (task, text string, ok bool) {
	const maxPrefix = 80
	// No name is empty, so only a bracket may be indented.
	if strings.HasPrefix(line, " ") && !strings.HasPrefix(unindented(line), "[") {
		return "", line, false
	}
	head := strs.Clip(line, maxPrefix) + " "
	if strings.HasPrefix(strings.TrimLeft(head, " "), "[") {
		end := strings.Index(head, "]")
		if end < 0 || !hasAnyPrefix(head[end:], "] ", "]: ") || !isTaskName(strings.Trim(head[:end], " [")) {
			return "", line, false
		}
		if strings.HasPrefix(head[end:], "] › ") { // Playwright's project, in the name of a test
			return "", line, false
		}
		end += strings.Index(head[end:], " ")
		return head[:end], line[min(end+1, len(line)):], true
	}
	for _, separator := range []string{": ", " | "} {
		name, _, found := strings.Cut(head, separator)
		project, script, isPnpm := strings.Cut(strings.TrimRight(name, " "), " ")
		if found && isTaskName(project) && (!isPnpm || isTaskName(script)) {
			return name + separator, line[min(len(name)+len(separator), len(line)):], true
		}
	}
	return "", line, false
}

func isTaskName(name string) bool {
	_, _, isPlace := splitPlace(name)
	return name != "" && !isPlace && levelNamed(name) == levelNone && !strings.ContainsFunc(name, func(r rune) bool {
		return r > 'z' || !isAlnum(byte(r)) && !strings.ContainsRune("@/.:#_-", r)
	})
}

// findTasks returns the prefixes that are known to be tasks'. Any program may
// begin its lines with "name: ", so there must be a sign of the runner.
func findTasks(lines []string) map[string]bool {
	var tasks map[string]bool
	counts := map[string]int{}
	for _, line := range lines {
		task, text, ok := cutTask(line)
		if name, _, announced := strings.Cut(strs.Clip(line, 80), "$ "); announced && !ok && strings.Count(name, " ") == 1 {
			task, text, ok = name+": ", "$ ", true // pnpm's "packages/web build$ tsc"
			counts[task]++
		}
		if !ok {
			continue
		}
		counts[task]++
		bracketed := strings.HasSuffix(task, "]")
		if hasAnyPrefix(text, "> ", "$ ", "cache miss, ", "cache bypass, ", "cache hit, ") ||
			bracketed && (strings.Contains(text, " exited with code ") || len(task) == len("[0]") && isDigit(task[1]) || task[0] == ' ' && isLower(task[len(task)-2])) {
			if tasks == nil {
				tasks = map[string]bool{}
			}
			tasks[task] = true
		}
	}
	for task := range tasks {
		if counts[task] < 2 {
			delete(tasks, task)
		}
	}
	return tasks
}

// untangleTasks removes tasks' prefixes from lines, and moves each task's lines
// together to where its last one was. It moves those of raw alike, and
// reports whether there were any tasks.
func untangleTasks(raw, lines []string) bool {
	tasks := findTasks(lines)
	if len(tasks) == 0 {
		return false
	}
	type taskLine struct {
		raw, text, task string
		position        int
	}
	all, last := make([]taskLine, len(lines)), map[string]int{}
	for i, line := range lines {
		all[i] = taskLine{raw: raw[i], text: line, position: i}
		if task, text, _ := cutTask(line); tasks[task] {
			all[i].task, all[i].text, last[task] = task, withoutKnownPrefix(text), i
		}
	}
	for i := range all {
		if all[i].task != "" {
			all[i].position = last[all[i].task]
		}
	}
	slices.SortStableFunc(all, func(a, b taskLine) int { return cmp.Compare(a.position, b.position) })
	for i, line := range all {
		raw[i], lines[i] = line.raw, line.text
	}
	return true
}
