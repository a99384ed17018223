// Package builtin assembles the rules that ship with Crawlsight.
package builtin

import (
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/boundaryrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/contentrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/customrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/editionrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/fetchrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/georules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/linkrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/pagerules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/platformrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/proberules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/renderrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/robotsrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/sitemaprules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/trafficrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/usagerules"
)

// Rules returns the registry of every built-in rule.
func Rules() *rules.Registry { return registry }

// The rule reference and the reports list rules in this order.
var registry = rules.NewRegistry(
	robotsrules.FileRules,
	robotsrules.LintRules,
	robotsrules.SearchRules,
	pagerules.NewsRules,
	platformrules.Rules,
	fetchrules.Rules,
	contentrules.PlaceholderRules,
	pagerules.IndexRules,
	pagerules.DirectiveRules,
	pagerules.CanonicalRules,
	pagerules.ArticleRules,
	contentrules.MarkupRules,
	renderrules.Rules,
	pagerules.EligibilityRules,
	robotsrules.AIRules,
	proberules.Rules,
	usagerules.SignalRules,
	usagerules.VendorRules,
	usagerules.PolicyRules,
	boundaryrules.DeclaredRules,
	boundaryrules.PrivateRules,
	sitemaprules.FileRules,
	sitemaprules.EntryRules,
	sitemaprules.ListingRules,
	sitemaprules.UpkeepRules,
	linkrules.TargetRules,
	linkrules.ReachRules,
	linkrules.DuplicateRules,
	editionrules.Rules,
	customrules.Rules,
	trafficrules.Rules(),
	georules.Rules(),
)
