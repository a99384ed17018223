-- urls has a row for each inventory and URL.
WITH urls AS (
    SELECT u.site AS site, u.url AS url, u.* EXCEPT (site, url), c.* EXCEPT (site, url)
    FROM (
        SELECT
            site, url,
            toBool(max(is_current)) AS listed,
            if(listed, 'sitemap', anyIf(found_by, sitemap = '')) AS source,
            maxIf(modified, is_current) AS listed_modified,
            min(first_seen) AS known_since,
            argMax(pattern_key, seen_at) AS url_key,
            argMax(year, seen_at) AS url_year,
            argMax(kind, seen_at) AS guessed_kind,
            argMax(template, seen_at) AS guessed_template,
            argMax(section, seen_at) AS guessed_section
        FROM (
            SELECT *, kind, template, section, sitemap != '' AND seen_at >= ifNull(nullIf((
                SELECT mapFromArrays(groupArray(concat(site, ' ', sitemap)), groupArray(stored_at))
                FROM sitemap_files FINAL
                WHERE NOT is_gone
            )[concat(site, ' ', sitemap)], 0), seen_at + 1) AS is_current
            FROM url_rows FINAL
        )
        GROUP BY site, url
        SETTINGS optimize_aggregation_in_order = 1
    ) AS u
    LEFT JOIN (
        SELECT
            site, url,
            maxIf(checked_at, bitTest(parts, 0)) AS fetched_at,
            maxIf(checked_at, bitTest(parts, 1)) AS rendered_at,
            maxIf(checked_at, bitTest(parts, 2)) AS probed_at,
            max(checked_at) AS attempted_at,
            argMax(result, (bitTest(parts, 0), checked_at)) AS fetch_result,
            argMaxIf(result, checked_at, bitTest(parts, 1)) AS render_result,
            argMaxIf(result, checked_at, bitTest(parts, 2)) AS probe_result,
            argMaxIf(
                (toString(run_id), status, toString(template), toString(section), toString(page_type)),
                checked_at, bitTest(parts, 0)
            ) AS page
        FROM check_rows
        GROUP BY site, url
    ) AS c ON c.site = u.site AND c.url = u.url
)
