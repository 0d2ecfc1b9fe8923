#include "capture/bpf/kernel_types.h"

#include <cerrno>
#include <unordered_map>

#include "base/files.h"
#include "capture/bpf/features.h"

namespace ktrace::capture {
namespace {

// For libbpf's functions that return a negative errno.
__u32 checked(int result) {
  if (result < 0) throw stage_error("read the kernel's types", -result);
  return static_cast<__u32>(result);
}

void for_each_struct(const btf* types, const auto& visit) {
  for (__u32 id = 1, count = btf__type_cnt(types); id < count; ++id) {
    const btf_type* type = btf__type_by_id(types, id);
    if (btf_is_struct(type)) visit(id, std::string_view(btf__name_by_offset(types, type->name_off)));
  }
}

class TypeCopier {
 public:
  TypeCopier(const btf* from, btf* to) : from_(from), to_(to) {}

  // Returns the id of the copy. Typedefs and qualifiers are left out, since CO-RE looks through them.
  __u32 copy(__u32 id) {  // NOLINT(misc-no-recursion): as deep as structs are nested.
    id = checked(btf__resolve_type(from_, id));
    if (const auto known = copies_.find(id); known != copies_.end()) return known->second;
    const btf_type* type = btf__type_by_id(from_, id);
    const __u32 added = checked(btf_is_ptr(type) ? btf__add_ptr(to_, 0) : btf__add_type(to_, from_, type));
    copies_[id] = added;
    if (btf_is_array(type)) {
      const struct btf_array array {
        copy(btf_array(type)->type), copy(btf_array(type)->index_type), btf_array(type)->nelems
      };
      *btf_array(btf__type_by_id(to_, added)) = array;
    }
    for (size_t member = 0; btf_is_composite(type) && member < btf_vlen(type); ++member) {
      // This comes first, since adding a type moves those before it.
      const __u32 member_type = copy(btf_members(type)[member].type);
      btf_members(btf__type_by_id(to_, added))[member].type = member_type;
    }
    return added;
  }

 private:
  const btf* from_;
  btf* to_;
  std::unordered_map<__u32, __u32> copies_;
};

}  // namespace

StructNames struct_names_of(const btf* types) {
  StructNames names;
  for_each_struct(types, [&](__u32 /*id*/, std::string_view name) {
    if (!name.empty()) names.emplace(name.substr(0, name.find("___")));
  });
  return names;
}

void write_types(const btf* types, const StructNames& names, const Fd& file) {
  const Btf wanted(btf__new_empty());
  if (!wanted) checked(-errno);
  TypeCopier copier(types, wanted.get());
  for_each_struct(types, [&](__u32 id, std::string_view name) {
    if (names.contains(name)) copier.copy(id);
  });
  __u32 bytes = 0;
  const auto* data = static_cast<const char*>(btf__raw_data(wanted.get(), &bytes));
  if (data == nullptr || !write_all(file.get(), {data, bytes})) checked(-errno);
}

}  // namespace ktrace::capture
