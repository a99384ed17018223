package pagefacts

import (
	"unicode"
	"unicode/utf8"
)

// A word weighs 10, so that the characters of scripts written without spaces can be parts of one.
const (
	wordWeight      = 10
	ideographWeight = 5 // two to a word, in Chinese and Japanese
	abugidaWeight   = 2 // five to a word, in Thai and its neighbours
)

// tally is the weight of some words, and of those among them under data-nosnippet.
type tally struct {
	weight int
	marked [engines]int
	tag    [engines][]byte // the first marked element that held any
}

func (t *tally) add(weight int, r *region) {
	t.weight += weight
	for e, tag := range r.nosnippet {
		if tag != nil && weight > 0 {
			t.marked[e] += weight
			if t.tag[e] == nil {
				t.tag[e] = tag
			}
		}
	}
}

func (t *tally) words() int { return t.weight / wordWeight }

func (t *tally) share(e engine) float64 {
	if t.weight == 0 {
		return 0
	}
	return float64(t.marked[e]) / float64(t.weight)
}

// wordStream collapses white space in the text written to it and weighs its words.
// A word may run across writes, as it does across inline elements.
type wordStream struct {
	text    []byte
	spaced  bool // a space is due before the next character
	counted bool // the word in progress has been weighed
}

func (s *wordStream) breakWord() { s.spaced, s.counted = true, false }

func (s *wordStream) write(text []byte) (weight int) {
	for len(text) > 0 {
		r, size := rune(text[0]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRune(text)
		}
		switch {
		case r == 0: // browsers drop it
		case unicode.IsSpace(r):
			s.breakWord()
		default:
			if s.spaced && len(s.text) > 0 {
				s.text = append(s.text, ' ')
			}
			s.text, s.spaced = append(s.text, text[:size]...), false
			weight += s.weigh(r)
		}
		text = text[size:]
	}
	return weight
}

func (s *wordStream) weigh(r rune) int {
	const firstUnspaced = 0x0E00 // the start of Thai
	switch {
	case r >= firstUnspaced && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana):
		s.counted = false
		return ideographWeight
	case r >= firstUnspaced && unicode.In(r, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan):
		s.counted = false
		return abugidaWeight
	case !s.counted && (unicode.IsLetter(r) || unicode.IsDigit(r)):
		s.counted = true
		return wordWeight
	}
	return 0
}
