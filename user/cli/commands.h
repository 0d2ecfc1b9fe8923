// The subcommands' entry points and their parsed options. Each run_ function returns an exit code.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyze/graph/plan.h"
#include "analyze/query.h"
#include "bench/bench.h"
#include "cli/manual.h"
#include "model/timeline.h"
#include "record/live.h"
#include "render/render.h"
#include "store/catalog.h"
#include "store/history.h"
#include "trial/trials.h"

namespace ktrace::cli {

inline constexpr int kExitGateFailed = 1;
inline constexpr int kExitBadInput = 2;

struct RecordArguments {
  std::vector<std::string> command;
  std::string output;
  record::SourceRequest source;
  std::string user, config;
  bool quiet = false;
};

int run_record(const RecordArguments& arguments);

struct TableArguments {
  std::string format = "text";
  std::string output;  // Empty for stdout.
  std::optional<size_t> top;
};

bool to_stdout(const TableArguments& arguments);
// Throws if the table could not be written to the file of -o. Writes nothing.
void check_table_output(const TableArguments& arguments);
// Who may read an output file. One that holds command lines is private to its owner, as a recording is.
enum class FileAccess : uint8_t { anyone, owner };
// Calls `write` on the standard output, or on the file of -o.
void write_output(const TableArguments& arguments, FileAccess file_access,
                  const std::function<void(std::ostream&)>& write);
void print_table(const Table& table, const TableArguments& arguments);

struct Input {
  std::vector<std::string> files;
  store::Period period;

  [[nodiscard]] std::vector<std::string> paths() const {
    return files.empty() ? std::vector{store::last_run_here()} : files;
  }

  // Gives what `analyze` makes of the recordings. It may be called again, so it must print nothing.
  [[nodiscard]] auto read(const store::Selection& selection, const auto& analyze) const {
    return store::skipping_damage([&](const store::DamagedFiles& damaged) {
      return analyze(store::open_recordings(paths(), selection, damaged));
    });
  }
  // The same, of the segments that have not been thinned.
  [[nodiscard]] auto read(const auto& analyze) const { return read({period}, analyze); }
};

struct ReportArguments {
  Input input;
  analyze::Query query;
  TableArguments table;
};

int run_report(const ReportArguments& arguments);

struct FindingsArguments {
  Input input;
  std::string package;
  TableArguments table;
};

int run_findings(const FindingsArguments& arguments);

struct TryArguments {
  std::vector<std::string> command;
  trial::TrialOptions options;
  std::string user;
  TableArguments table;
};

int run_try(const TryArguments& arguments);

struct WhyArguments {
  std::string target;
  Input input;
  TableArguments table;
};
int run_why(const WhyArguments& arguments);

struct PlanArguments {
  std::string file;  // Empty for the last run here.
  analyze::PlanRequest request;
  TableArguments table;
};
int run_plan(const PlanArguments& arguments);

struct DiffArguments {
  // Both are empty for the last two runs here. The first alone is a folder, whose package runs are compared.
  std::string old_file, new_file;
  store::Period period;
  std::optional<Nanos> split;
  analyze::Query query;
  std::vector<std::string> gates;
  TableArguments table;
};

int run_diff(const DiffArguments& arguments);

int run_runs(const TableArguments& arguments);

int run_live(const record::LiveOptions& options);

// With no folder, top shows the recordings of ktrace.service, or else starts its own recorder.
int run_top(const record::LiveOptions& options);

struct ExportArguments {
  Input input;
  analyze::Query query;
  TableArguments table{.format = "", .output = "", .top = std::nullopt};
  size_t most_labels = record::LiveOptions().most_labels;
};

int run_export(const ExportArguments& arguments);

struct CompareArguments {
  std::vector<std::string> command;
  std::vector<int> poll_ms = {1, 10, 100};
  std::string view = "source";
  std::string user;
  TableArguments table;
};

int run_compare(const CompareArguments& arguments);

struct BenchArguments {
  bench::BenchOptions options;
  TableArguments table;
};

int run_bench(const BenchArguments& arguments);

struct DoctorArguments {
  bool kconfig = false;
  TableArguments table;
};

int run_doctor(DoctorArguments arguments);

int run_generate(std::span<const CommandHelp> commands, const std::string& what);

}  // namespace ktrace::cli
