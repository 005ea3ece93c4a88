package command

import "reflect"

// MapText returns a copy of the command with change applied to each of its
// strings, whatever field holds it.
func (s Spec) MapText(change func(string) string) Spec {
	mapText(reflect.ValueOf(&s).Elem(), change)
	return s
}

func mapText(value reflect.Value, change func(string) string) {
	switch value.Kind() {
	case reflect.String:
		value.SetString(change(value.String()))
	case reflect.Struct:
		for i := range value.NumField() {
			mapText(value.Field(i), change)
		}
	case reflect.Slice:
		if value.Len() == 0 {
			return
		}
		// Jobs share slices, so the items are changed in a new one.
		value.Set(reflect.AppendSlice(reflect.Zero(value.Type()), value))
		for i := range value.Len() {
			mapText(value.Index(i), change)
		}
	}
}
