package weburl

import "github.com/zeebo/xxh3"

// Hash returns the key by which a URL is known where its text would take too much room. In SQL it is xxh3(url).
func Hash(url string) uint64 { return xxh3.HashString(url) }
