// Adds up blame in bounded memory, and passes it on as facts.
#pragma once

#include <unordered_map>

#include "attribute/search_paths.h"

namespace ktrace::attribute {

// Stands for kFromPath if the directory proves to be in a PATH, and else for the origin that follows it.
// A shell searches a new PATH before any program shows that PATH at its exec, so this is settled last.
inline constexpr std::string_view kPerhapsPath = "?";
inline constexpr std::string_view kPerhapsPathOrMake = "?make";

class Ledger {
 public:
  explicit Ledger(FactSink sink) : sink_(std::move(sink)) {}

  void charge(Blame::Kind kind, const Image& image, std::string_view name, std::string_view origin,
              const Blame::Sums& sums);

  // The entries of a PATH that some program was started with.
  void learn_path(std::string_view list, std::string_view cwd);

  void flush();

 private:
  FactSink sink_;
  std::unordered_map<std::string, Blame> entries_;
  std::string key_;
  size_t bytes_ = 0;
  SearchPaths program_dirs_;
  std::string last_path_;
};

}  // namespace ktrace::attribute
