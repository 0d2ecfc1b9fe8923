// The subcommands, with their options already parsed. Each returns an exit code.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyze/query.h"
#include "record/choose_source.h"

namespace ktrace {

inline constexpr const char* kDefaultRecording = "ktrace.db";
inline constexpr int kExitBadInput = 2;

struct RecordArguments {
  std::vector<std::string> command;
  std::string output = kDefaultRecording;
  SourceWish source;
  std::string user;
  bool quiet = false;
};

int run_record(const RecordArguments& arguments);

struct TableArguments {
  std::string format = "text";
  std::string output;  // Empty for stdout.
  std::optional<size_t> top;
};

// Throws if that is no place for a table, and otherwise writes nothing.
void check_table_output(const TableArguments& arguments);
// Calls `write` on the standard output, or on the file of -o.
void write_output(const TableArguments& arguments, const std::function<void(std::ostream&)>& write);
void print_table(const Table& table, const TableArguments& arguments);

struct ReportArguments {
  std::vector<std::string> files = {kDefaultRecording};
  Query query;
  TableArguments table;
};

int run_report(const ReportArguments& arguments);

struct FindingsArguments {
  std::vector<std::string> files = {kDefaultRecording};
  TableArguments table;
};

int run_findings(const FindingsArguments& arguments);

struct CompareArguments {
  std::vector<std::string> command;
  std::vector<int> poll_ms = {1, 10, 100};
  std::string view = "source";
  std::string user;
  TableArguments table;
};

int run_compare(const CompareArguments& arguments);

struct DoctorArguments {
  bool kconfig = false;
  TableArguments table;
};

int run_doctor(DoctorArguments arguments);

}  // namespace ktrace
