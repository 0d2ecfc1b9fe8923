#include "model/formula.h"

#include <cmath>
#include <limits>
#include <utility>

namespace ktrace::inline model {
namespace {

using Op = Formula::Op;

constexpr double kNull = std::numeric_limits<double>::quiet_NaN();

double as_double(std::optional<int64_t> count) { return count ? static_cast<double>(*count) : kNull; }

double value_of(Property property, const Totals& totals, const Context& context) {
  switch (property) {
    case Property::processes:
      return static_cast<double>(totals.processes);
    case Property::execs:
      return static_cast<double>(totals.execs);
    case Property::running:
      return static_cast<double>(totals.running);
    case Property::partial:
      return totals.partial ? 1 : 0;
    case Property::wall_ns:
      return static_cast<double>(totals.wall.count());
    case Property::sample_period_s:
      break;
  }
  return context.sample_period_s;
}

// NaN stands for null here, since arithmetic passes it on at no cost. `diff` evaluates millions of formulas.
double value_of(const Formula& formula, const Totals& totals, const Context& context) {
  const Op op = formula.op;
  if (op == Op::total) return as_double(totals.counters[formula.counter]);
  if (op == Op::constant) return formula.constant;
  if (op == Op::grand_total) return as_double(context.whole[formula.counter]);
  if (op == Op::property) return value_of(formula.property, totals, context);

  const double left = value_of(formula.operands[0], totals, context);
  if (op == Op::square_root) return std::sqrt(left);
  // The right operand matters to coalesce only after a null, and to the others only after a number.
  if ((op == Op::coalesce) != std::isnan(left)) return left;

  const double right = value_of(formula.operands[1], totals, context);
  if (op == Op::coalesce) return right;
  if (op == Op::add) return left + right;
  if (op == Op::subtract) return left - right;
  if (op == Op::multiply) return left * right;
  return right == 0 ? kNull : left / right;
}

}  // namespace

Formula total(Counter counter) { return {.op = Op::total, .counter = counter}; }
Formula grand_total(Counter counter) { return {.op = Op::grand_total, .counter = counter}; }
Formula property(Property property) { return {.op = Op::property, .property = property}; }
Formula constant(double number) { return {.op = Op::constant, .constant = number}; }
Formula operator+(Formula left, Formula right) { return {Op::add, {std::move(left), std::move(right)}}; }
Formula operator-(Formula left, Formula right) { return {Op::subtract, {std::move(left), std::move(right)}}; }
Formula operator*(Formula left, Formula right) { return {Op::multiply, {std::move(left), std::move(right)}}; }
Formula operator/(Formula left, Formula right) { return {Op::divide, {std::move(left), std::move(right)}}; }
Formula square_root(Formula operand) { return {Op::square_root, {std::move(operand)}}; }
Formula coalesce(Formula first, Formula second) {
  return {Op::coalesce, {std::move(first), std::move(second)}};
}

std::optional<double> evaluate(const Formula& formula, const Totals& totals, const Context& context) {
  const double value = value_of(formula, totals, context);
  return std::isnan(value) ? std::nullopt : std::optional(value);
}

}  // namespace ktrace::inline model
