SELECT
    coalesce(sum(running) FILTER (WHERE heard), 0),
    coalesce(sum(running) FILTER (WHERE NOT heard), 0),
    coalesce(sum(max_sessions) FILTER (WHERE heard), 0),
    (SELECT count(*) FROM agents WHERE document ->> 'paused' IS NOT NULL)
FROM agents,
    json_each(document -> 'stations') AS stations,
    json_to_record(stations.value) AS (running integer, max_sessions integer, seen_at timestamptz),
    LATERAL (SELECT seen_at > now() - make_interval(secs => $1) AS heard) AS dispatcher
