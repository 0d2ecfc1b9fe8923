-- The packages whose mean run cost the kernel a tenth more today than yesterday (UTC), made a tenth more lookups or
-- processes, or whose largest recipe held a tenth and 16 MiB more memory. Counts hardly move from run to run; time does.
-- Only runs that succeeded and were recorded whole are compared, and only with runs of the same source and detail.
-- Estimated lookups must rise beyond the sum of their errors. queue_s decides nothing: it shows a busier host.
SELECT
    package,
    source,
    detail,
    avgIf(run_kernel_s, age = 1) AS kernel_s_yesterday,
    avgIf(run_kernel_s, age = 0) AS kernel_s_today,
    avgIf(run_lookups, age = 1) AS lookups_yesterday,
    avgIf(run_lookups, age = 0) AS lookups_today,
    avgIf(run_processes, age = 1) AS processes_yesterday,
    avgIf(run_processes, age = 0) AS processes_today,
    avgIf(run_recipe_bytes, age = 1) AS largest_recipe_bytes_yesterday,
    avgIf(run_recipe_bytes, age = 0) AS largest_recipe_bytes_today,
    avgIf(run_queue_s, age = 1) AS queue_s_yesterday,
    avgIf(run_queue_s, age = 0) AS queue_s_today
FROM
(
    SELECT
        package,
        source,
        detail,
        intDiv(toUInt32(now()), 86400) - intDiv(min(assumeNotNull(package_time)), 86400) AS age,
        sum(coalesce(kernel_s, system_s)) AS run_kernel_s,
        sum(stat + open + access + readlink) AS run_lookups,
        sum(ifNull(stat_error + open_error + access_error + readlink_error, 0)) AS run_lookups_error,
        sum(processes) AS run_processes,
        max(peak_memory_bytes) AS run_recipe_bytes,
        sum(queue_s) AS run_queue_s
    FROM ktrace_recipes
    WHERE time >= now() - 3 * 86400 AND package_run IS NOT NULL
    GROUP BY package, package_run, source, detail
    HAVING countIf(package_exit_code = 0) > 0 AND max(package_partial) = 0 AND max(lost) = 0
)
GROUP BY package, source, detail
HAVING countIf(age = 0) > 0 AND countIf(age = 1) > 0
    AND (ifNull(kernel_s_today > 1.1 * kernel_s_yesterday, 0)
        OR ifNull(lookups_today - avgIf(run_lookups_error, age = 0)
            > 1.1 * (lookups_yesterday + avgIf(run_lookups_error, age = 1)), 0)
        OR processes_today > 1.1 * processes_yesterday
        OR ifNull(largest_recipe_bytes_today > 1.1 * largest_recipe_bytes_yesterday
            AND largest_recipe_bytes_today > largest_recipe_bytes_yesterday + 16 * 1024 * 1024, 0))
ORDER BY kernel_s_today - kernel_s_yesterday DESC
