-- The answers for URLs whose last check is out of date.

-- +goose NO TRANSACTION
-- +goose Up

ALTER TABLE cell_rows
    ADD COLUMN IF NOT EXISTS `places.outdated_answers` Array(Map(UInt16, UInt64)) COMMENT 'By year, the id in answer_sets for the URLs that were last fetched before rotated_at',
    ADD COLUMN IF NOT EXISTS rotated_at Int64;
