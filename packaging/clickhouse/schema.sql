-- One row for each recipe of each segment, as `ktrace export --format jsonl` writes it. NULL is "not measured".
-- `ktrace generate clickhouse` prints this file. `migrate` brings an older table up to it.
CREATE TABLE IF NOT EXISTS ktrace_loaded
(
    recording String,
    revision UInt64,
    query String,
    row UInt32,
    host String,
    time DateTime('UTC'),
    source String,
    detail String,
    lost UInt64,
    complete UInt8,
    -- These two are of the whole segment, and stand in each of its rows: do not sum them over rows.
    recording_peak_memory_bytes Nullable(UInt64),
    recording_oom_kills Nullable(UInt64),

    package String,
    package_run Nullable(String),
    package_time Nullable(UInt32),
    package_exit_code Nullable(UInt8),
    package_signal Nullable(UInt8),
    package_partial Nullable(UInt8),
    dir Nullable(String),
    name String,
    named_by Nullable(String),
    after Nullable(String),
    after_edge Nullable(String),
    peak_memory_bytes Nullable(UInt64),
    exit_code Nullable(UInt8),
    signal Nullable(UInt8),

    processes UInt64,
    execs UInt64,
    wall_s Nullable(Float64),
    cpu_s Nullable(Float64),
    user_s Nullable(Float64),
    system_s Nullable(Float64),
    syscalls Nullable(UInt64),
    errors Nullable(UInt64),
    stat Nullable(UInt64),
    stat_failed Nullable(UInt64),
    fstat Nullable(UInt64),
    open Nullable(UInt64),
    open_failed Nullable(UInt64),
    access Nullable(UInt64),
    access_failed Nullable(UInt64),
    readlink Nullable(UInt64),
    readlink_failed Nullable(UInt64),
    faults Nullable(UInt64),
    timed_faults Nullable(UInt64),
    minor_faults Nullable(UInt64),
    major_faults Nullable(UInt64),
    max_rss_bytes Nullable(UInt64),
    read_bytes Nullable(UInt64),
    written_bytes Nullable(UInt64),
    lookup_s Nullable(Float64),
    io_s Nullable(Float64),
    memory_s Nullable(Float64),
    fault_s Nullable(Float64),
    spawn_s Nullable(Float64),
    exit_s Nullable(Float64),
    other_s Nullable(Float64),
    kernel_s Nullable(Float64),
    kernel_error_s Nullable(Float64),
    wait_s Nullable(Float64),
    child_wait_s Nullable(Float64),
    queue_s Nullable(Float64),
    overhead_s Nullable(Float64),
    unexplained_s Nullable(Float64),
    startup_s Nullable(Float64),
    running Nullable(UInt64),
    partial Nullable(UInt8),
    estimated Nullable(UInt8),
    syscalls_error Nullable(UInt64),
    errors_error Nullable(UInt64),
    stat_error Nullable(UInt64),
    stat_failed_error Nullable(UInt64),
    fstat_error Nullable(UInt64),
    open_error Nullable(UInt64),
    open_failed_error Nullable(UInt64),
    access_error Nullable(UInt64),
    access_failed_error Nullable(UInt64),
    readlink_error Nullable(UInt64),
    readlink_failed_error Nullable(UInt64)
)
ENGINE = ReplacingMergeTree()
PARTITION BY toYYYYMM(time)
ORDER BY (recording, revision, query, row);

-- Query this, not the table. It has each row once, however often it was loaded, and of a segment that was
-- loaded while it was still growing, only the latest state. Filtered exports and other views are left out.
CREATE VIEW IF NOT EXISTS ktrace_recipes AS
SELECT * FROM ktrace_loaded FINAL
WHERE query = 'recipe' AND (recording, revision) IN
    (SELECT recording, max(revision) FROM ktrace_loaded WHERE query = 'recipe' GROUP BY recording);
