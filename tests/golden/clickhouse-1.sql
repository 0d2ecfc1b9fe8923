-- One row for each recipe of each segment, as `ktrace export --format jsonl` writes it. NULL is "not measured".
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

    package String,
    package_run Nullable(String),
    package_time Nullable(UInt32),
    package_exit_code Nullable(UInt8),
    package_signal Nullable(UInt8),
    package_partial Nullable(UInt8),
    dir Nullable(String),
    name String,
    named_by Nullable(String),

    processes UInt64,
    execs UInt64,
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
    minor_faults Nullable(UInt64),
    major_faults Nullable(UInt64),
    max_rss_bytes Nullable(UInt64),
    read_bytes Nullable(UInt64),
    written_bytes Nullable(UInt64),
    cpu_s Nullable(Float64),
    user_s Nullable(Float64),
    system_s Nullable(Float64),
    kernel_s Nullable(Float64),
    lookup_s Nullable(Float64),
    io_s Nullable(Float64),
    memory_s Nullable(Float64),
    fault_s Nullable(Float64),
    spawn_s Nullable(Float64),
    exit_s Nullable(Float64),
    other_s Nullable(Float64),
    wait_s Nullable(Float64),
    child_wait_s Nullable(Float64),
    overhead_s Nullable(Float64)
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
