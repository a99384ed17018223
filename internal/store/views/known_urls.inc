-- known has a row for each name and URL. The views of the inventory start with it.
-- include urls.inc
, known AS (
    SELECT s.name AS name, s.plain_name AS plain_name, s.as_of AS judged_at, urls.*
    FROM urls
    JOIN sites AS s ON s.inventory = urls.site
)
