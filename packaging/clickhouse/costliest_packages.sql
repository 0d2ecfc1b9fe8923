-- The packages that paid the kernel most in the last seven days, on all hosts.
-- Where a source does not time the kernel, the system time stands in.
-- OOM kills are known by segment, not by package: failed_runs_near_oom counts the runs that failed in a segment with one.
SELECT
    package,
    uniqExact(package_run) AS runs,
    uniqExact(host) AS hosts,
    sum(coalesce(kernel_s, system_s)) AS total_kernel_s,
    sum(cpu_s) AS total_cpu_s,
    sum(processes) AS total_processes,
    sum(stat) AS total_stat,
    sum(open) AS total_open,
    max(ifNull(estimated, detail = 'light')) AS counts_may_be_estimates,
    sum(queue_s) AS total_queue_s,
    max(peak_memory_bytes) AS largest_recipe_bytes,
    argMax(name, peak_memory_bytes) AS largest_recipe,
    uniqExactIf(package_run, (ifNull(package_exit_code, 0) != 0 OR package_signal IS NOT NULL) AS failed) AS failed_runs,
    uniqExactIf(package_run, failed AND ifNull(recording_oom_kills, 0) > 0) AS failed_runs_near_oom
FROM ktrace_recipes
WHERE time >= now() - 7 * 86400
GROUP BY package
ORDER BY total_kernel_s DESC
LIMIT 50
