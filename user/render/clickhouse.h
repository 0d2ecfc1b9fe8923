// The ClickHouse table that the JSON lines of `ktrace export` are loaded into.
#pragma once

#include <ostream>

namespace ktrace::render {

// packaging/clickhouse/schema.sql is a copy of this, which a test holds.
void write_clickhouse_schema(std::ostream& out);

}  // namespace ktrace::render
