-- A diff tells by the year whether the earlier run had already shown a change on pages like these.

-- +goose NO TRANSACTION
-- +goose Up

ALTER TABLE last_checks ADD COLUMN IF NOT EXISTS year UInt16;
