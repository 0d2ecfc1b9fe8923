#include "capture/bpf/kernel_types.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include "base/files.h"
#include "catch.h"

namespace ktrace::capture {
namespace {

// One line for each member, at any depth, with its offset and size.
void describe(const btf* types, __u32 id, const std::string& path,
              std::string& lines) {  // NOLINT(misc-no-recursion)
  const btf_type* type = btf__type_by_id(types, static_cast<__u32>(btf__resolve_type(types, id)));
  lines += path + " has " + std::to_string(btf__resolve_size(types, id)) + " bytes\n";
  if (btf_is_array(type)) describe(types, btf_array(type)->type, path + "[]", lines);
  for (__u32 index = 0; btf_is_composite(type) && index < btf_vlen(type); ++index) {
    const btf_member& member = btf_members(type)[index];
    const std::string name = btf__name_by_offset(types, member.name_off);
    describe(types, member.type, fmt::format("{}.{}@{}", path, name, member.offset), lines);
  }
}

std::string layout_of(const btf* types, const char* name) {
  const int id = btf__find_by_name_kind(types, name, BTF_KIND_STRUCT);
  std::string lines;
  if (id > 0) describe(types, static_cast<__u32>(id), name, lines);
  return lines;
}

// struct outer { char* text; const union { long word; char bytes[8]; }; }, and a struct that points to it.
Btf some_types() {
  Btf made(btf__new_empty());
  btf* types = made.get();
  const int word = btf__add_int(types, "long", 8, BTF_INT_SIGNED), byte = btf__add_int(types, "char", 1, 0);
  const int text = btf__add_ptr(types, byte), bytes = btf__add_array(types, word, byte, 8);
  const int either = btf__add_union(types, nullptr, 8);
  btf__add_field(types, "word", word, 0, 0);
  btf__add_field(types, "bytes", bytes, 0, 0);
  const int constant = btf__add_const(types, either), outer = btf__add_struct(types, "outer", 16);
  btf__add_field(types, "text", text, 0, 0);
  btf__add_field(types, nullptr, constant, 64, 0);
  const int pointer = btf__add_ptr(types, outer);
  btf__add_struct(types, "unwanted", 8);
  btf__add_field(types, "outer", pointer, 0, 0);
  return made;
}

TEST_CASE("types are cut down to the structs that the probes name, whose layout stays") {
  const Btf probes(btf__new_empty()), whole = some_types();
  for (const char* name : {"outer___older", "no_such_struct"}) btf__add_struct(probes.get(), name, 0);
  const Fd file(memfd_create("types", 0));
  write_types(whole.get(), struct_names_of(probes.get()), file);

  const Btf cut(btf__parse_raw(descriptor_path(file).c_str()));
  REQUIRE(cut);
  CHECK(layout_of(cut.get(), "outer") == layout_of(whole.get(), "outer"));
  CHECK(layout_of(cut.get(), "outer").ends_with("outer.@64.bytes@0[] has 1 bytes\n"));
  CHECK(layout_of(cut.get(), "unwanted").empty());
}

}  // namespace
}  // namespace ktrace::capture
