package diff

import (
	"context"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/base/sorted"
)

// This file finds what a page was like before a redirect moved it to another URL.

func (c *Comparison) loadMoves(ctx context.Context) (inventory.Results, error) {
	var ids []inventory.ResultID
	for _, class := range c.after.classes {
		if class.MovedFrom != 0 {
			ids = append(ids, inventory.ResultID(class.MovedFrom))
		}
	}
	if len(ids) == 0 || !c.runs.SharesInventory {
		return inventory.Results{}, nil
	}
	return c.db.Results(ctx, c.After.Inventory, sorted.Distinct(ids))
}

// classAtOldURL returns nil unless the old URL still served the pages at its last check.
func (c *Comparison) classAtOldURL(pages *pageclass.Class) *pageclass.Class {
	last := c.moves[inventory.ResultID(pages.MovedFrom)]
	if last == nil || !last.Class.Saw(pageclass.Content) || last.Class.Refreshes {
		return nil
	}
	return &last.Class
}
