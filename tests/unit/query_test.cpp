#include "analyze/near_matches.h"
#include "analyze/sorting.h"
#include "base/error.h"
#include "catch.h"
#include "model/headings.h"

namespace ktrace {

using namespace analyze;
using namespace store;

namespace {

std::string endings_sorted_by(const std::string& word) {
  const auto number = [](int64_t value) { return Value(value); };
  Table table{"package", {}, {}, 0, {}, {}};
  table.columns = {{"name"},
                   {.key = "exit_code", .unit = Unit::id, .heading = "exit"},
                   {"signal", Unit::id},
                   {"exit_s", Unit::seconds},
                   {"partial", Unit::id}};
  table = table_of(table,
                   {{std::string("running"), {}, {}, 0.1, false},
                    {std::string("passed"), number(0), {}, 0.5, false},
                    {std::string("killed"), {}, number(9), 0.2, true},
                    {std::string("failed"), number(1), {}, 0.3, false}},
                   {.sort = word});
  std::string names;
  for (size_t row = 0; row < table.size; ++row) names += std::get<std::string>(table.row(row)[0]) + " ";
  return names;
}

}  // namespace

TEST_CASE("sorting by exit code puts failures first, those by a signal too") {
  CHECK(endings_sorted_by("exit_code") == "failed killed passed running ");
}

TEST_CASE("a column is sorted by its heading, and no two share one") {
  CHECK(endings_sorted_by("exit") == "failed killed passed running ");
  CHECK(endings_sorted_by("exit_s") == "passed failed killed running ");
  CHECK(endings_sorted_by("package") == "failed killed passed running ");
  CHECK(endings_sorted_by("partial") == "killed running passed failed ");
  CHECK_THROWS_AS(endings_sorted_by("exits"), Error);
}

TEST_CASE("the nearest names are found through a typo, another case, or a missing folder") {
  using NameMethod = std::vector<std::string>;
  const std::set<std::string> names = {"all", "lib/Parser.o", "lib/regex.o", "lib/regex_posix.o", "main.o"};
  CHECK(nearest_names("regex.o", names) == NameMethod{"lib/regex.o"});
  CHECK(nearest_names("lib/regx*", names) == NameMethod{"lib/regex.o", "lib/regex_posix.o"});
  CHECK(nearest_names("*PARSER*", names) == NameMethod{"lib/Parser.o"});
  CHECK(nearest_names("mian.o", names).at(0) == "main.o");
  CHECK(nearest_names("*.obj", names).size() == 3);
  CHECK(nearest_names("main.o", {}).empty());
}

}  // namespace ktrace
