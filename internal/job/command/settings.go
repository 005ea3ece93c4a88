package command

import (
	"fmt"
	"reflect"
	"strings"
)

// Setting is an option that is set.
type Setting struct {
	Key string
	// Values has one text for a single value, and none for a switch.
	Values []string
	// HasEffect is false if the option cannot change what the command produces.
	HasEffect bool
}

// Settings lists the options that are set, in the order of their fields.
func (o *Options) Settings() []Setting { return settingsOf(reflect.ValueOf(o).Elem()) }

func settingsOf(options reflect.Value) (settings []Setting) {
	if options.IsZero() {
		return nil
	}
	for field, value := range options.Fields() {
		if !value.IsZero() {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			settings = append(settings, Setting{Key: key, Values: textsOf(value), HasEffect: field.Tag.Get("effect") != "none"})
		}
	}
	return settings
}

func textsOf(value reflect.Value) (texts []string) {
	switch value.Kind() {
	case reflect.Bool:
		return nil
	case reflect.Pointer:
		return textsOf(value.Elem())
	case reflect.Slice:
		for _, item := range value.Seq2() {
			texts = append(texts, textsOf(item)...)
		}
		return texts
	}
	return []string{fmt.Sprint(value)}
}
