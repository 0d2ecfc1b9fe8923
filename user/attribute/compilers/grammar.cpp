#include "attribute/compilers/grammar.h"

#include <algorithm>

#include "base/text.h"

namespace ktrace::attribute {
namespace {

size_t following_values(OptionForm form) {
  switch (form) {
    case OptionForm::flag:
    case OptionForm::joined:
      return 0;
    case OptionForm::separate:
    case OptionForm::joined_or_separate:
      return 1;
    case OptionForm::two_values:
      return 2;
    case OptionForm::three_values:
      return 3;
    case OptionForm::rest:
      break;
  }
  return SIZE_MAX;
}

}  // namespace

Grammar::Grammar(Style style, std::initializer_list<std::span<const OptionRow>> tables) : style_(style) {
  for (const auto table : tables) {
    for (const OptionRow& row : table) {
      const bool joins = row.form == OptionForm::joined || row.form == OptionForm::joined_or_separate;
      for (const std::string_view spelling : split(row.spellings, ' ')) {
        if (rows_.emplace(spelling.substr(1), &row).second && joins) prefixes_.push_back(spelling.substr(1));
      }
    }
  }
  std::ranges::sort(prefixes_, std::greater(), &std::string_view::size);
}

Grammar::Match Grammar::match(std::string_view word) const {
  const bool is_option = word.starts_with('-') || (style_ == Style::cl && word.starts_with('/'));
  if (!is_option) return {};
  const std::string_view name = word.substr(1);
  if (const auto found = rows_.find(name); found != rows_.end()) return {found->second};
  if (const size_t equals = name.find('=');
      equals != name.npos && (name[0] == '-' || style_ == Style::nvcc)) {
    if (const auto found = rows_.find(name.substr(0, equals)); found != rows_.end())
      return {found->second, equals + 2};
  }
  const auto prefix =
      std::ranges::find_if(prefixes_, [&](std::string_view each) { return name.starts_with(each); });
  return prefix == prefixes_.end() ? Match{} : Match{rows_.at(*prefix), prefix->size() + 1};
}

// Classifies a word that is in no table. To cl, /nologo is an option and /src/a.c is a path.
bool Grammar::is_input(std::string_view word) const {
  if (style_ == Style::cl && word.starts_with('/')) return word.find_first_of("/.", 1) != word.npos;
  return word == "-" || !word.starts_with('-');
}

std::vector<CompilerArgument> Grammar::read(std::span<const std::string> words) const {
  std::vector<CompilerArgument> arguments;
  arguments.reserve(words.size());
  while (!words.empty()) {
    const std::string_view word = words.front();
    words = words.subspan(1);
    const auto [row, value_at] = match(word);
    if (word.starts_with('@')) {
      arguments.push_back({Meaning::response_file, word, word.substr(1)});
    } else if (row == nullptr) {
      arguments.push_back(is_input(word) ? CompilerArgument{Meaning::input, word, word}
                                         : CompilerArgument{Meaning::other, word, ""});
    } else if (value_at != word.npos) {
      arguments.push_back({row->meaning, word, word.substr(value_at), row->default_name});
    } else if (following_values(row->form) == 0) {
      arguments.push_back({row->meaning, word, "", row->default_name});
    } else {
      const size_t count = std::min(following_values(row->form), words.size());
      for (const std::string& value : words.first(count))
        arguments.push_back({row->meaning, word, value, row->default_name});
      words = words.subspan(count);
    }
  }
  return arguments;
}

}  // namespace ktrace::attribute
