#include "model/formula.h"

#include <cmath>
#include <utility>

namespace ktrace::inline model {
namespace {

using Op = Formula::Op;

std::optional<double> as_double(std::optional<int64_t> count) {
  return count ? std::optional(static_cast<double>(*count)) : std::nullopt;
}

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
  const Op op = formula.op;
  if (op == Op::total) return as_double(totals.counters[formula.counter]);
  if (op == Op::grand_total) return as_double(context.whole[formula.counter]);
  if (op == Op::property) return value_of(formula.property, totals, context);
  if (op == Op::constant) return formula.constant;

  const auto left = evaluate(formula.operands[0], totals, context);
  if (op == Op::coalesce) return left ? left : evaluate(formula.operands[1], totals, context);
  if (!left) return std::nullopt;
  if (op == Op::square_root) return std::sqrt(*left);

  const auto right = evaluate(formula.operands[1], totals, context);
  if (!right || (op == Op::divide && *right == 0)) return std::nullopt;
  if (op == Op::add) return *left + *right;
  if (op == Op::subtract) return *left - *right;
  return op == Op::multiply ? *left * *right : *left / *right;
}

}  // namespace ktrace::inline model
