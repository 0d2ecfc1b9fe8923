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

size_t first_byte(std::string_view name) { return name.empty() ? 0 : static_cast<unsigned char>(name[0]); }

}  // namespace

Grammar::Grammar(Style style, std::initializer_list<std::span<const OptionRow>> tables) : style_(style) {
  for (const auto table : tables) {
    for (const OptionRow& row : table) {
      const bool joins = row.form == OptionForm::joined || row.form == OptionForm::joined_or_separate;
      for (const std::string_view spelling : split(row.spellings, ' ')) {
        const std::string_view name = spelling.substr(1);
        if (row_named(name) != nullptr) continue;
        spellings_[first_byte(name)].push_back({name, &row});
        if (joins) prefixes_[first_byte(name)].push_back({name, &row});
      }
    }
  }
  for (std::vector<Spelling>& prefixes : prefixes_)
    std::ranges::sort(prefixes, std::greater(), [](const Spelling& each) { return each.name.size(); });
}

const OptionRow* Grammar::row_named(std::string_view name) const {
  for (const Spelling& spelling : spellings_[first_byte(name)]) {
    if (spelling.name == name) return spelling.row;
  }
  return nullptr;
}

Grammar::Match Grammar::match(std::string_view word) const {
  const bool is_option = word.starts_with('-') || (style_ == Style::cl && word.starts_with('/'));
  if (!is_option) return {};
  const std::string_view name = word.substr(1);
  if (const OptionRow* row = row_named(name)) return {row};
  const size_t equals = name.starts_with('-') || style_ == Style::nvcc ? name.find('=') : name.npos;
  if (equals != name.npos) {
    if (const OptionRow* row = row_named(name.substr(0, equals))) return {row, equals + 2};
  }
  for (const Spelling& prefix : prefixes_[first_byte(name)]) {
    if (name.starts_with(prefix.name)) return {prefix.row, prefix.name.size() + 1};
  }
  return {};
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
