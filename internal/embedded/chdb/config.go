package chdb

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"
)

// The engine's users.
const (
	Writer  = "writer"
	Analyst = "analyst" // may only read
)

// The handlers replace ClickHouse's own, several of which serve pages and metrics without a password.
//
// An idle table would look for streaming work ten times a second, and none has any. The pool for merges keeps its
// short sleep, because every DELETE waits for it once.
// Column statistics take time in every insert, and no query here needs them.
const serverConfig = `<clickhouse>
  <users_config>%s</users_config>
  <mark_cache_size>67108864</mark_cache_size>
  <memory_worker_period_ms>250</memory_worker_period_ms>
  <background_streaming_processing_pool_thread_sleep_seconds_if_nothing_to_do>
    5
  </background_streaming_processing_pool_thread_sleep_seconds_if_nothing_to_do>
  <merge_tree>
    <auto_statistics_types/>
    <merge_max_block_size_bytes>2097152</merge_max_block_size_bytes>
  </merge_tree>
  <http_handlers>
    <rule>
      <url>/ping</url>
      <methods>GET,HEAD</methods>
      <handler><type>ping</type></handler>
    </rule>
    <rule>
      <methods>GET,HEAD,POST</methods>
      <handler><type>dynamic_query_handler</type></handler>
    </rule>
  </http_handlers>
</clickhouse>
`

// lockedSettings cannot be changed by any user. Grants do not cover what they do.
var lockedSettings = []string{
	// These name a file or a folder to read or write, or a server to contact.
	"format_schema", "format_schema_source", "output_format_schema",
	"format_template_row", "format_template_resultset",
	"input_format_record_errors_file_path", "rename_files_after_processing",
	"format_avro_schema_registry_url", "url_base",
	"dynamic_disk_allow_from_env", "dynamic_disk_allow_include", "dynamic_disk_allow_from_zk",
	// These would let a web page read a response.
	"add_http_cors_header", "http_response_headers",
	// The fuzzer exists to crash the server.
	"ast_fuzzer_runs", "ast_fuzzer_any_query",
	"max_sessions_for_user",
}

// The engine's start-up logs in as default, and cannot give a password. It opens that user's only session
// before the listeners and holds it until the process ends, so every other login as default is refused.
//
// The writer's grants leave out dictionaries and backups, which can name a file or a program.
//
// By default another thread would read each file, which takes longer than reading a small one.
const usersConfig = `<clickhouse>
  <profiles>
    <default>
      <local_filesystem_read_method>pread</local_filesystem_read_method>
      <constraints>%s</constraints>
    </default>
    <startup><max_sessions_for_user>1</max_sessions_for_user></startup>
    <analyst>%s</analyst>
  </profiles>
  <users>
    <default>
      <no_password/>
      <profile>startup</profile>
      <grants>
        <query>GRANT SYSTEM LISTEN ON *.*</query>
        <query>GRANT SELECT ON system.numbers</query>
      </grants>
    </default>
    <writer>
      <password_sha256_hex>%x</password_sha256_hex>
      <profile>default</profile>
      <grants>
        <query>GRANT SHOW, SELECT, INSERT, ALTER, TRUNCATE, OPTIMIZE ON crawlsight*.*</query>
        <query>GRANT CREATE DATABASE, CREATE TABLE, CREATE VIEW, DROP ON crawlsight*.*</query>
        <query>GRANT TABLE ENGINE ON MergeTree, TABLE ENGINE ON ReplacingMergeTree</query>
      </grants>
    </writer>
    <analyst>
      <password_sha256_hex>%x</password_sha256_hex>
      <profile>analyst</profile>
      <grants>
        <query>GRANT SELECT, SHOW ON crawlsight*.*</query>
        <query>GRANT SELECT ON information_schema.*</query>
        <query>GRANT SELECT ON INFORMATION_SCHEMA.*</query>
        <query>GRANT SELECT ON system.parts</query>
        <query>GRANT SELECT ON system.numbers</query>
      </grants>
    </analyst>
  </users>
</clickhouse>
`

// writeConfig writes the configuration into dir, and returns the path of the main file.
func writeConfig(dir string, o Options) (string, error) {
	var constraints strings.Builder
	for _, name := range lockedSettings {
		fmt.Fprintf(&constraints, "<%s><readonly/></%[1]s>", name)
	}
	writerHash := sha256.Sum256([]byte(o.WriterPassword))
	analystHash := sha256.Sum256([]byte(o.AnalystPassword))
	analyst := "<readonly>2</readonly><optimize_functions_to_subcolumns>0</optimize_functions_to_subcolumns>"
	if o.StrictAnalyst {
		analyst = "<readonly>1</readonly>"
	}
	server := filepath.Join(dir, "config.xml")
	users := filepath.Join(dir, "users.xml")
	return server, errors.Join(
		os.WriteFile(users, fmt.Appendf(nil, usersConfig, constraints.String(), analyst, writerHash, analystHash), 0o600),
		os.WriteFile(server, fmt.Appendf(nil, serverConfig, html.EscapeString(users)), 0o600),
	)
}
