#include "render/why.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/path.h"
#include "base/text.h"
#include "base/units.h"
#include "render/grid.h"
#include "render/lists.h"
#include "render/overview.h"
#include "render/warnings.h"

namespace ktrace::render {
namespace {

std::string time_text(Nanos time) { return human_seconds(to_seconds(time)); }

Value seconds_or_null(std::optional<Nanos> time) { return time ? Value(to_seconds(*time)) : Value(); }

// `subject` is "it", or the recipe's name.
std::string reason_text(const RecipeExplanation::Link& link, const RecipeExplanation::Link* next,
                        const std::string& subject, const std::string& dir) {
  const std::string file(path_below(dir, link.file));
  switch (link.reason) {
    case Reason::missing:
      return subject == "it" ? "its target did not exist" : subject + " did not exist";
    case Reason::always:
      return subject + (subject.starts_with('(') ? " runs in every build"
                                                 : " runs whatever has changed: it is phony or forced");
    case Reason::changed:
      return file + " had changed";
    case Reason::rebuilt:
      if (next == nullptr || file.empty() || base_name(file) == base_name(next->recipe))
        return (next != nullptr ? next->recipe : file) + " was rebuilt";
      return next->recipe + " wrote " + file;
    case Reason::nested:
      return subject + " runs whenever " + (next != nullptr ? next->recipe : "its builder") + " does";
    case Reason::unknown:
      break;
  }
  if (!file.empty()) return file + " had been rewritten, for a reason that was not seen";
  return "no input of " + (subject == "it" ? "its" : subject) +
         " was seen to be newer; a changed command or a deleted input can cause that";
}

std::string why_it_ran(const RecipeExplanation& about) {
  const auto& causes = about.causes;
  if (causes.empty()) return "";
  const auto step = [&](size_t at) {
    return reason_text(causes[at], at + 1 < causes.size() ? &causes[at + 1] : nullptr,
                       at == 0 ? "it" : causes[at].recipe, about.dir);
  };
  std::string text = (causes[0].reason == Reason::unknown ? "not known: " : "because ") + step(0);
  if (causes.size() == 2) text += ", because " + step(1);
  if (causes.size() > 2)
    text += "; the first cause, at " + causes.back().recipe + ", is that " + step(causes.size() - 1);
  return about.guessed ? text + " (a guess: the builder did not say)" : text;
}

std::string why_it_started(const RecipeExplanation& about) {
  const std::string text = "at " + time_text(about.start);
  if (!about.after) return about.order_known ? text + "; it waited for no other recipe" : text;
  const auto& [recipe, kind, file, node] = *about.after;
  switch (kind) {
    case EdgeKind::declared:
      return text + ", after its prerequisite " + recipe;
    case EdgeKind::observed:
      return fmt::format("{}, after {}, which wrote {} for it", text, recipe, path_below(about.dir, file));
    case EdgeKind::order:
      return text + ", after " + recipe + ", which comes before it in a script";
    case EdgeKind::slot:
      return text + ", when " + recipe + " freed a job slot" +
             (about.ready ? "; it was ready at " + time_text(*about.ready) : "");
    case EdgeKind::guessed:
      break;
  }
  return text + ", after " + recipe + " (a guess, from timing alone)";
}

std::string where_time_went(const RecipeExplanation& about) {
  std::string text = time_text(about.wall) + ": " + time_text(about.cpu.value_or(Nanos())) + " running";
  if (about.kernel > Nanos()) text += " (" + time_text(about.kernel.value_or(Nanos())) + " in the kernel)";
  if (const auto waiting = about.waiting())
    text += ", " + time_text(about.queue.value_or(Nanos())) + " queueing for a CPU, " + time_text(*waiting) +
            " waiting";
  constexpr double kLeastOverlap = 1.1;
  if (about.cpu.value_or(Nanos()) + about.queue.value_or(Nanos()) > about.wall * kLeastOverlap)
    text += ", summed over threads that ran at once";
  if (!about.busiest_tool.empty())
    text += "; its largest process was " + about.busiest_tool + " (" + time_text(about.busiest_cpu) + ")";
  if (about.critical)
    text += *about.critical ? "; it is on the critical path" : "; it is not on the critical path";
  return text;
}

std::string what_it_used(const RecipeExplanation& about) {
  constexpr size_t kMostOutputs = 3;
  std::vector<std::string> parts;
  if (about.peak_memory_bytes) parts.push_back(human_bytes(*about.peak_memory_bytes) + " at most");
  if (about.inputs > 0 || !about.outputs.empty()) {
    std::vector<std::string> names;
    for (const std::string& path :
         std::span(about.outputs).first(std::min(about.outputs.size(), kMostOutputs)))
      names.emplace_back(path_below(about.dir, path));
    parts.push_back("read " + counted(about.inputs.value_or(0), "file") + " and wrote " +
                    (names.empty() ? "none" : first_of(names, std::ssize(about.outputs))));
  }
  return join(parts, "; ");
}

std::string how_recipe_ended(const RecipeExplanation& about) {
  std::string oom = about.oom == true ? "out of memory: the OOM killer ended one of its processes" : "";
  if (!about.wait_status) return oom;
  return how_it_ended(about.wait_status) + (oom.empty() ? "" : "; " + oom);
}

}  // namespace

std::vector<std::pair<std::string_view, std::string>> why_lines(const RecipeExplanation& about) {
  std::vector<std::pair<std::string_view, std::string>> lines = {{"Ran", why_it_ran(about)},
                                                                 {"Started", why_it_started(about)},
                                                                 {"Took", where_time_went(about)},
                                                                 {"Used", what_it_used(about)},
                                                                 {"Ended", how_recipe_ended(about)}};
  std::erase_if(lines, [](const auto& line) { return line.second.empty(); });
  return lines;
}

void write_why(std::ostream& out, const std::vector<RecipeExplanation>& recipes, const Meta& meta,
               const Style& style) {
  constexpr size_t kUsualRecipes = 5, kLabelWidth = 11;
  const size_t room = std::clamp<size_t>(style.width > 0 ? style.width : 100, 40, 100) - kLabelWidth;
  const size_t shown = std::min(recipes.size(), style.top.value_or(kUsualRecipes));
  for (const RecipeExplanation& about : std::span(recipes).first(shown)) {
    out << (&about == recipes.data() ? "" : "\n")
        << paint(style, Ink::bold, printable(about.name + (about.dir.empty() ? "" : " in " + about.dir)))
        << '\n';
    for (auto [label, text] : why_lines(about)) {
      for (const std::string& line : wrapped(printable(text), room))
        out << "  " << paint(style, Ink::bold, fmt::format("{:<9}", std::exchange(label, ""))) << line
            << '\n';
    }
  }
  if (shown < recipes.size())
    out << '\n'
        << human_count(static_cast<int64_t>(recipes.size() - shown)) << " more match; --top N shows them\n";
  for (const Warning& warning : meta.warnings)
    out << paint(style, Ink::yellow, "warning: " + printable(warning_text(warning))) << '\n';
}

Table why_table(const std::vector<RecipeExplanation>& recipes, Meta meta) {
  static constexpr auto kWhyColumns =
      std::to_array<Column>({{.key = "name", .brief = true, .heading = "recipe"},
                             {.key = "dir", .brief = true, .usual = "."},
                             {"package"},
                             {"reason", Unit::text, true},
                             {"input", Unit::text, true},
                             {"through"},
                             {"trigger", Unit::text, true},
                             {"guessed", Unit::id},
                             {"after", Unit::text, true},
                             {"after_edge", Unit::text, true},
                             {"critical", Unit::id},
                             {"start_s", Unit::moment, true},
                             {"wall_s", Unit::seconds, true},
                             {"cpu_s", Unit::seconds, true},
                             {"kernel_s", Unit::seconds},
                             {"queue_s", Unit::seconds},
                             {"waiting_s", Unit::seconds},
                             {"peak_memory_bytes", Unit::bytes},
                             {"inputs", Unit::count},
                             {"outputs"},
                             {"exit_code", Unit::id, true},
                             {"signal", Unit::id, true},
                             {"oom", Unit::id}});
  std::vector<Row> rows;
  for (const RecipeExplanation& about : recipes) {
    Row& row = rows.emplace_back(Row{about.name, text_or_null(about.dir), about.package, {}, {}, {}, {}, {}});
    if (!about.causes.empty()) {
      std::vector<std::string> through;
      for (const RecipeExplanation::Link& link : std::span(about.causes).subspan(1))
        through.push_back(link.recipe);
      row.resize(3);
      row.insert(row.end(), {std::string(name_of(about.causes[0].reason)), text_or_null(about.causes[0].file),
                             through, about.trigger, about.guessed});
    }
    row.insert(row.end(),
               {text_or_null(about.after ? about.after->recipe : ""),
                text_or_null(about.after ? name_of(about.after->kind) : ""), to_value(about.critical),
                to_seconds(about.start), to_seconds(about.wall), seconds_or_null(about.cpu),
                seconds_or_null(about.kernel), seconds_or_null(about.queue), seconds_or_null(about.waiting()),
                to_value(about.peak_memory_bytes), to_value(about.inputs),
                about.inputs ? Value(about.outputs) : Value(), exit_code_of(about.wait_status),
                signal_of(about.wait_status), to_value(about.oom)});
  }
  return table_in_order("why", std::move(meta), kWhyColumns, std::move(rows));
}

}  // namespace ktrace::render
