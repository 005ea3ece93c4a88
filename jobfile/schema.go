package jobfile

import _ "embed" // for the schema

//go:embed schema.json
var schema string

// Schema returns a JSON Schema of the jobfile, for editors. It has the keys in
// their standard spelling; Read takes more, and checks more.
func Schema() []byte { return []byte(schema) }
