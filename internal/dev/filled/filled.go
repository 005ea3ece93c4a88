// Package filled makes values in which every field is set, for tests that must
// notice a field that is dropped on its way. It knows nothing of their types.
package filled

import (
	"fmt"
	"reflect"
)

// Value returns a T whose exported fields all differ from zero and, but for
// switches, from each other. Its strings are not UTF-8.
func Value[T any]() (value T) {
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
