#include "attribute/builders/builder_types.h"

#include <algorithm>
#include <array>
#include <iterator>

namespace ktrace::attribute {
namespace {

constexpr std::array kBuilderTypes = {
#define BUILDER(type) &(type),
#include "attribute/builders/builders.def"
#undef BUILDER
};

}  // namespace

const BuilderType* find_builder_type(std::string_view program, bool script) {
  for (const BuilderType* type : kBuilderTypes) {
    if (type->matches(program) && (type->may_be_script || !script)) return type;
  }
  return nullptr;
}

const BuilderType& builder_type_of_named_forks() {
  return **std::ranges::find(kBuilderTypes, true, &BuilderType::names_forks);
}

std::vector<std::string> builder_variables(NameMethod names) {
  std::vector<std::string> variables;
  for (const BuilderType* type : kBuilderTypes) {
    if (type->variables != nullptr) std::ranges::move(type->variables(names), std::back_inserter(variables));
  }
  return variables;
}

}  // namespace ktrace::attribute
