package sorted

import (
	"cmp"
	"slices"
	"testing"
)

func TestDistinctLeavesItsInputAlone(t *testing.T) {
	values := []int{3, 1, 3, 2}
	if got := Distinct(values); !slices.Equal(got, []int{1, 2, 3}) || !slices.Equal(values, []int{3, 1, 3, 2}) {
		t.Errorf("got %v, and left %v", got, values)
	}
}

func TestLargestFirstBreaksTiesByKey(t *testing.T) {
	got := LargestFirst(map[string]uint64{"a": 1, "d": 2, "c": 2, "b": 9})
	if want := []string{"b", "c", "d", "a"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestInsertBoundedKeepsTheFirstValues(t *testing.T) {
	var list []int
	for _, value := range []int{5, 2, 7, 9, 1, 4} {
		list = InsertBounded(list, value, 3, cmp.Compare[int])
	}
	if want := []int{1, 2, 4}; !slices.Equal(list, want) {
		t.Errorf("got %v, want %v", list, want)
	}
}
