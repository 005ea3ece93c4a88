package jobfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/taskq/taskq/internal/job/command"
)

//go:generate sh -c "go run .. schema > schema.json"

// These are the types of values, each as the members of a JSON Schema. Null leaves a key unset.
const (
	scalarSchema   = `"type": ["string", "number", "boolean"], "minLength": 1`
	textSchema     = `"type": ["string", "number", "boolean", "null"], "minLength": 1`
	textsSchema    = `"type": ["array", "string", "number", "boolean", "null"], "items": {` + scalarSchema + `}`
	stringSchema   = `"type": ["string", "null"], "minLength": 1`
	sizeSchema     = `"type": ["string", "number", "null"], "pattern": "^ *[0-9]", "examples": ["500M", "2G"]`
	countSchema    = `"type": ["integer", "null"], "minimum": 1`
	prioritySchema = `"type": ["integer", "null"], "minimum": -100, "maximum": 100`
	poolSchema     = `"type": ["string", "number", "boolean", "null"], "pattern": "^[A-Za-z0-9._-]{1,100}$"`
	durationSchema = `"type": ["string", "number", "null"], "minimum": 0,
		"pattern": "^ *([0-9.]+|([0-9.]+ *[A-Za-zµμ]+ *)+) *$",
		"examples": ["500ms", "1.5s", "2m30s", "1d", "5 minutes"]`
	inputsSchema = `"type": ["array", "string", "number", "boolean", "object", "null"], ` + optionalInput + `,
		"items": {"type": ["string", "number", "boolean", "object"], "minLength": 1, ` + optionalInput + `}`
	optionalInput = `"minProperties": 1, "maxProperties": 1, "additionalProperties": false,
		"properties": {"optional": {` + scalarSchema + `}, "sh": {` + scalarSchema + `}}`
	usesSchema = `"type": ["string", "array", "object", "null"], "items": {` + scalarSchema + `},
		"additionalProperties": {"type": "integer", "minimum": 1}`
	optionalFile = `"minLength": 1, "properties": {"optional": {` + scalarSchema + `}},
		"required": ["optional"], "additionalProperties": false`
	envFilesSchema = `"type": ["array", "object", "string", "number", "boolean", "null"], ` + optionalFile + `,
		"items": {"type": ["object", "string", "number", "boolean"], ` + optionalFile + `}`

	mergeKey  = `"^<<$": {"type": ["object", "array"]}`
	merges    = `"patternProperties": {` + mergeKey + `}`
	variable  = `{"type": ["string", "number", "boolean", "null"]}`
	envSchema = `"type": ["object", "array", "string", "null"], "pattern": "^[^=\\s]+=\\S*$", ` + merges + `,
		"items": {"type": "string", "pattern": "^[^=]+="}, "additionalProperties": {
			"type": ["string", "number", "boolean", "null", "object"],
			"required": ["sh"], "additionalProperties": false, "properties": {"sh": {` + scalarSchema + `}}}`
	matrixSchema = `"type": ["object", "null"], "minProperties": 1,
		"propertyNames": {"pattern": "^([A-Za-z_][A-Za-z0-9_]*|<<)$"}, ` + merges + `,
		"additionalProperties": {
			"type": ["array", "string", "number", "boolean", "object"], "minItems": 1, "items": ` + variable + `,
			"minProperties": 1, "maxProperties": 1, "additionalProperties": false, "properties": {
				"table": {"description": "A sheet, with a member for each row.", "type": "string", "minLength": 1},
				"glob": {"description": "The paths that match, relative to dir.", "type": "string", "minLength": 1}}}`

	oneJob     = `{"$ref": "#/definitions/job"}`
	jobsSchema = `"type": ["array", "object", "null"], "items": ` + oneJob + `, ` + merges + `,
		"additionalProperties": ` + oneJob
	defaultsSchema    = `"allOf": [{"$ref": "#/definitions/defaults"}]`
	concurrencySchema = `"type": ["integer", "null"], "minimum": 0`
	orderSchema       = `"enum": ["fifo", "longest", null]`
	resourcesSchema   = `"type": ["object", "null"], "additionalProperties": {
		"type": ["integer", "string", "array"], "minimum": 1, "maximum": 10000,
		"minItems": 1, "maxItems": 10000, "items": {` + scalarSchema + `}}`
)

var (
	booleanSchema = `"type": ["boolean", "string", "null"], "pattern": "^` + anyCase("true|false|yes|no|on|off") + `$"`
	retriesSchema = `"type": ["integer", "string", "null"], "minimum": 0, "pattern": "^` + anyCase("forever") + `$"`
	signalSchema  = `"type": ["string", "null"], "examples": ["` + strings.Join(command.StopSignals(), `", "`) + `"],
		"pattern": "^` + anyCase("sig") + "?" + anyCase(strings.Join(command.StopSignals(), "|")) + `$"`
)

// anyCase makes a group that ignores letter case, for which a schema's pattern has no flag.
func anyCase(pattern string) string {
	var group []rune
	for _, r := range pattern {
		if unicode.IsLetter(r) {
			group = append(group, '[', unicode.ToUpper(r), unicode.ToLower(r), ']')
		} else {
			group = append(group, r)
		}
	}
	return "(" + string(group) + ")"
}

// wholeSchema takes the properties of the top level, of defaults and of a job.
const wholeSchema = `{
	"$schema": "http://json-schema.org/draft-07/schema#", "title": "taskq jobfile",
	"type": ["object", "array"], "items": ` + oneJob + `, "properties": {%s}, "additionalProperties": false,
	"patternProperties": {"^x-": {"description": "Ignored: a place for anchors."}, ` + mergeKey + `},
	"definitions": {
		"defaults": {"type": ["object", "null"], "properties": {%s}, ` + merges + `, "additionalProperties": false},
		"job": {
			"type": ["object", "string", "number", "boolean"], "minLength": 1,
			"properties": {%s}, ` + merges + `, "additionalProperties": false,
			"anyOf": [
				{"required": ["cmd"]}, {"required": ["command"]}, {"required": ["run"]},
				{"required": ["needs"]}, {"required": ["<<"]}],
			"dependencies": {
				"ready": {"anyOf": [{"required": ["service"]}, {"properties": {"ready": {"type": "null"}}}]}}}}}
`

// Schema returns a JSON Schema of the jobfile, for editors. It has the keys in
// their standard spelling; Read takes more, and checks more.
func Schema() []byte {
	property := func(name, about, schema string) string {
		return fmt.Sprintf(`%q: {"description": %q, %s}`, name, about, schema)
	}
	var ofFile, ofDefaults, ofJob []string
	for _, k := range fileKeys {
		ofFile = append(ofFile, property(k.name, k.about, k.schema))
	}
	for _, k := range jobKeys {
		ofJob = append(ofJob, property(k.name, k.about, k.value.schema))
		if k.has(inDefaults) {
			ofDefaults = append(ofDefaults, fmt.Sprintf(`%q: {"$ref": "#/definitions/job/properties/%[1]s"}`, k.name))
		}
	}
	for _, name := range []string{"command", "run"} {
		ofJob = append(ofJob, property(name, "Another spelling of cmd.", scalarSchema))
	}
	text := fmt.Sprintf(wholeSchema, strings.Join(ofFile, ","), strings.Join(ofDefaults, ","), strings.Join(ofJob, ","))
	var indented bytes.Buffer
	_ = json.Indent(&indented, []byte(text), "", "  ") // The text never varies, and a test reads it.
	return indented.Bytes()
}
