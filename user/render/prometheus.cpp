#include "render/prometheus.h"

#include <fmt/format.h>

#include <set>

#include "base/text.h"
#include "model/estimates.h"

namespace ktrace::render {
namespace {

using enum Counter;

struct Series {
  std::string_view labels;  // Beside the package.
  Counter counter;
};

struct MetricFamily {
  std::string_view name, help;
  std::vector<Series> series;
};

const std::vector<MetricFamily>& families() {
  static const std::vector<MetricFamily> all = {
      {"cpu_seconds", "CPU time, in user and system mode.", {{"", run_ns}}},
      {"kernel_seconds",
       "On-CPU kernel time by cause, without the probes' own.",
       {{R"(,cause="lookup")", lookup_ns},
        {R"(,cause="io")", io_ns},
        {R"(,cause="memory")", memory_ns},
        {R"(,cause="fault")", fault_ns},
        {R"(,cause="spawn")", spawn_ns},
        {R"(,cause="exit")", exit_ns},
        {R"(,cause="other")", other_ns}}},
      {"syscalls", "System calls.", {{"", syscalls}}},
      {"lookups",
       "Path lookups by family.",
       {{R"(,family="stat")", stat},
        {R"(,family="open")", open},
        {R"(,family="access")", access},
        {R"(,family="readlink")", readlink}}},
      {"failed_lookups",
       "Path lookups that failed, by family.",
       {{R"(,family="stat")", stat_failed},
        {R"(,family="open")", open_failed},
        {R"(,family="access")", access_failed},
        {R"(,family="readlink")", readlink_failed}}},
      {"page_faults",
       "Page faults, by the kernel's counters.",
       {{R"(,kind="minor")", minor_faults}, {R"(,kind="major")", major_faults}}},
      {"estimated_cpu_seconds",
       "CPU time whose system calls and lookups are estimates.",
       {{"", estimated_ns}}},
  };
  return all;
}

// One byte that is not UTF-8 would fail the whole file, and two names must not become one series.
std::string label(std::string_view text) {
  std::string doubled;
  for (const char c : text) doubled.append(c == '\\' ? 2 : 1, c);
  std::string quoted = "\"";
  for (const char c : printable(doubled)) quoted.append(c == '\\' || c == '"' ? "\\" : "").push_back(c);
  return quoted + '"';
}

void write_family(std::ostream& out, std::string_view name, std::string_view help,
                  const std::vector<std::string>& samples) {
  if (samples.empty()) return;
  const char* type = name.ends_with("_total") ? "counter" : "gauge";
  out << fmt::format("# HELP ktrace_{0} {1}\n# TYPE ktrace_{0} {2}\n", name, help, type);
  for (const std::string& sample : samples) out << "ktrace_" << name << sample << '\n';
}

void write_value(std::ostream& out, std::string_view name, std::string_view help, auto value) {
  write_family(out, name, help, {fmt::format(" {}", value)});
}

// An error over any stretch of time follows from the rise of a variance, which is why this gives no errors.
void write_variances(std::ostream& out, const PackageTotals& package_totals, const MetricFamily& family) {
  std::vector<std::string> samples;
  for (const auto& [package, entry] : package_totals.by_package()) {
    for (const Series& series : family.series) {
      const auto* count = std::ranges::find(kEstimatedCounts, series.counter, &EstimatedCount::counter);
      if (count == kEstimatedCounts.end() || !entry.totals.is_estimated()) continue;
      samples.push_back(
          fmt::format("{{package={}{}}} {}", label(package), series.labels,
                      static_cast<double>(entry.totals.count(count->variance)) * kVarianceUnit));
    }
  }
  write_family(out, fmt::format("{}_variance_total", family.name),
               fmt::format("The variance of ktrace_{}_total, where that is an estimate.", family.name),
               samples);
}

void write_packages(std::ostream& out, const PackageTotals& package_totals) {
  std::vector<std::string> samples;
  for (const auto& [package, entry] : package_totals.by_package())
    samples.push_back(fmt::format("{{package={}}} {}", label(package), entry.totals.processes));
  write_family(out, "processes_total", "Processes started.", samples);
  for (const MetricFamily& family : families()) {
    samples.clear();
    for (const auto& [package, entry] : package_totals.by_package()) {
      for (const Series& series : family.series) {
        const auto value = entry.totals.counters[series.counter];
        if (!value) continue;
        const std::string number = family.name.ends_with("_seconds")
                                       ? fmt::format("{}", to_seconds(Nanos(*value)))
                                       : std::to_string(*value);
        samples.push_back(fmt::format("{{package={}{}}} {}", label(package), series.labels, number));
      }
    }
    write_family(out, std::string(family.name) + "_total", family.help, samples);
    write_variances(out, package_totals, family);
  }
}

}  // namespace

void write_prometheus(std::ostream& out, const PackageTotals& package_totals, const Meta& meta,
                      const std::optional<RecorderStatus>& status) {
  std::set<std::string> kinds;
  for (const Run& run : meta.recordings)
    kinds.insert(
        fmt::format("{{source={},detail={}}} 1", label(name_of(run.source)), label(name_of(run.detail))));
  write_family(out, "info", "How the work was watched.", {kinds.begin(), kinds.end()});
  write_packages(out, package_totals);
  if (meta.peak_memory_bytes)
    write_value(
        out, "peak_memory_bytes",
        status
            ? "The most memory that the recorded processes held at once, in this segment or the one before."
            : "The most memory that the recorded processes held at once, in any one recording.",
        *meta.peak_memory_bytes);
  if (meta.oom_kills)
    write_value(out, "oom_kills_total", "Recorded processes that the OOM killer ended.", *meta.oom_kills);
  write_value(out, "lost_events_total", "Events that are known to be lost.", meta.lost);
  const auto deleted = meta.losses.find(Loss::deleted_segment);
  write_value(out, "lost_segments_total", "Segments deleted before they were shipped.",
              deleted != meta.losses.end() ? deleted->second : 0);
  if (meta.overhead_s)
    write_value(out, "overhead_seconds_total",
                "The time that the probes added to what they watched, estimated.", *meta.overhead_s);
  if (!status) return;
  write_value(out, "recorder_cpu_seconds_total", "CPU time of the recorder itself.", to_seconds(status->cpu));
  write_value(out, "recorder_peak_memory_bytes", "The recorder's peak resident memory.", status->peak_bytes);
  write_value(out, "segments_total", "Segments begun.", status->segments);
  write_value(out, "unshipped_segments_total",
              "Times that --on-rotate failed on a segment, or never got one.", status->unshipped);
  write_value(out, "thinned_unshipped_segments_total", "Segments thinned before they were shipped.",
              status->thinned_unshipped);
  write_value(out, "writable", "0 while the recording cannot be written.", status->can_write ? 1 : 0);
}

}  // namespace ktrace::render
