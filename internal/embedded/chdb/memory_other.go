//go:build !linux

package chdb

func releaseStartupPages() {}
