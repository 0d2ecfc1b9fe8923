-- The packages that paid the kernel most in the last seven days, on all hosts.
-- Where a source does not time the kernel, the system time stands in.
SELECT
    package,
    uniqExact(package_run) AS runs,
    uniqExact(host) AS hosts,
    sum(coalesce(kernel_s, system_s)) AS total_kernel_s,
    sum(cpu_s) AS total_cpu_s,
    sum(processes) AS total_processes,
    sum(stat) AS total_stat,
    sum(open) AS total_open,
    max(detail = 'light') AS counts_may_be_estimates
FROM ktrace_recipes
WHERE time >= now() - 7 * 86400
GROUP BY package
ORDER BY total_kernel_s DESC
LIMIT 50
