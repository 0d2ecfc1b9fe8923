// Writes facts to a recording in a temporary folder, and reads all of one back.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>

#include "store/reader.h"
#include "store/writer.h"

namespace ktrace {

class TemporaryFolder {
 public:
  TemporaryFolder() : path_(std::filesystem::temp_directory_path() / "ktrace-unit-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw system_error("cannot create " + path_, errno);
  }
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  [[nodiscard]] std::string file(const std::string& name) const { return path_ + "/" + name; }

  // The path of a new file that holds `bytes`.
  [[nodiscard]] std::string file(const std::string& name, std::string_view bytes) const {
    std::ofstream(file(name), std::ios::binary) << bytes;
    return file(name);
  }

 private:
  std::string path_;
};

struct StoredFacts {
  Run run;
  std::vector<Fact> facts;

  // Reads each fact in the way that reports do: some by a scan, and the others by their ids.
  static StoredFacts read(const std::string& path) {
    const auto reader = store::open_reader(path);
    StoredFacts all{reader->run(), {}};
    const auto keep = [&](const auto& fact) { all.facts.emplace_back(fact); };
    reader->for_each_image(store::ImageParts::all, [&](const Image& image) {
      keep(image);
      return true;
    });
    reader->for_each_job(keep);
    reader->for_each_package(keep);
    for (Id id = 1; id <= reader->last_id(store::FactKind::program); ++id) {
      if (const auto program = reader->program(id)) keep(*program);
    }
    for (Id id = 1; id <= reader->last_id(store::FactKind::compile); ++id) {
      if (const auto compile = reader->compile(id)) keep(*compile);
    }
    std::map<std::tuple<Id, Id, std::string>, BlameSet> sets;
    reader->for_each_blame([&](const Blame& blame) {
      const BlameSet empty{std::ssize(sets) + 1, blame.job, blame.package, blame.tool, {}, true};
      sets.try_emplace({blame.job, blame.package, blame.tool}, empty)
          .first->second.places.push_back({blame.kind, blame.name, blame.origin, blame.sums});
    });
    for (const auto& [owner, set] : sets) keep(set);
    read_file_uses(*reader, all.facts);
    reader->for_each_dependencies(keep);
    reader->for_each_memory_curve(keep);
    return all;
  }

  // The order of the files that were read is not stored, so they come in order of their paths.
  static void read_file_uses(store::Reader& reader, std::vector<Fact>& facts) {
    std::vector<SharedFile> files = {nullptr};
    reader.for_each_file([&](File&& file) { files.push_back(share(std::move(file))); });
    const auto named = [&](const std::vector<Id>& ids) {
      std::vector<SharedFile> list;
      list.reserve(ids.size());
      for (const Id id : ids) list.push_back(files.at(static_cast<size_t>(id)));
      return list;
    };
    reader.for_each_file_use(store::FileUseParts::all, [&](const StoredFileUse& stored) {
      FileUse use{stored.job,
                  stored.package,
                  named(stored.read),
                  named(stored.executed),
                  named(stored.written),
                  stored.staleness,
                  stored.guessed,
                  named(stored.changed),
                  stored.old_output,
                  stored.compared};
      std::ranges::sort(use.read, {}, &File::path);
      for (const auto& [tool, mapping, samples, timed, timed_cpu] : stored.faults)
        use.faults.push_back({tool, named({mapping})[0], samples, timed, timed_cpu});
      facts.emplace_back(std::move(use));
    });
  }

  void write(const std::string& path) const {
    store::Writer writer(path, run);
    writer.write(facts, run);
    writer.close();
  }
};

}  // namespace ktrace
