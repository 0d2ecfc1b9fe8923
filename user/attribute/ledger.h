// Adds up blame in bounded memory: one BlameSet for each tool of each job.
//
// A set stays open while its job has a live process. Each time an open set is passed on it replaces its last
// version, so a recording's size does not depend on how long its jobs took, or on how many ran at once.
#pragma once

#include <array>
#include <list>
#include <map>
#include <set>
#include <tuple>

#include "attribute/place_table.h"
#include "attribute/search_paths.h"
#include "model/facts.h"

namespace ktrace::attribute {

// Stands for kFromPath if the directory proves to be in a PATH, and else for the origin that follows it.
// A shell searches a new PATH before any program shows that PATH at its exec, so this is settled last.
inline constexpr std::string_view kPathIfListed = "?";
inline constexpr std::string_view kPathOrElseMake = "?make";

// The job and the package of each live process.
using LiveJobs = std::set<std::pair<Id, Id>>;

class Ledger {
 public:
  explicit Ledger(FactSink sink) : sink_(std::move(sink)) {}

  struct Charge {
    Place place;
    Blame::Sums sums;
  };

  void charge(const Image& image, std::span<const Charge> charges);
  void charge(const Image& image, const Place& place, const Blame::Sums& sums) {
    charge(image, std::array{Charge{place, sums}});
  }

  // Gives the open set of an image that has ended to another job. It must not have been passed on yet.
  void merge(const Image& image, Id job);

  // The entries of a PATH that some program was started with.
  void learn_path(std::string_view list, std::string_view cwd);

  // Closes the sets of the jobs that are not live, and passes on the others if they have changed.
  void publish(const LiveJobs& live);

  // Drops all sets, so that the next segment counts from 0. Call it straight after `publish`.
  void begin_segment();

 private:
  using Owner = std::tuple<Id, Id, std::string>;  // A job, a package and a tool.

  struct OpenSet {
    Id id = 0;
    Owner owner;
    PlaceTable places{};
    std::vector<Blame::Sums> sums{};  // For each place.
    size_t bytes = 0;
    size_t charges = 0;  // Since the set was last passed on.
  };
  using Sets = std::list<OpenSet>;

  Sets::iterator set_of(const Image& image);
  void emit_fact(OpenSet& set, bool closed);
  Sets::iterator close(Sets::iterator set);

  FactSink sink_;
  Sets sets_;  // The one that was charged longest ago comes first.
  std::map<Owner, Sets::iterator, std::less<>> by_owner_;
  Id last_set_ = 0;
  size_t bytes_ = 0;
  SearchPaths program_dirs_;
  std::string last_path_;
};

}  // namespace ktrace::attribute
