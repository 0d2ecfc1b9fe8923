#include "replay/stream_builder.h"

#include <algorithm>
#include <sstream>

#include "attribute/masking/word_shapes.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/serialization.h"

namespace ktrace::replay {
namespace {

constexpr std::string_view kSharedDirectories =
    "/ /bin /dev /etc /lib /lib32 /lib64 /nix /opt /proc /run /sbin /snap /sys /usr /var";

std::string top_directory(const std::string& path) { return path.substr(0, path.find('/', 1)); }

// A variable can hold other variables, as MAKEFLAGS holds those of make's command line.
std::string without_inner_values(const std::string& variable) {
  const size_t value = variable.find('=') + 1;
  if (variable.find('=', value) == std::string::npos) return variable;
  std::vector<std::string> words = split_shell_line(variable.substr(value));
  for (std::string& word : words) {
    if (const size_t equals = word.find('='); equals != std::string::npos && !word.starts_with("--jobs="))
      word.replace(equals + 1, std::string::npos, attribute::kMask);
  }
  return variable.substr(0, value) + shell_line(words);
}

// A replay makes the warnings of attribution and the losses of writing anew.
void keep_only_source_health(Run& run) {
  for (const Loss loss :
       {Loss::unwritable, Loss::unwritable_process, Loss::slow_disk, Loss::slow_disk_process})
    run.lost.erase(loss);
  std::erase_if(run.warnings, [](const Warning& each) { return each.kind >= Warning::Kind::server_client; });
}

}  // namespace

// Serialized events take a fifth of the memory of Event objects.
struct StreamBuilder::Archive {
  std::stringstream bytes;
  cereal::BinaryOutputArchive writer{bytes};
  cereal::BinaryInputArchive reader{bytes};
};

StreamBuilder::StreamBuilder(attribute::MaskOptions masking, std::vector<std::string> variables,
                             attribute::MountFinder find_mount)
    : header_{.run = {}, .arguments = masking.arguments},
      masker_(std::move(masking)),
      variables_(std::move(variables)),
      find_mount_(std::move(find_mount)),
      tracker_(
          Nanos(), [](Fact&& /*fact*/) {},
          [this](const std::string& program, const Executed& executed, const std::string& cwd) {
            return masked_argv_ = masker_.mask_command(program, executed, executed.other_root ? "" : cwd);
          }),
      events_(std::make_unique<Archive>()) {}

StreamBuilder::~StreamBuilder() = default;

ProcessKey StreamBuilder::renumber(ProcessKey key) {
  return key == 0 ? 0 : new_keys_.try_emplace(key, new_keys_.size() + kFirstProcess).first->second;
}

void StreamBuilder::add(Event event) {
  if (!origin_) origin_ = event.time;
  event.time -= *origin_;
  event.process = renumber(event.process);
  auto* forked = std::get_if<Forked>(&event.what);
  if (forked != nullptr) forked->parent = renumber(forked->parent);
  const track::Process* process = tracker_.apply(event);
  if (process == nullptr) masked_words_.erase(event.process);

  if (forked != nullptr && forked->job) {
    Fact job = Job{.name = forked->job->target};
    masker_.mask(job);  // The masker learns from a job's name that its tokens are no secrets.
  } else if (auto* executed = std::get_if<Executed>(&event.what)) {
    mask_command(event.process, *executed);
  } else if (auto* lookup = std::get_if<LookedUp>(&event.what)) {
    if (lookup->slept > Nanos())
      mounts_.insert(find_mount_(absolute_path(lookup->base.value_or(process->cwd), lookup->path)));
    if (lookup->outcome != Outcome::hit) hide_masked_words(event.process, lookup->path);
  } else if (auto* summed = std::get_if<LookupsSummed>(&event.what)) {
    steps_without_words_.change(*summed, [&](LookupStep& step) {
      if (step.outcome != Outcome::hit) hide_masked_words(event.process, step.path);
    });
  } else if (auto* touched = std::get_if<FileTouched>(&event.what); touched && !touched->written) {
    hide_masked_words(event.process, touched->path);
  } else if (auto* logged = std::get_if<Logged>(&event.what)) {
    // Attribution reads only the first line. The rest can be any output of the build.
    logged->text.resize(std::min(logged->text.find('\n'), logged->text.size()));
  } else if (const auto* moved = std::get_if<ChangedDirectory>(&event.what);
             moved && moved->cwd.starts_with('/')) {
    top_directories_.insert(top_directory(moved->cwd));
  }
  // The masker forgets old values, so those that it knows now are masked now.
  const auto mask_known = [this](std::string& text) { text = masker_.mask_known(std::move(text)); };
  for_each_text(event, masked_steps_, mask_known, mask_known);
  events_->writer(event);
  ++header_.events;
  header_.highest_pid = std::max(header_.highest_pid, event.pid);
}

void StreamBuilder::mask_command(ProcessKey process, Executed& executed) {
  std::vector<std::string>& words = masked_words_[process] = {};
  for (size_t index = 0; index < executed.argv.size(); ++index) {
    const std::string& whole = executed.argv[index];
    const std::string hidden(std::ranges::mismatch(whole, masked_argv_.at(index)).in1, whole.end());
    if (hidden.size() >= attribute::ValueSet::kMinValueLength) words.push_back(hidden);
  }
  executed.argv = masked_argv_;
  std::erase_if(executed.variables, [this](const std::string& variable) {
    return std::ranges::count(variables_, variable.substr(0, variable.find('='))) == 0;
  });
  for (std::string& variable : executed.variables) variable = without_inner_values(variable);
}

// A program may try a masked argument as a path. The masker does not remember plain words, so this does.
void StreamBuilder::hide_masked_words(ProcessKey process, std::string& path) const {
  const auto words = masked_words_.find(process);
  if (words == masked_words_.end()) return;
  for (const std::string& word : words->second) {
    for (size_t at = path.find(word); at != std::string::npos; at = path.find(word, at + 1))
      path.replace(at, word.size(), attribute::kMask);
  }
}

void StreamBuilder::write(const std::string& path, Run run) {
  keep_only_source_health(run);
  header_.processes = new_keys_.size();
  for (ProcessKey key = kFirstProcess; key <= header_.processes; ++key) {
    if (tracker_.find(key) != nullptr) header_.survivors.push_back(key);
  }
  for (const std::string& directory : top_directories_) {
    if (!has_word(kSharedDirectories, directory)) header_.own_directories.push_back(directory);
  }
  // As a build in /usr/src/linux is.
  if (run.cwd.size() > 1 && has_word(kSharedDirectories, top_directory(run.cwd)))
    header_.own_directories.push_back(run.cwd);
  for (std::string& word : run.command) word = masker_.mask_known(std::move(word));
  masker_.mask_name(run.cwd);
  for (std::string& directory : header_.own_directories) masker_.mask_name(directory);
  for (const auto& [point, type] : mounts_) header_.mounts[masker_.mask_known(point)] = type;
  header_.run = std::move(run);

  ChangedSteps named_steps;
  write_stream(path, header_, [&] {
    Event event;
    events_->reader(event);
    for_each_text(
        event, named_steps, [this](std::string& name) { masker_.mask_name(name); },
        [this](std::string& word) { word = masker_.mask_known(std::move(word)); });
    return event;
  });
}

}  // namespace ktrace::replay
