// The subcommands, with their options already parsed. Each returns an exit code.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyze/query.h"
#include "model/source.h"

namespace ktrace {

inline constexpr const char* kDefaultRecording = "ktrace.db";
inline constexpr int kExitBadInput = 2;

struct RecordArguments {
  std::vector<std::string> command;
  std::string output = kDefaultRecording;
  CaptureOptions capture;
  std::string user;
  bool quiet = false;
};

int run_record(const RecordArguments& arguments);

struct TableArguments {
  std::string format = "text";
  std::string output;  // Empty for stdout.
  std::optional<size_t> top;
};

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

}  // namespace ktrace
