// What one builder has learnt of files with stat. It decided from this which recipes to run, so this tells
// what a target was like before its recipe, and which files the builder could have found changed.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "base/flat_table.h"
#include "model/events.h"
#include "model/facts.h"

namespace ktrace::attribute {

class CheckedFiles {
 public:
  struct Check {
    std::string path;
    Nanos time{}, change_seen{};  // When it was first checked, and when it was first found as in `latest`.
    std::optional<Nanos> first{}, latest{};  // The file's modification time, unless it was missing.
    int64_t size_bytes = 0;                  // The latest.
    Id commands_before = 0;                  // How many the builder had started by the first check.

    // The modification time that the builder knew at that moment.
    [[nodiscard]] std::optional<Nanos> known_at(Nanos moment) const {
      return change_seen <= moment ? latest : first;
    }
  };

  void add(std::string path, const FileTouched& checked, Nanos time);
  void command_started() { ++commands_; }

  // Null if the builder has not checked that absolute path.
  [[nodiscard]] const Check* find(std::string_view path) const;
  // Whether it has checked this version of the file, under any name.
  [[nodiscard]] bool has_seen(const File& file) const;
  // make checks a target, then those of its prerequisites that it has not checked yet, and then starts the
  // recipe. This gives the first of those that was newer, or null.
  [[nodiscard]] const Check* newer_after(const Check& target) const;

  // False if some checks were not read, or not kept. A file that was not found may then have been checked.
  [[nodiscard]] bool is_whole() const { return whole_; }

 private:
  [[nodiscard]] const uint32_t* place_of(std::string_view path) const;

  std::deque<Check> checks_;  // In order of the first check.
  FlatTable<uint32_t> places_;
  FlatTable<bool> versions_;
  Id commands_ = 0;
  size_t bytes_ = 0;
  bool whole_ = true;
};

}  // namespace ktrace::attribute
