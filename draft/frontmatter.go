package draft

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// frontMatter locates the top-level values of a draft's front matter. It does
// not decode the block: writing it out again would lose a person's layout and
// comments, and the wrapper, which links this package, cannot afford a YAML
// library's start-up.
type frontMatter struct {
	fields []field
	isJSON bool
	end    int // of the block, where its closing line starts
	body   int
}

type field struct {
	key   string
	raw   string // the value as written
	start int    // of raw in the draft
}

func readFrontMatter(text string) frontMatter {
	first, rest, _ := strings.Cut(strings.TrimLeft(text, "\ufeff \t\r\n"), "\n")
	if strings.TrimSpace(first) != "---" {
		return frontMatter{}
	}
	start := len(text) - len(rest)
	end := start
	for line := range strings.Lines(rest) {
		if strings.TrimRight(line, " \t\r\n") != "---" {
			end += len(line)
			continue
		}
		f := frontMatter{end: end, body: end + len(line)}
		block := strings.TrimLeft(text[start:end], " \t\r\n")
		if f.isJSON = strings.HasPrefix(block, "{"); f.isJSON {
			f.fields = jsonFields(block, end-len(block))
		} else {
			f.fields = yamlFields(text[start:end], start)
		}
		return f
	}
	return frontMatter{}
}

func jsonFields(block string, offset int) []field {
	// gjson stops at the object's end, so YAML may follow. An update in the
	// midst of a syntax error could land anywhere, so none is accepted.
	var object json.RawMessage
	if !gjson.Valid(block) && json.NewDecoder(strings.NewReader(block)).Decode(&object) != nil {
		return nil
	}
	var fields []field
	for key, value := range gjson.Parse(block).All() {
		fields = append(fields, field{key.Str, value.Raw, offset + value.Index})
	}
	return fields
}

func yamlFields(block string, offset int) []field {
	var fields []field
	at := 0
	for line := range strings.Lines(block) {
		content := withoutComment(line)
		key, value, isPair := strings.Cut(content, ":")
		switch {
		case content == "":
		case isPair && !strings.ContainsAny(line[:1], " \t-"):
			value = strings.TrimLeft(value, " \t")
			fields = append(fields, field{strings.Trim(key, `"' `), value, offset + at + len(content) - len(value)})
		case len(fields) > 0: // the value goes on
			last := &fields[len(fields)-1]
			last.raw = block[last.start-offset : at+len(content)]
		}
		at += len(line)
	}
	return fields
}

// withoutComment returns a line of YAML without its comment and trailing space.
func withoutComment(line string) string {
	var quote byte
	for i := 0; i < len(line); i++ {
		c, wordStart := line[i], i == 0 || strings.IndexByte(" \t[", line[i-1]) >= 0
		switch {
		case quote == '"' && c == '\\', quote == '\'' && strings.HasPrefix(line[i:], "''"):
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case wordStart && (c == '"' || c == '\''):
			quote = c
		case wordStart && c == '#':
			line = line[:i]
		}
	}
	return strings.TrimRight(line, " \t\r\n")
}

func (f frontMatter) find(key string) (field, bool) {
	for _, field := range f.fields {
		if field.key == key {
			return field, true
		}
	}
	return field{}, false
}

func (f frontMatter) text(key string) string {
	field, _ := f.find(key)
	return scalar(field.raw)
}

// list reads a list in brackets or with dashes, or words between commas.
func (f frontMatter) list(key string) []string {
	field, _ := f.find(key)
	var items []string
	for line := range strings.Lines(field.raw) {
		for item := range strings.SplitSeq(withoutComment(line), ",") {
			if item = strings.Trim(strings.TrimPrefix(strings.TrimSpace(item), "- "), "[]\"' \t"); item != "" {
				items = append(items, item)
			}
		}
	}
	return items
}

// scalar reads a JSON or YAML scalar, folded to one line.
func scalar(raw string) string {
	if strings.HasPrefix(raw, ">") || strings.HasPrefix(raw, "|") {
		_, raw, _ = strings.Cut(raw, "\n")
		return strings.Join(strings.Fields(raw), " ")
	}
	if strings.Contains(raw, "\n") {
		raw = strings.Join(strings.Fields(raw), " ")
	}
	switch {
	case strings.HasPrefix(raw, `"`):
		return gjson.Parse(raw).Str
	case strings.HasPrefix(raw, "'"):
		return strings.ReplaceAll(strings.TrimSuffix(raw[1:], "'"), "''", "'")
	case raw == "null" || raw == "~":
		return ""
	}
	return raw
}

// setField returns the draft with one value replaced or added. A JSON string
// or number is valid YAML too, so value serves for both.
func setField(text, key, value string) string {
	f := readFrontMatter(text)
	if old, ok := f.find(key); ok {
		if !f.isJSON && text[old.start-1] == ':' {
			value = " " + value
		}
		return text[:old.start] + value + text[old.start+len(old.raw):]
	}
	if !f.isJSON {
		return text[:f.end] + key + ": " + value + lineEnding(text) + text[f.end:]
	}
	last := f.fields[len(f.fields)-1]
	at := last.start + len(last.raw)
	return text[:at] + "," + lineEnding(text) + "  " + quote(key) + ": " + value + text[at:]
}

func lineEnding(text string) string {
	if first, _, _ := strings.Cut(text, "\n"); strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}

// quote writes a JSON string for the front matter. One reader of drafts splits
// the file at any "---" or "##", and a viewer may take "<" for HTML.
func quote(text string) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	quoted := strings.TrimSuffix(b.String(), "\n")
	quoted = strings.ReplaceAll(quoted, "---", `-\u002d\u002d`)
	quoted = strings.ReplaceAll(quoted, "##", `#\u0023`)
	return strings.ReplaceAll(quoted, "<", `\u003c`)
}

// writeFrontMatter lays out pairs of a key and a JSON value.
func writeFrontMatter(pairs [][2]string) string {
	lines := make([]string, len(pairs))
	for i, pair := range pairs {
		lines[i] = `  "` + pair[0] + `": ` + pair[1]
	}
	return "---\n{\n" + strings.Join(lines, ",\n") + "\n}\n---\n"
}

func quoteList(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = quote(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
