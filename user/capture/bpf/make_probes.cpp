#include "capture/bpf/make_probes.h"

#include <gelf.h>
#include <sys/stat.h>

#include <cerrno>

#include "base/error.h"
#include "base/files.h"

namespace ktrace {
namespace {

std::optional<size_t> file_offset(Elf* elf, const GElf_Sym& symbol) {
  GElf_Shdr home{};
  if (gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &home) == nullptr) return std::nullopt;
  return symbol.st_value - home.sh_addr + home.sh_offset;
}

std::optional<size_t> function_offset(Elf* elf, std::string_view wanted) {
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr;
       section = elf_nextscn(elf, section)) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr) continue;
    if (header.sh_type != SHT_DYNSYM && header.sh_type != SHT_SYMTAB) continue;
    Elf_Data* symbols = elf_getdata(section, nullptr);
    GElf_Sym symbol{};
    for (int index = 0; gelf_getsym(symbols, index, &symbol) != nullptr; ++index) {
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
      const char* name = elf_strptr(elf, header.sh_link, symbol.st_name);
      if (name != nullptr && name == wanted) return file_offset(elf, symbol);
    }
  }
  return std::nullopt;
}

}  // namespace

void MakeProbes::attach(const std::string& path) {
  const Fd file = open_regular(path);
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0 || !seen_.emplace(status.st_dev, status.st_ino).second) return;

  elf_version(EV_CURRENT);
  const Handle<Elf, elf_end> elf(elf_begin(file.get(), ELF_C_READ, nullptr));
  // The probes read 64-bit registers and pointers.
  if (!elf || gelf_getclass(elf.get()) != ELFCLASS64) return;
  const auto execute = function_offset(elf.get(), "child_execute_job");
  const auto environment = function_offset(elf.get(), "target_environment");
  if (!execute || !environment) return;

  // In this order, a make that is already running cannot pair one recipe's target with another's line.
  for (const auto& [name, offset] :
       {std::pair{"on_child_execute_job", *execute}, std::pair{"on_target_environment", *environment}}) {
    Link link(
        bpf_program__attach_uprobe(probes_.program(name), false, -1, descriptor_path(file).c_str(), offset));
    if (!link) {
      throw system_error(
          "cannot put a uprobe on " + path, errno,
          "uprobes need root and CONFIG_UPROBE_EVENTS; otherwise use --names fragment or infer");
    }
    links_.push_back(std::move(link));
  }
}

}  // namespace ktrace
