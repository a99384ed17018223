# The search engines and assistants that get an answer for each URL. docs/engines.md describes the fields.
- {id: google-search, name: Google Search, crawler: Googlebot, runs_scripts: true, snippets: optional}
- {id: google-news, name: Google News, crawler: Googlebot, token: Googlebot-News, runs_scripts: true, snippets: optional}
# AI Overviews and AI Mode. Google-Extended does not apply to them.
- {id: google-ai, name: Google AI, crawler: Googlebot, runs_scripts: true, answers: true, snippets: required}
- {id: bing, name: Bing, crawler: Bingbot, runs_scripts: true, snippets: optional}
- {id: copilot, name: Copilot, crawler: Bingbot, runs_scripts: true, answers: true, snippets: optional}
- {id: chatgpt, name: ChatGPT, crawler: OAI-SearchBot, user_fetcher: ChatGPT-User, answers: true}
- {id: claude, name: Claude, crawler: Claude-SearchBot, user_fetcher: Claude-User, answers: true}
- {id: perplexity, name: Perplexity, crawler: PerplexityBot, user_fetcher: Perplexity-User, answers: true}
- {id: apple, name: Apple, crawler: Applebot, runs_scripts: true, answers: true, snippets: required}
- {id: amazon, name: Amazon, crawler: Amzn-SearchBot, user_fetcher: Amzn-User, answers: true}
- {id: meta, name: Meta AI, crawler: Meta-WebIndexer, user_fetcher: Meta-ExternalFetcher, answers: true}
- {id: duckduckgo, name: DuckDuckGo AI, crawler: DuckAssistBot, answers: true}
- {id: mistral, name: Mistral, crawler: MistralAI-Index, user_fetcher: MistralAI-User, answers: true}
