#include "attribute/builders/ninja.h"

#include <unordered_set>
#include <utility>

#include "attribute/builders/builder_types.h"
#include "attribute/compilers.h"
#include "base/path.h"
#include "model/programs.h"

namespace ktrace::attribute {
namespace {

using namespace std::chrono_literals;
using LogEntry = NinjaLog::Entry;

constexpr size_t kMostLogBytes = 16 << 20;  // Of a longer log, only the end is read.
// No events are read while a manifest is read. So a large one is read whole only when ninja has ended,
// and only if the log has left an edge without a name.
constexpr ManifestLimits kLimitsWhileRunning{.text_bytes = 4 << 20, .expanded_bytes = 32 << 20};
constexpr ManifestLimits kLimitsAtEnd{.text_bytes = 64 << 20, .expanded_bytes = 256 << 20};
constexpr int kMostManifestReads = 8;
constexpr size_t kMostUnmatched = 2000;
constexpr auto kLongestDelay = 2s;  // From an edge's end to its line in the log.

// Empty unless the words are one compiler's command line. CMake puts ": &&" before a link, and "&& :" after.
std::string compiler_output(std::vector<std::string> words) {
  if (words.size() > 4 && words[0] == ":" && words[1] == "&&" && words.back() == ":")
    words = {words.begin() + 2, words.end() - 2};
  const auto is_operator = [](const std::string& word) { return word.find_first_of("&|;<>`$") != word.npos; };
  if (words.empty() || std::ranges::any_of(words, is_operator) ||
      std::ranges::find(words, "-o") == words.end())
    return "";
  const auto compile = describe_compile(base_name(words[0]), false, std::span(words).subspan(1),
                                        [](const std::string&) { return std::nullopt; });
  return compile && compile->output != "/dev/null" ? compile->output : "";
}

bool mentions(const std::string& command, const std::string& output) {
  return command.find(base_name(output)) != std::string::npos;
}

// samurai logs both times as 0.
bool is_timed(const LogEntry& entry) { return entry.end_ms != 0; }

Nanos duration_of(const LogEntry& entry) { return std::chrono::milliseconds(entry.end_ms - entry.start_ms); }

}  // namespace

Ninja::Ninja(const BuilderStart& start)
    : Builder(start, directory_asked_for(start.cwd, start.executed->argv, "nv")),
      read_([read = start.files.piece, viewpoint = start.viewpoint](const std::string& path, size_t from,
                                                                    size_t limit) {
        return read ? read(viewpoint, path, from, limit) : std::nullopt;
      }),
      began_(start.time) {
  const Executed& executed = *start.executed;
  set_slots(jobs_asked_for(executed.argv));
  for (size_t index = 1; index < executed.argv.size(); ++index) {
    const std::string& word = executed.argv[index];
    const size_t letter = word.starts_with('-') ? word.find_first_not_of("nv", 1) : word.npos;
    if (letter == word.npos || word[letter] != 'f') continue;
    if (letter + 1 < word.size()) {
      manifest_path_ = word.substr(letter + 1);
    } else if (++index < executed.argv.size()) {
      manifest_path_ = executed.argv[index];
    }
  }
}

std::shared_ptr<RecipeCommand> Ninja::start_command(Id id, const std::string& cwd, const Forked& /*forked*/,
                                                    Nanos time) {
  if (!cwd.empty()) set_directory(cwd);
  now_ = time - began_;
  resolve_names(false);
  return (running_[id] = {new_command(id), now_}).command;
}

// A source that came late may find the program that the shell became.
void Ninja::command_executed(RecipeCommand& command, const Executed& executed, const std::string& /*cwd*/) {
  const auto edge = running_.find(command.job.id);
  if (edge == running_.end()) return;
  const std::vector<std::string>& argv = executed.argv;
  edge->second.text = argv.size() == 3 && argv[1] == "-c" ? argv[2] : shell_line(argv);
  refresh_manifest();
  if (name_by_manifest(edge->second)) {
    edge->second.text.clear();
    return;
  }
  const std::string output = compiler_output(split_shell_line(edge->second.text));
  if (!output.empty()) name(command, output, JobKind::target, NamedBy::inference);
}

void Ninja::command_ended(RecipeCommand& command, int wait_status, Nanos time) {
  auto edge = running_.extract(command.job.id);
  successes_ += edge && wait_status == 0 ? 1 : 0;
  if (!edge || edge.mapped().text.empty()) return;
  edge.mapped().end = now_ = time - began_;
  edge.mapped().succeeded = wait_status == 0;
  ended_.push_back(std::move(edge.mapped()));
}

void Ninja::resolve_names(bool last) {
  if (ended_.empty() && (!last || unmatched_.empty())) return;
  // ninja may have rewritten the log, in a file that got the old one's inode.
  if (last && !unmatched_.empty()) log_file_ = 0;
  read_log();
  std::erase_if(ended_, [&](const Edge& edge) { return name_by_hash(edge, Written::perhaps); });
  for (; !ended_.empty() && (last || ended_.front().end + kLongestDelay < now_); ended_.pop_front()) {
    if (!name_by_hash(ended_.front(), Written::edge) && unmatched_.size() < kMostUnmatched)
      unmatched_.push_back(std::move(ended_.front()));
  }
  if (last && !unmatched_.empty()) name_the_rest();
}

void Ninja::name_the_rest() {
  name_from_whole_log();
  const auto has_no_name = [](const Edge& edge) { return !edge.command->job.is_named(); };
  if (!manifest_.whole && !own_job().dir.empty() && std::ranges::any_of(unmatched_, has_no_name)) {
    NinjaManifest larger = read_ninja_manifest(own_job().dir, manifest_path_, read_, kLimitsAtEnd);
    if (!larger.outputs_by_hash.empty()) manifest_ = std::move(larger);
    std::erase_if(unmatched_, [&](const Edge& edge) { return name_by_manifest(edge); });
    read_log();  // The manifest's builddir may be known only now.
    name_from_whole_log();
  }
  unmatched_.clear();
}

void Ninja::name_from_whole_log() {
  name_untimed_twins();
  std::erase_if(unmatched_, [&](const Edge& edge) { return name_by_hash(edge, Written::all); });
  std::erase_if(unmatched_,
                [&](const Edge& edge) { return name_by_elimination(edge) || name_by_mention(edge); });
}

// ninja loads its manifest again after an edge has made it anew. If the file has gone, what was read stands.
void Ninja::refresh_manifest() {
  const std::string& dir = own_job().dir;
  if (dir.empty() || manifest_reads_ == kMostManifestReads) return;
  const auto file = read_(absolute_path(dir, manifest_path_), 0, 0);
  if (!file) return;
  const std::tuple version(file->file, file->size, file->modified_ns);
  if (std::exchange(manifest_version_, version) == version) return;
  ++manifest_reads_;
  manifest_ = read_ninja_manifest(dir, manifest_path_, read_, kLimitsWhileRunning);
}

// A part of the manifest that was not read may give the command to another edge, unless it names this output.
bool Ninja::name_by_manifest(const Edge& edge) {
  const auto outputs = manifest_.outputs_of(edge.text);
  if (outputs.size() != 1 || !(manifest_.whole || mentions(edge.text, outputs[0]))) return false;
  claim(edge, outputs[0], true);
  return true;
}

void Ninja::read_log() {
  const std::string& dir = own_job().dir;
  if (dir.empty()) return;
  const std::string path =
      absolute_path(dir, (manifest_.build_dir.empty() ? "." : manifest_.build_dir) + "/.ninja_log");
  auto piece = read_(path, log_bytes_, kMostLogBytes);
  if (!piece) return;
  const bool replaced = std::exchange(log_file_, piece->file) != piece->file || piece->size < log_bytes_;
  const size_t from = std::max(replaced ? 0 : log_bytes_, piece->size - std::min(piece->size, kMostLogBytes));
  if (replaced) log_ = {};
  if (from != log_bytes_) piece = read_(path, from, kMostLogBytes);
  if (piece) log_bytes_ = from + log_.add(piece->bytes);
}

void Ninja::claim(const Edge& edge, const std::string& output, bool sure) {
  claimed_.insert(output);
  name(*edge.command, output, JobKind::target, sure ? NamedBy::builder : NamedBy::inference);
  if (manifest_.whole) declare(*edge.command, output);
}

// The headers are in ninja's own log of dependencies and not in the manifest, so `declares_all` stays false.
void Ninja::declare(RecipeCommand& command, const std::string& output) {
  const NinjaManifest::Inputs* inputs = manifest_.inputs_of(output);
  if (inputs == nullptr) return;
  graph().recipe_started(output, command.job.id, [this](std::string_view name) {
    const NinjaManifest::Inputs* found = manifest_.inputs_of(name);
    return found != nullptr ? std::span(found->names) : std::span<const std::string>();
  });
  const CheckedFiles::Check* target = checks().find(absolute_path(own_job().dir, output));
  if (target == nullptr || !target->first) return;
  // A phony edge is an alias for its own inputs.
  std::vector<const NinjaManifest::Inputs*> lists = {inputs};
  std::unordered_set<const NinjaManifest::Inputs*> aliases;
  while (!lists.empty()) {
    const NinjaManifest::Inputs& list = *lists.back();
    lists.pop_back();
    for (const std::string& name : std::span(list.names).first(list.names.size() - list.order_only)) {
      const NinjaManifest::Inputs* own = manifest_.inputs_of(name);
      const bool phony = own != nullptr && own->phony;
      if (phony && aliases.insert(own).second) lists.push_back(own);
      std::string path = absolute_path(own_job().dir, name);
      const CheckedFiles::Check* input = checks().find(path);
      if (input == nullptr) continue;
      const auto modified = input->known_at(command.start);
      if (modified ? modified > target->first : phony && own->names.empty())
        command.changed_inputs.push_back(std::move(path));
    }
  }
}

// The lines of the log that may be this edge's.
std::vector<const LogEntry*> Ninja::entries_for(const Edge& edge) const {
  std::vector<const LogEntry*> entries;
  const auto outputs = manifest_.outputs_of(edge.text);
  if (manifest_.whole && !outputs.empty()) {
    for (const std::string& output : outputs) {
      if (const LogEntry* entry = log_.of_output(output)) entries.push_back(entry);
    }
    return entries;
  }
  for (const uint64_t hash : ninja_hashes(edge.text))
    std::ranges::copy(log_.with_hash(hash), std::back_inserter(entries));
  return entries;
}

// A line with this hash may be that of another edge with the same command, in this run or an earlier one.
// That is ruled out if the command holds the output's name. Such twins are told apart only by their times.
bool Ninja::name_by_hash(const Edge& edge, Written written) {
  const bool has_twins = manifest_.outputs_of(edge.text).size() > 1;
  if (has_twins && written != Written::all) return false;
  std::vector<const LogEntry*> entries = entries_for(edge);
  const bool has_own_line = edge.succeeded && written != Written::perhaps;
  if (has_own_line && written == Written::all)
    std::erase_if(entries, [&](const LogEntry* entry) { return !is_of_this_run(*entry); });
  if (entries.empty()) return false;
  const LogEntry& best = **std::ranges::min_element(entries, {}, [&](const LogEntry* entry) {
    const Nanos apart = abs(std::chrono::milliseconds(entry->start_ms) - edge.start) +
                        abs(duration_of(*entry) - (edge.end - edge.start));
    return std::tuple(claimed_.contains(entry->output), apart, entry->line);
  });
  if (!has_own_line && !mentions(edge.text, best.output)) return false;
  const auto is_same_edge = [&](const LogEntry* entry) {
    return !claimed_.contains(entry->output) && entry->start_ms == best.start_ms &&
           entry->end_ms == best.end_ms && (entry == &best || is_timed(best));
  };
  const bool sure = !has_twins && std::ranges::all_of(entries, is_same_edge);
  if (!sure && !(edge.succeeded && written == Written::all)) return false;
  claim(edge, best.output, sure);
  return true;
}

// With no times to go by, the twins that ended last have the last lines of the log.
void Ninja::name_untimed_twins() {
  std::deque<Edge> rest;
  for (; !unmatched_.empty(); unmatched_.pop_back()) {
    Edge& edge = unmatched_.back();
    std::vector<const LogEntry*> entries;
    if (edge.succeeded && manifest_.whole && manifest_.outputs_of(edge.text).size() > 1)
      entries = entries_for(edge);
    std::erase_if(entries, [&](const LogEntry* entry) { return claimed_.contains(entry->output); });
    const auto latest = std::ranges::max_element(entries, {}, &LogEntry::line);
    if (latest == entries.end() ||
        std::ranges::any_of(entries, [](auto* entry) { return is_timed(*entry); })) {
      rest.push_front(std::move(edge));
    } else {
      claim(edge, (*latest)->output, false);
    }
  }
  unmatched_ = std::move(rest);
}

// A twin that failed has no line in the log, but may be the only one of them that is left.
bool Ninja::name_by_elimination(const Edge& edge) {
  const auto outputs = manifest_.outputs_of(edge.text);
  const auto is_free = [&](const std::string& output) { return !claimed_.contains(output); };
  if (!manifest_.whole || std::ranges::count_if(outputs, is_free) != 1) return false;
  claim(edge, *std::ranges::find_if(outputs, is_free), false);
  return true;
}

// A command also mentions its inputs, but they were logged before it.
bool Ninja::name_by_mention(const Edge& edge) {
  const Nanos seen = edge.end - edge.start;
  const LogEntry* best = nullptr;
  for (const std::string& word : split_shell_line(edge.succeeded ? edge.text : "")) {
    std::string_view path = word;
    if (path.starts_with('@')) path.remove_prefix(1);
    if (path.ends_with(".rsp")) path.remove_suffix(4);
    const LogEntry* entry = log_.of_output(path);
    if (entry == nullptr || !is_of_this_run(*entry) || claimed_.contains(entry->output) ||
        (is_timed(*entry) && abs(duration_of(*entry) - seen) > 100ms + seen / 10))
      continue;
    if (best == nullptr || std::pair(entry->edge, best->line) > std::pair(best->edge, entry->line))
      best = entry;
  }
  if (best != nullptr) claim(edge, best->output, false);
  return best != nullptr;
}

const BuilderType kNinja = {
    .name = "ninja",
    .matches = is_ninja,
    .create = create_builder<Ninja>,
    .takes_targets = true,
};

}  // namespace ktrace::attribute
