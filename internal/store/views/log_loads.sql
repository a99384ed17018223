CREATE OR REPLACE VIEW log_loads (
    site      String COMMENT 'The origin that the log was loaded for',
    file      String COMMENT 'The file name, without its folder. One row for each file and time range',
    format    String COMMENT 'combined, json, or the name of a vendor, such as cloudflare',
    first     DateTime('UTC') COMMENT 'The time of the earliest line, from any client',
    last      DateTime('UTC') COMMENT 'The time of the latest line',
    lines     UInt64 COMMENT 'All lines in the file',
    bad       UInt64 COMMENT 'Lines that could not be parsed',
    hits      UInt64 COMMENT 'Lines that were stored',
    loaded_at DateTime64(3, 'UTC') COMMENT 'When the file was last loaded'
) AS
SELECT l.site::String AS site, file, l.format::String AS format, first, last, lines, bad, hits, loaded_at
FROM load_rows AS l FINAL
