-- include known_urls.inc
, answered AS (
    -- known, with the id of each URL's answers.
    SELECT
        known.*, page_section, segments,
        if(fetched_at < rotated_at AND outdated_sets[url_year] != 0, outdated_sets[url_year], current_set) AS answer_set
    FROM known
    JOIN (
        SELECT
            site, name AS plain_name, pattern_key AS url_key, listed, fetch_result, render_result, probe_result, segments,
            toString(`places.template`) AS guessed_template, toString(`places.url_section`) AS guessed_section,
            toString(`places.page_section`) AS page_section, `places.answers` AS current_set,
            `places.outdated_answers` AS outdated_sets, rotated_at
        FROM cell_rows FINAL
        ARRAY JOIN `places.template`, `places.url_section`, `places.page_section`, `places.answers`, `places.outdated_answers`
    ) AS cells
    USING (site, plain_name, url_key, listed, fetch_result, render_result, probe_result, guessed_template, guessed_section)
)
