// The top of a report's page: whether the build failed, and where its time went.
#include <fmt/format.h>

#include <set>

#include "base/text.h"
#include "base/units.h"
#include "render/html/markup.h"
#include "render/html/meanings.h"

namespace ktrace::render {
namespace {

struct Title {
  std::string what, where_and_when;
};

Title title_of_folder(const std::vector<Run>& files) {
  std::set<std::string> hosts;
  Nanos start = Nanos::max(), end = Nanos::min();
  for (const Run& file : files) {
    hosts.insert(file.host);
    start = std::min(start, file.start);
    end = std::max(end, file.start + file.wall);
  }
  return {"Builds on " + (hosts.size() == 1 ? *hosts.begin() : counted(std::ssize(hosts), "host")),
          fmt::format("Recorded from {} to {}", utc_text(start), utc_text(end))};
}

Title title_of(const Meta& meta) {
  const Run& run = meta.recordings.front();
  if (run.is_live()) return title_of_folder(meta.recordings);
  const std::string place = fmt::format("on {}, Linux {}, at {}", run.host, run.kernel, utc_text(run.start));
  if (meta.recordings.size() == 1) return {headline(run), "Recorded " + place};
  return {counted(std::ssize(meta.recordings), "recording") + ", over " + human_seconds(meta.wall_s),
          "The first was recorded " + place};
}

// What the parts of the page cover, where that is not the same for all.
std::string scope_of(const Page& page) {
  if (page.processes_left_out > 0) {
    return fmt::format(
        " Its {} are too many for one page, so this has only the package runs. For the rest, choose fewer "
        "with "
        "--package or --since.",
        counted(page.processes_left_out, "process", "processes"));
  }
  const auto& retention = page.meta.retention;
  const bool thinned = retention && retention->lacking(Tier::processes) > 0;
  return std::string(thinned ? " The package runs are whole, but the rest leaves out what has been thinned."
                             : "") +
         (page.filtered ? " A filter chose part of it, but the findings, the cores, the memory and the "
                          "tools' shares are of the whole."
                        : "");
}

std::string heading_of(const Page& page) {
  const Table* runs = page.table("package");
  const Meta& meta = runs != nullptr ? runs->meta : page.meta;
  if (meta.recordings.empty()) return "<h1>Nothing was recorded in that period</h1>\n";
  const Run& run = meta.recordings.front();
  const auto [what, where_and_when] = title_of(meta);
  const std::string details = fmt::format("{} ({}, detail {}): {}.{}", where_and_when, name_of(run.source),
                                          name_of(run.detail), state_of(meta), scope_of(page));
  return fmt::format("<h1>{}</h1>\n<p class=\"note\">{}</p>\n", escaped(what), escaped(details));
}

// The script adds a link to each recipe and package run that failed.
std::string failure_of(const Meta& meta) {
  const auto failure = failure_text(meta);
  return fmt::format("<div id=\"failure\" class=\"failure\"{}>{}{}</div>\n", failure ? "" : " hidden",
                     failure ? "<p><b>Failed:</b> " + escaped(failure->what) + "</p>" : "",
                     failure && !failure->command.empty() ? command_markup(failure->command) : "");
}

std::string share_of(const Overview& overview) {
  if (overview.recipes.size == 0)
    return "<p class=\"share\">No process was recorded, or passes the filter.</p>\n";
  const auto cpu = as_number(overview.total(MetricId::cpu_s));
  if (!cpu) return "<p class=\"share\">No CPU time was measured.</p>\n";
  // If only some recordings were timed, their kernel time is no share of all the CPU time.
  const bool timed =
      std::ranges::all_of(overview.meta().recordings, &Measures::has_seconds_by_cause, &Run::measured) &&
      as_number(overview.total(MetricId::kernel_s));
  const MetricId kernel = timed ? MetricId::kernel_s : MetricId::system_s;
  const auto error = as_number(overview.total(MetricId::kernel_error_s));
  const std::string doubt =
      !timed  ? ", by the kernel's own sampling. To see why, record with BPF at --detail full or sampled."
      : error ? ", give or take " + human_seconds(*error)
              : "";
  return fmt::format(
      "<p class=\"share\"><strong>{}</strong> of the CPU time went to the kernel: {} of {}{}</p>\n",
      human_share(as_number(overview.total(kernel)).value_or(0), *cpu), total_text(overview, kernel),
      human_seconds(*cpu), doubt);
}

std::string causes_of(const Overview& overview) {
  const auto kernel = as_number(overview.total(MetricId::kernel_s));
  if (!kernel || *kernel <= 0) return "";
  auto causes = kCauses;
  const auto seconds = [&](const CauseInfo& cause) {
    return as_number(overview.total(cause.metric)).value_or(0);
  };
  std::ranges::stable_sort(causes, std::greater(), seconds);
  std::string bar, list;
  for (const CauseInfo& cause : causes) {
    const std::string_view key = metric_of(cause.metric).column.key;
    bar += fmt::format(R"(<span class="{}" style="flex-grow:{:.4f}"></span>)", key, seconds(cause) / *kernel);
    const std::string time = seconds(cause) > 0 || overview.context.sample_period_s == 0
                                 ? total_text(overview, cause.metric)
                                 : "<" + human_seconds(missed_seconds(overview.context.sample_period_s));
    list += fmt::format(
        R"(<li><span class="swatch {}"></span><b>{}</b><span>{} <span class="note">{}</span></span></li>)",
        key, escaped(time), cause.label, escaped(meaning_of(key)));
  }
  return fmt::format("<div class=\"causes\" aria-hidden=\"true\">{}</div>\n<ul id=\"causes\">{}</ul>\n", bar,
                     list);
}

std::string term(std::string_view label, const std::string& text, std::string_view note = {}) {
  return fmt::format("<dt>{}</dt><dd>{}{}</dd>\n", label, escaped(text),
                     note.empty() ? "" : " <span class=\"note\">" + escaped(note) + "</span>");
}

std::string costliest_tools(const Findings& findings) {
  constexpr size_t kMostTools = 3;
  std::vector<std::string> tools;
  for (const LargeCost& cost : findings.largest_costs) {
    if (cost.clock == Clock::cpu && tools.size() < kMostTools) {
      tools.push_back(fmt::format("{} ({})", cost.name, human_share(cost.share, 1)));
    }
  }
  return tools.empty() ? "" : term("CPU", "the largest shares went to " + join(tools, ", "));
}

std::string time_markup(const Overview& overview) {
  const bool timed = as_number(overview.total(MetricId::kernel_s)).has_value();
  std::string first, folded;
  for (const auto& [label, text] : lines_of(overview, SIZE_MAX)) {
    if (label == "Wall") {
      first += term(
          label, text,
          text.find("critical path") != std::string::npos ? "(its time with unlimited jobs and cores)" : "");
    } else if (label == "Memory") {
      first += term(label, text, "(without mapped files)");
    } else {
      folded += term(
          label, text,
          label == "CPU" && timed
              ? "The kernel divides user from system time by sampling, and that takes in the probes' cost. "
                "So it differs from the kernel's share above, which ktrace measured by cause."
              : "");
    }
  }
  return fmt::format(
      "<h2>Where the time went</h2>\n<dl>\n{}{}</dl>\n{}{}"
      "<details><summary>Totals</summary><dl>\n{}</dl></details>\n",
      first, costliest_tools(overview.findings), share_of(overview), causes_of(overview), folded);
}

}  // namespace

std::string answer_markup(const Page& page) {
  std::string markup = heading_of(page) + failure_of(page.meta) + warnings_markup(page.meta);
  if (page.overview) {
    markup += fmt::format(
        "<div class=\"halves\"><section id=\"time\">\n{}</section><section "
        "id=\"advice\">\n{}</section></div>\n",
        time_markup(*page.overview), findings_markup(page.overview->findings));
  }
  const Table* table = page.overview ? &page.overview->recipes : page.table("package");
  return markup +
         fmt::format("<noscript><p>The timeline and the other tables need JavaScript.</p>\n{}</noscript>\n",
                     table != nullptr ? table_markup(*table, kRowsWithoutScript) : "");
}

}  // namespace ktrace::render
