-- A page that only a listed URL's redirect leads to is judged and sampled with that URL.

-- +goose NO TRANSACTION
-- +goose Up

ALTER TABLE check_rows
    ADD COLUMN IF NOT EXISTS leads_to UInt64 COMMENT 'The xxh3 of the URL at which its redirects end' CODEC(ZSTD(1)),
    COMMENT COLUMN marks 'An inventory.Marks';
