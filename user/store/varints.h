// Reads the LEB128 numbers that both formats pack into blobs.
#pragma once

#include <protozero/varint.hpp>
#include <string_view>

#include "store/sqlite.h"

namespace ktrace::store {

class Varints {
 public:
  Varints(const Database& database, std::string_view bytes)
      : database_(database), at_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  [[nodiscard]] bool empty() const { return at_ == end_; }

  int64_t next() {
    try {
      return static_cast<int64_t>(protozero::decode_varint(&at_, end_));
    } catch (const protozero::exception&) {
      throw database_.damaged("a list of numbers is cut short");
    }
  }

 private:
  const Database& database_;
  const char *at_, *end_;
};

}  // namespace ktrace::store
