#include "capture/bpf/kernel_types.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include "base/files.h"
#include "catch.h"

namespace ktrace::capture {
namespace {

using Btf = Handle<btf, btf__free>;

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

TEST_CASE("the kernel's types are cut down to the named structs, whose layout stays") {
  const Btf probes(btf__new_empty());
  for (const char* name : {"task_struct", "mm_struct___older", "no_such_struct"})
    btf__add_struct(probes.get(), name, 0);
  const Fd file(memfd_create("types", 0));
  write_kernel_types(struct_names_of(probes.get()), file);

  const Btf kernel(btf__load_vmlinux_btf()), cut(btf__parse_raw(descriptor_path(file).c_str()));
  REQUIRE((kernel && cut));
  for (const char* name : {"task_struct", "mm_struct"}) {
    CHECK(layout_of(kernel.get(), name).size() > 1000);
    CHECK(layout_of(cut.get(), name) == layout_of(kernel.get(), name));
  }
  CHECK(layout_of(cut.get(), "inode").empty());
}

}  // namespace
}  // namespace ktrace::capture
