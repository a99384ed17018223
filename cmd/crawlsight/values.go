package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// choice is a flag that takes one of a few words, and completes them.
type choice struct {
	value   string
	options []string
}

// oneOf returns a choice whose default is its first option.
func oneOf(options ...string) choice { return choice{value: options[0], options: options} }

func (c *choice) register(cmd *cobra.Command, flags *pflag.FlagSet, name, usage string) {
	flags.Var(c, name, usage+": "+strings.Join(c.options, ", "))
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(c.options, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return "string" }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.options, value) {
		return errors.New("use " + strings.Join(c.options, ", "))
	}
	c.value = value
	return nil
}

// byteSize is a flag that takes sizes such as 15MiB.
type byteSize uint64

func (b *byteSize) String() string { return strings.ReplaceAll(humanize.IBytes(uint64(*b)), " ", "") }
func (b *byteSize) Type() string   { return "size" }

func (b *byteSize) Set(value string) error {
	size, err := humanize.ParseBytes(value)
	if err != nil {
		return errors.New("use a size such as 500KiB or 15MiB")
	}
	*b = byteSize(size)
	return nil
}
