// Package dev holds what the project's tools and tests share. Nothing in it, or
// in the packages below it, is linked into taskq.
package dev

import (
	"fmt"
	"os"
	"os/exec"
	"reflect"
)

const module = "github.com/taskq/taskq"

// Compile writes the static taskq that is shipped, for a system and an architecture, to path.
// With an empty version, it is named by what the go command knows of the checkout.
func Compile(path, goos, goarch, version string) error {
	// Asked for outright, since GOFLAGS may turn it off; but a source archive has no commit.
	hasCommit := exec.Command("git", "rev-parse", "HEAD").Run() == nil
	cmd := exec.Command("go", "build", "-trimpath", fmt.Sprint("-buildvcs=", hasCommit),
		"-tags", "urfave_cli_no_docs", // leaves out a Markdown renderer and its start-up work
		"-ldflags", "-s -w -X "+module+"/internal/cli.releaseVersion="+version,
		"-o", path, module)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building taskq for %s/%s: %w\n%s", goos, goarch, err, out)
	}
	return nil
}

// Filled returns a T whose exported fields all differ from zero and, but for booleans, from each
// other. It is for tests that must notice a field that is dropped. Its strings are not UTF-8.
func Filled[T any]() (value T) {
	fill(reflect.ValueOf(&value).Elem(), new(int))
	return value
}

func fill(value reflect.Value, count *int) {
	*count++
	switch kind := value.Kind(); {
	case kind == reflect.Struct:
		for field, member := range value.Fields() {
			if field.IsExported() {
				fill(member, count)
			}
		}
	case kind == reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fill(value.Index(0), count)
	case kind == reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(value.Elem(), count)
	case kind == reflect.Map:
		key, item := reflect.New(value.Type().Key()).Elem(), reflect.New(value.Type().Elem()).Elem()
		fill(key, count)
		fill(item, count)
		value.Set(reflect.MakeMap(value.Type()))
		value.SetMapIndex(key, item)
	case kind == reflect.String:
		value.SetString(fmt.Sprintf("\xff\\\"%d", *count))
	case kind == reflect.Bool:
		value.SetBool(true)
	case value.CanInt():
		value.SetInt(int64(*count))
	case value.CanUint():
		value.SetUint(uint64(*count))
	case value.CanFloat():
		value.SetFloat(float64(*count))
	default:
		panic("cannot fill a " + value.Type().String())
	}
}
