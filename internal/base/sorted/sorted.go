// Package sorted returns sorted lists whose order does not depend on that of their input.
package sorted

import (
	"cmp"
	"maps"
	"slices"
)

// Distinct returns a sorted copy of some values, without repeats.
func Distinct[T cmp.Ordered](values []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

// LargestFirst returns the keys of a map, those with the largest values first. Ties are in the order of the keys.
func LargestFirst[K, V cmp.Ordered](counts map[K]V) []K {
	return slices.SortedFunc(maps.Keys(counts), func(a, b K) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
}

// InsertBounded inserts a value into a sorted list, and keeps only the first limit values.
func InsertBounded[T any](list []T, value T, limit int, compare func(a, b T) int) []T {
	at, _ := slices.BinarySearchFunc(list, value, compare)
	if at >= limit {
		return list
	}
	return slices.Insert(list[:min(len(list), limit-1)], at, value)
}
