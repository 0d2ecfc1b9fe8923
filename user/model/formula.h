// How a metric follows from the counters of a row's processes. A formula is data, so that the reports, the
// SQL views and the page all work from the one definition.
//
// As in SQL, a result is null if an operand was not measured, or a divisor is 0.
#pragma once

#include <optional>
#include <vector>

#include "model/counters.h"
#include "model/totals.h"

namespace ktrace::inline model {

// What is known of a row apart from its counters.
enum class Property : uint8_t { processes, execs, running, partial, wall_ns, sample_period_s };

struct Formula {
  enum class Op : uint8_t {
    total,        // `counter`, folded over the row.
    grand_total,  // `counter`, folded over all rows. Context::whole must hold it.
    property,
    constant,
    add,
    subtract,
    multiply,
    divide,
    square_root,
    coalesce,  // The first operand, or the second if that is null.
  };

  Op op = Op::constant;
  std::vector<Formula> operands{};
  Counter counter{};
  Property property{};
  double constant = 0;
};

Formula total(Counter counter);
Formula grand_total(Counter counter);
Formula property(Property property);
Formula constant(double number);
Formula operator+(Formula left, Formula right);
Formula operator-(Formula left, Formula right);
Formula operator*(Formula left, Formula right);
Formula operator/(Formula left, Formula right);
Formula square_root(Formula operand);
Formula coalesce(Formula first, Formula second);

std::optional<double> evaluate(const Formula& formula, const Totals& totals, const Context& context);

}  // namespace ktrace::inline model
